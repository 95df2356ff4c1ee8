"""Writing very many rooms, so that an interruption loses only the batch in hand."""

import glob
import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from scenekit.atomic import UNFINISHED
from scenekit.errors import SceneKitError
from scenekit.export import exporter_for, numbered, save
from scenekit.scene import Scene
from scenekit.scene_files import json_lines
from scenekit.streams import Batch, Maker, Order

_MOST_NOTES = 8


@dataclass
class Written:
    """What has been written so far."""

    files: list[Path] = field(default_factory=list)
    rooms: int = 0
    pieces: int = 0
    notes: list[tuple[str, str]] = field(default_factory=list)
    """The first few, each with its room's id."""
    more_notes: int = 0
    resumed: int = 0
    """Rooms that an interrupted run had finished."""

    def count(self, name: str, pieces: int, notes: tuple[str, ...]) -> None:
        self.rooms, self.pieces, spare = self.rooms + 1, self.pieces + pieces, _MOST_NOTES - len(self.notes)
        self.notes += [(name, note) for note in notes[:spare]]
        self.more_notes += len(notes[spare:])


Watcher = Callable[[Written], object]


def save_counted(scenes: Iterator[Scene], path: str | Path, watch: Watcher, strip: bool = False) -> Written:
    written = Written()

    def counted(scene: Scene) -> Scene:
        written.count(scene.id, len(scene.objects), scene.notes)
        watch(written)
        return scene

    written.files = save(map(counted, scenes), path, strip=strip)
    return written


def write_order(order: Order, path: Path, watch: Watcher) -> Written:
    """A hidden journal beside `path` gets a line for each finished room. For `.jsonl`, it becomes the file."""
    spec, (index, count) = exporter_for(path), order.shard
    if not order.own:
        return Written()
    whole = path.with_stem(f"{path.stem}-{index:05}-of-{count:05}") if count > 1 else path
    if (
        order.groups in (None, 1)
        or (spec.many and spec.name != ".jsonl")
        or (order.jobs.has_flats and not (spec.flats or spec.many))
    ):
        return save_counted(order.rooms(), whole, watch)
    written, target = Written(), whole.resolve()
    journal = target.with_name(UNFINISHED.replace("*", f"{target.name[-100:]}.{order.digest}"))
    with _opened(journal, whole) as file:
        batches = _after_finished(order.batches(), file, written, None if spec.many else path)
        written.resumed = written.rooms
        for done in order.worked(
            partial(_lines if spec.many else _files, whole.absolute() if spec.many else path.absolute()), batches
        ):
            for line in done:
                file.write(line)
                _count(written, line)
                watch(written)
            file.flush()
            os.fsync(file.fileno())
        file.close()
        if spec.many:
            with suppress(FileNotFoundError):
                journal.chmod(target.stat().st_mode)
            journal.replace(target)
        for old in target.parent.glob(UNFINISHED.replace("*", f"{glob.escape(target.name[-100:])}.*")):
            old.unlink(missing_ok=True)
    written.files = [whole] if spec.many else [numbered(path, number + 1) for number in order.own]
    _sweep(path, order.own if not spec.many else range(0))
    return written


def _lines(path: Path, batch: Batch, maker: Maker) -> Iterator[bytes]:
    return json_lines((room for _, rooms in batch.rooms(maker) for room in rooms), path)


def _files(path: Path, batch: Batch, maker: Maker) -> Iterator[bytes]:
    for number, rooms in batch.rooms(maker):
        save(rooms, numbered(path, number + 1))
        for room in rooms:
            yield json.dumps({"id": room.id, "objects": [0] * len(room.objects), "notes": room.notes}).encode() + b"\n"


def _count(written: Written, line: bytes) -> None:
    room = json.loads(line)
    written.count(room["id"], len(room["objects"]), tuple(room.get("notes", ())))


def _after_finished(batches: Iterator[Batch], file: BinaryIO, written: Written, path: Path | None) -> Iterator[Batch]:
    """The batches that are still to do. The journal is cut back to the last one that is whole."""
    file.seek(0)
    for batch in batches:
        start, lines = file.tell(), [file.readline() for _ in range(batch.size)]
        lost = path and not all(numbered(path, number + 1).exists() for number in batch.own)
        if lost or not all(line.endswith(b"}\n") and b"\0" not in line for line in lines):
            file.seek(start)
            file.truncate()
            return chain([batch], batches)
        for line in lines:
            _count(written, line)
    return batches


@contextmanager
def _opened(journal: Path, path: Path) -> Iterator[BinaryIO]:
    from filelock import FileLock, Timeout

    lock = journal.with_name(f".{path.name[-100:]}.lock")
    try:
        journal.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(lock, timeout=0):
            try:
                with journal.open("a+b") as file:
                    yield file
            finally:
                with suppress(OSError):
                    if not journal.stat().st_size:
                        journal.unlink()
                with suppress(OSError):
                    lock.unlink()
    except Timeout:
        raise SceneKitError(f"{path} is being written by another process") from None
    except OSError as error:
        raise SceneKitError(
            f"{path}: cannot be written: {error.strerror}; the same command goes on from here"
        ) from None


def _sweep(path: Path, own: range) -> None:
    """Remove what a killed process left of this shard's numbered files."""
    for left in path.parent.glob(UNFINISHED) if own else ():
        found = re.match(rf"\.{re.escape(path.stem)}-(\d+){re.escape(path.suffix)}\.", left.name)
        if found and int(found[1]) - 1 in own:
            left.unlink(missing_ok=True)
