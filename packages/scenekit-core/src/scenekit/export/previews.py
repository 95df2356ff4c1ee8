"""Bits of a room as small GLBs, for a viewer that moves them about. Like any GLB, they are y up."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scenekit.export.building import WALL, Building
from scenekit.export.glb import packed
from scenekit.export.model import Node, category_color, piece_node
from scenekit.geometry import boxes as bx
from scenekit.geometry.meshes import Mesh, joined
from scenekit.scene import Piece, Scene

_SKIRTING = 0.08


def piece_preview(scene: Scene, piece: Piece, by_part: bool = False) -> bytes:
    """A piece about its own centre, at yaw 0. With `by_part`, each kind of part has a colour of its own."""
    node = replace(piece_node(scene, piece, np.zeros(2)), position=np.zeros(3), yaw=0)
    looks: dict[tuple[str, bytes | None], list[Mesh]] = {}
    for leaf, mesh in node.leaves():
        tint = "#" + bytes(int(255 * each) for each in category_color(leaf.about["label"])).hex()
        plain = by_part or not mesh.texture
        looks.setdefault((tint if by_part else leaf.color, None if plain else mesh.key.encode()), []).append(mesh)
    # One mesh a colour draws much faster than one a part.
    parts = [
        Node(color, mesh=mesh, color=color)
        for (color, textured), meshes in looks.items()
        for mesh in (meshes if textured else [joined(meshes)])
    ]
    return packed(Node("piece", children=tuple(parts)))


def room_preview(scene: Scene, flat: Sequence[Scene], origin: np.ndarray) -> bytes:
    """The empty room, with the plan's point `origin` as zero. Walls have only their inner faces, so one sees in."""
    building = Building(scene.room, [each.room for each in flat])
    floor, low, *_ = building.nodes(np.full(len(building.walls), _SKIRTING))
    _, walls, *openings = building.nodes()
    faces = []
    for mesh, _ in walls.solids():
        corners = mesh.vertices[mesh.faces]
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        wall = building.walls[bx.point_distances(building.walls, mesh.vertices[:, None, :2]).max(axis=0).argmin()]
        inward = normals[:, :2] @ bx.fronts(wall) > 0.99 * np.linalg.norm(normals, axis=1)
        faces += [Mesh(mesh.vertices, mesh.faces[inward])] * bool(inward.any())
    inner = [Node("inner", mesh=joined(faces), color=WALL)] if faces else []
    return packed(Node("room", np.append(building.origin - origin, 0), children=(floor, low, *inner, *openings)))
