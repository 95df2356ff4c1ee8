"""Judging a method's draws while it lays rooms out, so that a piece that cannot be mended is drawn again."""

from collections.abc import Sequence

import numpy as np
import shapely
from jaxtyping import Float, Int

from scenekit.geometry import boxes as bx
from scenekit.geometry.boxes import DEPTH, HEIGHT, WIDTH, YAW, Boxes
from scenekit.refinement.habits import crowding, seating_zones, unwatched
from scenekit.refinement.space import ON_WALL, Space, collisions, overlaps
from scenekit.traits import TRAIT_DTYPE, TraitTable

NUDGE = 0.1
"""Overlap that is left for refinement to mend by moving groups."""
NOWHERE = np.array([1e9, 1e9, -1e9, 0, 0, 0, 0])

Rows = Int[np.ndarray, " rows"]


def stacked(groups: Sequence[Boxes], spare: int = 0) -> Float[np.ndarray, "rooms boxes 7"]:
    result = np.tile(NOWHERE, (len(groups), max(map(len, groups)) + spare, 1))
    for row, boxes in zip(result, groups, strict=True):
        row[: len(boxes)] = boxes
    return result


class Guard:
    """Tracks a batch of rooms. `rooms` are positions in the batch, and `categories` are the vocabulary's indices."""

    def __init__(self, spaces: Sequence[Space], traits: TraitTable, kept: Sequence[tuple[Boxes, TraitTable]]) -> None:
        """`traits` has a row for each category, and `kept` has the pieces that already stand in each room."""
        self.spaces, self.kept, self._category_traits = spaces, kept, traits
        self._floors = np.array([space.allowed for space in spaces])
        self._heights = np.array([space.height for space in spaces])
        self._walls = stacked([space.walls for space in spaces])
        self._barriers = stacked([np.concatenate([space.barriers, space.windows]) for space in spaces])
        self._boxes = stacked([boxes for boxes, _ in kept], spare=1)
        self._traits = np.zeros(self._boxes.shape[:2], TRAIT_DTYPE)
        self._counts = np.array([len(boxes) for boxes, _ in kept])
        for row, (_, table) in zip(self._traits, kept, strict=True):
            row[: len(table)] = table

    def misfits(
        self, rooms: Rows, categories: Rows, boxes: Float[np.ndarray, "rows draws 7"]
    ) -> Float[np.ndarray, "rows draws"]:
        """Roughly, the metres by which each draw is wrong. Zero where it fits, or a nudge will make it fit."""
        own, known = self._category_traits[categories][:, None], max(self._counts[rooms].max(), 1)
        others, their = self._boxes[rooms, None, :known], self._traits[rooms, None, :known]
        drawn, pair = boxes[:, :, None], own[:, :, None]
        depths = [
            overlaps(drawn, self._barriers[rooms, None]),
            collisions(drawn, pair, others, their) * np.where(pair["tucks_under"] & their["knee_room"], 0.4, 1),
            0.8 * crowding(drawn, pair, others, their),
        ]
        if own["knee_room"].any() or their["knee_room"].any():
            zones = seating_zones(drawn, pair)
            beside = np.maximum(
                overlaps(zones, others), overlaps(drawn, seating_zones(others, their)) * ~pair["tucks_under"]
            )
            depths += [0.5 * overlaps(zones, self._barriers[rooms, None]), 0.5 * beside]
        misfit = sum(np.maximum(each - NUDGE, 0).sum(axis=-1) for each in depths)
        misfit += 3 * ~shapely.contains_xy(self._floors[rooms, None], boxes[..., 0], boxes[..., 1])
        too_tall = boxes[..., HEIGHT] - self._heights[rooms, None]
        misfit += np.where(own["hangs"], np.maximum(too_tall + 1.3, 0), too_tall > 0)

        walls = self._walls[rooms, None]
        square = np.abs(bx.wrapped(drawn[..., YAW] - walls[..., YAW])) < 0.1
        backed = (square & (bx.point_distances(walls, bx.backs(drawn)) < ON_WALL)).any(axis=-1)
        misfit += 0.3 * (own["needs_wall"] & ~backed)
        if own["watched"].any():
            misfit += 0.2 * unwatched(drawn, pair, others, their)

        margin = (others[..., WIDTH:HEIGHT] - drawn[..., WIDTH:HEIGHT]) / 2 - np.abs(
            bx.points_in_frame(others, drawn[..., :2])
        )
        level = np.abs(bx.bottoms(drawn) - bx.tops(others)) < 0.03
        held = (their["holds"] & level & (margin.min(axis=-1) > -0.04)).any(axis=-1)
        afloat = ~own["hangs"] & (bx.bottoms(boxes) > 0.1) & ~(backed & (boxes[..., DEPTH] < 0.45))
        return misfit + 0.5 * ((own["stands_on"] | afloat) & ~held)

    def add(self, rooms: Rows, categories: Rows, boxes: Float[np.ndarray, "rows 7"]) -> None:
        """Record the draw that was taken in each room."""
        if self._counts.max() == self._boxes.shape[1]:
            self._boxes = np.concatenate([self._boxes, np.broadcast_to(NOWHERE, self._boxes.shape)], axis=1)
            self._traits = np.concatenate([self._traits, np.zeros_like(self._traits)], axis=1)
        self._boxes[rooms, self._counts[rooms]] = boxes
        self._traits[rooms, self._counts[rooms]] = self._category_traits[categories]
        self._counts[rooms] += 1
