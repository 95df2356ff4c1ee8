"""Plans in DXF: rooms are closed outlines, named by the text in them; doors and windows go by layer or block name."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any, Literal

import numpy as np
import shapely

from scenekit.drawings import Mark, chosen_rooms, floor_of, unique, with_marks
from scenekit.errors import SceneKitError
from scenekit.naming import room_type_named
from scenekit.room import MAX_SPAN
from scenekit.scene import Scene
from scenekit.scene_files import parse_scene
from scenekit.units import METRES, unit_named

MOST_BYTES, MOST_ENTITIES, _DEEPEST = 100_000_000, 200_000, 16
_KINDS: dict[Literal["door", "window"], str] = {
    "door": r"door|t[üu]e?r\b|porte|puerta",
    "window": r"wind|\bwin\b|glaz|fenster|fen[êe]tre|ventana",
}
_ROOM_LAYER, _OTHER_LAYER = r"room|space|area|raum|zone", r"furn|fixt|equip|dim|title|border|frame|defpoints|m[öo]e?bel"
_CURVES = ("LWPOLYLINE", "POLYLINE", "LINE", "ARC", "CIRCLE", "ELLIPSE", "SPLINE")
_SMALLEST = 1.0


@dataclass
class _Drawing:
    """In the drawing's own units."""

    curves: list[tuple[str, np.ndarray]] = field(default_factory=list)
    texts: list[tuple[str, tuple[float, float]]] = field(default_factory=list)
    symbols: dict[tuple[Any, int], list[np.ndarray]] = field(default_factory=dict)
    """By kind and by the block reference that they are in, or 0."""
    seen: Iterator[int] = field(default_factory=lambda: count(1))

    def add(
        self, entities: Iterable[Any], symbol: tuple[Any, int] | None = None, parent: str = "0", depth: int = 0
    ) -> None:
        from ezdxf.path import make_path

        for entity in entities:
            if (number := next(self.seen)) > MOST_ENTITIES or depth > _DEEPEST:
                raise SceneKitError(
                    f"holds over {MOST_ENTITIES:,} entities or {_DEEPEST} levels of blocks; export just the plan"
                )
            kind, layer = entity.dxftype(), parent if entity.dxf.layer == "0" else entity.dxf.layer
            if kind == "INSERT":
                own = _kind(entity.dxf.name) or _kind(layer)
                for each in entity.multi_insert() if entity.mcount > 1 else [entity]:
                    self.add(
                        [*each.attribs, *each.virtual_entities()],
                        symbol or (own and (own, number)) or None,
                        layer,
                        depth + 1,
                    )
            elif kind in ("TEXT", "MTEXT", "ATTRIB"):
                place = entity.dxf.insert if kind == "MTEXT" else entity.ocs().to_wcs(entity.get_placement()[1])
                self.texts.append((" ".join(entity.plain_text().split()), (place.x, place.y)))
            elif kind in _CURVES and (kind != "POLYLINE" or entity.is_2d_polyline or entity.is_3d_polyline):
                if not len(path := make_path(entity)):
                    continue
                reach = np.ptp(np.array(path.control_vertices()), axis=0).max()
                if not np.abs(path.control_vertices()).max() < 1e11:
                    raise ValueError("a coordinate is out of all proportion")
                points = np.array(list(path.flattening(max(reach, 1e-3) / 1500)))[:, :2]
                if key := symbol or (_kind(layer) and (_kind(layer), 0)):
                    self.symbols.setdefault(key, []).append(points)
                elif not re.search(_OTHER_LAYER, layer, re.I):
                    self.curves.append((layer, points))


def _kind(name: str) -> Literal["door", "window"] | None:
    return next((kind for kind, words in _KINDS.items() if re.search(words, name.replace("_", " "), re.I)), None)


def read_dxf(source: str, units: str | None = None, room: str | None = None) -> list[Scene]:
    import ezdxf
    import ezdxf.recover
    from ezdxf.enums import InsertUnits
    from ezdxf.units import conversion_factor

    drawing, path = _Drawing(), Path(source)
    if path.stat().st_size > MOST_BYTES:
        raise SceneKitError(f"{source}: is larger than the limit of {MOST_BYTES // 10**6} MB; export just the plan")
    try:
        with path.open("rb") as file:
            binary = file.read(18) == b"AutoCAD Binary DXF"
        document = ezdxf.readfile(path) if binary else ezdxf.recover.readfile(path)[0]
        if not len(document.modelspace()):
            raise SceneKitError("holds no drawing, or is not a DXF file; a DWG must be saved as DXF first")
        drawing.add(document.modelspace())
        stated = conversion_factor(InsertUnits(document.units), InsertUnits.Meters) if document.units else None
    except SceneKitError as error:
        raise SceneKitError(f"{source}: {error}") from None
    except Exception:  # ezdxf raises many kinds of error for a broken file
        raise SceneKitError(f"{source}: is damaged, or is not a DXF file; a DWG must be saved as DXF first") from None
    outlines = _outlines(drawing.curves)
    if not outlines:
        raise SceneKitError(f"{source}: has no closed outline; draw each room's inner faces as a closed polyline")
    scale = METRES[unit_named(units, "--units")] if units else stated
    span = max(np.ptp(np.reshape(each.bounds, (2, 2)), axis=0).max() for each in outlines)
    floors = (
        _rooms([shapely.transform(each, lambda points: points * scale) for each in outlines], drawing, scale)
        if scale
        else []
    )
    if (
        not scale
        or not floors
        or max(np.ptp(np.reshape(each.bounds, (2, 2)), axis=0).max() for each, _ in floors) > MAX_SPAN
    ):
        said = "states no units" if not scale else f"is read at {scale:g} m to the unit, which makes no room"
        likely = " or ".join(unit for unit, metres in METRES.items() if 2 <= span * metres <= 40) or "mm"
        raise SceneKitError(
            f"{source}: {said}; its largest outline is {span:g} across. Settle it with --units, likely {likely}"
        )
    ids = unique(name or "room" for _, name in floors)
    rooms = [
        parse_scene({"id": k, "type": room_type_named(name), "floor": floor_of(f)}, f"{source}: {k}")
        for k, (f, name) in zip(ids, floors, strict=True)
    ]
    return chosen_rooms(with_marks(rooms, _marks(drawing, scale)), source, path.stem, room)


def _outlines(curves: list[tuple[str, np.ndarray]]) -> list[shapely.Polygon]:
    """Closed curves, and the loops that the open ones make. Layers named for rooms count alone, if there are any."""
    curves = [each for each in curves if re.search(_ROOM_LAYER, each[0], re.I)] or curves
    if not curves:
        return []
    grid = 10.0 ** np.floor(np.log10(max(np.ptp(points, axis=0).max() for _, points in curves) + 1e-9) - 4)
    closed = [len(points) > 3 and np.abs(points[0] - points[-1]).max() <= grid for _, points in curves]
    rings = [
        shapely.make_valid(shapely.Polygon(points)) for (_, points), ring in zip(curves, closed, strict=True) if ring
    ]
    lines = [
        shapely.LineString(points)
        for (_, points), ring in zip(curves, closed, strict=True)
        if not ring and len(points) > 1
    ]
    loops = shapely.polygonize(shapely.get_parts(shapely.union_all(lines, grid_size=grid)))
    parts = shapely.get_parts([*rings, loops])
    return [shapely.Polygon(part.exterior) for part in parts if part.geom_type == "Polygon" and part.area > 0]


def _rooms(outlines: list[shapely.Polygon], drawing: _Drawing, scale: float) -> list[tuple[shapely.Polygon, str]]:
    """An outline round rooms is a wall's outer face or a border; one within a room is furniture."""
    kept = [each for each in outlines if each.area >= _SMALLEST and not each.buffer(-0.35).is_empty]
    texts = [(text, scale * np.array(place)) for text, place in drawing.texts if re.search(r"[^\W\d_]{2}", text)]
    kept.sort(key=lambda each: each.area)
    places, shapes = shapely.STRtree([shapely.Point(place) for _, place in texts]), shapely.STRtree(kept)
    rooms: dict[int, tuple[shapely.Polygon, str]] = {}
    for index, outline in enumerate(kept):
        inner = [k for k in shapes.query(outline.buffer(0.02), "contains").tolist() if k in rooms]
        within = [rooms[k] for k in inner]
        taken = {k for floor, _ in within for k in places.query(floor, "contains").tolist()}
        own = [texts[k][0] for k in sorted(places.query(outline, "contains").tolist()) if k not in taken]
        name = next((text for text in own if room_type_named(text)), own[0] if own else "")
        covered = sum(floor.area for floor, _ in within)
        if covered > 0.5 * outline.area or any(
            floor.area > 5 and (room_type_named(each) or not room_type_named(name)) for floor, each in within
        ):
            continue
        for k in inner:
            del rooms[k]
        rooms[index] = outline, name
    return sorted(rooms.values(), key=lambda each: -each[0].area)


def _marks(drawing: _Drawing, scale: float) -> Iterator[Mark]:
    """A block is one door or window. Loose lines on their layer are one if they touch."""
    for (kind, block), curves in drawing.symbols.items():
        points = [scale * each for each in curves]
        if block:
            yield Mark(kind, np.concatenate(points))
            continue
        starts = shapely.STRtree([shapely.Point(each[0]) for each in points])
        for patch in shapely.get_parts(
            shapely.union_all([shapely.MultiPoint(each).convex_hull.buffer(0.07) for each in points])
        ):
            yield Mark(kind, np.concatenate([points[k] for k in starts.query(patch, "contains")]))
