"""From a user's arguments to a trainer: settings, data, and a run folder that is safe to write in."""

import os
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout

from scenekit.atomic import UNFINISHED
from scenekit.errors import SceneKitError, quoted, suggestion
from scenekit.registry import plugins
from scenekit.runs import CHECKPOINT, RECORD, WEIGHTS, Budget, Data, Progress, Run, read_run
from scenekit.scene import Scene
from scenekit.sources import Source, load
from scenekit.splits import fingerprint, split_by_house
from scenekit.traces import write_traces
from scenekit.training.data import Batches
from scenekit.training.loop import Trainer
from scenekit.training.network import Network, device_named, torch_threads
from scenekit.training.progress import Display
from scenekit.training.team import joined
from scenekit.validation import overridden, validated

DEFAULT_MINUTES = 10.0
_LOCK = ".lock"


def launch(
    method: str,
    folder: Path,
    data: Source | None,
    val: Source | None,
    budget: Budget | None,
    preset: str | None,
    settings: Mapping[str, Any],
    seed: int | None,
    device: str,
    threads: int,
    resume: bool,
    quiet: bool,
) -> Run:
    """The work of `scenekit.train`. An argument that is None takes the resumed run's value, or else its default."""
    started = time.monotonic()
    kind: type[Network] = plugins().network(method)
    place = device_named(device)
    old = _earlier_run(folder, resume)
    if old:
        _require_same(folder, old.model_dump(), {"method": method, "preset": preset, "seed": seed})
        preset, seed, budget = old.preset, old.seed, budget or old.budget
        data, val = old.data.source if data is None else data, old.data.validation_source if val is None else val
        if data is None:
            raise SceneKitError(f"{folder} was trained on scenes given in Python; give the same data again")
    preset, seed, budget = preset or "default", seed or 0, budget or Budget(minutes=DEFAULT_MINUTES)
    if preset not in kind.presets:
        raise SceneKitError(f"unknown preset {quoted(preset)}; {suggestion(preset, kind.presets)}")
    config = validated(kind.config_type, overridden(old.config if old else kind.presets[preset], settings), "settings")
    if old:
        _require_same(folder, old.config, config.model_dump(mode="json"))
    else:
        config = kind.settled(config)
    data = kind.builtin_data(budget) if data is None else data

    with (
        joined(place) as team,
        Display(quiet or not team.leads) as display,
        _seeded_torch(place, seed),
        torch_threads(threads),
    ):
        scenes, held = load(data), [] if val is None else load(val)
        if not any(scene.objects for scene in scenes):
            raise SceneKitError(f"{_named(data) or 'the data'}: no room has any objects, so there is nothing to learn")
        network = kind(
            config, old.vocabulary if old else kind.vocabulary_of([s for s in scenes if s.objects], config)
        ).to(place)
        identity = fingerprint(scenes, held)
        if old and old.data.fingerprint != identity:
            raise SceneKitError(f"{folder} was trained on other data; give the same data, or train into a new folder")
        network.begin()
        skipped: Counter[str] = Counter()
        training = _usable(network, scenes, skipped, "training")
        if val is None:
            training, validation = split_by_house(training, config.validation_share, seed)
        else:
            validation = _usable(network, held, skipped, "validation")
        network.survey(training)
        run = Run(
            method=method,
            preset=preset,
            config=config.model_dump(mode="json"),
            seed=seed,
            budget=budget,
            data=Data(
                source=_named(data),
                validation_source=_named(val),
                fingerprint=identity,
                training_rooms=len(training),
                validation_rooms=len(validation),
                skipped_rooms=skipped.total(),
            ),
            progress=Progress(),
            vocabulary=network.vocabulary,
        )
        team.require_same(int(identity[:12], 16), "the processes read different data; give each machine the same")
        with _sole_use(folder) if team.leads else nullcontext():
            if team.leads:
                _earlier_run(folder, resume)
            trainer = Trainer(network, run, folder, team)
            if team.leads:
                trainer.run.write(folder)
                write_traces(folder, [*training, *validation] if val is None else training)
            display.begin(trainer.run, skipped)
            return trainer.train(Batches(network, training, seed), Batches(network, validation, seed), display, started)


def _earlier_run(folder: Path, resume: bool) -> Run | None:
    if folder.exists() and not folder.is_dir():
        raise SceneKitError(f"{folder} is a file; give --out a new folder")
    if all(entry.name == _LOCK or entry.match(UNFINISHED) for entry in folder.glob("*")):
        return None
    if not resume:
        remedy = "add --resume to go on with it, or " if (folder / RECORD).exists() else ""
        raise SceneKitError(f"{folder} already exists and is not empty; {remedy}give --out a new folder")
    run = read_run(folder)
    if run.progress.steps and (folder / WEIGHTS).exists() and not (folder / CHECKPOINT).exists():
        raise SceneKitError(f"{folder} has no {CHECKPOINT} to resume from; give --out a new folder")
    return run


def _require_same(folder: Path, old: Mapping[str, Any], given: Mapping[str, Any]) -> None:
    for key, value in given.items():
        if value is not None and old.get(key, value) != value:
            raise SceneKitError(f"{folder} was trained with {key} {old[key]!r}, so it cannot resume with {value!r}")


def _named(source: Source | None) -> str | None:
    """A source as it can be found again from another working directory."""
    if not isinstance(source, str | os.PathLike):
        return None
    return str(Path(source).resolve()) if Path(source).exists() else os.fspath(source)


def _usable(network: Network, scenes: Sequence[Scene], skipped: Counter[str], purpose: str) -> list[Scene]:
    kept, causes = [], Counter[str]()
    for scene in scenes:
        try:
            if not scene.objects:
                raise SceneKitError("no objects")
            if any(piece.category not in network.vocabulary.categories for piece in scene.objects):
                raise SceneKitError("a category that no training room has")
            network.vocabulary.type_index(scene.room.type)
            network.check(scene)
            kept.append(scene)
        except SceneKitError as error:
            causes[str(error)] += 1
    if not kept:
        raise SceneKitError(f"no {purpose} room can be used: {'; '.join(causes) or 'none was given'}")
    skipped.update(causes)
    return kept


@contextmanager
def _seeded_torch(device: torch.device, seed: int) -> Iterator[None]:
    """Seed torch, and leave its generators as the caller had them."""
    with torch.random.fork_rng(devices=range(torch.cuda.device_count()) if device.type == "cuda" else []):
        torch.default_generator.manual_seed(seed % 2**64)
        yield


@contextmanager
def _sole_use(folder: Path) -> Iterator[None]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        held = FileLock(folder / _LOCK).acquire(timeout=0)
    except Timeout:
        raise SceneKitError(f"{folder} is being trained by another process") from None
    except OSError as error:
        raise SceneKitError(f"{folder}: cannot be written: {error.strerror}") from None
    with held:
        for leftover in folder.glob(UNFINISHED):
            leftover.unlink()
        yield
