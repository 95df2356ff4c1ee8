"""Walls and openings as boxes with no depth that face into the room.

So a piece with its back on a wall has that wall's yaw, and every box function serves walls too.
"""

import numpy as np
import shapely
from jaxtyping import Float, Int
from numpy.typing import ArrayLike

from scenekit.geometry import boxes as bx
from scenekit.geometry.boxes import DEPTH, WIDTH, YAW, Boxes, Points, Values
from scenekit.room import Room


def from_row(ring: np.ndarray, first: int | np.integer) -> np.ndarray:
    """The rows of a ring, starting from another. `np.roll` takes ten times as long on so few."""
    return np.concatenate([ring[first:], ring[:first]])


def outline(floor: ArrayLike, tolerance: float = 0.002, most: int | None = None) -> Points:
    """A floor's true corners, counter-clockwise, starting with the longest wall.

    Points within `tolerance` of a straight wall are left out; the tolerance grows until `most` corners remain.
    """
    points = np.asarray(floor, dtype=float)
    (x, y), (next_x, next_y) = (points - points[0]).T, from_row(points - points[0], 1).T
    if x @ next_y < y @ next_x:
        points = points[::-1]
    # Simplifying never drops the first point, so start on one that must be a corner.
    points = from_row(points, ((points - points.mean(axis=0)) ** 2).sum(axis=1).round(6).argmax())
    ring = shapely.linearrings(points)
    while len(points := shapely.get_coordinates(ring.simplify(tolerance))[:-1]) > (most or len(points)):
        tolerance *= 2
    lengths = np.hypot(*(from_row(points, 1) - points).T)
    return from_row(points, (lengths > lengths.max() - 1e-3).argmax())


def segments(starts: Points, ends: Points, bottom: ArrayLike, top: ArrayLike) -> Boxes:
    """Boxes with no depth that face to the left of the way from start to end."""
    along = starts - ends
    result = np.zeros((len(starts), 7))
    result[:, :2] = (starts + ends) / 2
    result[:, bx.Z], result[:, bx.HEIGHT] = np.add(bottom, top) / 2, np.subtract(top, bottom)
    result[:, WIDTH], result[:, YAW] = np.hypot(*along.T), np.arctan2(along[:, 1], along[:, 0])
    return result


def wall_boxes(corners: Points, height: float) -> Boxes:
    """The walls of a counter-clockwise outline."""
    return segments(corners, from_row(corners, 1), 0.0, height)


def opening_boxes(room: Room, walls: Boxes) -> Boxes:
    """The room's openings, each moved onto its nearest wall and facing into the room."""
    if not room.openings:
        return np.zeros((0, 7))
    ends = np.array([(opening.start, opening.end) for opening in room.openings])
    bottom, top = np.array([opening.heights(room.height) for opening in room.openings]).T
    boxes = segments(ends[:, 0], ends[:, 1], bottom, top)
    askew = np.abs(bx.wrapped(boxes[:, None, YAW] - walls[:, YAW], np.pi))
    wall = walls[np.argmin(bx.point_distances(walls, boxes[:, None, :2]) + 0.1 * askew, axis=1)]
    along_wall = bx.points_in_frame(wall, boxes[:, :2]) * (1, 0)
    return bx.posed(
        boxes, bx.points_from_frame(wall, along_wall), wall[:, YAW] + bx.wrapped(boxes[:, YAW] - wall[:, YAW], np.pi)
    )


def room_frame(corners: Points, near: float | None = None) -> Float[np.ndarray, " 7"]:
    """A box round an outline, square to its first wall. In it, a room is the same wherever its plan was drawn.

    With `near`, it is the quarter turn of that box whose yaw is nearest to `near`.
    """
    yaw = np.arctan2(*(corners[1] - corners[0])[::-1])
    yaw = yaw if near is None else near + bx.wrapped(yaw - near, np.pi / 2)
    local = bx.turned(corners - corners[0], -yaw)
    low, high = local.min(axis=0), local.max(axis=0)
    return np.array([*(corners[0] + bx.turned((low + high) / 2, yaw)), 0, *(high - low), 0, yaw])


def ray_hits(walls: Boxes, origins: Points, directions: Points) -> tuple[Values, Int[np.ndarray, "*rays"]]:
    """How far each ray goes before it leaves the room, and through which wall. A miss is infinitely far."""
    local = bx.points_in_frame(walls, origins[..., None, :])
    heading = bx.turned(directions[..., None, :], -walls[:, YAW])
    leaving = heading[..., 1] > 1e-9
    distance = -local[..., 1] / np.where(leaving, heading[..., 1], 1)
    hit = (
        leaving
        & (distance > -1e-6)
        & (np.abs(local[..., 0] + distance * heading[..., 0]) <= walls[:, WIDTH] / 2 + 1e-6)
    )
    distance = np.where(hit, distance, np.inf)
    return distance.min(axis=-1), distance.argmin(axis=-1)


def walls_behind(walls: Boxes, boxes: Boxes) -> tuple[Int[np.ndarray, "*boxes"], Values, Values]:
    """The wall that each box turns its back to, the gap (negative through the wall), and the angle between them."""
    distance, wall = ray_hits(walls, boxes[..., :2], -bx.fronts(boxes))
    return wall, distance - boxes[..., DEPTH] / 2, bx.wrapped(boxes[..., YAW] - walls[wall, YAW])


def against_walls(walls: Boxes, width: float, depth: float, step: float) -> Boxes:
    """Frames at which a footprint backs onto a wall: in each corner, in each middle, and every `step` between."""
    slack = (walls[:, WIDTH] - width) / 2
    half_counts = np.where(slack >= 0, np.ceil(np.maximum(slack, 0) / step), -0.5)
    counts = (2 * half_counts + 1).astype(int)
    wall = np.repeat(np.arange(len(walls)), counts)
    place = np.arange(len(wall)) - np.repeat(np.cumsum(counts) - counts, counts) - half_counts[wall]
    local = np.column_stack([place / np.maximum(half_counts[wall], 1) * slack[wall], np.full(len(wall), -depth / 2)])
    return bx.posed(np.array([0, 0, 0, width, depth, 0, 0]), bx.points_from_frame(walls[wall], local), walls[wall, YAW])
