"""Training a method, and loading a trained one. Torch is imported only once it is needed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scenekit.documents import read_document
from scenekit.errors import SceneKitError
from scenekit.layout import Layout, Request
from scenekit.registry import EXTRAS, install_command, plugins
from scenekit.runs import Budget, Run, read_run
from scenekit.sources import Source
from scenekit.validation import validated
from scenekit.vocabulary import Vocabulary

if TYPE_CHECKING:
    from scenekit.refinement import Guard
    from scenekit.training import Network


@dataclass(frozen=True)
class Method:
    """A trained network, and the record of its run."""

    run: Run
    network: "Network"
    checksum: str

    @property
    def vocabulary(self) -> Vocabulary:
        return self.run.vocabulary

    def sample(self, requests: Sequence[Request], guard: "Guard | None" = None) -> list[Layout]:
        from scenekit.training.network import sampling

        with sampling():
            return self.network.sample(requests, guard)


def run_folder(method: str | Path | None) -> Path:
    """The folder that a method's name or a path stands for. None is the default method."""
    registry = plugins()
    name = registry.default_method() if method is None else method
    if name is None:
        broken = "".join(f" (the plugin {plugin!r} is broken: {why})" for plugin, why in registry.broken.items())
        raise SceneKitError(f"no method is installed{broken}; run {install_command(next(iter(EXTRAS.values())))}")
    if isinstance(name, Path) or (
        name not in registry.methods.specs and (Path(name).name != name or Path(name).exists())
    ):
        if not Path(name).exists():
            raise SceneKitError(f"{name}: no such run folder")
        return Path(name)
    weights = registry.methods[name].weights
    if weights is None:
        raise SceneKitError(f"the method {name!r} ships no weights; run scenekit train {name}, and name the run folder")
    return weights


def load_method(method: str | Path | None = None, device: str = "cpu") -> Method:
    """A method with its shipped weights, or a run folder. Load it once to generate many times."""
    folder = run_folder(method)
    run = read_run(folder)
    plugins().methods.load(run.method)
    from scenekit.training.checkpoints import read_network
    from scenekit.training.network import device_named

    return Method(run, *read_network(folder, run, device_named(device)))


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
    kind = plugins().methods.load(method)
    validated(kind.config_type, from_file, str(config))
    from scenekit.training.launch import launch

    folder = Path("runs", method) if out is None else Path(out)
    overrides = {**from_file, **(settings or {})}
    return launch(method, folder, data, val, budget, preset, overrides, seed, device, threads, resume, quiet)
