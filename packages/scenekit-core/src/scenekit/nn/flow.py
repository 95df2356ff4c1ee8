"""A conditional prior over latent codes, learned by flow matching."""

import torch
from jaxtyping import Float
from torch import Tensor, nn

from scenekit.nn.blocks import mlp


class FlowPrior(nn.Module):
    """Carries unit normal noise to the codes that an encoder really gives, along straight paths."""

    STEPS = 8
    REPEATS = 4
    """Noise draws for each code in training."""

    def __init__(self, latent: int, condition: int, width: int, dropout: float) -> None:
        super().__init__()
        self.inputs = nn.Linear(latent + 3, width)
        self.condition = nn.Sequential(nn.Dropout(dropout), nn.Linear(condition, width))
        self.blocks = nn.ModuleList(mlp(width, width, width, norm=True) for _ in range(3))
        self.output = nn.Linear(width, latent)

    def _velocity(self, codes: Tensor, time: Tensor, condition: Tensor) -> Tensor:
        state = self.inputs(torch.cat([codes, 4 * time - 2, (6 * time).sin(), (6 * time).cos()], dim=1)) + condition
        for block in self.blocks:
            state = state + block(state)
        # The exact field between two unit normals, so the network learns only the difference.
        return self.output(state) + codes * (2 * time - 1) / (time**2 + (1 - time) ** 2)

    def loss(self, codes: Float[Tensor, "rooms latent"], condition: Float[Tensor, "rooms condition"]) -> Tensor:
        codes, condition = codes.repeat(self.REPEATS, 1), self.condition(condition).repeat(self.REPEATS, 1)
        noise, time = torch.randn_like(codes), torch.rand_like(codes[:, :1])
        return (self._velocity(noise.lerp(codes, time), time, condition) - (codes - noise)).square().sum(1).mean()

    def forward(self, noise: Float[Tensor, "rooms latent"], condition: Float[Tensor, "rooms condition"]) -> Tensor:
        codes, condition, step = noise, self.condition(condition), 1 / self.STEPS
        for index in range(self.STEPS):
            time = torch.full_like(codes[:, :1], index * step)
            midpoint = codes + step / 2 * self._velocity(codes, time, condition)
            codes = codes + step * self._velocity(midpoint, time + step / 2, condition)
        return codes
