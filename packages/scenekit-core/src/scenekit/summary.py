"""What a data set holds."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from scenekit.datasets.tally import collecting
from scenekit.errors import SceneKitError
from scenekit.export.sheet import ROOMS, write_sheet
from scenekit.refinement.space import Space, faults
from scenekit.refinement.walkways import Walkways
from scenekit.scene import Scene
from scenekit.sources import Source, load
from scenekit.traits import trait_table
from scenekit.vocabulary import UNTYPED, traits_of


def data_info(source: Source = "builtin", *, sheet: str | Path | None = None, **options: Any) -> dict[str, Any]:
    """Counts of rooms, types, categories and openings, the floors' areas, and the shares valid and reachable.

    `sheet` gets a picture of 24 of the rooms, and `options` are `load`'s.
    """
    if sheet and Path(sheet).suffix.lower() != ".png":
        raise SceneKitError(f"{sheet}: a sheet is a .png")
    with collecting() as skipped:
        scenes = load(source, **options)
    if sheet:
        write_sheet(scenes[:: max(len(scenes) // ROOMS, 1)][:ROOMS], Path(sheet))
    areas = [scene.room.polygon.area for scene in scenes]
    categories = Counter(piece.category for scene in scenes for piece in scene.objects)
    openings = Counter(opening.kind for scene in scenes for opening in scene.room.openings)
    return {
        "rooms": len(scenes),
        "objects": categories.total(),
        "objects_per_room": round(categories.total() / len(scenes), 2),
        "doors": openings["door"],
        "windows": openings["window"],
        "area": dict(
            zip(("least", "median", "most"), np.percentile(areas, [0, 50, 100]).round(1).tolist(), strict=True)
        ),
        "metrics": {"valid": valid_share(scenes), "reachable": reached_share(scenes)},
        "skipped": dict(skipped.most_common()),
        "room_types": dict(Counter(scene.room.type or UNTYPED for scene in scenes).most_common()),
        "categories": dict(categories.most_common()),
    }


def _furnished(scenes: Sequence[Scene]) -> Iterator[tuple[Space, np.ndarray, np.ndarray]]:
    traits = traits_of(scenes)
    for scene in scenes:
        if scene.objects and scene.room.walls:
            yield Space.of(scene.room), scene.boxes, trait_table(traits[piece.category] for piece in scene.objects)


def _share(cases: Sequence[bool]) -> float | None:
    return round(float(np.mean(cases)), 3) if cases else None


def valid_share(scenes: Sequence[Scene]) -> float | None:
    """Of the furnished rooms, those in which refinement finds nothing misplaced or colliding."""
    return _share([not any(each.any() for each in faults(*room)) for room in _furnished(scenes)])


def reached_share(scenes: Sequence[Scene]) -> float | None:
    """Of the pieces that people use, those that the walkable area reaches."""
    ways = (Walkways(*room) for room in _furnished(scenes))
    return _share([not blocked for each in ways for blocked in each.blocked()[0][each.used]])
