"""From floors and graphs to furnished rooms."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import wraps
from pathlib import Path
from typing import ParamSpec

from scenekit.briefs import listed
from scenekit.bulk import Written, write_order
from scenekit.errors import SceneKitError
from scenekit.graphs import GraphSource
from scenekit.intake import Asks, jobs_for
from scenekit.methods import Method, default_for, require_layouts, run_folder
from scenekit.registry import plugins
from scenekit.runs import read_run
from scenekit.scene import Scene
from scenekit.shapes import Backend
from scenekit.sources import Source
from scenekit.streams import Maker, Order

P = ParamSpec("P")
_WITH_SHAPES = 128
"""The most rooms in a batch whose meshes a worker may have to hold."""


class Stream(Iterator[Scene]):
    """Rooms that are made only as they are taken."""

    def __init__(self, order: Order) -> None:
        self._order, self._rooms = order, order.rooms()

    def __next__(self) -> Scene:
        return next(self._rooms)

    @property
    def total(self) -> int | None:
        """How many rooms it holds in all, where that is known."""
        return None if self._order.groups is None or self._order.jobs.has_flats else len(self._order.own)

    def save(self, path: str | Path, watch: Callable[[Written], object] = lambda written: None) -> Written:
        """Write all the rooms as they come. After an interruption, the same call goes on where it stopped.

        A shard's file is `NAME-00001-of-00004.EXT`. `watch` is called after each room.
        """
        return write_order(self._order, Path(path).expanduser(), watch)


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
    batch_size: int | None = None,
    workers: int = 1,
    shard: tuple[int, int] = (0, 1),
) -> Stream:
    """`n` furnished rooms for each plan in `floor` or graph in `graph`, or for the room of each scene in `like`.

    `method` is a method's name, a run folder or a loaded method; None is the default method. A plan's locked pieces
    stay, while `like` shows the method nothing but the empty room, and the graph if it cannot work without one.
    `given` adds to that: `graph`, or `objects` for the categories with no relations. A room depends on `seed` and its
    position in the result alone. `best_of` draws that many for each room and keeps the best. `shapes` is a back
    end or a run. All input is checked first; `generate_stream` then yields the rooms a batch at a time, and `generate`
    lists them.

    `workers` processes draw batches. A `shard` of (I, N) keeps the I-th of N equal runs of the rooms, counted from 0.
    Neither changes any room. Plans from an iterator are checked only as they come.

    `want` lists pieces as `CATEGORY[:COUNT][=WxDxH]`, `without` categories to leave out, and `fullness` is 0 to 1.
    """
    if min(n, best_of, workers, 1 if batch_size is None else batch_size) < 1:
        raise SceneKitError("n, best_of, batch_size and workers must be at least 1")
    if not 0 <= shard[0] < shard[1]:
        raise SceneKitError(f"--shard {shard[0]}/{shard[1]}: shards count from 0, as in 0/4 to 3/4")
    # The record is enough to check the input against, so a mistake in it does not wait for torch.
    if method is None and (graph is not None or "graph" in given):
        method = default_for("graph")
    chosen = method if isinstance(method, Method) else run_folder(method)
    run = chosen.run if isinstance(chosen, Method) else read_run(chosen)
    require_layouts(run.method)
    jobs = jobs_for(run, floor, graph, like, given, Asks(room_type, listed(want), listed(without), fullness))
    if jobs.groups is None and shard[1] > 1:
        raise SceneKitError("shards need to know how many plans there are; give a list or a file, not an iterator")
    maker = Maker(chosen, device, seed, refine, best_of, shapes)
    if workers == 1:
        maker.load()
    usual = min(plugins().methods[run.method].batch_size, _WITH_SHAPES if shapes not in (None, "none") else 2**31)
    return Stream(Order(maker, jobs, n, batch_size or usual, workers, shard))


def _listed(stream: Callable[P, Iterator[Scene]]) -> Callable[P, list[Scene]]:
    @wraps(stream, assigned=("__module__", "__doc__"))
    def generate(*args: P.args, **options: P.kwargs) -> list[Scene]:
        return list(stream(*args, **options))

    return generate


generate = _listed(generate_stream)
"""`generate_stream`, with the same arguments, as a list."""
