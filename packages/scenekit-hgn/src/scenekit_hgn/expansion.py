"""StructureNet's graph decoder, for all the parents of one tree level at once."""

from dataclasses import dataclass

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, leaky_relu

from scenekit_hgn.config import CHILDREN
from scenekit_hgn.encoder import ROUNDS, Messages


@dataclass(frozen=True)
class Children:
    features: Float[Tensor, "parents slots width"]
    exists: Float[Tensor, "parents slots"]
    """Logits, as `edges` are."""
    edges: Float[Tensor, "parents slots slots 4"]

    def present(self) -> Bool[Tensor, "parents slots"]:
        """The slots that exist. A parent always keeps its likeliest child."""
        return (self.exists > 0) | (self.exists == self.exists.amax(dim=1, keepdim=True))

    def exists_loss(self, parent: Int[Tensor, " children"], slot: Int[Tensor, " children"]) -> Tensor:
        truth = torch.zeros_like(self.exists).index_put((parent, slot), self.exists.new_ones(()))
        return binary_cross_entropy_with_logits(self.exists, truth, reduction="sum")

    def edge_loss(self, parent: Tensor, first: Tensor, second: Tensor, kinds: Float[Tensor, "edges 4"]) -> Tensor:
        """The true edges are given by parent and slots, in both directions."""
        truth = torch.zeros_like(self.edges).index_put((parent, first, second), kinds)
        return binary_cross_entropy_with_logits(self.edges, truth, reduction="sum") / (4 * CHILDREN)


class Expansion(nn.Module):
    """A parent becomes ten slots; two rounds of messages run along the edges predicted between those that exist."""

    def __init__(self, inputs: int, width: int, edge_width: int, message_width: int) -> None:
        super().__init__()
        self.slots, self.exists = nn.Linear(inputs, CHILDREN * width), nn.Linear(width, 1)
        self.edge_ends, self.edge_kinds = nn.Linear(width, 2 * edge_width), nn.Linear(edge_width, 4)
        self.speak = nn.Identity() if message_width == width else nn.Linear(width, message_width)
        self.messages = Messages(message_width, edge_width + 4)
        self.child = nn.Sequential(
            nn.Linear(width + ROUNDS * message_width, width), nn.LeakyReLU(), nn.Linear(width, width)
        )

    def forward(self, parents: Float[Tensor, "parents inputs"]) -> Children:
        slots = leaky_relu(self.slots(parents)).unflatten(1, (CHILDREN, -1))
        exists = self.exists(slots)[..., 0]
        to, source = self.edge_ends(slots).chunk(2, dim=-1)
        latents = leaky_relu(to[:, :, None] + source[:, None], inplace=True)
        edges = self.edge_kinds(latents)
        live = (edges > 0) & (exists[:, :, None, None] > 0) & (exists[:, None, :, None] > 0)
        pairs = live.any(dim=-1).flatten().nonzero()[:, 0]
        about = torch.cat([latents.flatten(0, 2).index_select(0, pairs), live.flatten(0, 2)[pairs]], dim=1)
        sender = pairs // CHILDREN**2 * CHILDREN + pairs % CHILDREN
        spoken = self.speak(slots.flatten(0, 1))
        heard = self.messages(spoken, pairs // CHILDREN, sender, about)[:, spoken.shape[1] :]
        return Children(
            leaky_relu(self.child(torch.cat([slots.flatten(0, 1), heard], dim=1))).view_as(slots), exists, edges
        )
