"""The order in which pieces are placed, and rooms as lessons in that order."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from jaxtyping import Float, Int

from scenekit.geometry import boxes as bx
from scenekit.geometry.boxes import Boxes
from scenekit.structure.anchors import anchoring
from scenekit.structure.leaders import NO_LEADER, find_leaders
from scenekit.training.room_batches import RoomExample
from scenekit.traits import TraitTable
from scenekit.vocabulary import Vocabulary

_FOLLOWS = 0.55
_WITH_KEPT = 0.25
"""The share of varied lessons in which some pieces already stand."""


@dataclass(frozen=True)
class Lesson:
    room: RoomExample
    anchors: Int[np.ndarray, "pieces 5"]
    kept: int
    """The first so many pieces are given, and not taught."""


def walls_of(room: RoomExample) -> Boxes:
    return room.shell.boxes[: len(room.shell.corners)]


def placing_order(rooms: Sequence[RoomExample], vocabulary: Vocabulary) -> Float[np.ndarray, " classes"]:
    """Each category's turn: by importance, but what nearly always goes by another comes straight after it.

    Otherwise a wardrobe would take the nightstand's place, and a table the TV's.
    """
    traits, roles = vocabulary.trait_table(), [each.role for each in vocabulary.traits.values()]
    last = [
        max(k for k, other in enumerate(roles) if k == own or (role and other == role))
        for own, role in enumerate(roles)
    ]
    led = [Counter[int]() for _ in roles]
    for room in rooms:
        leader = find_leaders(room.boxes, traits[room.category], walls_of(room), room.category[:, None] > room.category)
        for own, other in zip(room.category, leader, strict=True):
            led[own][NO_LEADER if other == NO_LEADER else last[room.category[other]]] += 1
    turns = np.arange(len(roles), dtype=float) + len(roles) * (traits["hangs"] | traits["stands_on"])
    for own, counts in enumerate(led):
        if counts and turns[own] < len(roles) and traits["importance"][own] > 0.4:
            usual, count = counts.most_common(1)[0]
            if usual != NO_LEADER and count > _FOLLOWS * counts.total():
                turns[own] = turns[usual] + 0.5
    turns[traits["watched"]] = turns[traits["watches"]].max(initial=0) + 0.7
    return np.argsort(np.argsort(turns, stable=True)).astype(float)


def images(frames: Boxes, boxes: Boxes) -> Float[np.ndarray, "... 3 7"]:
    """A seat's three mirror images about a table: across from it, beside it, and through the table's middle."""
    local = bx.in_frame(frames, boxes)[..., None, :]
    at_end = np.abs(np.sin(local[..., bx.YAW])) > 0.7
    flips = np.where(at_end[..., None], [(-1, 1), (1, -1), (-1, -1)], [(1, -1), (-1, 1), (-1, -1)])
    yaws = np.pi * (flips[..., 1] < 0) + flips.prod(axis=-1) * local[..., bx.YAW]
    return bx.from_frame(frames[..., None, :], bx.posed(local, local[..., :2] * flips, yaws))


def lesson_of(room: RoomExample, traits: TraitTable, turns: np.ndarray, rng: np.random.Generator | None) -> Lesson:
    count, varied, rng = len(room.category), rng is not None, rng or np.random.default_rng(0)
    kept = rng.random(count) < (rng.uniform(0.1, 0.95) if varied and rng.random() < _WITH_KEPT else 0)
    order = np.lexsort((rng.random(count), turns[room.category], ~kept)).tolist()
    boxes, own = room.boxes, traits[room.category]
    tables, paired = np.flatnonzero(own["knee_room"]), set[int]()
    for place in range(kept.sum(), count if len(tables) else 0):
        seat = order[place]
        others = [k for k in order[place + 1 :] if room.category[k] == room.category[seat]]
        if own["tucks_under"][seat] and others and seat not in paired:
            table = tables[bx.point_distances(boxes[tables], boxes[seat, :2]).argmin()]
            near = np.linalg.norm(images(boxes[table], boxes[seat])[:, None, :2] - boxes[others, :2], axis=-1) < 0.12
            if near.any():
                paired.add(partner := others[np.argwhere(near)[0, 1]])
                order.remove(partner)
                order.insert(place + 1, partner)
    room = replace(room, category=room.category[order], boxes=boxes[order])
    return Lesson(room, anchoring(room.boxes, room.category, traits[room.category], walls_of(room)), int(kept.sum()))
