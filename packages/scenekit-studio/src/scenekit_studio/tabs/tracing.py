"""Tracing a floor over a picture of a plan."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

import scenekit
from scenekit import Scene
from scenekit_studio.files import uploaded_picture
from scenekit_studio.overlays import Overlay
from scenekit_studio.tabs.controls import Controls

if TYPE_CHECKING:
    from scenekit_studio.studio import Studio

_WIDTH = 10.0
"""Of the picture, in metres, until its scale is known."""


class Tracing(Controls):
    def __init__(self, studio: "Studio", begin: Callable[[Scene], None]) -> None:
        super().__init__(studio)
        self.corners, self._begin, self._pixels = list[np.ndarray](), begin, np.zeros((1, 1, 4), np.uint8)
        self._picture: Any = None
        self._line: Overlay | None = None
        with self.gui.add_folder("Trace a picture"):
            self.gui.add_upload_button("Open a picture", color="gray", mime_type="image/*").on_upload(
                studio.does(self._open)
            )
            self._while_active = [
                length := self.gui.add_number("First wall (m)", 4.0, min=0.1, step=0.01),
                self.button("Use this outline", lambda: self._finish(length.value)),
                self.button("Take back a corner", lambda: self.corners.__delitem__(slice(-1, None)), color="gray"),
            ]
            self._remove = self.button("Remove the picture", self._clear, color="gray")

    @property
    def active(self) -> bool:
        return self.studio.hidden

    def _lay(self, scale: float, opacity: int) -> np.ndarray:
        size = scale * _WIDTH * np.array(self._pixels.shape[1::-1]) / max(self._pixels.shape[:2])
        self._pixels[..., 3] = opacity
        # Half a turn about x, as viser's pictures have y down.
        self._picture = self.studio.server.scene.add_image(
            "/picture", self._pixels, *size, format="png", wxyz=(0, 1, 0, 0), position=np.append(size / 2, 0.004)
        )
        return size

    def _open(self, event: Any) -> str:
        self._pixels = uploaded_picture(event.target.value.name, event.target.value.content)
        self.corners, self.studio.hidden, self.studio.stage.origin = [], True, np.zeros(2)
        self.studio.stage.look_at(np.zeros(2), self._lay(1, 255), from_above=True)
        return "Click the corners in order, starting with both ends of a wall whose length you know"

    def _finish(self, length: float) -> None:
        plan, scale = scenekit.trace_plan([corner.tolist() for corner in self.corners], length)
        self._begin(plan)
        self._lay(scale, 110)
        self.corners, self.studio.hidden = [], False

    def _clear(self) -> None:
        if self._picture:
            self._picture.remove()
        self._picture, self.corners, self.studio.hidden = None, [], False
        self.studio.stage.reframe()

    def refresh(self) -> None:
        for control in self._while_active:
            control.visible = self.active
        self._remove.visible = self._picture is not None
        if self._line:
            self._line.root.remove()
        self._line = Overlay(self.studio.server.scene, np.zeros(2)) if self.corners else None
        if self._line:
            points = np.insert(self.corners, 2, 0.02, axis=1)
            self._line.lines(np.stack([points[:-1], points[1:]], axis=1), (20, 110, 255))
            for number, point in enumerate(points, 1):
                self._line.label(str(number), point)
