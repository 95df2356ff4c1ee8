"""Whether rooms can be lived in: inside the walls, apart, walkable, and with free doors."""

from collections.abc import Sequence

import numpy as np
import shapely

from scenekit.figures import Figure, Sample, ratio
from scenekit.geometry import boxes as bx
from scenekit.refinement.space import Space, collisions, overlaps
from scenekit.refinement.walkways import Walkways, in_the_way
from scenekit.scene import Scene
from scenekit.traits import trait_table
from scenekit.vocabulary import traits_of

TOLERANCE = 0.02
_FIELDS = ("pieces", "outside", "colliding", "used", "reached", "free", "connected", "doors", "clear")


def _counts(scenes: Sequence[Scene]) -> dict[str, np.ndarray]:
    known, rows = traits_of(scenes), []
    for scene in scenes:
        space, boxes, traits = Space.of(scene.room), scene.boxes, trait_table(known[p.category] for p in scene.objects)
        shrunk = boxes.copy()
        shrunk[:, bx.WIDTH : bx.HEIGHT] = np.maximum(boxes[:, bx.WIDTH : bx.HEIGHT] - 2 * TOLERANCE, 1e-3)
        outside = ~shapely.covers(space.floor.buffer(1e-4), bx.footprints(shrunk))
        deep = (collisions(boxes[:, None], traits[:, None], boxes, traits) > TOLERANCE) & ~np.eye(
            len(boxes), dtype=bool
        )
        colliding = (deep & (bx.height_overlaps(boxes[:, None], boxes) > TOLERANCE)).any(axis=1)
        ways = Walkways(space, boxes, traits)
        clear = overlaps(space.doors[:, None], boxes[in_the_way(boxes)]).max(axis=1, initial=0) <= TOLERANCE
        reached = ways.used & ~ways.blocked()[0]
        pieces = (len(boxes), outside.sum(), colliding.sum(), ways.used.sum(), reached.sum())
        rows.append((*pieces, (free := shapely.area(ways.free())).sum(), free[0], len(clear), clear.sum()))
    return dict(zip(_FIELDS, np.array(rows, dtype=float).T, strict=True))


def _share(sample: Sample, part: str, whole: str) -> Figure:
    counts = sample.once(_counts, sample.scenes)
    return ratio(counts[part], counts[whole])


def objects(sample: Sample) -> Figure:
    return ratio([len(scene.objects) for scene in sample.scenes])


def out_of_bounds(sample: Sample) -> Figure:
    return _share(sample, "outside", "pieces")


def colliding(sample: Sample) -> Figure:
    return _share(sample, "colliding", "pieces")


def valid(sample: Sample) -> Figure:
    counts = sample.once(_counts, sample.scenes)
    return ratio((counts["pieces"] > 0) & (counts["outside"] + counts["colliding"] == 0))


def reachable(sample: Sample) -> Figure:
    return _share(sample, "reached", "used")


def walkable(sample: Sample) -> Figure:
    counts = sample.once(_counts, sample.scenes)
    return ratio(counts["connected"] / np.maximum(counts["free"], 1e-9))


def doors_clear(sample: Sample) -> Figure:
    return _share(sample, "clear", "doors")
