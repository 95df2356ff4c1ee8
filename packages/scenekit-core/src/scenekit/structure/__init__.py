"""The hierarchy over a room's pieces: SceneHGN's section 4 and appendix B."""

from scenekit.structure.hierarchy import Hierarchy, detect_structure, hierarchy_of

__all__ = ["Hierarchy", "detect_structure", "hierarchy_of"]
