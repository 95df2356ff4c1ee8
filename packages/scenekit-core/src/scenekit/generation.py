"""From floors and graphs to furnished rooms."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import wraps
from pathlib import Path
from typing import ParamSpec

from scenekit.briefs import listed
from scenekit.errors import SceneKitError
from scenekit.furnishing import BATCH, Furnisher
from scenekit.graphs import GraphSource
from scenekit.jobs import Asks, jobs_for, repeated
from scenekit.methods import Method, default_for, load_method, require_layouts, run_folder
from scenekit.runs import read_run
from scenekit.scene import Scene
from scenekit.shapes import Backend, ShapeBuilder
from scenekit.sources import Source

P = ParamSpec("P")


def generate_stream(
    method: str | Path | Method | None = None,
    *,
    floor: Source | None = None,
    graph: GraphSource | None = None,
    like: Source | None = None,
    given: Collection[str] = (),
    room_type: str | None = None,
    want: str | Iterable[str] = (),
    without: str | Iterable[str] = (),
    fullness: float | None = None,
    n: int = 1,
    seed: int = 0,
    refine: bool = True,
    best_of: int = 1,
    shapes: Backend = None,
    device: str = "cpu",
    batch_size: int = BATCH,
) -> Iterator[Scene]:
    """`n` furnished rooms for each plan in `floor` or graph in `graph`, or for the room of each scene in `like`.

    `method` is a method's name, a run folder or a loaded method; None is the default method. A plan's locked pieces
    stay, while `like` shows the method nothing but the empty room, and the graph if it cannot work without one.
    `given` adds to that: `graph`, or `objects` for the categories with no relations. A room depends on `seed` and its
    position in the result alone. `best_of` draws that many for each room and keeps the best. `shapes` is a back
    end or a run. All input is checked first; `generate_stream` then yields the rooms a batch at a time, and `generate`
    lists them.

    `want` lists pieces as `CATEGORY[:COUNT][=WxDxH]`, `without` categories to leave out, and `fullness` is 0 to 1.
    """
    if min(n, best_of, batch_size) < 1:
        raise SceneKitError("n, best_of and batch_size must be at least 1")
    # The record is enough to check the input against, so a mistake in it does not wait for torch.
    if method is None and (graph is not None or "graph" in given):
        method = default_for("graph")
    run = method.run if isinstance(method, Method) else read_run(run_folder(method))
    require_layouts(run.method)
    jobs = jobs_for(run, floor, graph, like, given, Asks(room_type, listed(want), listed(without), fullness))
    loaded = method if isinstance(method, Method) else load_method(method, device)
    furnisher, build = Furnisher(loaded, seed, refine, best_of), ShapeBuilder(shapes, loaded)

    return (build(scene, hints) for _, scene, hints in furnisher.in_batches(repeated(jobs, n), batch_size))


def _listed(stream: Callable[P, Iterator[Scene]]) -> Callable[P, list[Scene]]:
    @wraps(stream, assigned=("__module__", "__doc__"))
    def generate(*args: P.args, **options: P.kwargs) -> list[Scene]:
        return list(stream(*args, **options))

    return generate


generate = _listed(generate_stream)
