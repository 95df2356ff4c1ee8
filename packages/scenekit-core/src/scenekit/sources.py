"""Scenes from anything that a user may name: a file, a folder, a typed floor, or an adapter's source."""

from collections.abc import Iterable, Iterator
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from scenekit.errors import SceneKitError
from scenekit.hooks import DatasetSpec
from scenekit.registry import plugins, require_plugin_for
from scenekit.room import Room
from scenekit.scene import Scene

Source = str | PathLike[str] | Room | Scene | Iterable[Scene]


def adapter_for(source: str) -> DatasetSpec:
    spec = next(spec for spec in reversed(list(plugins().datasets)) if spec.recognises(source))
    if spec.name == "scenes":
        require_plugin_for(source)
    return spec


def stream(source: Source, *, format: str | None = None, **options: Any) -> Iterator[Scene]:
    """As `load`, a scene at a time."""
    if isinstance(source, Room):
        return iter([Scene(room=source)])
    if isinstance(source, Scene):
        return iter([source])
    if not isinstance(source, str | PathLike):
        return iter(source)
    name = str(Path(source).expanduser()) if fspath(source).startswith("~/") else fspath(source)
    datasets, options = plugins().datasets, {key: value for key, value in options.items() if value not in (None, False)}
    adapter = datasets[format] if format else adapter_for(name)
    if strange := [key for key in options if key not in adapter.options]:
        raise SceneKitError(f"{name}: --{strange[0].replace('_', '-')} does not apply to the format {adapter.name!r}")
    found = datasets.load(adapter.name)(name, **options)
    if adapter.is_library:
        from scenekit.retrieval import as_scenes

        return as_scenes(name, found)
    return iter(found)


def load(source: Source, *, format: str | None = None, **options: Any) -> list[Scene]:
    """Read and check every scene of a file, a folder, `builtin:COUNT`, or a floor such as `4x3.5`.

    The `format` is recognised if it is left out. `options` are the adapter's, such as `units`, `room` or `models`.
    """
    return list(stream(source, format=format, **options))


def place_of(source: Source, scene: Scene, many: bool = False) -> str:
    """How a message about a scene starts."""
    named = f"{source}: " if isinstance(source, str | PathLike) else ""
    return named + (f"{scene.id}: " if many or not named else "")
