"""Files of 3D models, and a folder of them with a folder for each category."""

import io
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from scenekit.datasets.recognition import model_files
from scenekit.datasets.shape_sets import Z_UP
from scenekit.errors import SceneKitError
from scenekit.geometry.meshes import Mesh
from scenekit.naming import category_named
from scenekit.part_trees import leaf_part, parent_part
from scenekit.retrieval import Loaded, Model
from scenekit.room import normalised_name
from scenekit.scene import Shape
from scenekit.traits import KNOWN

_UNITS = np.array([1.0, 0.01, 0.001])
_LARGEST_TEXTURE = 1024
_CREDITS = ("credit", "credits", "license", "licence", "attribution")


def library(source: str) -> Iterator[Model]:
    """Models are y up and face +z, as in glTF; in metres, centimetres or millimetres."""
    folder = Path(source)
    for file in model_files(folder):
        own = normalised_name(file.relative_to(folder).parts[0])
        category = own if own in KNOWN else category_named(own) or category_named(own.removesuffix("s")) or own
        load = cache(partial(shape_of_file, file, category, _credit(file, folder)))
        yield Model(file.relative_to(folder).as_posix(), category, partial(_size, load), load)


def _size(load: Callable[[], Loaded]) -> np.ndarray:
    return np.array(load()[0].parts.size)


def _credit(file: Path, folder: Path) -> str | None:
    """From a text file of the model's own name, or else the nearest that is named as credits or as a licence."""
    homes = [parent for parent in file.parents if parent.is_relative_to(folder)]
    general = (each for home in homes for each in sorted(home.iterdir()) if each.stem.lower() in _CREDITS)
    found = next((each for each in (file.with_suffix(".txt"), *general) if each.is_file()), None)
    return (found and " ".join(found.read_text(encoding="utf-8-sig", errors="replace").split())[:500]) or None


def shape_of_file(file: Path, category: str, credit: str | None, texture: Path | None = None) -> Loaded:
    """`texture` serves where the model's own material is missing."""
    return shape_of(
        partial(_loaded, file), str(file), category, credit, texture if texture and texture.is_file() else None
    )


def _loaded(file: Path) -> Any:
    import trimesh

    return trimesh.load_scene(file)


def shape_of(
    load: Callable[[], Any],
    name: str,
    category: str,
    credit: str | None,
    texture: Path | None = None,
    turn: np.ndarray | None = None,
    size: np.ndarray | None = None,
) -> Loaded:
    """From a trimesh scene, after `turn`. It is stretched to `size`, or else put in the unit that suits furniture."""
    import trimesh

    try:
        parts = [part for part in load().dump() if isinstance(part, trimesh.Trimesh) and part.area > 0]
        looks = [_looks(part.visual, texture) for part in parts]
        matrix = Z_UP @ (np.eye(3) if turn is None else turn)
        points = np.concatenate([part.vertices for part in parts]) @ matrix.T
        low, high = points.min(axis=0), points.max(axis=0)
        scale = (
            _UNITS[np.abs(np.log(_UNITS * (high - low).max())).argmin()]
            if size is None
            else size / (high - low).clip(1e-9)
        )
        meshes, leaves = dict[str, Mesh](), []
        for part, (color, uv, image) in zip(parts, looks, strict=True):
            faces = np.array(part.faces)[:, :: 1 if np.linalg.det(matrix) > 0 else -1]
            mesh = Mesh((part.vertices @ matrix.T - (low + high) / 2) * scale, faces, uv, image)
            leaves.append(leaf_part("part", mesh, meshes, color=color))
    except Exception:  # trimesh has no error type of its own for a broken file
        raise SceneKitError(f"{name} holds no mesh that can be read") from None
    return Shape(backend="retrieval", parts=parent_part(category, leaves), credit=credit), meshes


def _looks(visual: Any, spare: Path | None) -> tuple[str | None, np.ndarray | None, bytes | None]:
    """A part's colour; and if it has a texture, its coordinates and the picture as a JPEG."""
    material, uv = getattr(visual, "material", None), getattr(visual, "uv", None)
    image = getattr(material, "image", None) or getattr(material, "baseColorTexture", None)
    # trimesh gives a material that it could not find a grey picture of 2 x 2.
    image = image if image and min(image.size) > 2 else Image.open(spare) if spare else None
    if image and uv is not None and np.isfinite(uv).all():
        image = image.convert("RGB")
        image.thumbnail((_LARGEST_TEXTURE,) * 2)
        image.save(content := io.BytesIO(), "JPEG", quality=88)
        column, row = (np.asarray(uv) % 1 * (np.array(image.size) - 1)).astype(int).T
        return (
            "#" + np.median(np.array(image)[::-1][row, column], axis=0).astype(np.uint8).tobytes().hex(),
            np.array(uv),
            content.getvalue(),
        )
    if not visual.defined or (getattr(material, "image", None) and not image):
        return None, None, None
    return "#" + np.array((material or visual).main_color[:3], dtype=np.uint8).tobytes().hex(), None, None
