"""What PartNet's and StructureNet's files share: their frame and their categories."""

import numpy as np
from jaxtyping import Float

Z_UP = np.array([(1.0, 0, 0), (0, 0, -1), (0, 1, 0)])
"""From y up and facing +z, to z up and facing -y."""

_KINDS = {
    "chair": (1.2, ("dining_chair", "chair", "armchair", "stool", "sofa", "corner_sofa")),
    "table": (1.6, ("dining_table", "coffee_table", "side_table", "desk", "dressing_table")),
    "storage_furniture": (
        1.7,
        ("wardrobe", "nightstand", "dresser", "sideboard", "cabinet", "tv_stand", "bookcase", "shelf"),
    ),
    "bed": (2.9, ("double_bed", "single_bed", "kids_bed")),
    "lamp": (0.9, ("table_lamp", "floor_lamp", "pendant_lamp", "ceiling_lamp")),
    "pot": (0.6, ("vase", "plant")),
    "display": (1.3, ("tv",)),
}
"""PartNet's categories: the diagonal in metres that its unit-less shapes get, and which of ours they stand for."""

STANDS_FOR = {ours: theirs for theirs, (_, group) in _KINDS.items() for ours in group}
_SPELLINGS = {"storagefurniture": "storage_furniture", "foldingchair": "chair", "vase": "pot"}


def category_of(name: str) -> str:
    return _SPELLINGS.get(name.lower(), name.lower())


def placing(category: str, points: Float[np.ndarray, "points 3"]) -> tuple[Float[np.ndarray, " 3"], float]:
    """The middle of a shape's points, and the scale that gives it a real size."""
    low, high = points.min(axis=0), points.max(axis=0)
    if not (np.isfinite(points).all() and (high > low).any()):
        raise ValueError("no extent")
    return (low + high) / 2, _KINDS.get(category, (1.0,))[0] / float(np.linalg.norm(high - low))
