"""The `retrieval` shape back end: the model of the same category that is nearest in size."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TypeVar

import numpy as np

from scenekit.datasets.tally import read_all
from scenekit.errors import SceneKitError
from scenekit.furniture import BUILDERS, build_furniture
from scenekit.furniture.samples import builtin_shape
from scenekit.geometry.meshes import Mesh
from scenekit.pairing import stand_in
from scenekit.part_trees import shape_scene
from scenekit.scene import Piece, Scene, Shape

_BUILT_IN = 12
"""Models for each category."""

T = TypeVar("T")
Loaded = tuple[Shape, Mapping[str, Mesh]]


@dataclass(frozen=True)
class Model:
    """One of a library's models. Nothing is read until it is needed; either call may raise `SceneKitError`."""

    name: str
    category: str
    size: Callable[[], np.ndarray | None]
    load: Callable[[], Loaded]


def models_in(scenes: Iterable[Scene]) -> Iterator[Model]:
    for scene in scenes:
        for piece in scene.objects:
            if piece.shape:
                yield _in_memory(piece, (piece.shape, scene.meshes))


def _in_memory(piece: Piece, loaded: Loaded) -> Model:
    return Model(piece.id, piece.category, lambda: np.array(piece.size), lambda: loaded)


def as_scenes(source: str, models: Iterable[Model]) -> Iterator[Scene]:
    """A library as a data set of shapes."""

    def read(model: Model, skipped: Counter[str]) -> Scene:
        shape, meshes = model.load()
        scene = shape_scene(model.name[-500:], model.category, shape.backend, shape.parts, meshes)
        return scene.changed(objects=(scene.objects[0].model_copy(update={"shape": shape}),))

    return read_all(source, models, read, "model")


class Catalogue:
    """A model that cannot be read is passed over. A category with none gets a procedural shape, with a note."""

    def __init__(self, models: Iterable[Model]) -> None:
        self.models = defaultdict(list)
        for model in models:
            self.models[model.category].append(model)
        self._sizes, self._loaded = cache(self._measured), lru_cache(256)(lambda model: _or_none(model.load))

    def _measured(self, category: str) -> np.ndarray:
        sizes = (_or_none(model.size) for model in self.models[category])
        return np.array([np.full(3, np.inf) if size is None else size for size in sizes])

    def __call__(self, scene: Scene, rng: np.random.Generator) -> Scene:
        meshes, pieces = dict(scene.meshes) if any(p.shape for p in scene.objects) else {}, list(scene.objects)
        for index, piece in enumerate(pieces):
            if piece.shape is None and (category := stand_in(piece.category, self.models)):
                nearest = np.argsort(np.square(self._sizes(category) - piece.size).sum(axis=1), stable=True)
                if found := next(filter(None, (self._loaded(self.models[category][k]) for k in nearest)), None):
                    shape, own = found
                    meshes |= {leaf.mesh: own[leaf.mesh] for leaf in shape.parts.leaves() if leaf.mesh}
                    pieces[index] = piece.model_copy(
                        update={"shape": shape.model_copy(update={"backend": "retrieval"})}
                    )
        lacking = ", ".join(dict.fromkeys(piece.category for piece in pieces if piece.shape is None))
        notes = (
            (*scene.notes, f"there is no model of {lacking}, so procedural shapes stand in") if lacking else scene.notes
        )
        return build_furniture(scene.changed(objects=tuple(pieces), notes=notes).with_meshes(meshes), rng)


def _or_none(read: Callable[[], T]) -> T | None:
    try:
        return read()
    except (SceneKitError, ValueError, OSError):
        return None


@cache
def _built_in(category: str) -> list[Model]:
    return list(
        models_in(builtin_shape(0, list(BUILDERS).index(category) + k * len(BUILDERS)) for k in range(_BUILT_IN))
    )


def retrieve(scene: Scene, rng: np.random.Generator) -> Scene:
    """From the built-in furniture."""
    categories = {stand_in(piece.category, BUILDERS) for piece in scene.objects if piece.shape is None}
    return Catalogue(model for name in categories if name for model in _built_in(name))(scene, rng)
