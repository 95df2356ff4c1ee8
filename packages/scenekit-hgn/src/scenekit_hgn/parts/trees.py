"""Part trees as arrays, and batches of them ordered by depth."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import get_args

import numpy as np
import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from scenekit.furniture.palettes import Material
from scenekit.geometry import oriented
from scenekit.geometry.meshes import Mesh
from scenekit.part_trees import parent_part, part_boxes
from scenekit.scene import Part, Piece, Scene
from scenekit.scene_files import mesh_of
from scenekit.shape_vocabulary import ShapeVocabulary, class_name
from scenekit.structure.edges import EDGE_KINDS
from scenekit.structure.part_edges import sibling_edges
from scenekit_hgn.config import CHILDREN
from scenekit_hgn.parts.registration import registered
from scenekit_hgn.parts.template import template

MATERIALS: tuple[Material, ...] = get_args(Material)
THIN = 2e-3
"""Added to a part's share of its piece's size before the log, so that a sheet is not infinitely thin."""
_TOUCHING = 0.003


class Geometry:
    """A leaf's form in its unit box. It is registered when it is first needed."""

    def __init__(self, mesh: Mesh | None, cells: int) -> None:
        self._mesh, self._cells = mesh, cells
        self._arrays: np.ndarray | None = None

    @property
    def arrays(self) -> Float[np.ndarray, "vertices 12"]:
        """ACAP features, and then the vertices."""
        if self._arrays is None:
            cube = template(self._cells)
            vertices = cube.vertices if self._mesh is None else registered(self._mesh, cube)
            self._arrays = np.column_stack([cube.features(vertices), vertices]).astype(np.float16)
        return self._arrays


class Geometries:
    """Leaves that differ only in their boxes, as all plain boards do, share one geometry."""

    def __init__(self, cells: int) -> None:
        self._cells = cells
        self._known: dict[bytes, Geometry] = {}

    def meet(self, shapes: Iterable[tuple[Scene, Piece]]) -> None:
        """The first of similar leaves stands for all. Meeting them in order makes that the same in every process."""
        for scene, piece in shapes:
            for key in dict.fromkeys(leaf.mesh for leaf in (piece.shape.parts.leaves() if piece.shape else ())):
                self.of(mesh_of(scene.meshes, key) if key else None)

    def of(self, mesh: Mesh | None) -> Geometry:
        key = b""
        if mesh is not None:
            low, high = mesh.vertices.min(axis=0), mesh.vertices.max(axis=0)
            key = np.rint((mesh.vertices - low) / np.maximum(high - low, 1e-9) * 25).astype(np.int8).tobytes()
        if key not in self._known:
            self._known[key] = Geometry(mesh, self._cells)
        return self._known[key]


@dataclass(frozen=True)
class ObjectTree:
    """Nodes in breadth-first order; node 0 is the piece."""

    size: Float[np.ndarray, " 3"]
    label: Int[np.ndarray, " nodes"]
    parent: Int[np.ndarray, " nodes"]
    depth: Int[np.ndarray, " nodes"]
    boxes: Float[np.ndarray, "nodes 9"]
    """Centre and log size as shares of the piece's size, and the rotation vector."""
    material: Int[np.ndarray, " nodes"]
    geometry: list[Geometry | None]
    """None for a node with children."""
    edges: Int[np.ndarray, "edges 6"]
    """Two siblings, in both orders, and whether each kind holds."""
    contacts: Int[np.ndarray, "contacts 2"]
    """Leaves that touch, under any parents."""
    parts: list[Part]


def normalised(boxes: Float[np.ndarray, "*boxes 9"], size: np.ndarray) -> np.ndarray:
    return np.concatenate([boxes[..., :3] / size, np.log(boxes[..., 3:6] / size + THIN), boxes[..., 6:]], axis=-1)


def in_metres(boxes: Float[Tensor, "*boxes 9"], size: Tensor) -> Tensor:
    return torch.cat([boxes[..., :3] * size, (boxes[..., 3:6].exp() - THIN).clamp(min=1e-4) * size, boxes[..., 6:]], -1)


def prominence(boxes: Float[Tensor, "*boxes 9"]) -> Tensor:
    """From 0.15 for a knob to about 1 for a part that is the whole piece."""
    return 0.15 + boxes[..., 3:6].mean(dim=-1).exp()


def object_tree(
    category: str, root: Part, meshes: Mapping[str, Mesh], vocabulary: ShapeVocabulary, geometries: Geometries
) -> ObjectTree:
    """A parent of more than ten parts gets helper nodes of its own class, each over parts that lie together."""
    root = root if root.children else parent_part(category, [root])
    nodes, edges = [(root, category, category, -1, 0)], []
    for index, (part, name, label, _, depth) in enumerate(nodes):
        children, helpers = part.children, len(part.children) > CHILDREN
        if helpers:
            boxes = part_boxes(children)
            order = np.argsort(boxes[:, np.ptp(boxes[:, :3], axis=0).argmax()], stable=True)
            groups = np.array_split(order, min(-(-len(order) // CHILDREN), CHILDREN))
            children = tuple(parent_part(part.label, [children[k] for k in group]) for group in groups)
        if len(children) > 1:
            found = _stated_edges(part) if part.edges and not helpers else sibling_edges(children)
            pairs = np.argwhere(found.any(axis=-1))
            edges.append(np.column_stack([pairs + len(nodes), found[*pairs.T]]))
        nodes += [
            (c, name, label, index, depth + 1) if helpers else (c, class_name(label, c), c.label, index, depth + 1)
            for c in children
        ]

    parts, size = [node[0] for node in nodes], np.array(root.size)
    boxes = part_boxes(parts) - (*root.center, 0, 0, 0, 0, 0, 0)
    leaves = np.flatnonzero([not part.children for part in parts])
    touching = np.triu(oriented.gaps(boxes[leaves]) < _TOUCHING * np.linalg.norm(size), 1)
    return ObjectTree(
        size=size,
        label=np.array([vocabulary.classes[node[1]] for node in nodes]),
        parent=np.array([node[3] for node in nodes]),
        depth=np.array([node[4] for node in nodes]),
        boxes=normalised(boxes, size).astype(np.float32),
        material=np.array([MATERIALS.index(p.material) if p.material in MATERIALS else 0 for p in parts]),
        geometry=[
            None if part.children else geometries.of(mesh_of(meshes, part.mesh) if part.mesh else None)
            for part in parts
        ],
        edges=np.concatenate([np.zeros((0, 6), dtype=int), *edges]),
        contacts=leaves[np.argwhere(touching)],
        parts=parts,
    )


def _stated_edges(part: Part) -> np.ndarray:
    found = np.zeros((len(part.children), len(part.children), 4), dtype=bool)
    for edge in part.edges:
        found[edge.between, edge.between[::-1], EDGE_KINDS.index(edge.kind)] = True
    return found


@dataclass(frozen=True)
class ObjectBatch:
    """Many trees' nodes, packed by depth. The first `objects` nodes are the roots."""

    size: Float[Tensor, "objects 3"]
    levels: list[slice]
    owner: Int[Tensor, " nodes"]
    label: Int[Tensor, " nodes"]
    parent: Int[Tensor, " nodes"]
    boxes: Float[Tensor, "nodes 9"]
    material: Int[Tensor, " nodes"]
    leaf: Bool[Tensor, " nodes"]
    geometry: list[Geometry]
    """Of the leaves, in order."""
    edges: Int[Tensor, "edges 6"]
    contacts: Int[Tensor, "contacts 2"]

    @classmethod
    def of(cls, trees: Sequence[ObjectTree], device: torch.device) -> "ObjectBatch":
        counts = [len(tree.label) for tree in trees]
        starts, depth = np.cumsum([0, *counts[:-1]]), np.concatenate([tree.depth for tree in trees])
        order = np.argsort(depth, stable=True)
        place, ends = np.argsort(order), np.bincount(depth).cumsum().tolist()

        def packed(name: str) -> np.ndarray:
            return np.concatenate([getattr(tree, name) for tree in trees])

        def renumbered(name: str) -> np.ndarray:
            rows = packed(name)
            rows[:, :2] = place[rows[:, :2] + np.repeat(starts, [len(getattr(tree, name)) for tree in trees])[:, None]]
            return rows

        geometry = [each for tree in trees for each in tree.geometry]
        geometry = [geometry[index] for index in order.tolist()]
        arrays = {name: packed(name)[order] for name in ("label", "boxes", "material")} | {
            "size": np.array([tree.size for tree in trees], dtype=np.float32),
            "owner": np.repeat(np.arange(len(trees)), counts)[order],
            "parent": place[packed("parent") + np.repeat(starts, counts)][order],
            "leaf": np.array([each is not None for each in geometry]),
            "edges": renumbered("edges"),
            "contacts": renumbered("contacts"),
        }
        return cls(
            levels=[slice(start, end) for start, end in zip([0, *ends], ends, strict=False)],
            geometry=[each for each in geometry if each],
            **{name: torch.from_numpy(array).to(device) for name, array in arrays.items()},
        )

    def varied(self) -> "ObjectBatch":
        """Each piece mirrored at random and warped smoothly, with some parts thickened or tilted."""
        pieces, device = len(self.size), self.size.device
        bend = (0.45 * torch.randn(pieces, 3, device=device)).clamp(-0.8, 0.8)[self.owner]
        centre, half = self.boxes[:, :3], self.boxes[:, 3:6].exp() / 2
        ends = torch.stack([centre - half, centre + half]).clamp(-0.5, 0.5)
        # The warp is odd across the width, which keeps a piece symmetrical.
        shift = bend * (0.25 - ends**2) * torch.cat([2 * ends[..., :1], torch.ones_like(ends[..., 1:])], dim=-1)
        thicker = 0.2 * torch.randn(len(half), 1, device=device)[self.parent] * (self.leaf[:, None] & (half < 0.08))
        size = (2 * half + shift[1] - shift[0]).maximum(half / 2).log() + thicker
        flip = 2.0 * torch.randint(2, (pieces, 1), device=device)[self.owner] - 1
        signs = torch.where(torch.tensor([1, 0, 0, 0, 0, 0, 0, 1, 1], device=device) > 0, flip, 1)
        tilt = torch.randn_like(centre)[self.parent] * centre.new_tensor([0.25, 0.12, 0.12])
        tilt *= self.leaf[:, None] & (torch.rand_like(centre[:, :1])[self.parent] < 0.15)
        boxes = torch.cat([centre + shift.mean(dim=0), size, self.boxes[:, 6:] + tilt], dim=1) * signs
        return replace(self, boxes=boxes, size=self.size * (0.08 * torch.randn_like(self.size)).exp())

    def edges_in(self, level: slice) -> Int[Tensor, "edges 6"]:
        """One level's edges, with its nodes numbered from zero."""
        edges = self.edges[(self.edges[:, 0] >= level.start) & (self.edges[:, 0] < level.stop)]
        return torch.cat([edges[:, :2] - level.start, edges[:, 2:]], dim=1)
