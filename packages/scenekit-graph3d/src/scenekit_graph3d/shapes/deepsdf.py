"""DeepSDF (Park et al. 2019): an auto-decoder from a shape's code and a point to the signed distance there."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
import torch
from jaxtyping import Float, Int
from pydantic import Field
from torch import Tensor, nn
from torch.nn.utils.parametrizations import weight_norm

from scenekit.geometry.fields import Solid, zero_surface
from scenekit.geometry.meshes import Mesh
from scenekit.nn.fields import Modulated, field_values
from scenekit.part_trees import unit_mesh
from scenekit.runs import Budget
from scenekit.scene import Scene
from scenekit.vocabulary import Vocabulary
from scenekit_graph3d.shapes.coded import CodedShapes, Codes, CodeSettings

CLAMP = 0.1
THICKER = 0.02
"""Every solid is grown by this much, so that a thin board does not slip between the grid's points."""
_SAMPLES, _FIT_STEPS = 12_000, 60


class Config(CodeSettings):
    exemplars: int = Field(default=16, ge=1, le=10_000)
    batch_size: int = Field(default=24, ge=1, le=65536)
    points: int = Field(default=256, ge=16, le=65536)
    weight_decay: float = Field(default=0.0, ge=0)
    validation_share: float = Field(default=0.04, gt=0, lt=1)
    decoder: Literal["modulated", "joined"] = "modulated"
    layers: int = Field(default=4, ge=2, le=16)
    cells: int = Field(default=64, ge=8, le=256)


class Joined(nn.Module):
    """The paper's: the code joined to the point at the first layer and again half way."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        inputs, self.skip = config.code + 3, config.layers // 2
        sizes = [inputs * (k in (0, self.skip)) + config.width * (k > 0) for k in range(config.layers)]
        self.layers = nn.ModuleList(weight_norm(nn.Linear(size, config.width)) for size in sizes)
        self.dropout, self.output = nn.Dropout(0.2), nn.Linear(config.width, 1)

    def forward(self, codes: Codes, points: Float[Tensor, "shapes points 3"]) -> Float[Tensor, "shapes points"]:
        state = inputs = torch.cat([codes[:, None].expand(-1, points.shape[1], -1), points], dim=-1)
        for index, layer in enumerate(self.layers):
            state = self.dropout(layer(torch.cat([state, inputs], -1) if index == self.skip else state).relu())
        return self.output(state)[..., 0].tanh()


@dataclass(frozen=True)
class Sampled:
    slot: int | None
    """None for a shape that has no code of its own: it is fitted, as a new one would be."""
    category: int
    samples: Float[Tensor, "samples 4"]


def _error(guess: Tensor, truth: Tensor) -> Tensor:
    """The clamped L1 loss, with a gradient even where the guess is past the clamp on the wrong side."""
    beyond = ((truth >= CLAMP) & (guess > CLAMP)) | ((truth <= -CLAMP) & (guess < -CLAMP))
    return ((guess - truth.clamp(-CLAMP, CLAMP)).abs() * ~beyond).mean(-1) / CLAMP


class DeepSDF(CodedShapes[Config, list[Sampled]]):
    name, config_type = "deepsdf", Config
    presets = {  # noqa: RUF012
        "default": {},
        "paper": {
            **{"decoder": "joined", "layers": 8, "width": 512, "code": 128, "exemplars": 350, "points": 16384},
            **{"batch_size": 2, "learning_rate": 5e-4, "schedule": "stepped", "averaging": 0},
        },
    }

    def __init__(self, config: Config, vocabulary: Vocabulary) -> None:
        super().__init__(config, vocabulary)
        # Codes of one category start together, so that those between them are shapes too.
        kinds = torch.randn(len(vocabulary.categories), config.code).repeat_interleave(config.exemplars, dim=0)
        self.bank = nn.Parameter(0.3 * kinds + 0.1 * torch.randn_like(kinds))
        self.field = (
            Modulated(config.code, config.width, config.layers, CLAMP)
            if config.decoder == "modulated"
            else Joined(config)
        )

    @classmethod
    def builtin_data(cls, budget: Budget) -> str:
        return f"furniture:{min(int(super().builtin_data(budget).partition(':')[2]), 480)}"

    def pace(self, name: str) -> tuple[float, float]:
        return (5.0, 0.0) if name == "bank" else super().pace(name)

    def prepare(self, scene: Scene, rng: np.random.Generator | None) -> list[Sampled]:
        return [
            Sampled(
                self.slots.get((scene.id, piece.id)),
                self.vocabulary.category_index[piece.category],
                self._samples(Solid(unit_mesh(scene, piece)), _SAMPLES).half(),
            )
            for piece in scene.objects
            if piece.shape
        ]

    def _samples(self, solid: Solid, count: int) -> Tensor:
        samples = solid.distances(count, np.random.default_rng(0)) - (0, 0, 0, THICKER)
        return torch.from_numpy(samples).to(self.bank)

    def loss(self, examples: Sequence[list[Sampled]], progress: float) -> dict[str, Tensor]:
        shapes = [shape for each in examples for shape in each]
        own = [shape for shape in shapes if shape.slot is not None] if self.training else []
        shapes = own or shapes
        drawn = [shape.samples[torch.randint(_SAMPLES, (2, self.config.points))] for shape in shapes]
        seen, unseen = torch.stack(drawn, dim=1).float()
        if own:
            codes = self.bank[[shape.slot for shape in own]]
        else:
            codes = self._fitted(seen, torch.tensor([shape.category for shape in shapes], device=self.device), 5)
        noisy = codes + 0.05 * self.training * torch.randn_like(codes)
        error = _error(self.field(noisy, unseen[..., :3]), unseen[..., 3]).mean()
        return {"distance": error, "code": 1e-4 * self.training * codes.square().sum(1).mean()}

    def encode(self, solids: Sequence[Solid], category: Int[Tensor, " shapes"], fit: bool) -> Codes:
        """The bank's best code (the paper's appendix A.4), and with `fit`, then optimised.

        An open scan has no inside, and may lack whole sides, so only the points on it count.
        """
        samples = torch.stack([self._samples(solid, 2048) for solid in solids])
        for row, solid in zip(samples, solids, strict=True):
            if (row[:, 3] < -THICKER).float().mean() < 0.02:
                row[:1792, :3], row[:1792, 3] = row.new_tensor(solid.surface(1792, np.random.default_rng(0))), -THICKER
        return self._fitted(samples, category, _FIT_STEPS * fit)

    def _fitted(self, samples: Float[Tensor, "shapes samples 4"], category: Tensor, steps: int) -> Codes:
        starts = []
        with torch.no_grad():
            for some, kind in zip(samples[:, :: max(samples.shape[1] // 128, 1)], category.tolist(), strict=True):
                slots = torch.arange(self.config.exemplars, device=self.device) + kind * self.config.exemplars
                errors = _error(self.field(self.bank[slots], some[:, :3].expand(len(slots), -1, -1)), some[:, 3])
                starts.append(self.bank[slots[(errors + 1e3 * (self.sizes[slots, 0] == 0)).argmin()]])
        start = torch.stack(starts)
        with torch.enable_grad():
            codes = start.clone().requires_grad_()
            optimizer = torch.optim.Adam([codes], 0.03)
            for _ in range(steps):
                error = _error(self.field(codes, samples[..., :3]), samples[..., 3]).sum()
                (codes.grad,) = torch.autograd.grad(error + 2e-3 * (codes - start).square().sum(), codes)
                optimizer.step()
        return codes.detach()

    def decode(self, codes: Codes) -> list[Mesh | None]:
        return [zero_surface(partial(field_values, self.field, code), self.config.cells, 0.03) for code in codes]
