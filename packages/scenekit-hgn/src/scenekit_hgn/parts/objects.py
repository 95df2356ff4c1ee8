"""The object networks together: the part VAE, the recursive VAE over part trees, and a prior by category and size."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from jaxtyping import Float, Int
from torch import Tensor, nn

from scenekit.geometry.meshes import Mesh
from scenekit.nn import FlowPrior, kl_from_unit_normal, mlp
from scenekit.scene import Part
from scenekit.shape_vocabulary import ShapeVocabulary
from scenekit_hgn.parts.config import PartsConfig
from scenekit_hgn.parts.decoder import ObjectDecoder
from scenekit_hgn.parts.encoder import ObjectEncoder
from scenekit_hgn.parts.part_vae import PartVAE
from scenekit_hgn.parts.trees import Geometries, Geometry, ObjectBatch, ObjectTree, object_tree, prominence

_PARTS_A_STEP = 48
_FITTING_STEPS = 40


class ObjectNetworks(nn.Module):
    size_range: Tensor

    def __init__(self, config: PartsConfig, vocabulary: ShapeVocabulary) -> None:
        super().__init__()
        self.config, self.vocabulary, wide = config, vocabulary, config.geometry_width
        self.code = config.structure_code + config.geometry_code
        sizes = torch.tensor([(each.smallest, each.largest) for each in vocabulary.categories.values()])
        self.register_buffer("size_range", sizes.log(), persistent=False)
        self.part_vae = PartVAE(config.cells, config.part_width, config.part_code) if vocabulary.has_meshes else None
        self.category, self.size = nn.Embedding(len(sizes), wide), mlp(5, wide // 2, wide)
        self.encoder, self.decoder = ObjectEncoder(config, len(vocabulary.classes)), ObjectDecoder(config, vocabulary)
        self.prior = FlowPrior(self.code, wide, wide + wide // 4, dropout=0.0)
        self.geometries = Geometries(config.cells)
        self._frozen_codes: dict[Geometry, Tensor] = {}
        nn.init.normal_(self.category.weight, std=0.5)

    @property
    def device(self) -> torch.device:
        return self.size_range.device

    def tree(self, category: str, root: Part, meshes: Mapping[str, Mesh]) -> ObjectTree:
        return object_tree(category, root, meshes, self.vocabulary, self.geometries)

    def condition(self, category: Int[Tensor, " objects"], size: Float[Tensor, "objects 3"]) -> Tensor:
        """A size outside those that were trained on counts as the nearest of them; the shape is stretched later."""
        low, high = self.size_range[category].unbind(1)
        logs = size.log().clamp(low, high)
        square = (-20 * (logs[:, :1] - logs[:, 1:2]).abs()).exp()
        inputs = [4 * (logs - (low + high) / 2), logs[:, :1] - logs[:, 1:2], 2 * square]
        return self.category(category) + self.size(torch.cat(inputs, dim=1))

    def _arrays(self, geometry: Sequence[Geometry]) -> Tensor:
        return torch.from_numpy(np.array([each.arrays for each in geometry])).to(self.device, torch.float32)

    def part_codes(self, batch: ObjectBatch, frozen: bool = False) -> Float[Tensor, "nodes code"]:
        """Zero for nodes with children. While the part encoder is `frozen`, each geometry is encoded once."""
        codes = batch.boxes.new_zeros(len(batch.leaf), self.config.part_code)
        if self.part_vae:
            known = self._frozen_codes if frozen else {}
            new = list(dict.fromkeys(each for each in batch.geometry if each not in known))
            with torch.no_grad():
                for start in range(0, len(new), _PARTS_A_STEP):
                    some = new[start : start + _PARTS_A_STEP]
                    known.update(zip(some, self.part_vae.encode(self._arrays(some)[..., :9])[0], strict=True))
            codes[batch.leaf] = torch.stack([known[each] for each in batch.geometry])
        return codes

    def encode(self, batch: ObjectBatch) -> tuple[Tensor, Tensor]:
        """The posterior's mean, and the condition that it goes with."""
        condition = self.condition(batch.label[batch.levels[0]], batch.size)
        return self.encoder(batch, self.part_codes(batch), condition)[0], condition

    def fitted(self, batch: ObjectBatch) -> Tensor:
        """The encoder's codes after a few steps down the decoder's loss, which mends shapes unlike any seen."""
        start, condition = self.encode(batch)
        codes, part_codes = start.clone().requires_grad_(), self.part_codes(batch)
        optimizer = torch.optim.Adam([codes], 0.08, betas=(0.8, 0.95))
        with torch.enable_grad():
            for step in range(_FITTING_STEPS):
                optimizer.param_groups[0]["lr"] = 0.08 * (1 - step / _FITTING_STEPS)
                loss = torch.stack(list(self.decoder.loss(batch, codes, condition, part_codes).values())).sum()
                (codes.grad,) = torch.autograd.grad(loss * len(codes) + 0.02 * (codes - start).square().sum(), codes)
                optimizer.step()
        return codes.detach()

    def part_loss(self, trees: Sequence[ObjectTree], frozen: bool = False) -> dict[str, Tensor]:
        if not self.part_vae:
            return {}
        # Forms are drawn by how much they show, or a vase would drown among handles and cushions.
        weights: dict[Geometry, float] = defaultdict(float)
        for tree in trees:
            for each, weight in zip(tree.geometry, prominence(torch.from_numpy(tree.boxes)).tolist(), strict=True):
                if each:
                    weights[each] += weight**2
        picks = torch.multinomial(torch.tensor(list(weights.values())), min(len(weights), _PARTS_A_STEP)).tolist()
        geometry = list(weights)
        arrays = self._arrays([geometry[index] for index in picks])
        return self.part_vae.loss(arrays[..., :9], arrays[..., 9:], frozen)

    def object_loss(
        self, trees: Sequence[ObjectTree], frozen: bool, context: Tensor | None = None
    ) -> tuple[dict[str, Tensor], Tensor]:
        """The losses, and the codes drawn. `context` is what a room's decoder adds to the prior's condition."""
        batch = ObjectBatch.of(trees, self.device)
        if self.training and self.config.vary and not self.part_vae:
            batch = batch.varied()
        part_codes, condition = self.part_codes(batch, frozen), self.condition(batch.label[batch.levels[0]], batch.size)
        mean, log_variance = self.encoder(batch, part_codes, condition)
        latent = mean + (log_variance / 2).exp() * torch.randn_like(mean)
        losses = self.decoder.loss(batch, latent, condition, part_codes)
        losses["object_kl"] = self.config.kl_weight * kl_from_unit_normal(mean, log_variance).mean()
        losses["object_prior"] = 0.1 * self.prior.loss(latent.detach(), condition + (0 if context is None else context))
        return losses, latent.detach()

    def loss(self, trees: Sequence[ObjectTree], progress: float) -> dict[str, Tensor]:
        """The part VAE first, and then the rest with its encoder frozen."""
        if self.part_vae and progress < self.config.part_share:
            return self.part_loss(trees)
        # The part decoder goes on learning now and then, so that it too ends at a low learning rate.
        polishing = self.part_loss(trees, frozen=True) if not self.training or torch.rand(()) < 0.35 else {}
        return self.object_loss(trees, frozen=self.training)[0] | polishing
