"""Functional regions (SceneHGN, appendix B.2)."""

import numpy as np
from jaxtyping import Int

from scenekit.geometry import boxes as bx
from scenekit.geometry.boxes import Boxes, Mask

REGION_GAP = 0.4


def find_regions(boxes: Boxes, hangs: Mask, eps: float = REGION_GAP) -> list[Int[np.ndarray, " members"]]:
    """Pieces clustered by DBSCAN, with `eps` in metres. Larger footprints come first, so a region starts with its key.

    The paper clusters 10,000 surface points a piece. For such dense points, DBSCAN's clusters are the connected
    components of surfaces within `eps`, which we find directly. A hanging piece never links two regions: it joins the
    one below it, or other such pieces.
    """
    from scipy.sparse.csgraph import connected_components

    if not len(boxes):
        return []
    gaps = np.where(hangs[:, None] == hangs, bx.surface_gaps(boxes), 2 * eps)
    labels = connected_components(gaps <= eps, directed=False)[1]
    order = np.lexsort((-bx.areas(boxes).round(4), hangs))
    standing = order[~hangs[order]]
    for lamp in np.flatnonzero(hangs):
        below = standing[bx.point_distances(boxes[standing], boxes[lamp, :2]) == 0]
        if len(below):
            labels[lamp] = labels[below[0]]
    return [order[labels[order] == label] for label in dict.fromkeys(labels[order])]
