"""What a room allows: its walls and free zones as boxes, and the rule by which two pieces collide."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from scenekit.geometry import boxes as bx
from scenekit.geometry.boxes import DEPTH, HEIGHT, WIDTH, Boxes, Mask, Values
from scenekit.geometry.walls import opening_boxes, outline, wall_boxes, walls_behind
from scenekit.room import Room
from scenekit.traits import TraitTable

TOUCHING = 0.004
"""Overlap in metres that still counts as contact."""
WALKWAY = 0.45
DOOR_CLEARANCE = 0.8
ON_WALL = 0.2
"""The largest gap at which a piece still has its back on a wall."""
FLAT = 0.03
"""A piece on the floor that is no higher, such as a rug, lies under other pieces and is walked over."""
BEND_DEPTH = 0.95
"""The depth of an L-shaped piece's long arm."""
_TALL = 1000.0


@dataclass(frozen=True)
class Space:
    floor: shapely.Polygon
    allowed: shapely.Geometry
    """The floor without its keep-out zones."""
    height: float
    walls: Boxes
    doors: Boxes
    """The free zone inside each door."""
    barriers: Boxes
    """All that no piece may touch: walls, the doors' zones and the edges of keep-out zones."""
    windows: Boxes
    """Zones that tall pieces should stay out of, where there is a choice."""
    has_walls: bool

    @classmethod
    def of(cls, room: Room) -> "Space":
        walls = wall_boxes(outline(room.floor), room.height)
        openings = opening_boxes(room, walls)
        doors, windows = [], []
        for box, opening in zip(openings, room.openings, strict=True):
            bottom, top = opening.heights(room.height)
            if opening.kind == "door":
                swing = 0 if opening.opens in ("out", "slides") else min(leaf_width(box[WIDTH]), 1.2)
                inset = max(0, -bx.points_in_frame(box, np.array([opening.start, opening.end]))[:, 1].min())
                doors.append(_zone(box, max(DOOR_CLEARANCE, swing) + inset, 0, max(top, 1.3)))
            elif (level := max(bottom + 0.2, 1.15)) < top:
                windows.append(_zone(box, 0.35, level, top))
        zones = np.reshape(doors, (-1, 7))
        edges = np.concatenate([walls, *(wall_boxes(outline(zone), room.height) for zone in room.keep_out)])
        edges[:, HEIGHT] = _TALL
        floor = allowed = room.polygon
        for zone in room.keep_out:
            allowed = allowed.difference(shapely.Polygon(zone))
        shapely.prepare(allowed)
        barriers = np.concatenate([edges, zones])
        return cls(floor, allowed, room.height, walls, zones, barriers, np.reshape(windows, (-1, 7)), room.walls)

    @cached_property
    def walkable(self) -> shapely.Geometry:
        """Where the middle of a person can be in the empty room."""
        return self.floor.buffer(-WALKWAY / 2, quad_segs=2)

    def holds_centres(self, boxes: Boxes) -> Mask:
        return shapely.contains_xy(self.allowed, boxes[..., 0], boxes[..., 1])

    def misplaced(self, boxes: Boxes) -> Mask:
        """Whether each box is outside, through a wall or the ceiling, or in a zone that must be free."""
        touches = overlaps(boxes[..., None, :], self.barriers).max(axis=-1) > TOUCHING
        return touches | ~self.holds_centres(boxes) | (bx.tops(boxes) > self.height + TOUCHING)

    def backed(self, boxes: Boxes) -> Mask:
        """Whether each box has its back on a wall."""
        _, gap, askew = walls_behind(self.walls, boxes)
        return (gap < ON_WALL) & (np.abs(askew) < 0.1)


def leaf_width(door_width: float) -> float:
    """A door that is too wide for one leaf has two."""
    return door_width if door_width <= 1.15 else door_width / 2


def _zone(opening: Boxes, depth: float, bottom: float, top: float) -> Boxes:
    zone = bx.strips_ahead(opening, depth)
    zone[bx.Z], zone[HEIGHT] = (bottom + top) / 2, top - bottom
    return zone


def overlaps(a: Boxes, b: Boxes) -> Values:
    """How far two boxes must slide to part; zero where they are apart, or one is above the other."""
    return np.maximum(bx.penetrations(a, b), 0) * (bx.height_overlaps(a, b) > TOUCHING)


def is_flat(boxes: Boxes) -> Mask:
    return bx.tops(boxes) <= FLAT


def solid_part(a: Boxes, a_traits: TraitTable, b_traits: TraitTable) -> Boxes:
    """The part of `a` that a piece with `b_traits` must stay out of: a seat under a table is solid only at its back."""
    hollow = (a_traits["tucks_under"] & b_traits["knee_room"]) * 0.5 * a[..., DEPTH]
    hollow = hollow + (a_traits["has_bend"] & b_traits["fits_bend"]) * np.maximum(a[..., DEPTH] - BEND_DEPTH, 0)
    return without_front(a, hollow) if hollow.any() else a


def without_front(boxes: Boxes, depth: Values) -> Boxes:
    result = bx.posed(boxes, boxes[..., :2] - bx.fronts(boxes) * depth[..., None] / 2, boxes[..., bx.YAW])
    result[..., DEPTH] -= depth
    return result


def collisions(a: Boxes, a_traits: TraitTable, b: Boxes, b_traits: TraitTable) -> Values:
    """How deeply two pieces collide. All four arguments broadcast."""
    return overlaps(solid_part(a, a_traits, b_traits), solid_part(b, b_traits, a_traits)) * (is_flat(a) == is_flat(b))


def faults(space: Space, boxes: Boxes, traits: TraitTable) -> tuple[Mask, Mask]:
    """Which pieces are misplaced, and which pairs collide."""
    pairs = collisions(boxes[:, None], traits[:, None], boxes, traits) > TOUCHING
    return space.misplaced(boxes), pairs & ~np.eye(len(boxes), dtype=bool)
