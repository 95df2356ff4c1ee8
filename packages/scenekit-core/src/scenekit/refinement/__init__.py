"""Making layouts valid and walkable, whichever method drew them."""

from scenekit.refinement.guard import Guard
from scenekit.refinement.scenes import refine

__all__ = ["Guard", "refine"]
