"""Boxes as a graph network's inputs and outputs, and the prior that is fitted to its latents."""

import math
from collections.abc import Sequence

import torch
from jaxtyping import Float, Int
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from scenekit.nn.blocks import mlp, pooled
from scenekit.vocabulary import Vocabulary

ANGLES = 24
_BIN = 2 * math.pi / ANGLES

Boxes = Float[Tensor, "pieces 7"]
Classes = Int[Tensor, " pieces"]


class BoxCode(nn.Module):
    """Centre and size as six standardised numbers, and yaw as one of 24 bins.

    As published, they are standardised over all pieces. `by_class` takes log sizes, each from its own class's mean.
    """

    mean: Tensor
    spread: Tensor
    ranges: Tensor

    def __init__(self, vocabulary: Vocabulary, by_class: bool) -> None:
        super().__init__()
        self.by_class, kinds = by_class, vocabulary.categories.values()
        self.register_buffer("mean", torch.zeros(len(kinds), 6))
        self.register_buffer("spread", torch.ones(6))
        self.register_buffer("ranges", torch.tensor([(k.smallest, k.largest) for k in kinds]), persistent=False)

    def _values(self, boxes: Boxes) -> Tensor:
        return torch.cat([boxes[:, :3], boxes[:, 3:6].clamp(min=1e-3).log()], dim=1) if self.by_class else boxes[:, :6]

    def fit(self, boxes: Boxes, category: Classes) -> None:
        values = self._values(boxes)
        self.mean[:] = values.mean(0)
        if self.by_class:
            self.mean[:, 3:] = self.ranges.log().mean(1)
            self.mean[category] = pooled(values, category, len(self.mean), "mean")[category]
        self.mean[:, :2] = 0
        self.spread[:] = (values - self.mean[category]).square().mean(0).sqrt().clamp(min=0.1) / (
            1 if self.by_class else 3
        )

    def encoded(self, boxes: Boxes, category: Classes) -> tuple[Float[Tensor, "pieces 6"], Classes]:
        return (self._values(boxes) - self.mean[category]) / self.spread, (boxes[:, 6] / _BIN).round().long() % ANGLES

    def decoded(
        self, values: Float[Tensor, "pieces 6"], angles: Float[Tensor, "pieces bins"], category: Classes
    ) -> Boxes:
        """Sizes are held to their class's range, which the gradient ignores."""
        centre, size = (values * self.spread + self.mean[category]).chunk(2, dim=1)
        size = size.clamp(-7, 4).exp() if self.by_class else size
        size = size + (size.clamp(*self.ranges[category].unbind(1)) - size).detach()
        return torch.cat([centre, size, _BIN * angles.argmax(dim=1, keepdim=True)], dim=1)

    def losses(
        self, values: Tensor, angles: Tensor, boxes: Boxes, category: Classes, weights: Tensor
    ) -> dict[str, Tensor]:
        """L1 on the six numbers and cross-entropy on the bin, as weighted means over the pieces."""
        true_values, true_bins = self.encoded(boxes, category)
        share = weights / weights.sum().clamp(min=1)
        angle = cross_entropy(angles, true_bins, reduction="none")
        return {"box": (values - true_values).abs().mean(1) @ share, "angle": angle @ share}


class BoxEmbedding(nn.Module):
    """Three quarters of its width for the six numbers, and a quarter for the bin."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.values, self.angle = nn.Linear(6, width - width // 4), nn.Embedding(ANGLES, width // 4)

    def forward(self, values: Float[Tensor, "pieces 6"], bins: Classes) -> Float[Tensor, "pieces width"]:
        return torch.cat([self.values(values), self.angle(bins)], dim=1)


class BoxHeads(nn.Module):
    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.values, self.angles = mlp(width, hidden, 6), mlp(width, hidden, ANGLES)

    def forward(self, nodes: Float[Tensor, "pieces width"]) -> tuple[Tensor, Tensor]:
        return self.values(nodes), self.angles(nodes)


class FittedGaussian(nn.Module):
    """A full-covariance Gaussian that follows the posterior means during training."""

    moments: Tensor

    def __init__(self, latent: int) -> None:
        super().__init__()
        self.register_buffer("moments", torch.eye(latent + 1))

    def follow(self, means: Float[Tensor, "pieces latent"]) -> None:
        if self.training and len(means):
            rows = nn.functional.pad(means.detach(), (1, 0), value=1.0)
            self.moments.lerp_(rows.T @ rows / len(rows), 0.02)

    def forward(self, noise: Float[Tensor, "pieces latent"]) -> Float[Tensor, "pieces latent"]:
        mean = self.moments[0, 1:] / self.moments[0, 0]
        variances, axes = torch.linalg.eigh(self.moments[1:, 1:] / self.moments[0, 0] - mean[:, None] * mean)
        return mean + noise @ (axes * variances.clamp(min=0).sqrt()) @ axes.T


def gaussian(parts: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """Heads' outputs, each a mean and then a log variance, as one mean and one bounded log variance."""
    means, log_variances = zip(*(part.chunk(2, dim=1) for part in parts), strict=True)
    return torch.cat(means, dim=1), torch.cat(log_variances, dim=1).clamp(-10, 4)
