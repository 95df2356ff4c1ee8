"""Telling whether a room occurs in other data, under any name and in any pose."""

import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import safetensors.numpy
from jaxtyping import Float
from safetensors import SafetensorError

from scenekit.atomic import own_file, write_bytes
from scenekit.runs import TRACES, damaged
from scenekit.scene import Scene

_SAME, _NUMBERS = 0.02, 12

Traces = Float[np.ndarray, "rooms 12"]


def traces_of(scenes: Iterable[Scene]) -> Traces:
    """For each furnished room, what stays when it is renamed, reordered, moved, turned or mirrored."""
    rows = []
    for scene in scenes:
        if scene.objects:
            boxes, floor = scene.boxes, scene.room.polygon
            names = zlib.crc32(" ".join(sorted(piece.category for piece in scene.objects)).encode()) % 2**24
            lengths = np.column_stack([np.hypot(*(boxes[:, :2] - floor.centroid.coords[0]).T), boxes[:, 3:6]])
            sizes = (floor.area**0.5, floor.length / 4, lengths[:, 0].min())
            rows.append((names, *sizes, *lengths.mean(axis=0), *lengths.max(axis=0)))
    return np.array(rows, np.float32).reshape(-1, _NUMBERS)


def unseen(scenes: Sequence[Scene], known: Traces) -> list[Scene]:
    """The furnished rooms that have none of the `known` traces."""
    from scipy.spatial import KDTree

    scenes = [scene for scene in scenes if scene.objects]
    if not (len(known) and scenes):
        return scenes
    distances = KDTree(known).query(traces_of(scenes), p=np.inf, distance_upper_bound=_SAME)[0]
    return [scene for scene, distance in zip(scenes, distances, strict=True) if distance > _SAME]


def write_traces(folder: Path, scenes: Iterable[Scene]) -> None:
    write_bytes(folder / TRACES, safetensors.numpy.save({"traces": traces_of(scenes)}))


def read_traces(folder: Path | None) -> Traces:
    """Of the rooms that a run learned from; none, where it keeps none."""
    if folder is None or not (folder / TRACES).is_file():
        return traces_of(())
    try:
        return np.nan_to_num(safetensors.numpy.load_file(own_file(folder, TRACES))["traces"].reshape(-1, _NUMBERS))
    except (SafetensorError, KeyError, ValueError, TypeError):
        raise damaged(folder, f"{TRACES} cannot be read") from None
