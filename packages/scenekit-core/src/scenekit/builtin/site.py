"""A room while it is being furnished. Nothing is ever added that would make it invalid or unwalkable."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from scenekit.geometry import boxes as bx
from scenekit.geometry.boxes import DEPTH, WIDTH, YAW, Boxes, Mask, Values
from scenekit.geometry.walls import against_walls, ray_hits
from scenekit.refinement.habits import crowding
from scenekit.refinement.space import TOUCHING, Space, collisions, overlaps
from scenekit.refinement.walkways import Walkways, in_the_way
from scenekit.room import Room
from scenekit.traits import KNOWN, trait_table

Size = Sequence[float]
Item = tuple[str, Boxes]
"""A category and its box."""


def box(size: Size, x: float = 0, y: float = 0, yaw: float = 0, bottom: float = 0) -> Boxes:
    return np.array([x, y, bottom + size[2] / 2, *size, yaw])


def zone(width: float, depth: float, x: float = 0, y: float = 0) -> Boxes:
    """A patch of floor, as high as a seated person."""
    return box((width, depth, 1.1), x, y)


class Site:
    def __init__(self, room: Room, rng: Generator) -> None:
        self.room, self.rng, self.space = room, rng, Space.of(room)
        self.area = room.polygon.area
        self.names: list[str] = []
        self.boxes, self.reserved, self.traits = np.zeros((0, 7)), np.zeros((0, 7)), trait_table([])

    def chance(self, probability: float) -> bool:
        return bool(self.rng.random() < probability)

    def between(self, low: float, high: float) -> float:
        """Furniture comes in whole centimetres."""
        return round(float(self.rng.uniform(low, max(low, high))), 2)

    def size(self, width: Size, depth: Size, height: Size) -> tuple[float, float, float]:
        return self.between(*width), self.between(*depth), self.between(*height)

    def side(self) -> int:
        return 1 if self.chance(0.5) else -1

    @property
    def covered(self) -> float:
        """The share of the floor under furniture."""
        return float(bx.areas(self.boxes[in_the_way(self.boxes)]).sum() / self.area)

    def reserve(self, frame: Boxes, *zones: Boxes) -> None:
        """Keep later furniture off these zones."""
        self.reserved = np.concatenate([self.reserved, bx.from_frame(frame, np.array(zones))])

    def is_open(self, frames: Boxes, patch: Boxes) -> Mask:
        """For each frame, whether the patch is free of walls and furniture. It may share floor with a door's zone."""
        patches = bx.from_frame(frames, patch)
        hit = overlaps(patches[:, None], np.concatenate([self.space.walls, self.boxes])).max(axis=1) > TOUCHING
        return self.space.holds_centres(patches) & ~hit

    def fits(self, frames: Boxes, item: Item) -> Mask:
        """For each frame, whether the item can stand there."""
        boxes, own = bx.from_frame(frames, item[1]), trait_table([KNOWN[item[0]]])
        fixed = np.concatenate([self.space.barriers, self.space.windows, self.reserved])
        good = overlaps(boxes[:, None], fixed).max(axis=1) <= TOUCHING / 2
        good &= self.space.holds_centres(boxes) & (bx.tops(boxes) <= self.space.height + 1e-6)
        if len(self.boxes) and good.any():
            pair = (boxes[good, None], own, self.boxes, self.traits)
            good[good] = np.maximum(collisions(*pair), crowding(*pair)).max(axis=1) <= TOUCHING / 2
        return good

    def add(self, frame: Boxes, *items: Item) -> bool:
        """Add all of the items, given in `frame`, or none."""
        return all(self.fits(frame[None], item)[0] for item in items) and self._commit(frame, items)

    def place(
        self, frames: Boxes, items: Sequence[Item], liking: Values | float = 0.0, free: Sequence[Boxes] = ()
    ) -> Boxes | None:
        """Add the items at the best-liked frame where they fit and the `free` patches are open. Returns that frame."""
        score = liking + 0.25 * self.rng.gumbel(size=len(frames))
        left = np.arange(len(frames))
        for item in items:
            left = left[self.fits(frames[left], item)] if len(left) else left
        for patch in free:
            left = left[self.is_open(frames[left], patch)] if len(left) else left
        for index in left[np.argsort(-score[left])[:4]]:
            if self._commit(frames[index], items):
                return frames[index]
        return None

    def _commit(self, frame: Boxes, items: Sequence[Item]) -> bool:
        added = bx.from_frame(frame, np.array([each for _, each in items]))
        boxes = np.concatenate([self.boxes, added])
        traits = np.concatenate([self.traits, trait_table(KNOWN[name] for name, _ in items)])
        if (bx.bottoms(added) < 0.1).any() and any(
            each.any() for each in Walkways(self.space, boxes, traits).blocked()
        ):
            return False
        self.boxes, self.traits = boxes, traits
        self.names += [name for name, _ in items]
        return True

    def along_walls(self, size: Size) -> Boxes:
        """Frames at which a footprint has its back on a wall."""
        return against_walls(self.space.walls, size[0], size[1], 0.2)

    def room_ahead(self, frames: Boxes, turns: int = 0) -> tuple[Values, Mask]:
        """From each frame's centre to the wall ahead after some quarter turns, and whether that is square on."""
        heading = bx.quarter_turned(frames, turns)
        distance, wall = ray_hits(self.space.walls, frames[:, :2], bx.fronts(heading))
        return distance, np.abs(bx.wrapped(self.space.walls[wall, YAW] - heading[:, YAW] - np.pi)) < 0.01

    def centred(self, frames: Boxes) -> Mask:
        """Whether each frame from `along_walls` is in the middle of its wall."""
        return (
            np.linalg.norm(bx.backs(frames)[:, None] - self.space.walls[:, :2], axis=-1).min(axis=1, initial=9) < 0.01
        )

    def cornered(self, frames: Boxes) -> Mask:
        """Whether each frame from `along_walls` has a wall at its side too."""
        return np.minimum(self.room_ahead(frames, 1)[0], self.room_ahead(frames, 3)[0]) < frames[:, WIDTH] / 2 + 0.02

    def distance(self, frames: Boxes, things: Boxes, most: float) -> Values:
        """From each frame's centre to the nearest of some things, up to `most`."""
        return bx.point_distances(things, frames[:, None, :2]).min(axis=1, initial=most)

    def elbow_room(self, frames: Boxes, most: float = 2.0) -> Values:
        return self.distance(frames, np.concatenate([self.boxes[in_the_way(self.boxes)], self.reserved]), most)

    def at_window(self, frames: Boxes) -> Mask:
        return bx.penetrations(frames[:, None], self.space.windows).max(axis=1, initial=-1) > 0.1

    def on_open_floor(self, size: Size, margin: float) -> Boxes:
        """Frames square to a wall, `margin` from it or half way across the room."""
        frames = against_walls(self.space.walls, size[0], size[1], 0.35)
        spare = self.room_ahead(frames)[0] - size[1] / 2
        shifts = [np.full(len(frames), margin), np.where(np.isfinite(spare), spare / 2, margin)]
        return np.concatenate(
            [bx.posed(frames, frames[:, :2] + bx.fronts(frames) * s[:, None], frames[:, YAW]) for s in shifts]
        )

    def put_on(self, frame: Boxes, host: Boxes, category: str, size: Size, along: float = 0.0) -> bool:
        """Stand something on `host`, which is given in `frame`. `along` runs from -1 to 1 over its width."""
        if size[0] > host[WIDTH] or size[1] > host[DEPTH]:
            return False
        x = along * max((host[WIDTH] - size[0]) / 2 - 0.06, 0)
        return self.add(bx.from_frame(frame, host), (category, box(size, x, bottom=float(bx.tops(host)))))
