"""The method `atiss`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from scenekit.geometry import boxes as bx
from scenekit.nn import Sampler
from scenekit.scene import Scene
from scenekit.training.room_batches import RoomExample, Rooms
from scenekit.vocabulary import Vocabulary
from scenekit_baselines.atiss.config import PRESETS, Config
from scenekit_baselines.atiss.one_pass import OnePass
from scenekit_baselines.atiss.published import Published
from scenekit_baselines.growing import Growing

if TYPE_CHECKING:
    from scenekit.refinement import Guard

_DRAWS = 16


class ATISS(Growing[Config]):
    config_type, presets = Config, PRESETS

    def __init__(self, config: Config, vocabulary: Vocabulary) -> None:
        super().__init__(config, vocabulary)
        self.net: Any = (OnePass if config.design == "one_pass" else Published)(config, vocabulary)

    def survey(self, scenes: Sequence[Scene]) -> None:
        if isinstance(self.net, Published):
            self.net.survey(Rooms.of([self.prepare(scene, None) for scene in scenes[:5000]], self.device))

    def loss(self, examples: Sequence[RoomExample], progress: float) -> dict[str, Tensor]:
        return self.net.loss(Rooms.of(examples, self.device))

    def floor_state(self, rooms: Rooms, completing: bool) -> Any:
        return self.net.floor_state(rooms, completing)

    def next_logits(self, rooms: Rooms, floors: Any, rows: Tensor) -> tuple[Tensor, Any]:
        return self.net.next_logits(rooms, floors, rows)

    def next_boxes(
        self,
        rooms: Rooms,
        state: Any,
        going: Tensor,
        rows: Tensor,
        category: Tensor,
        rngs: Sequence[np.random.Generator],
        guard: "Guard | None",
    ) -> tuple[Tensor, Tensor]:
        """One draw, unchecked. When refining, the first of several that the guard accepts."""
        draws, temperature = _DRAWS if guard else 1, 0.6 if isinstance(self.net, OnePass) else 1.0
        boxes = self.net.boxes(state, going, category, Sampler(rngs, draws, temperature, plain=("size",)), draws)
        if guard:
            which, kinds = rows.cpu().numpy(), category.cpu().numpy()
            drawn = bx.from_frame(rooms.frames[which, None], boxes.cpu().numpy().reshape(-1, draws, 7))
            picks = draws * np.arange(len(which)) + guard.misfits(which, kinds, drawn).argmin(axis=1)
            guard.add(which, kinds, drawn.reshape(-1, 7)[picks])
            boxes = boxes[picks]
        return boxes, torch.ones_like(rows, dtype=torch.bool)
