"""A scene as a tree of named, coloured meshes, which every 3D format is written from."""

import colorsys
import hashlib
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from jaxtyping import Float

from scenekit.atomic import plain_name, write_bytes
from scenekit.geometry import boxes as bx
from scenekit.geometry.meshes import Mesh
from scenekit.part_trees import child_names, turned_mesh
from scenekit.scene import Part, Piece, Scene
from scenekit.traits import KNOWN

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
        return ((mesh, leaf.color) for leaf, mesh in self.leaves())

    def leaves(self) -> Iterator[tuple["Node", Mesh]]:
        """Every node under this one that has a mesh, with that mesh in this node's parent's frame."""
        inner = [(self, self.mesh)] if self.mesh else []
        moved = self.yaw or self.position.any() or (self.scale != 1).any()
        for leaf, mesh in (*inner, *(each for child in self.children for each in child.leaves())):
            if moved:
                vertices = mesh.vertices * self.scale
                if self.yaw:
                    vertices[:, :2] = bx.turned(vertices[:, :2], self.yaw)
                mesh = mesh.at(vertices + self.position)
            yield leaf, mesh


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
    about = {"category": piece.category} | (
        {"credit": piece.shape.credit} if piece.shape and piece.shape.credit else {}
    )
    return Node(piece.id, position, piece.yaw, scale, children=children, about=about)


def credits_of(scenes: Iterable[Scene]) -> list[str]:
    return list(dict.fromkeys(p.shape.credit for scene in scenes for p in scene.objects if p.shape and p.shape.credit))


def write_texture(texture: bytes, beside: Path) -> str:
    """Write a texture beside a model's file, and return its name, which comes from its contents."""
    name = f"{plain_name(beside.stem)}.{hashlib.sha256(texture).hexdigest()[:12]}.jpg"
    write_bytes(beside.with_name(name), texture)
    return name


def category_color(category: str) -> tuple[float, float, float]:
    """A hue for each category, the same in every picture."""
    number = list(KNOWN).index(category) if category in KNOWN else zlib.crc32(category.encode())
    return colorsys.hls_to_rgb(number * 0.381966 % 1, 0.6, 0.7)


def rgba(color: str) -> Float[np.ndarray, " 4"]:
    """A colour in linear light, with its opacity."""
    values = np.frombuffer(bytes.fromhex((color[1:] + "ff")[:8]), np.uint8) / 255
    values[:3] = np.where(values[:3] < 0.04045, values[:3] / 12.92, ((values[:3] + 0.055) / 1.055) ** 2.4)
    return values
