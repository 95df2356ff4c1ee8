"""A metric, a data set adapter, a shape back end and an exporter."""

import csv
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np

from scenekit import Part, Room, Scene, SceneKitError, Shape
from scenekit.atomic import write_bytes
from scenekit.figures import Figure, Sample, ratio
from scenekit.hooks import DatasetSpec, ExporterSpec, MetricSpec, ShapeSpec, hookimpl

scenekit_hooks = 1


def covered(sample: Sample) -> Figure:
    """A `ratio` of totals by room gets a bootstrap interval."""
    footprints = [sum(piece.size[0] * piece.size[1] for piece in scene.objects) for scene in sample.scenes]
    return ratio(footprints, [scene.room.polygon.area for scene in sample.scenes])


@hookimpl
def register_metrics(register: Callable[[MetricSpec], None]) -> None:
    register(MetricSpec("covered", "Footprints over floor area.", "small_plugins:covered", better="real"))


def read_sizes(source: str) -> Iterator[Scene]:
    """Lines such as `bedroom,4,3.5`."""
    for number, row in enumerate(csv.reader(Path(source).read_text(encoding="utf-8-sig").splitlines()), 1):
        try:
            kind, width, depth = row[0], float(row[1]), float(row[2])
            room = Room(type=kind, floor=((0, 0), (width, 0), (width, depth), (0, depth)))
        except (ValueError, IndexError):
            raise SceneKitError(f"{source}: line {number} should be TYPE,WIDTH,DEPTH in metres") from None
        yield Scene(id=f"line-{number}", room=room)


@hookimpl
def register_datasets(register: Callable[[DatasetSpec], None]) -> None:
    register(DatasetSpec("sizes", "Rectangles.", "small_plugins:read_sizes", lambda source: source.endswith(".sizes")))


def blocks(scene: Scene, rng: np.random.Generator) -> Scene:
    """A part with no mesh is a box, and the root part is stretched to its piece."""
    part = Part(label="block", center=(0, 0, 0), size=(1, 1, 1), color=f"#{rng.bytes(3).hex()}")
    shape = Shape(backend="blocks", parts=part)
    return scene.changed(objects=tuple(p if p.shape else p.model_copy(update={"shape": shape}) for p in scene.objects))


@hookimpl
def register_shapes(register: Callable[[ShapeSpec], None]) -> None:
    register(ShapeSpec("blocks", "Coloured boxes.", "small_plugins:blocks"))


def write_list(scenes: Iterable[Scene], path: Path) -> None:
    """`write_bytes` makes the file appear whole or not at all."""
    write_bytes(path, "".join(f"{piece.category}\n" for scene in scenes for piece in scene.objects).encode())


@hookimpl
def register_exporters(register: Callable[[ExporterSpec], None]) -> None:
    register(ExporterSpec(".txt", "A category a line.", "small_plugins:write_list", many=True))
