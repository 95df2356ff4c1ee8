"""Beds, with their bedding."""

import numpy as np

from scenekit.furniture.kit import SIDES, Kit, about, divided
from scenekit.furniture.palettes import Material


def bed(k: Kit, rails: bool = False) -> None:
    head, feet = (
        k.pick("panel", "padded", "fluted", "slats", "spindles"),
        k.pick("square", "tapered", "turned", "plinth"),
    )
    top = min(k.between(0.48, 0.56), 0.62 * k.h)
    deck = 0.6 * top
    lift = deck * (0.2 if feet == "plinth" else 0.5)
    body: Material = "soft" if head in ("padded", "fluted") else "wood"
    board = 0.1 if body == "soft" else 0.05
    back = k.y - board
    if feet == "plinth":
        k.block("base/plinth", (-k.x + 0.08, k.x - 0.08), (-k.y + 0.1, k.y - 0.02), (0, lift + 0.01), "metal")
    else:
        k.legs(k.x - 0.02, k.y - 0.02, lift + 0.01, 0.07, feet)
    k.block("base/frame", (-k.x, k.x), (-k.y, k.y - 0.01), (lift, deck), body, soft=0.025 if body == "soft" else 0.008)
    if head == "fluted":
        for x in divided((-k.x, k.x), int(np.clip(round(k.w / 0.3), 3, 7))):
            k.block("headboard/panel", x, (back, k.y), (lift, k.h), body, soft=0.04)
    elif head in ("panel", "padded"):
        k.block(
            "headboard/panel", (-k.x, k.x), (back, k.y), (lift, k.h), body, soft=0.045 if head == "padded" else 0.01
        )
    else:
        for side in SIDES:
            k.block("headboard/post", (side * k.x, side * (k.x - 0.05)), (back, k.y), (lift, k.h), "wood")
        levels = np.linspace(k.h - 0.05, top + 0.03, 3 if head == "slats" else 1)
        for z in levels:
            k.block("headboard/rail", (-k.x + 0.04, k.x - 0.04), (back + 0.008, k.y - 0.008), about(z, 0.075), "wood")
        for x in np.linspace(-k.x, k.x, 9)[1:-1] if head == "spindles" else ():
            k.lathe(
                "headboard/spindle",
                [(0.012, deck - 0.01), (0.016, top), (0.01, k.h - 0.05)],
                "wood",
                x,
                k.y - board / 2,
                sides=8,
            )

    half, foot = k.x - 0.04, -k.y + 0.04
    k.block("bedding/mattress", (-half, half), (foot, back), (deck - 0.01, top), "linen", soft=0.05)
    fold = back - 0.27 * k.d
    cover: Material = k.pick("fabric", "fabric", "soft" if body == "wood" else "linen")
    k.block(
        "bedding/duvet", (-half - 0.02, half + 0.02), (foot - 0.02, fold), (deck + 0.02, top + 0.035), cover, soft=0.06
    )
    k.block(
        "bedding/sheet",
        (-half - 0.025, half + 0.025),
        (fold - 0.2, fold + 0.03),
        (deck + 0.05, top + 0.048),
        "linen",
        soft=0.05,
    )
    if k.pick(True, True, False):
        k.block(
            "bedding/throw",
            (-half - 0.03, half + 0.03),
            (foot + 0.08 * k.d, foot + 0.28 * k.d),
            (deck + 0.01, top + 0.046),
            "accent",
            soft=0.05,
        )
    for x in divided((-half + 0.07, half - 0.07), 1 + (k.w > 1.3), 0.08):
        k.block(
            "bedding/pillow",
            x,
            (back - 0.21 * k.d, back - 0.03),
            (top - 0.015, top + min(0.13, 0.6 * (k.h - top))),
            "linen",
            soft=0.065,
        )
    for side in SIDES if rails else ():
        x, guard = (side * k.x, side * (k.x - 0.025)), min(top + 0.14, k.h)
        k.block("guard/rail", x, (-0.05 * k.d, k.y - 0.01), (guard - 0.06, guard), "wood")
        k.block("guard/post", x, about(-0.05 * k.d + 0.025, 0.05), (deck - 0.02, guard - 0.01), "wood")


def kids_bed(k: Kit) -> None:
    bed(k, rails=True)
