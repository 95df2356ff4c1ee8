"""Writing scenes in the format that a file's extension names."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from scenekit.errors import SceneKitError
from scenekit.export.previews import piece_preview, room_preview
from scenekit.flats import flats
from scenekit.hooks import ExporterSpec
from scenekit.registry import plugins, require_plugin_for
from scenekit.scene import Scene
from scenekit.shapes import with_shapes

__all__ = ["exporter_for", "piece_preview", "room_preview", "save"]


def exporter_for(path: str | Path) -> ExporterSpec:
    exporters, path = plugins().exporters, Path(path)
    if path.suffix.lower() not in exporters.specs or path.is_dir():
        require_plugin_for(str(path))
        raise SceneKitError(f"{path}: the output must be a file that ends in one of {', '.join(exporters.specs)}")
    return exporters[path.suffix.lower()]


def numbered(path: Path, number: int) -> Path:
    return path.with_stem(f"{path.stem}-{number:03}")


def save(scenes: Scene | Iterable[Scene], path: str | Path, *, strip: bool = False) -> list[Path]:
    """Write one scene or many, and return the files. Each file appears whole or not at all.

    Many scenes in a format that holds one go to `NAME-001.EXT`, `NAME-002.EXT` and so on. Where the format needs
    shapes, pieces that have none get procedural ones. With `strip`, the rooms go side by side in one PNG.
    """
    path, spec = Path(path).expanduser(), exporter_for(path)
    write = plugins().exporters.load(spec.name)
    if strip:
        from scenekit.export.sequences import write_strip

        if spec.name != ".png":
            raise SceneKitError(f"{path}: a strip is a .png")
        write, spec = write_strip, replace(spec, many=True)
    rooms = iter([scenes] if isinstance(scenes, Scene) else scenes)
    if spec.needs_shapes:
        rooms = map(with_shapes, rooms)
    groups = flats(rooms) if spec.flats else ([scene] for scene in rooms)
    first = list(islice(groups, 2))
    if not first:
        raise SceneKitError(f"{path}: there are no scenes to write")
    if spec.many or len(first) == 1:
        write(chain.from_iterable(chain(first, groups)), path)
        return [path]
    paths = []
    for number, group in enumerate(chain(first, groups), start=1):
        paths.append(numbered(path, number))
        write(group, paths[-1])
    return paths
