"""Graph-to-3D's settings. The defaults are the preset `default`."""

from typing import Any, Literal

from pydantic import Field

from scenekit.training import Settings
from scenekit.validation import Model
from scenekit.vocabulary import Vocabulary


class ShapeRun(Model):
    """The shape back end that a run holds a copy of."""

    backend: Literal["atlasnet", "deepsdf"]
    config: dict[str, Any]
    vocabulary: Vocabulary
    checksum: str


class Config(Settings):
    weight_decay: float = Field(default=0.1, ge=0)
    variants: int = Field(default=6, ge=1, le=64)
    width: int = Field(default=96, ge=8, le=2048)
    hidden: int = Field(default=96, ge=4, le=4096)
    encoder_layers: int = Field(default=1, ge=1, le=16)
    decoder_layers: int = Field(default=2, ge=1, le=16)
    latent: int = Field(default=8, ge=4, le=1024, multiple_of=2)
    dropout: float = Field(default=0.1, ge=0, lt=1)
    batch_norm: bool = False
    by_class: bool = True
    vary: bool = True
    prior: Literal["unit", "fitted"] = "unit"
    feedback: int = Field(default=2, ge=0, le=8)
    placing: bool = True
    critic: bool = True
    message_width: int = Field(default=48, ge=4, le=1024)
    kl_weight: float = Field(default=0.015, ge=0)
    rule_weight: float = Field(default=5.0, ge=0)
    adversarial_weight: float = Field(default=0.0, ge=0)
    shared: bool = True
    manipulator: bool = True
    shape_branch: bool = True
    shapes: str = "deepsdf"
    shape_run: ShapeRun | None = None


PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "paper": {
        **{"width": 256, "hidden": 512, "encoder_layers": 5, "decoder_layers": 5, "latent": 128, "dropout": 0},
        **{"batch_norm": True, "by_class": False, "vary": False, "prior": "fitted", "variants": 1},
        **{
            "feedback": 0,
            "placing": False,
            "critic": False,
            "kl_weight": 0.1,
            "rule_weight": 0,
            "adversarial_weight": 0.1,
        },
        **{"batch_size": 8, "learning_rate": 1e-3, "weight_decay": 0, "averaging": 0},
        **{"schedule": "stepped", "decay_steps": 10**9, "shapes": "atlasnet"},
    },
}
