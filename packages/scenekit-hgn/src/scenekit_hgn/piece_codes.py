"""A latent code for each region and piece, beside the room's: one room code is too coarse to edit with.

A region's code is its key's, and places it in the room. A member's code places it in the frame of the piece that it
follows, as a share of that piece's extent plus an overhang. So members follow when their leader is moved or resized.
"""

from dataclasses import dataclass

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, one_hot, pad

from scenekit.nn import from_frame, in_frame, kl_from_unit_normal, mlp
from scenekit.vocabulary import Vocabulary
from scenekit_hgn.batches import Forest

_WIDTH, _FACTS = 96, 10


@dataclass(frozen=True)
class Lineage:
    """Packed pieces, and what each is placed in."""

    parent: Int[Tensor, " pieces"]
    """An earlier piece, or -1 for the room."""
    rides: Bool[Tensor, " pieces"]
    rooms: Float[Tensor, "pieces 7"]
    """The box round each piece's room."""

    @classmethod
    def of(cls, forest: Forest) -> "Lineage":
        present, room = forest.present, forest.room
        leader = forest.leader[present]
        follows = (leader >= 0) & (forest.region[room, leader] == forest.region[present])
        parent = torch.where(follows, torch.arange(len(room), device=room.device) - forest.slot + leader, -1)
        boxes = forest.boxes[present]
        bottoms, tops = boxes[:, 2] - boxes[:, 5] / 2, boxes[:, 2] + boxes[:, 5] / 2
        return cls(
            parent, follows & ((bottoms - tops[parent]).abs() < 0.04), pad(forest.floors.extent[room, :3], (3, 1))
        )

    def frames(self, boxes: Tensor) -> Tensor:
        return torch.where(self.parent[:, None] >= 0, boxes[self.parent], self.rooms)

    def level(self, frames: Tensor) -> Tensor:
        """What each piece's bottom is measured from."""
        return self.rides * (frames[:, 2] + frames[:, 5] / 2)

    def depth(self) -> int:
        depth, above = 1, self.parent
        while (above >= 0).any():
            depth, above = depth + 1, torch.where(above >= 0, self.parent[above], -1)
        return depth


class PieceCoder(nn.Module):
    CODE = 16
    log_sizes: Tensor

    def __init__(self, vocabulary: Vocabulary, latent: int) -> None:
        super().__init__()
        self.classes = len(vocabulary.categories)
        self.roles = [traits.role or name for name, traits in vocabulary.traits.items()]
        self.register_buffer(
            "log_sizes", torch.tensor([c.size for c in vocabulary.categories.values()]).log(), persistent=False
        )
        self.encoder, self.encoder_skip = (
            mlp(self.classes + _FACTS, _WIDTH, 2 * self.CODE),
            nn.Linear(_FACTS, self.CODE),
        )
        self.decoder = mlp(self.CODE + latent, _WIDTH, self.classes + _FACTS)
        self.decoder_skip = nn.Linear(self.CODE, _FACTS)

    def _facts(self, boxes: Tensor, category: Tensor, lineage: Lineage) -> Float[Tensor, "pieces 10"]:
        frames = lineage.frames(boxes)
        pose, half = in_frame(frames, boxes), frames[:, 3:5] / 2
        share = (pose[:, :2] / half).clamp(-1, 1)
        bottom = boxes[:, 2] - boxes[:, 5] / 2 - lineage.level(frames)
        size = boxes[:, 3:6].log() - self.log_sizes[category]
        return torch.cat(
            [2 * share, pose[:, :2] - share * half, pose[:, 2:].cos(), pose[:, 2:].sin(), bottom[:, None], size], dim=1
        )

    def encode(self, boxes: Tensor, category: Tensor, lineage: Lineage) -> tuple[Tensor, Tensor]:
        facts = self._facts(boxes, category, lineage)
        mean, log_variance = self.encoder(torch.cat([one_hot(category, self.classes), facts], dim=1)).chunk(2, dim=1)
        return mean + self.encoder_skip(facts), (log_variance - 7).clamp(max=2)

    def _read(self, codes: Tensor, latent: Tensor) -> tuple[Tensor, Tensor]:
        logits, facts = self.decoder(torch.cat([codes, 0.1 * latent], dim=1)).split([self.classes, _FACTS], dim=1)
        return logits, 0.3 * facts + self.decoder_skip(codes)

    def decode(
        self, codes: Tensor, latent: Tensor, lineage: Lineage, category: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Categories, boxes, and the boxes' headings as vectors, which unlike yaws have a gradient everywhere."""
        logits, facts = self._read(codes, latent)
        category = logits.argmax(dim=1) if category is None else category
        share, overhang, heading, bottom, size = facts.split([2, 2, 2, 1, 3], dim=1)
        size, yaw = (size + self.log_sizes[category]).exp(), torch.atan2(heading[:, 1:], heading[:, :1])
        boxes = lineage.rooms
        for _ in range(lineage.depth()):
            frames = lineage.frames(boxes)
            pose = from_frame(frames, torch.cat([share * frames[:, 3:5] / 4 + overhang, yaw], dim=1))
            height = lineage.level(frames)[:, None] + bottom + size[:, 2:] / 2
            boxes = torch.cat([pose[:, :2], height, size, pose[:, 2:]], dim=1)
        return (
            category,
            boxes,
            heading.norm(dim=1, keepdim=True) * torch.cat([boxes[:, 6:].cos(), boxes[:, 6:].sin()], dim=1),
        )

    def loss(self, forest: Forest, latent: Tensor) -> Tensor:
        boxes, category, lineage = forest.boxes[forest.present], forest.category[forest.present], Lineage.of(forest)
        # Designers' pieces are nearly all square to something; editing needs codes for every pose in between too.
        loose = torch.rand_like(boxes[:, :1]) < 0.25 * self.training
        boxes = boxes + loose * torch.randn_like(boxes) * boxes.new_tensor([0.4, 0.4, 0, 0, 0, 0, 1.5])
        mean, log_variance = self.encode(boxes, category, lineage)
        logits, facts = self._read(mean + (log_variance / 2).exp() * torch.randn_like(mean), latent[forest.room])
        error = (facts - self._facts(boxes, category, lineage)).abs().sum() + cross_entropy(
            logits, category, reduction="sum"
        )
        return (error + 0.002 * kl_from_unit_normal(mean, log_variance).sum()) / len(latent)
