"""The closed cube that every leaf is a deformation of, and ACAP features over it (Gao et al., 2019)."""

from functools import cache, cached_property

import numpy as np
from jaxtyping import Float
from scipy import sparse
from scipy.sparse.linalg import SuperLU, splu

Vertices = Float[np.ndarray, "vertices 3"]
Features = Float[np.ndarray, "vertices 9"]
"""A rotation vector, and then the stretch's entries 00, 01, 02, 11, 12 and 22."""

UPPER = np.triu_indices(3)


class Template:
    """The cube from -0.5 to 0.5 with `cells` squares along each edge; 30 gives DSG-Net's 5,402 vertices."""

    def __init__(self, cells: int) -> None:
        self.cells = cells
        u, v = (axis.ravel() for axis in np.mgrid[:cells, :cells])
        square = np.stack([np.column_stack([u + du, v + dv]) for du, dv in ((0, 0), (1, 0), (1, 1), (0, 1))], axis=1)
        quads = [
            np.roll(np.concatenate([square[:, ::way], np.full((len(u), 4, 1), level)], axis=-1), axis, axis=-1)
            for axis in range(3)
            for level, way in ((cells, 1), (0, -1))
        ]
        self.grid, index = np.unique(np.concatenate(quads).reshape(-1, 3), axis=0, return_inverse=True)
        self.vertices: Vertices = self.grid / cells - 0.5
        ring, count = index.reshape(-1, 4), len(self.grid)
        self.faces = np.concatenate([ring[:, [0, 1, 2]], ring[:, [0, 2, 3]]])

        # On this grid the cotangent weights are 1 along the squares' sides, and 0 on their diagonals.
        self.starts, self.ends = ring.ravel(), np.roll(ring, -1, axis=1).ravel()
        self.edges = self.vertices[self.starts] - self.vertices[self.ends]
        self.adjacency = sparse.csr_array((np.ones(len(self.starts)), (self.starts, self.ends)), (count, count))
        self._gather = sparse.csr_array((np.ones(len(self.starts)), (self.starts, np.arange(len(self.starts)))))
        self._laplacian = (sparse.diags_array(self.adjacency.sum(axis=1)) - self.adjacency).tocsc()
        rows, columns = np.tile(np.repeat(self.starts, 3), 2), 3 * np.r_[self.starts, self.ends][:, None] + np.arange(3)
        self._divergence = sparse.csr_array((np.tile(self.edges.ravel(), 2) / 2, (rows, columns.ravel())))
        # Vertex 0 is pinned, since the equations say nothing of where the whole mesh lies.
        self._solver = splu(self._laplacian[1:, 1:], permc_spec="MMD_AT_PLUS_A")

    def solve(self, gradients: Float[np.ndarray, "vertices*3 columns"]) -> Float[np.ndarray, "vertices columns"]:
        """Coordinates about their mean from rows of deformation gradients, for any number of meshes at once."""
        solved = np.pad(self._solver.solve((self._divergence @ gradients)[1:]), ((1, 0), (0, 0)))
        return solved - solved.mean(axis=0)

    def solve_adjoint(self, weights: Float[np.ndarray, "vertices columns"]) -> Float[np.ndarray, "vertices*3 columns"]:
        return self._divergence[1:].T @ self._solver.solve((weights - weights.mean(axis=0))[1:])

    def _normals(self, vertices: Vertices) -> Vertices:
        """As long as a typical edge there, so that they scale with the mesh."""
        a, b, c = vertices[self.faces].transpose(1, 0, 2)
        summed = np.zeros_like(vertices)
        np.add.at(summed, self.faces, np.cross(b - a, c - a)[:, None])
        return summed / np.sqrt(np.maximum(np.linalg.norm(summed, axis=1, keepdims=True), 1e-18))

    @cached_property
    def _rest_normals(self) -> Vertices:
        return self._normals(self.vertices)

    @cached_property
    def _corrector(self) -> SuperLU:
        return splu((self._divergence[1:] @ self._divergence[1:].T).tocsc())

    def features(self, vertices: Vertices) -> Features:
        """ACAP features of the template deformed to `vertices`."""
        from scipy.spatial.transform import Rotation

        def moments(edges: np.ndarray, normals: Vertices) -> np.ndarray:
            # Most one-rings are flat, which leaves the fit singular; the normal is a weak extra edge.
            along_edges = (self._gather @ (edges[:, :, None] * self.edges[:, None]).reshape(-1, 9)).reshape(-1, 3, 3)
            return along_edges + 0.01 * normals[:, :, None] * self._rest_normals[:, None]

        deformed = moments(vertices[self.starts] - vertices[self.ends], self._normals(vertices))
        gradients = np.linalg.solve(moments(self.edges, self._rest_normals), deformed.mT).reshape(-1, 3)
        # The fit alone does not give sharp bends back. Add the least change to it that does.
        missing = (self._laplacian @ vertices - self._divergence @ gradients)[1:]
        gradients = (gradients + self._divergence[1:].T @ self._corrector.solve(missing)).reshape(-1, 3, 3).mT

        left, _, right = np.linalg.svd(gradients)
        left[:, :, 2] *= np.sign(np.linalg.det(left @ right))[:, None]
        rotations = left @ right
        stretch = rotations.mT @ gradients
        return np.column_stack([self._unwrapped(Rotation.from_matrix(rotations).as_rotvec()), stretch[:, *UPPER]])

    def _unwrapped(self, vectors: Vertices) -> Vertices:
        """Add whole turns so that each vertex agrees with the neighbour that it was reached from."""
        angles = np.linalg.norm(vectors, axis=1)
        if angles.max() < np.pi / 2:
            return vectors
        from scipy.sparse.csgraph import shortest_path

        steps, previous = shortest_path(
            self.adjacency, indices=angles.argmin(), unweighted=True, return_predecessors=True
        )
        guides = vectors.copy()
        for step in range(1, int(steps.max()) + 1):
            front = np.flatnonzero(steps == step)
            near = guides[previous[front]]
            axes = np.where(angles[front, None] > 1e-6, vectors[front], near + 1e-12)
            axes /= np.linalg.norm(axes, axis=1, keepdims=True)
            turns = np.round(((near * axes).sum(axis=1) - angles[front]) / (2 * np.pi))
            vectors[front] += 2 * np.pi * turns[:, None] * axes
            # Close to a whole turn the axis is noise, so the count of turns is passed on from before it.
            guides[front] = np.where(angles[front, None] > 0.4, vectors[front], near)
        return vectors


template = cache(Template)
