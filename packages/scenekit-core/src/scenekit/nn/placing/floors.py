"""Empty rooms as tensors, mirrored and stretched for training."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from scenekit.geometry.shell import WALL, Shell


def padded(arrays: Sequence[np.ndarray], device: torch.device, square: bool = False) -> Tensor:
    """Stack arrays whose first axis, or first two, differ in length. Floats become float32."""
    length, axes = max(map(len, arrays)), 1 + square
    dtype = np.float32 if arrays[0].dtype.kind == "f" else arrays[0].dtype
    result = np.zeros((len(arrays), *[length] * axes, *arrays[0].shape[axes:]), dtype)
    for row, array in zip(result, arrays, strict=True):
        row[(slice(len(array)),) * axes] = array
    return torch.from_numpy(result).to(device)


def scaled_boxes(boxes: Float[Tensor, "rooms boxes 7"], scale: Float[Tensor, "rooms 2"]) -> tuple[Tensor, Tensor]:
    """Boxes in a room scaled along x and y (a negative scale mirrors), and the factor on each one's depth."""
    scale = scale[:, None]
    cos, sin = boxes[..., 6].cos(), boxes[..., 6].sin()
    right, back = torch.stack([cos, sin], -1) * scale, torch.stack([-sin, cos], -1) * scale
    factors = torch.stack([right.norm(dim=-1), back.norm(dim=-1)], -1)
    right = right * scale.prod(-1, keepdim=True).sign()
    yaw = torch.atan2(right[..., 1:], right[..., :1])
    return torch.cat(
        [boxes[..., :2] * scale, boxes[..., 2:3], boxes[..., 3:5] * factors, boxes[..., 5:6], yaw], -1
    ), factors[..., 1]


def random_scales(like: Float[Tensor, "rooms 2"], mirror: bool, stretch: float) -> Float[Tensor, "rooms 2"]:
    scale = (stretch * (torch.rand_like(like) - torch.rand_like(like))).exp()
    return scale * (2 * torch.randint_like(like, 2) - 1) if mirror else scale


@dataclass(frozen=True)
class Floors:
    """Empty rooms. Fixtures are walls and openings, padded to the most in the batch."""

    room_type: Int[Tensor, " rooms"]
    extent: Float[Tensor, "rooms 4"]
    """Width, depth, height and area."""
    varied: Float[Tensor, "rooms 3"]
    """How training changed the room: its stretch along x and y, and whether it was thinned. Zero when sampling."""
    corners: list[np.ndarray]
    boxes: Float[Tensor, "rooms fixtures 7"]
    kinds: Int[Tensor, "rooms fixtures"]
    depths: Float[Tensor, "rooms fixtures rays"]
    turns: Float[Tensor, "rooms fixtures 2"]
    present: Bool[Tensor, "rooms fixtures"]

    @classmethod
    def of(cls, shells: Sequence[Shell], room_types: Sequence[int], device: torch.device) -> "Floors":
        extent = np.array([(*shell.frame[3:5], shell.height, shell.area) for shell in shells], dtype=np.float32)
        return cls(
            room_type=torch.tensor(room_types, device=device),
            extent=torch.from_numpy(extent).to(device),
            varied=torch.zeros(len(shells), 3, device=device),
            corners=[shell.corners for shell in shells],
            present=padded([np.ones(len(shell.boxes), dtype=bool) for shell in shells], device),
            **{
                name: padded([getattr(s, name) for s in shells], device)
                for name in ("boxes", "kinds", "depths", "turns")
            },
        )

    @property
    def is_wall(self) -> Bool[Tensor, "rooms fixtures"]:
        return self.present & (self.kinds == WALL)

    def scaled(self, scale: Float[Tensor, "rooms 2"]) -> "Floors":
        boxes, deeper = scaled_boxes(self.boxes, scale)
        mirrored, size = (scale.prod(-1) < 0)[:, None, None], scale.abs()
        return replace(
            self,
            extent=self.extent * torch.cat([size, torch.ones_like(size[:, :1]), size.prod(-1, keepdim=True)], -1),
            varied=torch.cat([10 * size.log(), self.varied[:, 2:]], -1),
            corners=[corners * each for corners, each in zip(self.corners, scale.cpu().numpy(), strict=True)],
            boxes=boxes,
            depths=torch.where(mirrored, self.depths.flip(-1), self.depths) * deeper[..., None],
            turns=torch.where(mirrored, self.turns.flip(-1), self.turns),
        )
