"""Reading a data set entry by entry, so that a bad one is counted and never stops the rest."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import TypeVar

from scenekit.errors import SceneKitError
from scenekit.scene import Scene
from scenekit.workers import pool

log = logging.getLogger(__name__)
Entry = TypeVar("Entry")
Reader = Callable[[Entry, Counter[str]], Scene | list[Scene]]

_WORTH_WORKERS = 24
_collected: ContextVar[Counter[str] | None] = ContextVar("collected", default=None)


class Unusable(SceneKitError):
    """An entry that is skipped for a cause worth counting on its own."""

    def __init__(self, cause: str, message: str) -> None:
        super().__init__(message)
        self.cause = cause


@contextmanager
def collecting() -> Iterator[Counter[str]]:
    """What adapters skip or mend meanwhile is counted here, and not logged."""
    token = _collected.set(counts := Counter[str]())
    try:
        yield counts
    finally:
        _collected.reset(token)


def _attempt(read: Reader[Entry], noun: str, entry: Entry) -> tuple[list[Scene], Counter[str], str]:
    skipped = Counter[str]()
    try:
        found = read(entry, skipped)
    except Exception as error:  # a stranger's entry can be wrong in any way
        skipped[error.cause if isinstance(error, Unusable) else f"{noun}s that cannot be read"] += 1
        return (
            [],
            skipped,
            str(error)
            if isinstance(error, SceneKitError)
            else f"{getattr(entry, 'name', 'the last')} is not a whole {noun}",
        )
    return [found] if isinstance(found, Scene) else found, skipped, ""


def read_all(
    source: str,
    entries: Iterable[Entry],
    read: Reader[Entry],
    noun: str = "shape",
    parallel: bool = False,
    keep: Callable[[Scene], str | None] | None = None,
) -> Iterator[Scene]:
    """Each entry that can be read, in order. What cannot is counted by cause, and reported at the end.

    With `parallel`, many entries are read on all cores. `keep` names the cause for which to skip a scene, if any.
    """
    attempt, entries = partial(_attempt, read, noun), list(entries)
    results: Iterable[tuple[list[Scene], Counter[str], str]] = map(attempt, entries)
    if parallel and len(entries) >= _WORTH_WORKERS:
        from joblib import delayed

        results = pool(-1)(map(delayed(attempt), entries))
    skipped, count, last = Counter[str](), 0, ""
    for scenes, causes, error in results:
        skipped, last = skipped + causes, error or last
        for scene in scenes:
            if cause := keep and keep(scene):
                skipped[cause] += 1
                continue
            count += 1
            yield scene
    listed = ", ".join(f"{cause}: {n}" for cause, n in skipped.items())
    if not count:
        raise SceneKitError(f"{source}: holds no {noun} that can be read: {last or listed or 'it is empty'}")
    if (collected := _collected.get()) is not None:
        collected += skipped
    elif skipped:
        log.warning("%s: read %d scenes, and skipped or mended %s", source, count, listed)
