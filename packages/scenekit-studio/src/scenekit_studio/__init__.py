"""The browser editor as a scenekit plugin. Importing this module imports no viser."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from scenekit.hooks import CommandSpec, hookimpl

if TYPE_CHECKING:
    from scenekit.sources import Source
    from scenekit_studio.studio import Studio

__all__ = ["register_commands", "view"]


@hookimpl
def register_commands(register: Callable[[CommandSpec], None]) -> None:
    register(CommandSpec("view", "Look at rooms and edit them, in the browser.", "scenekit_studio.cli:view"))


def view(
    scenes: "Source | None" = None,
    *,
    methods: Sequence[str | Path] = (),
    shapes: Sequence[str | Path] = (),
    out: str | Path | None = None,
    host: str = "127.0.0.1",
    port: int = 8080,
) -> "Studio":
    """Start the studio, and return it while it runs; its `url` is the page. `close` it, or use it in a `with`.

    `methods` and `shapes` are run folders and libraries to offer beside the installed ones. `out` is the `.json` or
    `.jsonl` that Save writes; by default, a new file in the working directory. A `port` that is taken gives the next.
    """
    from scenekit_studio.studio import Studio
    from scenekit_studio.workspace import Workspace

    return Studio(Workspace(scenes, methods, shapes, out), host, port)
