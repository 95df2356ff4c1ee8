"""The scene encoder of section 5.2: objects to regions to room, one call for each level of all the rooms."""

import torch
from jaxtyping import Float, Int
from torch import Tensor, nn
from torch.nn.functional import leaky_relu, one_hot

from scenekit.nn import PAIR_FEATURES, POSE_FEATURES, mlp, pair_features, pooled, pose_features
from scenekit.vocabulary import Vocabulary
from scenekit_hgn.batches import Forest
from scenekit_hgn.config import Config

ROUNDS = 2


def region_labels(vocabulary: Vocabulary) -> Int[Tensor, " categories"]:
    """For each category, the class of a region that has it as its key."""
    names = [traits.region for traits in vocabulary.traits.values()]
    return torch.tensor([sorted(set(names)).index(name) for name in names])


def region_edges(forest: Forest) -> Float[Tensor, "rooms regions regions 4"]:
    """Two regions have each kind of edge that joins any of their pieces. Region k is in its key's slot."""
    slots = forest.region.shape[1]
    member = (one_hot(forest.region, slots) * forest.present[..., None]).float()
    joined = member.mT[:, None] @ forest.edges.float().permute(0, 3, 1, 2) @ member[:, None]
    return ((joined > 0) & ~torch.eye(slots, dtype=torch.bool, device=member.device)).permute(0, 2, 3, 1).float()


class Messages(nn.Module):
    """Rounds of messages along edges, as in StructureNet: a node becomes the mean of what it receives."""

    def __init__(self, width: int, edge_features: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(2 * width + edge_features, width) for _ in range(ROUNDS))

    def forward(self, nodes: Float[Tensor, "nodes width"], to: Tensor, source: Tensor, edges: Tensor) -> Tensor:
        """The nodes before and after each round, side by side."""
        rounds = [nodes]
        for layer in self.layers:
            ends = [rounds[-1].index_select(0, to), rounds[-1].index_select(0, source)]
            rounds.append(pooled(leaky_relu(layer(torch.cat([*ends, edges], dim=1))), to, len(nodes), "mean"))
        return torch.cat(rounds, dim=1)


class Level(nn.Module):
    """Children to their parents."""

    def __init__(self, config: Config, labels: int) -> None:
        super().__init__()
        width, inner = config.width, config.message_width
        self.how = config.pooling
        self.child = nn.Linear(width + labels, inner)
        self.messages = Messages(inner, 4 + PAIR_FEATURES * (self.how == "sum"))
        self.parent = nn.Linear((ROUNDS + 1) * inner, width)
        self.gate = nn.Linear(labels, width) if self.how == "sum" else None

    def forward(
        self,
        features: Tensor,
        labels: Tensor,
        present: Tensor,
        edges: Tensor,
        boxes: Tensor,
        parent: Tensor,
        parents: int,
    ) -> Tensor:
        """`features`, `labels` and `parent` are packed; `present`, `edges` and `boxes` are padded."""
        packed = present.flatten().cumsum(0).view_as(present) - 1
        room, to, source = edges.any(dim=-1).nonzero(as_tuple=True)
        about = edges[room, to, source].float()
        if self.gate is not None:
            about = torch.cat([about, pair_features(boxes[room, to], boxes[room, source])], dim=1)
        children = leaky_relu(self.child(torch.cat([features, labels], dim=1)))
        rounds = self.messages(children, packed[room, to], packed[room, source], about)
        if self.gate is None:
            return leaky_relu(self.parent(pooled(rounds, parent, parents, "max")))
        # The gate gives each category its own channels, so that a sum does not blur which pose was whose.
        return pooled((features + self.parent(rounds)) * (4 * self.gate(labels)).sigmoid(), parent, parents, "sum")


class Encoder(nn.Module):
    labels: Tensor

    def __init__(self, config: Config, vocabulary: Vocabulary) -> None:
        super().__init__()
        width, self.categories = config.width, len(vocabulary.categories)
        # Sums keep their meaning only while a region is told apart by its key's category, not by its coarse label.
        labels = torch.arange(self.categories) if config.pooling == "sum" else region_labels(vocabulary)
        self.register_buffer("labels", labels, persistent=False)
        self.label_count = int(labels.max()) + 1
        self.piece = nn.Linear(self.categories + POSE_FEATURES + 2, width)
        self.hyper = mlp(width + 2, width, width)
        self.regions, self.room = Level(config, self.categories), Level(config, self.label_count)
        self.sees_floor = config.pooling == "sum"
        inputs = 2 * width + 3 * self.categories if self.sees_floor else width
        self.posterior = mlp(inputs, 2 * width if self.sees_floor else width, 2 * config.latent, config.dropout)

    def forward(self, forest: Forest, floor: Float[Tensor, "rooms width"]) -> tuple[Tensor, Tensor]:
        """The posterior's mean and log-variance."""
        present, is_key, rooms = forest.present, forest.is_key, len(floor)
        category = one_hot(forest.category[present], self.categories).float()
        inputs = [category, pose_features(forest.boxes[present]), forest.room_edges[present].float()]
        pieces = leaky_relu(self.piece(torch.cat(inputs, dim=1)))
        pieces = pieces + self.hyper(torch.cat([pieces, one_hot(forest.hyper_kind[present], 3)[:, 1:]], dim=1))

        region, siblings = forest.packed_region(), forest.sibling_edges()
        regions = self.regions(pieces, category, present, siblings, forest.boxes, region, int(is_key.sum()))

        labels, room_of = (
            one_hot(self.labels[forest.category[is_key]], self.label_count).float(),
            is_key.nonzero()[:, 0],
        )
        room = self.room(regions, labels, is_key, region_edges(forest), forest.boxes, room_of, rooms)
        if self.sees_floor:
            counts, keys = pooled(category, forest.room, rooms, "sum"), pooled(labels, room_of, rooms, "sum")
            room = torch.cat([room / 2, floor, counts.clamp(max=1), counts.log1p(), keys.log1p()], dim=1)
        mean, log_variance = self.posterior(room).chunk(2, dim=1)
        return mean, 8 * (log_variance / 8 - 0.25).tanh()
