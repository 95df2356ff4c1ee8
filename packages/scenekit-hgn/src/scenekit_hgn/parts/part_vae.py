"""DSG-Net's part VAE: graph convolutions over ACAP features, and meshes back from them with a gradient."""

from typing import Any

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor, nn

from scenekit.nn import kl_from_unit_normal
from scenekit_hgn.parts.template import Template, template

Features = Float[Tensor, "parts vertices 9"]
_IDENTITY = (0.0, 0, 0, 1, 0, 0, 1, 0, 1)
_SYMMETRIC = [3, 4, 5, 4, 6, 7, 5, 7, 8]
_CHANNELS = 3


def rotated(vectors: Float[Tensor, "*rows 3"], points: Float[Tensor, "*rows points 3"]) -> Tensor:
    """Points turned by rotation vectors, by Rodrigues' formula."""
    vectors = vectors[..., None, :]
    angle = (vectors.square().sum(-1, keepdim=True) + 1e-12).sqrt()
    across = torch.linalg.cross(vectors.expand_as(points), points)
    twice = torch.linalg.cross(vectors.expand_as(points), across)
    return points + angle.sin() / angle * across + 2 * ((angle / 2).sin() / angle).square() * twice


class _Solve(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, gradients: Tensor, cube: Template) -> Tensor:
        ctx.cube = cube
        return torch.from_numpy(cube.solve(gradients.detach().cpu().numpy())).to(gradients)

    @staticmethod
    def backward(ctx: Any, weights: Tensor) -> tuple[Tensor, None]:
        return torch.from_numpy(ctx.cube.solve_adjoint(weights.cpu().double().numpy())).to(weights), None


def recovered(features: Features, cube: Template) -> Float[Tensor, "parts vertices 3"]:
    """Meshes about their vertices' means, from one sparse solve for them all."""
    columns = rotated(features[..., :3], features[..., _SYMMETRIC].unflatten(-1, (3, 3)))
    solved = _Solve.apply(columns.permute(1, 2, 0, 3).reshape(3 * features.shape[1], -1), cube)
    return solved.unflatten(1, (-1, 3)).transpose(0, 1)


class MeshConvolution(nn.Module):
    """Each vertex, and the mean of its neighbours."""

    neighbours: Tensor

    def __init__(self, cube: Template, inputs: int, outputs: int) -> None:
        super().__init__()
        # A corner has three neighbours, and counts itself as the fourth.
        lists = np.split(cube.adjacency.indices, cube.adjacency.indptr[1:-1])
        table = [[*near.tolist(), vertex][:4] for vertex, near in enumerate(lists)]
        self.register_buffer("neighbours", torch.tensor(table).T.flatten(), persistent=False)
        self.own, self.near = nn.Linear(inputs, outputs), nn.Linear(inputs, outputs, bias=False)

    def forward(self, values: Float[Tensor, "vertices parts inputs"]) -> Tensor:
        return self.own(values) + self.near(values).index_select(0, self.neighbours).unflatten(0, (4, -1)).mean(0)


class PartVAE(nn.Module):
    def __init__(self, cells: int, width: int, code: int) -> None:
        super().__init__()
        self.cells, cube = cells, template(cells)
        count = len(cube.vertices)
        self.convolutions = nn.Sequential(
            MeshConvolution(cube, 9, 9), nn.Tanh(), MeshConvolution(cube, 9, _CHANNELS), nn.Tanh()
        )
        self.encoder = nn.Sequential(
            nn.Linear(count * _CHANNELS, width),
            nn.LayerNorm(width),
            nn.SiLU(),
            nn.Linear(width, 2 * width),
            nn.SiLU(),
            nn.Linear(2 * width, 2 * code),
        )
        self.decoder = nn.Sequential(
            nn.Linear(code, 2 * width),
            nn.SiLU(),
            nn.Linear(2 * width, width),
            nn.SiLU(),
            nn.Linear(width, count * 9, bias=False),
        )
        self.smoothing = MeshConvolution(cube, 9, 9)

    @property
    def cube(self) -> Template:
        return template(self.cells)

    def encode(self, features: Features) -> tuple[Tensor, Tensor]:
        values = (features - features.new_tensor(_IDENTITY)).clamp(-4, 4).transpose(0, 1)
        mean, log_variance = self.encoder(self.convolutions(values).transpose(0, 1).flatten(1)).chunk(2, dim=1)
        return mean, (log_variance - 5).clamp(max=2)

    def decode(self, codes: Float[Tensor, "parts code"]) -> Features:
        values = self.decoder(codes).unflatten(1, (-1, 9)).transpose(0, 1).contiguous()
        return 0.5 * (values + 0.2 * self.smoothing(values)).transpose(0, 1) + codes.new_tensor(_IDENTITY)

    def meshes(self, codes: Float[Tensor, "parts code"]) -> Float[Tensor, "parts vertices 3"]:
        """Vertices that fill the unit cube exactly."""
        vertices = recovered(self.decode(codes), self.cube)
        low, high = vertices.amin(dim=1, keepdim=True), vertices.amax(dim=1, keepdim=True)
        return (vertices - (low + high) / 2) / (high - low).clamp(min=1e-6)

    def loss(self, features: Features, vertices: Float[Tensor, "parts vertices 3"], frozen: bool) -> dict[str, Tensor]:
        """With the encoder `frozen`, only the decoder learns."""
        with torch.set_grad_enabled(torch.is_grad_enabled() and not frozen):
            mean, log_variance = self.encode(features)
        decoded = self.decode(mean + (log_variance / 2).exp() * torch.randn_like(mean))
        error = recovered(decoded, self.cube) - (vertices - vertices.mean(dim=1, keepdim=True))
        return {
            "part_features": 10 * nn.functional.smooth_l1_loss(decoded, features, beta=0.1),
            "part_vertices": 300 * (error.square().sum(-1) + 1e-6).sqrt().mean(),
            "part_kl": 0.025 * kl_from_unit_normal(mean, log_variance).mean(),
        }
