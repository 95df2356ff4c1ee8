"""The room itself as solids: a floor slab, and walls outside the outline with their doors and windows cut out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import shapely
from jaxtyping import Float

from scenekit.export.model import Node, piece_node
from scenekit.geometry import boxes as bx
from scenekit.geometry.boxes import WIDTH, YAW, Boxes
from scenekit.geometry.meshes import Mesh, cuboid, joined, prism
from scenekit.geometry.walls import opening_boxes, outline, wall_boxes
from scenekit.room import Room
from scenekit.scene import Scene

THICKNESS = 0.12
SLAB = 0.06
_PARTITION = 0.015
"""Half the thickness of the wall between two rooms that were drawn with no gap."""
FLOOR, WALL, FRAME, GLASS = "#d9c3a1", "#f1ede6", "#fbfbf9", "#bfe0f066"


@dataclass(frozen=True)
class Span:
    """A stretch of one wall along which the same openings, or none, pass through it."""

    wall: int
    footprint: shapely.Geometry
    solid: list[tuple[float, float]]
    """The heights between which there is wall."""
    pierced: bool


class Building:
    """In the plan's axes, with `origin` as zero: meshes stay exact in 32 bits however far away the plan was drawn."""

    def __init__(self, room: Room, flat: Sequence[Room] = ()) -> None:
        """`flat` is all the rooms of its flat. They share an origin, and no wall stands on another's floor."""
        corners = outline(room.floor)
        whole = outline(flat[0].floor) if flat else corners
        middle = (whole.min(axis=0) + whole.max(axis=0)) / 2
        self.room, self.origin = room, np.round(middle / 100) * 100
        self.openings: Boxes = opening_boxes(room, wall_boxes(corners, room.height))
        self.openings[:, :2] -= self.origin
        self.corners: Float[np.ndarray, "corners 2"] = corners - self.origin
        self.walls: Boxes = wall_boxes(self.corners, room.height)
        self.floor = shapely.Polygon(self.corners)
        others = [shapely.Polygon(other.floor - self.origin) for other in flat if other is not room]
        self.others = shapely.union_all([other.buffer(-_PARTITION, join_style="mitre") for other in others])
        self.floors = self.floor.union(self.others) if others else self.floor

    def spans(self) -> Iterator[Span]:
        turns = bx.wrapped(np.roll(self.walls[:, YAW], -1) - self.walls[:, YAW])
        mitres = THICKNESS * np.clip(np.tan(turns / 2), -3, 3)
        for index, wall in enumerate(self.walls):
            half, local = wall[WIDTH] / 2, bx.in_frame(wall, self.openings)
            through = local[(bx.penetrations(wall, self.openings) > -0.1) & (np.cos(local[:, YAW]) > 0.7)]
            ends = np.clip(through[:, :1] + through[:, WIDTH, None] * (-0.5, 0.5), -half, half)
            for left, right in pairwise(np.unique([-half, half, *ends.ravel()])):
                holes = through[(ends[:, 0] <= left) & (ends[:, 1] >= right)]
                far_left, far_right = (
                    left - mitres[index] * (left == -half),
                    right + mitres[index - 1] * (right == half),
                )
                quad = np.array([(left, 0), (right, 0), (far_right, THICKNESS), (far_left, THICKNESS)])
                footprint = shapely.MultiPoint(bx.points_from_frame(wall, quad)).convex_hull.difference(self.floors)
                if footprint.area > 1e-5:
                    yield Span(index, footprint, _remaining(holes, self.room.height), len(holes) > 0)

    def nodes(self, heights: Float[np.ndarray, " walls"] | None = None) -> list[Node]:
        """The floor, the walls and the openings. `heights` cuts each wall down, so that a camera can see in."""
        heights = np.full(len(self.walls), self.room.height) if heights is None else heights
        slab = self.floor.buffer(THICKNESS, join_style="mitre")
        slab = slab.difference(self.others) if self.others else slab
        solids: list[list[Mesh]] = [[] for _ in self.walls]
        for span in self.spans():
            for bottom, top in span.solid:
                if bottom < heights[span.wall]:
                    solids[span.wall] += _prisms(span.footprint, bottom, min(top, heights[span.wall]))
        walls = [Node(f"wall-{k + 1}", mesh=joined(each), color=WALL) for k, each in enumerate(solids) if each]
        nearest = bx.point_distances(self.walls, self.openings[:, None, :2]).argmin(axis=1)
        fittings = [
            _fitting(f"{opening.kind}-{number}", box, opening.kind == "door")
            for number, (opening, box, wall) in enumerate(
                zip(self.room.openings, self.openings, nearest, strict=True), 1
            )
            if bx.tops(box) <= heights[wall] + 1e-6
        ]
        floor = Node("floor", mesh=joined(_prisms(slab, -SLAB, 0)), color=FLOOR, about={"category": "floor"})
        return [
            floor,
            Node("walls", children=tuple(walls), about={"category": "wall"}),
            *([Node("openings", children=tuple(fittings))] if fittings else []),
        ]


def buildings(scenes: Sequence[Scene]) -> list[Building]:
    return [Building(scene.room, [each.room for each in scenes]) for scene in scenes]


def room_nodes(scenes: Sequence[Scene]) -> list[Node]:
    """For each room of a flat, or for one room: its floor, walls, openings and pieces under one node."""
    return [
        Node(
            scene.id,
            np.append(each.origin, 0),
            children=(*each.nodes(), *(piece_node(scene, p, each.origin) for p in scene.objects)),
        )
        for scene, each in zip(scenes, buildings(scenes), strict=True)
    ]


def _remaining(holes: Boxes, height: float) -> list[tuple[float, float]]:
    solid, level = [], 0.0
    for bottom, top in [*sorted(zip(bx.bottoms(holes), bx.tops(holes), strict=True)), (height, height)]:
        if bottom > level + 1e-4:
            solid.append((level, bottom))
        level = max(level, top)
    return solid


def _prisms(footprint: shapely.Geometry, bottom: float, top: float) -> list[Mesh]:
    parts = [part for part in shapely.get_parts(footprint.simplify(1e-7)) if part.area > 1e-6]
    return [prism(shapely.get_coordinates(part.exterior)[:-1], bottom, top) for part in parts]


def _fitting(name: str, box: Boxes, is_door: bool) -> Node:
    """A frame that lines the opening; in a window, glass and a bar too. A doorway stays open to walk through."""
    width, height, depth = box[WIDTH], box[bx.HEIGHT], THICKNESS + 0.004
    bar = min(0.04, width / 4, height / 4)
    bars = [cuboid((bar, depth, height)).moved((side * (width - bar) / 2, 0, 0)) for side in (-1, 1)]
    bars += [
        cuboid((width - 2 * bar, depth, bar)).moved((0, 0, side * (height - bar) / 2))
        for side in (1, -1)[: 2 - is_door]
    ]
    if not is_door and width > 1:
        bars.append(cuboid((bar, bar, height - 2 * bar)))
    parts = [Node(f"{name}/frame", mesh=joined(bars), color=FRAME)]
    if not is_door:
        parts.append(Node(f"{name}/glass", mesh=cuboid((width - 2 * bar, 0.01, height - 2 * bar)), color=GLASS))
    position = np.append(bx.points_from_frame(box, np.array([0, THICKNESS / 2 + 0.001])), box[bx.Z])
    return Node(
        name, position, float(box[YAW]), children=tuple(parts), about={"category": "door" if is_door else "window"}
    )
