"""How many of a scene's relations its boxes meet: by core's rules, and by two papers' as their code has them.

The papers' rules ignore yaw. After an edit, only the relations that touch a changed piece count.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import product

import numpy as np

from scenekit.figures import Figure, Missing, Sample
from scenekit.geometry import boxes as bx
from scenekit.geometry.boxes import Boxes, Mask, X, Y
from scenekit.relations import NAMES, slack
from scenekit.room import normalised_name
from scenekit.scene import Scene

Rule = Callable[[Boxes, Boxes], Mask]
Columns = Mapping[str, Mapping[str, Rule]]
MODES = ("generation", "change", "addition", "edited")
_CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))


def _volume(boxes: Boxes) -> np.ndarray:
    return boxes[:, 3:6].prod(axis=1)


def shared_volume(a: Boxes, b: Boxes) -> np.ndarray:
    """Of boxes that are not turned, as a share of the smaller."""
    reach = np.minimum((a + b)[:, 3:6] / 2 - np.abs(a - b)[:, :3], np.minimum(a, b)[:, 3:6])
    return reach.clip(0).prod(axis=1) / np.minimum(_volume(a), _volume(b))


def _beyond(axis: int, sign: int, margin: float, overlap: float) -> Rule:
    return lambda a, b: (sign * (a - b)[:, axis] >= margin) & (shared_volume(a, b) <= overlap)


def _in_scan_axes(rule: Rule) -> Rule:
    """3DSSG's unturned box has its depth along x."""
    return lambda a, b: rule(bx.quarter_turned(a, 1), bx.quarter_turned(b, 1))


def _centred(boxes: Boxes) -> Boxes:
    return boxes * (0, 0, 0, 1, 1, 1, 1)


def _corner_gap(a: Boxes, b: Boxes) -> np.ndarray:
    first, second = (each[:, None, :3] + _CORNERS * each[:, None, 3:6] for each in (a, b))
    return np.linalg.norm(first[:, :, None] - second[:, None], axis=-1).min(axis=(1, 2))


def _mirror_gap(a: Boxes, b: Boxes) -> np.ndarray:
    return np.linalg.norm(a[:, None, :2] * [(-1, 1), (1, -1), (-1, -1)] - b[:, None, :2], axis=-1).min(axis=1)


_3DSSG: Columns = {
    "left_right": {name: _in_scan_axes(_beyond(X, s, 0, 0.5)) for name, s in (("left_of", -1), ("right_of", 1))},
    "front_behind": {name: _in_scan_axes(_beyond(Y, s, 0, 0.5)) for name, s in (("in_front_of", -1), ("behind", 1))},
    "size": {
        "bigger_than": lambda a, b: _volume(a) >= _volume(b),
        "smaller_than": lambda a, b: _volume(a) <= _volume(b),
    },
    "height": {
        "taller_than": lambda a, b: bx.tops(a) > bx.tops(b),
        "shorter_than": lambda a, b: bx.tops(a) < bx.tops(b),
    },
    "same": {"same_as": lambda a, b: shared_volume(_centred(a), _centred(b)) >= 0.5},
}
_SG_FRONT: Columns = {
    "left_right": {"left_of": _beyond(X, -1, 0.05, 0.3), "right_of": _beyond(X, 1, 0.05, 0.3)},
    "front_behind": {"in_front_of": _beyond(Y, -1, -0.05, 0.3), "behind": _beyond(Y, 1, -0.05, 0.3)},
    "size": {
        "bigger_than": lambda a, b: _volume(b) <= 0.85 * _volume(a),
        "smaller_than": lambda a, b: _volume(b) >= 1.15 * _volume(a),
    },
    "height": {
        "taller_than": lambda a, b: bx.tops(b) <= 0.9 * bx.tops(a),
        "shorter_than": lambda a, b: bx.tops(b) >= 1.1 * bx.tops(a),
    },
    "standing_on": {"standing_on": lambda a, b: np.abs(bx.bottoms(a) - bx.bottoms(b)) < 0.04},
    "close_by": {"close_by": lambda a, b: _corner_gap(a, b) <= 0.45},
    "symmetrical": {"symmetrical_to": lambda a, b: _mirror_gap(a, b) <= 0.45},
}


def _holds(name: str, a: Boxes, b: Boxes) -> Mask:
    return slack(name, a, b) > 0


def _edges(scenes: Sequence[Scene]) -> tuple[np.ndarray, np.ndarray, np.ndarray, Boxes]:
    """For each relation: its scene, its predicate, the modes that it counts in, and its two boxes."""
    rows, pairs = [], []
    for index, scene in enumerate(scenes):
        boxes, origin = scene.boxes, scene.origin
        if origin and scene.room.walls:
            # SG-FRONT's mirror planes pass through the room's middle, which in its own data is the origin.
            boxes[:, :2] -= np.reshape(scene.room.polygon.bounds, (2, 2)).mean(axis=0)
        place = {piece.id: box for piece, box in zip(scene.objects, boxes, strict=True)}
        edited = bool(origin and (origin.changed or origin.edited))
        for relation in scene.relations:
            modes = (True, False, False, False)
            if origin and edited:
                touched, adds = any(end in origin.changed for end in relation[::2]), bool(origin.added)
                modes = (False, touched and not adds, touched and adds, relation in origin.edited and not adds)
            rows.append((index, normalised_name(relation[1]), modes))
            pairs.append((place[relation[0]], place[relation[2]]))
    scene_of, names, in_modes = map(np.array, zip(*rows, strict=True))
    return scene_of, names, in_modes, np.array(pairs)


def _accuracy(sample: Sample, columns: Columns, pooled: bool) -> dict[str, Figure]:
    """A column is the mean of its predicates and the total the mean of the columns, or if `pooled`, of the edges."""
    scene_of, names, in_modes, pairs = sample.once(_edges, sample.scenes)
    rules = [(column, name, rule) for column, each in columns.items() for name, rule in each.items()]
    met, asked = np.zeros((2, len(MODES), len(sample.scenes), len(rules)))
    for k, (_, name, rule) in enumerate(rules):
        own = names == name
        np.add.at(asked[..., k].T, scene_of[own], in_modes[own])
        np.add.at(met[..., k].T, scene_of[own], in_modes[own] * rule(pairs[own, 0], pairs[own, 1])[:, None])
    members = np.array([[column == own for own, *_ in rules] for column in columns])

    def figure(mode: int, groups: np.ndarray) -> Figure:
        def of(rows: np.ndarray) -> float:
            passed, total = (each[mode, rows].sum(axis=0) for each in (met, asked))
            if pooled:
                return passed.sum() / (total.sum() or np.nan)
            counted = groups & (total > 0)
            means = (counted * passed / total.clip(1)).sum(axis=1) / counted.sum(axis=1).clip(1)
            return means.sum() / (counted.any(axis=1).sum() or np.nan)

        return Figure(of, (len(sample.scenes),), int(asked[mode][:, groups.any(axis=0)].sum()), 200)

    figures = {}
    for index, mode in enumerate(MODES):
        figures[mode] = figure(index, members)
        if not pooled and mode != "edited":
            figures |= {
                f"{mode}.{column}": figure(index, row[None]) for column, row in zip(columns, members, strict=True)
            }
    if not (figures := {name: each for name, each in figures.items() if each.samples}):
        raise Missing("no relation of these scenes has a rule here")
    return figures


by_core = partial(_accuracy, columns={name: {name: partial(_holds, name)} for name in NAMES}, pooled=True)
by_3dssg = partial(_accuracy, columns=_3DSSG, pooled=False)
by_sg_front = partial(_accuracy, columns=_SG_FRONT, pooled=False)
