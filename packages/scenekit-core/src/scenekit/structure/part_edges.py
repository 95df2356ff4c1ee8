"""Adjacency and the three symmetries between sibling parts, with StructureNet's thresholds, found from their boxes."""

import numpy as np
from jaxtyping import Bool

from scenekit.geometry import oriented
from scenekit.part_trees import part_boxes
from scenekit.scene import Part, PartEdge
from scenekit.structure.edges import CLOSE, EDGE_KINDS


def sibling_edges(parts: tuple[Part, ...]) -> Bool[np.ndarray, "parts parts 4"]:
    """For each pair, which of `EDGE_KINDS` hold. Groups are adjacent where leaves of theirs are."""
    boxes, labels = part_boxes(parts), np.array([part.label for part in parts])
    radius = np.linalg.norm(boxes[:, 3:6], axis=1) / 2
    close = CLOSE * (radius[:, None] + radius) / 2
    leaves = [list(part.leaves()) for part in parts]
    starts = np.cumsum([0, *map(len, leaves[:-1])])
    gaps = oriented.gaps(part_boxes([leaf for group in leaves for leaf in group]))
    edges = np.zeros((len(parts), len(parts), 4), dtype=bool)
    edges[..., 0] = np.minimum.reduceat(np.minimum.reduceat(gaps, starts, axis=0), starts, axis=1) < close

    sides = np.sort(boxes[:, 3:6], axis=1)
    congruent = (labels[:, None] == labels) & (np.linalg.norm(sides[:, None] - sides, axis=-1) / 2 < close)
    i, j = np.nonzero(np.triu(congruent, 1))
    spokes, across = oriented.corners(boxes) - boxes[:, None, :3], (boxes[j, :3] - boxes[i, :3])[:, None]
    across /= np.maximum(np.linalg.norm(across, axis=-1, keepdims=True), 1e-9)

    def lands(moved: np.ndarray) -> np.ndarray:
        return np.linalg.norm(moved[:, :, None] - spokes[j, None], axis=-1).min(axis=2).mean(axis=1) < close[i, j]

    shifted = lands(spokes[i])
    mirrored = lands(spokes[i] - 2 * (spokes[i] * across).sum(-1, keepdims=True) * across)
    edges[i, j, 1:] = edges[j, i, 1:] = np.column_stack([shifted, mirrored, ~shifted])
    return edges & ~np.eye(len(parts), dtype=bool)[..., None]


def with_part_edges(part: Part) -> Part:
    """The tree with edges under each parent that has none."""
    if not part.children:
        return part
    edges = part.edges or tuple(
        PartEdge(kind=EDGE_KINDS[kind], between=(i, j))
        for i, j, kind in np.argwhere(sibling_edges(part.children)).tolist()
        if i < j
    )
    return part.model_copy(update={"children": tuple(map(with_part_edges, part.children)), "edges": edges})
