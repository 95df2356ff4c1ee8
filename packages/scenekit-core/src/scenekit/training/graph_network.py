"""What the methods that read a scene graph share."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from scenekit.errors import SceneKitError
from scenekit.layout import Layout, Request
from scenekit.nn.box_codes import BoxCode
from scenekit.relations import NAMES
from scenekit.scene import Scene
from scenekit.training.graph_batches import Asked, GraphExample
from scenekit.training.network import Config, Example, LayoutNetwork
from scenekit.vocabulary import Vocabulary

if TYPE_CHECKING:
    from scenekit.refinement import Guard

MOST_NODES = 200
"""In a training scene."""


class GraphNetwork(LayoutNetwork[Config, Example]):
    def __init__(self, config: Config, vocabulary: Vocabulary, by_class: bool) -> None:
        super().__init__(config, vocabulary)
        self.classes, self.predicates = len(vocabulary.categories), len(NAMES) + len(vocabulary.relations)
        self.code = BoxCode(vocabulary, by_class)

    def check(self, scene: Scene) -> None:
        if len(scene.objects) > MOST_NODES:
            raise SceneKitError(f"more than {MOST_NODES} objects")

    def survey(self, scenes: Sequence[Scene]) -> None:
        some = [GraphExample.of(scene, self.vocabulary) for scene in scenes[:: -(-len(scenes) // 1000)]]
        boxes, category = np.concatenate([e.boxes for e in some]), np.concatenate([e.category for e in some])
        self.code.fit(torch.from_numpy(boxes).to(self.code.mean), torch.from_numpy(category).to(self.device))

    def sample(self, requests: Sequence[Request], guard: "Guard | None") -> list[Layout]:
        asked = Asked.of(requests, self.vocabulary, self.device)
        boxes, hints = self.answer(asked, guard)
        return asked.layouts(boxes, self.vocabulary, hints)

    @abstractmethod
    def answer(self, asked: Asked, guard: "Guard | None") -> tuple[Tensor, Sequence[object] | None]:
        """A box for every piece, and any hints for their shapes."""
