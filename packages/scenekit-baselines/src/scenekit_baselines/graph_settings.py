"""What the two baselines that read a graph share."""

from pydantic import Field

from scenekit.training import Settings


class GraphSettings(Settings):
    weight_decay: float = Field(default=0.1, ge=0)
    width: int = Field(default=96, ge=16, le=2048, multiple_of=16)
    hidden: int = Field(default=96, ge=4, le=4096)
    layers: int = Field(default=3, ge=1, le=16)
    dropout: float = Field(default=0.1, ge=0, lt=1)
    batch_norm: bool = False
    by_class: bool = True
    vary: bool = True


PUBLISHED = {
    **{"layers": 5, "dropout": 0, "batch_norm": True, "by_class": False, "vary": False},
    **{"weight_decay": 0, "averaging": 0, "schedule": "stepped", "decay_steps": 10**9},
}
