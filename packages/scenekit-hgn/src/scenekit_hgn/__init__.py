"""SceneHGN as a scenekit plugin. Importing this module imports no torch."""

from collections.abc import Callable
from pathlib import Path

from scenekit.hooks import MethodSpec, ShapeSpec, hookimpl

__all__ = ["register_methods", "register_shapes"]

_WEIGHTS = Path(__file__).parent / "weights"


@hookimpl
def register_methods(register: Callable[[MethodSpec], None]) -> None:
    register(
        MethodSpec(
            "hgn",
            "SceneHGN: a VAE over a room's regions and pieces.",
            "scenekit_hgn.applications:SceneHGN",
            takes=("floor", "room_type", "openings"),
            weights=_WEIGHTS / "hgn",
            can=("reconstruct", "complete", "edit", "interpolate", "label"),
            priority=10,
        )
    )


@hookimpl
def register_shapes(register: Callable[[ShapeSpec], None]) -> None:
    description = "Furniture decoded part by part by SceneHGN's object networks."
    register(ShapeSpec("parts", description, "scenekit_hgn.parts.network:Parts", weights=_WEIGHTS / "parts"))
