"""A token for each wall and opening, for a placer to point at, and their summary of the floor."""

import torch
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn.functional import one_hot

from scenekit.geometry.shell import RAYS
from scenekit.nn import PAIR_FEATURES, POSE_FEATURES, mlp, pair_features, pooled, pose_features, take
from scenekit.nn.placing.floors import Floors
from scenekit.nn.placing.placement import Widths


class PairMessages(nn.Module):
    """What one node tells another: a function of both, of how the sender lies in the receiver's frame, and of edges."""

    def __init__(self, width: int, inner: int, edges: int = 0) -> None:
        super().__init__()
        self.sender, self.receiver = nn.Linear(width, inner), nn.Linear(width, inner, bias=False)
        self.pair = nn.Linear(PAIR_FEATURES + edges, inner, bias=False)

    def forward(self, senders: Tensor, receivers: Tensor, pairs: Tensor, mask: Tensor) -> Tensor:
        """`senders` and `receivers` have been through this module's layers of those names, and broadcast to `pairs`."""
        return self.pair(pairs).add_(senders).add_(receivers).relu_() * (0.25 * mask[..., None])


class WallEncoder(nn.Module):
    def __init__(self, config: Widths, room_types: int) -> None:
        super().__init__()
        width, self.room_types = config.width, room_types
        self.room = nn.Linear(room_types + 7, width)
        self.fixture = mlp(POSE_FEATURES + len(RAYS) + 5, width, width)
        self.messages = PairMessages(width, config.message_width)
        self.update = mlp(width + config.message_width, width, width, config.dropout)
        self.summary = mlp(width, width, width, config.dropout, norm=True)

    def forward(self, floors: Floors) -> tuple[Float[Tensor, "rooms fixtures width"], Float[Tensor, "rooms width"]]:
        # Beyond these sizes rooms are furnished alike, and a network has seen too few to extrapolate.
        extent = floors.extent.minimum(floors.extent.new_tensor([16, 12, 3.5, 140]))
        extent = 2 * (extent / extent.new_tensor([5, 4, 2.7, 20])).log()
        room = self.room(torch.cat([2.0 * one_hot(floors.room_type, self.room_types), extent, floors.varied], dim=1))
        own = [pose_features(floors.boxes), (floors.depths / 2 + 0.3).log(), floors.turns, one_hot(floors.kinds, 3)]
        tokens = self.fixture(torch.cat(own, dim=-1)) + room[:, None]

        boxes, (row, to, of) = (
            floors.boxes,
            (floors.present[:, :, None] & floors.present[:, None]).nonzero(as_tuple=True),
        )
        pairs = pair_features(take(boxes, row, to), take(boxes, row, of))
        senders, receivers = (
            take(self.messages.sender(tokens), row, of),
            take(self.messages.receiver(tokens), row, to),
        )
        # Nearness, the last feature but one, weighs each message: a jagged wall far away should not drown the rest.
        messages = self.messages(senders, receivers, pairs, pairs[:, -2] + 0.1)
        heard = pooled(messages, row * boxes.shape[1] + to, floors.present.numel(), "sum").view(*boxes.shape[:2], -1)
        tokens = tokens + self.update(torch.cat([tokens, heard], dim=-1))
        lengths = boxes[..., 3:4] * floors.present[..., None]
        return tokens, room + self.summary((tokens * lengths).sum(1) / lengths.sum(1))
