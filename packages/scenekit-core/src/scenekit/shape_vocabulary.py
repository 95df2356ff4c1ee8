"""The categories and part labels of a data set of shapes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np
from pydantic import Field

from scenekit.scene import Extent, Part, Piece, Scene
from scenekit.validation import Model

MOST_LEAVES = 200


class SizeRange(Model):
    smallest: tuple[Extent, Extent, Extent]
    largest: tuple[Extent, Extent, Extent]


class ShapeVocabulary(Model):
    """A part's class is its label under its parent's, as `base/leg`; a root's is its category."""

    categories: dict[str, SizeRange] = Field(min_length=1)
    children: dict[str, tuple[str, ...]]
    """For each class of parent, the classes of its children."""
    has_meshes: bool

    @classmethod
    def of(cls, scenes: Iterable[Scene]) -> "ShapeVocabulary | None":
        """None if no piece has a part tree."""
        sizes, children, has_meshes = defaultdict(list), defaultdict(set), False
        for piece, root in shaped_pieces(scenes):
            sizes[piece.category].append(piece.size)
            has_meshes |= any(leaf.mesh for leaf in root.leaves())
            for parent, child in _links(piece.category, root):
                children[parent].add(child)
        if not sizes:
            return None
        categories = {
            name: SizeRange(smallest=np.min(each, axis=0).tolist(), largest=np.max(each, axis=0).tolist())
            for name, each in sorted(sizes.items())
        }
        return cls(
            categories=categories,
            children={k: tuple(sorted(v)) for k, v in sorted(children.items())},
            has_meshes=has_meshes,
        )

    def covers(self, category: str, root: Part) -> bool:
        """Whether a tree has only known parts under known parents, and is not too large."""
        known = all(child in self.children.get(parent, ()) for parent, child in _links(category, root))
        return known and category in self.categories and sum(1 for _ in root.leaves()) <= MOST_LEAVES

    @cached_property
    def classes(self) -> dict[str, int]:
        """Each class's index. The categories come first."""
        parts = sorted({name for names in self.children.values() for name in names})
        return {name: index for index, name in enumerate(dict.fromkeys([*self.categories, *parts]))}


def class_name(parent_label: str, part: Part) -> str:
    return f"{parent_label}/{part.label}"


def _links(category: str, root: Part) -> Iterator[tuple[str, str]]:
    """The class of each part's parent, and its own."""
    pending = [(category, category, root.children or (root,))]
    for name, label, children in pending:
        for child in children:
            yield name, class_name(label, child)
            pending.append((class_name(label, child), child.label, child.children))


def shaped_pieces(scenes: Iterable[Scene]) -> Iterator[tuple[Piece, Part]]:
    return ((piece, piece.shape.parts) for scene in scenes for piece in scene.objects if piece.shape)
