"""A run folder's record: all that is needed, beside the weights, to rebuild the network and to go on training."""

from pathlib import Path
from typing import Any

from pydantic import Field

from scenekit.atomic import own_file, write_bytes
from scenekit.documents import read_document
from scenekit.errors import SceneKitError
from scenekit.validation import Model, validated
from scenekit.vocabulary import Vocabulary

FORMAT = 1
RECORD, WEIGHTS, CHECKPOINT = "run.json", "weights.safetensors", "checkpoint.safetensors"
TRACES = "traces.safetensors"


class Budget(Model):
    """How long to train in all, across resumptions. One of the two is set."""

    minutes: float | None = Field(default=None, gt=0)
    steps: int | None = Field(default=None, gt=0)

    def spent(self, steps: int, seconds: float) -> float:
        """The share that is used up."""
        return steps / self.steps if self.steps else seconds / 60 / (self.minutes or 1)


class Data(Model):
    source: str | None
    """None where the scenes were handed over in Python."""
    validation_source: str | None
    fingerprint: str
    training_rooms: int
    validation_rooms: int
    skipped_rooms: int


class Progress(Model):
    steps: int = 0
    seconds: float = 0.0
    best_step: int | None = None
    best_score: float | None = None


class Run(Model):
    scenekit_run: int = FORMAT
    """The format's version."""
    method: str
    preset: str
    config: dict[str, Any]
    seed: int
    budget: Budget
    data: Data
    progress: Progress = Progress()
    vocabulary: Vocabulary

    def write(self, folder: Path) -> None:
        write_bytes(folder / RECORD, self.model_dump_json(indent=1).encode() + b"\n")


def damaged(folder: Path, cause: object) -> SceneKitError:
    return SceneKitError(f"the run folder {folder} is damaged: {cause}; restore it from a copy, or train again")


def read_run(folder: Path) -> Run:
    if not (folder / RECORD).is_file():
        raise SceneKitError(f"{folder} is not a run folder, or is damaged: it has no {RECORD}")
    try:
        data = read_document(own_file(folder, RECORD))
        version = data.get("scenekit_run") if isinstance(data, dict) else None
        if not isinstance(version, int) or version <= FORMAT:
            return validated(Run, data, str(folder / RECORD))
    except SceneKitError as error:
        raise damaged(folder, error) from None
    raise SceneKitError(f"{folder} is a run of format {version}, and this release reads {FORMAT}; upgrade scenekit")
