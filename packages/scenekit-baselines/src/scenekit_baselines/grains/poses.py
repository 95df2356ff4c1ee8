"""GRAINS' relative pose: an angle, two offsets between nearest edges, and which edges, contacts and alignment."""

import numpy as np
from jaxtyping import Float

from scenekit.geometry import boxes as bx
from scenekit.geometry.boxes import Boxes

Pose = Float[np.ndarray, "*poses 6"]
"""The angle and the two offsets; then the classes of the edges (16), of the contacts (4) and of the alignment (5)."""

CLASSES = (16, 4, 5)
_CONTACT, _ALIGNED = 0.011, 0.02
_FIRST, _LATER = np.array([-1, -1, 1, 1]), np.array([-1, 1, -1, 1])


def _edge_gaps(first: Boxes, later: Boxes, angle: np.ndarray) -> Float[np.ndarray, "*poses 2 4"]:
    """On each axis, the later box's centre at which each pair of edges would meet."""
    cos, sin = np.abs(np.cos(angle))[..., None], np.abs(np.sin(angle))[..., None]
    reach = (later[..., 3:5] * cos + later[..., 4:2:-1] * sin) / 2
    return _FIRST * first[..., 3:5, None] / 2 - _LATER * reach[..., None]


def pose_of(first: Boxes, later: Boxes) -> Pose:
    angle = bx.wrapped(later[..., bx.YAW] - first[..., bx.YAW])
    offsets = bx.points_in_frame(first, later[..., :2])[..., None] - _edge_gaps(first, later, angle)
    edges = np.abs(offsets).argmin(axis=-1)
    offset, quarters = np.take_along_axis(offsets, edges[..., None], -1)[..., 0], np.rint(angle / (np.pi / 2))
    alignment = np.where(np.abs(angle - quarters * np.pi / 2) < _ALIGNED, 1 + quarters % 4, 0)
    return np.stack(
        [angle, *np.moveaxis(offset, -1, 0), edges @ (4, 1), (np.abs(offset) < _CONTACT) @ (2, 1), alignment], -1
    )


def placed(first: Boxes, later: Boxes, pose: Pose) -> Boxes:
    """The inverse of `pose_of`: contacts and alignment override the numbers."""
    edges, contacts, alignment = pose[3:].astype(int)
    angle = np.array((alignment - 1) * np.pi / 2 if alignment else pose[0])
    centre = _edge_gaps(first, later, angle)[(0, 1), divmod(edges, 4)] + pose[1:3] * np.logical_not(divmod(contacts, 2))
    return bx.posed(later, bx.points_from_frame(first, centre), first[bx.YAW] + angle)
