"""What core knows of a category. Algorithms read these traits, and never test a category's name."""

from collections.abc import Iterable
from functools import cache
from typing import Literal

import numpy as np
from pydantic import Field

from scenekit.validation import Model


class Traits(Model):
    importance: float = Field(default=0.2, ge=0, le=1)
    """The less important piece gives way, and is dropped first."""
    role: str | None = None
    """Categories with one role stand in for each other, as beds of all sizes do."""
    region: str = "living"
    """The name of a functional region in which it is the key piece."""
    structural: bool = False
    """It is part of the building."""
    backs_wall: bool = False
    """It often has its back to a wall, and refinement keeps it there."""
    needs_wall: bool = False
    """It looks wrong anywhere else."""
    holds: bool = False
    """Things may stand on top of it."""
    hangs: bool = False
    stands_on: bool = False
    """It belongs on other furniture."""
    tucks_under: bool = False
    """The front half of this seat may go under a piece with `knee_room`."""
    knee_room: bool = False
    has_bend: bool = False
    """It is L-shaped, so the front of its box has room for a piece that `fits_bend`."""
    fits_bend: bool = False
    watched: bool = False
    """It belongs opposite a piece that `watches`, as a TV stand does opposite a sofa."""
    watches: bool = False
    access: Literal["none", "front", "sides", "any"] = "none"
    """The sides from which a person uses it."""
    reach: float = Field(default=0.1, ge=0, le=2)
    """How far short of that side the walkway may end."""
    clearance: float = Field(default=0.0, ge=0, le=2)
    """The depth of floor that should be free in front of it."""


def _bed(importance: float) -> Traits:
    return Traits(
        importance=importance,
        role="bed",
        region="sleeping",
        backs_wall=True,
        needs_wall=True,
        watches=True,
        access="sides",
        reach=0.4,
    )


def _storage(importance: float, region: str = "cabinet") -> Traits:
    return Traits(
        importance=importance,
        region=region,
        backs_wall=True,
        needs_wall=True,
        holds=True,
        access="front",
        clearance=0.5,
    )


def _seat(importance: float, region: str) -> Traits:
    return Traits(importance=importance, region=region, tucks_under=True, access="any", reach=0.3)


_SOFA = Traits(importance=0.9, role="sofa", backs_wall=True, watches=True, access="front", reach=0.6, clearance=0.25)
_WORKTOP = Traits(
    importance=0.7, region="office", backs_wall=True, knee_room=True, access="front", reach=0.5, clearance=0.5
)
_LIGHT = Traits(importance=0.25, region="ceiling", hangs=True)

KNOWN: dict[str, Traits] = {
    "double_bed": _bed(1.0),
    "single_bed": _bed(0.98),
    "kids_bed": _bed(0.96),
    "corner_sofa": _SOFA.model_copy(update={"importance": 0.92, "has_bend": True, "clearance": 0.0}),
    "sofa": _SOFA,
    "dining_table": Traits(importance=0.85, role="dining_table", region="dining", knee_room=True, holds=True),
    "wardrobe": _storage(0.8),
    "tv_stand": _storage(0.75, "living").model_copy(update={"watched": True}),
    "desk": _WORKTOP.model_copy(update={"role": "desk", "holds": True}),
    "coffee_table": Traits(importance=0.65, fits_bend=True, holds=True),
    "dressing_table": _WORKTOP.model_copy(update={"importance": 0.62}),
    "dining_chair": _seat(0.6, "dining"),
    "bookcase": _storage(0.56, "office"),
    "sideboard": _storage(0.54),
    "cabinet": _storage(0.52),
    "dresser": _storage(0.5),
    "nightstand": Traits(importance=0.48, region="sleeping", backs_wall=True, holds=True),
    "armchair": Traits(importance=0.46, access="any", reach=0.3),
    "chair": _seat(0.44, "office"),
    "shelf": _storage(0.4),
    "side_table": Traits(importance=0.35, fits_bend=True, holds=True),
    "stool": Traits(importance=0.3, tucks_under=True, fits_bend=True),
    "pendant_lamp": _LIGHT,
    "ceiling_lamp": _LIGHT.model_copy(update={"importance": 0.24}),
    "floor_lamp": Traits(importance=0.2),
    "plant": Traits(importance=0.15),
    "tv": Traits(importance=0.14, stands_on=True),
    "table_lamp": Traits(importance=0.12, stands_on=True),
    "other": Traits(importance=0.1),
    "vase": Traits(importance=0.05, stands_on=True),
}
"""The categories of the built-in data."""

STRUCTURE = {name: Traits(importance=1.0, role=name, structural=True) for name in ("floor", "wall", "ceiling")}
"""Nodes of scanned scenes' graphs that are the room itself."""

TraitTable = np.ndarray
"""A structured array with a row for each piece and a field for each trait, as in `traits["hangs"]`."""

_FIELDS = {"access": "U5"} | {
    name: field.annotation for name, field in Traits.model_fields.items() if field.annotation in (bool, float)
}
TRAIT_DTYPE = np.dtype(list(_FIELDS.items()))


def trait_table(traits: Iterable[Traits]) -> TraitTable:
    return np.array([_row(each) for each in traits], dtype=TRAIT_DTYPE)


@cache
def _row(traits: Traits) -> tuple[object, ...]:
    return tuple(getattr(traits, name) for name in _FIELDS)
