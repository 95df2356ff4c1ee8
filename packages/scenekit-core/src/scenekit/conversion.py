"""Scenes as other libraries' objects."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from jaxtyping import Bool, Float, Int

from scenekit.errors import SceneKitError, quoted
from scenekit.export.glb import glb_of
from scenekit.scene import Scene
from scenekit.shapes import with_shapes

if TYPE_CHECKING:
    import trimesh


@dataclass(frozen=True)
class Arrays:
    """Rooms padded to one length, in their plans' coordinates."""

    boxes: Float[np.ndarray, "rooms pieces 7"]
    """Centre, size and yaw."""
    category: Int[np.ndarray, "rooms pieces"]
    """Positions in `categories`, and -1 for padding."""
    floor: Float[np.ndarray, "rooms corners 2"]
    """Padded by repeating the last corner, which leaves the outline as it is."""
    categories: tuple[str, ...]

    @property
    def present(self) -> Bool[np.ndarray, "rooms pieces"]:
        """False for padding."""
        return self.category >= 0


def to_arrays(scenes: Scene | Sequence[Scene], categories: Sequence[str] | None = None) -> Arrays:
    """A batch of numpy arrays. Give `categories`, such as a method's vocabulary, to number all batches alike."""
    scenes = [scenes] if isinstance(scenes, Scene) else list(scenes)
    used = sorted({piece.category for scene in scenes for piece in scene.objects})
    index = {name: k for k, name in enumerate(used if categories is None else categories)}
    if strange := [name for name in used if name not in index]:
        raise SceneKitError(f"the category {quoted(strange[0])} is not among those given")
    shape = len(scenes), max((len(scene.objects) for scene in scenes), default=0)
    boxes, category = np.zeros((*shape, 7)), np.full(shape, -1)
    floor = np.zeros((len(scenes), max((len(scene.room.floor) for scene in scenes), default=0), 2))
    for row, scene in enumerate(scenes):
        boxes[row, : len(scene.objects)] = scene.boxes
        category[row, : len(scene.objects)] = [index[piece.category] for piece in scene.objects]
        floor[row], floor[row, : len(scene.room.floor)] = scene.room.floor[-1], scene.room.floor
    return Arrays(boxes, category, floor, tuple(index))


def to_trimesh(scenes: Scene | Sequence[Scene]) -> "trimesh.Scene":
    """A room or a flat, z up and in the plan's coordinates, with the nodes that its `.glb` has."""
    import trimesh

    content = glb_of([with_shapes(scene) for scene in ([scenes] if isinstance(scenes, Scene) else scenes)])
    model = trimesh.load_scene(io.BytesIO(content), "glb")
    model.apply_transform(trimesh.transformations.rotation_matrix(np.pi / 2, (1, 0, 0)))
    return model
