"""Growing many rooms in step, one piece a pass."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from scenekit.nn import Sampler
from scenekit.nn.placing import NEVER, Floors, Placed, Stage, Steps, fitting
from scenekit_hgn.sequential.decoder import SequentialDecoder

if TYPE_CHECKING:
    from scenekit.refinement import Guard

MOST_PIECES = 64


class Growth(Stage):
    """Rooms as far as they are decoded."""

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
        super().__init__(decoder, floors, fixtures, MOST_PIECES)
        self.decoder, self.latent, self.rngs = decoder, latent, rngs
        self.room, in_all, as_keys = decoder.expand_room(latent, floor)
        self.expected = torch.stack([in_all, as_keys], dim=1)
        self.counts = torch.zeros_like(self.expected)
        self.parent_feature = torch.zeros_like(floor)
        self.parent, self.keys = torch.zeros_like(floors.room_type), torch.zeros_like(floors.room_type)
        self.active = torch.arange(len(floor), device=latent.device)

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
        category = category[rows]
        state, _, rough = decoder.after_category(states[rows], category, self.latent[rows], self.floors.extent[rows])
        return self.steps_for(rows, state, category, rough, (self.parent[rows] - 1).clamp(min=0))

    def _add(self, category: Tensor, placed: Placed) -> None:
        rows = self.active
        is_key = self.parent[rows] == 0
        self.add(rows, category, placed, torch.where(is_key, self.placed, self.parent[rows] - 1), is_key)
        self.counts[rows, :, category] += 1
        self.keys[rows] += is_key
