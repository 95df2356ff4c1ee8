"""What is open, and its history. It lives in the server, so a page that closes takes nothing with it."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

import scenekit
from scenekit import Method, Scene, SceneKitError
from scenekit.hooks import MethodSpec
from scenekit.registry import install_command
from scenekit.sources import Source
from scenekit_studio.files import free_path

_UNDOS = 200


@dataclass(frozen=True)
class State:
    scenes: tuple[Scene, ...]
    index: int = 0
    options: tuple[Scene, ...] = ()
    """Rooms to step through in the current one's place."""
    option: int = 0
    beside: Scene | None = None

    @property
    def scene(self) -> Scene:
        return self.scenes[self.index]

    @property
    def shown(self) -> list[int]:
        """The current room's position, and those of the other rooms of its flat."""
        flat = self.scene.flat
        return [k for k, scene in enumerate(self.scenes) if scene.flat == flat] if flat else [self.index]

    def with_scene(self, scene: Scene, index: int | None = None) -> "State":
        """The room keeps its id and its place in the flat."""
        index = self.index if index is None else index
        scene = scene.changed(id=self.scenes[index].id, flat=self.scenes[index].flat)
        options = _replaced(self.options, self.option, scene) if self.options and index == self.index else self.options
        return replace(self, scenes=_replaced(self.scenes, index, scene), options=options)

    def with_options(self, options: Sequence[Scene], option: int = 0) -> "State":
        return replace(self, options=tuple(options), option=option).with_scene(options[option])


def _replaced(scenes: tuple[Scene, ...], index: int, scene: Scene) -> tuple[Scene, ...]:
    return (*scenes[:index], scene, *scenes[index + 1 :])


class Workspace:
    def __init__(
        self, scenes: Source | None, runs: Sequence[str | Path], shapes: Sequence[str | Path], out: str | Path | None
    ) -> None:
        registry = scenekit.plugins()
        if out and Path(out).suffix.lower() not in (".json", ".jsonl"):
            raise SceneKitError(f"{out}: Save writes a .json or a .jsonl; other formats are downloads")
        self.method, self.seeds = cache(scenekit.load_method), count(1)
        self.methods: dict[str, MethodSpec] = {str(run): self._spec_of(self.method(str(run))) for run in runs}
        ranked = sorted(registry.methods, key=lambda spec: (not spec.weights, -spec.priority))
        self.methods |= {spec.name: spec for spec in ranked if spec.takes}
        self.backends = [*map(str, shapes), *registry.shapes.specs]
        self.backend = self.backends[0]
        loaded = [scenekit.demo_room()] if scenes is None else scenekit.load(scenes)
        if not loaded:
            raise SceneKitError("there are no scenes to show")
        self.state = self._saved = self._shaped(State(tuple(loaded)))
        self._past, self._future, self._edited = deque[State](maxlen=_UNDOS), list[State](), False
        self._stem = f"{Path(scenes).stem}-edited" if isinstance(scenes, str | Path) else "room"
        self._out, self._own = Path(out).absolute() if out else None, dict[str, Path]()

    @staticmethod
    def _spec_of(method: Method) -> MethodSpec:
        method.using()
        return scenekit.plugins().methods[method.run.method]

    def require(self, name: str) -> Method:
        if name not in self.methods:
            raise SceneKitError(f"no method is installed; run {install_command()}")
        if not self.is_ready(name):
            raise SceneKitError(f"{name} ships no weights; train it, and start again with scenekit view --method RUN")
        return self.method(name)

    def is_ready(self, name: str) -> bool:
        """Whether it is a run folder, or ships weights."""
        return name in self.methods and bool(self.methods[name].weights or name != self.methods[name].name)

    def able(self, ability: str, first: str | None = None) -> str | None:
        """A method that is ready to use, and takes or can do something; `first`, if that one does."""
        names = [
            name for name, spec in self.methods.items() if ability in (*spec.takes, *spec.can) and self.is_ready(name)
        ]
        return first if first in names else next(iter(names), None)

    @property
    def scene(self) -> Scene:
        return self.state.scene

    @property
    def unsaved(self) -> bool:
        return self._edited and self.state.scenes is not self._saved.scenes

    def _shaped(self, state: State) -> State:
        for index in state.shown:
            scene = state.scenes[index]
            if not all(piece.shape for piece in scene.objects):
                backend = None if any(piece.shape for piece in scene.objects) else self.backend
                state = state.with_scene(scenekit.with_shapes(scene, backend), index)
        return state

    def commit(self, change: State | Scene) -> None:
        """A step that can be undone."""
        state = self._shaped(change if isinstance(change, State) else self.state.with_scene(change))
        self._past.append(self.state)
        self.state, self._future, self._edited = state, [], True

    def go_to(self, index: int) -> None:
        if index != self.state.index:
            self.state = self._shaped(State(self.state.scenes, index))

    def choose(self, option: int) -> None:
        self.state = self._shaped(self.state.with_options(self.state.options, option))

    def undo(self) -> None:
        if self._past:
            self._future.append(self.state)
            self.state = self._past.pop()

    def redo(self) -> None:
        if self._future:
            self._past.append(self.state)
            self.state = self._future.pop()

    def furnished(self, name: str, rooms: Sequence[Scene], with_graph: bool = False, **asks: Any) -> list[Scene]:
        """New furniture round the locked pieces."""
        method = self.require(name)
        plans = [room.changed(objects=tuple(p for p in room.objects if p.locked), relations=()) for room in rooms]
        graph = scenekit.graph_of(rooms[0], label=True) if with_graph or self.methods[name].needs_graph else None
        # Other back ends' shapes can wait until a room is shown.
        shapes = self.backend if method.shapes == self.backend else None
        return scenekit.generate(method, floor=plans, graph=graph, seed=next(self.seeds), shapes=shapes, **asks)

    def save(self) -> list[Path]:
        """All the rooms. Unless the user named the file, it is one that did not exist when it was first written."""
        suffix = ".json" if len(self.state.shown) == len(self.state.scenes) else ".jsonl"
        paths = scenekit.save(
            self.state.scenes, self._out or self._own.setdefault(suffix, free_path(self._stem, suffix))
        )
        self._saved, self._edited = self.state, False
        return paths
