"""Furnish rooms: from a floor plan to a 3D room."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scenekit.applications import (
        complete,
        edit,
        edit_at_random,
        edit_graph,
        generate_from_boxes,
        interpolate,
        rearrange,
        reconstruct,
    )
    from scenekit.builtin import builtin_rooms
    from scenekit.comparison import compare
    from scenekit.demonstration import demo
    from scenekit.errors import SceneKitError
    from scenekit.evaluation import evaluate
    from scenekit.export import save
    from scenekit.export.synthetic import render_views
    from scenekit.generation import generate, generate_stream
    from scenekit.hooks import hookimpl
    from scenekit.methods import load_method, train
    from scenekit.plans import read_plan
    from scenekit.refinement import refine
    from scenekit.registry import plugins
    from scenekit.room import Opening, Room
    from scenekit.scene import Graph, Piece, Scene
    from scenekit.scene_files import json_schema, read_graph
    from scenekit.shapes import with_shapes
    from scenekit.sources import load, stream
    from scenekit.structure import detect_structure
    from scenekit.summary import data_info

__all__ = [
    "Graph",
    "Opening",
    "Piece",
    "Room",
    "Scene",
    "SceneKitError",
    "builtin_rooms",
    "compare",
    "complete",
    "data_info",
    "demo",
    "detect_structure",
    "edit",
    "edit_at_random",
    "edit_graph",
    "evaluate",
    "generate",
    "generate_from_boxes",
    "generate_stream",
    "hookimpl",
    "interpolate",
    "json_schema",
    "load",
    "load_method",
    "plugins",
    "read_graph",
    "read_plan",
    "rearrange",
    "reconstruct",
    "refine",
    "render_views",
    "save",
    "stream",
    "train",
    "with_shapes",
]

# Names are imported on first use, so that `scenekit --help` does not wait for numpy.
_HOMES = {
    "applications": (
        "complete",
        "edit",
        "edit_at_random",
        "edit_graph",
        "generate_from_boxes",
        "interpolate",
        "rearrange",
        "reconstruct",
    ),
    "builtin": ("builtin_rooms",),
    "comparison": ("compare",),
    "demonstration": ("demo",),
    "errors": ("SceneKitError",),
    "evaluation": ("evaluate",),
    "export": ("save",),
    "generation": ("generate", "generate_stream"),
    "hooks": ("hookimpl",),
    "methods": ("load_method", "train"),
    "refinement": ("refine",),
    "registry": ("plugins",),
    "room": ("Opening", "Room"),
    "scene": ("Graph", "Piece", "Scene"),
    "scene_files": ("json_schema", "read_graph"),
    "shapes": ("with_shapes",),
    "export.synthetic": ("render_views",),
    "plans": ("read_plan",),
    "sources": ("load", "stream"),
    "structure": ("detect_structure",),
    "summary": ("data_info",),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
