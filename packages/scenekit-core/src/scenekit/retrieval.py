"""The `retrieval` shape back end: the model of the same category that is nearest in size."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache

import numpy as np

from scenekit.furniture import BUILDERS, build_furniture
from scenekit.furniture.samples import builtin_shape
from scenekit.pairing import stand_in
from scenekit.scene import Scene

_BUILT_IN = 12
"""Models for each category."""


class Catalogue:
    """The shaped pieces of any scenes. A category that it lacks gets a procedural shape, with a note."""

    def __init__(self, scenes: Iterable[Scene]) -> None:
        self.models = defaultdict(list)
        for scene in scenes:
            for piece in scene.objects:
                if piece.shape:
                    self.models[piece.category].append((piece.size, piece.shape, scene.meshes))

    def __call__(self, scene: Scene, rng: np.random.Generator) -> Scene:
        meshes, pieces = dict(scene.meshes) if any(p.shape for p in scene.objects) else {}, list(scene.objects)
        for index, piece in enumerate(pieces):
            if piece.shape is None and (category := stand_in(piece.category, self.models)):
                sizes = np.array([size for size, *_ in self.models[category]])
                _, shape, own = self.models[category][np.square(sizes - piece.size).sum(axis=1).argmin()]
                meshes |= {leaf.mesh: own[leaf.mesh] for leaf in shape.parts.leaves() if leaf.mesh}
                pieces[index] = piece.model_copy(update={"shape": shape.model_copy(update={"backend": "retrieval"})})
        lacking = ", ".join(dict.fromkeys(piece.category for piece in pieces if piece.shape is None))
        notes = (
            (*scene.notes, f"there is no model of {lacking}, so procedural shapes stand in") if lacking else scene.notes
        )
        return build_furniture(scene.changed(objects=tuple(pieces), notes=notes).with_meshes(meshes), rng)


@cache
def _built_in(category: str) -> list[Scene]:
    return [builtin_shape(0, list(BUILDERS).index(category) + k * len(BUILDERS)) for k in range(_BUILT_IN)]


def retrieve(scene: Scene, rng: np.random.Generator) -> Scene:
    """From the built-in furniture."""
    categories = {stand_in(piece.category, BUILDERS) for piece in scene.objects if piece.shape is None}
    return Catalogue(model for name in categories if name for model in _built_in(name))(scene, rng)
