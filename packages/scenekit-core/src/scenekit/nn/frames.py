"""Boxes seen from other boxes, as tensors. Rows are those of `scenekit.geometry.boxes`."""

import torch
from jaxtyping import Float
from torch import Tensor

Boxes = Float[Tensor, "*boxes 7"]
PAIR_FEATURES = 18
POSE_FEATURES = 8


def in_frame(frames: Boxes, boxes: Boxes) -> Float[Tensor, "*boxes 3"]:
    """The x, y and yaw of `boxes` as seen from `frames`."""
    cos, sin = frames[..., 6].cos(), frames[..., 6].sin()
    x, y = boxes[..., 0] - frames[..., 0], boxes[..., 1] - frames[..., 1]
    return torch.stack([cos * x + sin * y, cos * y - sin * x, boxes[..., 6] - frames[..., 6]], dim=-1)


def from_frame(frames: Boxes, poses: Float[Tensor, "*boxes 3"]) -> Float[Tensor, "*boxes 3"]:
    """The inverse of `in_frame`."""
    cos, sin = frames[..., 6].cos(), frames[..., 6].sin()
    x, y, yaw = poses.unbind(-1)
    return torch.stack(
        [frames[..., 0] + cos * x - sin * y, frames[..., 1] + sin * x + cos * y, frames[..., 6] + yaw], -1
    )


def half_extents(width: Tensor, depth: Tensor, yaw: Tensor) -> tuple[Tensor, Tensor]:
    """How far a turned footprint reaches along x and along y."""
    cos, sin = yaw.cos().abs(), yaw.sin().abs()
    return (width * cos + depth * sin) / 2, (width * sin + depth * cos) / 2


def pair_features(frames: Boxes, boxes: Boxes) -> Float[Tensor, "*boxes features"]:
    """How each box lies to its frame: pose, extent, and the gaps on each side, coarse and fine.

    Nothing here changes when the whole room is turned or shifted.
    """
    x, y, yaw = in_frame(frames, boxes).unbind(-1)
    reach_x, reach_y = half_extents(boxes[..., 3], boxes[..., 4], yaw)
    half_width, half_depth = frames[..., 3] / 2, frames[..., 4] / 2
    gap_x, gap_y = x.abs() - reach_x - half_width, y.abs() - reach_y - half_depth
    gap_z = (boxes[..., 2] - frames[..., 2]).abs() - (boxes[..., 5] + frames[..., 5]) / 2
    near = (-2 * torch.maximum(gap_x, gap_y).clamp(min=0)).exp()
    lengths = torch.stack(
        [x, y, reach_x, reach_y, gap_x, gap_y, half_width - x - reach_x, half_width + x - reach_x], -1
    )
    fine = torch.stack([3 * x, 3 * y, 3 * gap_x, 3 * gap_y, 3 * gap_z, x / (half_width + 0.1)], -1)
    rest = torch.stack([yaw.cos(), yaw.sin(), 2 * near, 2 * near * fine[..., 5].clamp(-1, 1)], -1)
    return torch.cat([lengths * (1 + 0.25 * lengths.abs()).reciprocal(), fine.tanh(), rest], dim=-1)


def pose_features(boxes: Float[Tensor, "*boxes 7"]) -> Float[Tensor, "*boxes 8"]:
    yaw = boxes[..., 6:]
    return torch.cat(
        [boxes[..., :2] / 2, boxes[..., 2:3] - 0.7, (boxes[..., 3:6] + 0.1).log(), yaw.cos(), yaw.sin()], -1
    )
