"""Graph-to-3D's progressive baseline (appendix A.5): a GCN adds one node at a time to the boxes that stand."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import torch
from jaxtyping import Bool, Float, Int
from pydantic import Field
from torch import Tensor, nn

from scenekit.nn.box_codes import BoxEmbedding, BoxHeads
from scenekit.nn.graphs import Graphs, TripletGCN
from scenekit.relations import NAMES
from scenekit.scene import Scene
from scenekit.training.graph_batches import Asked, GraphBatch, GraphExample, graph_batch
from scenekit.training.graph_network import GraphNetwork
from scenekit.vocabulary import Vocabulary
from scenekit_baselines.graph_settings import PUBLISHED, GraphSettings

if TYPE_CHECKING:
    from scenekit.refinement import Guard

_SUPPORTS = ("standing_on", "lying_on", "hanging_on", "attached_to", "supported_by", "standing_in", "lying_in")
_NOISE = 8


class Config(GraphSettings):
    batch_size: int = Field(default=64, ge=1, le=65536)
    guesses: int = Field(default=4, ge=1, le=64)
    """Boxes made from different noise, of which the best is trained. With 1, the network learns to ignore its noise."""


class Progressive(GraphNetwork[Config, GraphExample]):
    config_type = Config
    presets = {  # noqa: RUF012
        "default": {},
        "paper": PUBLISHED | {"width": 256, "hidden": 512, "learning_rate": 1e-3, "batch_size": 8, "guesses": 1},
    }

    def __init__(self, config: Config, vocabulary: Vocabulary) -> None:
        super().__init__(config, vocabulary, config.by_class)
        width = config.width
        self.category, self.box = nn.Embedding(self.classes + 1, width // 2), BoxEmbedding(width // 2)
        self.new, self.noise = nn.Parameter(torch.randn(width // 2)), nn.Linear(_NOISE, width)
        self.gcn = TripletGCN(
            self.predicates, width, config.hidden, config.layers, config.batch_norm, dropout=config.dropout
        )
        self.heads = BoxHeads(width, 2 * config.hidden)
        supports = torch.tensor([name in _SUPPORTS for name in (*NAMES, *vocabulary.relations)])
        self.register_buffer("supports", supports, persistent=False)

    def prepare(self, scene: Scene, rng: np.random.Generator | None) -> GraphExample:
        return GraphExample.of(scene, self.vocabulary)

    def _turns(
        self, batch: GraphBatch, ties: Float[Tensor, " pieces"], first: Bool[Tensor, " pieces"]
    ) -> Int[Tensor, " pieces"]:
        """Each piece's place in its room's order: what supports before what it supports, and unconnected nodes last."""
        links, depth = batch.graphs.links, torch.zeros_like(ties)
        rider, host = links[self.get_buffer("supports")[links[:, 1]]].T[::2]
        for _ in range(3):
            depth = depth.scatter_reduce(0, rider, depth[host] + 1, "amax")
        alone = torch.ones_like(ties).index_fill(0, links[:, ::2].flatten(), 0)
        keys = batch.padded(ties + depth + 10 * alone - 100 * first).masked_fill(~batch.slots, 1e3)
        return keys.argsort(dim=1, stable=True).argsort(dim=1)[batch.slots]

    def _feature(self, graphs: Graphs, boxes: Tensor, standing: Tensor, new: Tensor) -> Tensor:
        graphs = graphs.only(standing | new)
        own = torch.where(standing[:, None], self.box(*self.code.encoded(boxes, graphs.category)), self.new)
        nodes = torch.cat(
            [self.category(graphs.with_scenes(graphs.category, self.classes)), graphs.with_scenes(own)], dim=1
        )
        return self.gcn(graphs, nodes)[: len(boxes)][new]

    def loss(self, examples: Sequence[GraphExample], progress: float) -> dict[str, Tensor]:
        batch, guesses = graph_batch(examples, self.vocabulary, self.config.vary, self.device), self.config.guesses
        graphs, ties = batch.graphs, torch.rand_like(batch.boxes[:, 0])
        turns = self._turns(batch, ties, torch.zeros_like(graphs.present))
        # Late turns are favoured: they have the most relations to meet, and manipulation is always the last turn.
        now = (torch.rand_like(ties[: graphs.rooms]).sqrt() * batch.slots.sum(1)).long()[graphs.room]
        features = self._feature(graphs, batch.boxes, turns < now, turns == now).repeat_interleave(guesses, dim=0)
        boxes, category = (
            each[turns == now].repeat_interleave(guesses, dim=0) for each in (batch.boxes, graphs.category)
        )
        values, angles = self.heads(features + self.noise(torch.randn_like(features[:, :1].expand(-1, _NOISE))))
        errors = (values - self.code.encoded(boxes, category)[0]).abs().sum(1).view(-1, guesses)
        losses = self.code.losses(
            values, angles, boxes, category, (errors == errors.amin(1, keepdim=True)).flatten().float()
        )
        return losses | {"angle": losses["angle"] * (0.1 if self.config.by_class else 1)}

    def answer(self, asked: Asked, guard: "Guard | None") -> tuple[Tensor, None]:
        graphs, boxes, noise = asked.graphs, asked.boxes.clone(), asked.noise(_NOISE + 1)
        turns = self._turns(asked, noise[:, -1].sigmoid(), asked.given)
        for turn in turns[~asked.given].unique().tolist():
            new = (turns == turn) & ~asked.given
            features = self._feature(graphs, boxes, turns < turn, new) + self.noise(noise[new, :-1])
            values, angles = self.heads(features)
            boxes[new] = self.code.decoded(values, angles, graphs.category[new])
        return boxes, None
