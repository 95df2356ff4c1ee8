"""Rooms of 3D-FRONT as others prepared them: SSR-3DFRONT, and ATISS's preprocessed folders."""

import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from scenekit.datasets.front import floor_from, upright_box
from scenekit.datasets.future import future, future_beside
from scenekit.datasets.recognition import ATISS_BOXES, json_files
from scenekit.datasets.scene_graphs import ATISS_CLASSES, MOST_BYTES
from scenekit.datasets.shape_sets import Z_UP
from scenekit.datasets.tally import read_all
from scenekit.documents import read_document
from scenekit.drawings import floor_of
from scenekit.errors import SceneKitError
from scenekit.geometry import boxes as bx
from scenekit.naming import room_type_named
from scenekit.room import Room
from scenekit.scene import Scene, pieces_from
from scenekit.traits import KNOWN

_THINNEST = 0.01


def read_ssr(source: str, models: str | None = None) -> Iterator[Scene]:
    return read_all(source, json_files(Path(source)), partial(_ssr_room, future_beside(Path(source), models)), "room")


def _ssr_room(models: Path, path: Path, skipped: Counter[str]) -> Scene:
    data, names, boxes = read_document(path), [], []
    for entry in data["objects"]:
        size = np.array(entry["size"], dtype=float)[[0, 2, 1]]
        box = upright_box(entry["pos"], entry["rot"], size.clip(_THINNEST))
        if box is None or not np.isfinite(box).all():
            skipped["pieces that are tilted, or have no usable size or place"] += 1
            continue
        skipped["mended: extents of 0"] += bool(size.min() <= 0)
        name = future(models).category(entry["jid"][:36])
        # 3D-FUTURE has no category for plants, but the description tells.
        is_plant = not future(models).labels.get(entry["jid"][:36]) and re.search(
            r"\b(plant|tree\b|foliage|bonsai)", entry.get("desc", ""), re.I
        )
        names.append("plant" if is_plant else name)
        boxes.append(box)
    floor = (np.array(data["bounds_bottom"], dtype=float) @ Z_UP.T)[:, :2] + 0.0
    kind = room_type_named(data["room_id"]) or room_type_named(data["room_type"])
    room = Room(type=kind, floor=floor.tolist(), height=max(corner[1] for corner in data["bounds_top"]))
    return Scene(
        id=f"{path.stem[:36]}_{data['room_id']}", room=room, objects=pieces_from(names, np.reshape(boxes, (-1, 7)))
    )


def read_atiss(source: str) -> Iterator[Scene]:
    """A room's folder, or the folder of them; the classes' names are in the `dataset_stats.txt` beside the rooms."""
    path = Path(source).resolve()
    alone = (path / ATISS_BOXES).is_file()
    stats = (path.parent if alone else path) / "dataset_stats.txt"
    data = read_document(stats) if stats.is_file() else None
    if not isinstance(data, dict) or not isinstance(classes := data.get("class_labels"), list):
        raise SceneKitError(f"{stats}: is missing or has no class_labels, so the classes have no names")
    folders = [path] if alone else sorted(each for each in path.iterdir() if each.is_dir())
    return read_all(
        source, folders, partial(_atiss_room, [ATISS_CLASSES.get(name, name) for name in map(str, classes)]), "room"
    )


def _atiss_room(classes: list[str], folder: Path, skipped: Counter[str]) -> Scene:
    try:
        with zipfile.ZipFile(folder / ATISS_BOXES) as archive:
            if sum(each.file_size for each in archive.infolist()) > MOST_BYTES:
                raise SceneKitError(f"{folder / ATISS_BOXES}: unpacks to more than {MOST_BYTES // 10**6} MB")
        with np.load(folder / ATISS_BOXES, allow_pickle=False) as file:
            keys = (
                "class_labels",
                "translations",
                "sizes",
                "angles",
                "floor_plan_vertices",
                "floor_plan_faces",
                "floor_plan_centroid",
            )
            labels, centres, halves, angles, vertices, faces, middle = (file[key] for key in keys)
    except (OSError, EOFError, zipfile.BadZipFile):
        raise SceneKitError(f"{folder / ATISS_BOXES}: is missing or damaged") from None
    if labels.shape[1] != len(classes):
        raise SceneKitError(f"{folder}: has {labels.shape[1]} classes, but dataset_stats.txt names {len(classes)}")
    names = [classes[index] for index in labels.argmax(axis=1)]
    boxes = np.column_stack([centres @ Z_UP.T, 2 * halves[:, [0, 2, 1]], angles])
    # The files hold no ceiling, but lamps hang from it.
    lamps = [
        top for name, top in zip(names, bx.tops(boxes), strict=True) if name in KNOWN and KNOWN[name].hangs and top > 2
    ]
    floor = floor_of(floor_from(((vertices - middle) @ Z_UP.T)[faces.astype(int)][..., :2]))
    height = round(max(*lamps or [2.6], bx.tops(boxes).max(initial=0)), 3)
    room = Room.model_validate(
        {"type": room_type_named(folder.name.rpartition("_")[2]), "floor": floor, "height": height}
    )
    return Scene(id=folder.name, room=room, objects=pieces_from(names, boxes))
