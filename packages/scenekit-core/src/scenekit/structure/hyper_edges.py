"""Relations among three or more pieces of one region (SceneHGN, section 4.2.3 and appendix B.3)."""

from typing import get_args

import numpy as np
from jaxtyping import Bool, Int

from scenekit.geometry import boxes as bx
from scenekit.geometry.boxes import YAW, Boxes, Mask
from scenekit.scene import HyperEdgeKind
from scenekit.structure.edges import ROTATION, SAME_WAY

HYPER_EDGE_KINDS: tuple[HyperEdgeKind, ...] = get_args(HyperEdgeKind)
SAME_PIVOT = 0.15
IN_LINE = 0.1
_NEIGHBOURS = 16

Members = Int[np.ndarray, " members"]


def find_hyper_edges(boxes: Boxes, edges: Bool[np.ndarray, "pieces pieces 4"]) -> list[tuple[HyperEdgeKind, Members]]:
    """The hyper-edges of one region. A piece is in one at most: rotations come first, then larger sets."""
    found: list[tuple[HyperEdgeKind, Members]] = []
    if len(boxes) < 3:
        return found
    free = np.ones(len(boxes), dtype=bool)
    for kind, sets in zip(HYPER_EDGE_KINDS, (_rings(boxes, edges), _rows(boxes)), strict=True):
        while (counts := (sets & free).sum(axis=1)).max(initial=0) >= 3:
            members = np.flatnonzero(sets[counts.argmax()] & free)
            found.append((kind, members))
            free[members] = False
    return found


def _rings(boxes: Boxes, edges: Mask) -> Bool[np.ndarray, "sets pieces"]:
    """Rotationally symmetric pairs that face their pivot, merged where the pivots agree."""
    first, second = np.nonzero(np.triu(edges[..., ROTATION]))
    a, b = boxes[first], boxes[second]
    half_chord = (b[:, :2] - a[:, :2]) / 2
    pivots = a[:, :2] + half_chord + bx.turned(half_chord, np.pi / 2) / np.tan((b[:, YAW] - a[:, YAW]) / 2)[:, None]
    inward = bx.points_in_frame(a, pivots)[:, 1] < 0
    pivots, ends = pivots[inward], np.eye(len(boxes))[first[inward]] + np.eye(len(boxes))[second[inward]]
    # One seed for each cell of a fine grid keeps a hall of equal chairs from costing the square of its pairs.
    seeds = pivots[np.unique(np.round(pivots / (SAME_PIVOT / 2)), axis=0, return_index=True)[1]]
    sets = [ends[np.abs(pivots - seed).max(axis=1) < SAME_PIVOT].any(axis=0) for seed in seeds]
    return np.array(sets, dtype=bool).reshape(-1, len(boxes))


def _rows(boxes: Boxes) -> Bool[np.ndarray, "sets pieces"]:
    """Pieces that face one way and lie on the line through two of them.

    The paper's equation lines up centres, but its example of a bed and two nightstands lines up backs: both count.
    """
    parallel = np.abs(bx.wrapped(boxes[:, None, YAW] - boxes[:, YAW])) < SAME_WAY
    parallel &= bx.height_overlaps(boxes[:, None], boxes) > 0.02
    # In a hall of very many pieces, only the lines through near neighbours are tried.
    apart = np.where(parallel, np.linalg.norm(boxes[:, None, :2] - boxes[:, :2], axis=-1), np.inf)
    first, second = np.nonzero(
        np.triu(parallel & (apart.argsort(axis=1, stable=True).argsort(axis=1) < _NEIGHBOURS), 1)
    )
    sets = []
    for points in (boxes[:, :2], bx.backs(boxes)):
        along = points[second] - points[first]
        across = bx.turned(points - points[first, None], -np.arctan2(along[:, 1:], along[:, :1]))[..., 1]
        sets.append(parallel[first] & (np.abs(across) < IN_LINE))
    return np.concatenate(sets)
