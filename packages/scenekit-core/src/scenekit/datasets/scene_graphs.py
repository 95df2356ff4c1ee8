"""3DSSG with Graph-to-3D's boxes, and SG-FRONT. Both keep graphs and boxes in separate files, and have no outline."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from scenekit.datasets.recognition import graph_files
from scenekit.datasets.tally import Unusable, read_all
from scenekit.documents import read_document
from scenekit.enclosing import bounding_room
from scenekit.errors import SceneKitError
from scenekit.geometry import boxes as bx
from scenekit.naming import room_type_named
from scenekit.room import MAX_SPAN, normalised_name
from scenekit.scene import Piece, Relation, Scene, placement
from scenekit.traits import STRUCTURE

MOST_BYTES = 500_000_000

_3DSSG = {
    "left": "left_of",
    "right": "right_of",
    "front": "in_front_of",
    "higher_than": "taller_than",
    "lower_than": "shorter_than",
}
# Turned so that its front is our -y, SG-FRONT's left lies along +x. Its `above` asks for no overlap in plan.
_SG_FRONT = {"left": "right_of", "right": "left_of", "front": "in_front_of", "above": "higher_up_than"}
ATISS_CLASSES = {
    "bookshelf": "bookcase",
    "chaise_longue_sofa": "sofa",
    "children_cabinet": "cabinet",
    "chinese_chair": "chair",
    "console_table": "sideboard",
    "corner_side_table": "side_table",
    "dressing_chair": "chair",
    "l_shaped_sofa": "corner_sofa",
    "lazy_sofa": "armchair",
    "lounge_chair": "chair",
    "loveseat_sofa": "sofa",
    "multi_seat_sofa": "sofa",
    "round_end_table": "side_table",
    "table": "dining_table",
    "wine_cabinet": "cabinet",
}


def read_graph_entries(files: list[Path]) -> list[Any]:
    entries = []
    for file in files:
        content = read_document(file, MOST_BYTES)
        if not isinstance(content, dict) or not isinstance(content.get("scans"), list):
            raise SceneKitError(f"{file}: should hold a list of graphs under `scans`")
        entries += content["scans"]
    return entries


def relations_of(entry: Any, ids: set[str], skipped: Counter[str], names: Mapping[str, str] = _3DSSG) -> list[Relation]:
    found = []
    for edge in entry.get("relationships") or ():
        if not isinstance(edge, list) or len(edge) < 4 or not isinstance(edge[3], str) or edge[0] == edge[1]:
            skipped["malformed edges"] += 1
        elif not ids.issuperset(ends := (str(edge[0]), str(edge[1]))):
            skipped["edges to a node that is not there"] += 1
        elif (name := normalised_name(edge[3])) != "none":
            found.append((ends[0], names.get(name, name), ends[1]))
    return list(dict.fromkeys(found))


def read_scene_graphs(source: str) -> Iterator[Scene]:
    """From a folder, or from one `relationships*.json` with its `obj_boxes*.json` beside it."""
    path, boxes = Path(source), dict[str, Any]()
    for file in sorted((path if path.is_dir() else path.parent).glob("obj_boxes*.json")):
        if not isinstance(content := read_document(file, MOST_BYTES), dict):
            raise SceneKitError(f"{file}: should map each scan to its boxes")
        boxes |= content
    if not boxes:
        raise SceneKitError(f"{source}: these graphs have no boxes; put their obj_boxes*.json in the same folder")
    entries = read_graph_entries(graph_files(path))
    named = {(str(e.get("scan")), str(e.get("split"))) if isinstance(e, dict) else k: e for k, e in enumerate(entries)}
    return read_all(source, named.values(), partial(_scene, boxes), "graph")


def _scene(all_boxes: Mapping[str, Any], entry: Any, skipped: Counter[str]) -> Scene:
    if (own := all_boxes.get(entry["scan"])) is None:
        raise Unusable("graphs with no boxes", f"the scan {entry['scan']} has no boxes")
    is_front, categories, rows = "scene_center" in own, {}, []
    for name, label in entry["objects"].items():
        try:
            box = _front_box(own[name], own["scene_center"]) if is_front else _scan_box(own[name])
            sound = np.isfinite(box).all() and box[3:6].min() >= 0 and 0 < box[3:6].max() <= MAX_SPAN / 2
        except (KeyError, TypeError, ValueError):
            sound = False
        if not (sound and isinstance(label, str) and label.strip()):
            skipped["objects with no usable box"] += 1
            continue
        categories[name] = ATISS_CLASSES.get(label, label) if is_front else normalised_name(label)
        rows.append(box)
    if not rows:
        raise SceneKitError(f"the scan {entry['scan']} has no usable box")
    boxes = np.array(rows)
    if not is_front:
        # Scans are not recentred. The floor's middle, or else the lowest bottom, becomes z = 0.
        floors = [name in STRUCTURE and STRUCTURE[name].role == "floor" for name in categories.values()]
        boxes[:, bx.Z] -= boxes[floors, bx.Z].min() if any(floors) else bx.bottoms(boxes).min()
    kind = room_type_named(entry["scan"]) if is_front else None
    return Scene(
        id=entry["scan"] + (f"/{entry['split']}" if "split" in entry else ""),
        room=bounding_room(boxes).model_copy(update={"type": kind}),
        objects=tuple(
            Piece(id=k, category=categories[k], **placement(box)) for k, box in zip(categories, boxes, strict=True)
        ),
        relations=tuple(relations_of(entry, set(categories), skipped, _SG_FRONT if is_front else _3DSSG)),
    )


def _scan_box(entry: Any) -> np.ndarray:
    """Its front is its own +x once `direction` is applied, and ours is -y: a quarter turn more."""
    sx, sy, sz, x, y, z, degrees = map(float, entry["param7"])
    turns = entry.get("direction") - 1 if entry.get("direction") in (2, 3, 4) else 0
    return bx.quarter_turned(np.array([x, y, z, sx, sy, sz, np.radians(degrees)]), turns + 1)


def _front_box(entry: Any, centre: Any) -> np.ndarray:
    width, height, depth, x, y, z, yaw = map(float, entry["param7"])
    return np.array([centre[2] - z, centre[0] - x, y - centre[1] + height / 2, width, depth, height, yaw - np.pi / 2])
