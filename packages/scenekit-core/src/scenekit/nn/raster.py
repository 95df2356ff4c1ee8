"""Rooms seen from above, as images. Row i and column j of a view lie at its own y and x, both rising."""

import torch
from jaxtyping import Bool, Float
from torch import Tensor

Views = Float[Tensor, "rooms 4"]
"""The middle's x and y, the yaw, and the side in metres."""
Masks = Float[Tensor, "rooms boxes pixels pixels"]


def _steps(views: Views, pixels: int) -> Float[Tensor, "rooms pixels"]:
    return ((torch.arange(pixels, device=views.device) + 0.5) / pixels - 0.5) * views[:, 3:]


def _in_views(views: Views, boxes: Float[Tensor, "rooms boxes 7"]) -> tuple[Tensor, Tensor, Tensor]:
    cos, sin, (x, y) = views[:, 2:3].cos(), views[:, 2:3].sin(), (boxes[..., :2] - views[:, None, :2]).unbind(-1)
    return cos * x + sin * y, cos * y - sin * x, boxes[..., 6] - views[:, 2:3]


def coverage(views: Views, boxes: Float[Tensor, "rooms boxes 7"], pixels: int) -> Masks:
    """How much of each pixel each footprint covers. One that is thinner than a pixel is drawn a pixel thick."""
    x, y, yaw = _in_views(views, boxes)
    pixel, steps = views[:, 3, None, None] / pixels, _steps(views, pixels)[:, None]
    dx, dy, cos, sin = (
        (steps - x[..., None]) / pixel,
        (steps - y[..., None]) / pixel,
        yaw.cos()[..., None],
        yaw.sin()[..., None],
    )
    width, depth = ((boxes[..., 3:5] / pixel).clamp(min=1)[..., None, None] / 2 + 0.5).unbind(2)
    along = ((cos * dx)[:, :, None] + (sin * dy)[..., None]).abs_().neg_().add_(width).clamp_(0, 1)
    return along.mul_(((cos * dy)[..., None] - (sin * dx)[:, :, None]).abs_().neg_().add_(depth).clamp_(0, 1))


def floor_mask(
    views: Views, walls: Float[Tensor, "rooms walls 7"], present: Bool[Tensor, "rooms walls"], pixels: int
) -> Float[Tensor, "rooms pixels pixels"]:
    """The share of each pixel's row that is inside the walls, from their winding about it."""
    x, y, yaw = _in_views(views, walls)
    steps, half_x, half_y = _steps(views, pixels)[:, None], walls[..., 3] / 2 * yaw.cos(), walls[..., 3] / 2 * yaw.sin()
    share = (steps + 1e-4 - y[..., None]) / torch.where(half_y.abs() < 1e-5, 1e-9, half_y)[..., None]
    crosses = (share.abs() < 1) * (half_y.sign() * present)[..., None]
    beyond = (steps[:, :, None] - (x[..., None] + share.clamp(-1, 1) * half_x[..., None])[..., None]) * (
        pixels / views[:, 3, None, None, None]
    )
    return (beyond.add_(0.5).clamp_(0, 1).mul_(crosses[..., None])).sum(1).clamp(0, 1)
