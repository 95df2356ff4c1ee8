"""Distances between parts' boxes, and StructureNet's structure-consistency loss. Boxes are rows of nine."""

import torch
from jaxtyping import Float, Int
from torch import Tensor

from scenekit.structure.edges import ADJACENT, REFLECTION, ROTATION, TRANSLATION
from scenekit_hgn.parts.part_vae import rotated

Boxes = Float[Tensor, "*boxes 9"]


def _placed(boxes: Boxes, unit_points: Float[Tensor, "points 3"]) -> Float[Tensor, "*boxes points 3"]:
    """About the box's centre."""
    return rotated(boxes[..., 6:], unit_points * boxes[..., None, 3:6])


def face_error(a: Boxes, b: Boxes, turning: float) -> Tensor:
    """For normalised boxes: the absolute error of the six faces, a little of log size, and `turning` of rotation."""
    shift, growth = (a[..., :3] - b[..., :3]).abs(), (a[..., 3:6].exp() - b[..., 3:6].exp()).abs()
    rest = (a[..., 3:] - b[..., 3:]).abs()
    return (torch.maximum(2 * shift, growth) + 0.05 * rest[..., :3] + turning * rest[..., 3:]).sum(-1)


def box_chamfer(a: Boxes, b: Boxes) -> Tensor:
    """StructureNet's box distance: the squared Chamfer distance of 5 x 5 points a face, weighted by the face's area."""
    grid = torch.cartesian_prod(*[torch.linspace(-0.5, 0.5, 5, device=a.device)] * 2, a.new_tensor([-0.5, 0.5]))
    unit = torch.cat([grid.roll(axis + 1, dims=1) for axis in range(3)])
    squared = torch.cdist(*(_placed(box, unit) + box[..., None, :3] for box in torch.broadcast_tensors(a, b))).square()

    def weighted(box: Tensor, nearest: Tensor) -> Tensor:
        areas = box[..., 3:6].detach().reciprocal()
        return (nearest.unflatten(-1, (3, -1)).mean(-1) * areas).sum(-1) / areas.sum(-1)

    return (weighted(a, squared.amin(-1)) + weighted(b, squared.amin(-2))) / 2


def gaps(boxes: Float[Tensor, "nodes 9"], pairs: Int[Tensor, "pairs 2"]) -> Float[Tensor, " pairs"]:
    """Between the upright boxes round each pair."""
    reach = _placed(boxes, torch.eye(3, device=boxes.device) / 2).abs().sum(dim=1)
    a, b = (torch.cat([boxes[:, :3], reach], dim=1).index_select(0, end) for end in pairs.T)
    return ((a[:, :3] - b[:, :3]).abs() - a[:, 3:] - b[:, 3:]).relu().sum(dim=1)


def asymmetry(boxes: Float[Tensor, "nodes 9"], edges: Int[Tensor, "edges 6"]) -> Float[Tensor, " terms"]:
    """For each symmetry: fit the transform with no gradient, carry one box's corners over, and measure what is left."""
    corners = _placed(boxes, torch.cartesian_prod(*[boxes.new_tensor([-0.5, 0.5])] * 3))
    edges, terms = edges[edges[:, 0] < edges[:, 1]], []
    for kind in (TRANSLATION, REFLECTION):
        first, second = edges[edges[:, 2 + kind] > 0, :2].T
        moved = corners.index_select(0, first)
        if kind == REFLECTION:
            normal = torch.nn.functional.normalize(boxes[second, None, :3] - boxes[first, None, :3], dim=-1).detach()
            moved = moved - 2 * (moved * normal).sum(-1, keepdim=True) * normal
        other = corners.index_select(0, second)
        nearest = torch.cdist(moved.detach(), other.detach()).argmin(dim=2, keepdim=True)
        terms.append((moved - other.gather(1, nearest.expand(-1, -1, 3))).abs().sum(-1).mean(1))
    # The best rotation lines the boxes' axes up by length, so only their sides can differ.
    first, second = edges[edges[:, 2 + ROTATION] > 0, :2].T
    sides = boxes[:, 3:6].sort(dim=1).values
    return torch.cat([*terms, (sides[first] - sides[second]).abs().sum(dim=1) / 2])


def inconsistency(
    boxes: Float[Tensor, "nodes 9"], edges: Int[Tensor, "edges 6"], contacts: Int[Tensor, "contacts 2"]
) -> Tensor:
    """On predicted boxes joined by true edges: how far each symmetry, adjacency and leaves' contact is from holding."""
    adjacent = edges[(edges[:, 2 + ADJACENT] > 0) & (edges[:, 0] < edges[:, 1]), :2]
    return torch.cat([0.3 * asymmetry(boxes, edges), 0.3 * gaps(boxes, adjacent), gaps(boxes, contacts)])
