"""How much rooms from one graph differ (Graph-to-3D, table 3)."""

from collections import defaultdict
from itertools import pairwise

import numpy as np

from scenekit.figures import Figure, Missing, Sample, ratio
from scenekit.geometry import boxes as bx
from scenekit.part_trees import chamfer, surface_points
from scenekit.scene import Piece, Scene

_POINTS = 512


def _cloud(scene: Scene, piece: Piece) -> np.ndarray:
    assert piece.shape
    root = piece.shape.parts
    return (surface_points(root, scene.meshes, _POINTS) - root.center) * 2 / root.size


def diversity(sample: Sample) -> dict[str, Figure]:
    """Means over the nodes, or after an edit over the changed ones.

    Size and location are sample standard deviations in metres, and the angle is in degrees about the circular mean.
    Shape is the Chamfer distance between consecutive shapes, each stretched to the cube ±1.
    """
    groups = defaultdict(list)
    for scene in sample.scenes:
        name = scene.id.rpartition("-")[0]
        groups[name, tuple((p.id, p.category) for p in scene.objects), scene.relations].append(scene)
    rows = []
    for rooms in (rooms for rooms in groups.values() if len(rooms) > 1):
        changed = rooms[0].origin and rooms[0].origin.changed
        nodes = [k for k, piece in enumerate(rooms[0].objects) if not changed or piece.id in changed]
        boxes = np.array([scene.boxes[nodes] for scene in rooms])
        spread, yaw = boxes.std(axis=0, ddof=1), boxes[..., bx.YAW]
        turns = bx.wrapped(yaw - np.arctan2(np.sin(yaw).sum(axis=0), np.cos(yaw).sum(axis=0)))
        shaped = [k for k in nodes if all(scene.objects[k].shape for scene in rooms)]
        clouds = ([_cloud(scene, scene.objects[k]) for scene in rooms] for k in shaped)
        shape = sum(np.mean([chamfer(*pair) for pair in pairwise(each)]) for each in clouds)
        angle = np.degrees(np.sqrt(np.mean(turns**2, axis=0))).sum()
        rows.append((spread[:, 3:6].sum() / 3, spread[:, :3].sum() / 3, angle, shape, len(nodes), len(shaped)))
    if not rows:
        raise Missing("needs several rooms from one graph; generate with -n 10")
    size, location, angle, shape, counts, shapes = np.array(rows).T
    figures = {"size": ratio(size, counts), "location": ratio(location, counts), "angle": ratio(angle, counts)}
    return figures | ({"shape": ratio(shape, shapes)} if shapes.any() else {})
