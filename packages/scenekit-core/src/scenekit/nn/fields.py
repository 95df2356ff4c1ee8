"""A small network from a code and a point to a value there."""

import math

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor, nn

from scenekit.nn.blocks import mlp

_WAVES = (0.45, 0.9, 1.5, 2.3, 3.4, 5.0, 7.0)
_CHUNK = 4096


def waves(points: Float[Tensor, "shapes points 3"]) -> Float[Tensor, "shapes points inputs"]:
    """A point of the cube ±1, with sines and cosines along each axis that fade as they get finer."""
    rates = math.pi * points.new_tensor(_WAVES)
    phases, fading = (points[..., None] * rates).flatten(2), (rates / rates[0]).rsqrt().repeat(3)
    return torch.cat([points, phases.sin() * fading, phases.cos() * fading], dim=-1)


class Modulated(nn.Module):
    """The code scales and shifts each layer once a shape, so that a point costs no more for it."""

    INPUTS = 3 + 6 * len(_WAVES)

    def __init__(self, code: int, width: int, layers: int, scale: float = 1.0) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            nn.Linear(size, width, bias=False) for size in (self.INPUTS, *[width] * (layers - 1))
        )
        self.modulation = mlp(code, 2 * width, 2 * layers * width)
        self.output, self.scale = nn.Linear(width, 1), scale

    def forward(self, codes: Float[Tensor, "shapes code"], points: Float[Tensor, "shapes points 3"]) -> Tensor:
        state, changes = waves(points), self.modulation(codes).view(len(codes), len(self.layers), 2, -1)
        for layer, change in zip(self.layers, changes.unbind(1), strict=True):
            weight = layer.get_parameter("weight").T * (2 + change[:, :1])
            state = torch.baddbmm(change[:, 1:], state, weight).relu_()
        return self.scale * self.output(state)[..., 0]


def field_values(field: nn.Module, code: Float[Tensor, " code"], points: np.ndarray) -> np.ndarray:
    """One shape's field, read in chunks that stay in the cache."""
    chunks = torch.from_numpy(points).to(code).split(_CHUNK)
    return torch.cat([field(code[None], chunk[None])[0] for chunk in chunks]).cpu().numpy()
