"""Giving a scene's boxes their shapes, through any back end."""

import zlib
from collections.abc import Callable

from scenekit.layout import seeded
from scenekit.registry import plugins
from scenekit.scene import Scene

DEFAULT = "procedural"
_SHAPES = 2**31


def shape_builder(backend: str | None) -> Callable[[Scene, int, int], Scene]:
    """A function of a scene, a seed and the scene's index, which shapes each piece that has no shape yet."""
    if backend is None or backend == "none":
        return lambda scene, seed, index: scene
    build = plugins().shapes.load(backend)
    return lambda scene, seed, index: build(scene, seeded(seed, index, _SHAPES))


def with_shapes(scene: Scene, backend: str | None = None, seed: int | None = None) -> Scene:
    """The scene with a shape for every piece.

    With no `backend`, pieces keep the shapes that they have, and the others get procedural ones. A named back end
    builds all anew, and `none` removes them. With no `seed`, a generated scene looks as it did when it was generated.
    """
    if backend is not None:
        scene = scene.changed(objects=tuple(p.model_copy(update={"shape": None}) for p in scene.objects)).with_meshes(
            {}
        )
    elif all(piece.shape for piece in scene.objects):
        return scene
    origin = scene.origin
    if seed is None:
        seed = (origin and origin.seed) or 0
    index = origin.index if origin and origin.index is not None else zlib.crc32(scene.id.encode())
    return shape_builder(backend or DEFAULT)(scene, seed, index)
