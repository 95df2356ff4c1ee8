"""The rooms of a comparison: what the methods learn from, and what they are tested on."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from scenekit.errors import SceneKitError
from scenekit.layout import seeded
from scenekit.scene import Scene
from scenekit.sources import Source, load
from scenekit.splits import split_by_house
from scenekit.traces import Traces, traces_of, unseen

FRESH = 1_000_003
"""The seed of built-in test rooms, which no shipped weights have seen."""


@dataclass(frozen=True)
class Bench:
    train: list[Scene]
    test: list[Scene]
    others: list[Scene]
    """Other real rooms, for the test rooms to be compared with as a method's would be."""
    left_out: dict[str, int]

    @classmethod
    def of(cls, data: Source | None, test: Source | None, learned: Traces, most: int | None) -> "Bench":
        """`learned` are of the rooms that the given run folders were trained on."""
        train = [] if data is None else load(data)
        if test is not None:
            rooms = load(test)
        elif train:
            train, rooms = split_by_house(train, 0.2, 0)
        else:
            rooms = load(f"builtin:{most}:{FRESH}")
        left_out, types = Counter[str](), {scene.room.type for scene in train}
        for cause, keep in (
            ("have no furniture", lambda rooms: [scene for scene in rooms if scene.objects]),
            (
                "are of a type that no training room has",
                lambda rooms: [s for s in rooms if not types or s.room.type in types],
            ),
            (
                "also occur in the training data",
                lambda rooms: unseen(rooms, np.concatenate([traces_of(train), learned])),
            ),
        ):
            left_out[cause] = len(rooms) - len(rooms := keep(rooms))
        if not rooms:
            raise SceneKitError(
                "no test room is left: " + ", ".join(f"{n} {cause}" for cause, n in (+left_out).items())
            )
        rooms, pool = _some(rooms, most), train
        if data is None and test is None:
            pool = load(f"builtin:{len(rooms)}:{FRESH + 1}")
        return cls(train, rooms, _some(pool, len(rooms)), dict(+left_out))


def _some(scenes: list[Scene], most: int | None) -> list[Scene]:
    return [scenes[k] for k in np.sort(seeded(0).permutation(len(scenes))[:most])]
