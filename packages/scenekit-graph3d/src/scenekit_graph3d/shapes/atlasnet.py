"""AtlasNet (Groueix et al. 2018): PointNet encodes a cloud, and a decoder bends patches onto it."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

import numpy as np
import torch
from jaxtyping import Float, Int
from pydantic import Field
from torch import Tensor, nn

from scenekit.geometry.fields import Solid
from scenekit.geometry.meshes import Mesh, grid_cube, grid_square, joined
from scenekit.nn import PointNet, kl_from_unit_normal, mlp, nearest_squares, take
from scenekit.part_trees import unit_mesh
from scenekit.runs import Budget
from scenekit.scene import Scene
from scenekit.vocabulary import Vocabulary
from scenekit_graph3d.shapes.coded import CodedShapes, Codes, CodeSettings

_CLOUD = 3000
Cloud = Float[Tensor, "shapes points 3"]


class Config(CodeSettings):
    batch_size: int = Field(default=16, ge=1, le=65536)
    points: int = Field(default=768, ge=16, le=65536)
    weight_decay: float = Field(default=0.01, ge=0)
    validation_share: float = Field(default=0.04, gt=0, lt=1)
    width: int = Field(default=256, ge=4, le=2048)
    template: Literal["cube", "square"] = "cube"
    patches: int = Field(default=20, ge=1, le=128)
    seen_points: int = Field(default=384, ge=16, le=_CLOUD)
    variational: bool = False


class Squares(nn.Module):
    """The paper's: for each patch, an MLP from the code and a point of the unit square."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        widths = [config.code + 2, config.width, config.width // 2, config.width // 4]
        self.patches = nn.ModuleList(
            nn.Sequential(
                *(f for a, b in pairwise(widths) for f in (nn.Linear(a, b), nn.ReLU())),
                nn.Linear(widths[-1], 3),
                nn.Tanh(),
            )
            for _ in range(config.patches)
        )
        self.template = grid_square(9)

    def _bent(self, codes: Codes, places: Float[Tensor, "shapes patches points 2"]) -> Cloud:
        inputs = torch.cat([codes[:, None, None].expand(*places.shape[:3], -1), places], dim=-1)
        return 1.05 * torch.cat([net(each) for net, each in zip(self.patches, inputs.unbind(1), strict=True)], dim=1)

    def points(self, codes: Codes, count: int) -> Cloud:
        return self._bent(
            codes, 2 * torch.rand(len(codes), len(self.patches), -(-count // len(self.patches)), 2).to(codes) - 1
        )

    def vertices(self, codes: Codes) -> Cloud:
        return self._bent(
            codes, codes.new_tensor(self.template.vertices[:, :2]).expand(len(codes), len(self.patches), -1, -1)
        )


class Cubes(nn.Module):
    """Each patch is a cube's closed surface. The code places and stretches it, and one small MLP bends them all."""

    INNER = 16

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.frames = nn.Sequential(
            mlp(config.code, config.width, config.width),
            nn.SiLU(),
            nn.Linear(config.width, config.patches * (6 + self.INNER)),
        )
        self.starts = nn.Parameter(1.4 * torch.rand(config.patches, 3) - 0.7)
        self.place, self.bend = nn.Linear(3, self.INNER), nn.Linear(self.INNER, 3)
        nn.init.zeros_(self.bend.weight)
        self.template = grid_cube(3)

    def _frames(self, codes: Codes) -> tuple[Tensor, Tensor, Tensor]:
        shift, size, inner = self.frames(codes).view(len(codes), len(self.starts), -1).split([3, 3, self.INNER], -1)
        return self.starts + shift, 0.012 + 1.05 * (2 * size - 1.5).sigmoid(), inner

    def _bent(self, centre: Tensor, half: Tensor, inner: Tensor, places: Tensor) -> Tensor:
        return centre + half * places + 0.15 * self.bend((self.place(places) + inner).tanh())

    def points(self, codes: Codes, count: int) -> Cloud:
        """Each side of each patch gets points by its area, with some favour to small ones."""
        centre, half, inner = self._frames(codes)
        areas = (half.prod(-1, keepdim=True) / half).detach().flatten(1)
        side = torch.multinomial(areas**0.75, count, replacement=True).flatten()
        places = 2 * torch.rand(len(side), 3).to(codes) - 1
        places = places.scatter(1, side[:, None] % 3, places.gather(1, side[:, None] % 3).sign())
        shape = torch.arange(len(codes), device=codes.device).repeat_interleave(count)
        own = take(torch.cat([centre, half, inner], dim=-1), shape, side // 3).split([3, 3, self.INNER], dim=1)
        return self._bent(own[0], own[1], own[2], places).view(len(codes), count, 3)

    def vertices(self, codes: Codes) -> Cloud:
        centre, half, inner = (each[:, :, None] for each in self._frames(codes))
        # The Chamfer distance stops a patch about half its points' spacing short, which would leave slits.
        return self._bent(centre, half + 0.03, inner, codes.new_tensor(self.template.vertices)).flatten(1, 2)


class AtlasNet(CodedShapes[Config, list[tuple[int, Tensor]]]):
    """An example lists each shape's place in the bank, or -1, and its cloud."""

    name, config_type = "atlasnet", Config
    presets = {  # noqa: RUF012
        "default": {},
        "paper": {
            **{"template": "square", "patches": 25, "width": 1024, "code": 128, "points": 2500, "seen_points": 2500},
            **{"batch_size": 8, "learning_rate": 1e-3, "weight_decay": 0, "schedule": "stepped", "averaging": 0},
        },
    }

    def __init__(self, config: Config, vocabulary: Vocabulary) -> None:
        super().__init__(config, vocabulary)
        self.register_buffer("bank", torch.zeros(len(self.sizes), config.code))
        self.waves = (1.0, 2.5) if config.template == "cube" else ()
        inner = (64, 128) if config.template == "square" else (48, 48)
        self.encoder = nn.Sequential(
            PointNet([3 + 6 * len(self.waves), *inner, config.width]), mlp(config.width, config.width, 2 * config.code)
        )
        self.decoder = Cubes(config) if config.template == "cube" else Squares(config)

    @classmethod
    def builtin_data(cls, budget: Budget) -> str:
        return f"furniture:{min(int(super().builtin_data(budget).partition(':')[2]), 1500)}"

    def prepare(self, scene: Scene, rng: np.random.Generator | None) -> list[tuple[int, Tensor]]:
        pieces = [piece for piece in scene.objects if piece.shape]
        return [(self.slots.get((scene.id, p.id), -1), self._cloud(Solid(unit_mesh(scene, p)))) for p in pieces]

    def _cloud(self, solid: Solid) -> Tensor:
        return torch.from_numpy(solid.surface(_CLOUD, np.random.default_rng(0), 0.75)).to(self.bank)

    def _posterior(self, clouds: Cloud) -> tuple[Codes, Codes]:
        phases = [math.pi * wave * clouds for wave in self.waves]
        inputs = torch.cat([clouds, *(p.sin() for p in phases), *(p.cos() for p in phases)], dim=-1)
        mean, log_variance = self.encoder(inputs).chunk(2, dim=1)
        return mean, (log_variance - 5).clamp(-12, 2)

    def loss(self, examples: Sequence[list[tuple[int, Tensor]]], progress: float) -> dict[str, Tensor]:
        config, (slots, clouds) = self.config, zip(*(shape for each in examples for shape in each), strict=True)
        shuffled = torch.stack(clouds)[:, torch.randperm(_CLOUD)]
        codes, log_variance = self._posterior(shuffled[:, : config.seen_points])
        losses = {"code": 1e-5 * codes.square().sum(1).mean()}
        if self.training:
            slot = torch.tensor(slots, device=self.device)
            self.bank[slot[slot >= 0]] = codes.detach()[slot >= 0]
        if config.variational:
            losses = {"kl": 1e-4 * kl_from_unit_normal(codes, log_variance).mean()}
            codes = codes + (log_variance / 2).exp() * torch.randn_like(codes)
        squares = nearest_squares(self.decoder.points(codes, config.points), shuffled[:, : config.points * 3 // 2])
        # The paper's squared distance forgives small errors, which on flat furniture are what shows.
        each = squares if config.template == "square" else [4 * s + (s + 1e-4).sqrt() for s in squares]
        return losses | {"chamfer": each[0].mean() + each[1].mean()}

    def encode(self, solids: Sequence[Solid], category: Int[Tensor, " shapes"], fit: bool) -> Codes:
        return self._posterior(torch.stack([self._cloud(solid)[: self.config.seen_points] for solid in solids]))[0]

    def varied(self, slot: int, category: str, rng: np.random.Generator) -> Tensor:
        """The VAE draws from the posterior of a training shape, given as the decoder's own points."""
        if not self.config.variational:
            return super().varied(slot, category, rng)
        spread = (self._posterior(self.decoder.vertices(self.bank[slot, None]))[1][0] / 2).exp()
        return self.bank[slot] + spread * spread.new_tensor(rng.standard_normal(len(spread)))

    def decode(self, codes: Codes) -> list[Mesh | None]:
        faces = joined([self.decoder.template] * self.config.patches).faces
        return [Mesh(vertices, faces) for vertices in self.decoder.vertices(codes).double().cpu().numpy()]
