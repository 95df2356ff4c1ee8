"""A room as GRAINS' tree, in a rectangle; and the rectangle that stands for a floor."""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
import shapely

from scenekit.geometry import boxes as bx
from scenekit.geometry.boxes import Boxes
from scenekit.geometry.walls import outline, room_frame, wall_boxes
from scenekit.room import Room
from scenekit.structure.leaders import NO_LEADER, find_leaders, find_supports
from scenekit.traits import TraitTable
from scenekit_baselines.grains.poses import pose_of

LEAF, SUPPORT, TOGETHER, SURROUND, WALL, ROOT = range(6)
CHILDREN = (0, 2, 2, 3, 2, 5)
POSES = (0, 1, 1, 2, 1, 0)
"""The root's walls follow from its floor's size, so they have no poses."""
FLOOR_CLASS, WALL_CLASS = -2, -1
"""Counted from the end of the classes."""
_GRID = 60


@dataclass
class Node:
    """A group is represented by its first leaf, whose class and box it carries."""

    kind: int
    category: int = 0
    box: Boxes = field(default_factory=lambda: np.zeros(7))
    children: list["Node"] = field(default_factory=list)
    poses: np.ndarray = field(default_factory=lambda: np.zeros((2, 6)))
    """Of the later children, in the first one's frame."""
    height: int = 0

    @classmethod
    def over(cls, kind: int, *children: "Node") -> "Node":
        first, poses = children[0], np.zeros((2, 6))
        if POSES[kind]:
            poses[: POSES[kind]] = pose_of(first.box, np.array([child.box for child in children[1:]]))
        return cls(kind, first.category, first.box, list(children), poses, 1 + max(child.height for child in children))

    def nodes(self) -> list["Node"]:
        """Parents before children."""
        found = [self]
        for node in found:
            found += node.children
        return found


@lru_cache(4096)
def inscribed(room: Room) -> Boxes:
    """The largest rectangle within the floor that is square to its longest wall, as a box up to the ceiling."""
    frame = room_frame(corners := outline(room.floor, 0.02, 32))
    local = bx.points_in_frame(frame, corners)
    # Its sides lie on corners' coordinates, or for slanted walls, near to a regular grid's.
    square = np.abs(np.diff(local, axis=0)).min(axis=1).max() < 1e-3
    xs, ys = (
        np.unique(np.r_[each, np.linspace(each.min(), each.max(), 0 if square else 16)].round(4))[:_GRID]
        for each in local.T
    )
    cells = shapely.box(xs[:-1, None], ys[:-1], xs[1:, None], ys[1:])
    outside = np.pad(~shapely.covers(shapely.Polygon(local).buffer(0.005), cells), ((1, 0), (1, 0))).cumsum(0).cumsum(1)
    (x0, x1), (y0, y1) = np.triu_indices(len(xs), 1), np.triu_indices(len(ys), 1)
    strips = outside[x1] - outside[x0]
    areas = (xs[x1] - xs[x0])[:, None] * (ys[y1] - ys[y0]) * (strips[:, y1] == strips[:, y0])
    i, j = np.unravel_index(areas.argmax(), areas.shape)
    low, high = np.array([xs[x0[i]], ys[y0[j]]]), np.array([xs[x1[i]], ys[y1[j]]])
    return bx.from_frame(frame, np.array([*(low + high) / 2, room.height / 2, *(high - low), room.height, 0]))


def holding(room: Room, boxes: Boxes) -> Boxes:
    """The floor's rectangle, grown to hold furniture that stands outside it."""
    frame = inscribed(room)
    points = bx.points_in_frame(frame, np.concatenate([bx.corners(frame), bx.corners(boxes).reshape(-1, 2)]))
    low, high = points.min(axis=0), points.max(axis=0)
    return np.array([*bx.points_from_frame(frame, (low + high) / 2), frame[bx.Z], *(high - low), *frame[bx.HEIGHT :]])


def walls_of(rectangle: Boxes) -> Boxes:
    """Clockwise, in the rectangle's own frame."""
    return wall_boxes(bx.corners(rectangle * (0, 0, 1, 1, 1, 1, 0)), rectangle[bx.HEIGHT])[::-1]


def tree_of(rectangle: Boxes, boxes: Boxes, category: np.ndarray, traits: TraitTable) -> Node:
    """`boxes` are in the rectangle's frame. Supports and surrounds come first; then groups merge along each wall."""
    order = np.lexsort((-bx.areas(boxes), category, traits["hangs"] | traits["stands_on"]))
    boxes, category, traits, walls = boxes[order], category[order], traits[order], walls_of(rectangle)
    leader, rests = find_leaders(boxes, traits, walls, np.tri(len(boxes), k=-1, dtype=bool)), find_supports(boxes)

    def group(index: int) -> Node:
        node, followers = Node(LEAF, category[index], boxes[index]), np.flatnonzero(leader == index).tolist()
        followers.sort(key=lambda other: not rests[other, index])
        while followers:
            one = followers.pop(0)
            equals = [k for k in followers if category[k] == category[one] and not rests[k, index]]
            if equals and not rests[one, index]:
                across = bx.points_in_frame(boxes[index], boxes[[one, *equals], :2])
                followers.remove(two := equals[np.abs(across[1:] - across[0] * (-1, 1)).sum(axis=1).argmin()])
                pair = sorted((one, two), key=lambda k: bx.points_in_frame(boxes[index], boxes[k, :2]) @ (1, 0.1))
                node = Node.over(SURROUND, node, *map(group, pair))
            else:
                node = Node.over(SUPPORT if rests[one, index] else TOGETHER, node, group(one))
        return node

    free = np.flatnonzero(leader == NO_LEADER)
    facing_out = np.cos(boxes[free, None, bx.YAW] - walls[:, bx.YAW]) > 0.9
    nearest = (bx.point_distances(walls, bx.backs(boxes[free])[:, None]) - 0.8 * facing_out).argmin(axis=1)
    sides = []
    for side, wall in enumerate(walls):
        groups = [group(index) for index in free[nearest == side]]
        while len(groups) > 1:
            gaps = bx.surface_gaps(np.array([each.box for each in groups])) + 1e3 * np.tri(len(groups))
            first, second = np.unravel_index(gaps.argmin(), gaps.shape)
            groups[first] = Node.over(TOGETHER, groups[first], groups.pop(second))
        own = Node(LEAF, WALL_CLASS, wall)
        sides.append(Node.over(WALL, own, groups[0]) if groups else own)
    return Node.over(ROOT, Node(LEAF, FLOOR_CLASS, rectangle * (0, 0, 1, 1, 1, 1, 0)), *sides)
