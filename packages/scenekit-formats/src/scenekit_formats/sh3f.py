"""Sweet Home 3D's furniture libraries, to retrieve from."""

import io
import posixpath
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from jproperties import Properties, PropertyError

from scenekit.datasets.models import shape_of
from scenekit.errors import SceneKitError
from scenekit.naming import category_named
from scenekit.retrieval import Model
from scenekit_formats.archives import member

_CATALOGUE = "PluginFurnitureCatalog.properties"


def library(source: str) -> Iterator[Model]:
    """One `.sh3f`, or a folder of them: the models whose names say that they are furniture of a kind that we know."""
    for path in sorted(Path(source).glob("*.sh3f")) if Path(source).is_dir() else [Path(source)]:
        properties, entries = Properties(), defaultdict[str, dict[str, str]](dict)
        try:
            properties.load(member(path, _CATALOGUE) or b"", "iso-8859-1")
        except PropertyError:
            raise SceneKitError(f"{path}: its {_CATALOGUE} is damaged") from None
        for key, value in properties.properties.items():
            entries[key.partition("#")[2]][key.partition("#")[0]] = value
        for entry in entries.values():
            try:
                size = np.array([float(entry[side]) for side in ("width", "depth", "height")]) / 100
                turn = np.array(entry.get("modelRotation", "1 0 0 0 1 0 0 0 1").split(), dtype=float).reshape(3, 3)
                name, file = entry["name"], entry["model"].lstrip("/")
            except (KeyError, ValueError):
                continue
            if (category := category_named(name)) and entry.get("doorOrWindow") != "true":
                terms = entry.get("license") or entries[""].get("license")
                credit = "; ".join(filter(None, (f"{name} by {entry.get('creator', 'an unnamed author')}", terms)))[
                    :500
                ]
                load = partial(
                    shape_of, partial(_scene, path, file), f"{path}: {file}", category, credit, turn=turn, size=size
                )
                yield Model(f"{path.stem}/{name}", category, size.copy, load)


def _scene(path: Path, file: str) -> Any:
    import trimesh

    class Beside(trimesh.resolvers.ZipResolver):
        def get(self, name: str) -> bytes:
            if (
                content := member(path, posixpath.normpath(posixpath.join(posixpath.dirname(file), name.strip())))
            ) is None:
                raise KeyError(name)
            return content

    return trimesh.load_scene(io.BytesIO(member(path, file) or b""), posixpath.splitext(file)[1][1:], Beside({}))
