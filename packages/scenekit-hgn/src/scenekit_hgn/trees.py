"""A room as a training tree: its pieces in decoding order, with the hierarchy's labels."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from jaxtyping import Bool, Float, Int

from scenekit.geometry import boxes as bx
from scenekit.geometry.boxes import Boxes
from scenekit.geometry.shell import Shell
from scenekit.scene import Piece, Scene
from scenekit.structure import hierarchy_of
from scenekit.structure.anchors import find_twins, mirrors, nearest_walls
from scenekit.structure.edges import TRANSLATION, find_edges
from scenekit.structure.hyper_edges import HYPER_EDGE_KINDS, Members
from scenekit.structure.leaders import NO_LEADER, find_leaders
from scenekit.vocabulary import Vocabulary
from scenekit_hgn.config import CHILDREN, Config

NONE = -1


@dataclass(frozen=True)
class Tree:
    """The regions' keys come first, so region k's key is piece k; then each region's other members in turn.

    The arrays may have one row more than `pieces`: a piece that was taken out, for the network to learn to put back.
    """

    scene: Scene
    pieces: list[Piece]
    shell: Shell
    room_type: int
    thinned: bool
    """Whether pieces were left out at random. The network is told, so that it does not imitate that."""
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

    def lacking(self) -> "Tree":
        """Marked as thinned, with an empty slot for the piece that the network is to add."""
        spare: dict[str, Any] = {
            name: np.pad(value, [(0, 1)] * (1 + (name == "edges")) + [(0, 0)] * (value.ndim - 1 - (name == "edges")))
            for name, value in vars(self).items()
            if isinstance(value, np.ndarray)
        }
        return replace(self, thinned=True, **spare)


def _thinned(scene: Scene, vocabulary: Vocabulary, rng: np.random.Generator) -> tuple[Scene, tuple[Piece, ...]]:
    """A room without one important piece or some minor categories; and the most important that went, if any did."""
    pieces = sorted(scene.objects, key=lambda piece: vocabulary.category_index[piece.category])
    importance = np.array([vocabulary.traits[piece.category].importance + 0.01 for piece in pieces])
    if rng.random() < 0.55 and len(pieces) > 1:
        odds = importance**3 / [sum(other.category == piece.category for other in pieces) for piece in pieces]
        gone = [pieces[rng.choice(len(pieces), p=odds / odds.sum())]]
    else:
        luck = {name: rng.random() for name in dict.fromkeys(piece.category for piece in pieces)}
        gone = [
            p
            for p, weight in zip(pieces, importance, strict=True)
            if luck[p.category] < 0.15 * (1 - weight) and p.category != pieces[0].category
        ]
    return scene.changed(objects=tuple(piece for piece in pieces if piece not in gone)), tuple(gone[:1])


def _regions(found: list[Members], boxes: Boxes, category: np.ndarray, config: Config) -> list[Members]:
    if not config.regions:
        # With no level between, the paper's room has ten slots for its pieces, and the rest are lost.
        by_importance = np.argsort(category, stable=True)
        return [by_importance[:CHILDREN]] if config.decoder == "slots" else list(by_importance[:, None])
    return sorted(
        within_slots(found, boxes) if config.decoder == "slots" else found, key=lambda members: category[members[0]]
    )


def tree_of(
    scene: Scene,
    vocabulary: Vocabulary,
    config: Config,
    rng: np.random.Generator | None = None,
    frame: np.ndarray | None = None,
) -> Tree:
    """With `rng`, equal pieces come in another order, and half the time the room is thinned."""
    thinned = rng is not None and bool(rng.random() < 0.5)
    missing: tuple[Piece, ...] = ()
    if rng is not None and thinned:
        scene, missing = _thinned(scene, vocabulary, rng)
    shell = Shell.of(scene.room, vocabulary.has_openings, frame)
    found, count = hierarchy_of(scene, vocabulary.traits, config.region_gap), len(scene.objects)
    whole = scene.changed(objects=scene.objects + missing)
    boxes, walls = bx.in_frame(shell.frame, whole.boxes), shell.boxes[: len(shell.corners)]
    category = np.array([vocabulary.category_index[piece.category] for piece in whole.objects], dtype=int)
    edges = (find_edges(boxes, category) if missing else found.edges) & config.object_edges
    room_edges = np.pad(found.room_edges, ((0, len(missing)), (0, 0)), constant_values=True) & config.room_edges

    regions = _regions(found.regions, boxes, category[:count], config)
    symmetric = edges[..., TRANSLATION:].sum(axis=-1) > 0
    ties = (rng or np.random.default_rng(0)).random(count)
    followers = [_in_order(members, boxes, category, symmetric, ties) for members in regions]
    given = [members[0] for members in regions] + [i for members in followers for i in members]
    order = np.array(given + [count] * len(missing))
    region = np.r_[np.arange(len(regions)), np.repeat(np.arange(len(regions)), list(map(len, followers)))]

    hyper_kind, hyper_edge = np.zeros(len(boxes), dtype=int), np.full(len(boxes), NONE)
    for index, (kind, members) in enumerate(found.hyper_edges if config.hyper_edges else ()):
        hyper_kind[members], hyper_edge[members] = HYPER_EDGE_KINDS.index(kind) + 1, index

    boxes, category, earlier = boxes[order], category[order], np.tri(len(order), k=-1, dtype=bool)
    leader, wall = find_leaders(boxes, vocabulary.trait_table()[category], walls, earlier), nearest_walls(boxes, walls)
    if missing and leader[-1] == NO_LEADER:
        # A missing bed or table is best found from the pieces that stood round it.
        gaps = bx.surface_gaps(boxes)[-1, :-1].clip(0.1) + 0.02 * bx.areas(boxes[:-1]) + bx.bottoms(boxes[:-1])
        leader[-1] = gaps.argmin() if gaps.min() < 0.25 else NO_LEADER
    return Tree(
        scene=scene,
        pieces=[scene.objects[index] for index in given],
        shell=shell,
        room_type=vocabulary.type_index(scene.room.type),
        thinned=thinned,
        boxes=boxes,
        category=category,
        region=np.pad(region, (0, len(missing))),
        edges=edges[np.ix_(order, order)],
        room_edges=room_edges[order],
        hyper_kind=hyper_kind[order],
        hyper_edge=hyper_edge[order],
        leader=leader,
        wall=wall,
        twin=find_twins(
            boxes, np.where((leader == NO_LEADER)[:, None], walls[wall], boxes[leader]), symmetric[np.ix_(order, order)]
        ),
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


def _in_order(
    region: Members, boxes: Boxes, category: np.ndarray, symmetric: np.ndarray, ties: np.ndarray
) -> list[int]:
    """A region's other members, the most important first, and each followed by its images about the key."""
    rest = sorted(region[1:], key=lambda i: (category[i], ties[i]))
    images = symmetric[np.ix_(rest, rest)] & mirrors(boxes[region[0]], boxes[rest, None], boxes[rest])
    first_image = (images | np.eye(len(rest), dtype=bool)).argmax(axis=1) if rest else []
    return [rest[i] for i in np.argsort(first_image, stable=True)]
