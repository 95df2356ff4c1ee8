"""The empty room: its floor, height, doors and windows. Metres, z up, the floor at z = 0."""

import re
from itertools import compress
from typing import Annotated, Literal, Self

import numpy as np
import shapely
from pydantic import AfterValidator, Field, field_validator, model_validator

from scenekit.validation import Model

MAX_CORNERS = 1000
MAX_SPAN = 100.0
MAX_HEIGHT = 20.0
MIN_AREA = 0.5
WALL_TOLERANCE = 0.15
"""How far from the outline an opening may lie: plans often draw it in the middle of the wall's thickness."""

Coordinate = Annotated[float, Field(ge=-1e8, le=1e8)]
Point = tuple[Coordinate, Coordinate]


def normalised_name(name: str) -> str:
    """`Living Room` and `living-room` both give `living_room`."""
    return re.sub(r"[\s_-]+", "_", name.strip().lower())


def _simple_polygon(corners: tuple[Point, ...]) -> tuple[Point, ...]:
    corners = tuple(c for i, c in enumerate(corners) if i == 0 or c != corners[i - 1])
    if len(corners) > 1 and corners[0] == corners[-1]:
        corners = corners[:-1]
    if len(corners) < 3:
        raise ValueError("has no area: it needs at least 3 different corners")
    polygon = shapely.Polygon(np.subtract(corners, corners[0]))
    if polygon.convex_hull.area < 1e-9:
        raise ValueError("has no area: its corners lie on one line")
    if not polygon.is_valid:
        raise ValueError("crosses itself; list the corners in order round the outline")
    if len(corners) > 3:
        # A point along a wall is no corner.
        ahead = np.roll(corners, -1, axis=0) - corners
        behind = np.roll(ahead, 1, axis=0)
        turns = np.abs(ahead[:, 0] * behind[:, 1] - ahead[:, 1] * behind[:, 0]) > 1e-9 * np.hypot(*ahead.T) * np.hypot(
            *behind.T
        )
        corners = tuple(compress(corners, turns))
    span = float(np.ptp(corners, axis=0).max())
    if span > MAX_SPAN:
        unit, word = ("mm", "millimetres") if span >= 1500 else ("cm", "centimetres")
        raise ValueError(
            f"is {span:g} m across (the limit is {MAX_SPAN:g}), so it looks like {word}; give --units {unit}"
        )
    return corners


Polygon = Annotated[tuple[Point, ...], Field(max_length=MAX_CORNERS), AfterValidator(_simple_polygon)]
Label = Annotated[str, Field(min_length=1, max_length=200), AfterValidator(normalised_name)]


class Opening(Model):
    """A door or a window, along a wall."""

    kind: Literal["door", "window"]
    start: Point = Field(alias="from")
    end: Point = Field(alias="to")
    bottom: float | None = Field(default=None, ge=0)
    """Height of the sill. Left out: 0 for a door, 0.9 for a window."""
    top: float | None = Field(default=None, gt=0)
    """Height of the lintel. Left out: 2.1, or the ceiling if that is lower."""
    hinge: Literal["from", "to"] | None = None
    """The end that a door hangs on. Left out: `from`."""
    opens: Literal["in", "out", "slides"] | None = None
    """Left out: `in`."""

    @field_validator("kind", "hinge", "opens", mode="before")
    @classmethod
    def _in_any_case(cls, word: object) -> object:
        return normalised_name(word) if isinstance(word, str) else word

    def heights(self, ceiling: float) -> tuple[float, float]:
        """The sill and the lintel, with the defaults filled in."""
        bottom = self.bottom if self.bottom is not None else 0.0 if self.kind == "door" else 0.9
        return bottom, self.top if self.top is not None else min(max(2.1, bottom + 0.5), ceiling)


class Room(Model):
    """A floor with walls round it."""

    type: Label | None = None
    floor: Polygon
    """A simple polygon, in either winding, anywhere in the plane."""
    height: float = 2.7
    openings: tuple[Opening, ...] = Field(default=(), max_length=200)
    keep_out: tuple[Polygon, ...] = Field(default=(), max_length=200)
    """Areas where no furniture may stand."""
    walls: bool = True
    """False where the outline is not known, as in a scan's graph: `floor` then only bounds the objects."""

    @property
    def polygon(self) -> shapely.Polygon:
        return shapely.polygons(self.floor)

    @field_validator("openings", "keep_out", mode="before")
    @classmethod
    def _blank_is_none(cls, entries: object) -> object:
        """In YAML, a key whose entries were all deleted holds null."""
        return () if entries is None else entries

    @field_validator("floor")
    @classmethod
    def _has_area(cls, floor: tuple[Point, ...]) -> tuple[Point, ...]:
        area = shapely.Polygon(floor).area
        if area < MIN_AREA:
            raise ValueError(f"has almost no area ({area:.2g} m², and the least is {MIN_AREA}); give it in metres")
        return floor

    @field_validator("height")
    @classmethod
    def _is_a_ceiling(cls, height: float) -> float:
        if height <= 0:
            raise ValueError(f"must be positive, not {height:g}")
        if not 1 <= height <= MAX_HEIGHT:
            raise ValueError(
                f"must be from 1 to {MAX_HEIGHT:g}, not {height:g}; give metres, not centimetres or millimetres"
            )
        return height

    @model_validator(mode="after")
    def _openings_are_in_walls(self) -> Self:
        if not self.openings:
            return self
        walls = self.polygon.exterior.buffer(WALL_TOLERANCE + 1e-6)
        for index, opening in enumerate(self.openings):
            name = f"the {opening.kind} from {list(opening.start)} to {list(opening.end)} (openings[{index}])"
            line = shapely.LineString([opening.start, opening.end])
            bottom, top = opening.heights(self.height)
            if line.length < 0.05:
                raise ValueError(f"{name} has no width")
            if not walls.covers(line):
                raise ValueError(f"{name} is on no wall; put both ends on the same side of the floor's outline")
            if not bottom < top <= self.height + 1e-6:
                raise ValueError(f"{name} needs bottom < top <= height, but has {bottom:g}, {top:g}, {self.height:g}")
        return self
