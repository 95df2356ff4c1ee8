"""Anchor's settings."""

from pydantic import Field

from scenekit.training import Settings


class Config(Settings):
    weight_decay: float = Field(default=0.6, ge=0)
    averaging: float = Field(default=0.998, ge=0, lt=1)
    variants: int = Field(default=16, ge=1, le=64)
    width: int = Field(default=96, ge=8, le=2048)
    message_width: int = Field(default=48, ge=4, le=1024)
    dropout: float = Field(default=0.18, ge=0, lt=1)
    stretch: float = Field(default=0.15, ge=0, le=0.5)
    temperature: float = Field(default=0.8, gt=0)
    retries: int = Field(default=1, ge=0, le=16)
    nudge: bool = True
    pairs: bool = True
    walkways: bool = True
