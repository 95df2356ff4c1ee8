"""The empty room: typed, opened from a file, traced, or dragged into shape."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import viser

import scenekit
from scenekit import Scene
from scenekit.units import METRES
from scenekit_studio.files import uploaded_scenes
from scenekit_studio.tabs.controls import Controls
from scenekit_studio.tabs.tracing import Tracing
from scenekit_studio.workspace import State

if TYPE_CHECKING:
    from scenekit_studio.studio import Studio

_TOOLS = ("selects", "adds a door", "adds a window", "removes a corner or an opening")
_STATED = "as the file says"
_SNAP, _MOST_HANDLES = 0.05, 60


class PlanTab(Controls):
    def __init__(self, studio: "Studio") -> None:
        super().__init__(studio)
        gui = self.gui
        self.size = gui.add_text("Size", "4.5x4", hint="Such as 420x360cm or 12x14ft")
        self.button("New floor", lambda: self._begin(scenekit.load(self.size.value, format="rectangle")[0]))
        self.units = self.dropdown("File's units", [_STATED, *METRES])
        gui.add_upload_button("Open a plan", color="gray").on_upload(studio.does(self._open))
        self.tool = self.dropdown("A click", _TOOLS, lambda _: None)
        self.square = gui.add_checkbox("Keep walls square", True, hint="While a blue corner is dragged")
        self.tracing = Tracing(studio, self._begin)
        self._handles, self._listens = list[Any](), False
        self._drawn: object = None

    def _begin(self, plan: Scene) -> None:
        room = plan.room.model_copy(update={"type": self.work.scene.room.type})
        self.work.commit(replace(self.work.state, options=(), beside=None).with_scene(plan.changed(room=room)))
        self.studio.stage.reframe()

    def _open(self, event: Any) -> None:
        file, units = event.target.value, None if self.units.value == _STATED else self.units.value
        opened, scenes = uploaded_scenes(file.name, file.content, units), self.work.state.scenes
        # They are added, so that Save still holds all that was open; a flat that comes again needs another name.
        taken = {scene.flat for scene in scenes} - {None}
        opened = [s.changed(flat=f"{s.flat}-{len(scenes) + 1}") if s.flat in taken else s for s in opened]
        self.work.commit(State((*scenes, *opened), len(scenes)))
        self.studio.stage.reframe()

    def _clicked(self, event: viser.SceneClickEvent) -> None:
        point = self.studio.stage.on_plane(event.ray_origin, np.add(event.ray_origin, event.ray_direction))
        if point is not None and self.tracing.active:
            self.tracing.corners.append(point)
        elif point is not None and self.tool.value in _TOOLS[1:3]:
            kind = "door" if self.tool.value == _TOOLS[1] else "window"
            self.work.commit(scenekit.add_opening(self.work.scene, kind, point.tolist()))  # type: ignore[arg-type]

    def _drag(self, index: int, is_corner: bool, event: viser.SceneNodeDragEvent[Any]) -> None:
        point = self.studio.stage.on_plane(event.client.camera.position, event.end_position, 0.1)
        if point is None or event.phase == "start":
            return
        point, self._drawn = (point / _SNAP).round() * _SNAP, None
        event.target.position = (*point - self.studio.stage.origin, 0.1)
        change = partial(scenekit.move_corner, square=self.square.value) if is_corner else scenekit.add_corner
        scene = change(self.work.scene, index, point.tolist())
        if event.phase == "end":
            self.work.commit(scene)
        else:
            self.studio.preview = self.work.state.with_scene(scene)

    def _remove(self, remove: Any, index: int, _: object) -> None:
        self.work.commit(remove(self.work.scene, index))

    def _handle(self, point: np.ndarray, radius: float, color: tuple[int, int, int]) -> Any:
        name, position = f"/handle-{len(self._handles)}", np.append(point - self.studio.stage.origin, 0.1)
        self._handles.append(self.studio.server.scene.add_icosphere(name, radius, color, position=position))
        return self._handles[-1]

    def _draw_handles(self) -> None:
        room, does, removing = self.work.scene.room, self.studio.does, self.tool.value == _TOOLS[3]
        corners = np.array(room.floor)
        for index, corner in enumerate(corners if len(corners) <= _MOST_HANDLES else ()):
            if removing:
                self._handle(corner, 0.13, (220, 40, 40)).on_click(
                    does(partial(self._remove, scenekit.remove_corner, index))
                )
                continue
            self._handle(corner, 0.11, (20, 110, 255)).on_drag(does(partial(self._drag, index, True)))
            middle = (corner + corners[(index + 1) % len(corners)]) / 2
            self._handle(middle, 0.07, (150, 190, 255)).on_drag(does(partial(self._drag, index, False)))
        for index, opening in enumerate(room.openings if removing else ()):
            handle = self._handle(np.add(opening.start, opening.end) / 2, 0.13, (220, 40, 40))
            handle.on_click(does(partial(self._remove, scenekit.remove_opening, index)))

    def refresh(self) -> None:
        self.tracing.refresh()
        api = self.studio.server.scene
        if (listens := self.tracing.active or self.tool.value in _TOOLS[1:3]) != self._listens:
            self._listens = listens
            api.on_click()(self.studio.does(self._clicked)) if listens else api.remove_click_callback()  # type: ignore[arg-type]
        if (subject := (self.work.scene.room, self.tool.value, listens)) != self._drawn:
            while self._handles:
                self._handles.pop().remove()
            self._drawn = subject
            if not listens:
                self._draw_handles()
