"""SceneHGN as a scenekit plugin. Importing this module imports no torch."""

from collections.abc import Callable
from pathlib import Path

from scenekit.hooks import MethodSpec, hookimpl

__all__ = ["register_methods"]


@hookimpl
def register_methods(register: Callable[[MethodSpec], None]) -> None:
    register(
        MethodSpec(
            "hgn",
            "SceneHGN: a VAE over a room's regions and pieces.",
            "scenekit_hgn.network:SceneHGN",
            takes=("floor", "room_type", "openings"),
            weights=Path(__file__).parent / "weights",
            priority=10,
        )
    )
