"""How alike generated and real rooms are in what they hold and how it lies (SceneHGN, section 6.2)."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
from PIL import Image

from scenekit.figures import Figure, Sample, ratio
from scenekit.geometry import boxes as bx
from scenekit.geometry.walls import outline, room_frame
from scenekit.scene import Scene

Key = tuple[Hashable, Hashable]
"""A group, within which there is one distribution, and an outcome."""

_SIDE, _CELLS, _PIXELS, _PAIRS = 3.5, 7, 140, 6


def _compared(
    sample: Sample, keys: Callable[[Scene], Iterable[Key]], distance: Callable[[np.ndarray, np.ndarray], np.ndarray]
) -> Figure:
    """The mean, over the groups that real rooms have, of the distances summed over each group's outcomes."""
    from scipy.sparse import coo_array

    columns, tables = dict[Key, int](), []
    for scenes in (sample.real, sample.scenes):
        cells = [
            (row, columns.setdefault(key, len(columns))) for row, scene in enumerate(scenes) for key in keys(scene)
        ]
        tables.append((len(scenes), np.array(cells, dtype=int).reshape(-1, 2).T))
    real, made = (
        coo_array((np.ones(cells.shape[1]), cells), (rows, len(columns) or 1)).T.tocsr() for rows, cells in tables
    )
    groups = dict[Hashable, int]()
    group = np.array([groups.setdefault(key[0], len(groups)) for key in columns] or [0])

    def of(own: np.ndarray, others: np.ndarray) -> float:
        counts = [table @ np.bincount(rows, minlength=table.shape[1]) for table, rows in ((real, others), (made, own))]
        totals = [np.bincount(group, each) for each in counts]
        p, q = (each / np.maximum(total, 1)[group] for each, total in zip(counts, totals, strict=True))
        each_group = np.bincount(group, distance(p, q))
        return each_group[totals[0] > 0].mean() if totals[0].any() else np.nan

    return Figure(of, (len(sample.scenes), len(sample.real)), min(len(sample.scenes), len(sample.real)), 200)


def _moved(p: np.ndarray, q: np.ndarray) -> np.ndarray:
    """The earth mover's distance where any two outcomes are one apart: the mass that must move."""
    return np.maximum(p - q, 0)


def category_kl(sample: Sample) -> Figure:
    return _compared(
        sample, lambda s: ((0, p.category) for p in s.objects), lambda p, q: p * np.log((p + 1e-6) / (q + 1e-6))
    )


def o1(sample: Sample) -> Figure:
    return _compared(sample, lambda scene: ((0, piece.category) for piece in scene.objects), _moved)


def o2(sample: Sample) -> Figure:
    return _compared(sample, lambda scene: ((scene.room.type, piece.category) for piece in scene.objects), _moved)


def o3(sample: Sample) -> Figure:
    return _compared(
        sample,
        lambda s: ((s.room.type, pair) for pair in combinations(sorted({p.category for p in s.objects}), 2)),
        _moved,
    )


def _offsets(scene: Scene) -> list[tuple[tuple[str, str], tuple[float, float]]]:
    """For each two pieces of different categories: the smaller's centre in the larger's frame, if near enough."""
    boxes, names = scene.boxes, np.array([piece.category for piece in scene.objects])
    local = bx.points_in_frame(boxes[:, None], boxes[:, :2])
    counted = (
        (bx.areas(boxes)[:, None] > bx.areas(boxes))
        & (names[:, None] != names)
        & (np.abs(local).max(axis=-1, initial=0) < _SIDE / 2)
    )
    return [((str(names[i]), str(names[j])), tuple(local[i, j])) for i, j in np.argwhere(counted)]


def _all_offsets(scenes: Sequence[Scene]) -> dict[int, list[tuple[tuple[str, str], tuple[float, float]]]]:
    return {id(scene): _offsets(scene) for scene in scenes}


def o4(sample: Sample) -> Figure:
    """Over the pairs of categories that are commonest in the real rooms."""
    offsets = sample.once(_all_offsets, sample.real) | sample.once(_all_offsets, sample.scenes)
    common = dict(Counter(pair for scene in sample.real for pair, _ in offsets[id(scene)]).most_common(_PAIRS))

    def keys(scene: Scene) -> Iterable[Key]:
        own = offsets[id(scene)]
        return ((pair, tuple(int((v / _SIDE + 0.5) * _CELLS) for v in place)) for pair, place in own if pair in common)

    pictures = {}
    for pair in common:
        x, y = np.reshape([place for s in sample.scenes for own, place in offsets[id(s)] if own == pair], (-1, 2)).T
        counts = np.histogram2d(-y, x, _PIXELS // 2, [(-_SIDE / 2, _SIDE / 2)] * 2)[0]
        grey = 255 - 255 * np.sqrt(counts / max(counts.max(), 1))
        pictures[" - ".join(pair)] = Image.fromarray(grey.astype(np.uint8).repeat(2, 0).repeat(2, 1))
    return replace(_compared(sample, keys, _moved), pictures=pictures)


def orientation(sample: Sample) -> Figure:
    yaws = [scene.boxes[:, bx.YAW] - room_frame(outline(scene.room.floor))[bx.YAW] for scene in sample.scenes]
    return ratio([np.sum(np.cos(2 * each) ** 2) for each in yaws], list(map(len, yaws)))
