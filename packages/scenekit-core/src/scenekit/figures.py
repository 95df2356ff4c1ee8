"""What passes between core and a metric: rooms in, figures out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from scenekit.scene import Scene

if TYPE_CHECKING:
    from PIL.Image import Image

T = TypeVar("T")


class Missing(Exception):
    """A metric cannot be computed, for the reason given. It is then marked, and never replaced."""


@dataclass(frozen=True)
class Sample:
    """What a metric is given. `real` and `train` are empty unless the user named them."""

    scenes: Sequence[Scene]
    real: Sequence[Scene] = ()
    train: Sequence[Scene] = ()
    seed: int = 0
    weights: Mapping[str, str] = field(default_factory=dict)
    """The user's folders for learned metrics, by name."""
    memory: dict[Any, Any] = field(default_factory=dict, repr=False)

    def once(self, work: Callable[..., T], scenes: Sequence[Scene], *options: Any) -> T:
        """`work(scenes, *options)`, done once for all the metrics and all the samples that share this memory."""
        if (key := (work, id(scenes), options)) not in self.memory:
            self.memory[key] = scenes, work(scenes, *options)
        return self.memory[key][1]


@dataclass(frozen=True)
class Figure:
    """A statistic of some sets of rooms. `of` takes, for each set, the positions of the rooms to count."""

    of: Callable[..., float]
    sizes: tuple[int, ...]
    samples: int
    """How many cases it rests on."""
    redraws: int = 400
    """How often the bootstrap should work it out again; 0 for no interval."""
    pictures: Mapping[str, "Image"] = field(default_factory=dict)
    """By title."""

    @property
    def value(self) -> float:
        return float(self.of(*map(np.arange, self.sizes)))

    def redrawn(self, rng: np.random.Generator) -> float:
        return float(self.of(*(rng.integers(size, size=size) for size in self.sizes)))


def ratio(totals: ArrayLike, counts: ArrayLike = 1) -> Figure:
    """The sum of each room's total over the sum of each room's count: by default, a mean over rooms."""
    above, below = np.broadcast_arrays(np.asarray(totals, dtype=float), np.asarray(counts, dtype=float))
    return Figure(lambda rows: above[rows].sum() / (below[rows].sum() or np.nan), (len(above),), int(below.sum()))
