"""Giving a scene's boxes their shapes, through any back end."""

import zlib
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from scenekit.errors import SceneKitError
from scenekit.layout import seeded
from scenekit.methods import Method, load_method, shipped_method
from scenekit.registry import plugins
from scenekit.runs import RECORD, WEIGHTS
from scenekit.scene import Scene
from scenekit.sources import adapter_for, stream

DEFAULT = "procedural"
_SHAPES = 2**31

Shaper = Callable[[Scene, np.random.Generator], Scene]
Backend = str | Path | Method | Shaper | None
"""A back end's name, a run folder that makes shapes, a source of models to retrieve from, or `none`."""


def resolved(backend: str | Path | Method | Shaper) -> str | Method | Shaper:
    """What a path stands for, loaded. All else stays as it is."""
    if not isinstance(backend, str | Path) or backend in ("none", *plugins().shapes.specs):
        return backend
    path = Path(str(backend).removeprefix("retrieval:")).expanduser()
    if (path / RECORD).exists() or (path / WEIGHTS).exists():
        return load_method(path)
    if not path.exists():
        plugins().shapes[str(backend)]
    from scenekit.retrieval import Catalogue, models_in

    adapter = adapter_for(str(path))
    models = plugins().datasets.load(adapter.name)(str(path)) if adapter.is_library else models_in(stream(path))
    if not (catalogue := Catalogue(models)).models:
        raise SceneKitError(f"{path}: is not a run folder, and holds no models to retrieve")
    return catalogue


class ShapeBuilder:
    """Shapes each piece that has none. A method that makes the named back end's shapes itself is used for them."""

    def __init__(self, backend: Backend, method: Method | None = None) -> None:
        shapes = plugins().shapes
        self.function: Shaper | None = None
        self.learned: Method | None = None
        if backend is None or backend == "none":
            return
        if isinstance(backend := resolved(backend), Method):
            self.learned = backend
        elif callable(backend):
            self.function = backend
        elif not shapes[backend].weights:
            self.function = shapes.load(backend)
        else:
            self.learned = method if method and method.shapes == backend else shipped_method(backend)
        if self.learned and not self.learned.vocabulary.shapes:
            raise SceneKitError(f"{backend}: this run makes no shapes; name a back end: {', '.join(shapes.specs)}")
        self.heeds_hints = self.learned is method

    def __call__(self, scene: Scene, hints: Mapping[str, object] | None = None, seed: int | None = None) -> Scene:
        """With no `seed`, a generated scene looks as it did when it was generated."""
        origin = scene.origin
        seed = ((origin and origin.seed) or 0) if seed is None else seed
        rng = seeded(
            seed, origin.index if origin and origin.index is not None else zlib.crc32(scene.id.encode()), _SHAPES
        )
        if self.learned:
            with self.learned.running() as network:
                return network.shaped(scene, rng, (hints or {}) if self.heeds_hints else {})
        return self.function(scene, rng) if self.function else scene


def backend_of(scene: Scene) -> str | None:
    """The installed back end that made the scene's shapes, if there is one."""
    return next((p.shape.backend for p in scene.objects if p.shape and p.shape.backend in plugins().shapes.specs), None)


def with_shapes(scene: Scene, backend: Backend = None, seed: int | None = None) -> Scene:
    """The scene with a shape for every piece.

    With no `backend`, pieces keep the shapes that they have, and the others get ones like them, or procedural ones.
    A named back end builds all anew, and `none` removes them.
    """
    if backend is not None:
        bare = tuple(piece.model_copy(update={"shape": None}) for piece in scene.objects)
        scene = scene.changed(objects=bare).with_meshes({})
    elif all(piece.shape for piece in scene.objects):
        return scene
    return ShapeBuilder(backend or backend_of(scene) or DEFAULT)(scene, seed=seed)
