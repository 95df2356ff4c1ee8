"""A room as a training tree: its pieces in decoding order, with the hierarchy's labels."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Bool, Float, Int
from scenekit.geometry import boxes as bx
from scenekit.geometry.boxes import WIDTH, YAW, Boxes
from scenekit.geometry.shell import Shell
from scenekit.geometry.walls import walls_behind
from scenekit.scene import Scene
from scenekit.structure import hierarchy_of
from scenekit.structure.edges import TRANSLATION
from scenekit.structure.hyper_edges import HYPER_EDGE_KINDS, Members
from scenekit.structure.leaders import NO_LEADER, find_leaders
from scenekit.vocabulary import Vocabulary

from scenekit_hgn.config import CHILDREN, Config

NONE = -1


@dataclass(frozen=True)
class Tree:
    """The regions' keys come first, so region k's key is piece k; then each region's other members in turn."""

    shell: Shell
    room_type: int
    thinned: bool
    """Whether categories were left out at random. The network is told, so that it does not imitate that."""
    boxes: Float[np.ndarray, "pieces 7"]
    """In the room's frame."""
    category: Int[np.ndarray, " pieces"]
    region: Int[np.ndarray, " pieces"]
    edges: Bool[np.ndarray, "pieces pieces 4"]
    room_edges: Bool[np.ndarray, "pieces 2"]
    hyper_kind: Int[np.ndarray, " pieces"]
    """0 for none, and then the position in `HYPER_EDGE_KINDS` plus one."""
    hyper_edge: Int[np.ndarray, " pieces"]
    leader: Int[np.ndarray, " pieces"]
    """The earlier piece that it is placed by, or `NONE` where that is `wall`."""
    wall: Int[np.ndarray, " pieces"]
    twin: Int[np.ndarray, " pieces"]
    """The earlier piece with which it has a symmetry edge, or `NONE`."""


def tree_of(scene: Scene, vocabulary: Vocabulary, config: Config, rng: np.random.Generator | None = None) -> Tree:
    """With `rng`, equal pieces come in another order, and half the time some minor categories are left out."""
    thinned = rng is not None and bool(rng.random() < 0.5)
    if rng is not None and thinned:
        names = sorted({piece.category for piece in scene.objects}, key=vocabulary.category_index.__getitem__)
        kept = {names[0], *(name for name in names if rng.random() > 0.25 * (1 - vocabulary.traits[name].importance))}
        scene = scene.changed(objects=tuple(piece for piece in scene.objects if piece.category in kept))
    shell = Shell.of(scene.room, vocabulary.has_openings)
    found = hierarchy_of(scene, vocabulary.traits, config.region_gap)
    boxes = bx.in_frame(shell.frame, scene.boxes)
    category = np.array([vocabulary.category_index[piece.category] for piece in scene.objects], dtype=int)
    regions = within_slots(found.regions, boxes) if config.decoder == "slots" else found.regions
    regions = sorted(regions, key=lambda members: category[members[0]])
    symmetric = found.edges[..., TRANSLATION:].sum(axis=-1) > 0
    ties = (rng or np.random.default_rng(0)).random(len(boxes))
    followers = [_in_order(members, boxes, category, symmetric, ties) for members in regions]
    order = np.array([members[0] for members in regions] + [i for members in followers for i in members])
    region = np.r_[np.arange(len(regions)), np.repeat(np.arange(len(regions)), list(map(len, followers)))]

    hyper_kind, hyper_edge = np.zeros(len(boxes), dtype=int), np.full(len(boxes), NONE)
    for index, (kind, members) in enumerate(found.hyper_edges):
        hyper_kind[members], hyper_edge[members] = HYPER_EDGE_KINDS.index(kind) + 1, index

    boxes, category, walls = boxes[order], category[order], shell.boxes[: len(shell.corners)]
    earlier = np.tri(len(order), k=-1, dtype=bool)
    leader = find_leaders(boxes, vocabulary.trait_table()[category], walls, earlier)
    wall = _nearest_walls(boxes, walls)
    anchors = np.where((leader == NO_LEADER)[:, None], walls[wall], boxes[leader])
    candidates = symmetric[np.ix_(order, order)] & earlier
    # Of the pieces that it mirrors about its anchor, or failing that of all its equals, the twin is the latest.
    preference = 2 * _mirrors(anchors[:, None], boxes[:, None], boxes) + np.arange(len(order)) / len(order)
    twin = np.where(candidates.any(axis=1), np.where(candidates, preference, -1).argmax(axis=1), NONE)
    return Tree(
        shell=shell,
        room_type=vocabulary.type_index(scene.room.type),
        thinned=thinned,
        boxes=boxes,
        category=category,
        region=region,
        edges=found.edges[np.ix_(order, order)],
        room_edges=found.room_edges[order],
        hyper_kind=hyper_kind[order],
        hyper_edge=hyper_edge[order],
        leader=leader,
        wall=wall,
        twin=twin,
    )


def within_slots(regions: list[Members], boxes: Boxes) -> list[Members]:
    """At most ten regions of ten pieces, losing no piece: long regions are split, and surplus ones join neighbours."""
    groups = []
    for members in regions:
        nearest_first = members[
            np.argsort(np.linalg.norm(boxes[members, :2] - boxes[members[0], :2], axis=1), stable=True)
        ]
        groups += [list(nearest_first[k : k + CHILDREN]) for k in range(0, len(members), CHILDREN)]
    groups.sort(key=len, reverse=True)
    groups, surplus = groups[:CHILDREN], [piece for group in groups[CHILDREN:] for piece in group]
    for piece in surplus:
        open_groups = (group for group in groups if len(group) < CHILDREN)
        min(open_groups, key=lambda group: np.linalg.norm(boxes[group[0], :2] - boxes[piece, :2])).append(piece)
    return [np.array(group) for group in groups]


def _mirrors(frames: Boxes, a: Boxes, b: Boxes) -> np.ndarray:
    """Whether two boxes are each other's image in the frame's axes or its centre."""
    offsets = np.abs(bx.points_in_frame(frames, a[..., :2])) - np.abs(bx.points_in_frame(frames, b[..., :2]))
    return np.abs(offsets).max(axis=-1) < 0.08


def _in_order(
    region: Members, boxes: Boxes, category: np.ndarray, symmetric: np.ndarray, ties: np.ndarray
) -> list[int]:
    """A region's other members, the most important first, and each followed by its images about the key."""
    rest = sorted(region[1:], key=lambda i: (category[i], ties[i]))
    images = symmetric[np.ix_(rest, rest)] & _mirrors(boxes[region[0]], boxes[rest, None], boxes[rest])
    first_image = (images | np.eye(len(rest), dtype=bool)).argmax(axis=1) if rest else []
    return [rest[i] for i in np.argsort(first_image, stable=True)]


def _nearest_walls(boxes: Boxes, walls: Boxes) -> np.ndarray:
    """The wall at each piece's back if that is close, and otherwise the nearest, with a liking for long walls."""
    behind, gap, askew = walls_behind(walls, boxes)
    cost = bx.point_distances(walls, boxes[:, None, :2]) - 0.3 * np.minimum(walls[:, WIDTH], 2.0)
    cost -= 0.5 * (np.abs(bx.wrapped(boxes[:, None, YAW] - walls[:, YAW])) < 0.1)
    return np.where((gap < 0.6) & (np.abs(askew) < 0.1), behind, cost.argmin(axis=1))
