"""The encoders, the manipulator and the decoders (sections 4.2 to 4.5)."""

from dataclasses import dataclass

import torch
from jaxtyping import Bool, Float
from torch import Tensor, nn

from scenekit.nn import mlp
from scenekit.nn.box_codes import BoxCode, BoxEmbedding, BoxHeads, gaussian
from scenekit.nn.graphs import Graphs, TripletGCN
from scenekit_graph3d.config import Config

Latents = Float[Tensor, "pieces latent"]
_COMPARISONS = 19


def comparisons(a: Float[Tensor, "*pairs 7"], b: Float[Tensor, "*pairs 7"]) -> Float[Tensor, "*pairs features"]:
    """How two boxes differ along the plan's axes, in size and in level; coarse and fine."""
    offset, ratios = a[..., :2] - b[..., :2], (a[..., 3:6] / b[..., 3:6]).log()
    rise, (own, other) = a[..., 2:3] - b[..., 2:3], (a[..., 5:6] / 2, b[..., 5:6] / 2)
    each = torch.cat([offset, ratios, ratios.mean(-1, keepdim=True), rise + own - other, rise - own - other], dim=-1)
    reach = torch.maximum(a[..., 3:5].amax(-1, keepdim=True), b[..., 3:5].amax(-1, keepdim=True)) / 2
    return torch.cat([(each / 2).tanh() * 2, (6 * each).tanh(), (offset.abs() - reach).tanh(), reach.tanh()], dim=-1)


class Branch(nn.Module):
    """A GCN over nodes that hold their class beside some features."""

    def __init__(self, config: Config, classes: int, predicates: int, features: int, layers: int) -> None:
        super().__init__()
        self.category, self.features = nn.Embedding(classes + 1, config.width), nn.Linear(features, config.width)
        self.gcn = TripletGCN(
            predicates, config.width, config.hidden, layers, config.batch_norm, dropout=config.dropout
        )

    def inputs(self, graphs: Graphs, features: Tensor, scenes: Tensor | None = None) -> Tensor:
        """`scenes` are features of the scenes' own nodes."""
        category = graphs.with_scenes(graphs.category, self.category.num_embeddings - 1)
        own = self.features(features)
        return self.category(category) + (graphs.with_scenes(own) if scenes is None else torch.cat([own, scenes]))

    def forward(self, graphs: Graphs, features: Tensor, scenes: Tensor | None = None) -> Tensor:
        return self.gcn(graphs, self.inputs(graphs, features, scenes))[: len(features)]


class Encoder(nn.Module):
    """Without `shared`, boxes and shapes each have half of the latent: Graph-to-Box beside Graph-to-Shape."""

    def __init__(self, config: Config, classes: int, predicates: int, code: int) -> None:
        super().__init__()
        width, layers = config.width, config.encoder_layers
        self.box, self.layout = BoxEmbedding(width // 2), Branch(config, classes, predicates, width // 2, layers)
        self.shape = Branch(config, classes, predicates, code, layers) if code else None
        self.shared = Branch(config, classes, predicates, 2 * width, layers) if code and config.shared else None
        heads = 2 if code and not config.shared else 1
        self.heads = nn.ModuleList(
            mlp(width, config.hidden, 2 * config.latent // heads, norm=True) for _ in range(heads)
        )

    def forward(self, graphs: Graphs, values: Tensor, bins: Tensor, codes: Tensor | None) -> tuple[Latents, Latents]:
        features = [self.layout(graphs, 2 * self.box(values, bins))]
        if self.shape:
            features.append(self.shape(graphs, codes))
        if self.shared:
            features = [self.shared(graphs, torch.cat(features, dim=1))]
        return gaussian([head(each) for head, each in zip(self.heads, features, strict=True)])


class Manipulator(nn.Module):
    """New latents for the changed nodes, from the old ones, noise, and the changed graph."""

    def __init__(self, config: Config, classes: int, predicates: int) -> None:
        super().__init__()
        self.branch = Branch(config, classes, predicates, 2 * config.latent, config.encoder_layers)
        self.head, self.keeps_noise = nn.Linear(config.width, config.latent), config.adversarial_weight == 0

    def forward(self, graphs: Graphs, latents: Latents, noise: Latents, changed: Bool[Tensor, " pieces"]) -> Latents:
        new = self.head(self.branch(graphs, torch.cat([latents, noise * changed[:, None]], dim=1)))
        # With no discriminator to ask for variety, it would learn to ignore its noise.
        return torch.where(changed[:, None], new + 0.5 * self.keeps_noise * noise, latents)


@dataclass(frozen=True)
class Decoded:
    features: Float[Tensor, "pieces width"]
    values: Float[Tensor, "pieces 6"]
    angles: Float[Tensor, "pieces bins"]
    boxes: Float[Tensor, "pieces 7"]
    """The true ones for the pieces that are known."""


class LayoutDecoder(nn.Module):
    """With `feedback`, it is shown the boxes that must stay, and more layers see how its own boxes compare."""

    def __init__(self, config: Config, classes: int, predicates: int, latent: int, direct: bool) -> None:
        """With `direct`, the latent's first two values are added to x and y, so that it cannot ignore them."""
        super().__init__()
        self.direct = direct
        width, shown = config.width, 7 * bool(config.feedback)
        self.branch = Branch(config, classes, predicates, latent + shown, config.decoder_layers)
        self.heads = BoxHeads(width, config.hidden)
        rounds = range(config.feedback)
        self.compare = nn.ModuleList(nn.Linear(_COMPARISONS + 1, width) for _ in rounds)
        self.rounds = nn.ModuleList(
            TripletGCN(predicates, width, config.hidden, 1, config.batch_norm, dropout=config.dropout) for _ in rounds
        )
        self.corrections = nn.ModuleList(mlp(width, config.hidden, 6, norm=True) for _ in rounds)

    def forward(
        self,
        graphs: Graphs,
        latents: Latents,
        code: BoxCode,
        boxes: Tensor,
        known: Tensor,
        new: Tensor,
        scenes: Tensor | None,
    ) -> Decoded:
        """`new` marks the links that an edit brought in, which come first where relations conflict."""
        pieces, category, known = len(latents), graphs.category, known[:, None]
        if self.rounds:
            latents = torch.cat([latents, code.encoded(boxes, category)[0] * known, known], dim=1)
        nodes = self.branch.gcn(graphs, self.branch.inputs(graphs, latents, scenes))
        values, angles = self.heads(nodes[:pieces])
        if self.direct:
            values = values + 1.4 * nn.functional.pad(latents[:, :2], (0, 4))
        for compare, layer, correction in zip(self.compare, self.rounds, self.corrections, strict=True):
            now = torch.where(known, boxes, code.decoded(values, angles, category)).detach()
            seen = compare(torch.cat([comparisons(*now[graphs.links.T[::2]]), 4.0 * new[:, None]], dim=1))
            nodes = layer(graphs, nodes, nn.functional.pad(seen, (0, 0, 0, graphs.triplets.shape[1] - len(seen))))
            values = values + correction(nodes[:pieces])
        return Decoded(
            nodes[:pieces], values, angles, torch.where(known, boxes, code.decoded(values, angles, category))
        )


class ShapeDecoder(nn.Module):
    def __init__(self, config: Config, classes: int, predicates: int, latent: int, code: int) -> None:
        super().__init__()
        self.branch = Branch(config, classes, predicates, latent, config.encoder_layers)
        self.head = mlp(config.width, config.hidden, code)

    def forward(self, graphs: Graphs, latents: Latents) -> Float[Tensor, "pieces code"]:
        return self.head(self.branch(graphs, latents))
