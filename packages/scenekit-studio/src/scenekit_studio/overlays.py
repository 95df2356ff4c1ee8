"""Lines, areas and labels drawn over a room."""

from collections.abc import Collection, Sequence
from itertools import count

import numpy as np
import shapely
import viser

import scenekit
from scenekit import Check, Piece, Scene

LAYERS = ("regions", "edges", "relations", "parts", "walkable area")
_EDGE_COLORS = {"adjacent": (90, 90, 90), "translation": (30, 120, 220), "reflection": (200, 60, 180)}
_REGION_COLORS = ((240, 160, 40), (60, 150, 230), (170, 90, 220), (40, 180, 170), (220, 90, 130))
_ORANGE, _RED, _BLUE, _GREEN = (240, 130, 20), (230, 30, 30), (20, 110, 255), (60, 190, 90)


def about_z(yaw: float) -> tuple[float, float, float, float]:
    return float(np.cos(yaw / 2)), 0.0, 0.0, float(np.sin(yaw / 2))


class Overlay:
    """All of it hangs under one node, in coordinates that have the plan's point `origin` as zero."""

    _numbers = count()

    def __init__(self, api: viser.SceneApi, origin: np.ndarray) -> None:
        # A name that is used again would keep its old node's position.
        name = f"/overlay-{next(self._numbers)}"
        self.api, self.root, self.origin = api, api.add_frame(name, show_axes=False), np.append(origin, 0)
        self._names = (f"{name}/{number}" for number in count())

    def label(self, text: str, at: Sequence[float] | np.ndarray) -> None:
        self.api.add_label(next(self._names), text, position=at - self.origin, anchor="center-center")

    def lines(self, ends: Sequence[object] | np.ndarray, color: tuple[int, int, int]) -> None:
        if len(ends):
            self.api.add_line_segments(next(self._names), np.array(ends) - self.origin, color, thickness=0.02)

    def area(self, shape: shapely.Geometry, height: float, color: tuple[int, int, int]) -> None:
        triangles = shapely.get_parts(shapely.constrained_delaunay_triangles(shape))
        if len(triangles):
            flat = shapely.get_coordinates(triangles).reshape(-1, 4, 2)[:, :3].reshape(-1, 2)
            points, faces = np.insert(flat, 2, height, axis=1) - self.origin, np.arange(len(flat)).reshape(-1, 3)
            self.api.add_mesh_simple(
                next(self._names), points, faces, color=color, opacity=0.45, side="double", cast_shadow=False
            )

    def outline(self, piece: Piece, color: tuple[int, int, int], margin: float) -> None:
        corners = (np.indices((2, 2, 2)).reshape(3, -1).T - 0.5) * np.add(piece.size, margin)
        ends = corners[[(k, k | bit) for k in range(8) for bit in (1, 2, 4) if not k & bit], :]
        position = piece.center - self.origin
        self.api.add_line_segments(
            next(self._names), ends, color, thickness=0.025, position=position, wxyz=about_z(piece.yaw)
        )

    def marks(self, scene: Scene, found: Check, selected: str | None) -> None:
        for piece in scene.objects:
            if piece.id in found.invalid:
                self.outline(piece, _RED, 0.02)
            if piece.id == selected:
                self.outline(piece, _BLUE, 0.08)
            if piece.locked and len(scene.objects) < 30:
                self.label("locked", np.add(piece.center, (0, 0, piece.size[2] / 2 + 0.1)))
        for zone in scene.room.keep_out:
            self.area(shapely.Polygon(zone), 0.008, _RED)

    def layers(self, scene: Scene, found: Check, names: Collection[str]) -> None:
        tops = {piece.id: np.add(piece.center, (0, 0, piece.size[2] / 2 + 0.05)) for piece in scene.objects}
        if "walkable area" in names:
            self.area(found.walkable, 0.012, _GREEN)
        if "relations" in names:
            self.lines([(tops[subject], tops[other]) for subject, _, other in scene.relations], _ORANGE)
            for subject, name, other in scene.relations[:100]:
                self.label(name.replace("_", " "), 0.65 * tops[subject] + 0.35 * tops[other])
        if not scene.objects or not {"regions", "edges"} & set(names):
            return
        scene = scenekit.detect_structure(scene.changed(objects=scenekit.with_shapes(scene, "none").objects))
        reach = {p.id: shapely.Point(p.center[:2]).buffer(0.1 + max(p.size[:2]) / 2) for p in scene.objects}
        for index, region in enumerate(scene.regions if "regions" in names else ()):
            hull = shapely.union_all([reach[name] for name in region.objects]).convex_hull
            color = _REGION_COLORS[index % len(_REGION_COLORS)]
            self.area(hull.intersection(scene.room.polygon), 0.016 + 0.002 * index, color)
            self.label(region.label.replace("_", " "), tops[region.objects[0]])
        for kind in {edge.kind for edge in scene.edges} if "edges" in names else ():
            ends = [[tops[end] for end in edge.between] for edge in scene.edges if edge.kind == kind]
            self.lines(ends, _EDGE_COLORS.get(kind, _ORANGE))
