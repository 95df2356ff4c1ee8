"""Upright boxes as rows of (x, y, z, width, depth, height, yaw). Every function broadcasts over leading axes.

A box's own frame has x to its right and y to its back, so it faces -y.
"""

import numpy as np
import shapely
from jaxtyping import Bool, Float
from numpy.typing import ArrayLike

Boxes = Float[np.ndarray, "*boxes 7"]
Points = Float[np.ndarray, "*points 2"]
Values = Float[np.ndarray, "*values"]
Mask = Bool[np.ndarray, "*values"]

X, Y, Z, WIDTH, DEPTH, HEIGHT, YAW = range(7)
_CORNERS = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])


def wrapped(angle: Values, period: float = 2 * np.pi) -> Values:
    """The equivalent angle nearest to zero."""
    return (angle + period / 2) % period - period / 2


def turned(points: Points, angle: Values | float) -> Points:
    """Turn counter-clockwise about the origin."""
    cos, sin, x, y = np.cos(angle), np.sin(angle), points[..., 0], points[..., 1]
    return _paired(cos * x - sin * y, sin * x + cos * y)


def _paired(x: Values, y: Values) -> Points:
    """`np.stack`, at a third of its cost for the small arrays of one room."""
    points = np.empty((*x.shape, 2), x.dtype)
    points[..., 0], points[..., 1] = x, y
    return points


def fronts(boxes: Boxes) -> Points:
    """The unit vector that each box faces along."""
    return _paired(np.sin(boxes[..., YAW]), -np.cos(boxes[..., YAW]))


def backs(boxes: Boxes) -> Points:
    """The middle of each back edge."""
    return boxes[..., :2] - fronts(boxes) * boxes[..., DEPTH, None] / 2


def bottoms(boxes: Boxes) -> Values:
    return boxes[..., Z] - boxes[..., HEIGHT] / 2


def tops(boxes: Boxes) -> Values:
    return boxes[..., Z] + boxes[..., HEIGHT] / 2


def areas(boxes: Boxes) -> Values:
    return boxes[..., WIDTH] * boxes[..., DEPTH]


def points_in_frame(frames: Boxes, points: Points) -> Points:
    """World points as seen from `frames`."""
    return turned(points - frames[..., :2], -frames[..., YAW])


def points_from_frame(frames: Boxes, points: Points) -> Points:
    return frames[..., :2] + turned(points, frames[..., YAW])


def in_frame(frames: Boxes, boxes: Boxes) -> Boxes:
    """World boxes as seen from `frames`. Heights stay as they are."""
    return posed(boxes, points_in_frame(frames, boxes[..., :2]), boxes[..., YAW] - frames[..., YAW])


def from_frame(frames: Boxes, boxes: Boxes) -> Boxes:
    """The inverse of `in_frame`."""
    return posed(boxes, points_from_frame(frames, boxes[..., :2]), boxes[..., YAW] + frames[..., YAW])


def posed(boxes: Boxes, positions: Points, yaws: ArrayLike) -> Boxes:
    """The same boxes in other places: one box with many positions gives many boxes."""
    result = np.empty((*positions.shape[:-1], 7))
    result[...] = boxes
    result[..., :2], result[..., YAW] = positions, yaws
    return result


def corners(boxes: Boxes) -> Float[np.ndarray, "*boxes 4 2"]:
    """Counter-clockwise from the front left."""
    return points_from_frame(boxes[..., None, :], _CORNERS * boxes[..., None, WIDTH:HEIGHT])


def footprints(boxes: Boxes) -> np.ndarray:
    """Shapely polygons."""
    return shapely.polygons(corners(boxes))


def point_distances(boxes: Boxes, points: Points) -> Values:
    """From points to footprints; zero inside."""
    beyond = np.maximum(np.abs(points_in_frame(boxes, points)) - boxes[..., WIDTH:HEIGHT] / 2, 0)
    return np.hypot(beyond[..., 0], beyond[..., 1])


def _axis_gaps(a: Boxes, b: Boxes) -> tuple[list[Values], list[Values]]:
    """Along a's two axes and then b's: the footprints' gap, and a's offset from b."""
    cos_a, sin_a, cos_b, sin_b = np.cos(a[..., YAW]), np.sin(a[..., YAW]), np.cos(b[..., YAW]), np.sin(b[..., YAW])
    cos, sin = np.abs(cos_a * cos_b + sin_a * sin_b), np.abs(sin_a * cos_b - cos_a * sin_b)
    x, y = a[..., X] - b[..., X], a[..., Y] - b[..., Y]
    wa, da, wb, db = a[..., WIDTH] / 2, a[..., DEPTH] / 2, b[..., WIDTH] / 2, b[..., DEPTH] / 2
    offsets = [x * cos_a + y * sin_a, y * cos_a - x * sin_a, x * cos_b + y * sin_b, y * cos_b - x * sin_b]
    reaches = [wa + wb * cos + db * sin, da + wb * sin + db * cos, wb + wa * cos + da * sin, db + wa * sin + da * cos]
    return [np.abs(offset) - reach for offset, reach in zip(offsets, reaches, strict=True)], offsets


def separations(a: Boxes, b: Boxes) -> tuple[Float[np.ndarray, "*pairs 4"], Float[np.ndarray, "*pairs 4 2"]]:
    """The four ways to part two footprints: the gap along each (negative in overlap), and the way that `a` goes."""
    gaps, offsets = _axis_gaps(a, b)
    yaw_a, yaw_b = np.broadcast_arrays(a[..., YAW], b[..., YAW])
    angles = np.stack([yaw_a, yaw_a + np.pi / 2, yaw_b, yaw_b + np.pi / 2], axis=-1)
    angles += np.pi * (np.stack(offsets, axis=-1) < 0)
    return np.stack(gaps, axis=-1), _paired(np.cos(angles), np.sin(angles))


def penetrations(a: Boxes, b: Boxes) -> Values:
    """The shortest slide that parts two footprints; negative where they are apart."""
    gaps, _ = _axis_gaps(a, b)
    return -np.maximum(np.maximum(gaps[0], gaps[1]), np.maximum(gaps[2], gaps[3]))


def height_overlaps(a: Boxes, b: Boxes) -> Values:
    """The shortest lift that parts two boxes; negative where one is above the other."""
    return (a[..., HEIGHT] + b[..., HEIGHT]) / 2 - np.abs(a[..., Z] - b[..., Z])


def footprint_gaps(boxes: Float[np.ndarray, "boxes 7"]) -> Float[np.ndarray, "boxes boxes"]:
    """The distance between every two footprints; zero where they overlap."""
    from_corners = point_distances(boxes[:, None, None], corners(boxes)[None]).min(axis=-1, initial=np.inf)
    return np.where(penetrations(boxes[:, None], boxes[None]) > 0, 0.0, np.minimum(from_corners, from_corners.T))


def surface_gaps(boxes: Float[np.ndarray, "boxes 7"]) -> Float[np.ndarray, "boxes boxes"]:
    """The distance between every two solid boxes."""
    return np.hypot(footprint_gaps(boxes), np.minimum(height_overlaps(boxes[:, None], boxes[None]), 0))


def strips_ahead(boxes: Boxes, depth: Values | float, share: Values | float = 1.0) -> Boxes:
    """The floor in front of each box, `depth` deep and over the middle `share` of its width."""
    strips = boxes.copy()
    strips[..., :2] += fronts(boxes) * ((boxes[..., DEPTH] + depth) / 2)[..., None]
    strips[..., WIDTH] *= share
    strips[..., DEPTH] = depth
    return strips


def quarter_turned(boxes: Boxes, turns: int) -> Boxes:
    """The same solids, with another of their sides as the front."""
    result = boxes.copy()
    result[..., YAW] += turns * np.pi / 2
    if turns % 2:
        result[..., WIDTH], result[..., DEPTH] = boxes[..., DEPTH], boxes[..., WIDTH]
    return result
