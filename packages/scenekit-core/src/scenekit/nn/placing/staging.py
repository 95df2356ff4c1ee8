"""Many rooms being filled in step, one piece a pass."""

from dataclasses import fields

import torch
from torch import Tensor
from torch.nn.functional import pad

from scenekit.nn.placing.floors import Floors
from scenekit.nn.placing.placement import Placed, Steps
from scenekit.nn.placing.placer import Placer


class Stage:
    """The placer's running state. After n passes, each room that is still being filled has n pieces."""

    def __init__(self, placer: Placer, floors: Floors, fixtures: Tensor, most: int) -> None:
        self.placer, self.floors, self.first, self.placed = placer, floors, fixtures.shape[1], 0
        self.memory, self.last = torch.zeros_like(fixtures[:, 0]), torch.zeros_like(fixtures[:, 0])
        self.lengths = torch.zeros_like(floors.room_type)

        def with_slots(values: Tensor, fill: float = 0) -> Tensor:
            return pad(values, (0, 0) * (values.ndim - 2) + (0, most), value=fill)

        self.boxes, self.features = with_slots(floors.boxes), with_slots(fixtures)
        self.senders = with_slots(placer.hearing.sender(fixtures))
        self.receivers = with_slots(placer.telling.receiver(fixtures))
        self.nodes = with_slots(placer.node(fixtures))
        self.present, self.anchors = with_slots(floors.present, True), with_slots(floors.is_wall, True)
        self.depths = placer.fixture_depths(floors, most)
        self.category, self.region = (with_slots(torch.full_like(floors.kinds, -1), -1) for _ in range(2))

    def steps_for(self, rows: Tensor, state: Tensor, category: Tensor, rough: Tensor, key: Tensor) -> Steps:
        """Ready for a piece of `category` to be placed in these rooms. `key` is the piece that guides it."""
        known, first = self.first + self.placed, torch.full_like(rows, self.first if self.placed else 0)
        return Steps(
            state=state,
            category=category,
            rough=rough,
            ceiling=self.floors.extent[rows, 2],
            key=first + key,
            first=first,
            nodes=self.nodes[rows, :known],
            boxes=self.boxes[rows, :known],
            depths=self.depths[rows, :known],
            anchors=self.anchors[rows, :known],
            equals=self.category[rows, :known] == category[:, None],
        )

    def skip(self, rows: Tensor) -> None:
        """These rooms get nothing in this pass."""
        self.present[rows, self.first + self.placed] = self.anchors[rows, self.first + self.placed] = False

    def add(
        self, rows: Tensor, category: Tensor, placed: Placed, region: Tensor | None = None, is_key: Tensor | None = None
    ) -> None:
        """One more piece in each of these rooms, which ends a pass."""
        placer, node = self.placer, self.first + self.placed
        region = torch.zeros_like(rows) if region is None else region
        is_key = torch.zeros_like(rows, dtype=torch.bool) if is_key is None else is_key
        one = Placed(**{field.name: getattr(placed, field.name)[:, None] for field in fields(Placed)})
        edges = placer.edges(one, region[:, None], self.region[rows, :node])
        around = (self.boxes[rows, :node], edges, self.present[rows, None, :node])
        embedded = placer.embed(one.boxes, category[:, None], one.links, is_key[:, None])
        piece = placer.hear(embedded, one.boxes, self.senders[rows, :node], *around)
        self.nodes[rows, :node] += placer.tell(piece, one.boxes, self.receivers[rows, :node], *around)[:, 0]

        piece = piece[:, 0]
        self.senders[rows, node] = placer.hearing.sender(embedded[:, 0])
        self.receivers[rows, node] = placer.telling.receiver(piece)
        self.nodes[rows, node], self.features[rows, node] = placer.node(piece), piece
        self.boxes[rows, node], self.category[rows, node], self.region[rows, node] = placed.boxes, category, region
        self.memory[rows] += placer.memory(piece)
        self.last[rows] = piece
        self.lengths[rows] += 1
        self.placed += 1
