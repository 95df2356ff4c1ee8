"""Trees of many rooms as tensors, mirrored and stretched for training."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from scenekit.nn.placing import Floors, padded, random_scales, scaled_boxes
from scenekit_hgn.trees import Tree

_LABELS = ("boxes", "category", "region", "room_edges", "hyper_kind", "hyper_edge", "leader", "wall", "twin")


@dataclass(frozen=True)
class Forest:
    """`Tree`'s fields for many rooms, padded to the most pieces. `room` and `slot` list the real pieces, packed."""

    floors: Floors
    present: Bool[Tensor, "rooms pieces"]
    lacks: Bool[Tensor, " rooms"]
    """Whether the slot after a room's last piece holds one that was taken out."""
    room: Int[Tensor, " packed"]
    slot: Int[Tensor, " packed"]
    boxes: Float[Tensor, "rooms pieces 7"]
    category: Int[Tensor, "rooms pieces"]
    region: Int[Tensor, "rooms pieces"]
    edges: Bool[Tensor, "rooms pieces pieces 4"]
    room_edges: Bool[Tensor, "rooms pieces 2"]
    hyper_kind: Int[Tensor, "rooms pieces"]
    hyper_edge: Int[Tensor, "rooms pieces"]
    leader: Int[Tensor, "rooms pieces"]
    wall: Int[Tensor, "rooms pieces"]
    twin: Int[Tensor, "rooms pieces"]

    @classmethod
    def of(cls, trees: Sequence[Tree], device: torch.device) -> "Forest":
        floors = Floors.of([tree.shell for tree in trees], [tree.room_type for tree in trees], device)
        floors.varied[:, 2] = torch.tensor([tree.thinned for tree in trees], device=device)
        present = padded([np.arange(len(tree.boxes)) < len(tree.pieces) for tree in trees], device)
        lacks = torch.tensor([len(tree.boxes) > len(tree.pieces) for tree in trees], device=device)
        room, slot = present.nonzero(as_tuple=True)
        labels = {name: padded([getattr(tree, name) for tree in trees], device) for name in _LABELS}
        return cls(
            floors, present, lacks, room, slot, edges=padded([t.edges for t in trees], device, square=True), **labels
        )

    @property
    def is_key(self) -> Bool[Tensor, "rooms pieces"]:
        return self.present & (self.region == torch.arange(self.region.shape[1], device=self.region.device))

    def packed_region(self) -> Int[Tensor, " packed"]:
        """Each piece's region, numbered through the whole batch."""
        return (self.is_key.flatten().cumsum(0).view_as(self.region) - 1).gather(1, self.region)[self.present]

    def sibling_edges(self) -> Bool[Tensor, "rooms pieces pieces 4"]:
        both = self.present[:, :, None] & self.present[:, None]
        return self.edges & (both & (self.region[:, :, None] == self.region[:, None]))[..., None]

    def augmented(self, mirror: bool, stretch: float) -> "Forest":
        """No label changes under these, so trees are labelled once."""
        return self.scaled(random_scales(self.floors.varied[:, :2], mirror, stretch))

    def scaled(self, scale: Float[Tensor, "rooms 2"]) -> "Forest":
        return replace(self, floors=self.floors.scaled(scale), boxes=scaled_boxes(self.boxes, scale)[0])
