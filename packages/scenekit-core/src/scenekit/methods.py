"""Training a method, and loading a trained one. Torch is imported only once it is needed."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scenekit.documents import read_document
from scenekit.errors import SceneKitError
from scenekit.registry import install_command, plugins
from scenekit.runs import RECORD, Budget, Run, read_run
from scenekit.scene import Origin
from scenekit.sources import Source
from scenekit.validation import overridden, validated
from scenekit.vocabulary import Vocabulary

if TYPE_CHECKING:
    from scenekit.training import LayoutNetwork, Network


@dataclass(frozen=True)
class Method:
    """A trained network, and the record of its run."""

    run: Run
    network: "Network"
    folder: Path

    @property
    def vocabulary(self) -> Vocabulary:
        return self.run.vocabulary

    @property
    def is_shape_backend(self) -> bool:
        return plugins().learns_shapes(self.run.method)

    @property
    def only_reconstructs(self) -> bool:
        return self.run.method in plugins().methods.specs and not plugins().methods[self.run.method].takes

    @property
    def shapes(self) -> str | None:
        """The back end whose shapes this run makes, if it makes any."""
        if not self.vocabulary.shapes:
            return None
        return self.run.method if self.is_shape_backend else self.network.shape_backend

    def origin(self, seed: int, index: int) -> Origin:
        return Origin(method=self.run.method, weights=self.network.checksum[:16], seed=seed, index=index)

    @contextmanager
    def running(self) -> Iterator[Any]:
        """The network, set up for inference."""
        from scenekit.training.network import sampling

        with sampling():
            yield self.network

    def using(self, ability: str | None = None) -> AbstractContextManager["LayoutNetwork"]:
        """`running`, for a method that lays rooms out and has one of the optional abilities."""
        name = self.run.method
        require_layouts(name)
        if ability and ability not in plugins().methods[name].can:
            able = ", ".join(spec.name for spec in plugins().methods if ability in spec.can) or "no installed method"
            raise SceneKitError(f"the method {name!r} cannot {ability}; {able} can")
        return self.running()


def require_layouts(name: str) -> None:
    if plugins().learns_shapes(name):
        raise SceneKitError(f"{name!r} makes shapes and no layouts; give it to --shapes")
    if name in plugins().methods.specs and not plugins().methods[name].takes:
        raise SceneKitError(f"{name!r} makes no layouts; give it to scenekit reconstruct --method")
    if plugins().trainable(name) is plugins().metrics:
        raise SceneKitError(f"{name!r} is a metric, and makes no layouts; give it to scenekit evaluate")


def default_for(ability: str) -> str:
    """The installed method of highest priority that takes, or can do, something."""
    able = [spec for spec in plugins().methods if ability in (*spec.takes, *spec.can) and spec.weights]
    if not able:
        hint = f"{plugins().methods.broken_hint}; run {install_command('all')}"
        raise SceneKitError(f"no installed method has the ability {ability!r}{hint}")
    return max(able, key=lambda spec: spec.priority).name


def run_folder(method: str | Path | None) -> Path:
    """The folder that a method's name or a path stands for. None is the default method."""
    registry = plugins()
    name = registry.default_method() if method is None else method
    if name is None:
        raise SceneKitError(f"no method is installed{registry.methods.broken_hint}; run {install_command()}")
    if isinstance(name, Path) or (
        name not in registry.trainable(name).specs and (Path(name).name != name or Path(name).exists())
    ):
        if not Path(name).exists():
            raise SceneKitError(f"{name}: no such run folder")
        return Path(name)
    weights = registry.trainable(name)[name].weights
    if weights is None:
        raise SceneKitError(f"the method {name!r} ships no weights; run scenekit train {name}, and name the run folder")
    # Some installers link each file of a package to their cache.
    return (weights / RECORD).resolve().parent


def load_method(method: str | Path | None = None, device: str = "cpu") -> Method:
    """A method with its shipped weights, or a run folder. Load it once to generate many times."""
    folder = run_folder(method)
    run = read_run(folder)
    plugins().network(run.method)
    from scenekit.training.checkpoints import read_network
    from scenekit.training.network import device_named

    return Method(run, read_network(folder, run, device_named(device)), folder.absolute())


def as_method(method: str | Path | Method | None, ability: str | None = None) -> Method:
    """None is the default method, among those that have `ability`."""
    return method if isinstance(method, Method) else load_method(method or (ability and default_for(ability)))


shipped_method = cache(load_method)
"""For a name alone: what ships cannot change while a program runs."""


def train(
    method: str,
    data: Source | None = None,
    *,
    val: Source | None = None,
    out: str | Path | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    preset: str | None = None,
    config: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int | None = None,
    device: str = "auto",
    threads: int = 1,
    resume: bool = False,
    quiet: bool = False,
) -> Run:
    """Train `method` into the folder `out` (by default `runs/METHOD`), and return the run's record.

    Without `data` it learns from built-in rooms; without `val`, some of the houses are held out. The budget is
    `minutes` or `steps` in all. `settings` override the YAML file `config`, which overrides the preset. A folder that
    is not empty is only ever resumed, and a resumed run keeps all that is not given again.
    """
    if minutes is not None and steps is not None:
        raise SceneKitError("give --minutes or --steps, not both")
    budget = None if minutes is None and steps is None else validated(Budget, {"minutes": minutes, "steps": steps}, "")
    from_file = {} if config is None else read_document(Path(config))
    if not isinstance(from_file, dict):
        raise SceneKitError(f"{config}: should be a mapping of settings to values")
    kind = plugins().network(method)
    validated(kind.config_type, overridden({}, from_file), str(config))
    from scenekit.training.launch import launch

    folder = Path("runs", method) if out is None else Path(out)
    overrides = overridden(overridden({}, from_file), settings or {})
    return launch(method, folder, data, val, budget, preset, overrides, seed, device, threads, resume, quiet)
