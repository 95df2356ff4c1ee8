"""Raw 3D-FRONT houses, from either version of its exporter. They are y up, and a piece's front is its +z."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from scenekit.datasets.atiss_subsets import Subset
from scenekit.datasets.future import Future, future, future_beside, in_metres
from scenekit.datasets.recognition import json_files
from scenekit.datasets.scene_graphs import MOST_BYTES
from scenekit.datasets.shape_sets import Z_UP
from scenekit.datasets.tally import read_all
from scenekit.documents import read_document
from scenekit.drawings import Mark, floor_of, with_marks
from scenekit.errors import SceneKitError
from scenekit.naming import room_type_named
from scenekit.room import MAX_HEIGHT, Room
from scenekit.scene import Scene, pieces_from

_OPENINGS = ("Door", "Window", "BayWindow", "Hole", "Pocket")
"""The surest first: a pocket is a frame, and is all that some doorways have."""
_TILT = 0.1


def read_front(
    source: str,
    models: str | None = None,
    subset: str | None = None,
    splits: str | None = None,
    split: str | None = None,
    without_lamps: bool = False,
) -> Iterator[Scene]:
    """A house's file, or a folder of them. `subset` is one of ATISS's four, with its lists in the folder `splits`."""
    rules = Subset.of(subset, Path(splits or source), splits is not None, split, without_lamps)
    read = partial(_house, future_beside(Path(source), models), rules)
    return read_all(
        source,
        json_files(Path(source)),
        read,
        "house",
        parallel=True,
        keep=rules.first_of_its_name() if rules else None,
    )


def upright_box(bottom: Any, turn: Any, size: np.ndarray) -> np.ndarray | None:
    """From a y-up bottom centre and a quaternion (x, y, z, w); None if it is tilted. `size` is in our order."""
    x, y, z, w = np.array(turn, dtype=float) / np.linalg.norm(turn)
    centre = Z_UP @ np.array(bottom, dtype=float) + (0, 0, size[2] / 2)
    return None if np.hypot(x, z) > _TILT else np.array([*centre, *size, 2 * np.arctan2(y, w)])


def floor_from(triangles: np.ndarray) -> shapely.Geometry:
    """The union of [triangles, 3, 2], with hairline cracks closed."""
    whole = shapely.union_all(shapely.make_valid(shapely.polygons(triangles.round(4))), grid_size=1e-4)
    return whole.buffer(0.005, join_style="mitre").buffer(-0.005, join_style="mitre")


def _house(models: Path, rules: Subset | None, path: Path, skipped: Counter[str]) -> list[Scene]:
    house, solids = read_document(path, MOST_BYTES, check_depth=False), defaultdict[str, list[Any]](list)
    for mesh in house["mesh"]:
        if mesh["type"] in (*_OPENINGS, "Floor", "Ceiling", "WallInner"):
            try:
                points = np.array(mesh["xyz"], dtype=float).reshape(-1, 3) @ Z_UP.T
                triangles = points[np.array(mesh["faces"], dtype=int).reshape(-1, 3)]
                if not np.isfinite(points).all():
                    raise ValueError("a coordinate is not a number")
                solids[mesh["uid"]] += [(mesh["type"], triangles)] * bool(len(triangles))
            except (ValueError, IndexError, TypeError):
                skipped["broken meshes"] += 1
    furniture = {each["uid"]: each for each in sorted(house["furniture"], key=lambda each: bool(each.get("valid")))}
    shells = [(entry, room) for entry in house["scene"]["room"] if (room := _room(entry, solids, skipped))]
    if not shells:
        return []
    plans = [Scene(id=f"{path.stem}_{entry['instanceid']}", room=room) for entry, room in shells]
    rooms = []
    for (entry, _), plan in zip(shells, with_marks(plans, _marks(solids)), strict=True):
        placed = [(furniture[child["ref"]], child) for child in entry["children"] if child["ref"] in furniture]
        placed = [(piece["jid"], child) for piece, child in placed if piece.get("valid")]
        scene, labels = _furnished(plan, placed, future(models), skipped)
        cause = "rooms with no furniture" * (not scene.objects) or (
            rules and rules.rejects(entry, scene, placed, labels)
        )
        skipped.update([cause] if cause else [])
        rooms += [] if cause else [rules.trimmed(scene) if rules else scene]
    return rooms


def _room(entry: Any, solids: Any, skipped: Counter[str]) -> Room | None:
    parts = defaultdict(list)
    for kind, triangles in (solid for child in entry["children"] for solid in solids.get(child["ref"], ())):
        parts[kind].append(triangles)
    try:
        floor = floor_from(np.concatenate(parts["Floor"])[..., :2])
        tops = [float(each[..., 2].max()) for each in parts["Ceiling"] or parts["WallInner"]]
        height = round(max((top for top in tops if 1.8 <= top <= MAX_HEIGHT), default=2.6), 3)
        room = Room.model_validate(
            {
                "type": room_type_named(entry["type"]) or entry["type"] or None,
                "floor": floor_of(floor),
                "height": height,
            }
        )
    except (ValueError, AttributeError, shapely.errors.GEOSException):
        skipped["rooms with no usable floor"] += 1
        return None
    skipped["mended: floors in several parts, of which the largest is kept"] += len(shapely.get_parts(floor)) > 1
    return room


def _marks(solids: Any) -> Iterator[Mark]:
    found = [
        (kind, triangles.reshape(-1, 3)) for each in solids.values() for kind, triangles in each if kind in _OPENINGS
    ]
    for kind, points in sorted(found, key=lambda each: (_OPENINGS.index(each[0]), np.ptp(each[1][:, 2]))):
        bottom, top = float(points[:, 2].min()), float(points[:, 2].max())
        if top - bottom > 0.3:
            is_door = kind == "Door" or (kind in ("Hole", "Pocket") and bottom < 0.1)
            plan = np.unique(points[:, :2].round(3), axis=0)
            yield Mark(
                "door" if is_door else "window", plan, bottom, top, "slides" if is_door and kind == "Hole" else None
            )


def _furnished(
    plan: Scene, placed: list[tuple[str, Any]], models: Future, skipped: Counter[str]
) -> tuple[Scene, list[str]]:
    """The scene, and 3D-FUTURE's own label of each piece that was meant to be in it."""
    names, boxes, near = [], [], plan.room.polygon.buffer(0.3)
    for model, child in placed:
        try:
            raw, scale = models.raw_size(model), np.array(child["scale"], dtype=float)[[0, 2, 1]]
            box = None if raw is None else upright_box(child["pos"], child["rot"], in_metres(raw * np.abs(scale)))
        except (KeyError, ValueError, TypeError, IndexError):
            raw, box = np.zeros(3), None
        if raw is None:
            skipped["pieces whose model has no mesh or extent"] += 1
        elif box is None or not np.isfinite(box).all() or not 0 < box[3:6].min() <= box[3:6].max() < MAX_HEIGHT:
            skipped["pieces that are tilted, or have no usable size or place"] += 1
        elif not shapely.contains_xy(near, *box[:2]) or not -1 < box[2] < MAX_HEIGHT:
            skipped["pieces outside their room"] += 1
        else:
            skipped["mended: models 100 times too large"] += bool((raw * np.abs(scale)).max() > box[3:6].max() + 1)
            # Mirrored from front to back, a piece faces the other way.
            box[6] += np.pi * (scale[1] < 0)
            names.append(models.category(model))
            boxes.append(box)
    try:
        scene = Scene(id=plan.id, room=plan.room, objects=pieces_from(names, np.reshape(boxes, (-1, 7))))
    except ValueError as error:
        raise SceneKitError(f"{plan.id}: has too many pieces") from error
    return scene, [models.labels.get(model, "") for model, _ in placed]
