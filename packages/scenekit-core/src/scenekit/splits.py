"""Splitting scenes by house, and naming a data set by its contents."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Sequence

from scenekit.layout import seeded
from scenekit.scene import Scene

_SPLIT = 0
_MOST_VALIDATION = 512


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
