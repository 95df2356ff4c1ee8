"""Empty rooms: outlines of many shapes, with doors and windows."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from scenekit.geometry import boxes as bx
from scenekit.geometry.boxes import WIDTH
from scenekit.geometry.walls import outline, wall_boxes
from scenekit.room import Room

Corners = list[tuple[float, float]]


def _rectangle(rng: Generator, w: float, d: float) -> Corners:
    return [(0, 0), (w, 0), (w, d), (0, d)]


def _l_shape(rng: Generator, w: float, d: float) -> Corners:
    x, y = w * rng.uniform(0.4, 0.8), d * rng.uniform(0.45, 0.8)
    return [(0, 0), (w, 0), (w, y), (x, y), (x, d), (0, d)]


def _entry(rng: Generator, w: float, d: float) -> Corners:
    """An L whose short arm is only a passage."""
    x, y = min(rng.uniform(1.0, 1.5), w / 2), d + rng.uniform(0.8, 2.0)
    return [(0, 0), (w, 0), (w, d), (x, d), (x, y), (0, y)]


def _t_shape(rng: Generator, w: float, d: float) -> Corners:
    left, right, y = w * rng.uniform(0.15, 0.33), w * rng.uniform(0.67, 0.85), d * rng.uniform(0.45, 0.75)
    return [(0, 0), (w, 0), (w, y), (right, y), (right, d), (left, d), (left, y), (0, y)]


def _u_shape(rng: Generator, w: float, d: float) -> Corners:
    left, right, y = w * rng.uniform(0.3, 0.42), w * rng.uniform(0.58, 0.7), d * rng.uniform(0.45, 0.9)
    return [(0, 0), (w, 0), (w, d), (right, d), (right, y), (left, y), (left, d), (0, d)]


def _z_shape(rng: Generator, w: float, d: float) -> Corners:
    left, right, low, high = (
        w * rng.uniform(0.2, 0.4),
        w * rng.uniform(0.6, 0.8),
        d * rng.uniform(0.1, 0.3),
        d * rng.uniform(0.7, 0.9),
    )
    return [(0, 0), (right, 0), (right, low), (w, low), (w, d), (left, d), (left, high), (0, high)]


def _slanted(rng: Generator, w: float, d: float) -> Corners:
    lean, rise = w * rng.uniform(0.1, 0.35), d * rng.uniform(0, 0.25) * (rng.random() < 0.4)
    return [(0, 0), (w, 0), (w - lean, d - rise), (rng.choice([0, 0, lean, -lean]), d)]


def _cut_corner(rng: Generator, w: float, d: float) -> Corners:
    x, y = min(w, d) * rng.uniform(0.2, 0.55, 2)
    return [(0, 0), (w, 0), (w, d - y), (w - x, d), (0, d)]


def _bayed(rng: Generator, w: float, d: float) -> Corners:
    half, out = min(w * rng.uniform(0.25, 0.4), 2.2), rng.uniform(0.5, 0.9)
    middle, splay = w / 2 + rng.choice([0, 0, 0.5]) * (w / 2 - half), min(out, half / 2) * rng.choice([0, 1, 1])
    bay = [(middle + half, d), (middle + half - splay, d + out), (middle - half + splay, d + out), (middle - half, d)]
    return [(0, 0), (w, 0), (w, d), *bay, (0, d)]


def _many_sided(rng: Generator, w: float, d: float) -> Corners:
    count = int(rng.choice([3, 5, 5, 6, 6, 7, 8]))
    angles = (np.arange(count) + rng.uniform(-0.2, 0.2, count)) * 2 * np.pi / count
    return list(zip(w * np.cos(angles) / 1.7, d * np.sin(angles) / 1.7, strict=True))


def _rounded(rng: Generator, w: float, d: float) -> Corners:
    angles, bulge = np.linspace(0, np.pi, rng.integers(6, 12)), min(w / 2, d * rng.uniform(0.2, 0.5))
    return [(0, 0), (w, 0), *zip(w / 2 + w / 2 * np.cos(angles), d - bulge + bulge * np.sin(angles), strict=True)]


SHAPES: dict[str, tuple[Callable[[Generator, float, float], Corners], float]] = {
    "rectangle": (_rectangle, 30),
    "L": (_l_shape, 15),
    "entry": (_entry, 7),
    "T": (_t_shape, 7),
    "U": (_u_shape, 7),
    "Z": (_z_shape, 4),
    "slanted": (_slanted, 9),
    "cut corner": (_cut_corner, 5),
    "bayed": (_bayed, 9),
    "many-sided": (_many_sided, 5),
    "rounded": (_rounded, 2),
}
"""Each kind of outline, with its share of the rooms in percent."""


def random_shape(rng: Generator) -> str:
    return str(rng.choice(list(SHAPES), p=[share / 100 for _, share in SHAPES.values()]))


def empty_room(rng: Generator, room_type: str, shape: str, area: float) -> Room:
    """One in six has no openings, as a floor typed on the command line has none."""
    aspect = np.exp(np.clip(rng.normal(0, 0.33 if rng.random() < 0.85 else 0.7), -1.3, 1.3))
    width = float(np.clip(np.sqrt(area * aspect), 2.1, area / 2.1))
    corners = np.array(SHAPES[shape][0](rng, width, area / width))
    x, y = corners.T
    corners *= np.sqrt(2 * area / abs(x @ np.roll(y, -1) - y @ np.roll(x, -1))) * rng.choice([-1, 1], 2)
    corners = outline(np.round(corners - corners.min(axis=0), 2))
    height = round(float(rng.choice([2.4, 2.5, 2.6, 2.7, 2.7, 2.8, 3.0, rng.uniform(2.2, 3.8)])), 2)
    openings = _openings(rng, wall_boxes(corners, height), area, height) if rng.random() > 1 / 6 else []
    return Room.model_validate({"type": room_type, "floor": corners.tolist(), "height": height, "openings": openings})


def _openings(rng: Generator, walls: np.ndarray, area: float, height: float) -> list[dict[str, object]]:
    doors = 1 + rng.binomial(2, min(0.06 + area / 150, 0.45))
    windows = rng.binomial(2 + int(area / 18), 0.65)
    lengths, used = walls[:, WIDTH], np.zeros(len(walls))
    taken: list[tuple[int, float, float]] = []
    openings = []
    for kind in ["door"] * doors + ["window"] * windows:
        is_door = kind == "door"
        width = rng.choice([0.75, 0.8, 0.9, 0.9, 1.0, 1.5]) if is_door else round(rng.uniform(0.8, 2.2), 1)
        # Doors like short walls, such as a passage's end; windows like long ones that are still blank.
        odds = (lengths > (width if is_door else 0.7) + 0.2) * (lengths**-0.5 if is_door else lengths**0.5) * 0.2**used
        if not odds.any():
            continue
        wall = int(rng.choice(len(walls), p=odds / odds.sum()))
        width = min(width, lengths[wall] - 0.2)
        slack = (lengths[wall] - width) / 2 - 0.1
        along = slack * rng.choice([-1, 1, rng.uniform(-1, 1)] if is_door else [0, rng.uniform(-1, 1)])
        if any(wall == other and abs(along - at) < (width + wide) / 2 + 0.25 for other, at, wide in taken):
            continue
        taken.append((wall, along, width))
        used[wall] += 1
        # A door hangs on the side of the nearer corner, so that it opens against a wall.
        ends = along + np.array([0.5, -0.5]) * width * (1 if along >= 0 else -1)
        start, end = bx.points_from_frame(walls[wall], np.column_stack([ends, [0, 0]])).round(3).tolist()
        bottom, top = (0.0, 2.05) if is_door else (rng.choice([0.9, 0.9, 0.8, 0.5]), min(2.2, round(height - 0.15, 2)))
        openings.append({"kind": kind, "from": start, "to": end, "bottom": bottom, "top": top})
    return openings
