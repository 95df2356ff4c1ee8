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
    from scenekit.bulk import Written
    from scenekit.checking import Check, check
    from scenekit.comparison import Report, compare
    from scenekit.conversion import Arrays, to_arrays, to_trimesh
    from scenekit.demonstration import demo, demo_room
    from scenekit.errors import SceneKitError
    from scenekit.evaluation import evaluate
    from scenekit.export import save
    from scenekit.export.synthetic import render_views
    from scenekit.generation import Stream, generate, generate_stream
    from scenekit.graphs import graph_of
    from scenekit.hooks import hookimpl
    from scenekit.methods import Method, load_method, train
    from scenekit.outlining import add_corner, add_opening, move_corner, remove_corner, remove_opening, trace_plan
    from scenekit.plans import read_plan
    from scenekit.refinement import refine
    from scenekit.registry import plugins
    from scenekit.room import Opening, Room
    from scenekit.scene import Graph, Node, Part, Piece, Scene, Shape
    from scenekit.scene_files import json_schema, read_graph
    from scenekit.shapes import with_shapes
    from scenekit.sources import load, stream
    from scenekit.structure import detect_structure
    from scenekit.summary import data_info

__all__ = [
    "Arrays",
    "Check",
    "Graph",
    "Method",
    "Node",
    "Opening",
    "Part",
    "Piece",
    "Report",
    "Room",
    "Scene",
    "SceneKitError",
    "Shape",
    "Stream",
    "Written",
    "add_corner",
    "add_opening",
    "builtin_rooms",
    "check",
    "compare",
    "complete",
    "data_info",
    "demo",
    "demo_room",
    "detect_structure",
    "edit",
    "edit_at_random",
    "edit_graph",
    "evaluate",
    "generate",
    "generate_from_boxes",
    "generate_stream",
    "graph_of",
    "hookimpl",
    "interpolate",
    "json_schema",
    "load",
    "load_method",
    "move_corner",
    "plugins",
    "read_graph",
    "read_plan",
    "rearrange",
    "reconstruct",
    "refine",
    "remove_corner",
    "remove_opening",
    "render_views",
    "save",
    "stream",
    "to_arrays",
    "to_trimesh",
    "trace_plan",
    "train",
    "with_shapes",
]

# Names are imported on first use, so that `scenekit --help` does not wait for numpy.
_HOMES = {
    "applications": "complete edit edit_at_random edit_graph generate_from_boxes interpolate rearrange reconstruct",
    "builtin": "builtin_rooms",
    "bulk": "Written",
    "checking": "Check check",
    "comparison": "Report compare",
    "conversion": "Arrays to_arrays to_trimesh",
    "demonstration": "demo demo_room",
    "errors": "SceneKitError",
    "evaluation": "evaluate",
    "export": "save",
    "export.synthetic": "render_views",
    "generation": "Stream generate generate_stream",
    "graphs": "graph_of",
    "hooks": "hookimpl",
    "methods": "Method load_method train",
    "outlining": "add_corner add_opening move_corner remove_corner remove_opening trace_plan",
    "plans": "read_plan",
    "refinement": "refine",
    "registry": "plugins",
    "room": "Opening Room",
    "scene": "Graph Node Part Piece Scene Shape",
    "scene_files": "json_schema read_graph",
    "shapes": "with_shapes",
    "sources": "load stream",
    "structure": "detect_structure",
    "summary": "data_info",
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names.split():
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
