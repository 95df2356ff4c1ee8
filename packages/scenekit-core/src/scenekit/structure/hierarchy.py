"""A room's whole hierarchy, as arrays for methods and as fields of the scene file."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from jaxtyping import Bool

from scenekit.geometry.walls import outline, wall_boxes
from scenekit.scene import Edge, HyperEdge, HyperEdgeKind, Region, RoomEdge, Scene
from scenekit.structure.edges import EDGE_KINDS, ROOM_EDGE_KINDS, find_edges, find_room_edges
from scenekit.structure.hyper_edges import Members, find_hyper_edges
from scenekit.structure.part_edges import with_part_edges
from scenekit.structure.regions import REGION_GAP, find_regions
from scenekit.traits import Traits
from scenekit.vocabulary import traits_of


@dataclass(frozen=True)
class Hierarchy:
    """Indices are positions in the scene's `objects`."""

    regions: list[Members]
    """Each starts with its key piece."""
    edges: Bool[np.ndarray, "pieces pieces 4"]
    """Across regions too."""
    hyper_edges: list[tuple[HyperEdgeKind, Members]]
    room_edges: Bool[np.ndarray, "pieces 2"]


def hierarchy_of(scene: Scene, traits: Mapping[str, Traits], eps: float = REGION_GAP) -> Hierarchy:
    boxes, names = scene.boxes, [piece.category for piece in scene.objects]
    regions = find_regions(boxes, np.array([traits[name].hangs for name in names], dtype=bool), eps)
    edges = find_edges(boxes, np.unique(names, return_inverse=True)[1])
    hyper_edges = [
        (kind, region[members])
        for region in regions
        for kind, members in find_hyper_edges(boxes[region], edges[np.ix_(region, region)])
    ]
    walls = wall_boxes(outline(scene.room.floor), scene.room.height)
    return Hierarchy(regions, edges, hyper_edges, find_room_edges(boxes, walls, scene.room.polygon))


def detect_structure(scene: Scene, eps: float = REGION_GAP) -> Scene:
    """The scene with its regions, edges, hyper-edges, room edges and parts' edges filled in.

    Pieces whose surfaces are within `eps` metres share a region.
    """
    traits = traits_of([scene])
    found = hierarchy_of(scene, traits, eps)
    ids = [piece.id for piece in scene.objects]
    pieces = tuple(
        p.model_copy(update={"shape": p.shape.model_copy(update={"parts": with_part_edges(p.shape.parts)})})
        if p.shape
        else p
        for p in scene.objects
    )
    return scene.changed(
        objects=pieces,
        regions=tuple(
            Region(label=traits[scene.objects[region[0]].category].region, objects=tuple(ids[i] for i in region))
            for region in found.regions
        ),
        edges=tuple(
            Edge(kind=EDGE_KINDS[k], between=(ids[i], ids[j])) for i, j, k in np.argwhere(found.edges) if i < j
        ),
        hyper_edges=tuple(
            HyperEdge(kind=kind, objects=tuple(ids[i] for i in each)) for kind, each in found.hyper_edges
        ),
        room_edges=tuple(RoomEdge(kind=ROOM_EDGE_KINDS[k], object=ids[i]) for i, k in np.argwhere(found.room_edges)),
    )


def restructured(scene: Scene) -> Scene:
    """After pieces have moved: the structure found again, if the scene had one."""
    return detect_structure(scene) if scene.regions or scene.edges or scene.hyper_edges or scene.room_edges else scene
