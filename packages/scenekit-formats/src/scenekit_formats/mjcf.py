"""MJCF for MuJoCo: one self-contained file, in which each piece that stands is a free body of convex geoms."""

from collections.abc import Iterable
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np
from numpy.typing import ArrayLike

from scenekit.atomic import write_bytes
from scenekit.export.building import Building, buildings
from scenekit.export.model import Node, credits_of, piece_node, rgba
from scenekit.export.names import Names
from scenekit.geometry import boxes as bx
from scenekit.geometry.meshes import Mesh
from scenekit.scene import Scene
from scenekit.structure.leaders import find_supports
from scenekit_formats.convex import convex_pieces

_ON_FLOOR = 0.05


def _numbers(values: ArrayLike) -> str:
    return " ".join(f"{value:.10g}" for value in np.ravel(values).round(5) + 0)


def mass_of(size: ArrayLike) -> float:
    """Kilograms, from the box alone: about 9 for a chair, 60 for a wardrobe and 90 for a double bed."""
    return round(0.1 + 32 * float(np.prod(np.array(size))) ** 0.85, 2)


def write_mjcf(scenes: Iterable[Scene], path: Path) -> None:
    rooms = list(scenes)
    model = _Model(rooms[0].flat or rooms[0].id)
    for credit in credits_of(rooms):
        SubElement(model.custom, "text", name=model.names("credit"), data="".join(filter(str.isprintable, credit)))
    for scene, building in zip(rooms, buildings(rooms), strict=True):
        model.add_building(scene.id, building)
        model.add_furniture(scene, f"{scene.id}/" * (len(rooms) > 1))
    indent(model.root)
    write_bytes(path, tostring(model.root, encoding="utf-8"))


class _Model:
    def __init__(self, name: str) -> None:
        self.names, self.meshes = Names(), dict[object, str]()
        self.root = Element("mujoco", model=Names()(name))
        self.names("world")
        SubElement(self.root, "compiler", angle="radian")
        SubElement(self.root, "option", integrator="implicitfast")
        defaults = SubElement(self.root, "default")
        SubElement(
            SubElement(defaults, "default", {"class": "visual"}),
            "geom",
            type="mesh",
            contype="0",
            conaffinity="0",
            group="2",
        )
        SubElement(SubElement(defaults, "default", {"class": "collision"}), "geom", group="3", solref="0.008 1")
        self.assets, self.world, self.contacts, self.custom = (
            SubElement(self.root, tag) for tag in ("asset", "worldbody", "contact", "custom")
        )
        SubElement(self.world, "light", directional="true", pos="0 0 10", dir="0.2 0.3 -1", castshadow="false")
        SubElement(self.world, "geom", {"class": "collision"}, name="ground", type="plane", size="0 0 1")

    def _mesh(self, vertices: np.ndarray, faces: np.ndarray | None = None) -> str:
        if (key := (vertices.round(5).tobytes(), None if faces is None else faces.tobytes())) not in self.meshes:
            self.meshes[key] = f"mesh-{len(self.meshes) + 1}"
            shell = {} if faces is None else {"face": " ".join(map(str, faces.ravel().tolist())), "inertia": "shell"}
            SubElement(self.assets, "mesh", shell, name=self.meshes[key], vertex=_numbers(vertices))
        return self.meshes[key]

    def _show(self, body: Element, mesh: Mesh, color: str) -> None:
        if len(mesh.vertices) >= 4 and np.ptp(mesh.vertices, axis=0).min() > 1e-4:
            shade = rgba(color) ** np.array([1 / 2.2] * 3 + [1])
            SubElement(
                body, "geom", {"class": "visual"}, mesh=self._mesh(mesh.vertices, mesh.faces), rgba=_numbers(shade)
            )

    def _block(self, body: Element, middle: ArrayLike, half: ArrayLike, yaw: float = 0) -> None:
        turn = {"euler": _numbers([0, 0, yaw])} if yaw else {}
        SubElement(
            body,
            "geom",
            {"class": "collision", **turn},
            type="box",
            pos=_numbers(middle),
            size=_numbers(np.maximum(half, 5e-4)),
        )

    def add_building(self, name: str, building: Building) -> None:
        body = SubElement(self.world, "body", name=self.names(f"{name}/building"), pos=_numbers([*building.origin, 0]))
        SubElement(body, "inertial", pos="0 0 0", mass="1", diaginertia="1 1 1")
        for leaf, mesh in (each for node in building.nodes() for each in node.leaves()):
            self._show(body, mesh, leaf.color)
        for span in building.spans():
            corners = np.array(span.footprint.convex_hull.exterior.coords[:-1])
            for heights in span.solid:
                points = np.concatenate([np.column_stack([corners, np.full(len(corners), z)]) for z in heights])
                SubElement(body, "geom", {"class": "collision"}, type="mesh", mesh=self._mesh(points))

    def add_furniture(self, scene: Scene, prefix: str) -> None:
        """What hangs, or is on a wall, is fixed. Pieces whose boxes overlap, as a tucked chair's, do not collide."""
        boxes, bodies = scene.boxes, []
        rests = find_supports(boxes)
        for piece, box, on in zip(scene.objects, boxes, rests, strict=True):
            free, level = bx.bottoms(box) < _ON_FLOOR or on.any(), bx.tops(boxes[on]).max(initial=0)
            position = (*box[:2], level + box[bx.HEIGHT] / 2 if free else box[bx.Z])
            body = SubElement(
                self.world,
                "body",
                name=self.names(prefix + piece.id),
                pos=_numbers(position),
                euler=_numbers([0, 0, piece.yaw]),
            )
            node = piece_node(scene, piece, np.zeros(2))
            leaves = list(Node("", scale=node.scale, children=node.children).leaves())
            feet = np.concatenate([mesh.vertices for _, mesh in leaves])
            feet = feet[feet[:, 2] < feet[:, 2].min() + 0.02, :2]
            low, high, mass = feet.min(axis=0), feet.max(axis=0), mass_of(piece.size)
            inertia = mass / 12 * (np.square(piece.size).sum() - np.square(piece.size))
            centre = (*(low + high) / 2, -0.15 * box[bx.HEIGHT])
            SubElement(body, "inertial", pos=_numbers(centre), mass=str(mass), diaginertia=_numbers(inertia + 1e-4))
            if free:
                SubElement(body, "freejoint")
            for leaf, mesh in leaves:
                self._show(body, mesh, leaf.color)
                blocks, hulls = convex_pieces(mesh)
                for low_corner, high_corner in blocks:
                    self._block(body, (low_corner + high_corner) / 2, (high_corner - low_corner) / 2)
                for hull in hulls:
                    SubElement(body, "geom", {"class": "collision"}, type="mesh", mesh=self._mesh(hull))
            if free:
                # Real feet are level and flat. Round or uneven ones would rock, so each corner gets a small pad.
                half = np.maximum((high - low) / 2, np.minimum(box[3:5] / 4, 0.05))
                for corner in (
                    np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (half - np.minimum(half / 2, 0.01))
                    + (low + high) / 2
                ):
                    self._block(body, (*corner, 0.002 - box[bx.HEIGHT] / 2), (*np.minimum(half / 2, 0.01), 0.002))
            bodies.append(body)
        for rider, host in np.argwhere(rests):
            # A host's real top may be lower there than its box's.
            seen = bx.in_frame(boxes[host], boxes[rider])
            self._block(
                bodies[host], (*seen[:2], boxes[host, bx.HEIGHT] / 2 - 0.005), (*seen[3:5] / 2, 0.005), seen[bx.YAW]
            )
        overlap = np.minimum(bx.penetrations(boxes[:, None], boxes), bx.height_overlaps(boxes[:, None], boxes)) > 0.005
        for first, second in np.argwhere(np.triu(overlap & ~rests & ~rests.T, 1)):
            SubElement(
                self.contacts, "exclude", body1=bodies[first].attrib["name"], body2=bodies[second].attrib["name"]
            )
