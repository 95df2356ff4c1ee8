"""ATISS's settings. The defaults are the preset `default`."""

from typing import Any, Literal

from pydantic import Field

from scenekit.training import Settings


class Config(Settings):
    weight_decay: float = Field(default=0.6, ge=0)
    design: Literal["one_pass", "published"] = "one_pass"
    width: int = Field(default=96, ge=16, le=2048, multiple_of=16)
    layers: int = Field(default=2, ge=1, le=16)
    dropout: float = Field(default=0.2, ge=0, lt=1)
    prefixes: int = Field(default=4, ge=1, le=64)


PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "paper": {
        **{"design": "published", "width": 512, "layers": 4, "learning_rate": 1e-4, "weight_decay": 0},
        **{"averaging": 0, "schedule": "stepped", "decay_steps": 10**9},
    },
}
