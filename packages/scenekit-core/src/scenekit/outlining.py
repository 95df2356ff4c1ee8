"""Shaping a plan by hand: its corners, its doors and windows, and tracing it from a picture."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import shapely

from scenekit.errors import SceneKitError
from scenekit.plans import WIDTHS
from scenekit.room import Opening, Room
from scenekit.scene import Scene
from scenekit.structure.hierarchy import restructured
from scenekit.validation import validated

_SQUARE = np.radians(6)


def move_corner(scene: Scene, index: int, to: Sequence[float], square: bool = False) -> Scene:
    """Move `room.floor[index]`. With `square`, its two walls keep their directions, so their other ends move too."""
    old = np.array(scene.room.floor)
    new, index = old.copy(), _existing(index, len(old), "corner")
    new[index] = to
    for step in (-1, 1) if square else ():
        near, far = (index + step) % len(old), (index + 2 * step) % len(old)
        ways = np.column_stack([old[near] - old[index], old[near] - old[far]])
        if abs(np.linalg.det(ways / np.linalg.norm(ways, axis=0))) > 0.3:
            new[near] = new[index] + ways[:, 0] * np.linalg.solve(ways, old[near] - new[index])[0]
    return _with_floor(scene, new, moved=True)


def add_corner(scene: Scene, after: int, at: Sequence[float]) -> Scene:
    """Bend the wall that starts at `room.floor[after]`, so that it passes through `at`."""
    return _with_floor(scene, np.insert(scene.room.floor, _existing(after, len(scene.room.floor), "corner") + 1, at, 0))


def remove_corner(scene: Scene, index: int) -> Scene:
    """Join its two neighbours by one wall."""
    return _with_floor(scene, np.delete(scene.room.floor, _existing(index, len(scene.room.floor), "corner"), 0))


def add_opening(
    scene: Scene, kind: Literal["door", "window"], near: Sequence[float], width: float | None = None
) -> Scene:
    """Put a door or a window in the wall that is nearest to a point, as near to it as fits."""
    walls, width = _walls(np.array(scene.room.floor)), WIDTHS[kind] if width is None else width
    wall = walls[shapely.distance(walls, shapely.Point(near)).argmin()]
    opening = {"kind": kind, **_ends(wall, wall.project(shapely.Point(near)), width, kind)}
    return _changed(scene, openings=[*scene.room.model_dump()["openings"], opening])


def remove_opening(scene: Scene, index: int) -> Scene:
    """Wall up `room.openings[index]`."""
    openings = list(scene.room.openings)
    del openings[_existing(index, len(openings), "opening")]
    return _changed(scene, openings=openings)


def trace_plan(corners: Sequence[Sequence[float]], first_wall: float) -> tuple[Scene, float]:
    """A plan from corners in any unit, such as a picture's, and the length in metres between the first two.

    Walls within 6° of the axes are squared. Returns the plan, and the metres in one of those units.
    """
    points = np.array(corners, dtype=float)
    if len(points) < 3 or not first_wall > 0 or (points[0] == points[1]).all():
        raise SceneKitError("tracing needs three corners or more, and the length of the wall between the first two")
    along = np.abs(np.roll(points, -1, axis=0) - points)
    for wall, axis in np.argwhere(along < np.tan(_SQUARE) * along[:, ::-1]):
        ends = [wall, (wall + 1) % len(points)]
        points[ends, axis] = points[ends, axis].mean()
    scale = first_wall / float(np.linalg.norm(points[1] - points[0]))
    return Scene(room=validated(Room, {"floor": (scale * points).round(3).tolist()}, "")), scale


def _existing(index: int, count: int, noun: str) -> int:
    if not 0 <= index < count:
        raise SceneKitError(f"there is no {noun} {index}; the room has {count}, counted from 0")
    return index


def _walls(corners: np.ndarray) -> np.ndarray:
    return shapely.linestrings(np.stack([corners, np.roll(corners, -1, axis=0)], axis=1))


def _ends(wall: shapely.LineString, middle: float, width: float, kind: str) -> dict[str, list[float]]:
    if not 0 < width <= wall.length + 1e-6:
        raise SceneKitError(f"a {kind} of {width:.2f} m does not fit in a wall of {wall.length:.2f} m")
    start = min(max(middle - width / 2, 0), wall.length - width)
    ends = shapely.get_coordinates(wall.interpolate([start, start + width])).round(4) + 0.0
    return {"from": ends[0].tolist(), "to": ends[1].tolist()}


def _with_floor(scene: Scene, corners: np.ndarray, moved: bool = False) -> Scene:
    """Openings stay as near to where they were as their walls allow. With `moved`, each keeps its own wall."""
    old, new = _walls(np.array(scene.room.floor)), _walls(corners := corners.round(4) + 0.0)

    def carried(opening: Opening) -> dict[str, Any]:
        line = shapely.LineString([opening.start, opening.end])
        wall = new[shapely.distance(old if moved else new, line.centroid).argmin()]
        ends = _ends(wall, wall.project(line.centroid), line.length, opening.kind)
        if np.dot(np.subtract(ends["to"], ends["from"]), np.subtract(opening.end, opening.start)) < 0:
            ends = {"from": ends["to"], "to": ends["from"]}
        return opening.model_dump() | ends

    return _changed(scene, floor=corners.tolist(), openings=list(map(carried, scene.room.openings)))


def _changed(scene: Scene, **fields: Any) -> Scene:
    return restructured(scene.changed(room=validated(Room, scene.room.model_dump() | fields, "")))
