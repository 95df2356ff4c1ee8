"""Triangle meshes, and the closed solids that furniture and walls are made of."""

import hashlib
from dataclasses import dataclass
from functools import cache, cached_property

import mapbox_earcut
import numpy as np
import shapely
from jaxtyping import Float, Int
from numpy.typing import ArrayLike


@dataclass(frozen=True, eq=False)
class Mesh:
    """Faces wind counter-clockwise, seen from outside."""

    vertices: Float[np.ndarray, "vertices 3"]
    faces: Int[np.ndarray, "faces 3"]
    uv: Float[np.ndarray, "vertices 2"] | None = None
    """With `texture`: where each vertex is in it, from its lower left corner."""
    texture: bytes | None = None
    """A JPEG."""

    @cached_property
    def key(self) -> str:
        """A name that equal meshes share, to a hundredth of a millimetre."""
        content = np.rint(self.vertices * 1e5).astype("<i8").tobytes() + self.faces.astype("<i4").tobytes()
        return hashlib.sha256(content + (self.texture or b"")).hexdigest()[:16]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mesh) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def moved(self, offset: ArrayLike) -> "Mesh":
        return self.at(self.vertices + np.asarray(offset))

    def at(self, vertices: Float[np.ndarray, "vertices 3"]) -> "Mesh":
        """The same faces and looks, on other vertices."""
        return Mesh(vertices, self.faces, self.uv, self.texture)

    def corner_normals(self, crease: float = 0.7) -> Float[np.ndarray, "faces 3 3"]:
        """Normals for shading: at each corner, the mean of the faces there that turn less than `crease` radians."""
        corners = self.vertices[self.faces]
        flat = _unit(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
        flat[~flat.any(axis=1)] = (0, 0, 1)
        out, back = _unit(corners[:, [1, 2, 0]] - corners), _unit(corners[:, [2, 0, 1]] - corners)
        angles = np.arccos(np.clip((out * back).sum(-1), -1, 1)).ravel() + 1e-6
        vertex = self.faces.ravel()
        order, counts = np.argsort(vertex, stable=True), np.bincount(vertex)
        # A vertex in very many faces, such as a fan's, hears only the first of them.
        offsets = np.arange(min(counts.max(), 8))
        others = order[np.minimum((counts.cumsum() - counts)[vertex, None] + offsets, len(order) - 1)]
        own, theirs = flat.repeat(3, axis=0), flat[others // 3]
        alike = (offsets < counts[vertex, None]) & (np.einsum("ij,ikj->ik", own, theirs) > np.cos(crease))
        return _unit(np.einsum("ik,ikj->ij", alike * angles[others], theirs) + 1e-6 * own).reshape(-1, 3, 3)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30)


def loft(rings: Float[np.ndarray, "rings points 3"]) -> Mesh:
    """The solid through convex rings that rise in order, each counter-clockwise seen from the last one's side."""
    return Mesh(rings.reshape(-1, 3), _loft_faces(*rings.shape[:2]))


@cache
def _loft_faces(rings: int, points: int) -> np.ndarray:
    index = np.arange(rings * points).reshape(rings, points)
    onward = np.roll(index, -1, axis=1)
    sides = [(index[:-1], onward[:-1], onward[1:]), (index[:-1], onward[1:], index[1:])]
    fan = np.array([(0, k, k + 1) for k in range(1, points - 1)])
    return np.concatenate([*(np.stack(side, -1).reshape(-1, 3) for side in sides), fan[:, ::-1], fan + index[-1, 0]])


def cuboid(size: ArrayLike) -> Mesh:
    """A box about the origin."""
    ring = [(-1, -1), (1, -1), (1, 1), (-1, 1)]
    return loft(np.array([[(x, y, z) for x, y in ring] for z in (-1, 1)]) * np.asarray(size) / 2)


def grid_square(cells: int) -> Mesh:
    """The square ±1 at z = 0, facing up, cut into `cells` by `cells`."""
    steps, index = np.linspace(-1, 1, cells + 1), np.arange((cells + 1) ** 2).reshape(cells + 1, -1)
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
    vertices = np.stack([*np.meshgrid(steps, steps), np.zeros(index.shape)], axis=-1).reshape(-1, 3)
    return Mesh(vertices, np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3))


def grid_cube(cells: int) -> Mesh:
    """The closed cube ±1, with each side cut into `cells` by `cells`."""
    top = grid_square(cells).moved((0, 0, 1))
    turns = [np.roll(np.diag([1, sign, sign]), axis, axis=1) for axis in range(3) for sign in (1, -1)]
    sides = joined([Mesh(top.vertices @ turn, top.faces) for turn in turns])
    vertices, index = np.unique(sides.vertices.round(9) + 0.0, axis=0, return_inverse=True)
    return Mesh(vertices, index.ravel()[sides.faces])


def triangulated(outline: Float[np.ndarray, "corners 2"]) -> Int[np.ndarray, "triangles 3"]:
    """A simple polygon's triangles, in the winding of a counter-clockwise outline."""
    ends = np.array([len(outline)], dtype=np.uint32)
    return mapbox_earcut.triangulate_float64(np.ascontiguousarray(outline), ends).reshape(-1, 3).astype(int)


def prism(outline: Float[np.ndarray, "corners 2"], bottom: float, top: float) -> Mesh:
    """An upright solid over a simple polygon of either winding."""
    if not shapely.LinearRing(outline).is_ccw:
        outline = outline[::-1]
    count = len(outline)
    vertices = np.concatenate([np.column_stack([outline, np.full(count, z)]) for z in (bottom, top)])
    cap = triangulated(outline)
    return Mesh(vertices, np.concatenate([_loft_faces(2, count)[: 2 * count], cap[:, ::-1], cap + count]))


def joined(meshes: list[Mesh]) -> Mesh:
    starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes[:-1])])
    faces = [mesh.faces + start for mesh, start in zip(meshes, starts, strict=True)]
    return Mesh(np.concatenate([mesh.vertices for mesh in meshes]), np.concatenate(faces))
