"""A scene as a tree of named, coloured meshes, which every 3D format is written from."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from jaxtyping import Float

from scenekit.geometry import boxes as bx
from scenekit.geometry.meshes import Mesh
from scenekit.part_trees import child_names, turned_mesh
from scenekit.scene import Part, Piece, Scene

PLAIN = "#c8c2b8"


@dataclass(frozen=True)
class Node:
    """Its contents are scaled, then turned about z, then moved by `position`."""

    name: str
    position: Float[np.ndarray, " 3"] = field(default_factory=lambda: np.zeros(3))
    yaw: float = 0.0
    scale: Float[np.ndarray, " 3"] = field(default_factory=lambda: np.ones(3))
    mesh: Mesh | None = None
    color: str = PLAIN
    """sRGB, as `#rrggbb`, or `#rrggbbaa` for glass."""
    children: tuple["Node", ...] = ()
    about: dict[str, str] = field(default_factory=dict)

    def solids(self) -> Iterator[tuple[Mesh, str]]:
        """Every mesh under this node, in its parent's frame, with its colour."""
        inner = [(self.mesh, self.color)] if self.mesh else []
        moved = self.yaw or self.position.any() or (self.scale != 1).any()
        for mesh, color in (*inner, *(solid for child in self.children for solid in child.solids())):
            if moved:
                vertices = mesh.vertices * self.scale
                if self.yaw:
                    vertices[:, :2] = bx.turned(vertices[:, :2], self.yaw)
                mesh = Mesh(vertices + self.position, mesh.faces)
            yield mesh, color


def piece_node(scene: Scene, piece: Piece, origin: Float[np.ndarray, " 2"]) -> Node:
    """A piece, with the plan's point `origin` as zero. Its parts are named by their paths, as `bed/base/leg-2`."""
    root = piece.shape.parts if piece.shape else Part(label="body", center=(0, 0, 0), size=piece.size)
    scale = np.divide(piece.size, root.size)
    scale[np.abs(np.subtract(piece.size, root.size)) < 1e-4] = 1

    def part_nodes(parent: Part, path: str) -> Iterator[Node]:
        for name, part in zip(child_names(parent), parent.children, strict=True):
            name, about = f"{path}/{name}", {"label": part.label}
            if part.children:
                yield Node(name, children=tuple(part_nodes(part, name)), about=about)
            else:
                mesh, position = turned_mesh(part, scene.meshes), np.subtract(part.center, root.center)
                yield Node(name, position, mesh=mesh, color=part.color or PLAIN, about=about)

    children = tuple(part_nodes(root if root.children else root.model_copy(update={"children": (root,)}), piece.id))
    position = np.subtract(piece.center, (*origin, 0))
    return Node(piece.id, position, piece.yaw, scale, children=children, about={"category": piece.category})


def rgba(color: str) -> Float[np.ndarray, " 4"]:
    """A colour in linear light, with its opacity."""
    values = np.frombuffer(bytes.fromhex((color[1:] + "ff")[:8]), np.uint8) / 255
    values[:3] = np.where(values[:3] < 0.04045, values[:3] / 12.92, ((values[:3] + 0.055) / 1.055) ** 2.4)
    return values
