"""Tables and desks."""

import numpy as np

from scenekit.furniture.kit import SIDES, Kit, about


def _table(k: Kit, leg: float, may_shelve: bool) -> None:
    """Round if it is about as wide as deep."""
    thick = k.between(0.025, 0.045)
    under = k.h - thick
    style = k.pick("square", "tapered", "splayed", "turned", "curved", "rod")
    if 0.9 < k.w / k.d < 1.11 and (may_shelve or k.w > 0.85) and k.pick(True, True, True, not may_shelve):
        squash = k.d / k.w
        k.lathe(
            "top",
            [(0.97 * k.x, under), (k.x, under + thick / 2), (k.x, k.h)],
            k.pick("wood", "front"),
            squash=squash,
            sides=36,
        )
        if may_shelve and k.pick(True, False):
            return k.legs(0.68 * k.x, 0.68 * k.y, under + 0.005, leg, style)
        tulip = [(0.5, 0), (0.48, 0.03), (0.14, 0.12), (0.08, 0.4), (0.09, 0.8), (0.28, 1.005)]
        baluster = [
            (0.48, 0),
            (0.48, 0.05),
            (0.16, 0.09),
            (0.24, 0.3),
            (0.1, 0.62),
            (0.17, 0.72),
            (0.11, 0.8),
            (0.25, 1.005),
        ]
        return k.lathe(
            "base/pedestal", np.array(k.pick(tulip, baluster)) * (k.x, under), k.pick("wood", "metal"), squash=squash
        )
    k.block("top", (-k.x, k.x), (-k.y, k.y), (under, k.h), k.pick("wood", "wood", "front"), soft=0.012)
    x, y = k.x - 0.02, k.y - 0.02
    if may_shelve and k.pick(True, False, False, False):
        for side in SIDES:
            k.block("base/side", (side * x, side * (x - 0.035)), (-y, y), (0, under + 0.005), "wood")
        return k.block("base/shelf", (-x + 0.02, x - 0.02), (-y, y), about(0.3 * k.h, 0.025), "wood")
    k.legs(x, y, under + 0.005, leg, style)
    if style in ("square", "turned", "curved"):
        k.block(
            "base/apron",
            about(0, 2 * x - 0.02),
            about(0, 2 * y - 0.02),
            (under - min(0.06, 0.12 * k.h), under + 0.002),
            "wood",
        )
    if may_shelve and style in ("square", "rod") and k.pick(True, False):
        k.block("base/shelf", about(0, 2 * x - leg), about(0, 2 * y - leg), about(0.3 * k.h, 0.02), "wood")


def dining_table(k: Kit) -> None:
    _table(k, k.between(0.05, 0.065), may_shelve=False)


def low_table(k: Kit) -> None:
    _table(k, k.between(0.035, 0.048), may_shelve=True)


def _worktop(k: Kit, top: float) -> None:
    """Drawers stay shallow, so that a seat can go under any part of it."""
    under = top - 0.03
    k.block("top", (-k.x, k.x), (-k.y, k.y), (under, top), "wood", soft=0.008)
    style = k.pick("panels", "square", "tapered", "splayed", "rod", "turned")
    if style == "panels":
        for side in SIDES:
            k.block(
                "base/side",
                (side * (k.x - 0.01), side * (k.x - 0.04)),
                (-k.y + 0.02, k.y - 0.01),
                (0, under + 0.004),
                "wood",
            )
        k.block("base/back", (-k.x + 0.03, k.x - 0.03), (k.y - 0.05, k.y - 0.03), (0.5 * top, under + 0.004), "front")
    else:
        k.legs(k.x - 0.015, k.y - 0.02, under + 0.004, 0.048, style)
    if k.pick(True, True, False):
        k.block(
            "drawers/case", (-k.x + 0.035, k.x - 0.035), (-k.y + 0.04, k.y - 0.03), (under - 0.1, under + 0.002), "wood"
        )
        for side in SIDES:
            k.block(
                "drawers/drawer",
                (side * 0.008, side * (k.x - 0.08)),
                (-k.y + 0.025, -k.y + 0.042),
                (under - 0.092, under - 0.008),
                "front",
            )
            k.block(
                "drawers/handle",
                about(side * (k.x - 0.07) / 2, 0.09),
                (-k.y + 0.005, -k.y + 0.027),
                about(under - 0.05, 0.012),
                "metal",
            )


def desk(k: Kit) -> None:
    """A tall desk has a shelf over its back."""
    top = k.h if k.h < 0.92 else 0.75
    _worktop(k, top)
    if top < k.h:
        for side in SIDES:
            k.block("hutch/side", (side * k.x, side * (k.x - 0.022)), (k.y - 0.22, k.y), (top - 0.002, k.h), "wood")
        for z in np.linspace(k.h - 0.011, top, 1 + max(1, int((k.h - top) / 0.4)))[:-1]:
            k.block("hutch/shelf", (-k.x + 0.02, k.x - 0.02), (k.y - 0.22, k.y), about(z, 0.022), "wood")


def dressing_table(k: Kit) -> None:
    top = k.h if k.h < 0.92 else 0.75
    _worktop(k, top)
    if top == k.h:
        return
    tall, middle = k.h - top, (k.h + top) / 2
    if k.pick(True, False) and tall < k.w:
        k.tube("mirror/frame", [(0, k.y - 0.04, middle), (0, k.y - 0.01, middle)], tall / 2 + 0.004, "wood", sides=32)
        k.tube("mirror/glass", [(0, k.y - 0.044, middle), (0, k.y - 0.03, middle)], 0.45 * tall, "mirror", sides=32)
    else:
        k.block("mirror/frame", about(0, 0.6 * k.w), (k.y - 0.04, k.y - 0.01), (top - 0.002, k.h), "wood", soft=0.01)
        k.block("mirror/glass", about(0, 0.54 * k.w), (k.y - 0.044, k.y - 0.03), about(middle, 0.86 * tall), "mirror")
