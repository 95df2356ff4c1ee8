"""The recursive object encoder: parts to their parents, one call for each depth of all the trees."""

import torch
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn.functional import leaky_relu, one_hot

from scenekit.nn import mlp, pooled
from scenekit_hgn.encoder import ROUNDS, Messages
from scenekit_hgn.parts.config import PartsConfig
from scenekit_hgn.parts.trees import MATERIALS, ObjectBatch


class ObjectEncoder(nn.Module):
    """Structure sees labels and edges alone. Geometry sees boxes and part codes, and pools without edges."""

    def __init__(self, config: PartsConfig, classes: int) -> None:
        super().__init__()
        narrow, wide, inner = config.structure_width, config.geometry_width, config.message_width
        self.label, self.geometry_label = nn.Embedding(classes, narrow), nn.Embedding(classes, wide)
        self.speak, self.messages = nn.Linear(narrow, inner), Messages(inner, 4)
        self.structure_child = nn.Linear(narrow + (ROUNDS + 1) * inner, narrow)
        self.structure_parent = nn.Sequential(nn.Linear(2 * narrow, narrow), nn.LayerNorm(narrow))
        self.own = nn.Linear(18 + config.part_code + len(MATERIALS), wide)
        self.geometry_child = mlp(wide, wide, wide)
        self.geometry_parent = nn.Linear(2 * wide, wide)
        self.structure_posterior = mlp(narrow, narrow, 2 * config.structure_code)
        self.geometry_posterior = mlp(wide, wide, 2 * config.geometry_code, norm=True)
        for embedding in (self.label, self.geometry_label):
            nn.init.normal_(embedding.weight, std=0.5)

    def forward(
        self, batch: ObjectBatch, part_codes: Float[Tensor, "nodes code"], condition: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The posterior's mean and log-variance: the structure code, and then the geometry code."""
        centre, size = batch.boxes[:, :3], batch.boxes[:, 3:6].exp()
        box = [
            4 * centre,
            4 * centre.abs() - 1,
            batch.boxes[:, 3:6] + 1.5,
            3 * batch.boxes[:, 6:],
            4 * centre - 2 * size,
            4 * centre + 2 * size,
        ]
        own = self.own(torch.cat([*box, part_codes, one_hot(batch.material, len(MATERIALS))], dim=1))
        own, labels = own + self.geometry_label(batch.label), self.label(batch.label)
        structure, geometry = labels[batch.levels[-1]], own[batch.levels[-1]]
        for above, level in zip(batch.levels[-2::-1], batch.levels[:0:-1], strict=True):
            edges, parent, parents = batch.edges_in(level), batch.parent[level] - above.start, above.stop - above.start
            rounds = self.messages(leaky_relu(self.speak(structure)), edges[:, 0], edges[:, 1], edges[:, 2:].float())
            children = leaky_relu(self.structure_child(torch.cat([structure, rounds], dim=1)))
            has_children = ~batch.leaf[above, None]
            structure = labels[above] + has_children * self.structure_parent(_gathered(children, parent, parents))
            geometry = own[above] + has_children * self.geometry_parent(
                _gathered(self.geometry_child(geometry), parent, parents)
            )
        halves = (
            self.structure_posterior(structure).chunk(2, dim=1),
            self.geometry_posterior(geometry + condition).chunk(2, dim=1),
        )
        mean, log_variance = (torch.cat(pair, dim=1) for pair in zip(*halves, strict=True))
        return mean, (log_variance - 4).clamp(max=2)


def _gathered(children: Tensor, parent: Tensor, parents: int) -> Tensor:
    """The maximum, as in StructureNet, and the sum, without which a parent cannot count its children."""
    return torch.cat([pooled(children, parent, parents, "max"), pooled(children, parent, parents, "sum") / 2], dim=1)
