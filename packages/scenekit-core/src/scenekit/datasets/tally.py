"""Reading a data set entry by entry, so that a bad one is counted and never stops the rest."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from scenekit.errors import SceneKitError
from scenekit.scene import Scene

log = logging.getLogger(__name__)
Entry = TypeVar("Entry")


class Unusable(SceneKitError):
    """An entry that is skipped for a cause worth counting on its own."""

    def __init__(self, cause: str, message: str) -> None:
        super().__init__(message)
        self.cause = cause


def read_all(
    source: str, entries: Iterable[Entry], read: Callable[[Entry, Counter[str]], Scene], noun: str = "shape"
) -> Iterator[Scene]:
    """Each entry that can be read. What cannot is counted by cause, and reported at the end."""
    skipped, count, last = Counter[str](), 0, ""
    for entry in entries:
        try:
            scene = read(entry, skipped)
        except (SceneKitError, ValueError, KeyError, TypeError, IndexError, AttributeError) as error:
            skipped[error.cause if isinstance(error, Unusable) else f"{noun}s that cannot be read"] += 1
            name = getattr(entry, "name", "the last")
            last = f": {error}" if isinstance(error, SceneKitError) else f": {name} is not a whole {noun}"
            continue
        count += 1
        yield scene
    if not count:
        raise SceneKitError(f"{source}: holds no {noun} that can be read{last}")
    if skipped := +skipped:
        causes = ", ".join(f"{cause}: {n}" for cause, n in skipped.items())
        log.warning("%s: read %d %ss, and skipped %s", source, count, noun, causes)
