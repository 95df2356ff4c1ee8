"""Splitting scenes by house, and serving them in batches."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from scenekit.layout import seeded
from scenekit.scene import Scene
from scenekit.training.network import Network

_SPLIT, _EPOCH, _VARIANT = range(3)
_POOL = 8
"""Batches that are drawn together and sorted by size, so that each is padded little."""
_MOST_VALIDATION = 512
_MOST_KEPT = 50_000


def house_of(scene: Scene) -> str:
    """Rooms of one house share an id's start: a UUID, or else all before the last `/` or `_`.

    An ending that is only a number, as in `room_12`, counts rooms and does not name a house.
    """
    found = re.match(r"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})|(.+)/|(.+)_(?!\d+$)[^_]+$", scene.id)
    return next(filter(None, found.groups())) if found else scene.id


def split_by_house(scenes: Sequence[Scene], share: float, seed: int) -> tuple[list[Scene], list[Scene]]:
    """Training and validation rooms, with no house in both. Too few houses to spare one are split by room."""
    houses = defaultdict(list)
    for index, scene in enumerate(scenes):
        houses[house_of(scene)].append(index)
    groups = list(houses.values())
    if min(map(len, groups)) > len(scenes) * max(0.4, share):
        groups = [[index] for index in range(len(scenes))]
    if len(groups) == 1:
        return list(scenes), list(scenes)
    held: set[int] = set()
    for group in seeded(seed, _SPLIT).permutation(len(groups)):
        if len(held) >= min(share * len(scenes), _MOST_VALIDATION):
            break
        if len(held) + len(groups[group]) <= min(len(scenes) * max(0.5, share), len(scenes) - 1):
            held.update(groups[group])
    return [s for i, s in enumerate(scenes) if i not in held], [s for i, s in enumerate(scenes) if i in held]


def fingerprint(*sets: Sequence[Scene]) -> str:
    digest = hashlib.sha256()
    for scenes in sets:
        for scene in scenes:
            digest.update(scene.model_dump_json(include={"id", "room", "relations"}).encode() + scene.boxes.tobytes())
            digest.update(b"".join(p.shape.model_dump_json().encode() for p in scene.objects if p.shape))
            digest.update(" ".join(piece.category for piece in scene.objects).encode())
        digest.update(b"\n")
    return digest.hexdigest()[:16]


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

    def at(self, step: int) -> list[Any]:
        epoch, place = divmod(step, len(self.scenes) // self.size)
        variants = self.network.config.variants
        return [self._example(index, (epoch + index) % variants) for index in self._epoch(epoch)[place].tolist()]

    def all(self) -> list[list[Any]]:
        """Every scene once, as it is."""
        order = np.argsort(self.sizes, kind="stable").tolist()
        return [[self._example(i, 0) for i in order[k : k + self.size]] for k in range(0, len(order), self.size)]
