"""For pieces in the order of their placing: what each is placed by, and which earlier piece it repeats."""

import numpy as np
from jaxtyping import Bool, Int

from scenekit.geometry import boxes as bx
from scenekit.geometry.boxes import WIDTH, YAW, Boxes
from scenekit.geometry.walls import walls_behind
from scenekit.structure.edges import ADJACENT, REFLECTION, ROTATION, TRANSLATION, find_edges
from scenekit.structure.leaders import NO_LEADER, find_leaders
from scenekit.traits import TraitTable


def mirrors(frames: Boxes, a: Boxes, b: Boxes) -> np.ndarray:
    """Whether two boxes are each other's image in the frame's axes or its centre."""
    offsets = np.abs(bx.points_in_frame(frames, a[..., :2])) - np.abs(bx.points_in_frame(frames, b[..., :2]))
    return np.abs(offsets).max(axis=-1) < 0.08


def nearest_walls(boxes: Boxes, walls: Boxes) -> np.ndarray:
    """The wall at each piece's back if that is close, and otherwise the nearest, with a liking for long walls."""
    behind, gap, askew = walls_behind(walls, boxes)
    cost = bx.point_distances(walls, boxes[:, None, :2]) - 0.3 * np.minimum(walls[:, WIDTH], 2.0)
    cost -= 0.5 * (np.abs(bx.wrapped(boxes[:, None, YAW] - walls[:, YAW])) < 0.1)
    return np.where((gap < 0.6) & (np.abs(askew) < 0.1), behind, cost.argmin(axis=1))


def find_twins(
    boxes: Boxes, anchors: Boxes, symmetric: Bool[np.ndarray, "pieces pieces"]
) -> Int[np.ndarray, " pieces"]:
    """Of the earlier pieces that it mirrors about its anchor, or failing that of all its equals, the latest; or -1."""
    candidates = symmetric & np.tri(len(boxes), k=-1, dtype=bool)
    preference = 2 * mirrors(anchors[:, None], boxes[:, None], boxes) + np.arange(len(boxes)) / len(boxes)
    return np.where(candidates.any(axis=1), np.where(candidates, preference, -1).argmax(axis=1), -1)


def anchoring(boxes: Boxes, category: np.ndarray, traits: TraitTable, walls: Boxes) -> Int[np.ndarray, "pieces 5"]:
    """Each piece's leader or -1, its wall, its twin or -1, its kind of symmetry, and whether it touches its leader."""
    if not len(boxes):
        return np.zeros((0, 5), dtype=int)
    leader = find_leaders(boxes, traits, walls, np.tri(len(boxes), k=-1, dtype=bool))
    wall, edges, own = nearest_walls(boxes, walls), find_edges(boxes, category), np.arange(len(boxes))
    anchors = np.where((leader == NO_LEADER)[:, None], walls[wall], boxes[leader])
    twin = find_twins(boxes, anchors, edges[..., TRANSLATION:].sum(axis=-1) > 0)
    symmetry = (2 * edges[own, twin, ROTATION] + edges[own, twin, REFLECTION]) * (twin >= 0)
    return np.column_stack([leader, wall, twin, symmetry, edges[own, leader, ADJACENT] & (leader >= 0)])
