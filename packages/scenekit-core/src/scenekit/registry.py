"""Finding plugins, and what each of them offers."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Any, Generic, TypeVar

import pluggy

from scenekit import core_plugin
from scenekit.errors import SceneKitError, quoted, suggestion
from scenekit.hooks import (
    VERSION,
    CommandSpec,
    DatasetSpec,
    ExporterSpec,
    Hooks,
    MethodSpec,
    MetricSpec,
    ShapeSpec,
    Spec,
)

EXTRAS = {
    "anchor": "anchor",
    **dict.fromkeys(("hgn", "parts"), "hgn"),
    **dict.fromkeys(("graph3d", "atlasnet", "deepsdf"), "graph3d"),
    **dict.fromkeys(("atiss", "grains", "deep-priors", "occnet", "sln", "progressive"), "baselines"),
    "sgpn": "metrics",
}
"""The extra of the root project that brings each of our plugins' names. Only install hints read this."""

_COMMANDS = {"view": "studio"}
_FORMATS = (".dxf", ".geojson", ".sh3d", ".sh3f", ".obj", ".usda", ".xml")
_UPGRADE = f"and this scenekit has version {VERSION}; upgrade whichever of the two is older"

S = TypeVar("S", bound=Spec)


def install_command(extra: str = next(iter(EXTRAS.values()))) -> str:
    """Without `extra`, the one that brings a first method."""
    return f'pip install ".[{extra}]" in a checkout of scenekit, or pip install "scenekit[{extra}] @ git+URL"'


@dataclass
class Shelf(Generic[S]):
    """The descriptions of one kind, by name."""

    noun: str
    kind: type[S]
    working: set[str]
    broken: dict[str, str]
    specs: dict[str, S] = field(default_factory=dict)
    plugin_of: dict[str, str] = field(default_factory=dict)

    @property
    def broken_hint(self) -> str:
        """For a message about something that is not here: a broken plugin may be why."""
        return "".join(f" (the plugin {plugin!r} is broken: {why})" for plugin, why in self.broken.items())

    def __iter__(self) -> Iterator[S]:
        return iter(self.specs.values())

    def __getitem__(self, name: str) -> S:
        if name in self.specs:
            return self.specs[name]
        if (plugin := EXTRAS.get(name, name)) in self.broken:
            raise SceneKitError(f"the plugin {plugin!r} is broken ({self.broken[plugin]}); reinstall or remove it")
        if name in EXTRAS and self.kind in (MethodSpec, ShapeSpec, MetricSpec) and EXTRAS[name] not in self.working:
            raise SceneKitError(f"the {self.noun} {name!r} is not installed; run {install_command(EXTRAS[name])}")
        raise SceneKitError(f"unknown {self.noun} {quoted(name)}; {suggestion(name, self.specs)}{self.broken_hint}")

    def load(self, name: str, target: str | None = None) -> Any:
        """Import the implementation, or another `target` of the same plugin."""
        target = target or self[name].target
        try:
            return resolve_name(target)
        except Exception as error:
            plugin = self.plugin_of[name]
            raise SceneKitError(
                f"the plugin {plugin!r} is broken ({_reason(error)}); reinstall or remove it"
            ) from error


class Registry:
    """Everything that the plugins offer. A plugin that fails in any way adds nothing, and is listed in `broken`."""

    def __init__(self) -> None:
        self.working: set[str] = set()
        self.broken: dict[str, str] = {}
        self.methods = Shelf("method", MethodSpec, self.working, self.broken)
        self.shapes = Shelf("shape back end", ShapeSpec, self.working, self.broken)
        self.datasets = Shelf("data format", DatasetSpec, self.working, self.broken)
        self.metrics = Shelf("metric", MetricSpec, self.working, self.broken)
        self.exporters = Shelf("output format", ExporterSpec, self.working, self.broken)
        self.commands = Shelf("command", CommandSpec, self.working, self.broken)

    @property
    def shelves(self) -> dict[str, Shelf[Any]]:
        return {name: shelf for name, shelf in vars(self).items() if isinstance(shelf, Shelf)}

    def add(self, name: str, plugin: object) -> None:
        """Register a module or an object with hook implementations."""
        if (version := getattr(plugin, "scenekit_hooks", VERSION)) != VERSION:
            raise SceneKitError(f"it was written for version {version} of the hooks, {_UPGRADE}")
        manager = pluggy.PluginManager("scenekit")
        manager.add_hookspecs(Hooks)
        try:
            manager.register(plugin, name)
            manager.check_pending()
        except pluggy.PluginValidationError as error:
            raise SceneKitError(f"{str(error).splitlines()[0]}: it was written for other hooks, {_UPGRADE}") from None
        offers: list[tuple[Shelf[Any], Spec]] = []
        for hook, shelf in self.shelves.items():
            specs: list[Spec] = []
            getattr(manager.hook, f"register_{hook}")(register=specs.append)
            for spec in specs:
                if not isinstance(spec, shelf.kind):
                    raise TypeError(f"register_{hook} takes a {shelf.kind.__name__}")
                if spec.name in shelf.specs:
                    raise ValueError(f"{shelf.plugin_of[spec.name]!r} already has the {shelf.noun} {spec.name!r}")
                offers.append((shelf, spec))
        self.working.add(name)
        for shelf, spec in offers:
            shelf.specs[spec.name], shelf.plugin_of[spec.name] = spec, name

    def learns_shapes(self, name: str) -> bool:
        return name in self.shapes.specs and bool(self.shapes[name].weights)

    def trainable(self, name: str) -> Shelf[Any]:
        """The shelf of a method, or of a shape back end or a metric that learns."""
        if name in self.metrics.specs and self.metrics[name].network:
            return self.metrics
        return self.shapes if self.learns_shapes(name) else self.methods

    def network(self, name: str) -> Any:
        """The class that `scenekit train NAME` trains."""
        shelf = self.trainable(name)
        return shelf.load(name, self.metrics[name].network if shelf is self.metrics else None)

    def default_method(self) -> str | None:
        return max(self.methods, key=lambda spec: spec.priority).name if self.methods.specs else None


@cache
def plugins() -> Registry:
    """Core's own plugin, and every installed one with an entry point in the group `scenekit`."""
    registry = Registry()
    registry.add("core", core_plugin)
    for entry in sorted(entry_points(group="scenekit"), key=lambda entry: (entry.name not in EXTRAS, entry.name)):
        try:
            registry.add(entry.name, entry.load())
        except (Exception, SystemExit) as error:
            registry.broken[entry.name] = _reason(error)
    return registry


def require_command(name: str) -> None:
    """Say so if a command that is not installed is one of our plugins'."""
    if name in _COMMANDS and name not in plugins().commands.specs:
        extra, hint = _COMMANDS[name], plugins().commands.broken_hint
        raise SceneKitError(f"{name} needs the plugin {extra!r}{hint}; run {install_command(extra)}")


def require_plugin_for(file: str) -> None:
    """For a file that nothing installed reads or writes: say so if one of our plugins would."""
    if file.lower().endswith(_FORMATS) and "formats" not in plugins().working:
        raise SceneKitError(
            f"{file}: needs the plugin 'formats'{plugins().datasets.broken_hint}; run {install_command('formats')}"
        )


def _reason(error: BaseException) -> str:
    text = " ".join(str(error).split())
    if isinstance(error, ImportError) and (error.name or "").partition(".")[0] == "scenekit":
        text = f"{text.partition(' (')[0]}: it was written for other hooks, {_UPGRADE}"
    return text if isinstance(error, SceneKitError) else f"{type(error).__name__}: {text}"
