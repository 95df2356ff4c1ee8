"""Showing training's progress on the terminal."""

import logging
from collections.abc import Mapping
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from scenekit.runs import Run

log = logging.getLogger(__name__)


class Display:
    """A bar, and a line for each validation so that a log file shows progress too."""

    def __init__(self, quiet: bool) -> None:
        self.console = Console(stderr=True, quiet=quiet, markup=False, highlight=False, soft_wrap=True)
        columns = (TextColumn("{task.description}"), BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
        self.bar = Progress(*columns, console=self.console, transient=True)
        self.task = self.bar.add_task("reading rooms", total=None)
        self.loss: float | None = None

    def __enter__(self) -> Self:
        if self.console.is_terminal:
            self.bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.bar.live.stop()

    def begin(self, run: Run, skipped: Mapping[str, int]) -> None:
        data, steps = run.data, run.progress.steps
        resumed = f", from step {steps}" if steps else ""
        self.console.print(f"Training on {data.training_rooms} scenes, validating on {data.validation_rooms}{resumed}")
        for cause, count in skipped.items():
            self.console.print(f"Skipped {count} with {cause}")

    def __call__(self, run: Run, loss: float, validation: dict[str, float] | None) -> None:
        progress = run.progress
        self.loss = loss if self.loss is None else self.loss + (loss - self.loss) * max(0.02, 1 / progress.steps)
        spent = min(run.budget.spent(progress.steps, progress.seconds), 1)
        self.bar.update(self.task, total=1, completed=spent, description=f"step {progress.steps}, loss {self.loss:.2f}")
        if validation is not None:
            best = "  best" if progress.best_step == progress.steps else ""
            total = sum(validation.values())
            self.console.print(
                f"{spent:4.0%}  step {progress.steps}  loss {self.loss:.2f}  validation {total:.2f}{best}"
            )
            log.debug(" ".join(f"{name} {value:.2f}" for name, value in validation.items()))
