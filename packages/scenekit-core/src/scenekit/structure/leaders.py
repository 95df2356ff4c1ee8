"""Which piece each piece is placed by: a chair by its table, a lamp by what it stands on or hangs over."""

import numpy as np
from jaxtyping import Bool, Int

from scenekit.geometry import boxes as bx
from scenekit.geometry.boxes import YAW, Boxes, Mask
from scenekit.geometry.walls import walls_behind
from scenekit.traits import TraitTable

NO_LEADER = -1


def find_supports(boxes: Boxes) -> Bool[np.ndarray, "riders hosts"]:
    """Whether the first piece of each pair stands on the second."""
    a, b = boxes[:, None], boxes[None]
    resting = (np.abs(bx.bottoms(a) - bx.tops(b)) < 0.04) & (bx.bottoms(a) > 0.1) & (a[..., bx.Z] > b[..., bx.Z])
    return resting & (bx.point_distances(b, a[..., :2]) == 0)


def find_leaders(boxes: Boxes, traits: TraitTable, walls: Boxes, may_follow: Mask) -> Int[np.ndarray, " pieces"]:
    """Each piece's leader, or `NO_LEADER` where it goes by the walls. `may_follow[i, j]` allows j to lead i."""
    if not len(boxes):
        return np.zeros(0, dtype=int)
    a, b = boxes[:, None], boxes[None]
    gap = bx.footprint_gaps(boxes)
    faces = bx.penetrations(bx.strips_ahead(boxes, 1.0, 0.5)[:, None], b) > 0
    smaller = bx.areas(a) < 0.5 * bx.areas(b)
    _, wall_gap, askew = walls_behind(walls, boxes)
    on_wall = (wall_gap < 0.3) & (np.abs(askew) < 0.1)
    flanks = smaller & (gap < 0.35) & (np.abs(bx.wrapped(a[..., YAW] - b[..., YAW])) < 0.1)

    # A lower cost is a stronger tie, and only a cost below zero is a tie at all.
    cost = (
        gap - 0.3 - 0.3 * faces - 0.5 * (faces.T & traits["fits_bend"][:, None]) - 0.4 * (faces & traits["fits_bend"])
    )
    cost -= 0.05 * np.sqrt(bx.areas(b))
    by_wall = (traits["backs_wall"] & on_wall) | (traits["access"] == "front") | traits["knee_room"]
    cost[by_wall[:, None] & ~(flanks & (traits["access"] == "none")[:, None])] = np.inf
    cost[traits["tucks_under"][:, None] & traits["tucks_under"]] = np.inf
    cost[bx.height_overlaps(a, b) < 0] = np.inf
    cost = np.where(traits["tucks_under"][:, None] & traits["knee_room"] & (gap < 0.5), gap - 2 - faces, cost)
    over = bx.point_distances(b, a[..., :2]) - 0.2 - 0.2 * (traits["knee_room"] | traits["fits_bend"])
    central = np.linalg.norm(a[..., :2] - b[..., :2], axis=-1)
    cost = np.where(traits["hangs"][:, None], np.where(traits["backs_wall"], np.inf, over + 0.1 * central), cost)
    cost[find_supports(boxes)] = -10
    cost[~may_follow | traits["hangs"] | traits["stands_on"]] = np.inf
    return np.where(cost.min(axis=1) < 0, cost.argmin(axis=1), NO_LEADER)
