"""What a method supplies: a model, a loss and a sampler. The loop, checkpoints, devices and seeds are core's."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, TypeVar

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from scenekit.errors import SceneKitError
from scenekit.layout import Edits, Layout, Request
from scenekit.room import Room
from scenekit.runs import Budget
from scenekit.scene import Scene
from scenekit.shape_vocabulary import ShapeVocabulary
from scenekit.validation import Model
from scenekit.vocabulary import Vocabulary

if TYPE_CHECKING:
    from scenekit.refinement import Guard


class Settings(Model):
    """The loop's settings. A method's config adds its own."""

    batch_size: int = Field(default=32, ge=1, le=65536)
    learning_rate: float = Field(default=2e-3, gt=0)
    weight_decay: float = Field(default=0.3, ge=0)
    schedule: Literal["cosine", "stepped"] = "cosine"
    """`cosine` warms up and then falls over the budget; `stepped` is times 0.9 every `decay_steps`."""
    decay_steps: int = Field(default=2000, ge=1)
    averaging: float = Field(default=0.995, ge=0, lt=1)
    """The decay of the weights' running average, which is validated and kept. 0 keeps the weights themselves."""
    variants: int = Field(default=1, ge=1, le=64)
    """How many different examples `prepare` may make of one scene."""
    splits: int = Field(default=1, ge=1, le=4096)
    """A batch is worked out in so many parts, and in at least one for each process."""
    validation_share: float = Field(default=0.1, gt=0, lt=1)
    """The share of houses held out when no validation data is given."""


Config = TypeVar("Config", bound=Settings)
Example = TypeVar("Example")


class Network(nn.Module, ABC, Generic[Config, Example]):
    """Anything that the loop can train."""

    config_type: ClassVar[type[Settings]] = Settings
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {"default": {}}
    """For each preset, the settings that differ from the config's defaults."""

    shape_backend: str | None = None
    """For a method that makes shapes as well: the back end that they belong to."""

    def __init__(self, config: Config, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.config, self.vocabulary = config, vocabulary
        self.checksum = ""
        """Of the weights' file, once it has been loaded from one."""

    @classmethod
    def builtin_data(cls, budget: Budget) -> str:
        """The source to learn from when none is named: as much as takes a small share of the budget to make."""
        wanted = 4 * budget.steps if budget.steps else 300 * (budget.minutes or 0)
        return f"builtin:{int(min(max(wanted, 60), 20_000))}"

    @classmethod
    def settled(cls, config: Config) -> Config:
        """A new run's config, with whatever it takes from other runs written in."""
        return config

    @classmethod
    def vocabulary_of(cls, scenes: Sequence[Scene], config: Config) -> Vocabulary:
        return Vocabulary.of(scenes)

    def begin(self) -> None:
        """Get ready to train, before any checkpoint is restored."""

    def survey(self, scenes: Sequence[Scene]) -> None:
        """See all the training scenes, and none that are held out, before any checkpoint is restored."""

    def pace(self, name: str) -> tuple[float, float]:
        """For a weight, by name: its share of the learning rate, and its weight decay."""
        return 1.0, self.config.weight_decay

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def check(self, scene: Scene) -> None:
        """Raise `SceneKitError` for a scene that this method cannot learn from. It is skipped and reported."""

    @abstractmethod
    def prepare(self, scene: Scene, rng: np.random.Generator | None) -> Example:
        """A scene as a training example, varied at random if `rng` is given. The loop keeps the result."""

    @abstractmethod
    def loss(self, examples: Sequence[Example], progress: float) -> dict[str, Tensor]:
        """Weighted terms, each a mean over the examples. `progress` runs from 0 to 1, and is 1 in validation.

        Take randomness from torch's generator, which the loop seeds for each step.
        """

    def score(self, losses: Mapping[str, float]) -> float:
        """The validation figure by which the best checkpoint is chosen; lower is better."""
        return sum(losses.values())

    def shaped(self, scene: Scene, rng: np.random.Generator, hints: Mapping[str, object]) -> Scene:
        """The scene with a shape for each piece that has none. `hints` are a layout's, by piece id."""
        raise SceneKitError("this run makes no shapes")


class ShapeNetwork(Network[Config, Example]):
    """A trainable shape back end. It learns from the shapes of scenes' pieces."""

    @classmethod
    def builtin_data(cls, budget: Budget) -> str:
        return super().builtin_data(budget).replace("builtin", "furniture")

    @classmethod
    def vocabulary_of(cls, scenes: Sequence[Scene], config: Config) -> Vocabulary:
        return Vocabulary.of(scenes).model_copy(update={"shapes": ShapeVocabulary.of(scenes)})

    @abstractmethod
    def reconstruct_shapes(self, scenes: Sequence[Scene], refine: bool) -> list[Scene]:
        """The scenes with each shape encoded and decoded; without `refine`, by the networks alone."""


class LayoutNetwork(Network[Config, Example]):
    """A trainable way to lay rooms out."""

    checks_its_draws: ClassVar[bool] = False
    """Given a guard it makes sound rooms, so core draws a room again only if something that it needs is lacking."""

    @abstractmethod
    def sample(self, requests: Sequence[Request], guard: "Guard | None") -> list[Layout]:
        """A layout for each request. A method that places pieces in turn may ask `guard` which of its draws fit."""

    # The rest is optional. A method lists what it has in its description's `can`.

    def complete(self, requests: Sequence[Request], guard: "Guard | None") -> list[Layout]:
        """Only the pieces to add to each request's `given`."""
        raise NotImplementedError

    def reconstruct(self, scenes: Sequence[Scene], room_code_only: bool = False) -> list[Layout]:
        raise NotImplementedError

    def interpolate(
        self, start: Scene, end: Scene, rooms: Sequence[Room], frames: np.ndarray, shares: np.ndarray
    ) -> list[Layout]:
        """A layout for each share of the way, from 0 to 1, given that step's empty room and the box round it."""
        raise NotImplementedError

    def edit(self, scene: Scene, edits: Edits, rng: np.random.Generator) -> tuple[np.ndarray, Scene]:
        """Every piece's new box, and the scene with any new shapes."""
        raise NotImplementedError

    def label(self, scene: Scene) -> Layout:
        """The scene's boxes in order, each with a category and its front, reading neither from the scene."""
        raise NotImplementedError


def device_named(name: str) -> torch.device:
    """`auto` is CUDA where there is one, and the CPU elsewhere. Under `torchrun`, each process takes its own GPU."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name == "cuda" and "LOCAL_RANK" in os.environ:
        name = f"cuda:{os.environ['LOCAL_RANK']}"
    kind, _, number = name.partition(":")
    if name != "cpu" and (kind != "cuda" or not (number or "0").isdecimal()):
        raise SceneKitError(f"unknown device {name!r}; choose from auto, cpu, cuda, cuda:N")
    if kind == "cuda" and int(number or 0) >= torch.cuda.device_count():
        raise SceneKitError(f"torch finds no CUDA device for {name!r}; use --device cpu")
    return torch.device(name)


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    """Set torch's threads for a while. Tensors here are small, so one is fastest unless the batch is large."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    # Mixtures' far components and decayed weights make denormal numbers, which a CPU handles very slowly.
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(before)


@contextmanager
def sampling() -> Iterator[None]:
    with torch.no_grad(), torch_threads(1):
        yield
