"""Above the tabs: history, saving, downloads, and stepping through rooms and options."""

from typing import TYPE_CHECKING, Any

import scenekit
from scenekit_studio.files import exported
from scenekit_studio.tabs.controls import Controls

if TYPE_CHECKING:
    from scenekit_studio.studio import Studio


class Header(Controls):
    def __init__(self, studio: "Studio") -> None:
        super().__init__(studio)
        actions = {"Undo": self.work.undo, "Redo": self.work.redo, "Save": self._save}

        async def clicked(event: Any) -> None:
            name = event.target.value
            await studio.does(lambda _: self._download(event.client) if name == "Download" else actions[name]())(event)

        self.gui.add_button_group("Scene", [*actions, "Download"]).on_click(clicked)
        self.format = self.dropdown(
            "Format", sorted(scenekit.plugins().exporters.specs, key=lambda name: name != ".glb")
        )
        self.room = self.watched(self.gui.add_slider("Room", 1, 2, 1, 1), lambda k: self.work.go_to(int(k) - 1))
        self.option = self.watched(self.gui.add_slider("Option", 1, 2, 1, 1), lambda k: self.work.choose(int(k) - 1))

    def _save(self) -> str:
        return f"Saved {', '.join(map(str, self.work.save()))}"

    def _download(self, client: Any) -> None:
        state = self.work.state
        name, content = exported([state.scenes[index] for index in state.shown], self.format.value)
        client.send_file_download(name, content, save_immediately=True)

    def refresh(self) -> None:
        state = self.work.state
        for slider, items, index in (
            (self.room, state.scenes, state.index),
            (self.option, state.options, state.option),
        ):
            slider.visible, slider.max, slider.value = len(items) > 1, max(len(items), 2), index + 1
