"""Pairing a room's pieces with the shapes of a library (SceneHGN, appendix B.1)."""

from collections import defaultdict
from collections.abc import Container, Iterable
from functools import cache

import numpy as np

from scenekit.datasets.shape_sets import STANDS_FOR
from scenekit.part_trees import chamfer, surface_points
from scenekit.scene import Piece, Scene

_SHORTLIST, _POINTS = 12, 512
_PLAIN_WORDS = {
    "bed": "double_bed",
    "couch": "sofa",
    "couch_table": "coffee_table",
    "table": "dining_table",
    "bookshelf": "bookcase",
    "commode": "dresser",
    "cupboard": "cabinet",
    "kitchen_cabinet": "cabinet",
    "bath_cabinet": "cabinet",
    "ottoman": "stool",
    "lamp": "table_lamp",
    "monitor": "tv",
}
_PLAIN_WORD_FOR = {ours: word for word, ours in _PLAIN_WORDS.items()}


def stand_in(category: str, known: Container[str]) -> str | None:
    """The category itself if it is known, or else another name for its kind: ours, a plain word, or PartNet's."""
    ours = _PLAIN_WORDS.get(category, category)
    return next(
        (name for name in (category, ours, _PLAIN_WORD_FOR.get(ours), STANDS_FOR.get(ours)) if name and name in known),
        None,
    )


def _in_unit_sphere(scene: Scene, piece: Piece) -> np.ndarray:
    assert piece.shape
    root = piece.shape.parts
    points = (surface_points(root, scene.meshes, _POINTS) - root.center) * np.divide(piece.size, root.size)
    return points / np.linalg.norm(points, axis=1).max()


class ShapeLibrary:
    def __init__(self, scenes: Iterable[Scene]) -> None:
        self.shapes = [(scene, piece) for scene in scenes for piece in scene.objects if piece.shape]
        self.by_category: dict[str, list[int]] = defaultdict(list)
        for index, (_, piece) in enumerate(self.shapes):
            self.by_category[piece.category].append(index)
        sizes = np.array([piece.size for _, piece in self.shapes]).reshape(-1, 3)
        self._proportions = sizes / np.linalg.norm(sizes, axis=1, keepdims=True)
        self._points = cache(lambda index: _in_unit_sphere(*self.shapes[index]))

    def matches(self, scene: Scene, piece: Piece) -> list[int]:
        """Positions in `shapes` of the same category, the best first; none if the library lacks it.

        A piece that has a shape gets the one at the least Chamfer distance, each scaled into the unit sphere, among
        those of similar proportions. A bare box gets all of those, since it cannot tell them apart.
        """
        category = stand_in(piece.category, self.by_category)
        if category is None:
            return []
        same = np.array(self.by_category[category])
        unlike = np.linalg.norm(self._proportions[same] - np.divide(piece.size, np.linalg.norm(piece.size)), axis=1)
        similar = same[np.argsort(unlike, stable=True)[:_SHORTLIST]].tolist()
        if piece.shape is None:
            return similar
        points = _in_unit_sphere(scene, piece)
        return [min(similar, key=lambda index: chamfer(points, self._points(index)))]
