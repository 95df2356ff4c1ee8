"""Rooms between two rooms. Walls are paired by direction, so square rooms pass through square rooms."""

import numpy as np
import shapely
from jaxtyping import Float

from scenekit.geometry import boxes as bx
from scenekit.geometry.boxes import Points
from scenekit.geometry.walls import opening_boxes, outline, room_frame, wall_boxes
from scenekit.room import Room


def _from_lower_left(corners: Points) -> Points:
    return np.roll(corners, -np.argmin((corners / np.ptp(corners, axis=0)).sum(axis=1).round(6)), axis=0)


def paired_corners(a: Points, b: Points) -> tuple[Points, Points]:
    """Two outlines with corners repeated until their walls correspond. A wall with no partner shrinks to a point."""
    a, b = _from_lower_left(a), _from_lower_left(b)
    walls_a, walls_b = np.roll(a, -1, axis=0) - a, np.roll(b, -1, axis=0) - b
    long_a, long_b = np.linalg.norm(walls_a, axis=1), np.linalg.norm(walls_b, axis=1)
    turn = np.linalg.norm((walls_a / long_a[:, None])[:, None] - walls_b / long_b[:, None], axis=-1)
    apart = np.linalg.norm((a + walls_a / 2)[:, None] - (b + walls_b / 2), axis=-1)
    pairing = 1.5 * turn * (long_a[:, None] + long_b) + 0.3 * np.abs(long_a[:, None] - long_b) + 0.2 * apart
    walked = np.r_[0, long_b.cumsum()]
    costs = [walked]
    for length, row in zip(long_a, pairing, strict=True):
        best = np.minimum(costs[-1] + length, np.r_[np.inf, costs[-1][:-1] + row])
        costs.append(np.minimum.accumulate(best - walked) + walked)
    i, j, path = len(a), len(b), []
    while i or j:
        paired = costs[i - 1][j - 1] + pairing[i - 1, j - 1] if i and j else np.inf
        options = [
            paired,
            costs[i - 1][j] + long_a[i - 1] if i else np.inf,
            costs[i][j - 1] + long_b[j - 1] if j else np.inf,
        ]
        i, j = np.subtract((i, j), ((1, 1), (1, 0), (0, 1))[int(np.argmin(options))])
        path.append((i % len(a), j % len(b)))
    first, second = np.array(path[::-1]).T
    return a[first], b[second]


def morphed(
    start: Room, end: Room, shares: Float[np.ndarray, " steps"]
) -> tuple[list[Room], Float[np.ndarray, "steps 7"]]:
    """A room for each share of the way, and its frame. Its type and openings are those of the nearer end."""
    outlines = outline(start.floor), outline(end.floor)
    frame = room_frame(outlines[0])
    ends = np.array([frame, room_frame(outlines[1], near=frame[bx.YAW])])
    a, b = paired_corners(*map(bx.points_in_frame, ends, outlines))
    frames, rooms = ends[0] + shares[:, None] * (ends[1] - ends[0]), []
    for share, frame in zip(shares, frames, strict=True):
        nearer = int(share >= 0.5)
        room = (start, end)[nearer]
        if 0 < share < 1:
            corners = bx.points_from_frame(frame, a + share * (b - a))
            room = _moved(
                room,
                bx.points_from_frame(ends[nearer], (a, b)[nearer]),
                corners,
                start.height + share * (end.height - start.height),
            )
        rooms.append(room)
    return rooms, frames


def _moved(room: Room, before: Points, after: Points, height: float) -> Room:
    """`room` with its corners moved. An opening keeps its share along its wall, and goes if the wall is too short."""
    floor = max(shapely.get_parts(shapely.Polygon(after).buffer(0)), key=lambda part: part.area)
    old, new, openings = wall_boxes(before, height), wall_boxes(after, height), []
    real = old[:, bx.WIDTH] > 0
    for opening, box in zip(room.openings, opening_boxes(room, old[real]), strict=True):
        wall = np.where(real, bx.point_distances(old, box[:2]), np.inf).argmin()
        slack = (np.array([old[wall, bx.WIDTH], new[wall, bx.WIDTH]]) - box[bx.WIDTH]) / 2
        ends = bx.points_in_frame(old[wall], np.array([opening.start, opening.end])) * (1, 0)
        ends += ends.mean(axis=0) * (slack[1] / max(slack[0], 1e-6) - 1)
        ends = bx.points_from_frame(new[wall], ends).round(4)
        bottom, top = opening.heights(room.height)
        if slack[1] >= 0 and bottom < height and floor.exterior.buffer(0.01).covers(shapely.LineString(ends)):
            openings.append(
                opening.model_dump()
                | {
                    "from": ends[0].tolist(),
                    "to": ends[1].tolist(),
                    "bottom": bottom,
                    "top": min(top, round(height, 4)),
                }
            )
    corners = outline(shapely.get_coordinates(floor.exterior)[:-1]).round(4).tolist()
    return Room.model_validate({"type": room.type, "floor": corners, "height": round(height, 4), "openings": openings})
