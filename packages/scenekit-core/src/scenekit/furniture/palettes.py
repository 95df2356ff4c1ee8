"""Colours that go together. A room has one palette, and each part names a material in it."""

from typing import Literal

from numpy.random import Generator

from scenekit.scene import Scene

Material = Literal[
    "wood",
    "front",
    "fabric",
    "accent",
    "soft",
    "metal",
    "linen",
    "shade",
    "pot",
    "leaf",
    "young_leaf",
    "screen",
    "mirror",
]
Palette = dict[Material, str]

_SCHEMES = (
    # wood, front, fabric, accent, soft, metal
    ("#c8a06e", "#ece7de", "#8c9a8b", "#c8794f", "#d9cfbd", "#3a3a3c"),
    ("#7b5236", "#94684a", "#41607a", "#d4a23f", "#c9cdd1", "#b99755"),
    ("#d6bb92", "#b9c4b6", "#d5cdc0", "#5f7f78", "#b7a58c", "#4a4a4a"),
    ("#54423a", "#d8d2c8", "#8d8a88", "#a8453c", "#d6cfc4", "#26262a"),
    ("#a9764a", "#b98759", "#3f6b5c", "#dcb25b", "#e0d6c3", "#2e2e30"),
    ("#e3ddd2", "#7f96a8", "#5d6f8a", "#d99a86", "#cfd6de", "#a9abb0"),
    ("#b48a5c", "#4b5560", "#b0714c", "#3e5566", "#ddd3c2", "#2b2b2e"),
)
_ROLES: tuple[Material, ...] = ("wood", "front", "fabric", "accent", "soft", "metal")
_SHARED: Palette = {
    "linen": "#f3f0ea",
    "shade": "#f6ead0",
    "pot": "#b9927a",
    "leaf": "#3f7443",
    "young_leaf": "#5f9652",
    "screen": "#17191d",
    "mirror": "#c4d6dc",
}


def random_palette(rng: Generator) -> Palette:
    return _SHARED | dict(zip(_ROLES, _SCHEMES[rng.integers(len(_SCHEMES))], strict=True))


def palette_for(scene: Scene, rng: Generator) -> Palette:
    """A palette that keeps the colours of the shapes that the scene already has."""
    used = {leaf.material: leaf.color for piece in scene.objects if piece.shape for leaf in piece.shape.parts.leaves()}
    schemes = [_SHARED | dict(zip(_ROLES, scheme, strict=True)) for scheme in _SCHEMES]
    return max(
        [random_palette(rng), *schemes], key=lambda palette: sum(used.get(name) == palette[name] for name in _ROLES)
    )
