"""The shape back end `parts`, which is also trained by itself with `scenekit train parts`."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from torch import Tensor

from scenekit.errors import SceneKitError
from scenekit.scene import Scene
from scenekit.shape_vocabulary import MOST_LEAVES, shaped_pieces
from scenekit.training import ShapeNetwork
from scenekit.vocabulary import Vocabulary
from scenekit_hgn.parts.config import PAPER_PARTS, PartsConfig
from scenekit_hgn.parts.objects import ObjectNetworks
from scenekit_hgn.parts.shaping import Shaper
from scenekit_hgn.parts.trees import ObjectTree


class Parts(ShapeNetwork[PartsConfig, list[ObjectTree]]):
    config_type = PartsConfig
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {"default": {}, "paper": PAPER_PARTS}

    def __init__(self, config: PartsConfig, vocabulary: Vocabulary) -> None:
        super().__init__(config, vocabulary)
        if vocabulary.shapes is None:
            raise SceneKitError("no piece in the data has a part tree; give PartNet, StructureNet or furniture:COUNT")
        self.objects = ObjectNetworks(config, vocabulary.shapes)

    def check(self, scene: Scene) -> None:
        known = self.objects.vocabulary
        for piece, root in shaped_pieces([scene]):
            if not known.covers(piece.category, root):
                raise SceneKitError(f"a part that no training shape has, or more than {MOST_LEAVES} parts")
        if not any(piece.shape for piece in scene.objects):
            raise SceneKitError("no part tree")

    def survey(self, scenes: Sequence[Scene]) -> None:
        self.objects.geometries.meet((scene, piece) for scene in scenes for piece in scene.objects)

    def prepare(self, scene: Scene, rng: np.random.Generator | None) -> list[ObjectTree]:
        return [self.objects.tree(piece.category, root, scene.meshes) for piece, root in shaped_pieces([scene])]

    def loss(self, examples: Sequence[list[ObjectTree]], progress: float) -> dict[str, Tensor]:
        return self.objects.loss([tree for trees in examples for tree in trees], progress)

    def shaped(self, scene: Scene, rng: np.random.Generator, hints: Mapping[str, object]) -> Scene:
        return Shaper(self.objects, self.checksum).furnish(scene, rng)

    def reconstruct_shapes(self, scenes: Sequence[Scene], refine: bool) -> list[Scene]:
        return Shaper(self.objects, self.checksum, polish=refine).reconstruct(scenes)
