"""3RScan's labelled meshes as scenes with boxes and shapes (Graph-to-3D, section 3 and appendix A.1)."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import Float

from scenekit.datasets.recognition import SCAN_LABELS, SCAN_MESH, graph_files
from scenekit.datasets.scene_graphs import MOST_BYTES, read_graph_entries, relations_of
from scenekit.datasets.tally import read_all
from scenekit.documents import read_document
from scenekit.enclosing import bounding_room
from scenekit.errors import SceneKitError
from scenekit.geometry import boxes as bx
from scenekit.geometry.meshes import Mesh
from scenekit.part_trees import leaf_part
from scenekit.scene import Part, Piece, Relation, Scene, Shape, placement

Cloud = Float[np.ndarray, "points 3"]

# RIO27 classes. The paper's third group had its fronts marked by hand; here its tallest side is its back.
_FLOOR = 2
_OPEN_BACKED = {3, 11, 13, 14, 16, 18, 21, 24, 27}
_HIGH_BACKED = {4, 5, 6, 22, 23}
_SUPPORTS = ("standing_on", "lying_on", "supported_by")
_FLYING = 0.1


def smallest_box(points: Cloud) -> Float[np.ndarray, " 7"]:
    """The upright box of least footprint, searched in steps of one degree."""
    angles = np.radians(np.arange(90))
    local = bx.turned(points[:, None, :2], -angles)
    low, high = local.min(axis=0), local.max(axis=0)
    best = (high - low).prod(axis=1).argmin()
    centre, bottom, top = bx.turned((low + high)[best] / 2, angles[best]), points[:, 2].min(), points[:, 2].max()
    return np.array([*centre, (bottom + top) / 2, *(high - low)[best], top - bottom, angles[best]])


def with_front(box: np.ndarray, points: Cloud, kind: int) -> np.ndarray:
    """The same box, facing the way that its RIO27 class suggests."""
    turns = np.array([bx.quarter_turned(box, k) for k in range(4)])
    ahead = -bx.points_in_frame(turns[:, None], points[:, :2])[..., 1] / np.maximum(turns[:, bx.DEPTH, None], 1e-6)
    if kind in _HIGH_BACKED:
        return turns[ahead[:, points[:, 2] >= box[bx.Z] + 0.3 * box[bx.HEIGHT]].mean(axis=1).argmin()]
    # The long side is the front; where the back was against a wall and never scanned, the mass leans forward.
    wide = turns[:, bx.WIDTH] >= turns[:, bx.DEPTH]
    return turns[(wide * 10 + ahead.mean(axis=1) * (kind in _OPEN_BACKED)).argmax()]


def level_under(box: np.ndarray, support: Cloud) -> float:
    """The height under a box of the plane that RANSAC fits to the support's nearby points."""
    near = support[np.argsort(bx.point_distances(box, support[:, :2]), stable=True)[:400]]
    design = np.column_stack([near[:, :2] - box[:2], np.ones(len(near))])
    trios = np.random.default_rng(0).integers(len(near), size=(64, 3))
    planes = (np.linalg.pinv(design[trios]) @ near[trios, 2:])[..., 0]
    inliers = np.abs(planes @ design.T - near[:, 2]) < 0.02
    best = inliers[(inliers.sum(axis=1) * (np.abs(planes[:, :2]).max(axis=1) < 0.2)).argmax()]
    return float(np.linalg.lstsq(design[best], near[best, 2])[0][2] if best.sum() > 3 else np.median(near[:, 2]))


def read_scans(source: str) -> Iterator[Scene]:
    """A scan's folder, or a folder of them. `3RScan.json` aligns rescans, and 3DSSG's graphs give the relations."""
    folder = Path(source).resolve()
    alone = (folder / SCAN_MESH).is_file()
    root, transforms, graphs = folder.parent if alone else folder, {}, defaultdict(list)
    if (root / "3RScan.json").is_file():
        try:
            rescans = (each for scan in read_document(root / "3RScan.json", MOST_BYTES) for each in scan["scans"])
            transforms = {e["reference"]: np.reshape(e["transform"], (4, 4)) for e in rescans if "transform" in e}
        except (KeyError, TypeError, ValueError):
            raise SceneKitError(f"{root / '3RScan.json'}: is not 3RScan's list of scans and their rescans") from None
    homes = [root, *(home for parent in (root, root.parent) for home in parent.glob("3[dD][sS][sS][gG]"))]
    for entry in read_graph_entries([file for home in homes for file in graph_files(home)]):
        if isinstance(entry, dict):
            graphs[str(entry.get("scan"))].append(entry)
    folders = [folder] if alone else sorted(f for f in folder.iterdir() if f.is_dir() and f not in homes)
    return read_all(source, folders, partial(_scan, transforms, graphs), "scan")


def _instances(folder: Path) -> tuple[Cloud, np.ndarray, np.ndarray, np.ndarray]:
    """Vertices and faces, and each vertex's instance and RIO27 class."""
    from trimesh.exchange.ply import load_ply

    try:
        with (folder / SCAN_MESH).open("rb") as file:
            loaded = load_ply(file, skip_materials=True)
        fields = loaded["metadata"]["_ply_raw"]["vertex"]["data"]
        labels = (np.ravel(fields[name]).astype(int) for name in ("objectId", "RIO27"))
        return np.asarray(loaded["vertices"], dtype=float), np.asarray(loaded["faces"]), next(labels), next(labels)
    except Exception:  # trimesh has no error type of its own for a broken file
        raise SceneKitError(f"{folder / SCAN_MESH}: is missing, or is not a mesh with instance labels") from None


def _scan(
    transforms: Mapping[str, np.ndarray], graphs: Mapping[str, Sequence[Any]], folder: Path, skipped: Counter[str]
) -> Scene:
    labels = {str(group["id"]): group["label"] for group in read_document(folder / SCAN_LABELS)["segGroups"]}
    vertices, faces, instance, kinds = _instances(folder)
    if folder.name in transforms:
        vertices = vertices @ transforms[folder.name][:3, :3] + transforms[folder.name][3, :3]
    vertices[:, 2] -= np.median(vertices[kinds == _FLOOR, 2]) if (kinds == _FLOOR).any() else vertices[:, 2].min()
    clouds, solids, boxes, kind_of = {}, {}, {}, {}
    for name in labels:
        own = instance == int(name)
        if not own[faces].all(axis=1).any():
            skipped["empty instances"] += 1
            continue
        clouds[name], kind_of[name] = vertices[own], int(np.bincount(kinds[own]).argmax())
        solids[name] = (np.cumsum(own) - 1)[faces[own[faces].all(axis=1)]]
        boxes[name] = with_front(smallest_box(clouds[name]), clouds[name], kind_of[name])
    relations: list[Relation] = [
        r for entry in graphs.get(folder.name, ()) for r in relations_of(entry, set(boxes), skipped)
    ]
    for name, predicate, host in relations:
        if predicate in _SUPPORTS:
            box = boxes[name]
            level = level_under(box, clouds[host]) if kind_of[host] == _FLOOR else bx.tops(boxes[host])
            if (gap := bx.bottoms(box) - level) > _FLYING:
                box[[bx.Z, bx.HEIGHT]] += -gap / 2, gap
    meshes, pieces = dict[str, Mesh](), []
    for name, box in boxes.items():
        local = np.column_stack([bx.points_in_frame(box, clouds[name][:, :2]), clouds[name][:, 2] - box[bx.Z]])
        place, leaf = placement(box), leaf_part("scan", Mesh(local, solids[name]), meshes)
        root = Part(label=labels[name], center=(0, 0, 0), size=place["size"], children=(leaf,))
        pieces.append(Piece(id=name, category=labels[name], shape=Shape(backend="3rscan", parts=root), **place))
    room = bounding_room(np.array(list(boxes.values())))
    return Scene(
        id=folder.name, room=room, objects=tuple(pieces), relations=tuple(dict.fromkeys(relations))
    ).with_meshes(meshes)
