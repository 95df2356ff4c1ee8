"""What passes between core and a method: a request in, a layout out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from jaxtyping import Float

from scenekit.room import Room
from scenekit.scene import Graph, Piece, Scene


@dataclass(frozen=True)
class Wanted:
    category: str
    size: tuple[float, float, float] | None = None


@dataclass(frozen=True)
class Brief:
    """What the user asks for, beyond the pieces that are given and a graph's nodes."""

    wanted: tuple[Wanted, ...] = ()
    """One for each piece."""
    without: frozenset[str] = frozenset()
    """Categories of which the method is to add none by its own choice."""
    fullness: float = 0.5
    more: int | None = None
    """The most pieces that the method may add by its own choice."""


@dataclass(frozen=True)
class Request:
    """One room to furnish. All of its randomness must come from `rng`, so that batching cannot change it."""

    room: Room
    rng: np.random.Generator
    given: tuple[Piece, ...] = ()
    """What already stands there."""
    graph: Graph | None = None
    """The pieces to place, and their relations. A layout names them by id, and leaves out those that are `given`."""
    before: Scene | None = None
    """For a manipulation, the scene with its graph as they were."""
    sizes: Mapping[str, tuple[float, float, float]] = field(default_factory=dict)
    """Sizes that nodes must have."""
    brief: Brief = field(default_factory=Brief)
    attempt: int = 0
    """How often this room has been drawn before."""
    spread: float = 0.5
    """From 0 to 1, and far apart for options on one plan. A method may use it for its first choice."""


@dataclass(frozen=True)
class Layout:
    """Pieces as boxes, in the room's own coordinates."""

    categories: list[str]
    boxes: Float[np.ndarray, "pieces 7"]
    ids: Sequence[str | None] | None = None
    """Where one is left out, pieces are numbered within their categories."""
    hints: list[object] | None = None
    """For each piece, whatever the method wants handed back to it when it makes the shapes."""

    def only(self, rows: Sequence[int]) -> "Layout":
        ids, hints = self.ids and [self.ids[row] for row in rows], self.hints and [self.hints[row] for row in rows]
        return Layout([self.categories[row] for row in rows], self.boxes[list(rows)], ids, hints)


@dataclass(frozen=True)
class Edits:
    """Checked changes to a scene, by piece id."""

    boxes: Mapping[str, Float[np.ndarray, " 7"]] = field(default_factory=dict)
    parts: Mapping[str, Mapping[str, Float[np.ndarray, " 3"]]] = field(default_factory=dict)
    """New sizes, by the part's path in the piece."""
    shapes: Mapping[str, str | None] = field(default_factory=dict)
    """The piece whose shape to take, or None for a new one."""


def seeded(seed: int, *path: int) -> np.random.Generator:
    """An independent generator for each path under a seed, such as a room's index and then an attempt's."""
    return np.random.default_rng(np.random.SeedSequence(seed % 2**64, spawn_key=path))
