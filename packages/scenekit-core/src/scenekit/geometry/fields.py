"""Between meshes and fields: points on a solid, distances to it, and the surface of a field. All in the cube ±1."""

from collections.abc import Callable

import numpy as np
from jaxtyping import Bool, Float

from scenekit.geometry.meshes import Mesh

Points = Float[np.ndarray, "points 3"]

REACH = 1.08
"""How far from the origin fields are sampled and meshed, so that a surface on the cube's side still closes."""
_SIGNS = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])
_WAYS = (np.concatenate([np.eye(3), -np.eye(3), _SIGNS]) + np.array([0.011, 0.007, 0.013])).astype(np.float32)


class Solid:
    """Any soup of triangles. What no ray can leave is inside, so parts may overlap and wind either way."""

    def __init__(self, mesh: Mesh) -> None:
        from embreex import rtcore_scene
        from embreex.mesh_construction import TriangleMesh

        self.triangles = mesh.vertices[mesh.faces].astype(np.float32)
        self._tracer = rtcore_scene.EmbreeScene()
        TriangleMesh(self._tracer, self.triangles)

    def holds(self, points: Points) -> Bool[np.ndarray, " points"]:
        inside, origins = np.ones(len(points), dtype=bool), points.astype(np.float32)
        for way in _WAYS:
            if not inside.any():
                break
            inside[inside] = self._tracer.run(origins[inside], np.tile(way, (inside.sum(), 1)), query="OCCLUDED") >= 0
        return inside

    def surface(self, count: int, rng: np.random.Generator, evenness: float = 1.0) -> Points:
        """Points that can be seen from outside. An `evenness` under 1 favours small triangles, and so thin parts."""
        normals = np.cross(self.triangles[:, 1] - self.triangles[:, 0], self.triangles[:, 2] - self.triangles[:, 0])
        areas = np.linalg.norm(normals, axis=1).astype(float) + 1e-12
        face = rng.choice(len(areas), 3 * count // 2, p=areas**evenness / (areas**evenness).sum())
        points = np.einsum("pk,pkd->pd", rng.dirichlet(np.ones(3), len(face)), self.triangles[face])
        step = 0.004 * normals[face] / areas[face, None]
        hidden = self.holds(points + step)
        hidden[hidden] = self.holds((points - step)[hidden])
        return np.resize(points if hidden.all() else points[~hidden], (count, 3))

    def distances(self, count: int, rng: np.random.Generator) -> Float[np.ndarray, "points 4"]:
        """Points, most of them near the surface, each with its distance to it: negative inside."""
        from scipy.spatial import KDTree

        dense, near = self.surface(2 * count, rng), self.surface(count, rng, 0.75)
        points = near + rng.standard_normal((count, 3)) * rng.choice([0.02, 0.05, 0.12], (count, 1))
        far = (rng.random(count) < 0.2) | (np.abs(points).max(axis=1) > REACH + 0.05)
        points[far] = rng.uniform(-REACH, REACH, (far.sum(), 3))
        distance = KDTree(dense, balanced_tree=False).query(points, distance_upper_bound=0.25)[0].clip(max=0.25)
        return np.column_stack([points, np.where(self.holds(points), -distance, distance)])


def zero_surface(field: Callable[[Points], np.ndarray], cells: int, band: float) -> Mesh | None:
    """Where a field that is negative inside crosses zero, on a grid of `cells` a side; None if it never does.

    The field is read on a grid a third as fine, and then only where that comes within `band` of zero.
    """
    from scipy.ndimage import maximum_filter, minimum_filter
    from skimage.measure import marching_cubes

    fine, coarse = np.linspace(-REACH, REACH, cells), np.linspace(-REACH, REACH, cells // 3 + 1)
    rough = field(np.stack(np.meshgrid(*[coarse] * 3, indexing="ij"), -1).reshape(-1, 3)).reshape([len(coarse)] * 3)
    below = np.minimum(np.searchsorted(coarse, fine, "right") - 1, len(coarse) - 2)
    low, high = minimum_filter(rough, 2, origin=-1), maximum_filter(rough, 2, origin=-1)
    spread = np.ix_(below, below, below)
    values, near = rough[spread], np.nonzero(((low < band) & (high > 0))[spread])
    values[near] = field(fine[np.stack(near, axis=1)])
    if values.min() >= 0:
        return None
    step = fine[1] - fine[0]
    vertices, faces, *_ = marching_cubes(np.pad(values, 1, constant_values=1), 0.0, allow_degenerate=False)
    return Mesh((vertices - 1) * step - REACH, faces)
