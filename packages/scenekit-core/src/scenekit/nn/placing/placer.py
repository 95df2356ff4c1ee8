"""The layers that tell a room's walls and pieces of each other, which training and sampling share."""

import torch
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn.functional import pad

from scenekit.nn import POSE_FEATURES, mlp, pair_features, pose_features
from scenekit.nn.placing.floors import Floors
from scenekit.nn.placing.placement import LINKS, Placed, Placement, Widths
from scenekit.nn.placing.walls import PairMessages
from scenekit.vocabulary import Vocabulary

_EDGES = 5


class Placer(nn.Module):
    """Two rounds of messages run along the edges that it has predicted.

    In the first, a new piece hears from the walls and the earlier pieces. In the second it tells each of them where it
    stands, and each keeps a running sum of what it is told: that is how a wall knows that it is already taken.
    """

    def __init__(self, config: Widths, vocabulary: Vocabulary) -> None:
        super().__init__()
        width, inner, self.classes = config.width, config.message_width, len(vocabulary.categories)
        self.category, self.links = nn.Embedding(self.classes, width), nn.Embedding(LINKS, width)
        self.piece = mlp(POSE_FEATURES + 1, width, width)
        self.hearing, self.telling = PairMessages(width, inner, _EDGES), PairMessages(width, inner, _EDGES)
        self.update = mlp(width + inner, width, width, config.dropout)
        self.node, self.memory = nn.Linear(width, inner), mlp(width, width, width, norm=True)
        self.placement = Placement(config, vocabulary)
        for embedding in (self.category, self.links):
            nn.init.normal_(embedding.weight, std=0.5)

    def embed(self, boxes: Tensor, category: Tensor, links: Tensor, is_key: Tensor) -> Tensor:
        return (
            self.category(category)
            + self.links(links)
            + self.piece(torch.cat([pose_features(boxes), is_key[..., None]], -1))
        )

    @staticmethod
    def edges(placed: Placed, region: Tensor, node_regions: Tensor) -> Float[Tensor, "rooms pieces nodes 5"]:
        """From each piece to each node: anchor, adjacent anchor, twin, mirrored twin, and sibling."""
        nodes = torch.arange(node_regions.shape[1], device=region.device)
        anchor, twin = placed.anchor[..., None] == nodes, placed.twin[..., None] == nodes
        adjacent, mirrored = placed.links[..., None] % 2 == 1, placed.symmetry[..., None] % 2 == 1
        sibling = region[..., None] == node_regions[:, None]
        return torch.stack([anchor, anchor & adjacent, twin, twin & mirrored, sibling], dim=-1).float()

    def hear(
        self, pieces: Tensor, boxes: Tensor, senders: Tensor, node_boxes: Tensor, edges: Tensor, earlier: Tensor
    ) -> Tensor:
        """The first round. `senders` are the nodes' first features through `hearing.sender`."""
        pairs = torch.cat([pair_features(boxes[:, :, None], node_boxes[:, None]), edges], dim=-1)
        heard = self.hearing(
            senders[:, None],
            self.hearing.receiver(pieces)[:, :, None],
            pairs,
            earlier * (pairs[..., -2 - _EDGES] + 0.2),
        )
        return pieces + self.update(torch.cat([pieces, heard.sum(2)], dim=-1))

    def tell(
        self, pieces: Tensor, boxes: Tensor, receivers: Tensor, node_boxes: Tensor, edges: Tensor, earlier: Tensor
    ) -> Tensor:
        """The second round. `receivers` are the nodes' features through `telling.receiver`."""
        pairs = torch.cat([pair_features(node_boxes[:, None], boxes[:, :, None]), edges], dim=-1)
        return self.telling(
            self.telling.sender(pieces)[:, :, None],
            receivers[:, None],
            pairs,
            earlier * (pairs[..., -2 - _EDGES] + 0.4),
        )

    @staticmethod
    def fixture_depths(floors: Floors, pieces: int) -> Tensor:
        return pad(floors.depths[..., floors.depths.shape[-1] // 2], (0, pieces))
