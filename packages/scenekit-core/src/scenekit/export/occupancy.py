"""An occupancy map for a robot, as ROS's map server reads it: a PGM, and a YAML file of the same name."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import shapely
import yaml
from PIL import Image

from scenekit.atomic import write_bytes, writing
from scenekit.errors import SceneKitError
from scenekit.export.building import THICKNESS, buildings
from scenekit.geometry import boxes as bx
from scenekit.refinement.walkways import in_the_way
from scenekit.scene import Scene

RESOLUTION = 0.05
FREE, UNKNOWN, OCCUPIED = 254, 205, 0
_MOST_CELLS = 50_000_000


def write_pgm(scenes: Iterable[Scene], path: Path) -> None:
    """A cell is occupied if it touches a wall, or the box of a piece that starts under 1.2 m and is no rug."""
    rooms, about = list(scenes), path.with_suffix(".yaml")
    if about.exists() and b"occupied_thresh" not in about.read_bytes():
        raise SceneKitError(f"{about}: a map needs this name, but the file is not a map's; give --out another name")
    shells, free, solid = buildings(rooms), [], []
    for scene, building in zip(rooms, shells, strict=True):
        boxes = scene.boxes - np.r_[building.origin, np.zeros(5)]
        free.append(building.floor.buffer(THICKNESS, join_style="mitre"))
        solid += [
            *bx.footprints(boxes[in_the_way(boxes)]),
            *(s.footprint for s in building.spans() if s.solid and s.solid[0][0] < 0.1),
        ]
    low, high = np.reshape(shapely.total_bounds(free), (2, 2)) + np.array([[-0.25], [0.25]])
    if np.prod(high - low) > _MOST_CELLS * RESOLUTION**2:
        raise SceneKitError(f"{path}: the rooms lie too far apart for one map")
    low = np.floor(low / RESOLUTION) * RESOLUTION
    x, y = np.meshgrid(*(np.arange(a, b, RESOLUTION) + RESOLUTION / 2 for a, b in zip(low, high, strict=True)))
    cells = np.where(shapely.contains_xy(shapely.union_all(free), x, y), FREE, UNKNOWN).astype(np.uint8)
    cells[
        shapely.contains_xy(shapely.union_all(shapely.buffer(solid, 0.49 * RESOLUTION, join_style="mitre")), x, y)
    ] = OCCUPIED
    with writing(path) as file:
        Image.fromarray(cells[::-1]).save(file, "PPM")
    origin = [*(low + shells[0].origin).round(4).tolist(), 0.0]
    fields = {"image": path.name, "mode": "trinary", "resolution": RESOLUTION, "origin": origin, "negate": 0}
    write_bytes(
        about, yaml.safe_dump(fields | {"occupied_thresh": 0.65, "free_thresh": 0.196}, sort_keys=False).encode()
    )
