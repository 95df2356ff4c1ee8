"""Writing a file so that its name only ever holds a whole one."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from scenekit.errors import SceneKitError

UNFINISHED = ".*.partial"
"""The pattern of the files that a killed process may leave behind."""


@contextmanager
def writing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` if the block succeeds, and vanishes if it does not."""
    target = path.resolve()
    partial = target.with_name(UNFINISHED.replace("*", f"{target.name[:50]}.{os.getpid()}"))
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            partial.chmod(target.stat().st_mode)
        partial.replace(target)
    except OSError as error:
        raise SceneKitError(f"{path}: cannot be written: {error.strerror}") from None
    finally:
        with suppress(OSError):
            partial.unlink()


def write_bytes(path: Path, content: bytes) -> None:
    with writing(path) as file:
        file.write(content)


def plain_name(name: str) -> str:
    """A name as part of a file's: whatever it holds, it stays in its folder."""
    safe = re.sub(r"[^A-Za-z0-9_-]+", "_", name)[-60:]
    return safe if safe == name else f"{safe}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"


def own_file(folder: Path, name: str) -> Path:
    """A file that belongs to a stranger's folder: a link that leads out of it, or a pipe, is refused."""
    path = folder / name
    if path.resolve().parent != folder.resolve() or (path.exists() and not path.is_file()):
        raise SceneKitError(f"{path}: is not a plain file of its folder; if it is a link, copy the file in its place")
    return path
