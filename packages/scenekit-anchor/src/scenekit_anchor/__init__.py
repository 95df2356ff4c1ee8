"""Anchor as a scenekit plugin. Importing this module imports no torch."""

from collections.abc import Callable
from pathlib import Path

from scenekit.hooks import MethodSpec, hookimpl

__all__ = ["register_methods"]


@hookimpl
def register_methods(register: Callable[[MethodSpec], None]) -> None:
    register(
        MethodSpec(
            "anchor",
            "Our own: chooses the furniture, then places each piece by a wall or another piece.",
            "scenekit_anchor.network:Anchor",
            takes=("floor", "room_type", "openings", "kept", "brief", "graph"),
            can=("complete", "suggest", "manipulate"),
            weights=Path(__file__).parent / "weights" / "anchor",
            batch_size=1024,
            priority=20,
        )
    )
