"""PartNet and PartNet-Mobility: a folder for each shape, with a tree in JSON and OBJ meshes for its leaves."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from scenekit.datasets.recognition import PARTNET_TREES
from scenekit.datasets.shape_sets import Z_UP, category_of, placing
from scenekit.datasets.tally import read_all
from scenekit.documents import read_document
from scenekit.errors import SceneKitError
from scenekit.geometry import oriented
from scenekit.geometry.meshes import Mesh, joined
from scenekit.part_trees import leaf_part, parent_part, shape_scene
from scenekit.scene import Part, Scene


def read_partnet(source: str) -> Iterator[Scene]:
    folder = Path(source)
    alone = any((folder / name).is_file() for name in PARTNET_TREES)
    folders = [folder] if alone else sorted(f for f in folder.iterdir() if f.is_dir() and not f.name.startswith("."))
    return read_all(source, folders, _shape)


def _mesh(path: Path) -> Mesh | None:
    import trimesh

    try:
        loaded = trimesh.load_mesh(path, file_type="obj", skip_materials=True, process=False)
        vertices, faces = np.asarray(loaded.vertices, dtype=float), np.asarray(loaded.faces)
        sound = len(faces) and np.isfinite(vertices).all() and loaded.area > 0
    except Exception:  # trimesh has no error type of its own for a broken file
        return None
    return Mesh(vertices @ Z_UP.T, faces) if sound else None


def _leaves(node: Any) -> Iterator[Any]:
    if not node.get("children"):
        yield node
    for child in node.get("children") or ():
        yield from _leaves(child)


def _shape(folder: Path, skipped: Counter[str]) -> Scene:
    trees = [folder / name for name in PARTNET_TREES if (folder / name).is_file()]
    if not trees:
        raise SceneKitError(f"{folder} has no {PARTNET_TREES[-1]}")
    (root,) = read_document(trees[0])
    files = {path.stem: path for path in sorted([*folder.glob("objs/*.obj"), *folder.glob("textured_objs/*.obj")])}
    # Inner nodes list meshes too, so only leaves count. A mesh that is in no leaf is still part of the shape.
    named = {name for leaf in _leaves(root) for name in leaf.get("objs", ())}
    children = list(root.get("children") or [root]) + [
        {"name": "unlabelled", "objs": [name]} for name in files if name not in named
    ]
    loaded = {name: mesh for name, path in files.items() if (mesh := _mesh(path))}
    skipped.update(
        Counter({"missing meshes": len(named - files.keys()), "broken meshes": len(files) - len(loaded)}) + Counter()
    )

    category = category_of(root["name"])
    middle, scale = placing(category, np.concatenate([mesh.vertices for mesh in loaded.values()]))
    meshes: dict[str, Mesh] = {}

    def part(node: Any) -> Part | None:
        if node.get("children"):
            kept = [each for each in map(part, node["children"]) if each]
            return parent_part(node["name"], kept) if kept else None
        if not (own := [loaded[name] for name in node.get("objs", ()) if name in loaded]):
            return None
        mesh = joined(own)
        mesh = Mesh((mesh.vertices - middle) * scale, mesh.faces)
        return leaf_part(node["name"], mesh, meshes, oriented.fitted(mesh.vertices))

    tree = part({"name": category, "children": children})
    if tree is None:
        raise SceneKitError(f"{folder} has no mesh that can be read")
    return shape_scene(folder.name, category, "partnet", tree, meshes)
