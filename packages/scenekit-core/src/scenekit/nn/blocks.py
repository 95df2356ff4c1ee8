"""Small layers, and gathering and pooling over packed rows."""

import torch
from jaxtyping import Float, Int
from torch import Tensor, nn


def mlp(inputs: int, hidden: int, outputs: int, dropout: float = 0.0, norm: bool = False) -> nn.Sequential:
    """Two linear layers, optionally after a layer norm."""
    return nn.Sequential(
        nn.LayerNorm(inputs) if norm else nn.Identity(),
        nn.Linear(inputs, hidden),
        nn.SiLU(),
        nn.Dropout(dropout),
        nn.Linear(hidden, outputs),
    )


def take(padded: Float[Tensor, "rows slots *rest"], rows: Int[Tensor, " n"], slots: Int[Tensor, " n"]) -> Tensor:
    """`padded[rows, slots]`, by the route whose gradient is several times faster on a CPU."""
    return padded.flatten(0, 1).index_select(0, rows * padded.shape[1] + slots)


def pooled(values: Float[Tensor, "rows width"], group: Int[Tensor, " rows"], groups: int, how: str) -> Tensor:
    """The `sum`, `mean` or `max` of each group's rows; zero for an empty group."""
    result = values.new_zeros(groups, values.shape[1])
    if how == "max":
        return result.scatter_reduce(0, group[:, None].expand_as(values), values, "amax", include_self=False)
    total = result.index_add(0, group, values)
    return total if how == "sum" else total / torch.bincount(group, minlength=groups).clamp(min=1)[:, None]


def kl_from_unit_normal(mean: Float[Tensor, "rows latent"], log_variance: Float[Tensor, "rows latent"]) -> Tensor:
    """The KL divergence of each row's diagonal Gaussian."""
    return (mean**2 + log_variance.exp() - log_variance - 1).sum(1) / 2


class MixedPrecision(nn.Sequential):
    """Layers that train in bfloat16 on a GPU that has it. For features only: 8 bits cannot place a piece to 1 cm."""

    def forward(self, inputs: Tensor) -> Tensor:
        quick = self.training and inputs.is_cuda and torch.cuda.is_bf16_supported(including_emulation=False)
        with torch.autocast(inputs.device.type, torch.bfloat16, enabled=quick):
            return super().forward(inputs).float()
