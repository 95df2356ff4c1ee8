"""A method that draws how many pieces of each category a room has, and then each piece's box by itself."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, one_hot

from scenekit import Scene
from scenekit.nn import Mixture, MixtureHead, Sampler, mlp
from scenekit.training import Guard, Layout, LayoutNetwork, Request, RoomExample, Rooms, Settings, Vocabulary

MOST = 6


class Config(Settings):
    width: int = 64


class Scatter(LayoutNetwork[Config, RoomExample]):
    config_type = Config

    def __init__(self, config: Config, vocabulary: Vocabulary) -> None:
        super().__init__(config, vocabulary)
        width, self.classes, self.types = config.width, len(vocabulary.categories), len(vocabulary.room_types)
        self.floor, self.category = mlp(self.types + 4, width, width), nn.Embedding(self.classes, width)
        self.counts = mlp(width, width, self.classes * (MOST + 1))
        self.boxes = MixtureHead(width, components=12, values=7, spread=0.3, least=0.01, dropout=0)
        self.register_buffer("sizes", torch.tensor([each.size for each in vocabulary.categories.values()]))

    def prepare(self, scene: Scene, rng: np.random.Generator | None) -> RoomExample:
        return RoomExample.of(scene.room, scene.objects, self.vocabulary)

    def read(self, rooms: Rooms) -> tuple[Tensor, Tensor]:
        """Each room's features, and the logits of each category's count."""
        floor = self.floor(torch.cat([one_hot(rooms.floors.room_type, self.types), rooms.floors.extent.log()], 1))
        return floor, self.counts(floor).unflatten(1, (self.classes, MOST + 1))

    def place(self, floor: Tensor, category: Tensor, extent: Tensor) -> tuple[Mixture, Tensor]:
        """A mixture over boxes, and its units: the room's extent, the category's usual size, and half a turn."""
        units = torch.cat([extent[:, :3], self.sizes[category], torch.full_like(extent[:, :1], torch.pi)], 1)
        centre = floor.new_tensor([0, 0, 0, 1, 1, 1, 0]).expand_as(units)
        return self.boxes(floor + self.category(category), centre), units

    def loss(self, examples: Sequence[RoomExample], progress: float) -> dict[str, Tensor]:
        rooms = Rooms.of(examples, self.device)
        (floor, logits), room = self.read(rooms), rooms.present.nonzero()[:, 0]
        counts = (one_hot(rooms.category, self.classes) * rooms.present[..., None]).sum(1).clamp(max=MOST)
        mixture, units = self.place(floor[room], rooms.category[rooms.present], rooms.floors.extent[room])
        return {
            "counts": cross_entropy(logits.transpose(1, 2), counts, reduction="sum") / len(examples),
            "boxes": -mixture.log_prob(rooms.boxes[rooms.present] / units).sum() / len(examples),
        }

    def sample(self, requests: Sequence[Request], guard: Guard | None) -> list[Layout]:
        rooms = Rooms.of([RoomExample.of(request.room, (), self.vocabulary) for request in requests], self.device)
        (floor, logits), rngs = self.read(rooms), [request.rng for request in requests]
        counts = Sampler(rngs, self.classes).option("counts", logits.flatten(0, 1)).view(len(rngs), -1)
        rooms = rooms.with_slots(int(counts.sum(1).max()))
        for category in range(self.classes):
            for copy in range(int(counts[:, category].max())):
                rows = (counts[:, category] > copy).nonzero()[:, 0]
                mixture, units = self.place(floor[rows], torch.full_like(rows, category), rooms.floors.extent[rows])
                boxes = Sampler([rngs[row] for row in rows.tolist()]).value("box", mixture)
                boxes[:, 3:6] = boxes[:, 3:6].clamp(0.5, 1.5)
                rooms.add(rows, torch.full_like(rows, category), boxes * units)
        return rooms.layouts(self.vocabulary, [0] * len(requests))
