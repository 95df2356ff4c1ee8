"""Point clouds: PointNet, and the Chamfer distance."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from jaxtyping import Float
from torch import Tensor, nn


class PointNet(nn.Module):
    """The same layers for each point, and then the maximum over the points."""

    def __init__(self, widths: Sequence[int]) -> None:
        """`widths` starts with a point's own channels."""
        super().__init__()
        layers = [layer for pair in pairwise(widths) for layer in (nn.Linear(*pair), nn.ReLU(inplace=True))]
        self.layers, self.norm = nn.Sequential(*layers[:-1]), nn.LayerNorm(widths[-1])

    def forward(self, points: Float[Tensor, "clouds points channels"]) -> Float[Tensor, "clouds width"]:
        # Only each channel's winning point has a gradient, so the widest layer is run with one only on those.
        hidden, last = self.layers[:-1](points), self.layers[-1]
        assert isinstance(last, nn.Linear)
        with torch.no_grad():
            winners = (last.weight @ hidden.mT).max(dim=2).indices
        rows = (winners + hidden.shape[1] * torch.arange(len(points), device=points.device)[:, None]).flatten()
        chosen = hidden.flatten(0, 1).index_select(0, rows).view(len(points), *last.weight.shape)
        return self.norm((chosen * last.weight).sum(-1) + last.bias)


def nearest_squares(a: Float[Tensor, "clouds points 3"], b: Float[Tensor, "clouds others 3"]) -> tuple[Tensor, Tensor]:
    """Each point's squared distance to the other cloud: for `a`, and for `b`."""

    def one_way(source: Tensor, target: Tensor) -> Tensor:
        with torch.no_grad():
            # A cloud at a time stays in the cache, and numpy's argmin is several times faster than torch's.
            tables = (torch.addmm(t.square().sum(1), s, t.T, alpha=-2) for s, t in zip(source, target, strict=True))
            index = torch.stack([t.argmin(1) if t.is_cuda else torch.from_numpy(t.numpy().argmin(1)) for t in tables])
        return (source - target.gather(1, index[..., None].expand(-1, -1, 3))).square().sum(-1)

    return one_way(a, b), one_way(b, a)
