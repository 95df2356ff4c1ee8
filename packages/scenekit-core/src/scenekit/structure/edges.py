"""Binary edges between pieces, and between a piece and its room (SceneHGN, sections 4.2.1 and 4.2.2)."""

from typing import get_args

import numpy as np
import shapely
from jaxtyping import Bool, Int

from scenekit.geometry import boxes as bx
from scenekit.geometry.boxes import WIDTH, YAW, Boxes
from scenekit.scene import EdgeKind, RoomEdgeKind

EDGE_KINDS: tuple[EdgeKind, ...] = get_args(EdgeKind)
ROOM_EDGE_KINDS: tuple[RoomEdgeKind, ...] = get_args(RoomEdgeKind)
ADJACENT, TRANSLATION, REFLECTION, ROTATION = range(4)

CLOSE = 0.05
"""The paper's threshold, as a share of the two pieces' mean bounding radius."""
SAME_WAY = np.radians(5)


def find_edges(boxes: Boxes, categories: Int[np.ndarray, " pieces"]) -> Bool[np.ndarray, "pieces pieces 4"]:
    """For each pair, which of `EDGE_KINDS` hold. Symmetries need equal categories, sizes and elevations."""
    a, b = boxes[:, None], boxes[None]
    radius = np.linalg.norm(boxes[:, WIDTH:YAW], axis=1) / 2
    close = CLOSE * (radius[:, None] + radius) / 2
    congruent = (categories[:, None] == categories) & (np.abs(a - b)[..., bx.Z : YAW].max(axis=-1) < close)
    parallel = np.abs(bx.wrapped(a[..., YAW] - b[..., YAW])) < SAME_WAY
    # The mirror is the plane that bisects the centres; it turns a yaw into twice the joining line's angle, minus it.
    joining = np.arctan2(a[..., bx.Y] - b[..., bx.Y], a[..., bx.X] - b[..., bx.X])
    mirrored = np.abs(bx.wrapped(2 * joining - a[..., YAW] - b[..., YAW])) < 2 * SAME_WAY
    kinds = [bx.surface_gaps(boxes) < close, congruent & parallel, congruent & mirrored, congruent & ~parallel]
    return np.stack(kinds, axis=-1) & ~np.eye(len(boxes), dtype=bool)[..., None]


def find_room_edges(boxes: Boxes, walls: Boxes, floor: shapely.Polygon) -> Bool[np.ndarray, "pieces 2"]:
    """For each piece, which of `ROOM_EDGE_KINDS` hold: square to its nearest wall, and inside to 2 cm."""
    nearest = bx.point_distances(walls, boxes[:, None, :2]).argmin(axis=1)
    aligned = np.abs(bx.wrapped(boxes[:, YAW] - walls[nearest, YAW], np.pi / 2)) < SAME_WAY
    return np.column_stack([aligned, shapely.covers(floor.buffer(0.02, join_style="mitre"), bx.footprints(boxes))])
