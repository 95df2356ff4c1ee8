"""Laying the cube template on a part's mesh.

The mesh is cut into sections along the axis that suits it best. Each ring of the template goes onto one section's
convex outline, and rings gather where the profile changes. It needs no closed or clean mesh, follows bent, tapered and
turned parts, and always gives a closed solid that faces outward. A hollow within one section is filled.
"""

import numpy as np
from jaxtyping import Float

from scenekit.geometry.meshes import Mesh
from scenekit_hgn.parts.template import Template, Vertices

_ANGLES = np.arange(32) * np.pi / 16
_WAYS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_MOST_LEVELS = 41

Sections = Float[np.ndarray, "levels 37"]
"""For each: its level, middle (2) and half extents (2), and how far it reaches each of 32 ways, in those extents."""


def registered(mesh: Mesh, cube: Template) -> Vertices:
    """The template's vertices on the mesh, with the mesh's bounds scaled to the unit cube."""
    low, high = mesh.vertices.min(axis=0), mesh.vertices.max(axis=0)
    points = (mesh.vertices - (low + high) / 2) / np.maximum(high - low, 1e-9)
    if (high - low).min() < 1e-6 or (len(points) == 8 and np.abs(points).min() > 0.499):
        return cube.vertices
    edges = points[np.stack([mesh.faces, np.roll(mesh.faces, 1, axis=1)], axis=-1).reshape(-1, 2)]
    # The best axis encloses the least. Upright wins a near tie, so that similar parts get similar features.
    middles = (np.arange(8) + 0.5) / 8 - 0.5
    volumes = [
        _volume(_sections(np.roll(edges, 2 - axis, axis=-1), middles)) * (0.88 if axis == 2 else 1) for axis in range(3)
    ]
    shift = 2 - int(np.argmin(volumes))
    edges, grid = np.roll(edges, shift, axis=-1), np.roll(cube.grid, shift, axis=-1)

    levels = np.unique(edges[..., 2].round(3))
    levels = levels if len(levels) <= _MOST_LEVELS else -0.5 * np.cos(np.linspace(0, np.pi, _MOST_LEVELS))
    rings = _rings(_sections(edges, levels.clip(-0.4995, 0.4995)), cube.cells)[grid[:, 2]]
    square = 2 * grid[:, :2] / cube.cells - 1
    inward = np.abs(square).max(axis=1, keepdims=True)
    ways = square / np.maximum(inward, 1e-9)
    flat = rings[:, 1:3] + rings[:, 3:5] * square * _radii(rings[:, 5:], ways)[:, None].clip(max=1)
    return np.roll(np.column_stack([flat, rings[:, 0] / 0.999]), -shift, axis=-1)


def _sections(edges: Float[np.ndarray, "edges 2 3"], levels: np.ndarray) -> Sections:
    """Cuts across the last axis. A level that misses the mesh is left out."""
    rise = edges[:, 1, 2] - edges[:, 0, 2]
    share = (levels[:, None] - edges[:, 0, 2]) / np.where(rise, rise, 1e-30)
    level, edge = np.nonzero((share >= 0) & (share <= 1))
    if not len(level):
        return np.zeros((0, 5 + len(_WAYS)))
    points = edges[edge, 0, :2] + share[level, edge, None] * (edges[edge, 1, :2] - edges[edge, 0, :2])
    cut, starts, owner = np.unique(level, return_index=True, return_inverse=True)
    low, high = np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)
    middle, half = (low + high) / 2, np.maximum((high - low) / 2, 2e-3)
    reach = np.maximum.reduceat((points - middle[owner]) / half[owner] @ _WAYS.T, starts)
    return np.column_stack([levels[cut], middle, half, reach.clip(0.05)])


def _radii(reach: Float[np.ndarray, "*rows 32"], ways: Float[np.ndarray, "*rows 2"]) -> np.ndarray:
    """The multiple of each way at which it leaves a section."""
    return (reach / np.maximum(ways @ _WAYS.T, 1e-9)).min(axis=-1)


def _volume(sections: Sections) -> float:
    radii = _radii(sections[:, None, 5:], _WAYS)
    return float((sections[:, 3] * sections[:, 4] * (radii**2).mean(axis=1)).mean()) if len(sections) else np.inf


def _rings(sections: Sections, cells: int) -> Sections:
    """`cells + 1` sections: those that the profile needs, by Douglas and Peucker's rule, and the rest spread evenly."""
    levels, half = sections[:, 0], sections[:, 3:5]
    profile = np.column_stack(
        [sections[:, 1:3] - half, sections[:, 1:3] + half, sections[:, 9::8] * half.mean(axis=1, keepdims=True)]
    )

    def between(values: np.ndarray, places: np.ndarray) -> np.ndarray:
        below = places.astype(int).clip(0, max(len(values) - 2, 0))
        share = (places - below)[:, None]
        return values[below] * (1 - share) + values[np.minimum(below + 1, len(values) - 1)] * share

    kept = [0, len(levels) - 1]
    while len(kept) <= cells:
        error = np.abs(profile - between(profile[kept], np.interp(levels, levels[kept], np.arange(len(kept))))).max(
            axis=1
        )
        if error.max() < 0.004:
            break
        kept = sorted([*kept, int(error.argmax())])
    shares = np.ones(len(kept) - 1, dtype=int)
    while shares.sum() < cells:
        shares[(np.diff(levels[kept]) / shares).round(6).argmax()] += 1
    return between(sections[kept], np.interp(np.arange(cells + 1), np.r_[0, shares.cumsum()], np.arange(len(kept))))
