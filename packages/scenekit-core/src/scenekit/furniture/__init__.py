"""The `procedural` shape back end: furniture built by rule, as labelled part trees of closed meshes."""

from scenekit.furniture.catalogue import BUILDERS, build_furniture, build_piece

__all__ = ["BUILDERS", "build_furniture", "build_piece"]
