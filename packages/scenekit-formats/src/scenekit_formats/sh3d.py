"""Sweet Home 3D homes. They are in centimetres, with y down the page and angles clockwise."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
import shapely

from scenekit.drawings import Mark, chosen_rooms, floor_of, unique, with_marks
from scenekit.errors import SceneKitError
from scenekit.geometry import boxes as bx
from scenekit.naming import category_named, room_type_named
from scenekit.room import MAX_CORNERS, MIN_AREA
from scenekit.scene import Piece, Scene, placement
from scenekit.scene_files import parse_scene
from scenekit.validation import validated
from scenekit_formats.archives import member

_FURNITURE = ("pieceOfFurniture", "light", "shelfUnit")


def read_sh3d(source: str, room: str | None = None) -> list[Scene]:
    """Each room, with the furniture in it as locked pieces. Each of several levels is a flat of `LEVEL/ROOM`s."""
    if (content := member(Path(source), "Home.xml")) is None:
        raise SceneKitError(f"{source}: has no Home.xml; open it in Sweet Home 3D 5.3 or later, and save it again")
    try:
        home = ElementTree.fromstring(content)
        levels = {each.get("id"): each for each in home.findall("level")}
        used = list(dict.fromkeys(each.get("level") for each in home.findall("room")))
        names = unique(levels.get(key, home).get("name") or "level" for key in used)
        rooms = [
            scene
            for key, name in zip(used, names, strict=True)
            for scene in _level(home, key, levels.get(key), f"{name}/" * (len(used) > 1), source)
        ]
    except (ElementTree.ParseError, KeyError, ValueError, LookupError, shapely.errors.GEOSException):
        raise SceneKitError(f"{source}: its Home.xml is damaged") from None
    if not rooms:
        raise SceneKitError(
            f"{source}: has no rooms; in Sweet Home 3D, choose Create rooms and double-click within the walls"
        )
    return chosen_rooms(rooms, source, Path(source).stem, room)


def _box(entry: Element) -> np.ndarray:
    x, y = (float(entry.attrib[name]) for name in "xy")
    size = [float(entry.get(f"{name}InPlan") or entry.attrib[name]) for name in ("width", "depth", "height")]
    box = np.append(
        np.array([x, -y, float(entry.get("elevation", 0)) + size[2] / 2, *size]) / 100, -float(entry.get("angle", 0))
    )
    if not (np.abs(box) < 1e8).all():
        raise ValueError("a length is not a number")
    return box


def _on_level(parent: Element, level: str | None, inherited: str | None = None) -> Iterator[Element]:
    for entry in parent:
        if entry.get("visible") != "false":
            own = entry.get("level", inherited)
            yield from _on_level(entry, level, own) if entry.tag == "furnitureGroup" else [entry] * (own == level)


def _mark(entry: Element) -> Mark:
    """The model may include an open leaf; only the part that is in the wall counts."""
    box = _box(entry)
    start, thickness = (
        box[bx.DEPTH] * float(entry.get(name, usual)) for name, usual in (("wallDistance", 0), ("wallThickness", 1))
    )
    local = [
        (side * box[bx.WIDTH] / 2, box[bx.DEPTH] / 2 - start - deep) for side in (-1, 1) for deep in (0, thickness)
    ]
    bottom, top = float(bx.bottoms(box)), float(bx.tops(box))
    is_door = bottom < 0.15 and top > 1.7
    points, leaves = bx.points_from_frame(box, np.array(local)), entry.findall("sash")
    if is_door and len(leaves) == 1:
        hinge = (float(leaves[0].get("xAxis", 0)) - 0.5) * (-1 if entry.get("modelMirrored") == "true" else 1)
        swing = np.sin(float(leaves[0].get("endAngle", -1))) * max(box[bx.WIDTH], 1.0)
        points = np.vstack([points, bx.points_from_frame(box, np.array([hinge * box[bx.WIDTH], local[1][1] + swing]))])
    return Mark("door" if is_door else "window", points, bottom, top, "slides" if is_door and not leaves else None)


def _level(home: Element, key: str | None, level: Element | None, prefix: str, source: str) -> list[Scene]:
    entries = list(_on_level(home, key))
    height = float((level is not None and level.get("height")) or home.get("wallHeight", 250)) / 100
    floors = []
    for entry in (each for each in entries if each.tag == "room"):
        corners = [
            (float(point.attrib["x"]) / 100, -float(point.attrib["y"]) / 100) for point in entry.findall("point")
        ]
        if len(corners) > 20 * MAX_CORNERS or not (np.abs(corners) < 1e6).all():
            raise ValueError("a room's outline is out of all proportion")
        if len(corners) > 2 and (floor := shapely.Polygon(corners).buffer(0)).area >= MIN_AREA:
            floors.append((floor, entry.get("name", "").strip()))
    # A light source is only a point that glows in Sweet Home 3D's photos.
    solid = [
        each for each in entries if each.tag in _FURNITURE and "lightsource" not in each.get("catalogId", "").lower()
    ]
    pieces = [(entry.get("name", "").strip() or "piece", _box(entry)) for entry in solid]
    rooms = []
    for name, (floor, label) in zip(unique(label or "room" for _, label in floors), floors, strict=True):
        own, where = (
            [(text, box) for text, box in pieces if shapely.contains_xy(floor, *box[:2])],
            f"{source}: {prefix}{name}",
        )
        objects = [
            validated(
                Piece,
                {"id": k, "category": category_named(text) or text[:200], "locked": True, **placement(box)},
                where,
            )
            for k, (text, box) in zip(unique(text for text, _ in own), own, strict=True)
        ]
        plan = {"type": room_type_named(label), "floor": floor_of(floor), "height": round(max(height, 1), 4)}
        rooms.append(
            parse_scene({"id": prefix + name, "flat": prefix[:-1] or None, "room": plan, "objects": objects}, where)
        )
    return with_marks(rooms, (_mark(entry) for entry in entries if entry.tag == "doorOrWindow")) if rooms else []
