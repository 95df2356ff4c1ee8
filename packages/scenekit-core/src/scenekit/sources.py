"""Scenes from anything that a user may name: a file, a folder, a typed floor, or an adapter's source."""

from collections.abc import Iterable, Iterator
from os import PathLike, fspath

from scenekit.registry import plugins
from scenekit.room import Room
from scenekit.scene import Scene

Source = str | PathLike[str] | Room | Scene | Iterable[Scene]


def stream(source: Source) -> Iterator[Scene]:
    if isinstance(source, Room):
        return iter([Scene(room=source)])
    if isinstance(source, Scene):
        return iter([source])
    if not isinstance(source, str | PathLike):
        return iter(source)
    datasets = plugins().datasets
    adapter = next(spec for spec in reversed(list(datasets)) if spec.recognises(fspath(source)))
    return iter(datasets.load(adapter.name)(fspath(source)))


def load(source: Source) -> list[Scene]:
    """Read and check every scene of a file, a folder, `builtin:COUNT`, or a floor such as `4x3.5`."""
    return list(stream(source))


def place_of(source: Source, scene: Scene, many: bool = False) -> str:
    """How a message about a scene starts."""
    named = f"{source}: " if isinstance(source, str | PathLike) else ""
    return named + (f"{scene.id}: " if many or not named else "")
