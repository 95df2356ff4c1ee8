"""Growing many rooms in step, one piece a pass."""

from collections.abc import Sequence
from dataclasses import fields
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from scenekit.nn import Sampler
from scenekit_hgn.batches import Floors
from scenekit_hgn.sequential.decoder import SequentialDecoder
from scenekit_hgn.sequential.fitting import fitting
from scenekit_hgn.sequential.placement import NEVER, Placed, Steps

if TYPE_CHECKING:
    from scenekit.refinement import Guard

MOST_PIECES = 64


class Growth:
    """Rooms as far as they are decoded. After n passes, each room that is still growing has n pieces."""

    def __init__(
        self,
        decoder: SequentialDecoder,
        floors: Floors,
        latent: Tensor,
        floor: Tensor,
        fixtures: Tensor,
        rngs: Sequence[np.random.Generator] | None,
    ) -> None:
        """Without `rngs`, every choice is the likeliest."""
        self.decoder, self.floors, self.latent, self.rngs = decoder, floors, latent, rngs
        rooms, self.first = fixtures.shape[:2]
        self.placed = 0
        self.room, in_all, as_keys = decoder.expand_room(latent, floor)
        self.expected = torch.stack([in_all, as_keys], dim=1)
        self.counts = torch.zeros_like(self.expected)
        self.parent_feature, self.memory, self.last = (torch.zeros_like(floor) for _ in range(3))
        self.parent, self.keys, self.lengths = (torch.zeros_like(floors.room_type) for _ in range(3))

        def with_slots(values: Tensor, fill: float = 0) -> Tensor:
            return pad(values, (0, 0) * (values.ndim - 2) + (0, MOST_PIECES), value=fill)

        self.boxes, self.features = with_slots(floors.boxes), with_slots(fixtures)
        self.senders = with_slots(decoder.hearing.sender(fixtures))
        self.receivers = with_slots(decoder.telling.receiver(fixtures))
        self.nodes = with_slots(decoder.node(fixtures))
        self.present, self.anchors = with_slots(floors.present, True), with_slots(floors.is_wall, True)
        self.depths = decoder.fixture_depths(floors, MOST_PIECES)
        self.category, self.region = (with_slots(torch.full_like(floors.kinds, -1), -1) for _ in range(2))
        self.active = torch.arange(rooms, device=latent.device)

    def grow(self, guard: "Guard | None", frames: np.ndarray) -> list[tuple[Tensor, Tensor, Tensor]]:
        """Each room's categories, boxes in its own frame, and features. `frames` place rooms for the guard."""
        while self.placed < MOST_PIECES and (steps := self._next_steps()) is not None:
            if self.rngs is None:
                placed = self.decoder.placement(steps, self._sampler(self.active))
            else:
                placed = fitting(self.decoder.placement, steps, self.active.cpu().numpy(), self.rngs, guard, frames)
            self._add(steps.category, placed)
        own = [slice(self.first, self.first + length) for length in self.lengths.tolist()]
        return [(self.category[i, s], self.boxes[i, s], self.features[i, s]) for i, s in enumerate(own)]

    def _sampler(self, rooms: Tensor) -> Sampler:
        return Sampler([], temperature=0) if self.rngs is None else Sampler([self.rngs[i] for i in rooms.tolist()])

    def _next_steps(self) -> Steps | None:
        """Draw each room's next category. A stop moves on to the next region, and the last stop ends the room."""
        decoder, stop = self.decoder, self.decoder.classes
        states, category, asking = torch.zeros_like(self.room), torch.full_like(self.parent, stop), self.active
        while len(asking):
            inputs = (
                self.room,
                self.parent_feature,
                self.memory,
                self.last,
                self.counts,
                self.expected,
                self.parent,
                self.keys,
            )
            states[asking], logits = decoder.next_category(*(each[asking] for each in inputs))
            if not self.placed:
                logits[:, stop] = NEVER
            category[asking] = self._sampler(asking).option("category", logits)
            asking = asking[(category[asking] == stop) & (self.parent[asking] < self.keys[asking])]
            key = self.features[asking, self.first + self.parent[asking]]
            self.parent_feature[asking], self.expected[asking, 1] = decoder.expand_region(self.room[asking], key)
            self.parent[asking] += 1
            self.counts[asking, 1] = 0
        rows = self.active = (category != stop).nonzero()[:, 0]
        if not len(rows):
            return None
        category, extent, known = category[rows], self.floors.extent[rows], self.first + self.placed
        state, _, rough = decoder.after_category(states[rows], category, self.latent[rows], extent)
        first = torch.full_like(rows, self.first if self.placed else 0)
        return Steps(
            state=state,
            category=category,
            rough=rough,
            ceiling=extent[:, 2],
            key=first + (self.parent[rows] - 1).clamp(min=0),
            first=first,
            nodes=self.nodes[rows, :known],
            boxes=self.boxes[rows, :known],
            depths=self.depths[rows, :known],
            anchors=self.anchors[rows, :known],
            equals=self.category[rows, :known] == category[:, None],
        )

    def _add(self, category: Tensor, placed: Placed) -> None:
        decoder, rows, node = self.decoder, self.active, self.first + self.placed
        is_key = self.parent[rows] == 0
        region = torch.where(is_key, self.placed, self.parent[rows] - 1)
        one = Placed(**{field.name: getattr(placed, field.name)[:, None] for field in fields(Placed)})
        edges = decoder.edges(one, region[:, None], self.region[rows, :node])
        around = (self.boxes[rows, :node], edges, self.present[rows, None, :node])
        embedded = decoder.embed(one.boxes, category[:, None], one.links, is_key[:, None])
        piece = decoder.hear(embedded, one.boxes, self.senders[rows, :node], *around)
        self.nodes[rows, :node] += decoder.tell(piece, one.boxes, self.receivers[rows, :node], *around)[:, 0]

        piece = piece[:, 0]
        self.senders[rows, node], self.receivers[rows, node] = (
            decoder.hearing.sender(embedded[:, 0]),
            decoder.telling.receiver(piece),
        )
        self.nodes[rows, node], self.features[rows, node], self.boxes[rows, node] = (
            decoder.node(piece),
            piece,
            placed.boxes,
        )
        self.category[rows, node], self.region[rows, node] = category, region
        self.memory[rows] += decoder.memory(piece)
        self.last[rows] = piece
        self.counts[rows, :, category] += 1
        self.keys[rows] += is_key
        self.lengths[rows] += 1
        self.placed += 1
