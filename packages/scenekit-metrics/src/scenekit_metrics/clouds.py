"""Rooms as points on their furniture: the error of a reconstruction, and the nearest training rooms."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from jaxtyping import Float
from PIL import Image

from scenekit.export.model import piece_node
from scenekit.figures import Figure, Sample, ratio
from scenekit.geometry import boxes as bx
from scenekit.geometry.meshes import joined
from scenekit.geometry.walls import outline, room_frame
from scenekit.part_trees import chamfer, spread_over
from scenekit.scene import Scene
from scenekit.shapes import ShapeBuilder
from scenekit_metrics.images import top_down

Cloud = Float[np.ndarray, "points 3"]
_POINTS, _MATCHED, _COARSE, _SHORTLIST, _NEIGHBOURS = 2048, 512, 256, 8, 5
_SAME_SIZE = 0.05


def cloud_of(scene: Scene, count: int) -> Cloud:
    """In the room's own frame. An empty room is its middle."""
    frame = room_frame(outline(scene.room.floor))
    solids = [mesh for piece in scene.objects for mesh, _ in piece_node(scene, piece, frame[:2]).solids()]
    points = spread_over(joined(solids), count) if solids else np.zeros((count, 3))
    return np.column_stack([bx.turned(points[:, :2], -frame[bx.YAW]), points[:, 2]])


def _shaped_clouds(scenes: Sequence[Scene]) -> list[Cloud]:
    return [cloud_of(scene, _POINTS) for scene in map(ShapeBuilder("retrieval"), scenes)]


def earth_movers(a: Cloud, b: Cloud) -> float:
    """The mean distance between matched points, under the best one-to-one matching."""
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    costs = cdist(a, b)
    return float(costs[linear_sum_assignment(costs)].mean())


def _pairs(sample: Sample) -> list[tuple[Cloud, Cloud]]:
    return list(zip(sample.once(_shaped_clouds, sample.scenes), sample.once(_shaped_clouds, sample.real), strict=True))


def chamfer_error(sample: Sample) -> Figure:
    return ratio([chamfer(a, b) for a, b in _pairs(sample)])


def emd_error(sample: Sample) -> Figure:
    return ratio([earth_movers(a[:: _POINTS // _MATCHED], b[:: _POINTS // _MATCHED]) for a, b in _pairs(sample)])


def nearest_rooms(scenes: Sequence[Scene], train: Sequence[Scene]) -> list[list[tuple[float, Scene]]]:
    """For each scene, the five nearest training rooms by the Chamfer distance of their boxes, mirrored as suits best.

    They are sought among the eight that are most alike in categories and floor.
    """
    names = sorted({piece.category for scene in train for piece in scene.objects})

    def summary(scene: Scene) -> list[float]:
        counts = Counter(piece.category for piece in scene.objects)
        return [
            *(counts[name] for name in names),
            *room_frame(outline(scene.room.floor))[3:5],
            bx.areas(scene.boxes).sum(),
        ]

    def boxes(scene: Scene) -> Cloud:
        return cloud_of(
            scene.changed(objects=tuple(p.model_copy(update={"shape": None}) for p in scene.objects)), _COARSE
        )

    known, found = np.array(list(map(summary, train))), []
    for scene in scenes:
        own = boxes(scene) * np.array([(1, 1, 1), (-1, 1, 1), (1, -1, 1), (-1, -1, 1)])[:, None]
        near = [train[k] for k in np.argsort(np.abs(known - summary(scene)).sum(axis=1), stable=True)[:_SHORTLIST]]
        distances = [min(chamfer(each, theirs) for each in own) for theirs in map(boxes, near)]
        found.append([(distances[k], near[k]) for k in np.argsort(distances)[:_NEIGHBOURS]])
    return found


def novelty(sample: Sample) -> Figure:
    """Its picture is the least novel room, and then its five nearest training rooms."""
    found = nearest_rooms(sample.scenes, sample.train)
    distances = [each[0][0] for each in found]
    least = int(np.argmin(distances))
    strip = np.hstack(
        [np.array(top_down(scene).reduce(2)) for scene in (sample.scenes[least], *(room for _, room in found[least]))]
    )
    return replace(ratio(distances), pictures={"the least novel room, and its nearest": Image.fromarray(strip)})


def _inventory(scene: Scene) -> tuple[tuple[str, ...], np.ndarray]:
    pieces = sorted((piece.category, piece.size) for piece in scene.objects)
    return tuple(name for name, _ in pieces), np.array([size for _, size in pieces])


def _inventories(scenes: Sequence[Scene]) -> dict[tuple[str, ...], list[np.ndarray]]:
    known = defaultdict(list)
    for names, sizes in map(_inventory, scenes):
        known[names].append(sizes)
    return dict(known)


def copies(sample: Sample) -> Figure:
    known, rooms = sample.once(_inventories, sample.train), list(map(_inventory, sample.scenes))
    counted = [len(names) >= 4 for names, _ in rooms]
    copied = [
        len(names) >= 4 and names in known and np.abs(known[names] - sizes).max(axis=(1, 2)).min() < _SAME_SIZE
        for names, sizes in rooms
    ]
    return ratio(copied, counted)
