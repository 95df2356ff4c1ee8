"""A floor's outline as a deformed unit square of 596 vertices (SceneHGN, section 5.1).

On a ring, all that ACAP's nine numbers can say of an edge is how it turns and how it stretches, so those two are kept.
"""

import numpy as np
import shapely
import torch
from jaxtyping import Float
from torch import Tensor

SIDE = 149
VERTICES = 4 * SIDE
TEMPLATE_ANGLES = np.repeat(np.arange(4) * np.pi / 2, SIDE)
"""The direction of each edge of the square, counter-clockwise from its lower left corner."""


def registered(corners: Float[np.ndarray, "corners 2"]) -> Float[np.ndarray, "596 2"]:
    """The ring laid on an outline, evenly along each wall and with a vertex on every corner."""
    if not shapely.LinearRing(corners).is_ccw:
        corners = corners[::-1]
    scaled = (corners - corners.min(axis=0)) / np.ptp(corners, axis=0)
    corners = np.roll(corners, -np.argmin((scaled @ (1, 1.001)).round(6)), axis=0)
    closed = np.concatenate([corners, corners[:1]])
    walked = np.r_[0, np.cumsum(np.linalg.norm(np.diff(closed, axis=0), axis=1))]
    # Each wall gets one edge, and the rest are shared out by length.
    at = np.arange(len(closed)) + np.round(walked / walked[-1] * (VERTICES - len(corners)))
    return np.column_stack([np.interp(np.arange(VERTICES), at, axis) for axis in closed.T])


def deformation(ring: Float[np.ndarray, "596 2"]) -> Float[np.ndarray, "596 2"]:
    """Each edge's rotation from the square's, unwrapped so that neighbours agree, and the log of its stretch."""
    edges = np.roll(ring, -1, axis=0) - ring
    angles = np.unwrap(np.arctan2(edges[:, 1], edges[:, 0]))
    return np.column_stack([angles - TEMPLATE_ANGLES, np.log(np.linalg.norm(edges, axis=1) * SIDE)])


def recovered(features: Float[Tensor, "*rings 596 2"]) -> Float[Tensor, "*rings 596 2"]:
    """The closed ring, about its vertices' mean, whose edges are nearest to the features' in least squares."""
    angles = features[..., 0] + features.new_tensor(TEMPLATE_ANGLES)
    edges = torch.stack([angles.cos(), angles.sin()], dim=-1) * features[..., 1:].exp() / SIDE
    edges = edges - edges.mean(dim=-2, keepdim=True)
    vertices = edges.cumsum(dim=-2) - edges
    return vertices - vertices.mean(dim=-2, keepdim=True)
