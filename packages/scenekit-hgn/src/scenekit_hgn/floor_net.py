"""FloorNet (SceneHGN, section 5.1): a graph-convolution VAE over the ring's deformation features."""

from collections.abc import Sequence

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor, nn

from scenekit.nn import kl_from_unit_normal
from scenekit_hgn.ring import VERTICES, deformation, recovered, registered

Outlines = Sequence[Float[np.ndarray, "corners 2"]]
_CHANNELS, _HIDDEN = 4, 256
_USUAL = (0.0, 1.5)
"""The features of a square room 4.5 m across, which the network sees as zero."""


class RingConvolution(nn.Module):
    """A graph convolution on a cycle: each vertex, and the mean of its two neighbours."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.own, self.neighbours = nn.Linear(inputs, outputs), nn.Linear(inputs, outputs, bias=False)

    def forward(self, features: Float[Tensor, "rings vertices inputs"]) -> Tensor:
        return self.own(features) + self.neighbours((features.roll(1, 1) + features.roll(-1, 1)) / 2)


class FloorNet(nn.Module):
    CODE = 64

    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.Sequential(
            RingConvolution(2, 2 * _CHANNELS),
            nn.Tanh(),
            RingConvolution(2 * _CHANNELS, _CHANNELS),
            nn.Tanh(),
            nn.Flatten(),
            nn.Linear(VERTICES * _CHANNELS, _HIDDEN),
            nn.LayerNorm(_HIDDEN),
            nn.LeakyReLU(),
            nn.Linear(_HIDDEN, 2 * self.CODE),
        )
        self.decoder = nn.Sequential(
            nn.Linear(self.CODE, _HIDDEN),
            nn.LeakyReLU(),
            nn.Linear(_HIDDEN, VERTICES * _CHANNELS),
            nn.Unflatten(1, (VERTICES, _CHANNELS)),
            RingConvolution(_CHANNELS, 2 * _CHANNELS),
            nn.Tanh(),
            RingConvolution(2 * _CHANNELS, 2),
        )

    def _features(self, outlines: Outlines) -> Float[Tensor, "rings 596 2"]:
        features = np.array([deformation(registered(corners)) for corners in outlines]) - _USUAL
        return torch.from_numpy(features).to(next(self.parameters()))

    def code(self, outlines: Outlines) -> Float[Tensor, "rings code"]:
        """The posterior's mean."""
        return self.encoder(self._features(outlines))[:, : self.CODE]

    def outlines(self, codes: Float[Tensor, "rings code"]) -> Float[Tensor, "rings 596 2"]:
        """Closed outlines, in metres about their own middles."""
        return recovered(self.decoder(codes) + codes.new_tensor(_USUAL))

    def loss(self, outlines: Outlines) -> dict[str, Tensor]:
        features = self._features(outlines)
        mean, log_variance = self.encoder(features).chunk(2, dim=1)
        log_variance = (log_variance - 4).clamp(max=4)
        decoded = self.decoder(mean + (log_variance / 2).exp() * torch.randn_like(mean))
        usual = features.new_tensor(_USUAL)
        return {
            "floor_features": 10 * (decoded - features).square().sum(-1).mean(),
            "floor_vertices": 10 * (recovered(decoded + usual) - recovered(features + usual)).square().sum(-1).mean(),
            "floor_kl": 0.002 * kl_from_unit_normal(mean, log_variance).mean(),
        }
