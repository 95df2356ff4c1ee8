"""Metrics on pictures of rooms from above."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Float
from PIL import Image

from scenekit.export.model import category_color, piece_node
from scenekit.figures import Figure, Sample
from scenekit.geometry import boxes as bx
from scenekit.geometry.meshes import joined, prism
from scenekit.geometry.walls import outline, room_frame
from scenekit.scene import Scene
from scenekit.shapes import ShapeBuilder
from scenekit_metrics.detection import held_out_accuracy
from scenekit_metrics.recall import require_torch

PIXELS, SIDE = 256, 6.2
Features = Float[np.ndarray, "rooms features"]


def top_down(scene: Scene) -> Image.Image:
    """Orthographic, in the room's own frame: a white floor on black, with a hue for each category, lighter if higher.

    It spans 6.2 m, or a whole multiple of that for a larger floor. Bare boxes get the built-in model nearest in size.
    """
    from embreex import rtcore_scene
    from embreex.mesh_construction import TriangleMesh

    scene, frame = ShapeBuilder("retrieval")(scene), room_frame(corners := outline(scene.room.floor))
    solids = [joined([mesh for mesh, _ in piece_node(scene, piece, frame[:2]).solids()]) for piece in scene.objects]
    solids.append(prism(corners - frame[:2], -0.1, -0.01))
    colors = [*(category_color(piece.category) for piece in scene.objects), (2, 2, 2), (0, 0, 0)]
    tracer, whole = rtcore_scene.EmbreeScene(), joined(solids)
    TriangleMesh(tracer, whole.vertices[whole.faces].astype(np.float32))
    steps = ((np.arange(PIXELS) + 0.5) / PIXELS - 0.5) * SIDE * np.ceil(frame[3:5].max() / SIDE)
    places = bx.turned(np.stack(np.meshgrid(steps, -steps), axis=-1).reshape(-1, 2), frame[bx.YAW])
    origins = np.column_stack([places, np.full(len(places), 30)]).astype(np.float32)
    hits = tracer.run(origins, np.tile(np.float32([0, 0, -1]), (len(places), 1)), output=1)  # type: ignore[arg-type]
    owner = np.append(np.repeat(np.arange(len(solids)), [len(mesh.faces) for mesh in solids]), -1)[hits["primID"]]
    light = 0.6 + 0.4 * np.tanh(np.clip(30 - hits["tfar"], 0, 5))
    return Image.fromarray(
        (255 * np.clip(np.array(colors)[owner] * light[:, None], 0, 1)).astype(np.uint8).reshape(PIXELS, PIXELS, 3)
    )


def _features(scenes: Sequence[Scene], folder: str | None) -> Features:
    require_torch()
    from scenekit_metrics.inception import inception

    network, found = inception(folder), []
    for start in range(0, len(scenes), 4):
        pictures = [top_down(scene).resize((299, 299), Image.Resampling.BICUBIC) for scene in scenes[start : start + 4]]
        found.append(network(np.array(pictures)))
    return np.concatenate(found).astype(float)


def _both(sample: Sample) -> tuple[Features, Features]:
    made, real = (
        sample.once(_features, each, sample.weights.get("inception")) for each in (sample.scenes, sample.real)
    )
    return made, real


def frechet(a: Features, b: Features) -> float:
    """The trace of the root of the covariances' product is the nuclear norm of the centred samples' product."""
    x, y = ((each - each.mean(axis=0)) / np.sqrt(len(each) - 1) for each in (a, b))
    x, y = (np.asarray(np.linalg.qr(each, "r")) if len(each) > each.shape[1] else each for each in (x, y))
    shared = np.linalg.svd(x @ y.T, compute_uv=False).sum()
    return float(
        np.square(a.mean(axis=0) - b.mean(axis=0)).sum() + np.square(x).sum() + np.square(y).sum() - 2 * shared
    )


def kernel_distance(a: Features, b: Features) -> float:
    """The unbiased squared MMD, with the kernel (x.y / d + 1)^3."""
    own, other, across = ((x @ y.T / a.shape[1] + 1) ** 3 for x, y in ((a, a), (b, b), (a, b)))
    within = ((each.sum() - each.trace()) / (len(each) * (len(each) - 1)) for each in (own, other))
    return float(sum(within) - 2 * across.mean())


def fid(sample: Sample) -> Figure:
    made, real = _both(sample)
    return Figure(
        lambda own, others: frechet(made[own], real[others]), (len(made), len(real)), min(len(made), len(real)), 40
    )


def kid(sample: Sample) -> Figure:
    made, real = (each[:: -(-len(each) // 2000)] for each in _both(sample))
    return Figure(
        lambda own, others: 1000 * kernel_distance(made[own], real[others]),
        (len(made), len(real)),
        min(len(made), len(real)),
        40,
    )


def image_classifier(sample: Sample) -> Figure:
    from sklearn.linear_model import RidgeClassifier

    return held_out_accuracy(sample, *_both(sample), RidgeClassifier(30.0, class_weight="balanced"))
