"""The papers' baselines as scenekit plugins. Importing this module imports no torch."""

from collections.abc import Callable
from pathlib import Path

from scenekit.hooks import MethodSpec, hookimpl

__all__ = ["register_methods"]

_WEIGHTS = Path(__file__).parent / "weights"
_FLOOR = ("floor", "room_type", "openings")


@hookimpl
def register_methods(register: Callable[[MethodSpec], None]) -> None:
    growing = ("complete", "suggest")
    for name, description, target, takes, can in (
        ("atiss", "ATISS: an order-free transformer.", "atiss.network:ATISS", _FLOOR, growing),
        (
            "grains",
            "GRAINS: a recursive VAE over rectangular rooms.",
            "grains.network:GRAINS",
            _FLOOR[:2],
            ("reconstruct",),
        ),
        (
            "deep-priors",
            "Deep Priors (fast-synth): four image networks.",
            "deep_priors.network:DeepPriors",
            _FLOOR,
            growing,
        ),
        ("occnet", "OccNet: a whole room's furniture from one code.", "occnet:OccNet", (), ("reconstruct",)),
    ):
        register(MethodSpec(name, description, f"{__name__}.{target}", takes, can, weights=_WEIGHTS / name))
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
