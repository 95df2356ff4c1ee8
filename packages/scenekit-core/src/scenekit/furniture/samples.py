"""The built-in furniture as a data set of shapes."""

import re
from collections.abc import Iterator

import numpy as np

from scenekit.errors import SceneKitError
from scenekit.furniture.catalogue import BUILDERS, build_piece
from scenekit.furniture.palettes import random_palette
from scenekit.layout import seeded
from scenekit.part_trees import shape_scene
from scenekit.scene import Scene

DEFAULT_COUNT = 300


def builtin_shape(seed: int, index: int) -> Scene:
    """Categories come in turn. Sizes favour the middle of what the builder is made for, and are often square."""
    rng, category = seeded(seed, index), list(BUILDERS)[index % len(BUILDERS)]
    low, high = np.log(BUILDERS[category].smallest), np.log(BUILDERS[category].largest)
    size = np.exp(low + (high - low) * (0.55 * rng.beta(1.3, 1.8) + 0.45 * rng.beta(1.3, 1.6, 3)))
    if rng.random() < 0.5 + 0.4 * (low[0] == low[1]) and abs(low[0] - low[1]) < 0.15:
        size[0] = size[1]
    tree, meshes = build_piece(category, size.round(2).tolist(), rng, random_palette(rng))
    return shape_scene(f"furniture-{seed}-{index}", category, "procedural", tree, meshes)


def read_builtin_furniture(source: str) -> Iterator[Scene]:
    found = re.fullmatch(r"furniture(?::([1-9]\d{0,5})(?::(\d{1,18}))?)?", source)
    if not found:
        raise SceneKitError(f"{source}: write furniture, furniture:COUNT or furniture:COUNT:SEED, with up to 999999")
    return (builtin_shape(int(found[2] or 0), index) for index in range(int(found[1] or DEFAULT_COUNT)))
