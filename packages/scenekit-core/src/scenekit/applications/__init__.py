"""What can be done with rooms that exist: each is a command, a function, and an optional ability of a method."""

from scenekit.applications.completing import complete
from scenekit.applications.editing import edit
from scenekit.applications.encoding import interpolate, reconstruct
from scenekit.applications.labelling import generate_from_boxes

__all__ = ["complete", "edit", "generate_from_boxes", "interpolate", "reconstruct"]
