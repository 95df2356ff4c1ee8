"""What a sensible room has beyond validity. It steers which draws are kept, and never drops a piece."""

import numpy as np

from scenekit.geometry import boxes as bx
from scenekit.geometry.boxes import DEPTH, HEIGHT, WIDTH, Boxes, Mask, Values
from scenekit.refinement.space import overlaps
from scenekit.traits import TraitTable

SEAT_ROOM = 0.6
_FAR = 1e6


def clearances(boxes: Boxes, traits: TraitTable) -> Boxes:
    """The floor that should be free before each piece. A piece that needs none gets a box far under the floor."""
    strips = bx.strips_ahead(boxes, np.broadcast_to(traits["clearance"], boxes.shape[:-1]), 0.6)
    strips[..., bx.Z], strips[..., HEIGHT] = np.where(traits["clearance"] > 0, 0.55, -_FAR), 1.0
    return strips


def crowding(a: Boxes, a_traits: TraitTable, b: Boxes, b_traits: TraitTable) -> Values:
    """How deeply either of two pieces stands in the other's clearance. A desk's own seat may."""
    depth = np.maximum(overlaps(clearances(a, a_traits), b), overlaps(a, clearances(b, b_traits)))
    return depth * ~(
        (a_traits["knee_room"] & b_traits["tucks_under"]) | (a_traits["tucks_under"] & b_traits["knee_room"])
    )


def seating_zones(boxes: Boxes, traits: TraitTable, room: float = SEAT_ROOM) -> Boxes:
    """A free-standing table with the floor that its chairs need along both long sides. Other pieces get no zone."""
    zones, wide = boxes.copy(), boxes[..., WIDTH] >= boxes[..., DEPTH]
    zones[..., DEPTH] += 2 * room * wide
    zones[..., WIDTH] += 2 * room * ~wide
    zones[..., bx.Z] = np.where(traits["knee_room"] & ~traits["backs_wall"], boxes[..., bx.Z], -_FAR)
    return zones


def unwatched(a: Boxes, a_traits: TraitTable, b: Boxes, b_traits: TraitTable) -> Mask:
    """Whether each of `a` should be opposite one of the `b` along the last axis, and is opposite none."""
    seen = bx.in_frame(b, a)
    opposite = (
        (np.cos(seen[..., bx.YAW]) < -0.9) & (seen[..., 1] < 0) & (np.abs(seen[..., 0]) < 0.3 + 0.2 * b[..., WIDTH])
    )
    pairs = a_traits["watched"] & b_traits["watches"]
    return pairs.any(axis=-1) & ~(pairs & opposite).any(axis=-1)


def out_of_place(boxes: Boxes, traits: TraitTable, seats: bool = True) -> Mask:
    """In one room: a TV stand that no sofa faces, and a table or a desk with no seat at it.

    Without `seats`, there may be none to be had, and a bare table is then no fault.
    """
    seated = (traits["tucks_under"] & (bx.penetrations(boxes[:, None], boxes) > -0.4)).any(axis=1)
    seated |= not (seats or traits["tucks_under"].any())
    return unwatched(boxes[:, None], traits[:, None], boxes, traits) | (traits["knee_room"] & ~seated)
