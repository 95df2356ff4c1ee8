"""Mixtures of logistics, and the heads that predict them."""

import math
from dataclasses import dataclass

import torch
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn.functional import softplus

from scenekit.nn.blocks import mlp

TAIL = 0.01
"""The probability at each end of a component that is never drawn: a logistic's far tails give absurd furniture."""


@dataclass(frozen=True)
class Mixture:
    """The values of a row are independent within a component."""

    logits: Float[Tensor, "rows components"]
    means: Float[Tensor, "rows components values"]
    scales: Float[Tensor, "rows components values"]
    exact: int = 0
    """The first so many components stand for exact values: their width only forgives rounding in the data."""

    def log_prob(self, values: Float[Tensor, "rows values"]) -> Float[Tensor, " rows"]:
        distance = ((values[:, None] - self.means) / self.scales).abs()
        each = -distance - 2 * softplus(-distance) - self.scales.log()
        return (self.logits.log_softmax(-1) + each.sum(-1)).logsumexp(-1)

    def value(self, component: Tensor, quantiles: Float[Tensor, "rows values"]) -> Float[Tensor, "rows values"]:
        """The given quantiles of one component in each row."""
        rows = torch.arange(len(component), device=component.device)
        spread = self.scales[rows, component] * (component >= self.exact)[:, None]
        return self.means[rows, component] + spread * (TAIL + (1 - 2 * TAIL) * quantiles).logit()


class MixtureHead(nn.Module):
    """A free mixture about a given centre."""

    def __init__(self, width: int, components: int, values: int, spread: float, least: float, dropout: float) -> None:
        super().__init__()
        self.net = mlp(width, width, components * (1 + 2 * values), dropout, norm=True)
        self.starts = nn.Parameter(torch.randn(components, values))
        self.spread, self.least = spread, least

    def forward(self, state: Float[Tensor, "rows width"], centre: Float[Tensor, "rows values"]) -> Mixture:
        components, values = self.starts.shape
        logits, shifts, scales = self.net(state).unflatten(1, (components, -1)).split([1, values, values], dim=-1)
        means = centre[:, None] + self.spread * (self.starts + shifts)
        return Mixture(logits[..., 0], means, self.least + self.spread * softplus(scales))


class LandmarkHead(nn.Module):
    """A mixture over one value that starts from meaningful places, such as flush, centred or mirrored.

    Each landmark gives two components: the landmark exactly, and a learned spread near it.
    """

    def __init__(self, width: int, landmarks: int, rounding: float, dropout: float) -> None:
        super().__init__()
        self.net = mlp(width, width, 4 * landmarks, dropout, norm=True)
        self.rounding = rounding

    def forward(
        self, state: Float[Tensor, "rows width"], landmarks: Float[Tensor, "rows landmarks"], unit: Tensor | float
    ) -> Mixture:
        """`unit` is the likely distance from each landmark."""
        count = landmarks.shape[1]
        logits, shifts, scales = self.net(state).split([2 * count, count, count], dim=-1)
        means = torch.cat([landmarks, landmarks + unit * shifts], dim=1)
        spreads = unit * (scales.clamp(max=4) - math.log(2)).exp()
        scales = torch.cat([torch.zeros_like(spreads), spreads], dim=1) + self.rounding
        return Mixture(logits, means[..., None], scales[..., None], exact=count)
