"""Serving scenes in batches."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from scenekit.layout import seeded
from scenekit.scene import Scene
from scenekit.training.network import Network

_EPOCH, _VARIANT = 1, 2
_POOL = 8
"""Batches that are drawn together and sorted by size, so that each is padded little."""
_MOST_KEPT = 50_000


class Batches:
    """A step's batch depends on the seed and the step alone, so a resumed run sees what an unbroken one would."""

    def __init__(self, network: Network, scenes: Sequence[Scene], seed: int) -> None:
        self.network, self.scenes, self.seed = network, scenes, seed
        self.size = min(network.config.batch_size, len(scenes))
        self.sizes = np.array([len(scene.objects) + len(scene.room.floor) / 2 for scene in scenes])
        self._example = lru_cache(_MOST_KEPT)(self._prepared)
        self._epoch = lru_cache(1)(self._shuffled)

    def _prepared(self, index: int, variant: int) -> Any:
        return self.network.prepare(
            self.scenes[index], seeded(self.seed, _VARIANT, index, variant) if variant else None
        )

    def _shuffled(self, epoch: int) -> np.ndarray:
        rng = seeded(self.seed, _EPOCH, epoch)
        order = rng.permutation(len(self.scenes))[: len(self.scenes) // self.size * self.size]
        order = order[np.lexsort((self.sizes[order], np.arange(len(order)) // (_POOL * self.size)))]
        return rng.permutation(order.reshape(-1, self.size))

    def at(self, step: int, part: slice = slice(None)) -> list[Any]:
        epoch, place = divmod(step, len(self.scenes) // self.size)
        variants = self.network.config.variants
        return [self._example(index, (epoch + index) % variants) for index in self._epoch(epoch)[place, part].tolist()]

    def all(self) -> list[list[Any]]:
        """Every scene once, as it is."""
        order = np.argsort(self.sizes, kind="stable").tolist()
        return [[self._example(i, 0) for i in order[k : k + self.size]] for k in range(0, len(order), self.size)]
