"""The smallest slides that part pieces from each other and from the walls, with groups held together.

With one parting direction chosen for each pair, this is least squares under linear inequalities. Those are stiff
penalties, so that where they cannot all hold, the pieces that are squeezed still show as overlapping.
"""

from dataclasses import replace

import numpy as np
from jaxtyping import Bool, Float, Int

from scenekit.geometry import boxes as bx
from scenekit.geometry.boxes import Boxes
from scenekit.geometry.walls import walls_behind
from scenekit.refinement.arrangement import Arrangement
from scenekit.refinement.space import TOUCHING, faults, is_flat, solid_part
from scenekit.relations import CLEAR, OF_SIZE, linearised, slacks
from scenekit.structure.leaders import NO_LEADER

_STIFF, _RIDER, _FOLLOWER, _LAMP, _OFF_WALL = 1e6, 1e4, 20.0, 2.0, 50.0
_NEAR = 0.5
_NEARLY = 0.25
"""A relation that misses by less is mended by a slide."""
_RELATED = 0.02
"""Relations pull harder than groups hold together, and far less hard than walls push."""
TORN = 0.35
"""How far a follower may be pushed from its place by its leader."""

Wanted = tuple[Int[np.ndarray, " strips"], Boxes]
"""Strips of floor to clear as well, each with the piece that it moves with."""


def nudged(plan: Arrangement, wanted: Wanted | None = None) -> tuple[Arrangement, Bool[np.ndarray, "pieces pieces"]]:
    """The nudged arrangement, and the pairs that are still in conflict. The diagonal is a piece's own faults."""
    index = np.flatnonzero(plan.present)
    start, traits, locked, space = plan.boxes[index], plan.traits[index], plan.locked[index], plan.space
    local = np.append(np.where(plan.present, np.cumsum(plan.present) - 1, NO_LEADER), NO_LEADER)
    leader, backed, rides = local[plan.leader[index]], plan.backed[index], plan.rides[index]
    boxes, conflicts = start.copy(), np.zeros((len(plan.boxes),) * 2, dtype=bool)
    stiffness = None
    links = plan.links[plan.present[plan.links[:, ::2]].all(axis=1) & ~OF_SIZE[plan.links[:, 1]]]
    links[:, ::2] = local[links[:, ::2]]
    slack = slacks(links[:, 1], start[links[:, 0]], start[links[:, 2]])
    links, nearly = links[slack > -_NEARLY], bool(((slack <= 0) & (slack > -_NEARLY)).any())
    for attempt in range(5):
        misplaced, colliding = faults(space, boxes, traits)
        misplaced, colliding = misplaced & ~locked, colliding & ~(locked[:, None] & locked)
        if attempt == 4 or not (misplaced.any() or colliding.any() or ((wanted or nearly) and not attempt)):
            break
        if stiffness is None:
            stiffness = _stiffness(start, traits, leader, backed, rides, locked)
        strips = None
        if wanted:
            owners = local[wanted[0]]
            strips = owners, bx.posed(wanted[1], wanted[1][:, :2] + (boxes - start)[owners, :2], wanted[1][:, bx.YAW])
        rows, needs = _constraints(plan, boxes, traits, backed, rides, locked, strips)
        if len(links):
            slopes, values, owner = linearised(links, boxes)
            rows = np.concatenate([rows, _RELATED * slopes[..., :2].reshape(len(values), -1)])
            needs = np.concatenate([needs, _RELATED * (CLEAR[links[owner, 1]] / 3 - values)])
        before = (boxes - start)[:, :2].ravel()
        moves = least_moves(stiffness, rows, needs + rows @ before) * np.repeat(~locked, 2)
        if attempt and np.abs(moves - before).max() < 1e-3:
            break
        boxes[:, :2] = start[:, :2] + moves.reshape(-1, 2)
    if stiffness is not None:
        moves = (boxes - start)[:, :2]
        misplaced |= (leader != NO_LEADER) & (
            np.linalg.norm(moves - moves[leader], axis=1) > np.where(rides, 0.03, TORN)
        )
        misplaced |= backed & ~space.backed(boxes)
    conflicts[np.ix_(index, index)] = colliding | np.diag(misplaced)
    result = plan.boxes.copy()
    result[index] = boxes
    return replace(plan, boxes=result), conflicts


def _stiffness(
    boxes: Boxes, traits: np.ndarray, leader: np.ndarray, backed: np.ndarray, rides: np.ndarray, locked: np.ndarray
) -> Float[np.ndarray, "moves moves"]:
    """The cost of moves, as a quadratic form over each piece's x and y in turn."""
    count, followers = len(boxes), np.flatnonzero(leader != NO_LEADER)
    apart = np.eye(count)[followers] - np.eye(count)[leader[followers]]
    ties = np.where(rides, _RIDER, np.where(traits["hangs"], _LAMP, _FOLLOWER))[followers]
    weights = np.diag(np.where(locked, 1e3 * _STIFF, 0.1 + traits["importance"])) + (apart.T * ties) @ apart
    form = weights[:, None, :, None] * np.eye(2)[:, None]
    held, normals = np.flatnonzero(backed), bx.fronts(boxes[backed])
    form[held, :, held] += _OFF_WALL * normals[:, :, None] * normals[:, None]
    return form.reshape(2 * count, 2 * count)


def _constraints(
    plan: Arrangement,
    boxes: Boxes,
    traits: np.ndarray,
    backed: np.ndarray,
    rides: np.ndarray,
    locked: np.ndarray,
    strips: Wanted | None,
) -> tuple[Float[np.ndarray, "rows moves"], Float[np.ndarray, " rows"]]:
    """Rows and needs such that further moves must meet `rows @ moves >= needs`."""
    count, space = len(boxes), plan.space
    zones = np.concatenate([space.windows, space.barriers, *(strips[1:] if strips else ())])
    owners = np.concatenate([np.full(len(space.windows) + len(space.barriers), count), *(strips[:1] if strips else ())])
    i, j = np.nonzero(np.triu(_near(boxes, boxes), 1) & (is_flat(boxes)[:, None] == is_flat(boxes)))
    minds = _near(boxes, zones) & (np.arange(count)[:, None] != owners) & ~(rides[:, None] & (owners < count))
    # Nothing is pushed in front of a window, but what stands there already may stay.
    minds[:, : len(space.windows)] &= bx.penetrations(boxes[:, None], space.windows) <= TOUCHING
    k, zone = np.nonzero(minds)
    a = np.concatenate([solid_part(boxes[i], traits[i], traits[j]), boxes[k]])
    b = np.concatenate([solid_part(boxes[j], traits[j], traits[i]), zones[zone]])
    # Index `count` stands for the room, which cannot move.
    i, j, stuck = np.concatenate([i, k]), np.concatenate([j, owners[zone]]), np.append(locked, True)
    gaps, ways = bx.separations(a, b)

    # Of the ways to part, take the easiest: pieces on a wall slide along it, but do not leave it.
    normals = np.append(bx.fronts(boxes) * backed[:, None], [[0, 0]], axis=0)
    freedom = sum((1 - 0.97 * np.abs((ways * normals[end, None]).sum(-1))) * ~stuck[end, None] for end in (i, j)) + 1e-6
    is_wall = b[:, bx.DEPTH] == 0
    way = np.where((gaps < -TOUCHING) & ~is_wall[:, None], gaps / np.sqrt(freedom), gaps).argmax(axis=1)
    pair = np.flatnonzero(~(stuck[i] & stuck[j]))
    rows = np.zeros((len(pair) + backed.sum(), count + 1, 2))
    rows[np.arange(len(pair)), i[pair]] = ways[pair, way[pair]]
    rows[np.arange(len(pair)), j[pair]] = -ways[pair, way[pair]]

    rows[np.arange(len(pair), len(rows)), np.flatnonzero(backed)] = -normals[:-1][backed]
    _, wall_gaps, _ = walls_behind(space.walls, boxes[backed])
    needs = np.concatenate([-gaps[pair, way[pair]], np.minimum(wall_gaps - 0.1, 0)])
    return rows[:, :count].reshape(len(rows), 2 * count), needs


def _near(a: Boxes, b: Boxes) -> Bool[np.ndarray, "a b"]:
    return (bx.penetrations(a[:, None], b) > -_NEAR) & (bx.height_overlaps(a[:, None], b) > TOUCHING)


def least_moves(stiffness: np.ndarray, rows: np.ndarray, needs: np.ndarray) -> np.ndarray:
    """Newton's method on the penalties of the constraints that are broken, until that set stays the same."""
    active = needs > 0
    for _ in range(16):
        taut = rows[active]
        moves = np.linalg.solve(stiffness + _STIFF * taut.T @ taut, _STIFF * taut.T @ needs[active])
        broken = rows @ moves < needs
        if (broken == active).all():
            break
        active = broken
    return moves
