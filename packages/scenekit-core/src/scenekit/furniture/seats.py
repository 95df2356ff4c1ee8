"""Chairs, stools and sofas."""

import numpy as np

from scenekit.furniture.kit import SIDES, Kit, about, divided
from scenekit.furniture.palettes import Material


def dining_chair(k: Kit) -> None:
    back = k.pick("ladder", "spindles", "padded", "shell", "splat")
    seat, rake, leg = min(0.46, 0.56 * k.h), k.between(0.03, 0.06), k.between(0.032, 0.042)
    rear, padded = k.y - rake, back == "padded" or k.pick(True, False)
    k.legs(
        k.x,
        (rear + k.y) / 2,
        seat - 0.04,
        leg,
        k.pick("square", "tapered", "splayed", "turned", "curved"),
        middle=(0, -rake / 2),
    )
    k.block("seat/frame", (-k.x, k.x), (-k.y, rear), (seat - 0.06, seat - 0.025), "wood", soft=0.01)
    k.block(
        "seat/cushion",
        (-k.x + 0.01, k.x - 0.01),
        (-k.y + 0.005, rear - 0.02),
        (seat - 0.03, seat + 0.015 * padded),
        "fabric" if padded else "wood",
        soft=0.02,
    )
    if back == "padded":
        k.block("back/panel", (-k.x, k.x), (rear - 0.055, rear), (seat - 0.04, k.h), "fabric", soft=0.025, lean=rake)
        return

    def depth_at(z: float) -> float:
        return rear - 0.018 + rake * (z - seat) / (k.h - seat)

    post, span = k.x - 0.018, (-k.x + 0.01, k.x - 0.01)
    for side in SIDES:
        k.tube("back/post", [(side * post, depth_at(z), z) for z in (seat - 0.04, k.h - 0.02)], [0.018, 0.014], "wood")
    rail = (k.h - seat) * (0.45 if back == "shell" else 0.16)
    k.bowed(
        "back/rail",
        span,
        depth_at(k.h - rail / 2) + 0.015,
        (k.h - rail, k.h),
        0.022,
        0.02,
        "fabric" if back == "shell" and padded else "wood",
    )
    if back == "ladder":
        for z in np.linspace(seat, k.h - rail / 2, 4)[1:-1]:
            k.bowed("back/rail", span, depth_at(z) + 0.015, about(z, 0.04), 0.016, 0.02, "wood")
    elif back == "spindles":
        for x in np.linspace(-post, post, k.pick(5, 6))[1:-1]:
            k.tube(
                "back/spindle",
                [(x, depth_at(seat), seat - 0.04), (x, depth_at(k.h), k.h - rail / 2)],
                0.009,
                "wood",
                sides=8,
            )
    elif back == "splat":
        k.block(
            "back/splat",
            about(0, 0.3 * k.w),
            about(depth_at(seat), 0.016),
            (seat - 0.04, k.h - rail / 2),
            "wood",
            lean=rake + 0.008,
        )


def chair(k: Kit) -> None:
    """A desk chair, on legs or on castors. A wide one is an easy chair."""
    if k.w > 0.72:
        return armchair(k)
    if k.pick(True, False, False):
        return dining_chair(k)
    seat, reach = min(0.48, 0.55 * k.h), min(k.x, k.y) - 0.025
    for angle in np.arange(5) * 2 * np.pi / 5 + np.pi / 2:
        x, y = reach * np.cos(angle), reach * np.sin(angle)
        k.tube("base/spoke", [(0, 0, 0.11), (x, y, 0.06)], [0.022, 0.014], "metal", sides=8)
        k.lathe("base/castor", [(0.012, 0), (0.025, 0.015), (0.025, 0.04), (0.012, 0.06)], "screen", x, y, sides=12)
    k.lathe("base/column", [(0.032, 0.08), (0.032, 0.25), (0.02, 0.26), (0.02, seat - 0.06)], "metal", sides=12)
    k.block("seat/cushion", (-k.x, k.x), (-k.y, k.y - 0.07), (seat - 0.07, seat), "fabric", soft=0.035)
    k.block(
        "back/post",
        about(0, 0.06),
        (k.y - 0.09, k.y - 0.055),
        (seat - 0.06, seat + 0.25 * (k.h - seat) + 0.05),
        "metal",
        lean=0.025,
    )
    if k.pick(True, False):
        k.block(
            "back/panel",
            about(0, 0.86 * k.w),
            (k.y - 0.11, k.y - 0.05),
            (seat + 0.2 * (k.h - seat), k.h),
            "fabric",
            soft=0.03,
            lean=0.05,
        )
    else:
        k.bowed(
            "back/panel", about(0, 0.94 * k.w), k.y - 0.045, (seat + 0.25 * (k.h - seat), k.h), 0.04, 0.07, "fabric"
        )


def stool(k: Kit) -> None:
    """A bench if it is long; otherwise a pouf, or a round seat on legs."""
    long, build = k.w > 1.4 * k.d, k.pick("pouf", "legs", "legs")
    pad = min(0.11, 0.3 * k.h)
    if build == "pouf" and k.h < 0.55 and not long:
        k.lathe(
            "seat/cushion",
            np.array([(0.85, 0), (0.97, 0.12), (1, 0.5), (0.97, 0.85), (0.85, 0.97), (0.5, 1)]) * (k.x, k.h),
            "accent",
            squash=k.d / k.w,
        )
        return
    spread = 0.94 if long else 0.72
    k.legs(spread * k.x, spread * k.y, k.h - pad + 0.01, 0.04, k.pick("tapered", "splayed", "turned", "rod"))
    if long:
        k.block("seat/cushion", (-k.x, k.x), (-k.y, k.y), (k.h - pad, k.h), "accent", soft=0.035)
    else:
        k.lathe(
            "seat/cushion",
            [(0.96 * k.x, k.h - pad), (k.x, k.h - 0.7 * pad), (k.x, k.h - 0.3 * pad), (0.9 * k.x, k.h)],
            "accent",
            squash=k.d / k.w,
        )


def armchair(k: Kit) -> None:
    _upholstered(k, k.d, k.pick("accent", "soft", "fabric"), seats=1)


def sofa(k: Kit) -> None:
    _upholstered(k, k.d, "fabric", seats=max(1, round((k.w - 0.3) / 0.72)))


def corner_sofa(k: Kit) -> None:
    _upholstered(k, min(0.95, k.d), "fabric", seats=max(3, round((k.w - 0.3) / 0.7)))


def _upholstered(k: Kit, depth: float, cloth: Material, seats: int) -> None:
    """Seats `depth` deep along the back. If the piece is deeper, the seat on its `hand` side runs on as a chaise."""
    arms, feet = k.pick("square", "rolled", "low", "open"), k.pick("tapered", "splayed", "square", "rod", "turned")
    lift = k.between(0.05, 0.08) if feet in ("square", "turned") else k.between(0.11, 0.16)
    seat, front = min(0.45, 0.56 * k.h), k.y - depth
    arm = 0.05 if arms == "open" else min(k.between(0.11, 0.2), 0.16 * k.w)
    arm_top = seat + (k.h - seat) * (0.28 if arms == "low" else 0.5)
    frame, deck = 0.16 * depth, seat - 0.12
    k.legs(k.x - 0.03, depth / 2 - 0.04, lift + 0.01, 0.055, feet, middle=(0, k.y - depth / 2))
    k.block(
        "seat/frame",
        (-k.x + 0.01, k.x - 0.01),
        (front + 0.02, k.y - 0.01),
        (lift, deck),
        "wood" if arms == "open" else cloth,
        soft=0.02,
    )
    k.block("back/frame", (-k.x + 0.01, k.x - 0.01), (k.y - frame, k.y), (lift, k.h - 0.06), cloth, soft=0.045)
    for side in SIDES:
        x = (side * k.x, side * (k.x - arm))
        if arms == "open":
            k.block("arm/rest", x, (front + 0.03, k.y - 0.05), (arm_top - 0.035, arm_top), "wood", soft=0.012)
            k.block("arm/post", x, (front + 0.06, front + 0.1), (deck - 0.02, arm_top - 0.02), "wood")
            continue
        k.block(
            "arm/panel",
            (x[0] - side * 0.015 * (arms == "rolled"), x[1]),
            (front + 0.01, k.y - 0.02),
            (lift, arm_top),
            cloth,
            soft=0.04,
        )
        if arms == "rolled":
            k.tube(
                "arm/roll",
                [(side * (k.x - arm * 0.55), y, arm_top - 0.02) for y in (front, k.y - 0.05)],
                arm * 0.55,
                cloth,
                sides=16,
            )
    places = divided((-k.x + arm, k.x - arm), seats, 0.008)
    chaise = (0 if k.hand < 0 else seats - 1) if k.d > depth + 0.1 else None
    for index, x in enumerate(places):
        k.block(
            "seat/cushion",
            x,
            (-k.y if index == chaise else front, k.y - frame),
            (deck - 0.005, seat),
            cloth,
            soft=0.045,
        )
        k.block(
            "back/cushion", x, (k.y - frame - 0.19, k.y - frame - 0.03), (seat - 0.01, k.h), cloth, soft=0.06, lean=0.08
        )
        if index == chaise:
            k.block(
                "seat/frame",
                x,
                (-k.y + 0.02, front + 0.04),
                (lift, deck),
                "wood" if arms == "open" else cloth,
                soft=0.02,
            )
            for foot in (x[0] + 0.06, x[1] - 0.06):
                k.lathe("base/leg", [(0.016, 0), (0.027, lift + 0.01)], "wood", foot, -k.y + 0.08, sides=12)
    if seats > 1:
        for side in SIDES:
            pillow = min(0.36, 0.9 * (k.h - seat))
            k.block(
                "pillow",
                about(side * (k.x - arm - 0.24), 0.4),
                (k.y - frame - 0.34, k.y - frame - 0.23),
                (seat - 0.01, seat + pillow),
                "accent",
                soft=0.055,
                lean=0.11,
            )
