"""Packed scene graphs, and the graph convolution over their triplets (Graph-to-3D, section 4.1)."""

from dataclasses import dataclass, replace
from functools import cached_property

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor, nn

Nodes = Float[Tensor, "nodes width"]
Edges = Float[Tensor, "edges width"]


@dataclass(frozen=True)
class Graphs:
    """Many graphs as one. A network also sees, after all the pieces, a node for each scene, joined to its pieces."""

    category: Int[Tensor, " pieces"]
    room: Int[Tensor, " pieces"]
    rooms: int
    links: Int[Tensor, "links 3"]
    """Subject, predicate and object. The predicates that have rules come first, in the rules' order."""
    present: Bool[Tensor, " pieces"]
    """A piece that is not present hears nothing and tells nothing."""

    def only(self, present: Bool[Tensor, " pieces"]) -> "Graphs":
        return replace(self, present=present, links=self.links[present[self.links[:, ::2]].all(dim=1)])

    def new_since(self, before: "Graphs") -> Bool[Tensor, " links"]:
        """The links that `before` lacks, although it has both their ends."""
        digits = self.links.new_tensor([len(self.room), len(self.room) ** 2, 1])
        had = torch.isin((self.links * digits).sum(1), (before.links * digits).sum(1))
        return ~had & before.present[self.links[:, ::2]].all(dim=1)

    def with_scenes(self, values: Tensor, fill: float = 0) -> Tensor:
        """Values of pieces as values of nodes."""
        return torch.cat([values, values.new_full((self.rooms, *values.shape[1:]), fill)])

    @cached_property
    def triplets(self) -> Int[Tensor, "3 edges"]:
        """The links, and then the edges to the scenes. Predicates count from 1, and 0 is being in the scene."""
        piece = self.present.nonzero()[:, 0]
        in_scene = torch.stack([piece, torch.zeros_like(piece), len(self.room) + self.room[piece]])
        return torch.cat([self.links.T + self.links.new_tensor([[0], [1], [0]]), in_scene], dim=1)

    @cached_property
    def degrees(self) -> Float[Tensor, "nodes 1"]:
        return torch.bincount(self.triplets[::2].flatten(), minlength=len(self.room) + self.rooms).clamp(min=1)[:, None]


class BatchNorm(nn.BatchNorm1d):
    """As torch's, and content with a batch of one row or none."""

    def forward(self, input: Tensor) -> Tensor:
        if self.training and len(input) < 2:
            return nn.functional.batch_norm(input, self.running_mean, self.running_var, self.weight, self.bias)
        return super().forward(input)


def _activation(width: int, batch_norm: bool) -> nn.Module:
    return nn.Sequential(BatchNorm(width), nn.ReLU()) if batch_norm else nn.ReLU()


class TripletLayer(nn.Module):
    """An MLP turns each triplet into a message to each end and a new edge; a second updates each node from its mean.

    The first linear layer is split by input, so that a node is multiplied once and not once for each of its edges.
    """

    def __init__(self, width: int, hidden: int, batch_norm: bool, residual: bool, dropout: float) -> None:
        super().__init__()
        self.residual, self.batch_norm, self.hidden = residual, batch_norm, hidden
        self.norm = nn.Identity() if batch_norm else nn.LayerNorm(width)
        self.ends, self.edge = nn.Linear(width, 2 * hidden, bias=False), nn.Linear(width, hidden)
        self.messages = nn.Sequential(
            _activation(hidden, batch_norm),
            nn.Linear(hidden, 2 * hidden + width),
            _activation(2 * hidden + width, True) if batch_norm else nn.Identity(),
        )
        self.update = nn.Sequential(
            nn.Linear(hidden, hidden),
            _activation(hidden, batch_norm),
            nn.Dropout(dropout),
            nn.Linear(hidden, width),
            _activation(width, True) if batch_norm else nn.Identity(),
        )

    def forward(self, graphs: Graphs, nodes: Nodes, edges: Edges) -> tuple[Nodes, Edges]:
        (subject, _, other), (as_subject, as_other) = graphs.triplets, self.ends(self.norm(nodes)).chunk(2, dim=1)
        mixed = as_subject.index_select(0, subject) + self.edge(edges) + as_other.index_select(0, other)
        to_subject, to_other, new_edges = self.messages(mixed).split([self.hidden, self.hidden, edges.shape[1]], dim=1)
        heard = torch.zeros_like(as_subject).index_add(0, subject, to_subject).index_add(0, other, to_other)
        if not self.batch_norm:
            # The root of the degree lets one edge among many still be heard.
            return nodes + self.update(heard / graphs.degrees.sqrt().maximum(graphs.degrees / 3)), edges + new_edges
        update = self.update(heard / graphs.degrees)
        return nodes + update if self.residual else update, new_edges


class TripletGCN(nn.Module):
    """With `batch_norm`, the published layers. Without, they are normalised before each layer and wholly residual."""

    def __init__(
        self,
        predicates: int,
        width: int,
        hidden: int,
        layers: int,
        batch_norm: bool,
        residual: bool = True,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        self.predicate = nn.Embedding(predicates + 1, width)
        self.layers = nn.ModuleList(TripletLayer(width, hidden, batch_norm, residual, dropout) for _ in range(layers))

    def forward(self, graphs: Graphs, nodes: Nodes, edges: Edges | None = None) -> Nodes:
        """`edges` are added to the predicates' embeddings."""
        state = self.predicate(graphs.triplets[1])
        state = state if edges is None else state + edges
        for layer in self.layers:
            nodes, state = layer(graphs, nodes, state)
        return nodes
