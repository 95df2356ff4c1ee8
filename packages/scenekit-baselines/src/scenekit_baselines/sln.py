"""3D-SLN (Luo et al. 2020), without its rendering stage: a conditional VAE with a latent for each node."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from scenekit.nn import kl_from_unit_normal, mlp
from scenekit.nn.box_codes import ANGLES, BoxEmbedding, FittedGaussian, gaussian
from scenekit.nn.graphs import Graphs, TripletGCN
from scenekit.scene import Scene
from scenekit.training.graph_batches import Asked, GraphExample, graph_batch
from scenekit.training.graph_network import GraphNetwork
from scenekit.vocabulary import Vocabulary
from scenekit_baselines.graph_settings import PUBLISHED, GraphSettings

if TYPE_CHECKING:
    from scenekit.refinement import Guard

_ATTRIBUTES = 5
"""None, short, tall, small and large."""


class Config(GraphSettings):
    kl_weight: float = Field(default=0.06, ge=0)


class Labels(nn.Module):
    """A node's class and size attribute, in three quarters and a quarter of `width`."""

    def __init__(self, classes: int, width: int) -> None:
        super().__init__()
        self.category, self.attribute = (
            nn.Embedding(classes + 1, width - width // 4),
            nn.Embedding(_ATTRIBUTES, width // 4),
        )

    def forward(self, graphs: Graphs, attribute: Tensor) -> Tensor:
        category = graphs.with_scenes(graphs.category, self.category.num_embeddings - 1)
        return torch.cat([self.category(category), self.attribute(graphs.with_scenes(attribute))], dim=1)


class SLN(GraphNetwork[Config, GraphExample]):
    config_type = Config
    presets = {  # noqa: RUF012
        "default": {},
        "paper": PUBLISHED | {"width": 128, "hidden": 256, "kl_weight": 0.1, "learning_rate": 1e-4, "batch_size": 128},
    }

    def __init__(self, config: Config, vocabulary: Vocabulary) -> None:
        super().__init__(config, vocabulary, config.by_class)
        width, hidden, self.latent = config.width, config.hidden, config.width // 2
        self.seen, self.asked = Labels(self.classes, self.latent), Labels(self.classes, self.latent)
        self.box = BoxEmbedding(self.latent)
        self.encoder, self.decoder = (
            TripletGCN(self.predicates, width, hidden, config.layers, config.batch_norm, False, config.dropout)
            for _ in range(2)
        )
        self.posteriors = nn.ModuleList(mlp(width, hidden, share * self.latent // 2) for share in (3, 1))
        self.values, self.angles = mlp(width + self.latent // 4, hidden, 6), mlp(width, hidden, ANGLES)
        self.prior = FittedGaussian(self.latent)
        self.register_buffer(
            "typical", torch.tensor([k.size for k in vocabulary.categories.values()]), persistent=False
        )

    def prepare(self, scene: Scene, rng: np.random.Generator | None) -> GraphExample:
        return GraphExample.of(scene, self.vocabulary)

    def _encoded(self, graphs: Graphs, boxes: Tensor, attribute: Tensor) -> tuple[Tensor, Tensor]:
        own = graphs.with_scenes(self.box(*self.code.encoded(boxes, graphs.category)))
        nodes = self.encoder(graphs, torch.cat([self.seen(graphs, attribute), own], dim=1))[: len(boxes)]
        return gaussian([head(nodes) for head in self.posteriors])

    def _decoded(self, graphs: Graphs, latents: Tensor, attribute: Tensor) -> tuple[Tensor, Tensor]:
        nodes = self.decoder(graphs, torch.cat([self.asked(graphs, attribute), graphs.with_scenes(latents)], dim=1))
        nodes = nodes[: len(latents)]
        return self.values(torch.cat([nodes, self.asked.attribute(attribute)], dim=1)), self.angles(nodes)

    def loss(self, examples: Sequence[GraphExample], progress: float) -> dict[str, Tensor]:
        batch = graph_batch(examples, self.vocabulary, self.config.vary, self.device)
        graphs, boxes = batch.graphs, batch.boxes
        # Half the nodes are told their height or their volume, against their class's median.
        ratios, luck = boxes[:, 3:6] / self.get_buffer("typical")[graphs.category], torch.rand_like(boxes[:, 0])
        attribute = torch.where(luck < 0.25, 1 + (ratios[:, 2] > 1), 3 + (ratios.prod(1) > 1)) * (luck < 0.5)
        mean, log_variance = self._encoded(graphs, boxes, attribute)
        self.prior.follow(mean)
        decoded = self._decoded(graphs, mean + (log_variance / 2).exp() * torch.randn_like(mean), attribute)
        losses = self.code.losses(*decoded, boxes, graphs.category, torch.ones_like(luck))
        losses["angle"] = losses["angle"] * (0.1 if self.config.by_class else 1)
        return losses | {"kl": self.config.kl_weight * kl_from_unit_normal(mean, log_variance).mean()}

    def answer(self, asked: Asked, guard: "Guard | None") -> tuple[Tensor, None]:
        """Pieces that stay keep their latents, and the others' are drawn from the fitted prior."""
        attribute, latents = torch.zeros_like(asked.graphs.category), self.prior(asked.noise(self.latent))
        if asked.given.any():
            latents = torch.where(asked.given[:, None], self._encoded(asked.before, asked.boxes, attribute)[0], latents)
        return self.code.decoded(*self._decoded(asked.graphs, latents, attribute), asked.graphs.category), None
