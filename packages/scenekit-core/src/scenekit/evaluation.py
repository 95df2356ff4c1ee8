"""Running the registered metrics on a set of rooms."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from scenekit.atomic import plain_name, writing
from scenekit.errors import SceneKitError, quoted, suggestion
from scenekit.figures import Figure, Missing, Sample
from scenekit.hooks import MetricSpec
from scenekit.layout import seeded
from scenekit.registry import install_command, plugins
from scenekit.sources import Source, load


@dataclass(frozen=True)
class Measure:
    """A figure with its 95% bootstrap interval; or, in `missing`, why there is none."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    samples: int = 0
    missing: str | None = None
    pictures: Mapping[str, Any] = field(default_factory=dict, repr=False)

    def as_data(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "pictures"}


def evaluate(
    scenes: Source,
    real: Source | None = None,
    *,
    train: Source | None = None,
    metrics: Sequence[str] | None = None,
    weights: Mapping[str, str] | None = None,
    seed: int = 0,
) -> dict[str, Measure]:
    """Each metric of `scenes`, by name. One with several figures gives them as `NAME.PART`.

    Without `metrics`: all that are quick and apply to these scenes; `all` adds the slow ones. `real` are the rooms to
    compare with, and `train` those that the method learned from. `weights` gives learned metrics folders, by name.
    """
    chosen = chosen_metrics(metrics, weights)
    generated, others, learned = ([] if each is None else load(each) for each in (scenes, real, train))
    sample = Sample(generated, others, learned, seed, weights or {})
    if not sample.scenes:
        raise SceneKitError("there are no scenes to evaluate")
    return measured([sample], (spec for spec in chosen if spec.name in (metrics or ()) or not lacking(spec, sample)))


def write_pictures(measures: Mapping[str, Measure], folder: str | Path) -> None:
    for name, measure in measures.items():
        for title, picture in measure.pictures.items():
            with writing(Path(folder, f"{plain_name(f'{name}-{title}'.replace(' ', '_'))}.png")) as file:
                picture.save(file, "PNG")


def chosen_metrics(names: Sequence[str] | None, weights: Mapping[str, str] | None) -> list[MetricSpec]:
    shelf = plugins().metrics
    known = {spec.weights_name for spec in shelf if spec.weights_name}
    for name in weights or ():
        if name not in known:
            raise SceneKitError(f"--weights: no metric reads {quoted(name)}; {suggestion(name, known)}")
    if not shelf.specs:
        raise SceneKitError(f"no metric is installed{shelf.broken_hint}; run {install_command('metrics')}")
    if not names or "all" in names:
        return [spec for spec in shelf if names or not spec.slow]
    return [shelf[name] for name in names]


def lacking(spec: MetricSpec, sample: Sample) -> str | None:
    scenes = sample.scenes
    wants = {
        "real": (sample.real, "needs real rooms; give --real"),
        "train": (sample.train, "needs the training rooms; give --train"),
        "relations": (any(scene.relations for scene in scenes), "needs scenes with relations"),
        "walls": (all(scene.room.walls for scene in scenes), "needs rooms whose outline is known"),
        "doors": (any(o.kind == "door" for scene in scenes for o in scene.room.openings), "needs rooms with doors"),
        "shapes": (any(p.shape for scene in scenes for p in scene.objects), "needs shapes; generate with --shapes"),
        "pairs": ([s.id for s in scenes] == [s.id for s in sample.real], "needs the same rooms as --real, in order"),
    }
    return next((wants[need][1] for need in spec.needs if not wants[need][0]), None)


def measured(samples: Sequence[Sample], specs: Iterable[MetricSpec]) -> dict[str, Measure]:
    """Several samples are runs of one method: their figures are averaged, and the interval covers their differences."""
    results = {}
    for spec in specs:
        try:
            runs = [_figures(spec, sample) for sample in samples]
        except Missing as reason:
            results[spec.name] = Measure(missing=str(reason))
            continue
        for name in runs[0]:
            measure = _measure([run[name] for run in runs if name in run], spec.least, samples[0].seed)
            results[name] = replace(measure, pictures=runs[0][name].pictures)
    return results


def _figures(spec: MetricSpec, sample: Sample) -> dict[str, Figure]:
    if reason := lacking(spec, sample):
        raise Missing(reason)
    if "real" in spec.needs and (rooms := min(len(sample.scenes), len(sample.real))) < spec.least:
        raise Missing(f"needs {spec.least} rooms on each side, and has {rooms}")
    found = plugins().metrics.load(spec.name)(sample)
    if not isinstance(found, Mapping):
        found = {"": found}
    return {
        ".".join(filter(None, (spec.name, part))): (
            figure if isinstance(figure, Figure) else Figure(lambda value=figure: value, (), len(sample.scenes), 0)
        )
        for part, figure in found.items()
    }


def _measure(figures: Sequence[Figure], least: int, seed: int) -> Measure:
    samples = min(figure.samples for figure in figures)
    if samples < least:
        return Measure(samples=samples, missing=f"needs {least} sample{'s' * (least > 1)}, and has {samples}")
    value, rng = float(np.mean([figure.value for figure in figures])), seeded(seed)
    if not np.isfinite(value):
        return Measure(samples=samples, missing="has no cases in these rooms")
    runs = rng.integers(len(figures), size=(figures[0].redraws, len(figures)))
    redrawn = np.array([np.mean([figures[k].redrawn(rng) for k in each]) for each in runs])
    if not len(redrawn := redrawn[np.isfinite(redrawn)]):
        return Measure(value, samples=samples)
    # Redrawing biases a distance between sets upward, so the spread is taken about the redraws' own middle.
    low, middle, high = np.percentile(redrawn, [2.5, 50, 97.5]).tolist()
    shift = value - middle if len(figures[0].sizes) > 1 else 0
    least_possible = 0 if min(value, redrawn.min()) >= 0 else -np.inf
    return Measure(value, min(max(low + shift, least_possible), value), max(high + shift, value), samples)
