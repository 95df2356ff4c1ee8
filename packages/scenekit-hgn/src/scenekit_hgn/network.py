"""SceneHGN's conditional VAE: a floor, an encoder, a prior and a decoder, each picked by the config."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import torch
from scenekit.errors import SceneKitError
from scenekit.geometry import boxes as bx
from scenekit.geometry.shell import Shell
from scenekit.layout import Layout, Request
from scenekit.nn import FlowPrior, kl_from_unit_normal
from scenekit.scene import Scene
from scenekit.training import Network
from scenekit.training.network import sampling
from scenekit.vocabulary import Vocabulary
from torch import Tensor, nn

from scenekit_hgn.batches import Floors, Forest
from scenekit_hgn.config import CHILDREN, PAPER, Config
from scenekit_hgn.encoder import Encoder
from scenekit_hgn.floor_net import FloorNet
from scenekit_hgn.sequential import SequentialDecoder
from scenekit_hgn.sequential.sampling import Growth
from scenekit_hgn.slots import SlotDecoder
from scenekit_hgn.trees import Tree, tree_of
from scenekit_hgn.walls import WallEncoder

if TYPE_CHECKING:
    from scenekit.refinement import Guard


class SceneHGN(Network[Config, Tree]):
    config_type = Config
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {"default": {}, "paper": PAPER}

    def __init__(self, config: Config, vocabulary: Vocabulary) -> None:
        super().__init__(config, vocabulary)
        sequential, room_types = config.decoder == "sequential", len(vocabulary.room_types)
        self.walls = WallEncoder(config, room_types) if sequential or not config.floor_net else None
        self.floor_net = FloorNet() if config.floor_net else None
        self.outline = nn.Linear(FloorNet.CODE + room_types, config.width) if config.floor_net else None
        self.encoder = Encoder(config, vocabulary)
        self.prior = FlowPrior(config.latent, config.width, 192, config.dropout) if config.prior == "flow" else None
        self.decoder = SequentialDecoder(config, vocabulary) if sequential else SlotDecoder(config, vocabulary)

    def check(self, scene: Scene) -> None:
        if len(scene.objects) > CHILDREN**2:
            raise SceneKitError(f"more than {CHILDREN**2} objects")

    def prepare(self, scene: Scene, rng: np.random.Generator | None) -> Tree:
        return tree_of(scene, self.vocabulary, self.config, rng)

    def _condition(self, floors: Floors) -> tuple[Tensor, Tensor]:
        """The fixtures' tokens, and the floor's feature."""
        fixtures, floor = self.walls(floors) if self.walls else (floors.boxes, floors.boxes.new_zeros(()))
        if self.floor_net and self.outline:
            with torch.no_grad():
                code = self.floor_net.code(floors.corners)
            room_type = nn.functional.one_hot(floors.room_type, len(self.vocabulary.room_types))
            floor = floor + self.outline(torch.cat([code, room_type], dim=1))
        return fixtures, floor

    def loss(self, examples: Sequence[Tree], progress: float) -> dict[str, Tensor]:
        config, forest = self.config, Forest.of(examples, self.device)
        if self.training:
            forest = forest.augmented(config.mirror, config.stretch)
        if self.floor_net and progress < config.floor_net_share:
            return self.floor_net.loss(forest.floors.corners)
        fixtures, floor = self._condition(forest.floors)
        mean, log_variance = self.encoder(forest, floor)
        latent = mean + (log_variance / 2).exp() * torch.randn_like(mean)
        losses = self.decoder.loss(forest, latent, floor, fixtures)
        warmth = min(1.0, 0.05 + progress / config.kl_warm_up) if config.kl_warm_up else 1.0
        losses["kl"] = config.kl_weight * warmth * kl_from_unit_normal(mean, log_variance).mean()
        whole = forest.floors.varied[:, 2] == 0
        if self.prior and whole.any():
            losses["prior"] = 0.2 * self.prior.loss(latent.detach()[whole], floor.detach()[whole])
        return losses

    def sample(self, requests: Sequence[Request], guard: "Guard | None") -> list[Layout]:
        shells = [Shell.of(request.room, self.vocabulary.has_openings) for request in requests]
        floors = Floors.of(shells, [self.vocabulary.type_index(r.room.type) for r in requests], self.device)
        fixtures, floor = self._condition(floors)
        rngs = [request.rng for request in requests]
        latent = torch.from_numpy(np.array([rng.standard_normal(self.config.latent) for rng in rngs])).to(floor)
        latent = self.prior(latent, floor) if self.prior else latent
        return self._decode(shells, floors, latent, floor, fixtures, rngs, guard)

    def reconstruct(self, scenes: Sequence[Scene]) -> list[Layout]:
        """Encode each scene, and decode the likeliest room from the posterior's mean and the floor alone."""
        trees = [self.prepare(scene, None) for scene in scenes]
        with sampling():
            forest = Forest.of(trees, self.device)
            fixtures, floor = self._condition(forest.floors)
            latent, _ = self.encoder(forest, floor)
            return self._decode([tree.shell for tree in trees], forest.floors, latent, floor, fixtures, None, None)

    def _decode(
        self,
        shells: Sequence[Shell],
        floors: Floors,
        latent: Tensor,
        floor: Tensor,
        fixtures: Tensor,
        rngs: Sequence[np.random.Generator] | None,
        guard: "Guard | None",
    ) -> list[Layout]:
        """Without `rngs`, every choice is the likeliest."""
        frames, names = np.array([shell.frame for shell in shells]), list(self.vocabulary.categories)
        if isinstance(self.decoder, SequentialDecoder):
            rooms = Growth(self.decoder, floors, latent, floor, fixtures, rngs).grow(guard, frames)
        else:
            rooms = self.decoder.decode(latent, floor)
        return [
            Layout([names[index] for index in categories], bx.from_frame(frame, boxes))
            for frame, (categories, boxes) in zip(frames, rooms, strict=True)
        ]
