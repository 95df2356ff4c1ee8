"""Telling what each of a room's unlabelled boxes is, and which side is its front, from its size and its neighbours."""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from scenekit.nn import mlp, pair_features
from scenekit.nn.placing import Floors, PairMessages
from scenekit_hgn.batches import Forest

_WIDTH, _INNER = 64, 32
_EVERY = 3
"""It learns from every so many rooms of a batch, which is plenty."""


def quarter_turned(boxes: Tensor, turns: Tensor) -> Tensor:
    """The same solids, with another of their sides as the front."""
    footprint = torch.where(turns[..., None] % 2 == 1, boxes[..., 3:5].flip(-1), boxes[..., 3:5])
    return torch.cat(
        [boxes[..., :3], footprint, boxes[..., 5:6], boxes[..., 6:] + turns[..., None] * math.pi / 2], dim=-1
    )


class Labeller(nn.Module):
    def __init__(self, classes: int, room_types: int) -> None:
        super().__init__()
        self.box, self.room_type, self.fixture = (
            mlp(9, _WIDTH, _WIDTH),
            nn.Embedding(room_types, _WIDTH),
            nn.Embedding(3, _WIDTH),
        )
        self.rounds = nn.ModuleList(PairMessages(_WIDTH, _INNER) for _ in range(2))
        self.updates = nn.ModuleList(mlp(_WIDTH + _INNER, _WIDTH, _WIDTH, norm=True) for _ in range(2))
        self.head = mlp(_WIDTH, _WIDTH, classes + 4, norm=True)
        nn.init.normal_(self.room_type.weight, std=0.2)

    def forward(
        self, floors: Floors, boxes: Tensor, present: Tensor, rooms: slice = slice(None)
    ) -> tuple[Tensor, Tensor]:
        """Logits over categories, and over the quarter turns that bring each box's front round."""
        boxes, present = boxes[rooms], present[rooms]
        logs, bottom = (boxes[..., 3:6] + 0.05).log(), boxes[..., 2:3] - boxes[..., 5:6] / 2
        spare = floors.extent[rooms, None, 2:3] - bottom - boxes[..., 5:6]
        facts = [
            2 * logs,
            2 * logs[..., :2].sort().values,
            (4 * bottom).tanh(),
            bottom,
            (2 * spare).tanh(),
            logs.sum(-1, keepdim=True),
        ]
        pieces = self.box(torch.cat(facts, dim=-1)) + self.room_type(floors.room_type[rooms])[:, None]
        pairs = pair_features(boxes[:, :, None], torch.cat([floors.boxes[rooms], boxes], dim=1)[:, None])
        weights = torch.cat([floors.present[rooms], present], dim=1)[:, None] * (pairs[..., -2] + 0.1)
        for messages, update in zip(self.rounds, self.updates, strict=True):
            assert isinstance(messages, PairMessages)
            senders = messages.sender(torch.cat([self.fixture(floors.kinds[rooms]), pieces], dim=1))
            heard = messages(senders[:, None], messages.receiver(pieces)[:, :, None], pairs, weights).sum(2)
            pieces = pieces + update(torch.cat([pieces, heard], dim=-1))
        logits = self.head(pieces)
        return logits[..., 4:], logits[..., :4]

    def loss(self, forest: Forest) -> Tensor:
        rooms, turns = slice(None, None, _EVERY), torch.randint_like(forest.category, 4)
        categories, fronts = self(forest.floors, quarter_turned(forest.boxes, -turns), forest.present, rooms)
        present = forest.present[rooms]
        loss = cross_entropy(categories[present], forest.category[rooms][present], reduction="sum")
        return (loss + cross_entropy(fronts[present], turns[rooms][present], reduction="sum")) / (2 * len(present))
