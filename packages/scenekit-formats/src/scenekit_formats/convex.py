"""A mesh as convex pieces, since a simulator collides each mesh as its hull."""

from functools import lru_cache

import numpy as np
from jaxtyping import Float
from scipy.spatial import ConvexHull, QhullError

from scenekit.geometry.fields import Solid
from scenekit.geometry.meshes import Mesh

Block = Float[np.ndarray, "2 3"]
"""An upright box's lowest and highest corner."""

_CELLS, _SMALL, _THIN = 10, 0.15, 0.004


@lru_cache(4096)
def convex_pieces(mesh: Mesh) -> tuple[list[Block], list[np.ndarray]]:
    """Upright boxes, and the corners of other hulls. A mesh that is far from convex is filled with boxes on a grid."""
    bounds = np.array([mesh.vertices.min(axis=0), mesh.vertices.max(axis=0)])
    size = bounds[1] - bounds[0]
    try:
        hull = ConvexHull(mesh.vertices)
    except QhullError:
        hull = None
    if hull is None or size.min() < _THIN:
        return [bounds + np.maximum(_THIN - size, 0) / 2 * np.array([[-1], [1]])], []
    volume = abs(np.linalg.det(mesh.vertices[mesh.faces] - bounds.mean(axis=0)).sum()) / 6
    if volume < 0.7 * hull.volume and size.max() > _SMALL:
        return _filled(mesh, bounds), []
    return ([bounds], []) if hull.volume > 0.9 * size.prod() else ([], [mesh.vertices[hull.vertices]])


def _filled(mesh: Mesh, bounds: Block) -> list[Block]:
    """Each run of cells that the surface passes through, shrunk to the surface within it."""
    points = np.concatenate([Solid(mesh).surface(4000, np.random.default_rng(0), 0.8), mesh.vertices])
    cell = ((points - bounds[0]) / (bounds[1] - bounds[0]) * _CELLS).astype(int).clip(0, _CELLS - 1)
    left, blocks = np.zeros((_CELLS,) * 3, dtype=bool), []
    left[*cell.T] = True
    while left.any():
        start = np.argwhere(left)[0]
        end = start + 1
        for axis in (2, 1, 0):
            while end[axis] < _CELLS and left[*map(slice, start, end + np.eye(3, dtype=int)[axis])].all():
                end[axis] += 1
        left[*map(slice, start, end)] = False
        own = points[((cell >= start) & (cell < end)).all(axis=1)]
        low, high = own.min(axis=0), own.max(axis=0)
        blocks.append(np.clip([low - _THIN, high + _THIN], *bounds))
    return blocks
