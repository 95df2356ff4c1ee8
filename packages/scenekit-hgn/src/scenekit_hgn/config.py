"""SceneHGN's settings, and its two presets."""

from typing import Any, Literal

from pydantic import Field

from scenekit.structure.regions import REGION_GAP
from scenekit.training import Settings
from scenekit_hgn.parts.config import PAPER_PARTS, PartsConfig

CHILDREN = 10
"""Slots under each parent in the paper's decoder."""


def is_builtin_furniture(source: str) -> bool:
    return source.partition(":")[0] == "furniture"


class Config(Settings):
    """The defaults are the `default` preset."""

    decoder: Literal["sequential", "slots"] = "sequential"
    """`slots` is the paper's: ten parallel children with absolute poses. `sequential` places them one by one."""
    pooling: Literal["sum", "max"] = "sum"
    """How the encoder gathers children. `max` is the paper's, and cannot count."""
    prior: Literal["flow", "normal"] = "flow"
    floor_net: bool = False
    """Condition on FloorNet's code of the outline."""
    floor_net_share: float = Field(default=0.15, gt=0, lt=1)
    """The first part of the budget, in which FloorNet trains alone. It is frozen afterwards."""
    width: int = Field(default=96, ge=8, le=2048)
    message_width: int = Field(default=48, ge=4, le=1024)
    latent: int = Field(default=32, ge=1, le=2048)
    dropout: float = Field(default=0.15, ge=0, lt=1)
    kl_weight: float = Field(default=0.5, ge=0)
    kl_warm_up: float = Field(default=0.2, ge=0, le=1)
    """The share of the budget over which the KL weight rises from zero."""
    count_weight: float = Field(default=4.0, ge=0)
    """The weight of the loss that makes the latent carry each parent's categories."""
    pose_weight: float = Field(default=4.0, ge=0)
    """The weight of the loss that makes the latent carry each piece's rough pose."""
    mirror: bool = True
    stretch: float = Field(default=0.1, ge=0, le=0.5)
    """The most that training stretches a room along each axis, as a share."""
    variants: int = Field(default=6, ge=1, le=64)
    region_gap: float = Field(default=REGION_GAP, gt=0)
    """DBSCAN's radius, in metres between surfaces."""
    autoencoder: bool = False
    """The setting of the paper's reconstruction experiment: no noise in the latent, and no KL term."""
    regions: bool = True
    room_edges: bool = True
    object_edges: bool = True
    hyper_edges: bool = True
    """With the three above, what Table III ablates."""
    shapes: str = "furniture:900:1"
    """The shapes that pieces are paired with: any source of part trees, or `none` to learn layouts alone."""
    parts: PartsConfig = PartsConfig()
    object_training: Literal["two_stage", "separate", "end_to_end"] = "two_stage"
    """`separate` freezes the object networks after the first stage; `end_to_end` has no first stage."""
    object_share: float | None = Field(default=None, ge=0, lt=1)
    """The first stage's share of the budget. Left out: 0.02 from the shipped `parts` weights, and otherwise 0.3."""

    @property
    def starts_from_shipped_parts(self) -> bool:
        """As the paper starts from a trained DSG-Net. Other shapes or sizes have no such start."""
        return (
            is_builtin_furniture(self.shapes)
            and self.parts.model_dump() == PartsConfig().model_dump()
            and self.object_training != "end_to_end"
        )

    @property
    def first_stage(self) -> float:
        if self.object_training == "end_to_end":
            return 0.0
        return self.object_share if self.object_share is not None else 0.02 if self.starts_from_shipped_parts else 0.3


PAPER: dict[str, Any] = {
    "decoder": "slots",
    "pooling": "max",
    "prior": "normal",
    "floor_net": True,
    "width": 256,
    "message_width": 256,
    "latent": 256,
    "dropout": 0.0,
    # The paper's 0.01 weighs a KL term that lacks the factor of a half.
    "kl_weight": 0.02,
    "kl_warm_up": 0.0,
    "mirror": False,
    "stretch": 0.0,
    "variants": 1,
    "batch_size": 64,
    "learning_rate": 1e-3,
    "weight_decay": 0.0,
    "schedule": "stepped",
    "averaging": 0.0,
    "parts": PAPER_PARTS,
}
