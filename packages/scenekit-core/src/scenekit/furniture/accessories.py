"""Lamps, plants, vases and the television."""

import numpy as np

from scenekit.furniture.kit import SIDES, Kit, about
from scenekit.furniture.palettes import Material

Profile = list[tuple[float, float]]
"""Rows of (radius, height), both from 0 to 1."""

_DOME: Profile = [(1, 0), (0.96, 0.3), (0.78, 0.62), (0.45, 0.88), (0.1, 1)]
_CONE: Profile = [(1, 0), (0.55, 0.55), (0.12, 1)]
_DRUM: Profile = [(1, 0), (1, 1)]
_EMPIRE: Profile = [(1, 0), (0.65, 1)]
_GLOBE = [(float(np.sin(angle)), float(1 - np.cos(angle)) / 2) for angle in np.linspace(0.15, np.pi - 0.15, 9)]
_VASES: tuple[Profile, ...] = (
    [(0.5, 0), (0.95, 0.2), (1, 0.4), (0.6, 0.68), (0.33, 0.85), (0.45, 1)],
    [(0.6, 0), (0.85, 0.3), (1, 0.7), (0.8, 0.9), (0.55, 1)],
    [(0.8, 0), (1, 0.1), (1, 0.5), (0.35, 0.7), (0.3, 1)],
)


def _scaled(profile: Profile, radius: float, bottom: float, top: float) -> np.ndarray:
    return np.array(profile) * (radius, top - bottom) + (0, bottom)


def pendant_lamp(k: Kit) -> None:
    """A long one is a row of shades on one bar."""
    count = int(np.clip(round(k.w / k.d), 1, 4)) if k.w > 1.7 * k.d else 1
    radius = k.x / count * (0.8 if count > 1 else 1)
    profile = k.pick(_DOME, _CONE, _DRUM, _GLOBE) if radius < 0.3 else k.pick(_DOME, _DRUM)
    shade = min(0.65 * k.h, min(radius, k.y) * (2 if profile is _GLOBE else 1.1), 0.42)
    finish: Material = "shade" if profile in (_DRUM, _GLOBE) else k.pick("metal", "accent", "linen")
    spots = np.linspace(-k.x + radius, k.x - radius, count)
    if count > 1:
        k.block("mount", (spots[0] - 0.04, spots[-1] + 0.04), about(0, 0.05), (k.h - 0.025, k.h), "metal")
    else:
        k.lathe("mount", [(0.3 * min(radius, 0.17), k.h - 0.03), (0.35 * min(radius, 0.17), k.h)], "metal", sides=16)
    for x in spots:
        k.lathe("light/cord", [(0.005, shade - 0.005), (0.005, k.h - 0.02)], "metal", x, sides=8)
        k.lathe("light/shade", _scaled(profile, radius, 0, shade), finish, x, squash=k.y / radius)


def ceiling_lamp(k: Kit) -> None:
    if k.h > 0.35:
        return pendant_lamp(k)
    bowl = [(0.2, 0), (0.6, 0.15), (0.88, 0.5), (1, 1)]
    k.lathe(
        "light/shade", _scaled(k.pick(bowl, [(0.9, 0), (1, 0.2), (1, 1)]), k.x, 0, 0.8 * k.h), "shade", squash=k.d / k.w
    )
    k.lathe("mount", _scaled(_DRUM, k.pick(0.4, 0.9) * k.x, 0.78 * k.h, k.h), "linen", squash=k.d / k.w)


def floor_lamp(k: Kit) -> None:
    neck, squash = k.h - min(0.3, 0.25 * k.h), k.d / k.w
    if k.pick(True, False, False):
        for angle in np.arange(3) * 2 * np.pi / 3 + np.pi / 2:
            k.tube(
                "base/leg",
                [(0.9 * k.x * np.cos(angle), 0.9 * k.y * np.sin(angle), 0), (0, 0, neck + 0.02)],
                [0.01, 0.016],
                "wood",
                sides=8,
            )
    else:
        k.lathe("base/foot", [(0.7 * k.x, 0), (0.7 * k.x, 0.02), (0.1 * k.x, 0.04)], "metal", squash=squash)
        k.lathe("base/stem", [(0.012, 0.03), (0.012, neck + 0.02)], "metal", sides=8)
    k.lathe("light/shade", _scaled(k.pick(_DRUM, _EMPIRE, _DOME), k.x, neck, k.h), "shade", squash=squash)


def table_lamp(k: Kit) -> None:
    neck, stem = 0.55 * k.h, [(1, 0), (1, 0.06), (0.15, 0.1), (0.15, 1)]
    k.lathe(
        "base/stem",
        _scaled(k.pick(stem, *_VASES), 0.55 * k.x, 0, neck + 0.01),
        k.pick("metal", "accent", "pot"),
        squash=k.d / k.w,
        sides=16,
    )
    k.lathe("light/shade", _scaled(k.pick(_DRUM, _EMPIRE, _DOME), k.x, neck, k.h), "shade", squash=k.d / k.w)


def vase(k: Kit) -> None:
    k.lathe(
        "body", _scaled(k.pick(*_VASES), k.x, 0, k.h), k.pick("accent", "linen", "fabric"), squash=k.d / k.w, sides=16
    )


def plant(k: Kit) -> None:
    """Arching leaves from the pot, or a small tree."""
    rim, radius = min(0.3 * k.h, 0.38), 0.55 * min(k.x, k.y, 0.4)
    k.lathe(
        "pot",
        _scaled(k.pick([(0.7, 0), (1, 1)], [(0.6, 0), (1, 0.45), (0.88, 1)]), radius, 0, rim),
        k.pick("pot", "linen", "metal"),
        sides=16,
    )
    if k.h > 0.9 and k.pick(True, False, False):
        crown = rim + 0.3 * (k.h - rim)
        k.lathe("foliage/trunk", [(0.02, rim - 0.01), (0.014, 0.85 * k.h)], "wood", sides=8)
        for index, level in enumerate(np.linspace(crown, k.h - 0.4 * (k.h - crown), 6)):
            out, angle = 0.38 * (index < 5), 2.4 * index
            tuft = _scaled(_GLOBE, 0.62 * k.x, level, level + 0.4 * (k.h - crown))
            k.lathe(
                "foliage/tuft",
                tuft,
                k.pick("leaf", "young_leaf"),
                out * k.x * np.cos(angle),
                out * k.y * np.sin(angle),
                k.d / k.w,
                12,
            )
        return
    t = np.linspace(0, 1, 7)
    for index, height in enumerate(np.linspace(0.4, 1, 9)):
        angle, out = 2.4 * index + k.between(-0.2, 0.2), (1.3 - height**2) * t**1.8
        rise = rim - 0.02 + (k.h - rim) * height * np.sin(t * (2.0 - 0.6 * height))
        spine = np.column_stack([out * k.x * np.cos(angle), out * k.y * np.sin(angle), rise])
        widths = 0.3 * min(k.x, k.y) * np.array([0.12, 0.14, 0.45, 0.9, 1, 0.7, 0.08])
        k.tube("foliage/leaf", spine, widths, k.pick("leaf", "young_leaf"), sides=8, flat=0.2)


def tv(k: Kit) -> None:
    lift = 0.09 * k.h
    k.block("display/frame", (-k.x, k.x), about(0, 0.035), (lift, k.h), "metal", soft=0.006)
    k.block("display/screen", (-k.x + 0.012, k.x - 0.012), (-0.021, 0), (lift + 0.016, k.h - 0.012), "screen")
    feet = [(side * 0.7 * k.x, 0.03) for side in SIDES] if k.pick(True, False) else [(0, 0.3 * k.w)]
    for x, width in feet:
        k.block("base/foot", about(x, width), (-k.y, k.y), (0, 0.014), "metal")
        k.block("base/neck", about(x, min(width, 0.08)), about(0, 0.025), (0.01, lift + 0.01), "metal")
