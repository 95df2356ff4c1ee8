"""The 3D view: rooms and pieces as scene nodes, of which only what changed is sent again."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
import shapely
import viser
from viser.transforms import SO3

import scenekit
from scenekit import Scene
from scenekit.export import piece_preview, room_preview
from scenekit_studio.overlays import Overlay
from scenekit_studio.workspace import State

_Z_UP = SO3.from_x_radians(np.pi / 2)
BESIDE = -1
"""In the place of a room's position, for the room that is set beside the current one."""


@dataclass
class _Node:
    looks: object
    handle: viser.GlbHandle


class Stage:
    """The view's coordinates are the plan's less `origin`, since a browser has only 32 bits for them."""

    def __init__(self, server: viser.ViserServer, on_piece: Callable[[viser.GlbHandle, int, str], None]) -> None:
        self.server, self.origin, self._on_piece = server, np.zeros(2), on_piece
        self._nodes, self._numbers = dict[tuple[int, str | None], _Node](), count()
        self._overlay: Overlay | None = None
        self._framed: object = None
        # Plain lights draw quickly even where a browser has no graphics card.
        server.scene.configure_default_lights(False, cast_shadow=False)
        server.scene.configure_environment_map(None)
        server.scene.add_light_ambient("/ambient", intensity=1.5)
        server.scene.add_light_directional("/sun", intensity=1.7, position=(2, -3, 4))

    def show(self, state: State | None, selected: str | None = None, layers: Collection[str] = ()) -> None:
        """None leaves the view empty."""
        rooms = {index: state.scenes[index] for index in state.shown} if state else {}
        kept, old_overlay = set(), self._overlay
        with self.server.atomic():
            self._overlay = None
            if state:
                low, high = np.reshape(shapely.total_bounds([each.room.polygon for each in rooms.values()]), (2, 2))
                self.origin, shift = np.round((low + high) / 200) * 100, np.array([high[0] - low[0] + 1.2, 0])
                self._overlay = overlay = Overlay(self.server.scene, self.origin)
                for index, scene in rooms.items():
                    kept |= self._room(index, scene, list(rooms.values()), self.origin, "parts" in layers)
                    overlay.marks(scene, found := scenekit.check(scene), selected if index == state.index else None)
                    overlay.layers(scene, found, layers)
                if state.beside:
                    kept |= self._room(BESIDE, state.beside, [state.beside], self.origin - shift, "parts" in layers)
                    for scene, offset in ((state.scene, 0), (state.beside, shift[0])):
                        name = scene.origin.method if scene.origin else scene.id
                        overlay.label(name, ((low[0] + high[0]) / 2 + offset, low[1] - 0.5, 0))
                if (subject := (state.scene.flat or state.scene.id, bool(state.beside))) != self._framed:
                    self._framed = subject
                    self.look_at(low, high + shift * bool(state.beside))
            for key in self._nodes.keys() - kept:
                self._nodes.pop(key).handle.remove()
            if old_overlay:
                old_overlay.root.remove()

    def _room(
        self, index: int, scene: Scene, flat: list[Scene], origin: np.ndarray, by_part: bool
    ) -> set[tuple[int, str | None]]:
        looks = scene.room, [each.room.floor for each in flat], origin.tolist()
        self._node((index, None), looks, lambda: room_preview(scene, flat, origin)).wxyz = _Z_UP.wxyz
        for piece in scene.objects:
            handle = self._node(
                (index, piece.id),
                (piece.shape, piece.size, by_part),
                lambda piece=piece: piece_preview(scene, piece, by_part),
            )
            handle.position = np.subtract(piece.center, (*origin, 0))
            handle.wxyz = (SO3.from_z_radians(piece.yaw) @ _Z_UP).wxyz
        return {(index, None), *((index, piece.id) for piece in scene.objects)}

    def _node(self, key: tuple[int, str | None], looks: object, glb: Callable[..., bytes]) -> viser.GlbHandle:
        if key not in self._nodes or self._nodes[key].looks != looks:
            handle = self.server.scene.add_glb(f"/node-{next(self._numbers)}", glb(), cast_shadow=False)
            if key in self._nodes:
                self._nodes[key].handle.remove()
            self._nodes[key] = _Node(looks, handle)
            if key[1] is not None and key[0] != BESIDE:
                self._on_piece(handle, key[0], key[1])
        return self._nodes[key].handle

    def look_at(self, low: np.ndarray, high: np.ndarray, from_above: bool = False) -> None:
        """Turn every page's camera, and that of each page to come, to a rectangle of the plan."""
        middle, span = np.append((low + high) / 2 - self.origin, 0), float(max(*(high - low) * (1, 1.15), 3))
        position = middle + span * np.array((0, -0.01, 1.5) if from_above else (0.1, -1.15, 1.3))
        cameras: list[Any] = [self.server.initial_camera, *(each.camera for each in self.server.get_clients().values())]
        for camera in cameras:
            camera.position, camera.look_at, camera.fov = position, middle, 0.8

    def reframe(self) -> None:
        self._framed = None

    def on_plane(self, eye: Any, through: Any, height: float = 0) -> np.ndarray | None:
        """The point of the plan where a ray in the view meets a level; None if it never does."""
        way = np.subtract(through, eye)
        if way[2] * (height - eye[2]) <= 1e-9:
            return None
        return (eye + way * (height - eye[2]) / way[2])[:2] + self.origin
