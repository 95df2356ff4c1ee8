"""A layout while it is being mended: its groups, its heights, and which pieces are in it."""

from dataclasses import dataclass, replace

import numpy as np
import shapely
from jaxtyping import Int

from scenekit.geometry import boxes as bx
from scenekit.geometry.boxes import HEIGHT, WIDTH, YAW, Boxes, Mask, Z
from scenekit.geometry.walls import walls_behind
from scenekit.refinement.space import ON_WALL, TOUCHING, Space
from scenekit.refinement.walkways import Walkways
from scenekit.relations import Links, holding
from scenekit.structure.leaders import NO_LEADER, find_leaders, find_supports
from scenekit.traits import TraitTable

LOWEST_LAMP = 1.35


@dataclass(frozen=True)
class Arrangement:
    space: Space
    boxes: Boxes
    traits: TraitTable
    locked: Mask
    leader: Int[np.ndarray, " pieces"]
    rides: Mask
    """It stands on its leader."""
    backed: Mask
    """It had its back on a wall, and must keep it on one."""
    present: Mask
    links: Links
    required: Mask

    @classmethod
    def of(
        cls, space: Space, boxes: Boxes, traits: TraitTable, locked: Mask, links: Links, required: Mask
    ) -> "Arrangement":
        """Put each piece at its proper height and find the groups. A small thing with nothing under it is left out."""
        boxes, afloat = settled(space, boxes, traits, locked)
        afloat &= ~required
        rank = np.argsort(np.lexsort((-bx.areas(boxes), -traits["importance"], bx.bottoms(boxes).round(1))))
        leader = find_leaders(boxes, traits, space.walls, (rank[:, None] > rank) & ~locked[:, None] & ~afloat)
        rides = (leader != NO_LEADER) & find_supports(boxes)[np.arange(len(boxes)), leader]
        boxes = _brought_inside(space, boxes, traits, locked, leader)
        mounted = (bx.bottoms(boxes) > 0.1) & ~traits["hangs"]
        backed = (traits["backs_wall"] | mounted) & space.backed(boxes) & ~rides
        return cls(space, boxes, traits, locked, leader, rides, backed, ~afloat, links, required)

    def group(self, index: int) -> Mask:
        """A piece, its followers, and theirs."""
        return _group(self.leader, index)

    def having(self, present: Mask) -> "Arrangement":
        return replace(self, present=present)

    def unmet(self) -> Mask:
        """For each link, whether it fails or has lost an end."""
        return ~(holding(self.links, self.boxes) & self.present[self.links[:, ::2]].all(axis=1))

    def freed(self, index: int) -> "Arrangement":
        """With a piece that no longer follows a leader."""
        own = np.arange(len(self.leader)) == index
        return replace(self, leader=np.where(own, NO_LEADER, self.leader), rides=self.rides & ~own)

    def walkways(self) -> Walkways:
        return Walkways(self.space, self.boxes, self.traits)


def _group(leader: np.ndarray, index: int) -> Mask:
    members = np.arange(len(leader)) == index
    while (joining := (leader != NO_LEADER) & members[leader] & ~members).any():
        members |= joining
    return members


def settled(space: Space, boxes: Boxes, traits: TraitTable, locked: Mask) -> tuple[Boxes, Mask]:
    """Lamps hang from the ceiling. Other pieces rest on the floor or on a piece, unless they are fixed to a wall."""
    boxes, bottoms = boxes.copy(), bx.bottoms(boxes)
    hangs = traits["hangs"] & ~locked & (np.abs(bx.tops(boxes) - space.height) > TOUCHING)
    # A lamp's box includes its cord, which is shortened rather than let the lamp hang at chest height.
    longest = max(space.height - LOWEST_LAMP, 0.1)
    boxes[hangs, HEIGHT] = np.minimum(boxes[:, HEIGHT], longest)[hangs]
    boxes[hangs, Z] = space.height - boxes[hangs, HEIGHT] / 2
    loose = ~traits["hangs"] & ~locked
    grounded = loose & (bottoms <= 0.1) & (np.abs(bottoms) > TOUCHING)
    boxes[grounded, Z] = boxes[grounded, HEIGHT] / 2

    afloat = np.zeros(len(boxes), dtype=bool)
    raised = np.flatnonzero(loose & (bottoms > 0.1))
    for index in raised[np.argsort(bottoms[raised])]:
        box, tops = boxes[index], bx.tops(boxes)
        under = (bx.point_distances(boxes, box[:2]) == 0) & (bottoms < bottoms[index]) & ~afloat
        under &= (traits["holds"] & (tops < bottoms[index] + 0.2)) | (np.abs(tops - bottoms[index]) < 0.04)
        host = np.where(under, tops, -1).argmax()
        on_wall = bx.point_distances(space.walls, bx.backs(box)).min() < 0.1
        if under.any() and not (on_wall and bottoms[index] - tops[host] > 0.1):
            slack = np.maximum(boxes[host, WIDTH:HEIGHT] - box[WIDTH:HEIGHT].min(), 0) / 2
            box[:2] = bx.points_from_frame(
                boxes[host], np.clip(bx.points_in_frame(boxes[host], box[:2]), -slack, slack)
            )
            box[Z] = tops[host] + box[HEIGHT] / 2
        elif on_wall:
            box[Z] = max(min(box[Z], space.height - box[HEIGHT] / 2), box[HEIGHT] / 2)
        else:
            box[Z], afloat[index] = box[HEIGHT] / 2, traits["stands_on"][index]
    return boxes, afloat


def _brought_inside(space: Space, boxes: Boxes, traits: TraitTable, locked: Mask, leader: np.ndarray) -> Boxes:
    """Carry in each group whose centre is outside, and square up one that goes askew through the wall behind it."""
    boxes = boxes.copy()
    outside = np.flatnonzero(~space.holds_centres(boxes) & ~locked)
    inner = space.allowed.buffer(-0.03) if len(outside) else None
    for index in sorted(outside.tolist(), key=lambda i: leader[i] != NO_LEADER):
        if inner and not space.holds_centres(boxes[index]):
            nearest = shapely.shortest_line(inner, shapely.Point(boxes[index, :2])).coords[0]
            boxes[_group(leader, index), :2] += nearest - boxes[index, :2]
    _, gap, askew = walls_behind(space.walls, boxes)
    pokes = gap - np.abs(np.sin(askew)) * boxes[:, WIDTH] / 2 < -TOUCHING
    crooked = traits["backs_wall"] & ~locked & (gap < ON_WALL) & pokes & (np.abs(askew) > 1e-3) & (np.abs(askew) < 0.3)
    for index in np.flatnonzero(crooked & (leader == NO_LEADER)).tolist():
        square = boxes[index].copy()
        square[YAW] -= askew[index]
        members = _group(leader, index)
        boxes[members] = bx.from_frame(square, bx.in_frame(boxes[index], boxes[members]))
    return boxes
