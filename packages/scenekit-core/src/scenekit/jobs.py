"""The rooms that are to be furnished, and all that a method may see of each."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import count, groupby

from scenekit.layout import Brief
from scenekit.scene import Graph, Relation, Scene

_MOST_KEPT = 5000


@dataclass(frozen=True)
class Job:
    """One room to furnish."""

    index: int
    """Its position in the output, which seeds it."""
    plan: Scene
    """Its pieces never move."""
    graph: Graph | None = None
    floorless: bool = False
    """The plan's floor is only a stand-in: the room is to fit round the furniture."""
    before: Scene | None = None
    sizes: Mapping[str, tuple[float, float, float]] = field(default_factory=dict)
    brief: Brief = field(default_factory=Brief)
    stays_empty: bool = False
    option: int | None = None
    """For a flat's room: which of the flat's options it is in."""
    group: int = 0
    """The position in the output of its flat, or of itself if it is in none."""
    source: Scene | None = None
    """The scene that it was made from, for the caller's use."""

    @property
    def new_relations(self) -> tuple[Relation, ...]:
        old = set(self.before.relations) if self.before else None
        return tuple(r for r in self.graph.relations if r not in old) if self.graph and old is not None else ()


class Jobs:
    """Jobs that have all been checked and counted. Many are not kept, but made again when they are needed."""

    def __init__(self, make: Callable[[], Iterator[Job]], once: bool = False) -> None:
        """With `once`, they can be made only once, so nothing is known of them in advance."""
        self._make, self.has_flats, self.digest = make, False, ""
        self.groups: int | None = None
        self._kept: list[Job] | None = None
        if once:
            return
        digest, self.groups, self._kept = hashlib.sha256(), 0, []
        for group in _grouped(make()):
            self.groups, self.has_flats = self.groups + 1, self.has_flats or len(group) > 1
            self._kept = self._kept if self._kept is not None and len(self._kept) < _MOST_KEPT else None
            for job in group:
                brief, graph = job.brief, job.graph and job.graph.model_dump_json()
                digest.update(
                    repr(
                        (
                            job.plan.model_dump_json(),
                            graph,
                            brief.wanted,
                            sorted(brief.without),
                            brief.fullness,
                            brief.more,
                        )
                    ).encode()
                )
                if self._kept is not None:
                    self._kept.append(job)
        self.digest = digest.hexdigest()

    def __iter__(self) -> Iterator[Job]:
        return self._make() if self._kept is None else iter(self._kept)


def _grouped(jobs: Iterable[Job]) -> Iterator[list[Job]]:
    return ([job for _, job in some] for _, some in groupby(enumerate(jobs), lambda each: each[1].plan.flat or each[0]))


def repeated(jobs: Iterable[Job], n: int) -> Iterator[Job]:
    """Each job `n` times, numbered in order. A flat's rooms stay together."""
    indices = count()
    for number, (k, group) in enumerate((k, group) for group in _grouped(jobs) for k in range(n)):
        for job in group:
            flat = job.plan.flat
            names = {"id": f"{job.plan.id}-{k + 1}", "flat": flat and f"{flat}-{k + 1}"} if n > 1 else {}
            yield replace(
                job, index=next(indices), group=number, plan=job.plan.changed(**names), option=k if flat else None
            )
