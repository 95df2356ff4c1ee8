"""StructureNet's JSON: a tree of labelled, oriented boxes with edges, and no meshes."""

import logging
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from scenekit.datasets.shape_sets import Z_UP, category_of, placing
from scenekit.datasets.tally import read_all
from scenekit.documents import read_document
from scenekit.geometry import oriented
from scenekit.part_trees import box_fields, parent_part, shape_scene
from scenekit.scene import EdgeKind, Part, PartEdge, Scene

log = logging.getLogger(__name__)
_EDGES: dict[str, EdgeKind] = {
    "ADJ": "adjacent",
    "TRANS_SYM": "translation",
    "REF_SYM": "reflection",
    "ROT_SYM": "rotation",
}


def read_structurenet(source: str) -> Iterator[Scene]:
    """A file, a folder, or a `.txt` list of ids. Of a folder with a `train.txt`, only those shapes are read."""
    path = Path(source)
    if (path / "train.txt").is_file():
        path /= "train.txt"
        log.warning("%s: reading the shapes in train.txt; name another list, such as test.txt, for the rest", source)
    if path.suffix == ".txt":
        files = [path.with_name(f"{Path(name).name}.json") for name in path.read_text("utf-8-sig", "replace").split()]
    else:
        files = sorted(path.glob("*.json")) if path.is_dir() else [path]
    return read_all(source, files, _shape)


def _box(node: Any) -> np.ndarray:
    centre, size, x, y = np.array(node["box"], dtype=float).reshape(4, 3)
    return oriented.least_turned(Z_UP @ centre, size, Z_UP @ np.column_stack([x, y, np.cross(x, y)]))


def _leaf_boxes(node: Any) -> list[np.ndarray]:
    return [box for child in node["children"] for box in _leaf_boxes(child)] if node.get("children") else [_box(node)]


def _shape(path: Path, skipped: Counter[str]) -> Scene:
    root = read_document(path)
    category, boxes = category_of(root["label"]), np.array(_leaf_boxes(root))
    middle, scale = placing(category, oriented.corners(boxes).reshape(-1, 3))
    boxes[:, :3] -= middle
    boxes[:, :6] *= scale
    remaining = iter(boxes)

    def part(node: Any) -> Part:
        if not node.get("children"):
            return Part.model_validate({"label": node["label"], **box_fields(next(remaining))})
        # Some files list an edge once and some in both directions.
        ends = {
            (_EDGES[e["type"]], min(e["part_a"], e["part_b"]), max(e["part_a"], e["part_b"]))
            for e in node.get("edges", ())
        }
        edges = [PartEdge(kind=kind, between=(a, b)) for kind, a, b in sorted(ends) if a != b]
        return Part.model_validate(
            dict(parent_part(node["label"], list(map(part, node["children"])))) | {"edges": edges}
        )

    tree = part(root)
    return shape_scene(
        path.stem, category, "structurenet", tree if tree.children else parent_part(category, [tree]), {}
    )
