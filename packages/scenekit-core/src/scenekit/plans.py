"""Floors typed on the command line."""

import re
from collections.abc import Iterator

from scenekit.errors import SceneKitError
from scenekit.scene import Scene
from scenekit.scene_files import parse_scene


def read_rectangle(source: str) -> Iterator[Scene]:
    """`4x3.5` is a floor 4 m along x and 3.5 m along y, with a corner at the origin."""
    if re.search(r",\d{3}", source):
        raise SceneKitError(f"{source}: the comma could mark thousands or decimals; give metres, as in 4x3.5")
    try:
        width, depth = (float(side.strip(" m").replace(",", ".")) for side in re.split(r"[x\u00d7*]", source.lower()))
    except ValueError:
        raise SceneKitError(f"{source}: is not a size; give the width and depth in metres, as in 4x3.5") from None
    if width < 0 or depth < 0:
        raise SceneKitError(f"{source}: the floor's width and depth must be positive")
    yield parse_scene({"floor": [(0, 0), (width, 0), (width, depth), (0, depth)]}, source)
