"""A shaded picture of a room as a doll's house, traced on the CPU with no display."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import shapely
from embreex import rtcore_scene
from embreex.mesh_construction import TriangleMesh
from jaxtyping import Bool, Float
from PIL import Image
from scipy.ndimage import uniform_filter

from scenekit.atomic import writing
from scenekit.export.building import Building, buildings
from scenekit.export.model import piece_node, rgba
from scenekit.geometry import boxes as bx
from scenekit.geometry.meshes import Mesh
from scenekit.geometry.walls import outline, room_frame
from scenekit.scene import Scene

ELEVATION = np.radians(42)
_CUT = 0.12
"""The height of the walls between the camera and the room."""
_BETWEEN = 0.6
"""The height of the walls between a flat's rooms."""
_AMBIENT_RAYS = 6

Vectors = Float[np.ndarray, "rays 3"]


def write_png(scenes: Iterable[Scene], path: Path) -> None:
    image = render(list(scenes))
    with writing(path) as file:
        image.save(file, "PNG")


def render(
    scenes: Scene | Sequence[Scene],
    size: tuple[int, int] = (1024, 768),
    azimuth: float | None = None,
    reach: np.ndarray | None = None,
) -> Image.Image:
    """A room or a flat, with the near walls cut down.

    `reach` is points about the floor's middle that must be in view as well.
    """
    rooms, nodes = [scenes] if isinstance(scenes, Scene) else scenes, []
    azimuth = best_azimuth(rooms) if azimuth is None else azimuth
    toward = np.array([np.cos(azimuth), np.sin(azimuth)])
    for scene, building in zip(rooms, buildings(rooms), strict=True):
        heights = np.where(_hides_floor(building, toward), _CUT, scene.room.height)
        nodes += building.nodes(np.where(_hides(building, building.others, toward), _BETWEEN, heights))
        nodes += [piece_node(scene, piece, building.origin) for piece in scene.objects]
    solids = [solid for node in nodes for solid in node.solids()]
    if reach is None:
        return render_solids(solids, azimuth, size)
    around = 1.08 * reach + (building.corners.min(axis=0) + building.corners.max(axis=0)) / 2
    heights = np.concatenate([np.zeros(len(reach)), np.where(reach @ toward < 1, scene.room.height, 0)])
    return render_solids(solids, azimuth, size, in_view=np.column_stack([np.tile(around, (2, 1)), heights]))


def best_azimuth(scenes: Sequence[Scene]) -> float:
    """The corner of the first room from which the most furniture shows its front."""
    boxes = np.concatenate([scene.boxes for scene in scenes])
    angles = room_frame(outline(scenes[0].room.floor))[bx.YAW] + np.radians([-55, 35, 125, 215, -35, 55, 145, 235])
    facing = np.column_stack([np.cos(angles), np.sin(angles)]) @ bx.fronts(boxes).T
    fronts = boxes[:, bx.WIDTH] * boxes[:, bx.HEIGHT] * np.where(bx.bottoms(boxes) < 0.1, 1 + bx.areas(boxes) / 3, 0)
    return float(angles[(np.minimum(facing, 0.3 + 0.2 * facing) @ fronts).argmax()])


def _hides_floor(building: Building, toward: np.ndarray) -> Bool[np.ndarray, " walls"]:
    """Walls that turn their backs to the camera, or that have more of the room close behind them."""
    return (bx.fronts(building.walls) @ toward < 0.05) | _hides(building, building.floor, toward, 1)


def _hides(building: Building, floor: shapely.Geometry, toward: np.ndarray, *sides: int) -> Bool[np.ndarray, " walls"]:
    """Walls with some of `floor` close behind them, or with no `sides` given, close on either side."""
    walls = building.walls
    along = bx.points_from_frame(
        walls[:, None], np.array([(-0.49, 0), (0, 0), (0.49, 0)]) * walls[:, None, bx.WIDTH, None]
    )
    behind = along[:, :, None] - toward * np.outer(sides or (1, -1), [0.4, 0.9, 1.5]).reshape(-1, 1)
    shadowed = shapely.contains_xy(floor, behind[..., 0], behind[..., 1]).mean(axis=(1, 2))
    return shadowed > 0.15


def render_solids(
    solids: Sequence[tuple[Mesh, str]],
    azimuth: float,
    size: tuple[int, int],
    elevation: float = ELEVATION,
    in_view: Vectors | None = None,
) -> Image.Image:
    """Coloured meshes on white, seen from `azimuth`. Edges are traced at twice `size`, and light at `size`."""
    corners = np.concatenate([mesh.vertices[mesh.faces] for mesh, _ in solids]).astype(np.float32)
    normals = np.concatenate([mesh.corner_normals() for mesh, _ in solids]).astype(np.float32)
    colors = np.repeat([rgba(color)[:3] for _, color in solids], [len(mesh.faces) for mesh, _ in solids], axis=0)
    tracer = rtcore_scene.EmbreeScene()
    TriangleMesh(tracer, corners)
    eye, rays = _camera(
        corners.reshape(-1, 3)
        if in_view is None
        else np.concatenate([corners.reshape(-1, 3), in_view], dtype=np.float32),
        azimuth,
        elevation,
        (2 * size[0], 2 * size[1]),
    )
    face = tracer.run(np.broadcast_to(eye, rays.shape).reshape(-1, 3).copy(), rays.reshape(-1, 3)).reshape(
        rays.shape[:2]
    )

    coarse = face[::2, ::2]
    hit, sun = coarse >= 0, _direction(azimuth + 0.75, 1.0)
    points, facing = surface_at(corners[coarse[hit]], normals[coarse[hit]], eye, rays[::2, ::2][hit])
    sunlit, open_sky = visibility(tracer, points + 0.004 * facing, facing, sun)
    weight = np.maximum(uniform_filter(hit.astype(np.float32), 4), 1e-3)
    light = np.full(hit.shape, 0.8, np.float32)
    blurred = []
    for values in (sunlit, open_sky):
        layer = np.zeros(hit.shape, np.float32)
        layer[hit] = values
        blurred.append(uniform_filter(uniform_filter(layer, 4) / weight, 3)[hit])
    ambient = (0.56 + 0.1 * facing[:, 2] + 0.1 * facing @ _direction(azimuth - 0.6, 0.2)) * (0.4 + 0.6 * blurred[1])
    light[hit] = ambient + 0.5 * np.maximum(facing @ sun, 0) * blurred[0]

    # The last row of the table is the background, which a miss's index of -1 selects.
    table = np.append(colors ** (1 / 2.2), [[9, 9, 9]], axis=0).astype(np.float32) * 255
    shade = (light ** (1 / 2.2)).repeat(2, axis=0).repeat(2, axis=1)
    return Image.fromarray(np.minimum(table.take(face, axis=0) * shade[..., None], 255).astype(np.uint8)).reduce(2)


def _direction(azimuth: float, elevation: float) -> Float[np.ndarray, " 3"]:
    flat = np.cos(elevation)
    return np.array([flat * np.cos(azimuth), flat * np.sin(azimuth), np.sin(elevation)], dtype=np.float32)


def _camera(points: Vectors, azimuth: float, elevation: float, size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """An eye, and a ray for each pixel, that just frame the points."""
    back, right = _direction(azimuth, elevation), _direction(azimuth + np.pi / 2, 0)
    up = np.cross(back, right)
    low, high = points.min(axis=0), points.max(axis=0)
    eye = (low + high) / 2 + back * 2.2 * np.linalg.norm(high - low)
    seen = (points - eye) @ np.array([right, up, -back]).T
    seen = seen[:, :2] / seen[:, 2:]
    middle, pixel = (seen.min(axis=0) + seen.max(axis=0)) / 2, 1.06 * (np.ptp(seen, axis=0) / size).max()
    x, y = ((np.arange(count, dtype=np.float32) - count / 2 + 0.5) * np.float32(pixel) for count in size)
    return eye, ((middle[0] + x)[:, None] * right - back) + ((middle[1] - y)[:, None] * up)[:, None]


def surface_at(corners: np.ndarray, normals: np.ndarray, eye: np.ndarray, rays: Vectors) -> tuple[Vectors, Vectors]:
    """Where each ray meets its triangle, and the shading normal there."""
    first, second, start = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0], eye - corners[:, 0]
    p, q = np.cross(rays, second), np.cross(start, first)
    volume = np.einsum("ij,ij->i", p, first)
    u, v = (
        np.clip(np.einsum("ij,ij->i", a, b) / np.where(volume, volume, 1), 0, 1)[:, None]
        for a, b in ((p, start), (q, rays))
    )
    facing = normals[:, 0] * (1 - u - v) + normals[:, 1] * u + normals[:, 2] * v
    # Data sets' meshes wind either way, so light whichever side is seen.
    facing *= np.sign(volume)[:, None]
    return corners[:, 0] + u * first + v * second, facing / np.maximum(
        np.linalg.norm(facing, axis=1, keepdims=True), 1e-9
    )


def visibility(
    tracer: rtcore_scene.EmbreeScene, points: Vectors, facing: Vectors, sun: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Whether each point sees a broad sun, and how free it is of anything within half a metre."""
    rng = np.random.default_rng(0)
    sphere = rng.standard_normal((4093, 3), dtype=np.float32)
    sphere /= np.linalg.norm(sphere, axis=1, keepdims=True)

    def unhindered(directions: Vectors, reach: float) -> np.ndarray:
        return tracer.run(points, directions, dists=np.full(len(points), reach, np.float32), query="OCCLUDED") < 0

    def scatter() -> Vectors:
        return sphere.take(rng.integers(len(sphere), size=len(points)), axis=0)

    open_sky = np.mean([unhindered(facing + 0.98 * scatter(), 0.4) for _ in range(_AMBIENT_RAYS)], axis=0)
    return unhindered(sun + 0.04 * scatter(), 50), open_sky
