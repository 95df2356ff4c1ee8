"""A folder of 3D models, with a folder for each category, as a data set of shapes."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from scenekit.datasets.recognition import model_files
from scenekit.datasets.shape_sets import Z_UP
from scenekit.datasets.tally import read_all
from scenekit.errors import SceneKitError
from scenekit.geometry.meshes import Mesh
from scenekit.part_trees import leaf_part, parent_part, shape_scene
from scenekit.room import normalised_name
from scenekit.scene import Scene

_UNITS = np.array([1.0, 0.01, 0.001])


def read_models(source: str) -> Iterator[Scene]:
    """Models are y up and face +z, as in glTF; in metres, centimetres or millimetres."""
    return read_all(source, model_files(Path(source)), partial(_model, Path(source)), "model")


def _model(folder: Path, file: Path, skipped: Counter[str]) -> Scene:
    import trimesh

    try:
        parts = [
            part for part in trimesh.load_scene(file).dump() if isinstance(part, trimesh.Trimesh) and part.area > 0
        ]
        colors = [_color(part.visual) for part in parts]
    except Exception:  # trimesh has no error type of its own for a broken file
        parts = []
    if not parts:
        raise SceneKitError(f"{file} holds no mesh that can be read")
    points = np.concatenate([part.vertices for part in parts]) @ Z_UP.T
    low, high = points.min(axis=0), points.max(axis=0)
    unit = _UNITS[np.abs(np.log(_UNITS * (high - low).max())).argmin()]
    meshes, category = dict[str, Mesh](), normalised_name(file.relative_to(folder).parts[0])
    leaves = [
        leaf_part(
            "part", Mesh((part.vertices @ Z_UP.T - (low + high) / 2) * unit, np.array(part.faces)), meshes, color=color
        )
        for part, color in zip(parts, colors, strict=True)
    ]
    return shape_scene(file.relative_to(folder).as_posix(), category, "models", parent_part(category, leaves), meshes)


def _color(visual: object) -> str | None:
    if not getattr(visual, "defined", False):
        return None
    return "#" + bytes(np.uint8(getattr(visual, "material", visual).main_color[:3])).hex()  # type: ignore[attr-defined]
