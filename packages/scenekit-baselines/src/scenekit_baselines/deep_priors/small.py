"""The four networks at a size for a CPU. Classes share them, and each draws from an explicit distribution."""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, interpolate, one_hot

from scenekit.nn import Chooser, MixtureHead, Teacher, mlp
from scenekit.vocabulary import Vocabulary
from scenekit_baselines.deep_priors.config import Config
from scenekit_baselines.deep_priors.views import GENERAL, Partial, around, cell_of

_INKS, _YAWS, _CROP, _CROP_SIDE = 8, 24, 16, 3.6
_YAW_BIN = 2 * math.pi / _YAWS


class Layer(nn.Module):
    """A convolution that the category, and what else is known of the room, scales and shifts."""

    def __init__(self, inputs: int, outputs: int, condition: int, stride: int = 1, dilation: int = 1) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, 3, stride, dilation, dilation, bias=False)
        self.norm, self.change = nn.BatchNorm2d(outputs, affine=False), nn.Linear(condition, 2 * outputs)

    def forward(self, image: Tensor, condition: Tensor) -> Tensor:
        scale, shift = self.change(condition)[..., None, None].chunk(2, dim=1)
        image = image.contiguous(memory_format=torch.channels_last)
        return torch.addcmul(shift, self.norm(self.conv(image)), 1 + scale).relu_()


class Crop(nn.Module):
    """From the view about a place to a vector."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            Layer(a, b, 4 * width, 2) for a, b in ((GENERAL + _INKS, 2 * width), (2 * width, 2 * width))
        )
        self.output = nn.Linear(2 * width * (_CROP // 4) ** 2 + 4 * width, 8 * width)

    def forward(self, image: Tensor, condition: Tensor) -> Tensor:
        for layer in self.layers:
            image = layer(image, condition)
        return self.output(torch.cat([image.flatten(1), condition], dim=1))


class Small(nn.Module):
    def __init__(self, config: Config, vocabulary: Vocabulary) -> None:
        super().__init__()
        width, wide, self.cells, self.classes = (
            config.width,
            4 * config.width,
            config.pixels,
            len(vocabulary.categories),
        )
        self.types = len(vocabulary.room_types)
        self.register_buffer(
            "typical", torch.tensor([c.size for c in vocabulary.categories.values()]).log(), persistent=False
        )
        self.inks = nn.Parameter(torch.randn(self.classes, _INKS))
        self.room, self.chosen = (
            mlp(3 * self.classes + self.types + 3, 2 * wide, wide),
            nn.Embedding(self.classes, wide),
        )
        self.overview, self.category_head = Crop(width), mlp(3 * wide, 2 * wide, self.classes + 1, 0.1, norm=True)
        self.condition = mlp(2 * wide, 2 * wide, wide)
        sizes = ((GENERAL + _INKS, width, 1), (width, 2 * width, 2), (2 * width, 3 * width, 2))
        self.down = nn.ModuleList(Layer(a, b, wide, stride) for a, b, stride in sizes)
        self.middle = nn.ModuleList(Layer(3 * width, 3 * width, wide, dilation=d) for d in (2, 3))
        self.narrow = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b, _ in sizes[1:])
        self.up = nn.ModuleList(Layer(a, a, wide) for a, *_ in sizes[1:])
        self.heat = nn.Linear(wide, width)
        self.facing, self.yaw_head = Crop(width), mlp(2 * wide, 2 * wide, _YAWS, 0.1, norm=True)
        self.extent, self.size_head = Crop(width), MixtureHead(2 * wide, 4, 3, spread=0.15, least=0.015, dropout=0.1)

    def _room(self, partial: Partial) -> Tensor:
        counts, floors = partial.counts(self.classes), partial.rooms.floors
        scale = [
            2 * (partial.whole()[:, 3:] / 6).log(),
            2 * (floors.extent[partial.rows][:, [1, 3]].clamp(max=140) / counts.new_tensor([4, 20])).log(),
        ]
        kind = 2.0 * one_hot(floors.room_type[partial.rows], self.types)
        return self.room(torch.cat([2 * counts.clamp(max=1), counts.log1p(), counts % 2, kind, *scale], dim=1))

    def _condition(self, partial: Partial, category: Tensor) -> Tensor:
        return self.condition(torch.cat([self._room(partial), 2 * self.chosen(category)], dim=1))

    def category(self, partial: Partial) -> Tensor:
        room = self._room(partial)
        return self.category_head(
            torch.cat([room, self.overview(partial.image(partial.whole(), _CROP, self.inks), room)], dim=1)
        )

    def location(self, partial: Partial, category: Tensor) -> Tensor:
        """Logits over the cells."""
        condition, levels = self._condition(partial, category), [partial.image(partial.whole(), self.cells, self.inks)]
        for layer in self.down:
            levels.append(layer(levels[-1], condition))
        image = levels.pop()
        for layer in self.middle:
            image = image + layer(image, condition)
        for index in (1, 0):
            image = self.up[index](interpolate(self.narrow[index](image), scale_factor=2) + levels.pop(), condition)
        return (image.flatten(2).mT @ self.heat(condition)[..., None])[..., 0]

    def pose(
        self, partial: Partial, category: Tensor, centre: Tensor, choose: Chooser, noise: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Yaw, and then size."""
        condition = self._condition(partial, category)
        upright = partial.image(around(centre, torch.zeros_like(centre[:, 0]), _CROP_SIDE), _CROP, self.inks)
        yaw = choose.option("yaw", self.yaw_head(self.facing(upright, condition))) * _YAW_BIN
        turned = partial.image(around(centre, yaw, _CROP_SIDE), _CROP, self.inks)
        return yaw, choose.value(
            "size", self.size_head(self.extent(turned, condition), self.get_buffer("typical")[category])
        ).exp()

    def loss(self, partial: Partial, wanted: Tensor, box: Tensor) -> dict[str, Tensor]:
        losses = {"category": cross_entropy(self.category(partial), wanted)}
        going = wanted < self.classes
        if going.sum() < 2:
            return losses
        partial, category, box = partial.only(going), wanted[going], box[going]
        # Any piece of that category that is still to come is a right answer.
        rooms, rows = partial.rooms, partial.rows
        right = rooms.present[rows] & ~partial.standing & (rooms.category[rows] == category[:, None])
        chances = (
            self.location(partial, category)
            .log_softmax(1)
            .gather(1, cell_of(partial.whole(), rooms.boxes[rows, :, :2], self.cells))
        )
        teacher = Teacher({"yaw": (box[:, 6] / _YAW_BIN).round().long() % _YAWS, "size": box[:, 3:6].log()})
        self.pose(partial, category, box[:, :2] + 0.04 * torch.randn_like(box[:, :2]), teacher)
        losses["location"] = -((chances * right).sum(1) / right.sum(1)).mean()
        return losses | {"yaw": teacher.losses["yaw"].mean(), "size": 0.5 * teacher.losses["size"].mean()}
