"""The papers' baselines as scenekit plugins. Importing this module imports no torch."""

from collections.abc import Callable
from pathlib import Path

from scenekit.hooks import MethodSpec, hookimpl

__all__ = ["register_methods"]

_WEIGHTS = Path(__file__).parent / "weights"


@hookimpl
def register_methods(register: Callable[[MethodSpec], None]) -> None:
    for name, description, target in (
        ("sln", "3D-SLN: a graph VAE over boxes.", "SLN"),
        ("progressive", "Graph-to-3D's progressive baseline: one node at a time.", "Progressive"),
    ):
        register(
            MethodSpec(
                name,
                description,
                f"{__name__}.{name}:{target}",
                takes=("graph",),
                can=("manipulate",),
                needs_graph=True,
                weights=_WEIGHTS / name,
            )
        )
