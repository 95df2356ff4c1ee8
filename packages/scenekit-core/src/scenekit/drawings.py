"""Rooms out of another program's drawing: outlines, and loose doors and windows that must find their walls."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import shapely

from scenekit.errors import SceneKitError, quoted
from scenekit.flats import apart, with_shared_doors
from scenekit.geometry import boxes as bx
from scenekit.geometry.boxes import Points
from scenekit.geometry.walls import opening_boxes, outline, wall_boxes
from scenekit.room import MAX_CORNERS, Opening, normalised_name
from scenekit.scene import MAX_ROOMS, Scene

log = logging.getLogger(__name__)
KINDS: tuple[Literal["door", "window"], ...] = ("door", "window")
_REACH, _NARROWEST = 0.4, 0.3


@dataclass(frozen=True)
class Mark:
    """A door or a window, as the points that were drawn for it."""

    kind: Literal["door", "window"]
    points: Points
    bottom: float | None = None
    top: float | None = None
    opens: Literal["in", "out", "slides"] | None = None


def floor_of(shape: shapely.Geometry) -> list[list[float]]:
    """The outline of the largest part, to a tenth of a millimetre."""
    if not (np.abs(shape.bounds) <= 1e8).all():
        raise ValueError("the floor is empty, or lies impossibly far away")
    # Slivers and spikes would cross themselves once they are rounded.
    opened = shape.buffer(-0.002, join_style="mitre").buffer(0.002, join_style="mitre")
    largest = max(shapely.get_parts(shape if opened.is_empty else opened), key=lambda part: part.area)
    return (outline(shapely.get_coordinates(largest.exterior)[:-1], most=MAX_CORNERS).round(4) + 0.0).tolist()


def with_marks(rooms: Sequence[Scene], marks: Iterable[Mark]) -> list[Scene]:
    """Each mark goes in the wall that both of its ends are nearest to, unless an earlier one is there already.

    A door between two rooms is then in both.
    """
    rooms, each = list(rooms), [wall_boxes(outline(s.room.floor), s.room.height) for s in rooms]
    walls, owner = np.concatenate(each), np.repeat(np.arange(len(rooms)), list(map(len, each)))
    for mark in marks:
        radius = np.ptp(mark.points, axis=0).max() + _REACH
        close = np.flatnonzero(bx.point_distances(walls, mark.points[0]) < 1.5 * radius)
        spans = sorted(filter(None, (_span(walls[k], mark.points, k) for k in close.tolist())))
        if not spans:
            continue
        _, left, right, index = spans[0]
        wall, room = walls[index], rooms[owner[index]].room
        ends = bx.points_from_frame(wall, np.array([(left, 0), (right, 0)])).round(4) + 0.0
        taken = opening_boxes(room, each[owner[index]])
        bottom, top = mark.bottom and round(max(mark.bottom, 0), 3), mark.top and round(min(mark.top, room.height), 3)
        if (bx.point_distances(taken, ends.mean(axis=0)) < 0.1).any() or (top is not None and top <= (bottom or 0)):
            continue
        fields: dict[str, Any] = {"kind": mark.kind, "bottom": bottom, "top": top, "opens": mark.opens}
        local = bx.points_in_frame(wall, mark.points)
        if mark.kind == "door" and not mark.opens and np.abs(tip := local[np.abs(local[:, 1]).argmax()])[1] > 0.55:
            # The open leaf of a drawn swing stands at the hinge.
            fields |= {"opens": "in" if tip[1] < 0 else "out", "hinge": "from" if tip[0] < (left + right) / 2 else "to"}
        opening = Opening.model_validate(fields | {"from": ends[0].tolist(), "to": ends[1].tolist()})
        rooms[owner[index]] = rooms[owner[index]].changed(
            room=room.model_copy(update={"openings": (*room.openings, opening)})
        )
    return with_shared_doors(rooms)


def _span(wall: np.ndarray, points: Points, index: int) -> tuple[float, float, float, int] | None:
    """How badly the points fit in this wall, and between where along it they lie."""
    x, y = bx.points_in_frame(wall, points).T
    x, y = x[np.abs(y) < _REACH], np.abs(y[np.abs(y) < _REACH])
    if not len(x):
        return None
    left, right = np.clip([x.min(), x.max()], -wall[bx.WIDTH] / 2, wall[bx.WIDTH] / 2)
    if right - left < max(_NARROWEST, 0.5 * np.ptp(x)):
        return None
    misfit = max(y[x < x.min() + 0.08].min(), y[x > x.max() - 0.08].min())
    return round(misfit - 0.1 * (right - left), 3), left, right, index


def chosen_rooms(rooms: Sequence[Scene], source: str, name: str, room: str | None) -> list[Scene]:
    """All the rooms, or those that `room` lists by id, type, number, or what comes before a `/`.

    Those that are in no flat yet make up the flat `name`.
    """
    if not rooms:
        raise SceneKitError(f"{source}: holds no room")
    found = ", ".join(f"{k}: {scene.id} ({scene.room.polygon.area:.1f} m²)" for k, scene in enumerate(rooms[:30], 1))
    chosen = list(rooms) if room is None else []
    for word in map(normalised_name, room.split(",")) if room is not None else ():
        own = [s for s in rooms if word == normalised_name(s.id)]
        own = own or [
            s for k, s in enumerate(rooms, 1) if word in (str(k), s.room.type, normalised_name(s.id.partition("/")[0]))
        ]
        if not own:
            raise SceneKitError(f"{source}: no room is {quoted(word)}; --room takes any of {found}")
        chosen += [scene for scene in own if scene not in chosen]
    if len(chosen) > MAX_ROOMS:
        raise SceneKitError(f"{source}: holds {len(chosen)} rooms, and a flat at most {MAX_ROOMS}; choose with --room")
    result = []
    for flat in dict.fromkeys(scene.flat for scene in chosen):
        own = _without_overlays([scene for scene in chosen if scene.flat == flat], source)
        apart(own, source, f"choose with --room, from {found}")
        result += [scene.changed(flat=(flat or name)[:200] if len(own) > 1 else None) for scene in own]
    return result


def _without_overlays(rooms: list[Scene], source: str) -> list[Scene]:
    """People draw a ceiling or a patch of flooring as a room with no name, over the real ones."""
    taken, overlays = shapely.Polygon(), []
    for scene in sorted(rooms, key=lambda each: (not each.room.type, each.room.polygon.area)):
        if scene.room.type or not taken.intersects(scene.room.polygon.buffer(-0.1)):
            taken |= scene.room.polygon
        else:
            overlays.append(scene.id)
    if overlays:
        log.warning("%s: left out %s, which lie over other rooms; choose one with --room", source, ", ".join(overlays))
    return [scene for scene in rooms if scene.id not in overlays]


def unique(names: Iterable[str]) -> list[str]:
    """A name that repeats gets a number."""
    used: dict[str, None] = {}
    for name in (each[:200] for each in names):
        used[next(n for k in range(1, len(used) + 2) if (n := name if k == 1 else f"{name}-{k}") not in used)] = None
    return list(used)
