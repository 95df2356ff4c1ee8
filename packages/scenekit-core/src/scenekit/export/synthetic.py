"""Pictures for synthetic data: colour, depth and masks, with the camera that took them."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from embreex import rtcore_scene
from embreex.mesh_construction import TriangleMesh
from PIL import Image
from scipy.ndimage import uniform_filter

from scenekit.atomic import plain_name, write_bytes, writing
from scenekit.errors import SceneKitError, quoted
from scenekit.export.building import WALL, Building
from scenekit.export.model import Node, piece_node, rgba
from scenekit.export.picture import surface_at, visibility
from scenekit.geometry.meshes import Mesh, prism
from scenekit.layout import seeded
from scenekit.refinement.space import Space
from scenekit.refinement.walkways import Walkways
from scenekit.scene import Scene
from scenekit.shapes import with_shapes
from scenekit.sources import Source, stream
from scenekit.traits import KNOWN, trait_table
from scenekit.vocabulary import traits_of

VIEWS = ("top", "eye")
EYE_HEIGHT, MOST_PIXELS = 1.5, 4096
CATEGORIES = ("floor", "wall", "ceiling", "door", "window", *KNOWN)
"""A category's number is its place here plus one, in every picture. Any other gets the next numbers in its own."""
_FIELD = {"top": np.radians(45), "eye": np.radians(75)}


@dataclass(frozen=True)
class Camera:
    """As in OpenCV: x right, y down and z ahead, with pixel (0, 0) centred on the coordinates (0, 0)."""

    size: tuple[int, int]
    focal: float
    world_from_camera: np.ndarray

    @property
    def intrinsics(self) -> np.ndarray:
        return np.array([(self.focal, 0, (self.size[0] - 1) / 2), (0, self.focal, (self.size[1] - 1) / 2), (0, 0, 1)])

    def rays(self) -> np.ndarray:
        """For each pixel, row by row: the step in the world for one metre of depth."""
        pixels = np.stack([*np.meshgrid(*map(np.arange, self.size)), np.ones(self.size[::-1])], axis=-1).reshape(-1, 3)
        return pixels @ np.linalg.inv(self.intrinsics).T @ self.world_from_camera[:3, :3].T


def render_views(
    scenes: Source, out: str | Path, *, view: str = "eye", n: int = 1, size: tuple[int, int] = (640, 480), seed: int = 0
) -> Iterator[Path]:
    """`n` views of each scene, each in a folder of its own under `out`, which is yielded once it is whole."""
    if view not in VIEWS:
        raise SceneKitError(f"unknown view {quoted(view)}; choose from {', '.join(VIEWS)}")
    if n < 1 or (view == "top" and n > 1) or not 8 <= min(size) <= max(size) <= MOST_PIXELS:
        raise SceneKitError(
            f"there is one view from the top, at least one from the eye, and 8 to {MOST_PIXELS} pixels a side"
        )
    for index, scene in enumerate(stream(scenes)):
        stage = _Stage(with_shapes(scene), ceiling=view == "eye")
        for k in range(n):
            folder = Path(out, f"{index + 1:05}-{plain_name(scene.id)}-{view}-{k + 1}")
            stage.write(_camera(scene, view, size, seeded(seed, index, k)), folder)
            yield folder


def _camera(scene: Scene, view: str, size: tuple[int, int], rng: np.random.Generator) -> Camera:
    """From above, the floor fills the picture. An eye is on the walkable floor, and looks at furniture from afar."""
    focal, pose, floor = size[0] / 2 / np.tan(_FIELD[view] / 2), np.eye(4), np.array(scene.room.floor)
    low, high = floor.min(axis=0), floor.max(axis=0)
    if view == "top":
        pose[:3] = np.column_stack(
            [np.diag([1, -1, -1]), (*(low + high) / 2, scene.room.height + focal * ((high - low + 0.4) / size).max())]
        )
        return Camera(size, focal, pose)
    known, boxes = traits_of([scene]), scene.boxes
    free = Walkways(Space.of(scene.room), boxes, trait_table(known[p.category] for p in scene.objects)).area()
    spots, inside = rng.uniform(low, high, (400, 2)), scene.room.polygon.representative_point().coords[0]
    spots = np.concatenate([spots[shapely.contains_xy(free, *spots.T)][:8], [inside]])
    weights = boxes[:, 3:6].prod(axis=1)
    target = boxes[rng.choice(len(boxes), p=weights / weights.sum()), :2] if len(boxes) else (low + high) / 2
    sees = shapely.covers(scene.room.polygon, shapely.linestrings([(spot, target) for spot in spots]))
    eye = spots[np.argmax((np.linalg.norm(spots - target, axis=1).clip(max=4.5) + 9 * sees)[: max(len(spots) - 1, 1)])]
    yaw, pitch = np.arctan2(*(target - eye)[::-1]) + rng.normal(0, 0.15), rng.uniform(0.15, 0.3)
    ahead, right = (
        np.array([np.cos(yaw), np.sin(yaw), -np.tan(pitch)]) * np.cos(pitch),
        np.array([np.sin(yaw), -np.cos(yaw), 0]),
    )
    pose[:3] = np.column_stack([right, np.cross(ahead, right), ahead, (*eye, min(EYE_HEIGHT, scene.room.height - 0.1))])
    return Camera(size, focal, pose)


class _Stage:
    def __init__(self, scene: Scene, ceiling: bool) -> None:
        self.scene, building = scene, Building(scene.room)
        floor, walls, *openings = building.nodes()
        things = [(floor, "floor"), *((wall, "wall") for wall in walls.children)]
        things += [(each, each.name.partition("-")[0]) for group in openings for each in group.children]
        height = scene.room.height
        things += [
            (Node("ceiling", mesh=prism(building.corners, height, height + 0.1), color=WALL), "ceiling")
        ] * ceiling
        things += [(piece_node(scene, piece, building.origin), piece.category) for piece in scene.objects]
        self.categories = list(dict.fromkeys([*CATEGORIES, *(category for _, category in things)]))
        self.instances = [{"id": node.name, "category": category} for node, category in things]
        self.parts, meshes, labels = list[dict[str, Any]](), list[Mesh](), []
        for instance, (node, category) in enumerate(things, 1):
            for leaf, mesh in node.leaves():
                self.parts.append({"name": leaf.name, "instance": instance})
                meshes.append(mesh)
                labels.append((instance, self.categories.index(category) + 1, len(self.parts), *rgba(leaf.color)[:3]))
        self.labels = np.repeat(labels, [len(mesh.faces) for mesh in meshes], axis=0)
        self.corners = np.concatenate([mesh.vertices[mesh.faces] for mesh in meshes]).astype(np.float32)
        self.normals = np.concatenate([mesh.corner_normals() for mesh in meshes]).astype(np.float32)
        self.tracer, self.origin = rtcore_scene.EmbreeScene(), np.append(building.origin, 0)
        TriangleMesh(self.tracer, self.corners)

    def write(self, camera: Camera, folder: Path) -> None:
        """`camera.json` comes last, so a folder that has it is whole."""
        rays, eye = camera.rays().astype(np.float32), (camera.world_from_camera[:3, 3] - self.origin).astype(np.float32)
        face = self.tracer.run(np.tile(eye, (len(rays), 1)), rays)
        hit, shape = face >= 0, camera.size[::-1]
        points, facing = surface_at(self.corners[face[hit]], self.normals[face[hit]], eye, rays[hit])
        layers = np.zeros((len(rays), 8))
        layers[hit, :6], layers[hit, 6] = self.labels[face[hit]], (points - eye) @ camera.world_from_camera[:3, 2]
        layers[hit, 7] = visibility(self.tracer, points + 0.004 * facing, facing, np.array([0, 0, 1], np.float32))[1]
        openness = uniform_filter(layers[:, 7].reshape(shape), 5).ravel()[hit]
        toward = -rays[hit] / np.linalg.norm(rays[hit], axis=1, keepdims=True)
        color = np.ones((len(rays), 3))
        color[hit] = (
            layers[hit, 3:6]
            * ((0.55 + 0.15 * facing[:, 2] + 0.3 * (facing * toward).sum(axis=1)) * (0.4 + 0.6 * openness))[:, None]
        )
        images = dict(zip(("instance", "category", "part"), layers[:, :3].T.astype(np.uint16), strict=True))
        images |= {"depth": np.where(layers[:, 6] < 65.5, np.rint(1000 * layers[:, 6]), 0).astype(np.uint16)}
        for name, image in (images | {"color": (255 * color.clip(0, 1) ** (1 / 2.2)).astype(np.uint8)}).items():
            with writing(folder / f"{name}.png") as file:
                Image.fromarray(image.reshape(*shape, *image.shape[1:])).save(file, "PNG")
        about = {
            "scene": self.scene.id,
            **dict(zip(("width", "height"), camera.size, strict=True)),
            "intrinsics": camera.intrinsics.tolist(),
            "world_from_camera": camera.world_from_camera.tolist(),
            "depth_unit": 0.001,
            **{name: dict(enumerate(getattr(self, name), 1)) for name in ("categories", "instances", "parts")},
        }
        write_bytes(folder / "camera.json", json.dumps(about).encode())
