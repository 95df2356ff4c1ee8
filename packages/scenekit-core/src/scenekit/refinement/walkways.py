"""Whether a person can walk from every door to every piece that people use."""

import numpy as np
import shapely
from jaxtyping import Bool, Float

from scenekit.geometry import boxes as bx
from scenekit.geometry.boxes import DEPTH, HEIGHT, WIDTH, Boxes, Mask
from scenekit.refinement.space import BEND_DEPTH, WALKWAY, Space, is_flat, without_front
from scenekit.traits import TraitTable

HEADROOM = 1.2
"""A person passes under, or round, whatever starts above this."""

# A footprint grown by half a walkway, with its corners cut: an octagon is much quicker to unite than arcs.
_CORNERS = np.repeat([(-1, -1), (1, -1), (1, 1), (-1, 1)], 2, axis=0)
_MARGINS = WALKWAY / 2 * _CORNERS * np.array([(1, 0.4), (0.4, 1), (0.4, 1), (1, 0.4)] * 2)


def in_the_way(boxes: Boxes) -> Mask:
    return (bx.bottoms(boxes) < HEADROOM) & ~is_flat(boxes)


def solid_to_walkers(boxes: Boxes, traits: TraitTable) -> Boxes:
    """A person can step into an L-shaped piece's bend."""
    return without_front(boxes, traits["has_bend"] * np.maximum(boxes[:, DEPTH] - BEND_DEPTH, 0))


def approaches(
    boxes: Boxes, traits: TraitTable
) -> tuple[Float[np.ndarray, "pieces 4 7"], Bool[np.ndarray, "pieces 4"]]:
    """A walkway's depth of floor at the middle of each side (front, right, back, left), and which sides are used."""
    sides = np.stack([bx.quarter_turned(boxes, turns) for turns in range(4)], axis=1)
    strips = bx.strips_ahead(sides, WALKWAY + 0.02, 0.3)
    strips[..., bx.Z], strips[..., HEIGHT] = HEADROOM / 2, HEADROOM - 0.1
    access = traits["access"]
    ahead, beside = (access == "front") | (access == "any"), (access == "sides") | (access == "any")
    used = np.column_stack([ahead & ~traits["tucks_under"], beside, access == "any", beside])
    return strips, used & in_the_way(boxes)[:, None]


class Walkways:
    """The shapes of one arrangement, so that it is cheap to ask again with pieces taken out."""

    def __init__(self, space: Space, boxes: Boxes, traits: TraitTable) -> None:
        self.space, self._free = space, dict[bytes, np.ndarray]()
        solid = solid_to_walkers(boxes, traits)[:, None]
        self.obstacles = shapely.polygons(
            bx.points_from_frame(solid, _CORNERS * solid[..., WIDTH:HEIGHT] / 2 + _MARGINS)
        )
        self.solid = in_the_way(boxes)
        strips, used = approaches(boxes, traits)
        self.used, self.owner = used.sum(axis=1) > 0, np.nonzero(used)[0]
        self.stances = _middle_lines(strips[used])
        self.reach = traits["reach"][self.owner]
        self.thresholds = _middle_lines(space.doors)

    def free(self, present: Mask | bool = True) -> np.ndarray:
        """The connected areas in which the middle of a person can be, the largest first."""
        solid = self.solid & present
        if (key := solid.tobytes()) not in self._free:
            free = self.space.walkable.difference(shapely.union_all(self.obstacles[solid]))
            parts = shapely.get_parts(free)
            self._free[key] = parts[np.argsort(-shapely.area(parts), stable=True)] if len(parts) else np.array([free])
        return self._free[key]

    def area(self, present: Mask | bool = True) -> shapely.Geometry:
        return self.free(present)[0]

    def blocked(self, present: Mask | bool = True) -> tuple[Mask, Mask]:
        """The pieces, and the doors, that the walkable area does not reach."""
        area = self.area(present)
        reached = np.zeros(len(self.used), dtype=bool)
        reached[self.owner[shapely.distance(area, self.stances) <= self.reach]] = True
        return self.used & present & ~reached, ~(shapely.distance(area, self.thresholds) <= 0.05)


def _middle_lines(strips: Boxes) -> np.ndarray:
    ends = np.array([(-0.5, 0), (0.5, 0)]) * strips[:, None, WIDTH:HEIGHT]
    return shapely.linestrings(bx.points_from_frame(strips[:, None], ends))
