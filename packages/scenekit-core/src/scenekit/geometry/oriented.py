"""Parts' boxes, which may be turned any way, as rows of centre, size and rotation vector."""

from collections.abc import Sequence
from functools import cache
from itertools import permutations, product

import numpy as np
from jaxtyping import Float

Oriented = Float[np.ndarray, "*boxes 9"]
Matrices = Float[np.ndarray, "*boxes 3 3"]
SIGNS = np.array(list(product((-0.5, 0.5), repeat=3)))


def matrices(vectors: Float[np.ndarray, "*boxes 3"]) -> Matrices:
    """Rotation vectors as matrices, whose columns are the turned axes."""
    if not vectors.any():
        return np.broadcast_to(np.eye(3), (*vectors.shape, 3))
    from scipy.spatial.transform import Rotation

    return Rotation.from_rotvec(vectors.reshape(-1, 3)).as_matrix().reshape(*vectors.shape, 3)


def corners(boxes: Oriented) -> Float[np.ndarray, "*boxes 8 3"]:
    return boxes[..., None, :3] + (SIGNS * boxes[..., None, 3:6]) @ matrices(boxes[..., 6:]).mT


def bounds(boxes: Oriented) -> tuple[Float[np.ndarray, "*boxes 3"], Float[np.ndarray, "*boxes 3"]]:
    """The lowest and the highest corner of the upright box round each."""
    reach = (np.abs(matrices(boxes[..., 6:])) @ boxes[..., 3:6, None])[..., 0] / 2
    return boxes[..., :3] - reach, boxes[..., :3] + reach


def gaps(boxes: Float[np.ndarray, "boxes 9"]) -> Float[np.ndarray, "boxes boxes"]:
    """The distance between every two boxes: exact where they are square to each other, and otherwise a lower bound."""
    local = (corners(boxes)[None] - boxes[:, None, None, :3]) @ matrices(boxes[:, 6:])[:, None]
    beyond = np.maximum(local.min(axis=2), -local.max(axis=2)) - boxes[:, None, 3:6] / 2
    one_way = np.linalg.norm(np.maximum(beyond, 0), axis=-1)
    return np.maximum(one_way, one_way.T)


@cache
def _relabellings() -> np.ndarray:
    every = np.array([np.eye(3)[:, list(order)] * signs for order in permutations(range(3)) for signs in 2 * SIGNS])
    return every[np.linalg.det(every) > 0]


def least_turned(centre: Sequence[float], size: Sequence[float], axes: Matrices) -> Oriented:
    """Of the 24 ways to name a box's axes, the one with the smallest rotation."""
    from scipy.spatial.transform import Rotation

    best = _relabellings()[np.trace(axes @ _relabellings(), axis1=1, axis2=2).argmax()]
    return np.concatenate([centre, np.asarray(size) @ np.abs(best), Rotation.from_matrix(axes @ best).as_rotvec()])


def fitted(points: Float[np.ndarray, "points 3"]) -> Oriented:
    """An upright box round points, unless one along their principal axes is much smaller."""
    axes = np.linalg.eigh(np.cov(points.T))[1]
    frames = np.array([np.eye(3), axes * np.sign(np.linalg.det(axes))])
    low, high = (points @ frames).min(axis=1), (points @ frames).max(axis=1)
    volumes = (high - low + 0.01 * np.ptp(points, axis=0).max()).prod(axis=1)
    best = int(volumes[1] < 0.6 * volumes[0])
    return least_turned(frames[best] @ (low + high)[best] / 2, (high - low)[best], frames[best])
