"""The room-object and hyper-edge losses of SceneHGN's section 5.4.2, on packed predicted boxes."""

import math

import torch
from jaxtyping import Float, Int
from torch import Tensor

from scenekit.nn import from_frame, pooled

Boxes = Float[Tensor, "pieces 7"]
Groups = Int[Tensor, " pieces"]


def normals_distance(yaw: Tensor, other: Tensor) -> Tensor:
    """The Chamfer distance between the six face normals of two upright boxes, in closed form."""
    askew = (yaw - other + math.pi / 4) % (math.pi / 2) - math.pi / 4
    return 8 / 3 * (1 - askew.cos())


def _pairs(group: Groups) -> tuple[Tensor, Tensor]:
    """Every ordered pair of different members of one group."""
    same = (group[:, None] == group).fill_diagonal_(False)
    first, second = same.nonzero(as_tuple=True)
    return first, second


def _corners(boxes: Boxes) -> Float[Tensor, "pieces 8 3"]:
    signs = torch.cartesian_prod(*[boxes.new_tensor([-0.5, 0.5])] * 3)
    local = signs * boxes[:, None, 3:6]
    return torch.cat([from_frame(boxes[:, None], local)[..., :2], boxes[:, None, 2:3] + local[..., 2:]], dim=-1)


def rotation_loss(boxes: Boxes, group: Groups) -> Tensor:
    """Equation 8, on box corners: a turn of 1/N about the barycentre should carry some other member onto each."""
    _, group, counts = group.unique(return_inverse=True, return_counts=True)
    pivot = pooled(boxes[:, :2], group, len(counts), "mean")[group]
    turn = torch.cat([pivot, torch.zeros_like(boxes[:, 2:6]), 2 * math.pi / counts[group, None]], dim=1)
    pose = from_frame(turn, torch.cat([boxes[:, :2] - pivot, boxes[:, 6:]], dim=1))
    turned = torch.cat([pose[:, :2], boxes[:, 2:6], pose[:, 2:]], dim=1)
    first, second = _pairs(group)
    distances = (_corners(boxes)[first, :, None] - _corners(turned)[second, None]).square().sum(-1)
    chamfer = distances.amin(1).mean(1) + distances.amin(2).mean(1)
    return -pooled(-chamfer[:, None], first, len(boxes), "max").sum()


def _off_line(points: Float[Tensor, "pieces 2"], group: Groups) -> Tensor:
    """Equation 10: each point's distance from its group's line, which runs along the pairs' summed differences."""
    count = int(group.max()) + 1
    first, second = _pairs(group)
    steps = points[second] - points[first]
    # The paper sorts by x so that differences do not cancel. A row along y needs the same, so use the longer axis.
    axis = pooled(steps.abs(), group[first], count, "sum").argmax(dim=1)[group[first]]
    along = pooled(steps * (steps.gather(1, axis[:, None]) > 0), group[first], count, "sum")
    along = torch.nn.functional.normalize(along, dim=1)[group]
    offset = points - pooled(points, group, count, "mean")[group]
    return (offset[:, 0] * along[:, 1] - offset[:, 1] * along[:, 0]).abs()


def _backs(boxes: Boxes) -> Tensor:
    return boxes[:, :2] + boxes[:, 4:5] / 2 * torch.stack([-boxes[:, 6].sin(), boxes[:, 6].cos()], dim=1)


def parallel_loss(boxes: Boxes, truth: Boxes, group: Groups) -> Tensor:
    """Equation 11: members face one way and lie in one line, by their centres or, if the true row does, their backs."""
    if not len(group):
        return boxes.sum()
    group = group.unique(return_inverse=True)[1]
    first, second = _pairs(group)
    gain = _off_line(truth[:, :2], group) - _off_line(_backs(truth), group)
    by_backs = pooled(gain[:, None], group, len(group), "sum")[group] > 0
    in_line = _off_line(torch.where(by_backs, _backs(boxes), boxes[:, :2]), group).sum()
    return normals_distance(boxes[first, 6], boxes[second, 6]).sum() / 2 + in_line
