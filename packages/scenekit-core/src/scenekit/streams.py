"""Rooms as they are asked for, a batch at a time, in this process or in several."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from importlib.metadata import version
from itertools import chain, groupby, repeat
from pathlib import Path
from typing import TypeVar

from scenekit.furnishing import Furnisher
from scenekit.jobs import Job, Jobs, repeated
from scenekit.methods import Method, load_method
from scenekit.registry import plugins
from scenekit.runs import WEIGHTS
from scenekit.scene import Scene
from scenekit.shapes import Backend, ShapeBuilder
from scenekit.workers import pool

T = TypeVar("T")


@dataclass(frozen=True)
class Maker:
    """All that turns jobs into rooms. What it has not loaded yet, it loads when it is first used."""

    method: Method | Path
    device: str
    seed: int
    refine: bool
    best_of: int
    shapes: Backend

    @cached_property
    def tools(self) -> tuple[Furnisher, ShapeBuilder]:
        method = self.method if isinstance(self.method, Method) else load_method(self.method, self.device)
        return Furnisher(method, self.seed, self.refine, self.best_of), ShapeBuilder(self.shapes, method)

    def load(self) -> None:
        """Now, so that damaged weights or an unknown back end are reported before any room is taken."""
        self.tools  # noqa: B018

    def portable(self) -> "Maker":
        """With folders in the place of networks, for another process, which may have another working directory."""
        shapes = self.shapes.folder if isinstance(self.shapes, Method) else self.shapes
        if isinstance(shapes, str | Path) and shapes not in plugins().shapes.specs and Path(shapes).exists():
            shapes = Path(shapes).resolve()
        method = self.method.folder if isinstance(self.method, Method) else self.method
        return replace(self, method=method.resolve(), shapes=shapes)


@dataclass(frozen=True)
class Batch:
    """Jobs that are drawn together, in groups: a flat's rooms, or one room."""

    groups: list[list[Job]]
    first: int
    """The first group's position among all."""
    own: range
    """The positions that this shard keeps. The others are drawn too, so that no shard changes a room's rounding."""

    @property
    def size(self) -> int:
        return sum(len(self.groups[number - self.first]) for number in self.own)

    def rooms(self, maker: Maker) -> Iterator[tuple[int, list[Scene]]]:
        (furnisher, build), jobs = maker.tools, list(chain.from_iterable(self.groups))
        made = furnisher.in_batches(jobs, len(jobs))
        for number, group in enumerate(self.groups, self.first):
            some = [next(made) for _ in group]
            if number in self.own:
                yield number, [build(scene, hints) for _, scene, hints in some]


@dataclass(frozen=True)
class Order:
    """What was asked for, checked."""

    maker: Maker
    jobs: Jobs
    n: int
    batch_size: int
    workers: int
    shard: tuple[int, int]

    @property
    def groups(self) -> int | None:
        """In all shards. None while the plans come from an iterator."""
        return None if self.jobs.groups is None else self.n * self.jobs.groups

    @property
    def own(self) -> range:
        (index, count), groups = self.shard, 2**62 if self.groups is None else self.groups
        return range(groups * index // count, groups * (index + 1) // count)

    @cached_property
    def digest(self) -> str:
        """The same for two orders that give the same rooms."""
        maker = self.maker.portable()
        weights = [
            hashlib.sha256(path.read_bytes()).hexdigest()
            for each in (maker.method, maker.shapes)
            if isinstance(each, Path) and (path := each / WEIGHTS).is_file()
        ]
        facts = (version("scenekit-core"), weights, self.jobs.digest, self.n, self.batch_size, self.shard)
        return hashlib.sha256(repr((*facts, replace(maker, method=Path()))).encode()).hexdigest()[:12]

    def batches(self) -> Iterator[Batch]:
        """Those that hold any of this shard's rooms. A long order starts small, so that its first rooms come soon."""
        is_long = self.groups is None or self.groups > 4 * self.batch_size
        sizes = chain((min(size, self.batch_size) for size in (32, 128, 256) if is_long), repeat(self.batch_size))
        groups = (list(group) for _, group in groupby(repeated(self.jobs, self.n), lambda job: job.group))
        first, own = 0, self.own
        for size in sizes:
            some, rooms = [], 0
            while rooms < size and (group := next(groups, None)):
                some.append(group)
                rooms += len(group)
            if not some or first >= own.stop:
                return
            if kept := range(max(first, own.start), min(first + len(some), own.stop)):
                yield Batch(some, first, kept)
            first += len(some)

    def worked(self, work: Callable[[Batch, Maker], Iterable[T]], batches: Iterable[Batch]) -> Iterator[Iterable[T]]:
        """`work` on each batch, in order. Workers take a few batches at a time, and so never run far ahead."""
        if self.workers == 1:
            yield from (work(batch, self.maker) for batch in batches)
            return
        from joblib import delayed

        maker, waiting = self.maker.portable(), iter(batches)
        with pool(self.workers, batch_size=1) as parallel:
            while some := [batch for _, batch in zip(range(8 * self.workers), waiting, strict=False)]:
                yield from parallel(delayed(_in_worker)(work, batch, maker, self.digest) for batch in some)

    def rooms(self) -> Iterator[Scene]:
        return (room for done in self.worked(Batch.rooms, self.batches()) for _, rooms in done for room in rooms)


def _in_worker(work: Callable[[Batch, Maker], Iterable[T]], batch: Batch, maker: Maker, digest: str) -> list[T]:
    return list(work(batch, _kept(maker, digest)))


@lru_cache(1)
def _kept(maker: Maker, digest: str) -> Maker:
    """The first of equal makers, which has loaded its networks."""
    return maker
