"""Wish lists: as people type them, checked against the weights, and why a wish cannot be met."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from scenekit.errors import SceneKitError, quoted, suggestion
from scenekit.geometry import boxes as bx
from scenekit.geometry.walls import against_walls
from scenekit.layout import Brief, Wanted
from scenekit.refinement.space import Space
from scenekit.room import MAX_HEIGHT, normalised_name
from scenekit.scene import Node
from scenekit.vocabulary import Vocabulary

MOST_WANTED = 200
_NUMBER = r"\s*(\d+\.?\d*|\.\d+)\s*"
_WISH = re.compile(
    rf"([^:=]+?)\s*(?::\s*(\d{{1,6}})\s*)?(?:={_NUMBER}[x\u00d7*]{_NUMBER}(?:[x\u00d7*]{_NUMBER})?(m|cm|mm)?\s*)?", re.I
)
_METRES = {None: 1, "m": 1, "cm": 0.01, "mm": 0.001}


def listed(entries: str | Iterable[str]) -> list[str]:
    """A list, or one text with commas."""
    return [each.strip() for each in (entries.split(",") if isinstance(entries, str) else entries) if each.strip()]


def known_category(name: str, vocabulary: Vocabulary, where: str) -> str:
    if (category := normalised_name(name)) not in vocabulary.categories:
        raise SceneKitError(f"{where}unknown category {quoted(name)}; {suggestion(category, vocabulary.categories)}")
    return category


def brief_of(
    want: Sequence[str],
    without: Sequence[str],
    fullness: float,
    present: Iterable[Node],
    vocabulary: Vocabulary,
    where: str,
) -> Brief:
    """Each wish is `CATEGORY[:COUNT][=WxD[xH]]`. A count is exact, and `present` pieces count towards it."""
    if not 0 <= fullness <= 1:
        raise SceneKitError(f"{where}fullness must be from 0 (bare) to 1 (full), not {fullness:g}")
    banned, closed = {known_category(name, vocabulary, f"{where}without: ") for name in without}, set()
    have, wanted = Counter(node.category for node in present), list[Wanted]()
    for text in want:
        if not (found := _WISH.fullmatch(text)):
            raise SceneKitError(
                f"{where}want: {quoted(text)} should be like desk, nightstand:2 or wardrobe=1.5x0.6x2.1"
            )
        category, count, size = known_category(found[1], vocabulary, f"{where}want: "), int(found[2] or 1), None
        if category in banned and count:
            raise SceneKitError(f"{where}{category} is both wanted and to be left out; choose one")
        if found[3]:
            scale = _METRES[found[6] and found[6].lower()]
            width, depth = (round(scale * float(side), 4) for side in found.group(3, 4))
            size = (
                width,
                depth,
                round(scale * float(found[5]), 4) if found[5] else vocabulary.categories[category].size[2],
            )
            if not 0.005 <= min(size) <= max(size) <= MAX_HEIGHT:
                raise SceneKitError(
                    f"{where}want: {quoted(text)} is no size of furniture in metres; for centimetres, add cm"
                )
        there = 0 if size else min(count, have[category])
        have[category] -= there
        if len(wanted) + count > MOST_WANTED:
            raise SceneKitError(f"{where}want: at most {MOST_WANTED} pieces can be wished for")
        wanted += [Wanted(category, size)] * (count - there)
        closed.add(category)
    return Brief(tuple(wanted), frozenset(banned | closed), fullness)


def described(wish: Wanted) -> str:
    return wish.category + (f" ({' x '.join(f'{side:g}' for side in wish.size)} m)" if wish.size else "")


def why_impossible(wish: Wanted, space: Space, vocabulary: Vocabulary) -> str | None:
    """Why it cannot stand even in the empty room; with no size, at the smallest that the weights know."""
    kind = vocabulary.categories[wish.category]
    width, depth, height = wish.size or kind.smallest
    if height > space.height:
        return f"it is {height:g} m high, and the ceiling {space.height:g}"
    places = np.concatenate([against_walls(space.walls, *sides, 0.02) for sides in ((width, depth), (depth, width))])
    places[:, [bx.Z, bx.HEIGHT]] = height / 2, height
    middle = (
        np.array(
            [*space.allowed.representative_point().coords[0], height / 2, width, depth, height, space.walls[0, bx.YAW]]
        )
        if space.allowed.area
        else None
    )
    if (middle is not None and not space.misplaced(middle)) or any(
        not space.misplaced(some).all() for some in np.array_split(places, 1 + len(places) // 200)
    ):
        return None
    smallest = "" if wish.size else "even the smallest "
    return f"the floor, without its doors' zones and keep-out zones, has no place for {smallest}{width:g} x {depth:g} m"


def matched(wanted: Sequence[Wanted], categories: Sequence[str], boxes: bx.Boxes) -> list[int | None]:
    """For each wish, the row of a piece that meets it. Those with a size choose first."""
    free, rows = list(range(len(categories))), dict[int, int]()
    for index in sorted(range(len(wanted)), key=lambda k: wanted[k].size is None):
        wish = wanted[index]
        for row in free:
            if categories[row] == wish.category and (
                not wish.size or np.allclose(boxes[row, 3:6], wish.size, atol=1e-3)
            ):
                free.remove(rows.setdefault(index, row))
                break
    return [rows.get(index) for index in range(len(wanted))]
