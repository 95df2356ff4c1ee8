"""Picking pieces, dragging them over the floor, and the ring that turns them."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import viser

import scenekit
from scenekit import Piece, Scene

if TYPE_CHECKING:
    from scenekit_studio.studio import Studio

_TURN_STEP = np.radians(5)


class PieceDrags:
    def __init__(self, studio: "Studio") -> None:
        self.studio, self._grip = studio, np.zeros(3)
        self._ring = studio.server.scene.add_transform_controls(
            "/ring", active_axes=(True, True, False), disable_axes=True, disable_sliders=True, depth_test=False
        )
        self._ring.on_update(studio.does(self._turn))

    @property
    def piece(self) -> Piece | None:
        return next((piece for piece in self.studio.work.scene.objects if piece.id == self.studio.selected), None)

    def attach(self, handle: viser.GlbHandle, room: int, name: str) -> None:
        handle.on_click(self.studio.does(partial(self._pick, room, name)))
        handle.on_drag(self.studio.does(partial(self._drag, room, name)))

    def edited(self, follow: bool = True, **edits: Any) -> Scene:
        """Related pieces follow if the user wants that, and a method knows how for the selected piece."""
        work, piece = self.studio.work, self.piece
        name = work.able("edit", self.studio.method) if follow and self.studio.follow else None
        if name and piece and piece.category in (known := work.method(name).vocabulary).categories:
            # Rooms of a type that the weights lack, such as a kitchen, can be edited too.
            follow = work.scene.room.type in known.room_types
            return scenekit.edit(work.scene, work.method(name), follow=follow, seed=next(work.seeds), **edits)
        return scenekit.edit(work.scene, follow=False, seed=next(work.seeds), **edits)

    def _apply(self, phase: str, **edits: Any) -> None:
        work = self.studio.work
        if phase == "end":
            work.commit(self.edited(**edits))
        else:
            self.studio.preview = work.state.with_scene(self.edited(follow=False, **edits))

    def _pick(self, room: int, name: str, _: object) -> None:
        self.studio.work.go_to(room)
        self.studio.selected = name

    def _drag(self, room: int, name: str, event: viser.SceneNodeDragEvent[Any]) -> None:
        stage = self.studio.stage
        if event.phase == "start":
            self._pick(room, name, event)
            self._grip = np.add(event.start_position, (*stage.origin, 0))
        elif (point := stage.on_plane(event.client.camera.position, event.end_position, self._grip[2])) is not None:
            self._apply(event.phase, move={name: (point - self._grip[:2]).round(2)})

    def _turn(self, event: viser.TransformControlsEvent) -> None:
        if (piece := self.piece) and event.phase != "start":
            angle = 2 * np.arctan2(self._ring.wxyz[3], self._ring.wxyz[0])
            self._apply(event.phase, turn={piece.id: round((piece.yaw + angle) / _TURN_STEP) * _TURN_STEP - piece.yaw})

    def refresh(self) -> None:
        piece = self.piece
        self._ring.visible = bool(piece and not piece.locked)
        if piece:
            top = np.subtract(piece.center, (*self.studio.stage.origin, -piece.size[2] / 2))
            self._ring.position, self._ring.wxyz, self._ring.scale = top, (1, 0, 0, 0), 0.5 + 0.6 * max(piece.size[:2])
