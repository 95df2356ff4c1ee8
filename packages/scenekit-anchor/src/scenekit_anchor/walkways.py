"""Whether one more piece would cut the way to a door or to another piece, judged on a grid for many rooms at once."""

from collections.abc import Sequence

import numpy as np
import shapely
from jaxtyping import Bool, Int
from scipy.ndimage import label

from scenekit.geometry import boxes as bx
from scenekit.geometry.boxes import DEPTH, WIDTH, YAW, Boxes
from scenekit.refinement.habits import seating_zones
from scenekit.refinement.space import WALKWAY, Space, without_front
from scenekit.refinement.walkways import approaches, in_the_way, solid_to_walkers
from scenekit.traits import TraitTable

_CELLS = 48
_PULLED_OUT = 0.25
"""How far a seat stands out from under its table."""
_WITHIN_A_ROOM = np.pad([[[0, 1, 0], [1, 1, 1], [0, 1, 0]]], ((1, 1), (0, 0), (0, 0)))
_ALONG = np.array([(-0.5, 0), (0, 0), (0.5, 0), (0, 0)])
_BY_REACH = np.array([(-0.9, 0), (0, 0), (0.9, 0), (0, -0.6)])
_SPOTS = 4 * len(_ALONG)

Rows = Int[np.ndarray, " rows"]
Grids = Bool[np.ndarray, "rows cells cells"]


class WalkGrid:
    """A cell is free if a person's middle can be there. Each target has some cells, of which one must be reached."""

    def __init__(self, spaces: Sequence[Space], frames: Boxes, most: int) -> None:
        self.sides = frames[:, WIDTH : DEPTH + 1]
        self.steps = (((np.arange(_CELLS) + 0.5) / _CELLS - 0.5) * self.sides[..., None]).astype(np.float32)
        empty: dict[int, np.ndarray] = {}
        for space, frame, (x, y) in zip(spaces, frames, self.steps, strict=True):
            if id(space) not in empty:
                points = bx.points_from_frame(frame, np.stack(np.meshgrid(x, y), axis=-1))
                shapely.prepare(space.walkable)
                empty[id(space)] = shapely.contains_xy(space.walkable, points[..., 0], points[..., 1])
        self.free: Grids = np.array([empty[id(space)] for space in spaces])
        doors = max(len(space.doors) for space in spaces)
        self.targets = np.zeros((len(spaces), doors + 2 * most + 2, _SPOTS), dtype=int)
        self.wanted, self.counts = np.zeros(self.targets.shape[:2], dtype=bool), np.full(len(spaces), doors)
        self.held = np.zeros_like(self.wanted)
        """Targets that only keep a way open until a table's seats come."""
        for room, (space, frame) in enumerate(zip(spaces, frames, strict=True)):
            if len(zones := bx.in_frame(frame, space.doors)):
                spots = bx.points_from_frame(
                    zones[:, None], np.resize(_ALONG / 2, (_SPOTS, 2)) * zones[:, None, WIDTH : DEPTH + 1]
                )
                self.targets[room, : len(zones)] = self._cells(np.full(len(zones), room), spots)
        self.wanted[:, :doors] = np.arange(doors) < np.array([len(space.doors) for space in spaces])[:, None]
        if doors:
            self.wanted[:, :doors] &= self._reached(self.free, self.targets[:, :doors])

    def _cells(self, rooms: Rows, points: np.ndarray) -> np.ndarray:
        column, row = np.moveaxis(
            ((points / self.sides[rooms, None] + 0.5) * _CELLS).astype(int).clip(0, _CELLS - 1), -1, 0
        )
        return row * _CELLS + column

    @staticmethod
    def _reached(free: Grids, targets: np.ndarray) -> Bool[np.ndarray, "rows targets"]:
        """Whether each target has a cell in its room's largest free area."""
        parts = label(free, _WITHIN_A_ROOM)[0].reshape(len(free), -1)
        sizes, last = np.bincount(parts.ravel()), np.maximum.accumulate(parts.max(axis=1))
        # Labels rise from room to room, so each room's are one run of `sizes`.
        owner = np.searchsorted(last, np.arange(1, len(sizes)))
        largest = np.full(len(free), -1)
        order = np.argsort(sizes[1:], stable=True)
        largest[owner[order]] = order + 1
        return (parts[np.arange(len(free))[:, None, None], targets] == largest[:, None, None]).any(axis=-1)

    def admit(
        self,
        rooms: Rows,
        boxes: Boxes,
        traits: TraitTable,
        force: np.ndarray | bool = False,
        seated: np.ndarray | bool = False,
    ) -> np.ndarray:
        """Add each room's piece if it can be reached and cuts nothing off, or by `force`. Returns which were added.

        A table that is to be `seated` takes its chairs' floor from the start, and must be reached on both long sides.
        A desk does the same at its front.
        """
        admitted, own = np.ones(len(rooms), dtype=bool), np.flatnonzero(in_the_way(boxes))
        if not len(own):
            return admitted
        force, rooms, boxes, traits = np.broadcast_to(force, len(rooms))[own], rooms[own], boxes[own], traits[own]
        seated = np.broadcast_to(seated, len(admitted))[own]
        wide = boxes[:, WIDTH] >= boxes[:, DEPTH]
        table = seated & ~traits["backs_wall"]
        boxes = np.where(
            table[:, None], seating_zones(boxes, traits, _PULLED_OUT), without_front(boxes, -_PULLED_OUT * seated)
        )
        solid = solid_to_walkers(boxes, traits).astype(np.float32)[..., None, None]
        x, y = self.steps[rooms, 0, None] - solid[:, 0], self.steps[rooms, 1, :, None] - solid[:, 1]
        cos, sin, margin = np.cos(solid[:, YAW]), np.sin(solid[:, YAW]), np.float32(WALKWAY / 2)
        along, across = np.abs(cos * x + sin * y) - solid[:, WIDTH] / 2, np.abs(cos * y - sin * x) - solid[:, DEPTH] / 2
        free = self.free[rooms] & ((np.maximum(along, across) > margin) | (along + across > 1.4 * margin))

        strips, used = approaches(boxes, traits)
        spots = _ALONG * strips[:, :, None, WIDTH : DEPTH + 1] + _BY_REACH * traits["reach"][:, None, None, None]
        spots[..., 1] -= 0.05
        cells = self._cells(rooms, bx.points_from_frame(strips[:, :, None], spots).reshape(len(rooms), -1, 2))
        # Cell 0 is a corner of the room's frame, which is never free.
        long_sides = np.eye(4, dtype=bool)[np.where(wide[:, None], (0, 2), (1, 3))]
        sides = np.where(table[:, None, None], long_sides, np.stack([used, np.zeros_like(used)], axis=1))
        slots = self.counts[rooms, None] + np.arange(2)
        self.targets[rooms[:, None], slots] = cells[:, None] * sides.repeat(len(_ALONG), axis=2)
        wanted = self.wanted[rooms, : slots.max() + 1]
        wanted &= ~(self.held[rooms, : wanted.shape[1]] & traits["tucks_under"][:, None])
        wanted[np.arange(len(rooms))[:, None], slots], self.held[rooms[:, None], slots] = (
            sides.any(axis=2),
            seated[:, None],
        )
        reached = self._reached(free, self.targets[rooms, : wanted.shape[1]])
        admitted[own] = good = (reached >= wanted).all(axis=1) | force
        self.free[rooms[good]], self.wanted[rooms[good], : wanted.shape[1]] = free[good], (wanted & reached)[good]
        self.counts[rooms[good]] += sides.any(axis=2).sum(axis=1)[good]
        return admitted
