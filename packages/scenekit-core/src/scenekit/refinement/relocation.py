"""Finding another place for a piece that no nudge can fit, and for its group."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from scenekit.geometry import boxes as bx
from scenekit.geometry.boxes import DEPTH, HEIGHT, WIDTH, YAW, Boxes, Mask
from scenekit.geometry.walls import against_walls
from scenekit.refinement.arrangement import Arrangement
from scenekit.refinement.habits import crowding
from scenekit.refinement.space import TOUCHING, collisions, faults, overlaps
from scenekit.relations import DIRECTIONS, OF_SIZE, slacks
from scenekit.structure.leaders import NO_LEADER

_MOST_PLACES = 400
_BROKEN = 12.0
"""The cost of a relation that fails, in metres moved."""
_DARKENS, _WORTH_A_WINDOW = 10.0, 0.6


def relocations(plan: Arrangement, index: int, tries: int, anywhere: bool = False) -> Iterator[Arrangement]:
    """Arrangements with the absent piece `index` put where it fits, the least changed first and no two alike.

    Its followers move with it. Those that do not fit in the new place stay absent. With `anywhere`, the whole
    floor is searched.
    """
    box, group = plan.boxes[index], np.flatnonzero(plan.group(index) & ~plan.present)
    places = _all_over(plan, index) if anywhere else np.concatenate([_places(plan, index), _by_partners(plan, index)])
    cost = np.linalg.norm(places[:, :2] - box[:2], axis=1) + 0.5 * np.abs(bx.wrapped(places[:, YAW] - box[YAW]))
    cost += _BROKEN * _broken_links(plan, index, group, places)
    inside = np.flatnonzero(plan.space.holds_centres(places))
    ranked = inside[np.argsort(cost[inside], stable=True)][: None if anywhere else _MOST_PLACES]
    chunks = (ranked[start : start + _MOST_PLACES] for start in range(0, len(ranked), _MOST_PLACES))
    free = (some[_fits(plan, places[some, None], np.array([index]))[:, 0]] for some in chunks)
    if (near := next(filter(len, free), None)) is None:
        return
    places, cost = places[near], cost[near]
    others, their = plan.boxes[plan.present], plan.traits[plan.present]
    cost += 8 * crowding(places[:, None], plan.traits[index : index + 1], others, their).max(axis=1, initial=0)
    carried = bx.from_frame(places[:, None], bx.in_frame(box, plan.boxes[group]))
    fitting = _fits(plan, carried, group) if len(group) > 1 else np.ones((len(places), 1), dtype=bool)
    if len(group) > 1:
        # Where a group collides with itself, only the leader is sure to come; the others are readmitted one by one.
        fitting &= ~faults(plan.space, plan.boxes[group], plan.traits[group])[1].any(axis=1) | (group == index)
    # Only a piece that matters may darken a window, and only if it has no other place.
    darkens = (overlaps(carried[:, :, None], plan.space.windows) > TOUCHING).any(axis=2)
    fitting &= ~darkens | plan.required[group] | (plan.traits["importance"][group] >= _WORTH_A_WINDOW)
    cost += np.where(fitting[:, group == index][:, 0], _DARKENS * (darkens & fitting).any(axis=1), np.inf)
    cost += 4 * (~fitting * plan.traits["importance"][group]).sum(axis=1)
    for _ in range(tries):
        if np.isinf(cost[best := cost.argmin()]):
            return
        cost[np.linalg.norm(places[:, :2] - places[best, :2], axis=1) < 0.25] = np.inf
        boxes, present, backed = plan.boxes.copy(), plan.present.copy(), plan.backed.copy()
        boxes[group] = carried[best]
        present[group] = fitting[best]
        for member in group[~fitting[best]]:
            present &= ~plan.group(member)
        backed[group] &= plan.space.backed(carried[best])
        yield replace(plan, boxes=boxes, present=present, backed=backed)


def _broken_links(plan: Arrangement, index: int, group: np.ndarray, places: Boxes) -> np.ndarray:
    """For each place of a group's leader, how many relations between the group and the rest would fail."""
    moves = np.isin(plan.links[:, ::2], group)
    crossing = (moves[:, 0] != moves[:, 1]) & (moves | plan.present[plan.links[:, ::2]]).all(axis=1)
    if not crossing.any():
        return np.zeros(len(places))
    ends = plan.boxes[plan.links[crossing][:, ::2], None]
    ends = np.where(moves[crossing, :, None, None], bx.from_frame(places, bx.in_frame(plan.boxes[index], ends)), ends)
    return (slacks(plan.links[crossing, 1], ends[:, 0], ends[:, 1]) <= 0).sum(axis=0)


def _by_partners(plan: Arrangement, index: int) -> Boxes:
    """Places that its relations suggest: round, over or opposite each piece that it is tied to."""
    box, places = plan.boxes[index], [np.zeros((0, 7))]
    links = plan.links[(plan.links[:, ::2] == index).any(axis=1) & ~OF_SIZE[plan.links[:, 1]]]
    partners = np.unique(links[links[:, 1] >= len(DIRECTIONS)][:, ::2])
    for partner in partners[plan.present[partners]][: 0 if plan.rides[index] else 4]:
        for turns in range(4):
            side = bx.quarter_turned(plan.boxes[partner], turns)
            for yaw, across in ((0, DEPTH), (np.pi, DEPTH), (np.pi / 2, WIDTH), (-np.pi / 2, WIDTH)):
                x = np.linspace(-0.5, 0.5, 5) * side[WIDTH]
                y = -(side[DEPTH] + box[across]) / 2 - np.array([0.03, 0.25, 1.0, -side[DEPTH] / 2])
                spots = np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)
                places.append(bx.posed(box, bx.points_from_frame(side, spots), side[YAW] + yaw))
    found = np.concatenate(places)
    return found[plan.space.backed(found)] if plan.traits["needs_wall"][index] and len(found) else found


def _fits(plan: Arrangement, boxes: Boxes, pieces: np.ndarray) -> Mask:
    """For boxes of [places, pieces], whether each is clear of the room and of the pieces that are present."""
    others, their = plan.boxes[plan.present], plan.traits[plan.present]
    hits = collisions(boxes[:, :, None], plan.traits[pieces, None], others, their).max(axis=-1, initial=0)
    return ~plan.space.misplaced(boxes) & (hits <= TOUCHING)


def _grid(box: Boxes, radius: float, step: float) -> Boxes:
    steps = np.arange(-round(radius / step), round(radius / step) + 1) * step
    offsets = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    return bx.posed(box, bx.points_from_frame(box, offsets), box[YAW])


def _all_over(plan: Arrangement, index: int) -> Boxes:
    box, (x0, y0, x1, y1) = plan.boxes[index], plan.space.floor.bounds
    spots = np.stack(np.meshgrid(np.linspace(x0, x1, 70), np.linspace(y0, y1, 70)), axis=-1).reshape(-1, 2)
    return np.concatenate([bx.posed(box, spots, plan.space.walls[0, YAW] + turn) for turn in (0, np.pi / 2)])


def _places(plan: Arrangement, index: int) -> Boxes:
    """Where a piece of this kind could go: round its leader, along the walls, or on the open floor."""
    box, traits, space = plan.boxes[index], plan.traits[index], plan.space
    if plan.leader[index] != NO_LEADER and plan.present[plan.leader[index]]:
        places = _by_leader(plan, index)
        if plan.backed[index]:
            places = places[space.backed(places)]
        # What only happens to stand near its leader, as a plant does, may also go elsewhere.
        if plan.rides[index] or traits["importance"] > 0.2 or traits["hangs"]:
            return places
    elif plan.backed[index] or traits["needs_wall"]:
        places = np.zeros((0, 7))
    else:
        places = _grid(box, 0.4, 0.1)
        if traits["importance"] > 0.2 or plan.required[index]:
            turned = bx.posed(box, box[:2], box[YAW] + np.pi / 2)
            places = np.concatenate([places, _grid(box, 3.0, 0.25), _grid(turned, 3.0, 0.25)])
            if not traits["backs_wall"]:
                return places
    frames = against_walls(space.walls, box[WIDTH] + 0.02, box[DEPTH] + 0.02, 0.15)
    return np.concatenate([places, bx.posed(box, frames[:, :2], frames[:, YAW])])


def _by_leader(plan: Arrangement, index: int) -> Boxes:
    box, leader = plan.boxes[index], plan.boxes[plan.leader[index]]
    if plan.rides[index]:
        places = _grid(box, 0.6, 0.06)
        slack = np.maximum(leader[WIDTH:HEIGHT] - box[WIDTH:HEIGHT], 0.05) / 2
        return places[(np.abs(bx.points_in_frame(leader, places[:, :2])) <= slack).all(axis=1)]
    local = bx.in_frame(leader, box)
    mirrored = bx.from_frame(leader, bx.posed(box, local[:2] * (-1, 1), -local[YAW]))
    if not (plan.traits["tucks_under"][index] and plan.traits["knee_room"][plan.leader[index]]):
        return np.concatenate([_grid(box, 0.3, 0.075), _grid(mirrored, 0.3, 0.075)])
    sides = [
        bx.quarter_turned(leader, turns) for turns in range(1 if plan.traits["backs_wall"][plan.leader[index]] else 4)
    ]
    seats = []
    for side in sides:
        along = np.linspace(-1, 1, 9) * max(side[WIDTH] - box[WIDTH] - 0.1, 0) / 2
        spots = np.column_stack([along, np.full(9, -side[DEPTH] / 2 - 0.1 * box[DEPTH])])
        seats.append(bx.posed(box, bx.points_from_frame(side, spots), side[YAW] + np.pi))
    return np.concatenate(seats)
