"""Floors, doors and windows typed on the command line."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from scenekit.errors import SceneKitError, quoted
from scenekit.geometry import boxes as bx
from scenekit.geometry.walls import outline, wall_boxes
from scenekit.room import Room
from scenekit.scene import Scene
from scenekit.scene_files import parse_scene
from scenekit.sources import Source, load
from scenekit.units import parse_lengths
from scenekit.validation import validated

_SIDES = {"south": (0, -1), "east": (1, 0), "north": (0, 1), "west": (-1, 0)}
_SIDES |= dict(zip(("bottom", "right", "top", "left"), _SIDES.values(), strict=True)) | {
    k[0]: v for k, v in _SIDES.items()
}
WIDTHS = {"door": 0.9, "window": 1.2}


def read_rectangle(source: str, units: str | None = None) -> Iterator[Scene]:
    """`4x3.5` is a floor 4 m along x and 3.5 m along y, with a corner at the origin. A third length is its height."""
    if len(sides := re.split(r"(?i)[x\u00d7*]|by", source)) not in (2, 3) or len(source) > 100:
        raise SceneKitError(f"{quoted(source)} is not a size; give the width and depth, as in 4x3.5")
    width, depth, *height = parse_lengths(sides, source, units)
    floor = [(0, 0), (width, 0), (width, depth), (0, depth)]
    yield parse_scene({"floor": floor, **dict(zip(["height"], height, strict=False))}, source)


def read_plan(
    source: Source,
    *,
    units: str | None = None,
    room: str | None = None,
    doors: Sequence[str] = (),
    windows: Sequence[str] = (),
) -> list[Scene]:
    """A plan's rooms, or those that `room` lists. Doors and windows, as `south:0.3:0.9`, are added to a single room."""
    rooms = load(source, units=units, room=room)
    if len(rooms) > 1 and (doors or windows):
        raise SceneKitError(f"{source}: holds {len(rooms)} rooms; choose the one for --door and --window with --room")
    return [with_openings(scene, doors, windows) for scene in rooms]


def with_openings(scene: Scene, doors: Sequence[str] = (), windows: Sequence[str] = ()) -> Scene:
    """Each is `SIDE[:OFFSET[:WIDTH]]`, on that side's longest wall. The offset runs from its west or south end."""
    walls, added = wall_boxes(outline(scene.room.floor), scene.room.height), []
    for kind, text in [*(("door", each) for each in doors), *(("window", each) for each in windows)]:
        side, *lengths = text.split(":")
        if (way := _SIDES.get(side.strip().lower())) is None or len(lengths) > 2:
            raise SceneKitError(
                f"--{kind}: {quoted(text)} should be north, east, south or west, then :OFFSET and :WIDTH"
            )
        outward = -bx.fronts(walls) @ way
        wall = walls[np.where(outward > outward.max() - 0.2, walls[:, bx.WIDTH], 0).argmax()]
        given = parse_lengths(lengths, f"--{kind}")
        width = given[1] if len(given) > 1 else WIDTHS[kind]
        offset = given[0] if given else 0.2 if kind == "door" else (wall[bx.WIDTH] - width) / 2
        if not 0 <= offset <= wall[bx.WIDTH] - width + 1e-6:
            raise SceneKitError(
                f"--{kind} {text}: it is {width:g} m wide, and does not fit there in a wall of {wall[bx.WIDTH]:.2f} m"
            )
        start, end = sorted(bx.corners(wall)[:2], key=lambda point: point[abs(way[0])])
        ends = (start + np.outer([offset, offset + width], end - start) / wall[bx.WIDTH]).round(4) + 0.0
        added.append({"kind": kind, "from": ends[0].tolist(), "to": ends[1].tolist()})
    room = scene.room.model_dump()
    return scene.changed(room=validated(Room, room | {"openings": [*room["openings"], *added]}, "")) if added else scene
