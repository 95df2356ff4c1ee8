"""The order of remedies: nudge; move a piece or its group elsewhere; and only then drop, least important first."""

from dataclasses import dataclass, replace

import numpy as np

from scenekit.geometry import boxes as bx
from scenekit.geometry.boxes import Boxes, Mask
from scenekit.refinement.arrangement import Arrangement, settled
from scenekit.refinement.nudging import nudged
from scenekit.refinement.relating import related, sized, swapped
from scenekit.refinement.relocation import relocations
from scenekit.refinement.space import Space, faults, overlaps
from scenekit.refinement.walkways import Walkways, approaches, in_the_way
from scenekit.refinement.wishes import Wishes
from scenekit.relations import OF_SIZE, holding
from scenekit.structure.leaders import NO_LEADER
from scenekit.traits import TraitTable

KEY_IMPORTANCE = 0.85
"""A piece this important is what a room is for: it is kept even if the way to it is narrow."""
_SUSPECTS = 12


@dataclass(frozen=True)
class Mended:
    boxes: Boxes
    kept: Mask
    blocked: Mask
    """Kept, but with no walkway to it."""
    blocked_doors: Mask
    stuck: Mask
    """Required, and so kept although no place was found for it."""


def mend(
    space: Space,
    boxes: Boxes,
    traits: TraitTable,
    locked: Mask,
    drop_blocked: bool = False,
    onto_walls: bool = False,
    wishes: Wishes | None = None,
) -> Mended:
    """A layout with nothing outside, colliding or before a door, unless it is locked.

    A piece that blocks the way to a more important one may be dropped; with `drop_blocked`, so may a piece that cannot
    itself be reached.
    """
    none = np.zeros(len(boxes), dtype=bool)
    if not len(boxes) or not space.has_walls:
        boxes = related(boxes, wishes.links, locked, wishes.ranges, wishes.urgency) if wishes else boxes
        return Mended(boxes, ~none, none, np.zeros(len(space.doors), dtype=bool), none)
    links, required = (wishes.links, wishes.required) if wishes else (np.zeros((0, 3), dtype=int), none)
    if wishes and not holding(links, boxes).all():
        boxes = sized(swapped(boxes, links, wishes.kinds, locked), links, locked, wishes.ranges, traits["hangs"])
    elif not onto_walls and _is_sound(space, boxes, traits, locked):
        return Mended(boxes, ~none, none, np.zeros(len(space.doors), dtype=bool), none)
    start = Arrangement.of(space, boxes, traits, locked, links, required)
    plan = _readmitted(_parted(_onto_walls(start) if onto_walls else start), start.present)
    if wishes:
        plan = _related(_with_required(plan, wishes))
    plan, blocked, doors = _cleared(plan, drop_blocked)
    return Mended(plan.boxes, plan.present | required, blocked, doors, required & ~plan.present)


def _is_sound(space: Space, boxes: Boxes, traits: TraitTable, locked: Mask) -> bool:
    """Finding groups costs more than finding that there is nothing to mend."""
    if any(each.any() for each in faults(space, boxes, traits)):
        return False
    rested, afloat = settled(space, boxes, traits, locked)
    if afloat.any() or np.abs(rested - boxes).max() > 1e-5:
        return False
    return not any(each.any() for each in Walkways(space, boxes, traits).blocked())


def _with_required(plan: Arrangement, wishes: Wishes) -> Arrangement:
    """A required piece that is still out may leave its leader, shrink, come down, or at last stand anywhere."""
    for index in np.argsort(-_rank(plan)):
        if plan.present[index] or not plan.required[index]:
            continue
        free, boxes = plan.freed(index), plan.boxes.copy()
        boxes[index, bx.WIDTH : bx.HEIGHT] = np.minimum(wishes.ranges[index, 0], boxes[index, bx.WIDTH : bx.YAW])[:2]
        if not (plan.traits["hangs"][index] or plan.traits["stands_on"][index]):
            boxes[index, [bx.Z, bx.HEIGHT]] = min(boxes[index, bx.HEIGHT], plan.space.height) * np.array([0.5, 1])
        trials = ((each, anywhere) for anywhere in (False, True) for each in (free, replace(free, boxes=boxes)))
        plan = next((placed for each, anywhere in trials for placed in relocations(each, index, 1, anywhere)), plan)
    return plan


def _related(plan: Arrangement) -> Arrangement:
    """For each relation that fails, move one of its ends, the less important first, if more relations then hold."""
    rank, unmet = _rank(plan), plan.unmet()
    for link in np.flatnonzero(unmet & ~OF_SIZE[plan.links[:, 1]]):
        ends = sorted(
            (end for end in plan.links[link, ::2] if plan.present[end] and not plan.locked[end]), key=rank.take
        )
        starts = [(plan, end) for end in ends]
        starts += [(plan.freed(end), end) for end in ends if plan.leader[end] != NO_LEADER and not plan.rides[end]]
        trials = (
            _readmitted(moved, plan.present)
            for start, end in starts * int(unmet[link])
            for moved in relocations(start.having(plan.present & ~start.group(end)), end, tries=1)
        )
        better = (t for t in trials if t.unmet().sum() < unmet.sum() and (t.present >= plan.present).all())
        plan = next(better, plan)
        unmet = plan.unmet()
    return plan


def _onto_walls(start: Arrangement) -> Arrangement:
    """Take each piece that needs a wall and has none, with its group, to the nearest place on one."""
    needs_wall = start.traits["needs_wall"]
    adrift = needs_wall & ~start.backed & ~start.locked
    movers = np.flatnonzero(adrift).tolist()
    plan = start.having(start.present & ~np.any([adrift, *map(start.group, movers)], axis=0))
    for index in movers:
        plan = next(relocations(plan.having(plan.present & needs_wall), index, tries=1), plan)
    return plan.having(start.present)


def _rank(plan: Arrangement) -> np.ndarray:
    """0 for the piece that gives way first."""
    return np.argsort(np.lexsort((bx.areas(plan.boxes), plan.traits["importance"], plan.required, plan.locked)))


def _with_absent_followers(before: Arrangement, after: Arrangement) -> Arrangement:
    """Absent pieces keep their places by their leaders, so that they can come back where they belong."""
    boxes = after.boxes.copy()
    for index in np.flatnonzero(~before.present & (before.leader != NO_LEADER)):
        leader = before.leader[index]
        while not before.present[leader] and before.leader[leader] != NO_LEADER:
            leader = before.leader[leader]
        boxes[index, :2] += after.boxes[leader, :2] - before.boxes[leader, :2]
    return replace(after, boxes=boxes)


def _parted(plan: Arrangement) -> Arrangement:
    """Take out the least important piece of each knot of conflicts, until a nudge parts the rest."""
    rank = _rank(plan)
    while True:
        result, conflicts = nudged(plan)
        troubled = conflicts.any(axis=1) & ~plan.locked
        if not troubled.any():
            return _with_absent_followers(plan, result)
        least = troubled & ~(conflicts & (rank[:, None] > rank)).any(axis=1)
        plan = plan.having(plan.present & ~np.any([plan.group(i) for i in np.flatnonzero(least).tolist()], axis=0))


def _readmitted(plan: Arrangement, wanted: Mask) -> Arrangement:
    """Bring absent pieces back, the most important first: where they were if a nudge allows it, or else elsewhere."""
    for index in np.argsort(-_rank(plan)):
        leader = plan.leader[index]
        if plan.present[index] or not wanted[index]:
            continue
        if (
            leader != NO_LEADER
            and not plan.present[leader]
            and (plan.rides[index] or plan.traits["tucks_under"][index])
        ):
            continue
        plan = _admitted(plan, index) or _admitted_by_force(plan, index) or plan
    return plan


def _admitted(plan: Arrangement, index: int) -> Arrangement | None:
    trial = plan.having(plan.present | (np.arange(len(plan.boxes)) == index))
    result, conflicts = nudged(trial)
    if not conflicts.any():
        return _with_absent_followers(trial, result)
    return next(relocations(plan, index, tries=1), None)


def _admitted_by_force(plan: Arrangement, index: int) -> Arrangement | None:
    """Place it as if less important pieces were not there, and take out those that are then in its way."""
    importance = plan.traits["importance"]
    lesser = plan.present & ~plan.locked & (importance < importance[index])
    if importance[index] < 0.6 or not lesser.any():
        return None
    placed = next(relocations(plan.having(plan.present & ~lesser), index, tries=1), None)
    return placed and _parted(placed.having(placed.present | lesser))


def _cleared(plan: Arrangement, drop_blocked: bool) -> tuple[Arrangement, Mask, Mask]:
    """Open a way to each door and piece, for as long as some remedy helps."""
    while True:
        ways = plan.walkways()
        blocked, doors = ways.blocked(plan.present)
        if not (blocked.any() or doors.any()):
            return plan, blocked, doors
        better = _widened(plan, blocked, doors) or _rearranged(plan, ways, blocked, doors, drop_blocked)
        if better is None or better.unmet().sum() > plan.unmet().sum():
            return plan, blocked, doors
        plan = better


def _harm(plan: Arrangement, blocked: Mask, doors: Mask) -> float:
    return float(plan.traits["importance"][blocked].sum() + 2 * doors.sum())


def _widened(plan: Arrangement, blocked: Mask, doors: Mask) -> Arrangement | None:
    """Nudge things away from the freest side of each blocked piece."""
    strips, used = approaches(plan.boxes[blocked], plan.traits[blocked])
    things = np.concatenate([plan.boxes[plan.present], plan.space.walls])
    depths = np.where(used, overlaps(strips[:, :, None], things).sum(axis=-1), np.inf)
    depth, side = depths.min(axis=1), depths.argmin(axis=1)
    worth = (depth > 0.01) & (depth < 0.5)
    if not worth.any():
        return None
    result, conflicts = nudged(plan, (np.flatnonzero(blocked)[worth], strips[worth, side[worth]]))
    if conflicts.any() or _harm(plan, *result.walkways().blocked(plan.present)) >= _harm(plan, blocked, doors) - 1e-9:
        return None
    return result


def _rearranged(
    plan: Arrangement, ways: Walkways, blocked: Mask, doors: Mask, drop_blocked: bool
) -> Arrangement | None:
    """Move, or failing that drop, the least important piece whose absence opens a way."""
    importance, harm = plan.traits["importance"], _harm(plan, blocked, doors)
    targets = np.concatenate([plan.boxes[blocked], plan.space.doors[doors]])
    distance = -bx.penetrations(plan.boxes[:, None], targets).max(axis=1)
    movable = np.flatnonzero(plan.present & ~plan.locked & in_the_way(plan.boxes) & ~plan.rides)
    suspects = movable[np.argsort(distance[movable], stable=True)[:_SUSPECTS]]
    dropping = None
    for index in suspects[np.argsort(_rank(plan)[suspects])]:
        group = plan.group(index) & plan.present
        without = plan.having(plan.present & ~group)
        still, still_doors = ways.blocked(without.present)
        if _harm(plan, still, still_doors) >= harm - 1e-9:
            continue
        for moved in relocations(without, index, tries=3):
            moved = moved.having(moved.present & plan.present)
            lost = importance[plan.present & ~moved.present].sum()
            lost += moved.unmet().sum() > plan.unmet().sum()
            if not lost and _harm(plan, *moved.walkways().blocked(moved.present)) < harm - 1e-9:
                return moved
        freed = blocked & ~still & ~group
        worthwhile = (doors & ~still_doors).any() or importance[freed].max(initial=0) > importance[index]
        if (
            dropping is None
            and not plan.required[group].any()
            and importance[index] < KEY_IMPORTANCE
            and (worthwhile or (drop_blocked and blocked[index]))
        ):
            dependants = group & (plan.rides | plan.traits["tucks_under"] | (np.arange(len(group)) == index))
            dropping = plan.having(plan.present & ~dependants)
    return dropping
