"""The method `anchor`: its layers and its loss."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import one_hot, pad

from scenekit.layout import Layout, Request
from scenekit.nn import mlp, take
from scenekit.nn.placing import Placed, Placer, Replay, WallEncoder, padded
from scenekit.nn.placing.teaching import WEIGHTS
from scenekit.scene import Scene
from scenekit.training import LayoutNetwork
from scenekit.training.room_batches import RoomExample, Rooms
from scenekit.vocabulary import Vocabulary
from scenekit_anchor.config import Config
from scenekit_anchor.examples import Lesson, lesson_of, placing_order
from scenekit_anchor.inventory import Inventory, count_features
from scenekit_anchor.sampling import furnished, head_of

if TYPE_CHECKING:
    from scenekit.refinement import Guard

_WEIGHTS = WEIGHTS | {"size": 0.7}


class Anchor(LayoutNetwork[Config, Lesson]):
    config_type = Config
    checks_its_draws = True
    turns: Tensor

    def __init__(self, config: Config, vocabulary: Vocabulary) -> None:
        super().__init__(config, vocabulary)
        width, self.classes, self.traits = config.width, len(vocabulary.categories), vocabulary.trait_table()
        self.walls, self.placer = WallEncoder(config, len(vocabulary.room_types)), Placer(config, vocabulary)
        self.inventory = Inventory(self.classes, width, config.dropout)
        self.chosen, self.to_come = nn.Embedding(self.classes, width), nn.Linear(3 * self.classes + 12, width)
        self.next_state = mlp(5 * width, 2 * width, width, config.dropout)
        self.register_buffer("turns", torch.arange(self.classes).float())
        nn.init.normal_(self.chosen.weight, std=0.5)

    def survey(self, scenes: Sequence[Scene]) -> None:
        rooms = [
            RoomExample.of(scene.room, scene.objects, self.vocabulary) for scene in scenes[:: -(-len(scenes) // 1000)]
        ]
        self.turns[:] = torch.from_numpy(placing_order(rooms, self.vocabulary))

    def prepare(self, scene: Scene, rng: np.random.Generator | None) -> Lesson:
        return lesson_of(
            RoomExample.of(scene.room, scene.objects, self.vocabulary), self.traits, self.turns.cpu().numpy(), rng
        )

    def state(
        self, category: Tensor, floor: Tensor, memory: Tensor, last: Tensor, left: Tensor, before: Tensor
    ) -> Tensor:
        """`left` counts the pieces that come after this one, and `before` those of its own category that stand."""
        after = left.gather(1, category[:, None])[:, 0]
        own = [2 * one_hot(each.long().clamp(max=5), 6) for each in (before, after)]
        chosen, to_come = self.chosen(category), self.to_come(torch.cat([count_features(left), *own], dim=1))
        return chosen + floor + self.next_state(torch.cat([chosen, floor, memory / 3, last, to_come], dim=1))

    def loss(self, examples: Sequence[Lesson], progress: float) -> dict[str, Tensor]:
        rooms = Rooms.of([lesson.room for lesson in examples], self.device).augmented(
            self.config.stretch * self.training
        )
        fixtures, floor = self.walls(rooms.floors)
        truth = Placed.of(rooms.boxes, padded([lesson.anchors for lesson in examples], self.device), fixtures.shape[1])
        replay = Replay(self.placer, rooms.floors, fixtures, truth, rooms.category, rooms.present)
        kept = torch.tensor([lesson.kept for lesson in examples], device=self.device)
        room, slot = (
            rooms.present & (torch.arange(rooms.present.shape[1], device=self.device) >= kept[:, None])
        ).nonzero(as_tuple=True)
        so_far = (one_hot(rooms.category, self.classes) * rooms.present[..., None]).float().cumsum(1)
        category, counts = rooms.category[room, slot], so_far[:, -1]
        known = (
            floor.index_select(0, room),
            take(replay.memory, room, slot),
            take(pad(replay.pieces, (0, 0, 1, 0)), room, slot),
        )
        state = self.state(category, *known, counts[room] - so_far[room, slot], so_far[room, slot, category] - 1)
        steps = replay.steps_at(room, slot, state, category, head_of(rooms.boxes[room, 0], slot > 0), slot - 1)
        losses = replay.placement_losses(room, slot, steps, _WEIGHTS) | {
            "inventory": self.inventory.loss(floor, counts)
        }
        return {name: loss / len(examples) for name, loss in losses.items()}

    def sample(self, requests: Sequence[Request], guard: "Guard | None") -> list[Layout]:
        return furnished(self, requests, guard)

    complete = sample
