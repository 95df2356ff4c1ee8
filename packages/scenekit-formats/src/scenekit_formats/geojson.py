"""Plans in GeoJSON, in a flat frame: a polygon is a room, and a line that says so is a door or a window."""

from pathlib import Path
from typing import Any

import numpy as np
import shapely

from scenekit.documents import read_document
from scenekit.drawings import KINDS, Mark, chosen_rooms, unique, with_marks
from scenekit.errors import SceneKitError
from scenekit.naming import room_type_named
from scenekit.scene import Scene
from scenekit.scene_files import parse_scene
from scenekit.units import METRES, unit_named


def read_geojson(source: str, units: str | None = None, room: str | None = None) -> list[Scene]:
    data, scale = read_document(Path(source)), METRES[unit_named(units or "m", "--units")]
    plans, marks = list[Any](), list[Mark]()
    try:
        for feature in data.get("features") or [data]:
            about = {
                key.lower(): value for key, value in (feature.get("properties") or {}).items() if value is not None
            }
            words = " ".join(str(about.get(key, "")) for key in ("kind", "type", "room_type", "name"))
            kind = next((kind for kind in KINDS if kind in words.lower().split()), None)
            geometry = feature.get("geometry", feature)
            for part in shapely.get_parts(shapely.geometry.shape(geometry)) if geometry else ():
                if kind:
                    bottom, top = (about.get(key) and scale * float(about[key]) for key in ("bottom", "top"))
                    marks.append(Mark(kind, scale * shapely.get_coordinates(part), bottom, top))
                elif part.geom_type == "Polygon":
                    floor, *holes = (
                        (scale * shapely.get_coordinates(ring)).round(6).tolist() for ring in shapely.get_rings(part)
                    )
                    if part.area < 1e-3 and np.abs(part.bounds).max() <= 180:
                        raise SceneKitError(
                            f"{source}: looks like longitude and latitude; export it in a projection in metres"
                        )
                    plan = {
                        "id": str(about.get("name", "room")),
                        "type": room_type_named(words) or about.get("room_type"),
                        "floor": floor,
                        "keep_out": holes,
                    }
                    plans.append(plan | ({"height": scale * float(about["height"])} if "height" in about else {}))
    except (AttributeError, KeyError, TypeError, ValueError, IndexError, shapely.errors.ShapelyError):
        raise SceneKitError(f"{source}: is not GeoJSON with a polygon for each room") from None
    if not plans:
        raise SceneKitError(f"{source}: holds no polygon; draw each room as one")
    ids = unique(plan["id"] or "room" for plan in plans)
    rooms = [parse_scene(plan | {"id": name}, f"{source}: {name}") for plan, name in zip(plans, ids, strict=True)]
    return chosen_rooms(with_marks(rooms, marks), source, Path(source).stem, room)
