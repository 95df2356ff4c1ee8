"""Flats: several rooms in one frame, which share their doors."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

import numpy as np
import shapely

from scenekit.errors import SceneKitError
from scenekit.geometry import boxes as bx
from scenekit.geometry.walls import opening_boxes, outline, wall_boxes
from scenekit.room import Opening
from scenekit.scene import Scene

_THICKEST = 0.45
"""A door on a neighbour's outline is this room's too, if the wall between them is no thicker."""
_FROM_BEYOND = {None: "out", "in": "out", "out": "in", "slides": "slides"}


def flats(scenes: Iterable[Scene]) -> Iterator[list[Scene]]:
    """Runs of rooms that are of one flat. Any other room is alone."""
    for _, rooms in groupby(enumerate(scenes), lambda each: each[1].flat or each[0]):
        yield [scene for _, scene in rooms]


def apart(rooms: Sequence[Scene], where: str, remedy: str) -> None:
    """Refuse rooms that share an id or a floor."""
    names, floors = [scene.id for scene in rooms], np.array([scene.room.polygon for scene in rooms])
    if doubled := [name for name in names if names.count(name) > 1]:
        raise SceneKitError(f"{where}: two rooms have the id {doubled[0]!r}; give each its own")
    for first, second in shapely.STRtree(floors).query(shapely.buffer(floors, -0.1), "intersects").T:
        if first != second:
            raise SceneKitError(f"{where}: the rooms {names[first]!r} and {names[second]!r} overlap; {remedy}")


def with_shared_doors(rooms: Sequence[Scene]) -> list[Scene]:
    """Each room with its neighbours' doors that lead into it."""
    floors = np.array([scene.room.polygon for scene in rooms])
    near, result = shapely.STRtree(floors).query(floors, "dwithin", _THICKEST), []
    for index, scene in enumerate(rooms):
        room, others = scene.room, [k for k in near[1, near[0] == index] if k != index]
        walls = wall_boxes(outline(room.floor), room.height)
        for door in (o for other in others for o in rooms[other].room.openings if o.kind == "door"):
            ends = np.array([door.start, door.end])
            local = bx.points_in_frame(walls[:, None], ends)
            faces = (np.abs(local[..., 0]).max(axis=1) < walls[:, bx.WIDTH] / 2 + 0.02) & (
                np.ptp(local[..., 1], axis=1) < 0.05
            )
            faces &= (local[:, 0, 1] > -0.16) & (local[:, 0, 1] < _THICKEST)
            if not faces.any():
                continue
            own = bx.points_from_frame(walls[faces.argmax()], local[faces.argmax()] * (1, 0)).round(4)
            if (bx.point_distances(opening_boxes(room, walls), own.mean(axis=0)) > 0.2).all():
                top = min(door.top, room.height) if door.top else None
                changes = {
                    "start": tuple(own[0].tolist()),
                    "end": tuple(own[1].tolist()),
                    "opens": _FROM_BEYOND[door.opens],
                    "top": top,
                }
                mirrored: Opening = door.model_copy(update=changes)
                room = room.model_copy(update={"openings": (*room.openings, mirrored)})
        result.append(scene.changed(room=room))
    return result
