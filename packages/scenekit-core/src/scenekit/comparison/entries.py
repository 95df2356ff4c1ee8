"""One entry of a comparison: a method to train, a finished run, or a file of scenes; and what it makes of a task."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from scenekit.applications import edit_at_random, reconstruct
from scenekit.errors import SceneKitError
from scenekit.generation import generate
from scenekit.graphs import graph_of, is_the_floor
from scenekit.methods import Method
from scenekit.registry import plugins
from scenekit.scene import Scene

TASKS = ("floor", "graph", "manipulation", "reconstruction")
_ABILITY = {"floor": "floor", "graph": "graph", "manipulation": "manipulate", "reconstruction": "reconstruct"}


def can_do(method: str, task: str) -> bool:
    spec = plugins().methods[method]
    return bool(spec.takes) if task == "floor" else _ABILITY[task] in (*spec.takes, *spec.can)


@dataclass(frozen=True)
class Entry:
    name: str
    """As the user gave it."""
    path: Path | None
    """None for a method's name."""

    @classmethod
    def of(cls, name: str | Path) -> "Entry":
        if isinstance(name, str) and (name in plugins().methods.specs or not (Path(name).exists() or "/" in name)):
            return cls(plugins().methods[name].name, None)
        if not Path(name).exists():
            raise SceneKitError(f"{name}: no such run folder or file of scenes")
        return cls(str(name), Path(name))

    @property
    def is_scenes(self) -> bool:
        return self.path is not None and self.path.is_file()


def given(method: str, task: str) -> str:
    """What a method is told of each test room."""
    spec = plugins().methods[method]
    if task in ("manipulation", "reconstruction"):
        return "the room" + " and an edit" * (task == "manipulation")
    return "graph" if task == "graph" or spec.needs_graph else "floor"


def known_part(scene: Scene, method: Method) -> Scene:
    """A test room with its graph, without the pieces whose category the weights never saw."""
    vocabulary = method.vocabulary
    pieces = tuple(p for p in scene.objects if p.category in vocabulary.categories or is_the_floor(p, vocabulary))
    ids, relations = {piece.id for piece in pieces}, graph_of(scene, label=True).relations
    return scene.changed(objects=pieces, relations=tuple(r for r in relations if ids.issuperset(r[::2])))


def outputs(
    method: Method, task: str, test: Sequence[Scene], n: int, seed: int, refine: bool
) -> tuple[list[Scene], float]:
    """The method's rooms, and the processor's seconds for each."""
    if not can_do(method.run.method, task):
        raise SceneKitError(f"the method {method.run.method!r} cannot do the task {task!r}")
    told = given(method.run.method, task) != "floor" and not method.only_reconstructs
    rooms = [part for scene in test if (part := known_part(scene, method)).objects] if told else test
    started = time.process_time()
    if task == "reconstruction":
        made = reconstruct(rooms, method, refine=refine, room_code_only=True)
    elif task == "manipulation":
        made = [
            s
            for kind in ("change", "addition")
            for s in edit_at_random(rooms, kind, method, n=n, seed=seed, refine=refine)
        ]
    else:
        made = generate(method, like=rooms, given=["graph"] * (task == "graph"), n=n, seed=seed, refine=refine)
    return made, (time.process_time() - started) / len(made)
