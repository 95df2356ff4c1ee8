"""Making relations hold by the least change to centres and sizes, with no regard to walls or collisions."""

import numpy as np
from jaxtyping import Bool, Float

from scenekit.geometry import boxes as bx
from scenekit.geometry.boxes import HEIGHT, WIDTH, YAW, Boxes, Mask, Values, Z
from scenekit.refinement.nudging import least_moves
from scenekit.relations import CLEAR, DIRECTIONS, INDEX, OF_SIZE, RULES, Links, holding, linearised

SizeRanges = Float[np.ndarray, "pieces 2 3"]
"""The smallest and the largest size that each piece may take."""

_SUPPORT = (INDEX["standing_on"], INDEX["above"])
_ORDERS = np.array([rule.orders is not None for rule in RULES.values()])
_ROUNDS = 5
_MOST_TRIALS = 100_000


def related(boxes: Boxes, links: Links, locked: Mask, ranges: SizeRanges, urgency: Values) -> Boxes:
    """For a scene with no walls. Where relations conflict, the least urgent give way."""
    axes = np.broadcast_to(np.eye(6), (len(boxes), 6, 6)) * ~locked[:, None, None]
    boxes = _turned(boxes, links, locked)
    # A direction or an order of size is exact, while people use the other words loosely.
    exact = (_ORDERS[links[:, 1]] & ~np.isin(links[:, 1], _SUPPORT)) | OF_SIZE[links[:, 1]]
    return _solved(boxes, links, axes, ranges, urgency + 2.0 * exact, apart=True)


def sized(boxes: Boxes, links: Links, locked: Mask, ranges: SizeRanges, hangs: Mask) -> Boxes:
    """For a room: relations of size met, and each thing set on or over what it should be. Moves come later."""
    sizing = links[OF_SIZE[links[:, 1]]]
    twins = links[links[:, 1] == INDEX["symmetrical_to"]]
    sizing = np.concatenate([sizing, twins * (1, 0, 1) + (0, INDEX["same_as"], 0)])
    axes = np.zeros((len(boxes), 6, 3))
    axes[:, WIDTH:YAW], axes[:, Z, 2] = np.eye(3), np.where(hangs, -0.5, 0.5)
    result = _solved(boxes, sizing, axes * ~locked[:, None, None], ranges, np.zeros(len(sizing)), apart=False)
    # A back stays where it was, which may be on a wall.
    result[:, :2] += bx.fronts(boxes) * (result - boxes)[:, bx.DEPTH, None] / 2
    supports = links[np.isin(links[:, 1], _SUPPORT) & ~locked[links[:, 0]]]
    for _ in range(len(supports)):
        for rider, rule, host in supports[~holding(supports, result)]:
            if bx.point_distances(result[host], result[rider, :2]) > 0:
                result[rider, :2] = result[host, :2]
                result[rider, YAW] = result[host, YAW]
            lift = bx.tops(result[host]) - bx.bottoms(result[rider])
            if hangs[rider] and rule == INDEX["above"]:
                shorter = np.clip(lift + 0.1, 0, result[rider, HEIGHT] - 0.05)
                result[rider, [Z, HEIGHT]] += shorter / 2, -shorter
            elif lift > 0 or rule == INDEX["standing_on"]:
                result[rider, Z] += lift
    return result


def swapped(boxes: Boxes, links: Links, kinds: np.ndarray, locked: Mask) -> Boxes:
    """Pieces of one kind trade places wherever more relations then hold: the room looks just the same."""
    for _ in range(len(links)):
        holds = holding(links, boxes)
        ends = np.unique(links[~holds][:, ::2])
        first, second = np.nonzero((kinds[ends, None] == kinds) & ~locked[ends, None] & ~locked)
        # Among hundreds of equal pieces, each round tries only some of the swaps.
        some = slice(None, None, 1 + len(first) * max(len(links), len(boxes)) // _MOST_TRIALS)
        first, second = first[some], second[some]
        orders = np.tile(np.arange(len(boxes)), (len(first), 1))
        orders[np.arange(len(first)), ends[first]], orders[np.arange(len(first)), second] = second, ends[first]
        counts = holding(links, boxes[orders.T]).sum(axis=0)
        if counts.max(initial=0) <= holds.sum():
            break
        boxes = boxes[orders[counts.argmax()]]
    return boxes


def _turned(boxes: Boxes, links: Links, locked: Mask) -> Boxes:
    boxes = boxes.copy()
    for subject, rule, other in links[~holding(links, boxes) & ~locked[links[:, 0]]]:
        joining = np.arctan2(*(boxes[other, :2] - boxes[subject, :2])[::-1])
        if rule == INDEX["facing"]:
            boxes[subject, YAW] = joining + np.pi / 2
        elif rule == INDEX["symmetrical_to"]:
            boxes[subject, YAW] = 2 * joining - boxes[other, YAW]
    return boxes


def shortfalls_of_parting(links: Links, boxes: Boxes) -> Values:
    """For each direction whose smaller piece has its centre within the larger: how much further that way it must go."""
    directed = links[:, 1] < len(DIRECTIONS)
    a, b, way = boxes[links[:, 0]], boxes[links[:, 2]], DIRECTIONS[links[:, 1] % len(DIRECTIONS)]
    spans = np.ptp(bx.corners(boxes), axis=1)
    reach = np.maximum(spans[links[:, 0]], spans[links[:, 2]]) / 2
    within = (np.abs(a - b)[:, :2] < reach + 0.02).all(axis=1) & (bx.height_overlaps(a, b) > 0) & directed
    return np.where(within, (reach * np.abs(way) - (a - b)[:, :2] * way).sum(axis=1), -np.inf)


def _solved(start: Boxes, links: Links, axes: np.ndarray, ranges: SizeRanges, urgency: Values, apart: bool) -> Boxes:
    """`axes[piece]` turns that piece's unknowns into changes of its centre and size."""
    wanted = np.asarray(axes.any(axis=(1, 2)))[links[:, ::2]].any(axis=1)
    best, most = start.copy(), -1.0
    if holding(links[wanted], start).all() and not (apart and (shortfalls_of_parting(links[wanted], start) > 0).any()):
        return best
    worth = 8.0**urgency
    for _ in range(min(len(links), 12)):
        boxes = _least_change(start, links[wanted], axes, ranges, np.sqrt(worth[wanted] / worth[wanted].max()), apart)
        holds = holding(links, boxes)
        if worth @ holds > most:
            best, most = boxes, worth @ holds
        failing: Bool[np.ndarray, " links"] = wanted & ~holds
        if not failing.any():
            break
        wanted[np.flatnonzero(failing)[urgency[failing].argmin()]] = False
        if not wanted.any():
            break
    return best


def _least_change(
    start: Boxes, links: Links, axes: np.ndarray, ranges: SizeRanges, weights: Values, apart: bool
) -> Boxes:
    moving = np.intersect1d(links[:, ::2], np.flatnonzero(axes.any(axis=(1, 2))))
    own, sizes = axes[moving], start[moving, WIDTH:YAW]
    low, high = np.minimum(ranges[moving, 0], sizes), np.maximum(ranges[moving, 1], sizes)
    growth = (np.eye(len(moving))[:, None, :, None] * own[:, WIDTH:YAW, None]).reshape(3 * len(moving), -1)
    costs = np.column_stack([np.ones((len(moving), 3)), 2 / sizes**2])
    stiffness = np.diag(np.einsum("pk,pku->pu", costs, own**2).ravel())
    boxes, moves, floor = start.copy(), np.zeros(len(stiffness)), None
    for _ in range(_ROUNDS):
        slopes, values, owner = linearised(links, boxes)
        # What holds need only go on holding; what does not is mended with some room to spare.
        aims = CLEAR[links[owner, 1]] / 2
        floor = np.where(values > 0, np.minimum(values, aims), aims) if floor is None else floor
        if apart:
            floor = np.maximum(floor, values + shortfalls_of_parting(links, boxes)[owner])
        if (values > floor - 0.2 * aims).all():
            break
        rows = np.einsum("tpk,pku->tpu", slopes[:, moving], own).reshape(len(values), -1)
        scale, needs = 0.3 * weights[owner], floor - values + rows @ moves
        rows = np.concatenate([rows * scale[:, None], 3 * growth, -3 * growth])
        moves = least_moves(
            stiffness, rows, np.concatenate([needs * scale, 3 * (low - sizes).ravel(), 3 * (sizes - high).ravel()])
        )
        boxes[moving, :YAW] = start[moving, :YAW] + np.einsum("pku,pu->pk", own, moves.reshape(len(moving), -1))
        boxes[moving, WIDTH:YAW] = boxes[moving, WIDTH:YAW].clip(low, high)
    return boxes
