"""What every tab does with viser's controls."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import viser

if TYPE_CHECKING:
    from scenekit_studio.studio import Studio

NONE = "(none)"


class Controls:
    def __init__(self, studio: "Studio") -> None:
        self.studio, self.work, self.gui = studio, studio.work, studio.server.gui

    def button(self, label: str, action: Callable[[], str | None], **looks: Any) -> viser.GuiButtonHandle:
        button = self.gui.add_button(label, **looks)
        button.on_click(self.studio.does(lambda _: action()))
        return button

    def watched(self, control: Any, action: Callable[[Any], str | None]) -> Any:
        """The control, whose new value goes to `action` when the user changes it."""

        async def changed(event: viser.GuiEvent[Any]) -> None:
            # Read now: an action that is ahead in the queue may set the control back.
            value = control.value
            await self.studio.does(lambda _: action(value))(event)

        control.on_update(changed)
        return control

    def dropdown(
        self, label: str, options: Iterable[str] = (), action: Callable[[str], str | None] | None = None
    ) -> Any:
        control = self.gui.add_dropdown(label, list(options) or [NONE])
        return self.watched(control, action) if action else control


def offer(dropdown: Any, options: Iterable[str], value: str | None = None) -> None:
    """Give a dropdown new options. It keeps its value where it can."""
    names = tuple(dict.fromkeys(options)) or (NONE,)
    if names != dropdown.options:
        dropdown.options = names
    if value in names and value != dropdown.value:
        dropdown.value = value
