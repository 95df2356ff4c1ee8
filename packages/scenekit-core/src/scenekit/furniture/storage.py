"""Cases with doors and drawers, and open shelves."""

import numpy as np

from scenekit.furniture.kit import SIDES, Kit, Span, about, divided
from scenekit.furniture.palettes import Material

_BOARD = 0.022
_PROUD = 0.04
"""How far a front and its handle stand out from the carcass."""


def _standing(k: Kit, most: float) -> float:
    """Put a case on legs or a plinth, and return the height of its underside."""
    feet = k.pick("plinth", "tapered", "splayed", "square", "rod") if most > 0.08 else k.pick("plinth", "square")
    if feet == "plinth":
        k.block("base/plinth", (-k.x + 0.02, k.x - 0.02), (-k.y + _PROUD + 0.03, k.y - 0.01), (0, 0.06), "wood")
        return 0.055
    lift = min(most, 0.3 * k.h) * k.between(0.7, 1)
    k.legs(k.x - 0.02, k.y - _PROUD / 2 - 0.02, lift + 0.005, 0.045, feet, middle=(0, _PROUD / 2))
    return lift


class _Case:
    """A carcass with a top, to be given fronts."""

    def __init__(self, k: Kit, lift: float) -> None:
        self.k, self.bottom = k, _standing(k, lift)
        self.finish: Material = k.pick("front", "front", "wood")
        self.knobs = k.pick(True, False)
        self.x, self.z = (-k.x + 0.018, k.x - 0.018), (self.bottom + 0.015, k.h - _BOARD - 0.006)
        k.block("body/top", (-k.x, k.x), (-k.y + 0.015, k.y), (k.h - _BOARD, k.h), "wood", soft=0.006)

    def closed(self, x: Span | None = None, z: Span | None = None) -> None:
        k = self.k
        k.block(
            "body/carcass",
            x or (-k.x + 0.005, k.x - 0.005),
            (-k.y + _PROUD, k.y),
            z or (self.bottom, k.h - _BOARD),
            "wood",
        )

    def opened(self, x: Span, z: Span, shelves: int) -> None:
        k, y = self.k, (-self.k.y + _PROUD, self.k.y)
        k.block("body/back", x, (k.y - 0.012, k.y), z, "wood")
        for edge in (x[0] + _BOARD / 2, x[1] - _BOARD / 2):
            k.block("body/side", about(edge, _BOARD), y, z, "wood")
        for level, _ in divided(z, shelves):
            k.block("body/shelf", (x[0] + _BOARD, x[1] - _BOARD), y, (level, level + _BOARD), "wood")

    def _front(self, kind: str, x: Span, z: Span, grip: tuple[float, float], reach: tuple[float, float]) -> None:
        k, face = self.k, -self.k.y + _PROUD - 0.018
        k.block(f"{kind}s/{kind}", x, (face, face + 0.019), z, self.finish)
        if self.knobs:
            k.tube(
                f"{kind}s/handle",
                [(grip[0], y, grip[1]) for y in (face + 0.002, face - 0.012, -k.y)],
                [0.007, 0.008, 0.015],
                "metal",
            )
        else:
            k.block(
                f"{kind}s/handle", about(grip[0], reach[0]), (-k.y, face + 0.002), about(grip[1], reach[1]), "metal"
            )

    def drawers(self, x: Span, z: Span, count: int) -> None:
        for level in divided(z, count, 0.012):
            self._front("drawer", x, level, (sum(x) / 2, sum(level) / 2), (min(0.16, 0.4 * (x[1] - x[0])), 0.014))

    def doors(self, x: Span, z: Span, count: int) -> None:
        tall = z[1] - z[0]
        for index, leaf in enumerate(divided(x, count, 0.012)):
            grip = leaf[1] - 0.04 if index % 2 == 0 else leaf[0] + 0.04
            self._front(
                "door", leaf, z, (grip, z[0] + tall * (0.5 if tall > 1 else 0.7)), (0.014, min(0.28, 0.22 * tall))
            )


def nightstand(k: Kit) -> None:
    case, build = _Case(k, 0.17), k.pick("drawers", "drawers", "niche", "door")
    if build == "niche":
        split = (case.bottom + k.h) / 2
        case.closed(z=(split, k.h - _BOARD))
        case.opened((-k.x + 0.005, k.x - 0.005), (case.bottom, split), 1)
        case.drawers(case.x, (split + 0.01, case.z[1]), 1)
        return
    case.closed()
    if build == "door":
        case.doors(case.x, case.z, 1)
    else:
        case.drawers(case.x, case.z, 2)


def dresser(k: Kit) -> None:
    case = _Case(k, 0.15)
    case.closed()
    rows = int(np.clip(round((k.h - case.bottom) / k.between(0.19, 0.26)), 2, 5))
    for x in divided(case.x, 1 + (k.w > 1.05), 0.012):
        case.drawers(x, case.z, rows)


def sideboard(k: Kit) -> None:
    case, bays = _Case(k, 0.2), int(np.clip(round(k.w / 0.45), 2, 5))
    case.closed()
    with_drawers = k.pick(-1, bays // 2, bays - 1)
    if with_drawers < 0:
        return case.doors(case.x, case.z, bays)
    for index, x in enumerate(divided(case.x, bays, 0.012)):
        if index == with_drawers:
            case.drawers(x, case.z, 3)
        else:
            case.doors(x, case.z, 1)


def tv_stand(k: Kit) -> None:
    case, fronts = _Case(k, 0.15), k.pick("doors", "drawers")
    fit = getattr(case, fronts)
    if k.pick(True, False, False):
        case.closed()
        for x in divided(case.x, int(np.clip(round(k.w / 0.55), 2, 5)), 0.012):
            fit(x, case.z, 1)
        return
    left, middle, right = divided((-k.x + 0.005, k.x - 0.005), 3)
    case.opened(middle, (case.bottom, k.h - _BOARD), 2)
    for x in (left, right):
        case.closed(x)
        fit((x[0] + 0.012, x[1] - 0.012), case.z, 1 + (fronts == "drawers"))


def wardrobe(k: Kit) -> None:
    case, build = _Case(k, 0.07), k.pick("doors", "drawers below", "lockers above")
    case.closed()
    (low, high), count = case.z, int(np.clip(round(k.w / 0.5), 2, 6))
    if build == "drawers below":
        low += 0.2 * k.h
        for x in divided(case.x, max(count // 2, 1), 0.012):
            case.drawers(x, (case.z[0], low - 0.012), 1 + (count < 4))
    elif build == "lockers above" and count <= 4:
        high -= 0.2 * k.h
        for x in divided(case.x, count, 0.012):
            k.block(
                "doors/door", x, (-k.y + _PROUD - 0.018, -k.y + _PROUD + 0.001), (high + 0.012, case.z[1]), case.finish
            )
    case.doors(case.x, (low, high), count)


def cabinet(k: Kit) -> None:
    """Doors below; and above, more doors or shelves for show."""
    case, count = _Case(k, 0.12), int(np.clip(round(k.w / 0.45), 1, 4))
    split = case.bottom + 0.42 * (k.h - case.bottom)
    if k.h < 1.2 or k.pick(True, False, False):
        case.closed()
        return case.doors(case.x, case.z, count)
    case.closed(z=(case.bottom, split))
    case.doors(case.x, (case.z[0], split - 0.01), count)
    case.opened((-k.x + 0.005, k.x - 0.005), (split, k.h - _BOARD), 3)
    for low, high in divided((split, k.h - _BOARD), 3):
        _books(k, (-k.x + 0.04, k.x - 0.04), low + _BOARD, high - low - _BOARD, rows=1)


def _books(k: Kit, x: Span, level: float, room: float, rows: int) -> None:
    """Runs of books, each one solid."""
    for bay in divided(x, rows, 0.02):
        length = (bay[1] - bay[0]) * k.between(0.45, 0.95)
        start = k.pick(bay[0], bay[1] - length)
        top = level + min(0.3, room) * k.between(0.6, 0.88)
        k.block(
            "contents/books",
            (start, start + length),
            (k.y - 0.02 - min(0.2, 0.6 * k.d), k.y - 0.02),
            (level - 0.001, top),
            k.pick("accent", "fabric", "soft", "linen", "pot"),
        )


def bookcase(k: Kit, framed: bool = False) -> None:
    levels = int(np.clip(round(k.h / k.between(0.33, 0.42)), 1, 7))
    build = "frame" if framed else k.pick("backed", "backed", "open", "frame")
    if build == "frame":
        k.legs(k.x, k.y, k.h, 0.028, "square", "metal")
    else:
        bays = int(np.clip(round(k.w / 0.8), 1, 4))
        for x in np.linspace(-k.x + _BOARD / 2, k.x - _BOARD / 2, bays + 1):
            k.block("body/side", about(x, _BOARD), (-k.y, k.y), (0, k.h), "wood")
    if build == "backed":
        k.block(
            "body/back",
            (-k.x + 0.01, k.x - 0.01),
            (k.y - 0.014, k.y - 0.002),
            (0.02, k.h - 0.01),
            k.pick("wood", "front"),
        )
    heights = np.linspace(0.06, k.h - _BOARD - 0.001, levels + 1)
    for z in heights:
        k.block("shelves/shelf", (-k.x + 0.004, k.x - 0.004), (-k.y + 0.004, k.y - 0.004), (z, z + _BOARD), "wood")
    for z in heights[:-1]:
        _books(
            k,
            (-k.x + 0.035, k.x - 0.035),
            z + _BOARD,
            heights[1] - heights[0] - _BOARD,
            rows=1 + (levels <= 5 and k.w > 0.7),
        )


def shelf(k: Kit) -> None:
    bookcase(k, framed=k.pick(True, True, False))


def other(k: Kit) -> None:
    """What has no category of its own is drawn as a lidded basket or a chest."""
    if 0.75 < k.w / k.d < 1.33 and k.pick(True, True, False):
        k.lathe("body", np.array([(0.75, 0), (0.95, 0.45), (0.92, 0.88)]) * (k.x, k.h), "pot", squash=k.d / k.w)
        k.lathe(
            "lid",
            np.array([(1, 0.86), (1, 0.92), (0.5, 0.96), (0.12, 0.965), (0.14, 1)]) * (k.x, k.h),
            "soft",
            squash=k.d / k.w,
        )
        return
    k.block("body", about(0, 0.96 * k.w), about(0, 0.96 * k.d), (0, 0.85 * k.h), "front", soft=0.01)
    k.block("lid", (-k.x, k.x), (-k.y, k.y), (0.84 * k.h, k.h), "wood", soft=0.015)
    for side in SIDES:
        k.block("strap", about(side * 0.55 * k.x, 0.06 * k.w), about(0, 0.98 * k.d), (0, 0.85 * k.h), "metal")
