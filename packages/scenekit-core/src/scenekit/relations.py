"""The rule behind each relation, for labelling, training, refinement and scoring alike.

A rule gives terms, roughly in metres, that are all positive where it holds. `xp` is numpy or torch.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any

import numpy as np
from jaxtyping import Bool, Float, Int

from scenekit.geometry.boxes import DEPTH, HEIGHT, WIDTH, YAW, Boxes, X, Y, Z
from scenekit.scene import Relation

NEAR = 0.4
"""The widest gap between two footprints that are `close_by`."""

Links = Int[np.ndarray, "links 3"]
"""Rows of the subject's position, the rule's position in `RULES`, and the object's position."""


@dataclass(frozen=True)
class Rule:
    terms: Callable[[ModuleType, Any, Any], list[Any]]
    clear: float
    """A relation is written as a label, and counts as mended, once every term is above this."""
    orders: str | None = None
    """The scale on which it puts its subject before its object, so that a cycle is a contradiction."""
    reverse: bool = False
    """It puts its subject after."""

    def converse(self) -> "Rule":
        return replace(self, terms=lambda xp, a, b: self.terms(xp, b, a), reverse=True)


def _top(a: Any) -> Any:
    return a[..., Z] + a[..., HEIGHT] / 2


def _bottom(a: Any) -> Any:
    return a[..., Z] - a[..., HEIGHT] / 2


def _seen(xp: ModuleType, a: Any, b: Any) -> tuple[Any, Any, Any, Any]:
    """In a's frame: b's x and y, and how far b reaches along each."""
    cos, sin, x, y = xp.cos(a[..., YAW]), xp.sin(a[..., YAW]), b[..., X] - a[..., X], b[..., Y] - a[..., Y]
    c, s = abs(xp.cos(b[..., YAW] - a[..., YAW])) / 2, abs(xp.sin(b[..., YAW] - a[..., YAW])) / 2
    width, depth = b[..., WIDTH], b[..., DEPTH]
    return cos * x + sin * y, cos * y - sin * x, width * c + depth * s, width * s + depth * c


def _gaps(xp: ModuleType, a: Any, b: Any) -> tuple[Any, Any]:
    x, y, reach_x, reach_y = _seen(xp, a, b)
    return abs(x) - reach_x - a[..., WIDTH] / 2, abs(y) - reach_y - a[..., DEPTH] / 2


def _close_by(xp: ModuleType, a: Any, b: Any) -> list[Any]:
    both = (_gaps(xp, a, b), _gaps(xp, b, a))
    return [NEAR - xp.sqrt(x.clip(min=0) ** 2 + y.clip(min=0) ** 2 + 1e-8) for x, y in both]


def _same_as(xp: ModuleType, a: Any, b: Any) -> list[Any]:
    ratios = xp.log(a[..., WIDTH:YAW] / b[..., WIDTH:YAW])
    return [0.1 + sign * ratios[..., axis] for axis in range(3) for sign in (1, -1)]


def _symmetrical(xp: ModuleType, a: Any, b: Any) -> list[Any]:
    """Alike, level, and each other's image in the upright plane half way between them."""
    joining = xp.arctan2(a[..., Y] - b[..., Y], a[..., X] - b[..., X] + 1e-6)
    askew = abs((2 * joining - a[..., YAW] - b[..., YAW] + np.pi) % (2 * np.pi) - np.pi)
    return [*_same_as(xp, a, b), (0.2 - askew) / 2, 0.1 - abs(a[..., Z] - b[..., Z])]


def _standing_on(xp: ModuleType, a: Any, b: Any) -> list[Any]:
    x, y, *_ = _seen(xp, b, a)
    lift = _bottom(a) - _top(b)
    return [0.05 - lift, 0.05 + lift, b[..., WIDTH] / 2 - abs(x), b[..., DEPTH] / 2 - abs(y)]


def _above(xp: ModuleType, a: Any, b: Any) -> list[Any]:
    return [_bottom(a) - _top(b) + 0.01, *(-gap for gap in _gaps(xp, b, a))]


def _facing(xp: ModuleType, a: Any, b: Any) -> list[Any]:
    """The line straight ahead of the subject's middle meets the object."""
    x, y, reach_x, _ = _seen(xp, a, b)
    return [-y, reach_x + 0.1 - abs(x)]


def _smaller(xp: ModuleType, a: Any, b: Any) -> list[Any]:
    return [xp.log(b[..., WIDTH:YAW] / a[..., WIDTH:YAW]).sum(-1) / 3]


_LEFT = Rule(lambda xp, a, b: [b[..., X] - a[..., X]], 0.25, "x")
_FRONT = Rule(lambda xp, a, b: [b[..., Y] - a[..., Y]], 0.25, "y")
_SMALLER = Rule(_smaller, 0.06, "volume")
_SHORTER = Rule(lambda xp, a, b: [_top(b) - _top(a)], 0.06, "height")

RULES = {
    "left_of": _LEFT,
    "right_of": _LEFT.converse(),
    "in_front_of": _FRONT,
    "behind": _FRONT.converse(),
    "smaller_than": _SMALLER,
    "bigger_than": _SMALLER.converse(),
    "shorter_than": _SHORTER,
    "taller_than": _SHORTER.converse(),
    "same_as": Rule(_same_as, 0.07),
    "close_by": Rule(_close_by, 0.12),
    "symmetrical_to": Rule(_symmetrical, 0.04),
    "standing_on": Rule(_standing_on, 0.03, "height", reverse=True),
    "above": Rule(_above, 0.05, "height", reverse=True),
    "facing": Rule(_facing, 0.15),
}
NAMES = tuple(RULES)
INDEX = {name: index for index, name in enumerate(RULES)}
CLEAR = np.array([rule.clear for rule in RULES.values()])
DIRECTIONS = np.array([(-1, 0), (1, 0), (0, -1), (0, 1)])
"""The first four rules, each as the way from its object to its subject."""
OF_SIZE = np.isin(NAMES, ("smaller_than", "bigger_than", "shorter_than", "taller_than", "same_as"))
"""The rules that no move along the floor can change."""


def links_of(ids: Sequence[str], relations: Iterable[Relation]) -> Links:
    """Of the relations between these pieces, those that have a rule."""
    place = {name: index for index, name in enumerate(ids)}
    rows = [(place[s], INDEX[p], place[o]) for s, p, o in relations if p in INDEX and s in place and o in place]
    return np.array(rows, dtype=int).reshape(-1, 3)


def slack(name: str, a: Any, b: Any, xp: ModuleType = np) -> Any:
    """A rule's least term: positive where it holds. The boxes broadcast."""
    least, *others = RULES[name].terms(xp, a, b)
    for term in others:
        least = xp.minimum(least, term)
    return least


def slacks(rules: Int[np.ndarray, " links"], a: Boxes, b: Boxes) -> Float[np.ndarray, "links ..."]:
    """`slack` for pairs with a rule each, along the first axis."""
    result = np.zeros(np.broadcast_shapes(a.shape, b.shape)[:-1])
    for rule in np.unique(rules):
        result[rules == rule] = slack(NAMES[rule], a[rules == rule], b[rules == rule])
    return result


def holding(links: Links, boxes: Float[np.ndarray, "pieces ... 7"]) -> Bool[np.ndarray, "links ..."]:
    return slacks(links[:, 1], boxes[links[:, 0]], boxes[links[:, 2]]) > 0


def linearised(links: Links, boxes: Boxes) -> tuple[Float[np.ndarray, "terms pieces 6"], np.ndarray, np.ndarray]:
    """Each term's slope by every piece's centre and size; its value; and which link it belongs to."""
    step = 1e-5
    steps = np.concatenate([np.zeros((1, 14)), step * np.delete(np.eye(14), (YAW, 7 + YAW), axis=0)])
    pairs = boxes[links[:, ::2]].reshape(-1, 1, 14) + steps
    values, owners = [np.zeros((0, 13))], [np.zeros(0, dtype=int)]
    for rule in np.unique(links[:, 1]):
        own = np.flatnonzero(links[:, 1] == rule)
        terms = RULES[NAMES[rule]].terms(np, pairs[own, :, :7], pairs[own, :, 7:])
        values, owners = values + terms, owners + [own] * len(terms)
    value, owner = np.concatenate(values), np.concatenate(owners)
    slopes, own_slopes = np.zeros((len(owner), len(boxes), 6)), (value[:, 1:] - value[:, :1]) / step
    slopes[np.arange(len(owner))[:, None], links[owner, ::2]] = own_slopes.reshape(-1, 2, 6)
    return slopes, value[:, 0], owner


def true_relations(boxes: Float[np.ndarray, "*rooms pieces 7"]) -> Bool[np.ndarray, "*rooms pieces pieces rules"]:
    """For each subject and object, the relations that hold clearly."""
    a, b = boxes[..., :, None, :], boxes[..., None, :, :]
    found = np.stack([slack(name, a, b) > rule.clear for name, rule in RULES.items()], axis=-1)
    # People call one thing shorter than another only where that is true of their own heights too.
    for name, sign in (("shorter_than", -1), ("taller_than", 1)):
        found[..., INDEX[name]] &= sign * (a[..., HEIGHT] - b[..., HEIGHT]) > 0
    return found & ~np.eye(boxes.shape[-2], dtype=bool)[..., None]


_ODDS = np.array([2, 2, 2, 2, 0.5, 0.5, 0.5, 0.5, 2, 5, 4, 30, 6, 4])


def chosen_links(true: Bool[np.ndarray, "pieces pieces rules"], count: int, rng: np.random.Generator) -> Links:
    """Up to `count` of the true relations. The rare and telling ones are favoured."""
    subject, other, rule = true.nonzero()
    chosen = np.argsort(rng.exponential(size=len(rule)) / _ODDS[rule])[:count]
    return np.column_stack([subject, rule, other])[chosen]
