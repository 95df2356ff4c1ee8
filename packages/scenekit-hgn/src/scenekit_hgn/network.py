"""SceneHGN's conditional VAE: a floor, an encoder, a prior and a decoder, each picked by the config."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from scenekit.errors import SceneKitError
from scenekit.geometry import boxes as bx
from scenekit.geometry.shell import Shell
from scenekit.layout import Layout, Request
from scenekit.nn import FlowPrior, kl_from_unit_normal
from scenekit.nn.placing import Floors, WallEncoder
from scenekit.scene import Scene
from scenekit.training import LayoutNetwork
from scenekit.vocabulary import Vocabulary
from scenekit_hgn.batches import Forest
from scenekit_hgn.config import CHILDREN, PAPER, Config
from scenekit_hgn.encoder import Encoder
from scenekit_hgn.floor_net import FloorNet
from scenekit_hgn.labeller import Labeller
from scenekit_hgn.piece_codes import PieceCoder
from scenekit_hgn.sequential import Growth, SequentialDecoder, Unrolled
from scenekit_hgn.shape_stage import ShapeStage, shape_vocabulary
from scenekit_hgn.slots import SlotDecoder
from scenekit_hgn.trees import Tree, tree_of

if TYPE_CHECKING:
    from scenekit.refinement import Guard


class RoomVAE(LayoutNetwork[Config, Tree]):
    config_type = Config
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {"default": {}, "paper": PAPER}

    def __init__(self, config: Config, vocabulary: Vocabulary) -> None:
        super().__init__(config, vocabulary)
        sequential, room_types = config.decoder == "sequential", len(vocabulary.room_types)
        self.walls = WallEncoder(config, room_types) if sequential or not config.floor_net else None
        self.floor_net = FloorNet() if config.floor_net else None
        self.outline = nn.Linear(FloorNet.CODE + room_types, config.width) if config.floor_net else None
        self.encoder = Encoder(config, vocabulary)
        self.prior = FlowPrior(config.latent, config.width, 160, 0.0) if config.prior == "flow" else None
        self.decoder = SequentialDecoder(config, vocabulary) if sequential else SlotDecoder(config, vocabulary)
        self.coder = PieceCoder(vocabulary, config.latent) if sequential else None
        self.labeller = Labeller(len(vocabulary.categories), room_types)
        self.shapes = ShapeStage(config, vocabulary.shapes) if vocabulary.shapes else None

    @classmethod
    def vocabulary_of(cls, scenes: Sequence[Scene], config: Config) -> Vocabulary:
        return Vocabulary.of(scenes).model_copy(update={"shapes": shape_vocabulary(config)})

    def begin(self) -> None:
        if self.shapes:
            self.shapes.begin()

    def pace(self, name: str) -> tuple[float, float]:
        if name.startswith("shapes."):
            gently = self.config.starts_from_shipped_parts
            return (0.01 if name.startswith("shapes.objects.") else 0.05) if gently else 1.0, 0.0
        return (1.0, 0.01) if name.startswith(("coder.", "labeller.", "prior.")) else super().pace(name)

    def check(self, scene: Scene) -> None:
        if len(scene.objects) > CHILDREN**2:
            raise SceneKitError(f"more than {CHILDREN**2} objects")

    def prepare(self, scene: Scene, rng: np.random.Generator | None) -> Tree:
        return tree_of(scene, self.vocabulary, self.config, rng)

    def condition(self, floors: Floors) -> tuple[Tensor, Tensor]:
        """The fixtures' tokens, and the floor's feature."""
        fixtures, floor = self.walls(floors) if self.walls else (floors.boxes, floors.boxes.new_zeros(()))
        if self.floor_net and self.outline:
            with torch.no_grad():
                code = self.floor_net.code(floors.corners)
            room_type = nn.functional.one_hot(floors.room_type, len(self.vocabulary.room_types))
            floor = floor + self.outline(torch.cat([code, room_type], dim=1))
        return fixtures, floor

    def loss(self, examples: Sequence[Tree], progress: float) -> dict[str, Tensor]:
        """Objects first, then FloorNet, and then rooms while the object networks are fine-tuned."""
        config = self.config
        first = config.first_stage if self.shapes else 0
        if self.shapes and progress < first:
            return self.shapes.objects_loss(progress / first)
        progress = (progress - first) / (1 - first)
        forest = Forest.of(examples, self.device)
        if self.training:
            forest = forest.augmented(config.mirror, config.stretch)
        if self.floor_net and progress < config.floor_net_share:
            return self.floor_net.loss(forest.floors.corners)

        fixtures, floor = self.condition(forest.floors)
        mean, log_variance = self.encoder(forest, floor)
        latent = mean if config.autoencoder else mean + (log_variance / 2).exp() * torch.randn_like(mean)
        if isinstance(self.decoder, SequentialDecoder):
            unrolled = Unrolled(self.decoder, forest, latent, floor, fixtures)
            losses, features = unrolled.loss(), unrolled.pieces[forest.present]
        else:
            losses, features = self.decoder.loss(forest, latent, floor)
        if not config.autoencoder:
            warmth = min(1.0, 0.05 + progress / config.kl_warm_up) if config.kl_warm_up else 1.0
            losses["kl"] = config.kl_weight * warmth * kl_from_unit_normal(mean, log_variance).mean()
        whole = forest.floors.varied[:, 2] == 0
        if self.prior and whole.any():
            losses["prior"] = 0.2 * self.prior.loss(latent.detach()[whole], floor.detach()[whole])
        if self.coder:
            losses["piece_codes"] = self.coder.loss(forest, mean.detach())
        losses["labels"] = self.labeller.loss(forest)
        if self.shapes and self.training:
            self.shapes.objects.requires_grad_(config.object_training != "separate")
            losses |= self.shapes.rooms_loss(
                [(tree.scene, piece) for tree in examples for piece in tree.pieces], features
            )
        return losses

    def sample(self, requests: Sequence[Request], guard: "Guard | None") -> list[Layout]:
        shells = [Shell.of(request.room, self.vocabulary.has_openings) for request in requests]
        floors = Floors.of(shells, [self.vocabulary.type_index(r.room.type) for r in requests], self.device)
        fixtures, floor = self.condition(floors)
        rngs = [request.rng for request in requests]
        latent = torch.from_numpy(np.array([rng.standard_normal(self.config.latent) for rng in rngs])).to(floor)
        latent = self.prior(latent, floor) if self.prior else latent
        return self.decode(np.array([shell.frame for shell in shells]), floors, latent, floor, fixtures, rngs, guard)

    def decode(
        self,
        frames: np.ndarray,
        floors: Floors,
        latent: Tensor,
        floor: Tensor,
        fixtures: Tensor,
        rngs: Sequence[np.random.Generator] | None = None,
        guard: "Guard | None" = None,
    ) -> list[Layout]:
        """Rooms from their room codes, each placed by its frame. Without `rngs`, every choice is the likeliest."""
        if isinstance(self.decoder, SequentialDecoder):
            rooms = Growth(self.decoder, floors, latent, floor, fixtures, rngs).grow(guard, frames)
        else:
            rooms = self.decoder.decode(latent, floor)
        return [self.layout(frame, *room) for frame, room in zip(frames, rooms, strict=True)]

    def layout(self, frame: np.ndarray, category: Tensor, boxes: Tensor, features: Tensor | None = None) -> Layout:
        names = list(self.vocabulary.categories)
        hints = self.shapes.hints(features) if self.shapes and features is not None else None
        world = bx.from_frame(frame, boxes.detach().double().cpu().numpy())
        return Layout([names[index] for index in category.tolist()], world, hints=hints)

    def shaped(self, scene: Scene, rng: np.random.Generator, hints: Mapping[str, object]) -> Scene:
        if not self.shapes:
            return super().shaped(scene, rng, hints)
        return self.shapes.shaped(scene, rng, dict(hints), self.checksum)
