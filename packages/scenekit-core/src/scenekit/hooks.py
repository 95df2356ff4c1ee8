"""What a plugin registers. Each description is light: its `target` is imported only when it is used."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import pluggy

if TYPE_CHECKING:
    from collections.abc import Callable

VERSION = 1
"""Of these hooks, and of what their targets are given. A plugin states its own as `scenekit_hooks`."""

hookimpl = pluggy.HookimplMarker("scenekit")
_hookspec = pluggy.HookspecMarker("scenekit")


@dataclass(frozen=True)
class Spec:
    name: str
    description: str
    target: str
    """Where the implementation is, as `module:attribute`."""


@dataclass(frozen=True)
class MethodSpec(Spec):
    """`target` is a subclass of `scenekit.training.LayoutNetwork`."""

    takes: tuple[str, ...] = ("floor", "room_type")
    """What it reads of a request: `floor`, `room_type`, `openings`, `kept` (a plan's own pieces), `brief`, `graph`.

    One that takes nothing makes no layouts: it only has `reconstruct_shapes`.
    """
    can: tuple[str, ...] = ()
    """The optional methods of its network: `reconstruct`, `complete`, `edit`, `interpolate`, `label`.

    With `manipulate`, its `sample` heeds a request's `before`; with `suggest`, its `complete` adds what a brief wants.
    """
    needs_graph: bool = False
    """It cannot choose the pieces itself."""
    weights: Path | None = None
    """The run folder that ships with it."""
    batch_size: int = 256
    """Rooms that it is asked for at once, unless the user says otherwise."""
    priority: int = 0
    """The installed method with the highest is the default."""


@dataclass(frozen=True)
class ShapeSpec(Spec):
    """`target` is a function of a scene and a random generator, which returns that scene with shapes.

    For a back end that learns, it is a subclass of `scenekit.training.ShapeNetwork` instead.
    """

    weights: Path | None = None
    """The run folder that ships with a back end that learns."""


@dataclass(frozen=True)
class DatasetSpec(Spec):
    """`target` is a function of a source, as the user typed it, which yields scenes."""

    recognises: "Callable[[str], bool]"
    """Whether a source is this adapter's. Third parties' adapters are asked before core's."""
    options: tuple[str, ...] = ()
    """The keyword arguments that `target` takes, such as `units` or `room`."""
    is_library: bool = False
    """`target` yields `scenekit.retrieval.Model`s instead, which are read only when they are needed."""


@dataclass(frozen=True)
class MetricSpec(Spec):
    """`description` states the rule. `target` is a function of a `scenekit.figures.Sample`.

    It returns a `Figure` or a plain number, or several of them by name; or it raises `Missing`.
    """

    better: Literal["higher", "lower", "real"] = "higher"
    """With `real`, the best value is the one that real rooms have."""
    least: int = 1
    """The fewest samples that it means anything for."""
    needs: tuple[str, ...] = ()
    """Any of `real`, `train`, `pairs` (the real rooms one for one), `relations`, `walls`, `doors` and `shapes`."""
    slow: bool = False
    """It runs only when asked for."""
    weights_name: str | None = None
    """The key of `Sample.weights` that it reads."""
    network: str | None = None
    """For a learned metric, the subclass of `scenekit.training.Network` that `scenekit train` trains."""
    weights: Path | None = None
    """The run folder that ships with a learned metric."""


@dataclass(frozen=True)
class ExporterSpec(Spec):
    """`name` is the extension, as `.glb`. `target` is a function of scenes and a path, which writes the file."""

    many: bool = False
    """Whether one file holds many scenes. If not, `target` gets one at a time."""
    flats: bool = False
    """Whether, although it holds one scene, it gets all the rooms of a flat together."""
    needs_shapes: bool = False
    keeps_shapes: bool = False
    """Whether generated rooms get shapes by default, although the format can do without."""


@dataclass(frozen=True)
class CommandSpec(Spec):
    """`target` is a click command."""


class Hooks:
    """Each hook calls `register` once for every description."""

    @_hookspec
    def register_methods(self, register: "Callable[[MethodSpec], None]") -> None:
        """Ways to lay a room out."""

    @_hookspec
    def register_shapes(self, register: "Callable[[ShapeSpec], None]") -> None:
        """Ways to turn boxes into furniture."""

    @_hookspec
    def register_datasets(self, register: "Callable[[DatasetSpec], None]") -> None:
        """Readers of data sets and plans."""

    @_hookspec
    def register_metrics(self, register: "Callable[[MetricSpec], None]") -> None:
        """Figures of a set of rooms, for `scenekit evaluate`."""

    @_hookspec
    def register_exporters(self, register: "Callable[[ExporterSpec], None]") -> None:
        """Output formats."""

    @_hookspec
    def register_commands(self, register: "Callable[[CommandSpec], None]") -> None:
        """Subcommands of `scenekit`."""
