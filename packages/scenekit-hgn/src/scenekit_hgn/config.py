"""SceneHGN's settings, and its two presets."""

from typing import Any, Literal

from pydantic import Field
from scenekit.structure.regions import REGION_GAP
from scenekit.training import Settings

CHILDREN = 10
"""Slots under each parent in the paper's decoder."""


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
}
