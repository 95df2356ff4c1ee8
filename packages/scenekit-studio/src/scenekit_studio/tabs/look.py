"""What is drawn over the room, and sliding from one room to another."""

from functools import partial
from typing import TYPE_CHECKING

import scenekit
from scenekit import Scene
from scenekit_studio.overlays import LAYERS
from scenekit_studio.tabs.controls import Controls

if TYPE_CHECKING:
    from scenekit_studio.studio import Studio

_STEPS = 11


class LookTab(Controls):
    def __init__(self, studio: "Studio") -> None:
        super().__init__(studio)
        self.start: Scene | None = None
        for name in LAYERS:
            self.watched(self.gui.add_checkbox(name.capitalize(), False), partial(self._show, name))
        self.button("Reset the camera", studio.stage.reframe, color="gray")
        with self.gui.add_folder("Between two rooms", visible=bool(self.work.able("interpolate"))):
            self.button("Start from this room", self._mark, color="gray")
            self.blend = self.button("Blend to this room", self._blend)

    def _show(self, layer: str, shown: bool) -> None:
        (self.studio.layers.add if shown else self.studio.layers.discard)(layer)

    def _mark(self) -> str:
        self.start = self.work.scene
        return "Now go to another room or option, and blend to it"

    def _blend(self) -> str | None:
        if not (self.start and (name := self.work.able("interpolate", self.studio.method))):
            return None
        between = scenekit.interpolate(self.start, self.work.scene, self.work.method(name), steps=_STEPS)[1:-1]
        self.work.commit(self.work.state.with_options([self.start, *between, self.work.scene], _STEPS - 1))
        return "Drag Option to slide between the two"

    def refresh(self) -> None:
        self.blend.disabled = self.start is None
