"""The only rules applied to decoded parts: fill the piece's box, reach the floor, and close small gaps."""

import numpy as np
from jaxtyping import Float

from scenekit.geometry import oriented

Leaves = Float[np.ndarray, "leaves 9"]
_OVERLAP = 0.004
_FLUSH = 0.025
"""A face that is within this share of the piece's size from the floor or the top is meant to be there."""


def filling(boxes: Leaves, size: np.ndarray) -> Leaves:
    """Stretched so that together they span `size` about the origin. A slight tilt is noise, and is dropped."""
    boxes = boxes.copy()
    boxes[np.linalg.norm(boxes[:, 6:], axis=1) < 0.04, 6:] = 0
    # Stretching shears a tilted box, which a box cannot show, so those settle over a few passes.
    for _ in range(8 if boxes[:, 6:].any() else 1):
        low, high = oriented.bounds(boxes)
        low, high = low.min(axis=0), high.max(axis=0)
        boxes[:, :3] = (boxes[:, :3] - (low + high) / 2) * size / (high - low)
        boxes[:, 3:6] *= (size / (high - low)) @ oriented.matrices(boxes[:, 6:]) ** 2
    return boxes


def looseness(boxes: Leaves, size: np.ndarray) -> float:
    """How much mending a piece needs, as a share of its size: the gaps to close, and what it leaves unfilled."""
    low, high = oriented.bounds(boxes)
    unfilled = np.abs((high.max(axis=0) - low.min(axis=0)) / size - 1).sum()
    return float(unfilled + sum(gap for *_, gap in _spanning_tree(low / size, high / size)))


def assembled(boxes: Leaves, size: np.ndarray) -> Leaves:
    boxes = filling(boxes, size)
    low, high = oriented.bounds(boxes)
    before, square = (low.copy(), high.copy()), np.abs(boxes[:, 6:]).sum(axis=1) == 0
    low[square & (low[:, 2] < (_FLUSH - 0.5) * size[2]) & (high[:, 2] - low[:, 2] > 0.05 * size[2]), 2] = -size[2] / 2
    for a, b, _ in _spanning_tree(low, high):
        small, large = sorted((a, b), key=lambda leaf: (not square[leaf], np.prod(high[leaf] - low[leaf])))
        reach = np.minimum(_OVERLAP, (high[large] - low[large]) / 2)
        low[small], high[small] = (
            np.minimum(low[small], high[large] - reach),
            np.maximum(high[small], low[large] + reach),
        )
    boxes[square, :6] = np.column_stack([(low + high) / 2, high - low])[square]
    boxes[~square, :3] += (low - before[0] + high - before[1])[~square]
    return boxes


def _spanning_tree(low: np.ndarray, high: np.ndarray) -> list[tuple[int, int, float]]:
    """Prim's tree over the gaps between upright boxes. Of those that touch, the deepest contact is taken."""
    apart = np.maximum(low[:, None] - high, low - high[:, None])
    gaps = np.where((apart > 0).any(axis=-1), np.maximum(apart, 0).sum(axis=-1), apart.max(axis=-1))
    nearest, source, links = gaps[0].copy(), np.zeros(len(low), dtype=int), []
    outside = np.arange(len(low)) > 0
    while outside.any():
        leaf = int(np.where(outside, nearest, np.inf).argmin())
        links.append((int(source[leaf]), leaf, max(float(nearest[leaf]), 0.0)))
        outside[leaf] = False
        source, nearest = np.where(gaps[leaf] < nearest, leaf, source), np.minimum(gaps[leaf], nearest)
    return links
