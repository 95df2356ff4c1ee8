"""The metrics as a scenekit plugin. Importing this module imports no torch."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from scenekit.hooks import MetricSpec, hookimpl

__all__ = ["register_metrics"]

_of_rooms = partial(MetricSpec, needs=("walls",))
_against_real = partial(MetricSpec, needs=("walls", "real"), better="lower", least=20)
_of_pictures = partial(_against_real, slow=True, weights_name="inception", least=50)
_of_pairs = partial(MetricSpec, needs=("pairs",), better="lower")
_of_graphs = partial(MetricSpec, needs=("relations",))

_METRICS = (
    _of_rooms("valid", "Share of rooms with some furniture, and none outside or colliding.", "validity:valid"),
    _of_rooms("objects", "Pieces a room.", "validity:objects", better="real"),
    _of_rooms(
        "out_of_bounds", "Share of pieces over 2 cm outside the floor.", "validity:out_of_bounds", better="lower"
    ),
    _of_rooms("collisions", "Share of pieces over 2 cm inside another.", "validity:colliding", better="lower"),
    _of_rooms("reachable", "Share of the pieces in use that a 0.45 m walkway reaches.", "validity:reachable"),
    _of_rooms("walkable", "Share of the walkable floor that is in its largest part.", "validity:walkable"),
    MetricSpec("doors_clear", "Share of doors with their 0.8 m free.", "validity:doors_clear", needs=("doors",)),
    _of_rooms("orientation", "Mean of cos²(2 yaw), in the room's frame.", "distributions:orientation", better="real"),
    _against_real("category_kl", "KL from the real categories' shares.", "distributions:category_kl"),
    _against_real("o1", "Earth mover's distance of the categories' shares.", "distributions:o1"),
    _against_real("o2", "As o1, averaged over room types.", "distributions:o2"),
    _against_real("o3", "As o2, for pairs of categories in one room.", "distributions:o3"),
    _against_real("o4", "As o1, for the offsets within the six commonest pairs.", "distributions:o4"),
    _against_real(
        "classifier", "Accuracy at telling layouts from real ones; 0.5 is ideal.", "detection:classifier", least=50
    ),
    _of_pictures("fid", "Fréchet distance of Inception features of top-down pictures.", "images:fid"),
    _of_pictures("kid", "Kernel distance of those features, times 1,000.", "images:kid"),
    _of_pictures("image_classifier", "Accuracy of a linear classifier on those features.", "images:image_classifier"),
    MetricSpec(
        "copies",
        "Share of rooms with a training room's pieces and sizes.",
        "clouds:copies",
        "lower",
        needs=("walls", "train"),
    ),
    MetricSpec(
        "novelty",
        "Chamfer distance to the nearest training room.",
        "clouds:novelty",
        "real",
        needs=("train",),
        slow=True,
    ),
    _of_pairs("chamfer", "Chamfer distance to the same real room, in m².", "clouds:chamfer_error", slow=True),
    _of_pairs("emd", "Earth mover's distance to the same real room, in m.", "clouds:emd_error", slow=True),
    _of_graphs("relations", "Share of the relations that hold, by core's rules.", "constraints:by_core"),
    _of_graphs("3dssg", "Constraint accuracy by Graph-to-3D's rules.", "constraints:by_3dssg"),
    _of_graphs("sg_front", "Constraint accuracy by CommonScenes' rules.", "constraints:by_sg_front"),
    _of_graphs("diversity", "Spread over rooms made from one graph.", "diversity:diversity"),
    MetricSpec(
        "sgpn",
        "Top-k recall of the graph that SGPN reads back from the shapes.",
        "recall:sgpn_recall",
        needs=("relations", "shapes"),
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
