"""Binary glTF 2.0. It is y up, so our (x, y, z) is written as (x, z, -y), and a piece at yaw 0 faces +z."""

import json
import struct
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from scenekit.atomic import write_bytes
from scenekit.export.building import room_nodes
from scenekit.export.model import Node, credits_of, rgba
from scenekit.geometry.meshes import Mesh
from scenekit.scene import Scene

_FLOAT, _UNSIGNED_INT, _ARRAY_BUFFER, _ELEMENT_ARRAY_BUFFER = 5126, 5125, 34962, 34963
_PLACES = np.array([1 << 20, 1 << 10, 1])


def _y_up(vectors: np.ndarray) -> np.ndarray:
    return vectors[..., [0, 2, 1]] * (1, 1, -1) + 0.0


class _Document:
    """Equal meshes and equal colours are stored once."""

    def __init__(self) -> None:
        self.lists: dict[str, list[dict[str, Any]]] = {}
        self.binary = bytearray()
        self.geometries: dict[Mesh, dict[str, Any]] = {}
        self.meshes: dict[tuple[Mesh, str], int] = {}
        self.materials: dict[str | bytes, int] = {}

    def append(self, kind: str, entry: dict[str, Any]) -> int:
        self.lists.setdefault(kind, []).append(entry)
        return len(self.lists[kind]) - 1

    def view(self, content: bytes, **fields: int) -> int:
        view = {"buffer": 0, "byteOffset": len(self.binary), "byteLength": len(content), **fields}
        self.binary += content + bytes(-len(content) % 4)
        return self.append("bufferViews", view)

    def accessor(self, values: np.ndarray) -> int:
        vectors = values.ndim == 2
        data = np.ascontiguousarray(values, "<f4" if vectors else "<u4")
        target = _ARRAY_BUFFER if vectors else _ELEMENT_ARRAY_BUFFER
        entry = {"bufferView": self.view(data.tobytes(), target=target), "count": len(data)}
        if not vectors:
            return self.append("accessors", entry | {"componentType": _UNSIGNED_INT, "type": "SCALAR"})
        bounds = {"min": data.min(axis=0).tolist(), "max": data.max(axis=0).tolist()}
        return self.append("accessors", entry | {"componentType": _FLOAT, "type": f"VEC{data.shape[1]}"} | bounds)

    def geometry(self, mesh: Mesh) -> dict[str, Any]:
        if mesh not in self.geometries:
            # A vertex is stored once for each normal that it has, so that creases stay sharp.
            normals = mesh.corner_normals().reshape(-1, 3)
            codes = (mesh.faces.ravel().astype(np.int64) << 30) + (np.rint(normals * 500) + 512).astype(int) @ _PLACES
            _, first, indices = np.unique(codes, return_index=True, return_inverse=True)
            positions = mesh.vertices[mesh.faces.ravel()[first]]
            attributes = {"POSITION": self.accessor(_y_up(positions)), "NORMAL": self.accessor(_y_up(normals[first]))}
            if mesh.uv is not None:
                attributes["TEXCOORD_0"] = self.accessor((0, 1) + mesh.uv[mesh.faces.ravel()[first]] * (1, -1))
            self.geometries[mesh] = {"attributes": attributes, "indices": self.accessor(indices)}
        return self.geometries[mesh]

    def material(self, color: str, texture: bytes | None) -> int:
        if (key := texture or color) not in self.materials:
            factor = rgba("#ffffff" if texture else color).round(5).tolist()
            surface: dict[str, Any] = {
                "baseColorFactor": factor,
                "metallicFactor": 0.0,
                "roughnessFactor": 0.75 if factor[3] == 1 else 0.1,
            }
            if texture:
                image = self.append("images", {"bufferView": self.view(texture), "mimeType": "image/jpeg"})
                surface["baseColorTexture"] = {"index": self.append("textures", {"source": image})}
            entry = {
                "name": color,
                "pbrMetallicRoughness": surface,
                "alphaMode": "OPAQUE" if factor[3] == 1 else "BLEND",
            }
            self.materials[key] = self.append("materials", entry)
        return self.materials[key]

    def node(self, node: Node) -> int:
        entry: dict[str, Any] = {"name": node.name}
        index = self.append("nodes", entry)
        if node.position.any():
            entry["translation"] = _y_up(node.position).tolist()
        if node.yaw:
            entry["rotation"] = [0.0, float(np.sin(node.yaw / 2)), 0.0, float(np.cos(node.yaw / 2))]
        if (node.scale != 1).any():
            entry["scale"] = node.scale[[0, 2, 1]].tolist()
        if node.about:
            entry["extras"] = node.about
        if node.mesh:
            if (key := (node.mesh, node.color)) not in self.meshes:
                primitive = self.geometry(node.mesh) | {"material": self.material(node.color, node.mesh.texture)}
                self.meshes[key] = self.append("meshes", {"name": node.name, "primitives": [primitive]})
            entry["mesh"] = self.meshes[key]
        if node.children:
            entry["children"] = [self.node(child) for child in node.children]
        return index


def write_glb(scenes: Iterable[Scene], path: Path) -> None:
    write_bytes(path, glb_of(list(scenes)))


def glb_of(rooms: Sequence[Scene]) -> bytes:
    nodes = room_nodes(rooms)
    return packed(Node(rooms[0].flat, children=tuple(nodes)) if rooms[0].flat else nodes[0], credits_of(rooms))


def packed(node: Node, credits: Sequence[str] = ()) -> bytes:
    root = (document := _Document()).node(node)
    asset = {"version": "2.0", "generator": "scenekit"} | ({"copyright": "; ".join(credits)} if credits else {})
    header = {"asset": asset, "scene": 0, "scenes": [{"nodes": [root]}]}
    text = json.dumps(
        header | document.lists | {"buffers": [{"byteLength": len(document.binary)}]}, separators=(",", ":")
    )
    chunks = (b"JSON", text.encode() + b" " * (-len(text) % 4)), (b"BIN\0", document.binary)
    body = b"".join(struct.pack("<I", len(content)) + kind + content for kind, content in chunks)
    return b"glTF" + struct.pack("<II", 2, 12 + len(body)) + body
