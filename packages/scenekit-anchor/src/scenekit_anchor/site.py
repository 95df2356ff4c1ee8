"""Rooms while they are furnished: where a drawn piece comes to rest, and whether it may stay there."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import shapely
from jaxtyping import Bool, Float, Int

from scenekit.geometry import boxes as bx
from scenekit.geometry.boxes import DEPTH, HEIGHT, WIDTH, YAW, Boxes, Z
from scenekit.refinement.guard import NOWHERE, stacked
from scenekit.refinement.habits import clearances, seating_zones, unwatched
from scenekit.refinement.space import ON_WALL, TOUCHING, Space, is_flat, overlaps, solid_part
from scenekit.traits import TRAIT_DTYPE, TraitTable

Rows = Int[np.ndarray, " draws"]
WALL, BARRIER, PIECE, CLEARANCE, SEATING, VIEW = range(6)
"""What a thing is. The last three are zones that a piece has about it; they should be free, but need not be."""

_FURTHEST, _ALONG_A_WALL = 0.25, 0.6
_GIVE = 0.08
"""How deep into a zone still counts as clear of it."""
_BLOCKS_VIEW = 0.7
_seating = partial(seating_zones, room=0.85)
"""A chair that is half under its table, and the way behind it."""


@dataclass(frozen=True)
class Fit:
    boxes: Float[np.ndarray, "draws 7"]
    possible: Bool[np.ndarray, " draws"]
    """Inside, supported and apart."""
    flaws: Float[np.ndarray, " draws"]
    """Roughly, the metres by which it is in a zone, or away from where its kind belongs."""
    backed: Bool[np.ndarray, " draws"]


def _bounds(boxes: Boxes) -> np.ndarray:
    """Along x, y and z: the middle, and then the reach. The first axis is those six."""
    cos, sin = np.abs(np.cos(boxes[..., YAW])), np.abs(np.sin(boxes[..., YAW]))
    width, depth = boxes[..., WIDTH], boxes[..., DEPTH]
    reach = [(width * cos + depth * sin) / 2, (width * sin + depth * cos) / 2, boxes[..., HEIGHT] / 2]
    return np.array([*np.moveaxis(boxes[..., :3], -1, 0), *reach], dtype=np.float32)


class Site:
    """Each room is in its own frame. Its things are its barriers, and then its pieces with their zones."""

    def __init__(self, spaces: Sequence[Space], frames: Boxes, most: int) -> None:
        self.frames, self.floors = frames, np.array([space.allowed for space in spaces])
        self.heights = np.array([space.height for space in spaces])
        fixed = [bx.in_frame(f, np.concatenate([s.barriers, s.windows])) for s, f in zip(spaces, frames, strict=True)]
        self.counts, self.things = np.array(list(map(len, fixed))), stacked(fixed, 3 * most)
        walls = np.array([len(space.walls) for space in spaces])
        self.kinds = np.where(np.arange(self.things.shape[1]) < walls[:, None], WALL, BARRIER)
        self.traits, self.bounds = np.zeros(self.kinds.shape, TRAIT_DTYPE), _bounds(self.things)

    def add(self, rooms: Rows, boxes: Boxes, traits: TraitTable, awaits_seats: np.ndarray) -> None:
        """One piece in each of these rooms."""
        every, view = np.ones(len(rooms), dtype=bool), np.tile(NOWHERE, (len(rooms), 1))
        draw, thing, faced = self._viewers(rooms, boxes, traits)
        draw, seat = draw[faced], self.things[rooms[draw], thing][faced]
        view[draw] = bx.strips_ahead(
            boxes[draw], -bx.points_in_frame(boxes[draw], seat[:, :2])[:, 1] - (seat + boxes[draw])[:, DEPTH] / 2, 0.8
        )
        view[draw, Z], view[draw, HEIGHT] = _BLOCKS_VIEW + 0.2, 0.4
        for kind, zones, has in (
            (PIECE, boxes, every),
            (CLEARANCE, clearances(boxes, traits), traits["clearance"] > 0),
            (SEATING, _seating(boxes, traits), awaits_seats),
            (VIEW, view, view[:, DEPTH] > 0),
        ):
            place = rooms[has], self.counts[rooms[has]]
            self.things[place], self.kinds[place], self.traits[place] = zones[has], kind, traits[has]
            self.bounds[:, place[0], place[1]] = _bounds(zones[has])
            self.counts[rooms[has]] += 1

    def seated(self, rooms: Rows) -> None:
        """These rooms' seats all stand, so the floor that was held for them is free."""
        self.bounds[2, rooms] = np.where(self.kinds[rooms] == SEATING, NOWHERE[Z], self.bounds[2, rooms])

    def _pairs_with(self, rooms: Rows, asks: np.ndarray, trait: str) -> tuple[Rows, Rows]:
        """For the draws that ask, their rooms' pieces that have a trait."""
        known, asking = self.counts.max(), np.flatnonzero(asks)
        draw, thing = (
            (self.kinds[rooms[asking], :known] == PIECE) & self.traits[trait][rooms[asking], :known]
        ).nonzero()
        return asking[draw], thing

    def _viewers(self, rooms: Rows, boxes: Boxes, traits: TraitTable) -> tuple[Rows, Rows, np.ndarray]:
        """Each pair of a draw that is watched and a piece that watches, and whether the two are opposite."""
        draw, thing = self._pairs_with(rooms, traits["watched"], "watches")
        seats = rooms[draw], thing, None
        return draw, thing, ~unwatched(boxes[draw, None], traits[draw, None], self.things[seats], self.traits[seats])

    def _near(self, rooms: Rows, boxes: Boxes, margin: float | np.ndarray) -> tuple[Rows, Rows]:
        """The draws and things whose upright bounds come within `margin` in plan, and overlap in height."""
        own, theirs = _bounds(boxes)[..., None], self.bounds[:, rooms, : self.counts[rooms].max(initial=0)]
        own[3:5] += np.reshape(margin, (-1, 1))
        own[5] -= TOUCHING
        within = np.abs(own[:3] - theirs[:3]) < own[3:] + theirs[3:]
        draw, thing = (within[0] & within[1] & within[2]).nonzero()
        return draw, thing

    def fit(self, rooms: Rows, boxes: Boxes, traits: TraitTable, awaits_seats: np.ndarray, nudge: bool) -> Fit:
        """Each draw set at its proper height and, with `nudge`, slid a little way out of what it overlaps."""
        boxes, count = boxes.copy(), len(boxes)
        backed = self._backed(rooms, boxes)
        possible = self._rest(rooms, boxes, traits, backed)
        start, rides = boxes[:, :2].copy(), (bx.bottoms(boxes) > 0.1) & ~traits["hangs"]
        rides &= traits["stands_on"] | ~backed
        reach = np.where(backed, _ALONG_A_WALL, _FURTHEST) * ~rides * nudge
        draw, thing = self._near(rooms, boxes, reach)
        room = rooms[draw]
        kind, theirs = self.kinds[room, thing], self.traits[room, thing]
        others, own = self.things[room, thing], traits[draw]
        counted = np.where(
            kind == PIECE, is_flat(boxes)[draw] == is_flat(others), (kind < PIECE) | ~is_flat(boxes)[draw]
        )
        counted &= (kind <= PIECE) | ~(own["tucks_under"] & theirs["knee_room"])
        draw, kind, theirs, others, own = (each[counted] for each in (draw, kind, theirs, others, own))
        gaps, ways = bx.separations(solid_part(boxes[draw], own, theirs), solid_part(others, theirs, own))
        gaps += _GIVE * (kind > PIECE)[:, None]
        # A piece on a wall slides along it, and leaves it only to come out of it.
        off_wall = (
            np.abs(np.einsum("pwd,pd->pw", ways, bx.fronts(boxes)[draw])) * (backed[draw] & (kind != WALL))[:, None]
        )
        costs, pair = 1 + 8 * off_wall, np.arange(len(draw))
        moves, now = np.zeros((count, 2)), gaps
        for _ in range(3 * nudge):
            deep = pair[now.max(axis=1) < -TOUCHING / 2]
            if not len(deep):
                break
            way = (now[deep] * costs[deep]).argmax(axis=1)
            push = bx.turned(-now[deep, way, None] * ways[deep, way], -boxes[draw[deep], YAW])
            ahead, back = np.zeros((2, count, 2))
            np.maximum.at(ahead, draw[deep], push)
            np.minimum.at(back, draw[deep], push)
            moves += ahead + back
            now = gaps + np.einsum("pwd,pd->pw", ways, bx.turned(moves, boxes[:, YAW])[draw])
        boxes[:, :2] = start + bx.turned(moves, boxes[:, YAW])
        depth = np.maximum(-now.max(axis=1), 0)
        possible &= np.bincount(draw, (depth > TOUCHING / 2) & (kind <= PIECE), count) == 0
        possible &= (np.abs(moves[:, 0]) <= reach + 1e-9) & (np.abs(moves[:, 1]) <= np.minimum(reach, _FURTHEST) + 1e-9)
        x, y = bx.points_from_frame(self.frames[rooms], boxes[:, :2]).T
        possible &= shapely.contains_xy(self.floors[rooms], x, y)
        flaws = np.bincount(draw, depth * (depth > TOUCHING) * (kind > PIECE), count).astype(float)
        live = np.flatnonzero(possible)
        flaws[live] += self._flaws(rooms[live], boxes[live], traits[live], awaits_seats[live])
        return Fit(boxes, possible, flaws, backed)

    def _backed(self, rooms: Rows, boxes: Boxes) -> np.ndarray:
        backs = bx.posed(boxes * (1, 1, 1, 0, 0, 1, 1), bx.backs(boxes), boxes[:, YAW])
        draw, thing = self._near(rooms, backs, ON_WALL)
        walls = self.things[rooms[draw], thing]
        square = (self.kinds[rooms[draw], thing] == WALL) & (np.cos(walls[:, YAW] - boxes[draw, YAW]) > 0.995)
        return np.bincount(draw, square & (bx.point_distances(walls, backs[draw, :2]) < ON_WALL), len(boxes)) > 0

    def _rest(self, rooms: Rows, boxes: Boxes, traits: TraitTable, backed: np.ndarray) -> np.ndarray:
        """Hang each box, or set it on the floor or on what is under it. Returns whether that could be done."""
        bottoms, ceilings = bx.bottoms(boxes), self.heights[rooms]
        raised = ~traits["hangs"] & ((bottoms > 0.1) | traits["stands_on"])
        draw, thing = self._pairs_with(rooms, raised, "holds")
        hosts = self.things[rooms[draw], thing]
        local = bx.points_in_frame(hosts, boxes[draw, :2])
        slack = (hosts[:, WIDTH:HEIGHT] - np.ptp(bx.corners(bx.in_frame(hosts, boxes[draw])), axis=1)) / 2
        on = (
            (np.abs(local) < hosts[:, WIDTH:HEIGHT] / 2).all(axis=1)
            & (np.abs(bx.tops(hosts) - bottoms[draw]) < 0.25)
            & (slack.min(axis=1) > -0.04)
        )
        draw, slack = draw[on], slack[on].clip(0)
        levels = np.where(raised & backed & (boxes[:, DEPTH] < 0.45) & ~traits["stands_on"], bottoms, 0)
        levels[draw], boxes[draw, :2] = (
            bx.tops(hosts[on]),
            bx.points_from_frame(hosts[on], local[on].clip(-slack, slack)),
        )
        boxes[:, Z] = np.where(traits["hangs"], ceilings - boxes[:, HEIGHT], levels) + boxes[:, HEIGHT] / 2
        hung_high = ~traits["hangs"] | (bx.bottoms(boxes) > 0.9)
        return (bx.tops(boxes) <= ceilings + TOUCHING / 2) & hung_high & ((levels > 0) | ~traits["stands_on"])

    def _flaws(self, rooms: Rows, boxes: Boxes, traits: TraitTable, awaits_seats: np.ndarray) -> np.ndarray:
        """What stands in each draw's own zones, and whether a TV has no seat opposite."""
        flaws = np.zeros(len(boxes))
        for zones, has in ((clearances, traits["clearance"] > 0), (_seating, awaits_seats)):
            if has.any():
                own = zones(boxes[has], traits[has])
                draw, thing = self._near(rooms[has], own, 0)
                room = rooms[has][draw]
                kind, tucked = (
                    self.kinds[room, thing],
                    self.traits["tucks_under"][room, thing] & traits["knee_room"][has][draw],
                )
                solid = ((kind == WALL) | (kind == PIECE) | (zones is _seating) & (kind == BARRIER)) & ~tucked
                flaws[has] += np.bincount(
                    draw, (overlaps(own[draw], self.things[room, thing]) - _GIVE).clip(0) * solid, len(own)
                )
        draw, _, faced = self._viewers(rooms, boxes, traits)
        return flaws + 0.5 * (
            (np.bincount(draw, minlength=len(boxes)) > 0) & (np.bincount(draw, faced, len(boxes)) == 0)
        )
