"""The metrics as a scenekit plugin. Importing this module imports no torch."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from scenekit.hooks import MetricSpec, hookimpl

__all__ = ["register_metrics"]

_GRAPHS = ("relations",)
_METRICS = (
    MetricSpec("relations", "Share of the relations that hold, by core's rules.", "constraints:by_core", needs=_GRAPHS),
    MetricSpec("3dssg", "Constraint accuracy by Graph-to-3D's rules.", "constraints:by_3dssg", needs=_GRAPHS),
    MetricSpec("sg_front", "Constraint accuracy by CommonScenes' rules.", "constraints:by_sg_front", needs=_GRAPHS),
    MetricSpec("diversity", "Spread over rooms made from one graph.", "diversity:diversity", needs=_GRAPHS),
    MetricSpec(
        "sgpn",
        "Top-k recall of the graph that SGPN reads back from the shapes.",
        "recall:sgpn_recall",
        needs=(*_GRAPHS, "shapes"),
        slow=True,
        weights_name="sgpn",
        network="scenekit_metrics.sgpn:SGPN",
        weights=Path(__file__).parent / "weights" / "sgpn",
    ),
)


@hookimpl
def register_metrics(register: Callable[[MetricSpec], None]) -> None:
    for spec in _METRICS:
        register(replace(spec, target=f"{__name__}.{spec.target}"))
