"""The running studio: one queue of actions, after each of which the view and the controls are brought up to date."""

import logging
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from html import escape
from typing import Any, Self

import viser

import scenekit
from scenekit import SceneKitError
from scenekit_studio.dragging import PieceDrags
from scenekit_studio.server import Server
from scenekit_studio.stage import Stage
from scenekit_studio.tabs import TABS
from scenekit_studio.tabs.header import Header
from scenekit_studio.workspace import State, Workspace

log = logging.getLogger(__name__)
Action = Callable[[Any], str | None]
"""A function of viser's event. It may return something to tell the user."""


class Studio:
    """A page at `url`, served until `close`."""

    def __init__(self, work: Workspace, host: str, port: int) -> None:
        self.work, self.server, self._queue = work, Server(host, port), ThreadPoolExecutor(1)
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{self.server.get_port()}"
        self.selected: str | None = None
        self.preview: State | None = None
        """What a drag would give, if it ended now."""
        self.method, self.layers, self.follow, self.hidden = next(iter(work.methods), ""), set[str](), True, False
        self._asked, self._closed = 0, False
        self.drags = PieceDrags(self)
        self.stage = Stage(self.server, self.drags.attach)
        self._parts: list[Any] = [Header(self), self.drags]
        self._status = self.server.gui.add_html("")
        tabs = self.server.gui.add_tab_group()
        for name, kind in TABS.items():
            with tabs.add_tab(name):
                self._parts.append(kind(self))
        try:
            self._refresh("")
        except BaseException:
            self.server.stop()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def scenes(self) -> list[scenekit.Scene]:
        """The rooms as they are now."""
        return list(self.work.state.scenes)

    def close(self) -> None:
        """Stop serving. Changes that were not saved are saved now."""
        self._closed = True
        self._queue.shutdown()
        self.server.stop()
        if self.work.unsaved:
            log.warning("Saved your changes in %s", ", ".join(map(str, self.work.save())))

    def does(self, action: Action) -> Callable[[Any], Coroutine[None, None, None]]:
        """A viser callback that queues `action`. Values that the studio itself sets have no client, and do nothing."""

        async def callback(event: viser.GuiEvent[Any]) -> None:
            if event.client and not self._closed:
                self._asked += 1
                self._queue.submit(self._run, action, event, self._asked)

        return callback

    def _run(self, action: Action, event: Any, number: int) -> None:
        phase = getattr(event, "phase", None)
        if phase == "update" and number < self._asked:
            return
        before = self.work.state
        try:
            message = _paragraph(action(event) or "", "#286")
            self.preview = self.preview if phase == "update" else None
            self._refresh(message)
        except Exception as error:  # a plugin may fail in any way, and the room must stay
            if not isinstance(error, SceneKitError):
                log.exception("An action failed")
            self.work.state, self.preview = before, self.preview if phase == "update" else None
            self._refresh(_paragraph(str(error) or type(error).__name__, "#c22", "alert"))

    def _refresh(self, message: str) -> None:
        state = self.preview or self.work.state
        if all(piece.id != self.selected for piece in state.scene.objects):
            self.selected = None
        self.stage.show(None if self.hidden else state, self.selected, self.layers)
        found, scene = scenekit.check(state.scene), state.scene
        faults = {
            "Colliding": found.colliding,
            "Blocking a door": found.blocking_doors,
            "Outside": found.outside,
            "Out of reach": found.unreachable,
        }
        about = f"{scene.id}: {scene.room.polygon.area:.1f} m², {len(scene.objects)} pieces"
        lines = [_paragraph(f"{name}: {', '.join(ids[:8])}", "#c60") for name, ids in faults.items() if ids]
        lines += [_paragraph(note, "#777") for note in scene.notes[:4] if not note.startswith("after the edit")]
        box = "padding:0 .75em;height:5.5em;overflow:auto;font-size:.85em"
        self._status.content = f'<div style="{box}">{message}{_paragraph(about, "inherit")}{"".join(lines)}</div>'
        for part in self._parts if self.preview is None else ():
            part.refresh()


def _paragraph(text: str, color: str, role: str = "status") -> str:
    return f'<div role="{role}" style="color:{color}">{escape(text)}</div>' if text else ""
