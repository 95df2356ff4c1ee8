"""Training, generating and measuring for each entry, with all that is finished kept on disk."""

import json
import logging
import platform
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import numpy as np

from scenekit.atomic import UNFINISHED, plain_name, write_bytes
from scenekit.comparison.benches import Bench
from scenekit.comparison.entries import TASKS, Entry, can_do, given, outputs
from scenekit.comparison.formats import write_report
from scenekit.comparison.report import REAL, Report, Row, with_winners
from scenekit.documents import read_document
from scenekit.errors import SceneKitError, quoted, suggestion
from scenekit.evaluation import Measure, chosen_metrics, lacking, measured
from scenekit.export import save
from scenekit.figures import Sample
from scenekit.graphs import graph_of
from scenekit.hooks import MetricSpec
from scenekit.methods import Method, load_method, train
from scenekit.registry import plugins
from scenekit.runs import RECORD, Budget, read_run
from scenekit.scene import Scene
from scenekit.shapes import Backend, backend_of, resolved, with_shapes
from scenekit.sources import Source, load
from scenekit.splits import fingerprint
from scenekit.traces import read_traces
from scenekit.validation import validated

log = logging.getLogger(__name__)

_SETTINGS = "comparison.json"
_ROOMS = {"floor": 100, "graph": 20, "manipulation": 20, "reconstruction": 40}
"""Built-in test rooms."""
_ANSWERS = {"graph": 10, "manipulation": 4}
_LIBRARIES = ("scenekit", "torch", "numpy", "scikit-learn", "shapely")


def compare(
    methods: Sequence[str | Path] | None = None,
    data: Source | None = None,
    test: Source | None = None,
    *,
    task: str = "floor",
    minutes: float | None = None,
    steps: int | None = None,
    preset: str | None = None,
    seeds: int = 1,
    rooms: int | None = None,
    metrics: Sequence[str] | None = None,
    shapes: Backend = None,
    weights: Mapping[str, str] | None = None,
    device: str = "auto",
    out: str | Path | None = None,
    quiet: bool = False,
) -> Report:
    """Methods, run folders or files of scenes, side by side on the same test rooms, seeds and shapes.

    With `data`, each named method is trained on it for `minutes` or `steps`, once for each seed, and `test` defaults
    to a fifth of its houses. Without, shipped weights meet fresh built-in rooms. `rooms` limits the test rooms. The
    folder `out` gets the report in four formats and all finished work, which the same call takes up again. An entry
    that fails has the reason in its rows.
    """
    if task not in TASKS:
        raise SceneKitError(f"unknown task {quoted(task)}; {suggestion(task, TASKS)}")
    if minutes is not None and steps is not None:
        raise SceneKitError("give --minutes or --steps, not both")
    if data is None and (minutes, steps, preset) != (None, None, None):
        raise SceneKitError("--minutes, --steps and --preset are for training; give --data too, such as builtin:2000")
    if seeds < 1 or (rooms is not None and rooms < 1):
        raise SceneKitError("--seeds and --rooms must be at least 1")
    budget = validated(Budget, {"minutes": 10 if minutes is None and steps is None else minutes, "steps": steps}, "")
    able = [spec.name for spec in plugins().methods if can_do(spec.name, task) and (spec.weights or data is not None)]
    names = able if methods is None else methods
    entries, specs = list(dict.fromkeys(map(Entry.of, names))), chosen_metrics(metrics, weights)
    if not entries:
        raise SceneKitError("there is no method to compare; name some with --methods")
    if not metrics:
        specs = [spec for spec in plugins().metrics if _belongs(spec, task)]
    learned = np.concatenate([read_traces(entry.path) for entry in entries])
    bench = Bench.of(data, test, learned, rooms or (_ROOMS[task] if data is None and test is None else None))
    settings = {
        "task": task,
        "training_data": fingerprint(bench.train) if bench.train else None,
        "test_data": fingerprint(bench.test),
        "budget": budget.model_dump() if bench.train else None,
        "preset": (preset or "default") if bench.train else None,
    }
    folder = Path(out) if out is not None else Path("runs", "compare") if bench.train else None
    if folder:
        _claim(folder, settings)
    job = _Job(
        task,
        bench,
        specs,
        metrics or (),
        budget,
        preset,
        seeds,
        shapes and resolved(shapes),
        weights or {},
        device,
        folder,
        quiet,
    )
    rows = [row for entry in entries for row in job.rows(entry)]
    about = settings | {
        "training_rooms": len(bench.train),
        "test_rooms": len(bench.test),
        "test_rooms_left_out": bench.left_out,
        "seeds": list(range(seeds)),
        "shapes": shapes and str(shapes),
        "versions": {"python": platform.python_version()}
        | dict(sorted((d.name, d.version) for d in distributions() if (d.name or "").startswith(_LIBRARIES))),
    }
    report = Report(with_winners([*job.real_row(), *rows]), about)
    if folder:
        write_report(report, folder)
    return report


def _belongs(spec: MetricSpec, task: str) -> bool:
    """Whether a metric is in a task's table when none is named."""
    if task == "reconstruction":
        return "pairs" in spec.needs
    return not spec.slow and ("relations" in spec.needs) == (task != "floor")


def _claim(folder: Path, settings: dict[str, Any]) -> None:
    """A folder serves one comparison, so that no other's rooms are taken for finished work."""
    if (folder / _SETTINGS).exists():
        old = read_document(folder / _SETTINGS)
        if other := [
            key.replace("_", " ") for key in settings if not isinstance(old, dict) or old.get(key) != settings[key]
        ]:
            raise SceneKitError(
                f"{folder} holds a comparison with other {' and '.join(other)}; give --out a new folder"
            )
    elif folder.is_file() or any(not entry.match(UNFINISHED) for entry in folder.glob("*")):
        raise SceneKitError(f"{folder} already exists and holds no comparison; give --out a new folder")
    write_bytes(folder / _SETTINGS, json.dumps(settings, indent=1).encode())


@dataclass(frozen=True, eq=False)
class _Job:
    task: str
    bench: Bench
    specs: list[MetricSpec]
    named: Sequence[str]
    budget: Budget
    preset: str | None
    seeds: int
    shapes: Backend
    weights: Mapping[str, str]
    device: str
    folder: Path | None
    quiet: bool
    memory: dict[Any, Any] = field(default_factory=dict)

    def real_row(self) -> list[Row]:
        """The test rooms, measured against other real rooms."""
        if self.task in ("manipulation", "reconstruction"):
            return []
        test = self.bench.test
        if self.task == "graph":
            test = [scene.changed(relations=graph_of(scene, label=True).relations) for scene in test]
        if self.task == "floor" and not self.bench.others:
            return [Row(REAL, "", "half against half", self._measures([test[::2]], test[1::2]), examples=test)]
        return [Row(REAL, "", "", self._measures([test], self.bench.others), examples=test)]

    def rows(self, entry: Entry) -> list[Row]:
        rows, modes = [], ("",) if entry.is_scenes else ("alone", "refined")
        try:
            if entry.path and entry.is_scenes:
                scenes = load(entry.path)
                return [Row(entry.name, "", "unknown", self._measures([scenes], self.bench.test), examples=scenes)]
            methods = [self._method(entry, seed) for seed in range(self.seeds)]
            runs = [
                m.run.model_dump(mode="json", exclude={"vocabulary", "data"})
                | {"weights": m.network.checksum, "data": m.run.data.fingerprint}
                for m in methods
            ]
            for mode in modes[: 1 if methods[0].only_reconstructs else 2]:
                made, seconds = zip(
                    *(self._rooms(entry, each, seed, mode) for seed, each in enumerate(methods)), strict=True
                )
                measures = self._measures(made, self.bench.test) | {
                    "ms_a_room": Measure(1000 * float(np.mean(seconds)))
                }
                step = len(made[0]) // len(self.bench.test) or 1
                rows.append(
                    Row(
                        entry.name,
                        mode,
                        given(methods[0].run.method, self.task),
                        measures,
                        runs=runs,
                        examples=made[0][::step],
                    )
                )
        except Exception as error:  # a plugin may fail in any way, and the others must still finish
            log.debug("%s failed", entry.name, exc_info=True)
            reason = str(error) if isinstance(error, SceneKitError) else f"{type(error).__name__}: {error}"
            rows.append(Row(entry.name, modes[len(rows)] if rows else "", "", {}, error=reason))
        return rows

    def _method(self, entry: Entry, seed: int) -> Method:
        if entry.path or not self.bench.train:
            return load_method(entry.path or entry.name)
        assert self.folder
        if not can_do(entry.name, self.task):
            raise SceneKitError(f"the method {entry.name!r} cannot do the task {self.task!r}")
        folder = self.folder / "runs" / f"{plain_name(entry.name)}-seed-{seed}"
        done = read_run(folder).progress if (folder / RECORD).exists() else None
        if not done or done.best_step is None or self.budget.spent(done.steps, done.seconds) < 1:
            options = {"preset": self.preset, "seed": seed, "device": self.device, "resume": True, "quiet": self.quiet}
            train(entry.name, self.bench.train, out=folder, **self.budget.model_dump(), **options)  # type: ignore[arg-type]
        return load_method(folder)

    def _rooms(self, entry: Entry, method: Method, seed: int, mode: str) -> tuple[list[Scene], float]:
        name = f"{plain_name(entry.name)}-{method.network.checksum[:8]}-{mode}-seed-{seed}"
        kept = self.folder and self.folder / "rooms" / f"{name}.jsonl"
        if kept and kept.with_suffix(".seconds").exists() and kept.exists():
            return load(kept), float(kept.with_suffix(".seconds").read_text())
        made, seconds = outputs(method, self.task, self.bench.test, _ANSWERS.get(self.task, 1), seed, mode == "refined")
        if kept:
            save(made, kept)
            write_bytes(kept.with_suffix(".seconds"), repr(seconds).encode())
        return made, seconds

    def _shaped(self, scenes: Sequence[Scene]) -> list[Scene]:
        """Boxes alone, for the metrics to shape alike; or all by the one back end that the user named."""
        if self.task == "reconstruction":
            # A shape that no back end made is the data's own, or a whole room that a method decoded.
            own = [any(p.shape for p in scene.objects) and not backend_of(scene) for scene in scenes]
            return [s if keeps else with_shapes(s, self.shapes or "none") for s, keeps in zip(scenes, own, strict=True)]
        backend = self.shapes or ("retrieval" if any("shapes" in spec.needs for spec in self.specs) else "none")
        return [with_shapes(scene, backend) for scene in scenes]

    def _measures(self, runs: Sequence[Sequence[Scene]], real: Sequence[Scene]) -> dict[str, Measure]:
        base = Sample([], (), self.bench.train, 0, self.weights, self.memory)
        base = replace(base, real=base.once(self._shaped, real))
        samples = [replace(base, scenes=base.once(self._shaped, scenes)) for scenes in runs]
        return measured(
            samples, [spec for spec in self.specs if spec.name in self.named or not lacking(spec, samples[0])]
        )
