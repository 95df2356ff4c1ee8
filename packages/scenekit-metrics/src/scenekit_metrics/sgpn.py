"""SGPN (Wald et al. 2020): a scene's graph, read from its objects' points."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from jaxtyping import Bool, Float, Int
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from scenekit.furniture import build_piece
from scenekit.furniture.palettes import random_palette
from scenekit.geometry import boxes as bx
from scenekit.layout import seeded
from scenekit.nn import PointNet
from scenekit.nn.graphs import Graphs, TripletGCN
from scenekit.part_trees import surface_points
from scenekit.relations import NAMES, true_relations
from scenekit.room import normalised_name
from scenekit.scene import Scene
from scenekit.training import Network, Settings
from scenekit.vocabulary import Vocabulary

_CLOUD, _BUILDS = 256, 8


class Config(Settings):
    batch_size: int = Field(default=8, ge=1, le=65536)
    weight_decay: float = Field(default=0.02, ge=0)
    width: int = Field(default=96, ge=8, le=1024)
    layers: int = Field(default=1, ge=1, le=16)
    points: int = Field(default=96, ge=8, le=_CLOUD)
    """For each object; a pair has twice as many."""
    dropout: float = Field(default=0.05, ge=0, lt=1)


@dataclass(frozen=True)
class Scan:
    clouds: Float[np.ndarray, "pieces points 3"]
    category: Int[np.ndarray, " pieces"]
    """-1 where the weights do not know it."""
    truth: Bool[np.ndarray, "pieces pieces predicates"]


@cache
def _built_in(category: str, size: tuple[float, ...], build: int) -> np.ndarray:
    rng = seeded(build, zlib.crc32(category.encode()))
    root, meshes = build_piece(category, size, rng, random_palette(rng))
    return surface_points(root, meshes, _CLOUD) / size


def _classifier(width: int, labels: int, dropout: float) -> nn.Module:
    layers = [(nn.Linear(a, b), nn.ReLU(), nn.Dropout(dropout)) for a, b in ((width, 2 * width), (2 * width, width))]
    return nn.Sequential(*layers[0], *layers[1], nn.Linear(width, labels))


class SGPN(Network[Config, Scan]):
    config_type = Config
    presets = {  # noqa: RUF012
        "default": {},
        "paper": {
            "width": 256,
            "layers": 5,
            "points": 256,
            "dropout": 0.3,
            "learning_rate": 1e-4,
            "batch_size": 1,
            "schedule": "stepped",
        },
    }

    def __init__(self, config: Config, vocabulary: Vocabulary) -> None:
        super().__init__(config, vocabulary)
        width, self.predicates = config.width, (*NAMES, *vocabulary.relations)
        self.objects, self.pairs = (PointNet([inputs, width // 4, width // 2, width]) for inputs in (3, 4))
        self.gcn = TripletGCN(1, width, width, config.layers, batch_norm=False)
        self.category_head = _classifier(width, len(vocabulary.categories), config.dropout)
        self.predicate_head = _classifier(width, len(self.predicates), config.dropout)
        counts = torch.tensor([kind.count for kind in vocabulary.categories.values()])
        self.register_buffer("rarity", 1 / (counts + 1).log(), persistent=False)

    def prepare(self, scene: Scene, rng: np.random.Generator | None) -> Scan:
        """A bare box gets built-in furniture, and a scene with no relations all those that hold by rule."""
        clouds, boxes, rng = [], scene.boxes, rng or seeded(zlib.crc32(scene.id.encode()))
        for piece, box in zip(scene.objects, boxes, strict=True):
            if root := piece.shape and piece.shape.parts:
                unit = (surface_points(root, scene.meshes, _CLOUD) - root.center) / root.size
            else:
                kind = self.vocabulary.categories.get(piece.category)
                unit = _built_in(piece.category, kind.size if kind else (1, 1, 1), int(rng.integers(_BUILDS)))
            local = rng.permutation(unit) * box[3:6]
            clouds.append(np.column_stack([bx.points_from_frame(box, local[:, :2]), local[:, 2] + box[bx.Z]]))
        truth = np.zeros((len(boxes), len(boxes), len(self.predicates)), dtype=bool)
        place = {piece.id: index for index, piece in enumerate(scene.objects)}
        for subject, name, other in scene.relations:
            if normalised_name(name) in self.predicates:
                truth[place[subject], place[other], self.predicates.index(normalised_name(name))] = True
        if not scene.relations:
            truth[..., : len(NAMES)] = true_relations(boxes)
        category = [self.vocabulary.category_index.get(piece.category, -1) for piece in scene.objects]
        return Scan((np.array(clouds) - (*boxes[:, :2].mean(axis=0), 0)).astype(np.float32), np.array(category), truth)

    def forward(self, clouds: Float[Tensor, "pieces points 3"], ends: Int[Tensor, "pairs 2"]) -> tuple[Tensor, Tensor]:
        """Logits of each piece's class, read before the graph layers, and of each pair's predicates."""
        nodes = self.objects(2 * (clouds - clouds.mean(1, keepdim=True)))
        both = clouds[ends]
        marks = both.new_tensor([1, -1])[:, None, None].expand(*both.shape[:3], 1)
        edges = self.pairs(torch.cat([both - both.mean((1, 2), keepdim=True), marks], dim=-1).flatten(1, 2))
        nowhere = ends.new_zeros(len(nodes))
        graphs = Graphs(
            nowhere, nowhere, 0, torch.stack([ends[:, 0], 0 * ends[:, 0], ends[:, 1]], dim=1), nowhere.bool()
        )
        state = nodes
        for layer in self.gcn.layers:
            state, edges = layer(graphs, state, edges)
        return self.category_head(nodes), self.predicate_head(edges)

    def loss(self, examples: Sequence[Scan], progress: float) -> dict[str, Tensor]:
        rng, start, ends, truth = np.random.default_rng(int(torch.randint(2**62, ()))), 0, [], []
        for scan in examples:
            count = len(scan.category)
            related = scan.truth.any(axis=-1) + 2.0 * scan.truth[..., 8:].any(axis=-1) + 0.3
            chosen = np.argsort((rng.exponential(size=related.shape) / related + 1e9 * np.eye(count)).ravel())[
                : count + 1
            ]
            ends.append(np.column_stack(np.divmod(chosen, count)) + start)
            truth.append(scan.truth.reshape(count * count, -1)[chosen])
            start += count
        parts = ([s.clouds for s in examples], ends, [s.category for s in examples], truth)
        clouds, pairs, category, wanted = (torch.from_numpy(np.concatenate(each)).to(self.device) for each in parts)
        clouds = clouds[:, torch.randperm(_CLOUD)[: self.config.points]]
        classes, predicates = self(clouds + 0.006 * self.training * torch.randn_like(clouds), pairs)
        return {
            "objects": cross_entropy(classes, category, self.get_buffer("rarity")),
            "predicates": 4 * binary_cross_entropy_with_logits(predicates, wanted.float()),
        }
