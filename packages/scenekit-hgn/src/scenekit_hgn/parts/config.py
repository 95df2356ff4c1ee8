"""The object networks' settings, and their two presets."""

from typing import Any, Literal

from pydantic import Field

from scenekit.training import Settings


class PartsConfig(Settings):
    """The defaults are the `default` preset."""

    cells: int = Field(default=8, ge=2, le=30)
    """Squares along an edge of the cube template. The paper's 30 gives 5,402 vertices."""
    part_width: int = Field(default=64, ge=4, le=512)
    part_code: int = Field(default=12, ge=1, le=256)
    part_share: float = Field(default=0.25, gt=0, lt=1)
    """The first part of the budget, in which the part VAE trains alone. Shapes with no meshes skip it."""
    structure_width: int = Field(default=96, ge=8, le=1024)
    geometry_width: int = Field(default=160, ge=8, le=1024)
    message_width: int = Field(default=24, ge=4, le=1024)
    structure_code: int = Field(default=24, ge=1, le=1024)
    geometry_code: int = Field(default=48, ge=1, le=1024)
    box_loss: Literal["corners", "chamfer"] = "corners"
    """`chamfer` is StructureNet's, on 150 points a box; `corners` is the absolute error of the box's faces."""
    kl_weight: float = Field(default=0.03, ge=0)
    learning_rate: float = Field(default=3e-3, gt=0)
    weight_decay: float = Field(default=0.02, ge=0)
    vary: bool = True
    """Mirror and warp shapes that are only boxes, since such data sets are small. Shapes with meshes never are."""


PAPER_PARTS: dict[str, Any] = {
    "cells": 30,
    "part_width": 128,
    "part_code": 128,
    "structure_width": 128,
    "geometry_width": 128,
    "message_width": 128,
    "structure_code": 128,
    "geometry_code": 128,
    "box_loss": "chamfer",
    "kl_weight": 0.002,
    "vary": False,
    "batch_size": 24,
    "learning_rate": 1e-3,
    "weight_decay": 0.0,
    "schedule": "stepped",
    "decay_steps": 50_000,
    "averaging": 0.0,
}
