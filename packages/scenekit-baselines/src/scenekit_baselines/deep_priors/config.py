"""Deep Priors' settings. The defaults are the preset `default`."""

from typing import Any, Literal

from pydantic import Field

from scenekit.training import Settings


class Config(Settings):
    learning_rate: float = Field(default=4e-3, gt=0)
    weight_decay: float = Field(default=0.05, ge=0)
    design: Literal["small", "published"] = "small"
    width: int = Field(default=16, ge=4, le=256, multiple_of=4)
    pixels: int = Field(default=40, ge=16, le=512, multiple_of=8)
    temperature: float = Field(default=0.6, gt=0)


PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "paper": {
        **{"design": "published", "width": 64, "pixels": 256, "temperature": 0.8, "batch_size": 16},
        **{"learning_rate": 5e-4, "weight_decay": 0, "averaging": 0, "schedule": "stepped", "decay_steps": 10**9},
    },
}
