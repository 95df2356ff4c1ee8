"""Graph-to-3D as a scenekit plugin. Importing this module imports no torch."""

from collections.abc import Callable
from pathlib import Path

from scenekit.hooks import MethodSpec, ShapeSpec, hookimpl

__all__ = ["register_methods", "register_shapes"]

_WEIGHTS = Path(__file__).parent / "weights"


@hookimpl
def register_methods(register: Callable[[MethodSpec], None]) -> None:
    register(
        MethodSpec(
            "graph3d",
            "Graph-to-3D: a VAE over a scene graph's boxes and shapes.",
            "scenekit_graph3d.network:GraphTo3D",
            takes=("graph", "floor", "room_type", "openings"),
            needs_graph=True,
            priority=5,
            can=("manipulate",),
            weights=_WEIGHTS / "graph3d",
        )
    )


@hookimpl
def register_shapes(register: Callable[[ShapeSpec], None]) -> None:
    for name, description, target in (
        ("atlasnet", "Furniture as patches, decoded by AtlasNet.", "AtlasNet"),
        ("deepsdf", "Furniture as the surface of a distance field, decoded by DeepSDF.", "DeepSDF"),
    ):
        register(ShapeSpec(name, description, f"scenekit_graph3d.shapes.{name}:{target}", weights=_WEIGHTS / name))
