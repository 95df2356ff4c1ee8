"""From a request to the pieces that are to be placed, in turn."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scenekit.layout import Request
from scenekit.vocabulary import UNTYPED, Vocabulary
from scenekit_anchor.inventory import Limits

_ANY_SIZE = (np.nan,) * 3


@dataclass(frozen=True)
class Item:
    category: int
    id: str | None = None
    size: tuple[float, ...] = _ANY_SIZE
    asked_for: bool = False
    """By the user, or by the room's type. It is placed however badly it fits, for core to mend or to report."""


def _asked(request: Request, vocabulary: Vocabulary) -> list[Item]:
    given, index = {piece.id for piece in request.given}, vocabulary.category_index
    nodes = [node for node in (request.graph.objects if request.graph else ()) if node.id not in given]
    items = [Item(index[node.category], node.id, request.sizes.get(node.id, _ANY_SIZE), True) for node in nodes]
    return items + [Item(index[wish.category], None, wish.size or _ANY_SIZE, True) for wish in request.brief.wanted]


def limits_of(requests: Sequence[Request], vocabulary: Vocabulary) -> Limits:
    names, roles = list(vocabulary.categories), [traits.role for traits in vocabulary.traits.values()]
    least, closed, essential = np.zeros((3, len(requests), len(names)), dtype=int)
    for row, request in enumerate(requests):
        brief, kind = request.brief, vocabulary.room_types[request.room.type or UNTYPED]
        own = [item.category for item in _asked(request, vocabulary)] + [
            vocabulary.category_index[p.category] for p in request.given
        ]
        np.add.at(least[row], own, 1)
        # A role that the user has filled, as with a bed of their own, is not filled again.
        filled = {roles[k] for k in own} & set(kind.essentials)
        closed[row] = [
            brief.more == 0 or name in brief.without or role in filled for name, role in zip(names, roles, strict=True)
        ]
        essential[row] = [role in kind.essentials for role in roles]
    # Asked for one more piece, the network must not answer that nothing is missing.
    fullness = [
        request.brief.fullness + 0.15 * (1 + request.attempt) * (request.brief.more == 1) for request in requests
    ]
    return Limits(least, closed > 0, essential > 0, np.array(fullness))


def queue_of(
    request: Request, extra: np.ndarray, essential: np.ndarray, turns: np.ndarray, vocabulary: Vocabulary
) -> list[Item]:
    """`extra` counts the pieces that the network chose. After two attempts have failed, they wait for the others."""
    chosen = [
        Item(category, asked_for=bool(essential[category]))
        for category in np.repeat(np.arange(len(extra)), extra).tolist()
    ]
    chosen = chosen[request.attempt % max(len(chosen), 1) * (request.brief.more == 1) :][: request.brief.more]
    items = _asked(request, vocabulary)
    items = [items[k] for k in request.rng.permutation(len(items))] + chosen
    waits = request.attempt >= 2
    return sorted(items, key=lambda item: (waits and not item.asked_for, turns[item.category]))
