"""A comparison's result, and who wins."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from scenekit.evaluation import Measure
from scenekit.registry import plugins
from scenekit.scene import Scene

REAL = "real rooms"


@dataclass(frozen=True)
class Row:
    method: str
    mode: str
    """`alone` or `refined`; empty for real rooms and for a file of scenes."""
    given: str
    """What the method was told of each test room."""
    measures: dict[str, Measure]
    wins: tuple[str, ...] = ()
    error: str | None = None
    runs: Sequence[dict[str, Any]] = ()
    """For each seed: the config, the budget, the steps reached, and the hashes of the weights and of their data."""
    examples: Sequence[Scene] = field(default=(), repr=False)

    @property
    def label(self) -> str:
        return f"{self.method} {self.mode}".strip()

    def cell(self, column: str, interval: bool = True) -> str:
        measure = self.measures.get(column)
        if measure is None or measure.value is None:
            return "" if measure is None else "missing"
        digits = 1 if abs(measure.value) >= 20 else 2 if abs(measure.value) >= 2 else 3
        spread = (
            f" [{measure.low:.{digits}f}, {measure.high:.{digits}f}]" if interval and measure.low is not None else ""
        )
        return f"{measure.value:.{digits}f}{spread}"


@dataclass(frozen=True)
class Report:
    rows: list[Row]
    about: dict[str, Any]
    """The task, the data's fingerprints and counts, the seeds and the versions."""

    @property
    def failed(self) -> bool:
        return any(row.error for row in self.rows)

    @property
    def columns(self) -> list[str]:
        """A metric that is missing in one row and has parts in others is shown by its parts."""
        names = dict.fromkeys(
            name for row in sorted(self.rows, key=lambda row: row.method == REAL) for name in row.measures
        )
        return [name for name in names if "." in name or not any(other.startswith(f"{name}.") for other in names)]

    @property
    def notes(self) -> list[str]:
        notes = [f"{self.about['test_rooms']} test rooms. Intervals are 95%, by bootstrap over rooms and seeds."]
        notes += [f"Left out: {n} test rooms that {cause}." for cause, n in self.about["test_rooms_left_out"].items()]
        notes.append("A winner is marked only where its interval is clear of all others with the same mode and input.")
        if any(row.given == "graph" for row in self.rows):
            notes.append(
                "A method given a graph is told the real furniture and its relations; one given a floor is not."
            )
        missing = (
            f"{name} is missing: {m.missing}."
            for r in self.rows
            if r.method != REAL
            for name, m in r.measures.items()
            if m.missing
        )
        return notes + list(dict.fromkeys(missing))


def better(column: str) -> str:
    spec = plugins().metrics.specs.get(column.partition(".")[0])
    return spec.better if spec else "lower"


def _badness(measure: Measure | None, way: str, real: Measure | None) -> tuple[float, float] | None:
    if not measure or measure.low is None or measure.high is None:
        return None
    if way != "real":
        return (measure.low, measure.high) if way == "lower" else (-measure.high, -measure.low)
    if not real or real.value is None:
        return None
    low, high = measure.low - real.value, measure.high - real.value
    return max(low, -high, 0), max(high, -low)


def with_winners(rows: Sequence[Row]) -> list[Row]:
    real, marked = next((row.measures for row in rows if row.method == REAL), {}), []
    for row in rows:
        rivals = [r for r in rows if r is not row and r.measures and (r.mode, r.given) == (row.mode, row.given)]
        wins = []
        for column in row.measures if rivals and row.method != REAL else ():
            own, *others = (
                _badness(each.measures.get(column), better(column), real.get(column)) for each in (row, *rivals)
            )
            wins += [column] * bool(own and all(other and own[1] < other[0] for other in others))
        marked.append(replace(row, wins=tuple(wins)))
    return marked
