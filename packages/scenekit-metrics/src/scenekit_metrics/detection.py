"""Whether a classifier can tell generated rooms from real ones. It is tested on floors that it has not seen."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from scenekit.figures import Figure, Sample
from scenekit.geometry import boxes as bx
from scenekit.geometry.walls import outline, wall_boxes, walls_behind
from scenekit.layout import seeded
from scenekit.scene import Scene

_CATEGORIES, _FOLDS, _MOST = 16, 4, 2000
_NONE = -9.0


def _layout_features(scenes: Sequence[Scene], categories: tuple[str, ...]) -> np.ndarray:
    """For each category: its count, and its pieces' mean size, relation to the walls, and place by a larger neighbour.

    Gaps stop at 10 cm and all is rounded to 5 cm, so that neither overlaps nor exact zeros give a room away.
    """
    rows = np.full((len(scenes), len(categories) + 1, 11), _NONE)
    for row, scene in zip(rows, scenes, strict=True):
        boxes, names, area = scene.boxes, np.array([piece.category for piece in scene.objects]), scene.room.polygon.area
        row[-1, :3], row[:-1, 0] = (area / 10, len(boxes), 4 * bx.areas(boxes).sum() / area), 0
        if not len(boxes):
            continue
        _, behind, askew = walls_behind(wall_boxes(outline(scene.room.floor), scene.room.height), boxes)
        gaps = np.where(bx.areas(boxes) > 1.5 * bx.areas(boxes)[:, None], bx.footprint_gaps(boxes), 20)
        seen, alone = bx.in_frame(boxes[gaps.argmin(axis=1)], boxes), gaps.min(axis=1) == 20
        beside = np.column_stack([gaps.min(axis=1).clip(0.1), np.abs(seen[:, 0]), seen[:, 1], np.cos(seen[:, bx.YAW])])
        own = np.column_stack(
            [boxes[:, 3:6], behind.clip(0.1, 5), np.abs(np.sin(2 * askew)), np.where(alone[:, None], 0, beside)]
        )
        for index, category in enumerate(categories):
            if (same := names == category).any():
                row[index] = same.sum(), np.ptp(boxes[same, bx.WIDTH]), *own[same].mean(axis=0)
    return np.rint(rows.reshape(len(scenes), -1) * 20 + 0.01)


def held_out_accuracy(sample: Sample, made: np.ndarray, real: np.ndarray, model: Any) -> Figure:
    """Balanced accuracy. Rooms on the same floor are in the same fold, and the larger set is cut to the smaller."""
    rng, count = seeded(sample.seed), min(len(made), len(real), _MOST)
    rows = [np.sort(rng.permutation(len(each))[:count]) for each in (made, real)]
    floors = [
        scenes[k].room.polygon for scenes, own in zip((sample.scenes, sample.real), rows, strict=True) for k in own
    ]
    group = np.unique(
        [(round(floor.area, 2), round(floor.length, 2)) for floor in floors], axis=0, return_inverse=True
    )[1].ravel()
    group = group if group.max() >= 2 * _FOLDS else np.arange(2 * count) % count
    features, label = np.concatenate([made[rows[0]], real[rows[1]]]), np.repeat([0, 1], count)
    fold, right = rng.permutation(group.max() + 1)[group] % _FOLDS, np.zeros(2 * count)
    for held in (fold == k for k in np.unique(fold)):
        right[held] = model.fit(features[~held], label[~held]).predict(features[held]) == label[held]
    return Figure(lambda own, others: (right[own].mean() + right[count + others].mean()) / 2, (count, count), count)


def classifier(sample: Sample) -> Figure:
    from sklearn.ensemble import RandomForestClassifier

    if max(len(sample.scenes), len(sample.real)) > _MOST:
        rng, both = seeded(sample.seed), (sample.scenes, sample.real)
        made_rooms, real_rooms = ([each[k] for k in np.sort(rng.permutation(len(each))[:_MOST])] for each in both)
        sample = replace(sample, scenes=made_rooms, real=real_rooms)
    counts = Counter(piece.category for scene in sample.real for piece in scene.objects)
    categories = tuple(name for name, _ in counts.most_common(_CATEGORIES))
    made, real = (sample.once(_layout_features, scenes, categories) for scenes in (sample.scenes, sample.real))
    return held_out_accuracy(
        sample,
        made,
        real,
        RandomForestClassifier(40, min_samples_leaf=3, max_features=0.2, class_weight="balanced", random_state=0),
    )
