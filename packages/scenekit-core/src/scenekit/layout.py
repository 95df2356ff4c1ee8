"""What passes between core and a method: a request in, a layout out."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float

from scenekit.room import Room


@dataclass(frozen=True)
class Request:
    """One room to furnish. All of its randomness must come from `rng`, so that batching cannot change it."""

    room: Room
    rng: np.random.Generator


@dataclass(frozen=True)
class Layout:
    """Pieces as boxes, in the room's own coordinates."""

    categories: list[str]
    boxes: Float[np.ndarray, "pieces 7"]


def seeded(seed: int, *path: int) -> np.random.Generator:
    """An independent generator for each path under a seed, such as a room's index and then an attempt's."""
    return np.random.default_rng(np.random.SeedSequence(seed % 2**64, spawn_key=path))
