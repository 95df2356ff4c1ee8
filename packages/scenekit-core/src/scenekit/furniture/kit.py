"""The solids that a builder puts together, and how they become a part tree."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from scenekit.furniture.palettes import Material
from scenekit.geometry.meshes import Mesh, cuboid, loft

T = TypeVar("T")
Span = tuple[float, float]
SIDES = (-1, 1)

_TURNED = np.array(
    [(0.55, 0), (0.7, 0.06), (0.5, 0.1), (0.95, 0.55), (0.6, 0.66), (1.1, 0.72), (0.6, 0.78), (1, 0.82), (1, 1)]
)
_QUARTER = np.linspace(0, np.pi / 2, 4)
_ROUND = (_QUARTER + np.arange(4)[:, None] * np.pi / 2).ravel()
_QUADRANTS = np.repeat([(1, 1), (-1, 1), (-1, -1), (1, -1)], len(_QUARTER), axis=0)


@dataclass(frozen=True)
class Solid:
    path: str
    """The labels from the piece down to this part, as in `base/leg`."""
    mesh: Mesh
    material: Material


def about(middle: float, length: float) -> Span:
    return middle - length / 2, middle + length / 2


def divided(span: Span, count: int, gap: float = 0.0) -> list[Span]:
    """Equal pieces of a span, with `gap` between them."""
    step = (span[1] - span[0] + gap) / count
    return [(span[0] + k * step, span[0] + (k + 1) * step - gap) for k in range(count)]


class Kit:
    """A piece of width `w`, depth `d` and height `h`. It faces -y; x and y start in its middle, and z at its foot."""

    def __init__(self, size: Sequence[float], rng: Generator, hand: int = 1) -> None:
        self.w, self.d, self.h = map(float, size)
        self.x, self.y = self.w / 2, self.d / 2
        self.rng, self.hand = rng, hand
        """The side, as the sign of x, on which a lopsided piece has its bulk."""
        self.solids: list[Solid] = []

    def pick(self, *options: T) -> T:
        return options[self.rng.integers(len(options))]

    def between(self, low: float, high: float) -> float:
        return float(self.rng.uniform(low, high))

    def add(self, path: str, mesh: Mesh, material: Material) -> None:
        self.solids.append(Solid(path, mesh, material))

    def block(
        self, path: str, x: Span, y: Span, z: Span, material: Material, soft: float = 0.0, lean: float = 0.0
    ) -> None:
        """A box with edges rounded by `soft`, whose top is shifted back by `lean`."""
        spans = np.sort([x, y, z], axis=1)
        size = spans[:, 1] - spans[:, 0]
        radius = min(soft, 0.48 * size.min())
        mesh = _rounded(size, radius) if radius else cuboid(size)
        vertices = mesh.vertices + spans.mean(axis=1)
        vertices[:, 1] += lean * (vertices[:, 2] - spans[2, 0]) / size[2]
        self.add(path, Mesh(vertices, mesh.faces), material)

    def lathe(
        self,
        path: str,
        profile: ArrayLike,
        material: Material,
        x: float = 0,
        y: float = 0,
        squash: float = 1,
        sides: int = 24,
    ) -> None:
        """An upright solid of revolution from rows of (radius, z), rising. `squash` scales it along y."""
        radius, z = np.asarray(profile, dtype=float).T[:, :, None]
        angles = np.arange(sides) * 2 * np.pi / sides
        rings = np.broadcast_arrays(x + radius * np.cos(angles), y + squash * radius * np.sin(angles), z)
        self.add(path, loft(np.stack(rings, axis=-1)), material)

    def tube(
        self, path: str, points: ArrayLike, radii: ArrayLike, material: Material, sides: int = 12, flat: float = 1.0
    ) -> None:
        """A rod through `points`, which must not turn back on itself. `flat` thins it one way, into a blade."""
        points = np.asarray(points, dtype=float)
        along = np.gradient(points, axis=0)
        along /= np.linalg.norm(along, axis=1, keepdims=True)
        bend = np.cross(along[0], along[-1])
        across = bend if np.linalg.norm(bend) > 0.05 else np.cross(along[0], np.eye(3)[np.abs(along[0]).argmin()])
        across = across - along * (along @ across)[:, None]
        across /= np.linalg.norm(across, axis=1, keepdims=True)
        angles = ((np.arange(sides) + 0.5 * (sides == 4)) * 2 * np.pi / sides)[:, None]
        offsets = np.cos(angles) * across[:, None] + flat * np.sin(angles) * np.cross(along, across)[:, None]
        self.add(path, loft(points[:, None] + np.reshape(radii, (-1, 1, 1)) * offsets), material)

    def bowed(self, path: str, x: Span, y: float, z: Span, thickness: float, bow: float, material: Material) -> None:
        """An upright panel whose middle is at `y`, and whose ends curve forward by `bow`."""
        t = np.linspace(-1, 1, 9)[:, None]
        section = np.array([(-1, z[0]), (1, z[0]), (1, z[1]), (-1, z[1])])
        rings = np.broadcast_arrays(
            np.mean(x) + t * (x[1] - x[0]) / 2, y - bow * t**2 + section[:, 0] * thickness / 2, section[:, 1]
        )
        self.add(path, loft(np.stack(rings, axis=-1)), material)

    def legs(
        self,
        x: float,
        y: float,
        top: float,
        thickness: float,
        style: str,
        material: Material = "wood",
        middle: Span = (0, 0),
    ) -> None:
        """Four legs within `x` and `y` of `middle`: `square`, `tapered`, `splayed`, `turned`, `curved` or `rod`."""
        radius = thickness / 2
        for sx in SIDES:
            for sy in SIDES:
                px, py = middle[0] + sx * (x - radius), middle[1] + sy * (y - radius)
                if style == "square":
                    self.block("base/leg", about(px, thickness), about(py, thickness), (0, top), material)
                    continue
                t = np.linspace(0, 1, 7 if style == "curved" else 2)
                profile = _TURNED if style == "turned" else np.column_stack([0.5 + 0.5 * t * (style != "rod"), t])
                self.lathe(
                    "base/leg", profile * (radius, top), "metal" if style == "rod" else material, px, py, sides=12
                )
                vertices, rise = self.solids[-1].mesh.vertices, self.solids[-1].mesh.vertices[:, 2:] / top
                inward = min(0.1 * top, 0.3 * min(x, y)) * np.array([sx, sy])
                if style in ("splayed", "curved"):
                    vertices[:, :2] -= inward * (rise if style == "splayed" else 0.6 * np.sin(np.pi * (1 - rise) ** 2))


def _rounded(size: np.ndarray, radius: float) -> Mesh:
    inner = size / 2 - radius
    tilt = np.concatenate([-_QUARTER[::-1], _QUARTER])[:, None] * 0.9
    level = np.repeat([-1, 1], len(_QUARTER))[:, None]
    x = _QUADRANTS[:, 0] * inner[0] + radius * np.cos(tilt) * np.cos(_ROUND)
    y = _QUADRANTS[:, 1] * inner[1] + radius * np.cos(tilt) * np.sin(_ROUND)
    z = level * inner[2] + radius * np.sin(tilt) / np.sin(0.45 * np.pi)
    return loft(np.stack(np.broadcast_arrays(x, y, z), axis=-1))
