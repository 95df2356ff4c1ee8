"""From floors to furnished rooms."""

from collections.abc import Callable, Iterator
from functools import wraps
from itertools import islice, starmap
from pathlib import Path
from typing import ParamSpec

from scenekit.errors import SceneKitError
from scenekit.furnishing import Furnisher, typed
from scenekit.methods import Method, load_method, require_layouts, run_folder
from scenekit.runs import read_run
from scenekit.scene import Scene
from scenekit.shapes import Backend, ShapeBuilder
from scenekit.sources import Source, load, place_of

P = ParamSpec("P")


def generate_stream(
    method: str | Path | Method | None = None,
    *,
    floor: Source | None = None,
    like: Source | None = None,
    room_type: str | None = None,
    n: int = 1,
    seed: int = 0,
    refine: bool = True,
    best_of: int = 1,
    shapes: Backend = None,
    device: str = "cpu",
    batch_size: int = 128,
) -> Iterator[Scene]:
    """`n` furnished rooms for each plan in `floor`, or for the room of each scene in `like`.

    `method` is a method's name, a run folder or a loaded method; None is the default method. A plan's locked pieces
    stay, while `like` shows the method nothing but the empty room. A room depends on `seed` and its position in the
    result alone. `best_of` draws that many for each room and keeps the best. `shapes` is a back end or a run.
    All input is checked first; `generate_stream` then yields the rooms a batch at a time, and `generate` lists them.
    """
    source = like if floor is None else floor
    if source is None or (floor is not None and like is not None):
        raise SceneKitError("give either --floor (a size such as 4x3.5, or a plan file) or --like (scenes)")
    if min(n, best_of, batch_size) < 1:
        raise SceneKitError("n, best_of and batch_size must be at least 1")
    scenes = load(source)
    # The record is enough to check the plans against, so a mistake in them does not wait for torch.
    run = method.run if isinstance(method, Method) else read_run(run_folder(method))
    require_layouts(run.method)
    vocabulary = run.vocabulary
    plans = [
        typed(_plan(scene, keep_locked=like is None), vocabulary, room_type, place_of(source, scene, len(scenes) > 1))
        for scene in scenes
    ]
    loaded = method if isinstance(method, Method) else load_method(method, device)
    furnisher, build = Furnisher(loaded, seed, refine, best_of), ShapeBuilder(shapes, loaded)

    def rooms() -> Iterator[Scene]:
        jobs = enumerate(plan.changed(id=f"{plan.id}-{k + 1}") if n > 1 else plan for plan in plans for k in range(n))
        while batch := list(islice(jobs, batch_size)):
            yield from starmap(build, furnisher.furnish(batch))

    return rooms()


def _listed(stream: Callable[P, Iterator[Scene]]) -> Callable[P, list[Scene]]:
    @wraps(stream, assigned=("__module__", "__doc__"))
    def generate(*args: P.args, **options: P.kwargs) -> list[Scene]:
        return list(stream(*args, **options))

    return generate


generate = _listed(generate_stream)


def _plan(scene: Scene, keep_locked: bool) -> Scene:
    """All that a method may see of a scene."""
    kept = tuple(piece for piece in scene.objects if piece.locked and keep_locked)
    notes = ('the plan\'s pieces are replaced, except those with "locked": true',)
    replaced = keep_locked and len(kept) < len(scene.objects)
    return Scene(id=scene.id, room=scene.room, objects=kept, notes=notes * replaced).with_meshes(scene.meshes)
