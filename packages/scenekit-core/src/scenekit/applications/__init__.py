"""What can be done with rooms that exist: each is a command, a function, and an optional ability of a method."""

from scenekit.applications.completing import complete
from scenekit.applications.editing import edit
from scenekit.applications.encoding import interpolate, reconstruct
from scenekit.applications.labelling import generate_from_boxes
from scenekit.applications.manipulating import edit_at_random, edit_graph
from scenekit.applications.rearranging import rearrange

__all__ = [
    "complete",
    "edit",
    "edit_at_random",
    "edit_graph",
    "generate_from_boxes",
    "interpolate",
    "rearrange",
    "reconstruct",
]
