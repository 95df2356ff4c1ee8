"""A placer run along whole rooms at once, as if it had placed the true pieces."""

from collections.abc import Mapping

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor
from torch.nn.functional import pad

from scenekit.nn import Teacher, in_frame, take
from scenekit.nn.placing.floors import Floors
from scenekit.nn.placing.placement import SYMMETRIES, YAW_BIN, YAW_BINS, Placed, Steps
from scenekit.nn.placing.placer import Placer

WEIGHTS = {"twin": 1, "anchor": 2, "links": 0.5, "yaw": 1, "turn": 0.3, "size": 0.5, "bottom": 0.3, "y": 1, "x": 1}


class Replay:
    """What the placer knows before each slot of each room. Nodes are the fixtures, and from `first` on the pieces."""

    def __init__(
        self,
        placer: Placer,
        floors: Floors,
        fixtures: Float[Tensor, "rooms fixtures width"],
        truth: Placed,
        category: Int[Tensor, "rooms slots"],
        present: Bool[Tensor, "rooms slots"],
        region: Int[Tensor, "rooms slots"] | None = None,
        is_key: Bool[Tensor, "rooms slots"] | None = None,
    ) -> None:
        self.placer, self.floors, self.truth, self.category = placer, floors, truth, category
        region = torch.zeros_like(category) if region is None else region
        slots, self.first = present.shape[1], fixtures.shape[1]
        self.before = torch.ones(slots + 1, slots, device=present.device).tril(-1)
        self.boxes = torch.cat([floors.boxes, truth.boxes], dim=1)
        self.earlier = torch.cat(
            [floors.present[:, None].expand(-1, slots, -1), self.before[:-1].bool() & present[:, None]], dim=2
        )
        around = (self.boxes, placer.edges(truth, region, pad(region, (self.first, 0), value=-1)), self.earlier)
        embedded = placer.embed(
            truth.boxes, category, truth.links, torch.zeros_like(present) if is_key is None else is_key
        )
        self.pieces = placer.hear(
            embedded, truth.boxes, placer.hearing.sender(torch.cat([fixtures, embedded], dim=1)), *around
        )
        self.nodes = torch.cat([fixtures, self.pieces], dim=1)
        told = placer.tell(self.pieces, truth.boxes, placer.telling.receiver(self.nodes), *around)
        self.told = (self.before[:-1] @ told.flatten(2)).view_as(told)
        self.memory = self.before @ placer.memory(self.pieces)

    def steps_at(
        self, room: Tensor, slot: Tensor, state: Tensor, category: Tensor, rough: Tensor, key: Tensor
    ) -> Steps:
        """Ready for a piece of `category` to be placed in each slot. `key` is the slot of the piece that guides it."""
        first, floors, slots, known = self.first, self.floors, self.category.shape[1], self.earlier[room, slot]
        return Steps(
            state=state,
            category=category,
            rough=rough,
            ceiling=floors.extent[room, 2],
            key=(slot > 0) * (first + key),
            first=first * (slot > 0),
            nodes=self.placer.node(self.nodes).index_select(0, room) + take(self.told, room, slot),
            boxes=self.boxes[room],
            depths=self.placer.fixture_depths(floors, slots)[room],
            anchors=known & pad(floors.is_wall, (0, slots), value=True)[room],
            equals=known & (pad(self.category, (first, 0), value=-1)[room] == category[:, None]),
        )

    def placement_losses(
        self, room: Tensor, slot: Tensor, steps: Steps, weights: Mapping[str, float] = WEIGHTS
    ) -> dict[str, Tensor]:
        """The weighted negative log-likelihood of each choice, summed over the steps."""
        truth = self.truth
        boxes, anchor, twin = truth.boxes[room, slot], truth.anchor[room, slot], truth.twin[room, slot]
        pose = in_frame(self.boxes[room, anchor], boxes)
        yaw_bin = (pose[:, 2] / YAW_BIN).round()
        teacher = Teacher(
            {
                "twin": (1 + SYMMETRIES * twin + truth.symmetry[room, slot]) * (twin >= 0),
                "anchor": anchor,
                "links": truth.links[room, slot],
                "yaw": yaw_bin.long() % YAW_BINS,
                "turn": (pose[:, 2] - yaw_bin * YAW_BIN)[:, None],
                "size": boxes[:, 3:6].log(),
                "bottom": boxes[:, 2:3] - boxes[:, 5:6] / 2,
                "y": pose[:, 1:2],
                "x": pose[:, :1],
            }
        )
        self.placer.placement(steps, teacher)
        teacher.losses["size"] = teacher.losses["size"] * (twin < 0)
        return {name: weights[name] * each.sum() for name, each in teacher.losses.items()}
