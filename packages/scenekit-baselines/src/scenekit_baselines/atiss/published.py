"""ATISS as published: a floor mask, full attention over one prefix, and a discretised logistic mixture a scalar."""

import math
from dataclasses import replace

import torch
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, pad

from scenekit.nn import Chooser, Mixture, Teacher, from_frame
from scenekit.nn.raster import floor_mask
from scenekit.training.room_batches import Rooms
from scenekit.vocabulary import Vocabulary
from scenekit_baselines.atiss.config import Config
from scenekit_baselines.resnet import resnet

_SIDE, _PIXELS, _COMPONENTS, _BINS = 12.4, 64, 10, 256
_GROUPS = ((0, 1, 2), (6,), (3, 4, 5))
"""The position, then the yaw, then the size."""


class Binned(Mixture):
    """Over 256 bins from -1 to 1, with open ends."""

    def log_prob(self, values: Float[Tensor, "rows 1"]) -> Float[Tensor, " rows"]:
        low, high = (((values[:, None] + side / (_BINS - 1) - self.means) / self.scales).sigmoid() for side in (-1, 1))
        mass = torch.where(values[:, None] > 0.999, 1, high) - torch.where(values[:, None] < -0.999, 0, low)
        return (self.logits.log_softmax(-1) + mass[..., 0].clamp(min=1e-12).log()).logsumexp(-1)


class Published(nn.Module):
    bounds: Tensor

    def __init__(self, config: Config, vocabulary: Vocabulary) -> None:
        super().__init__()
        width, code, self.classes = config.width, config.width // 8, len(vocabulary.categories)
        self.prefixes = config.prefixes
        self.register_buffer("bounds", torch.tensor([[-1.0], [1.0]]).repeat(1, 7))
        self.register_buffer("waves", 2 * math.pi * 10 ** (torch.arange(code // 2) / (code // 2)), persistent=False)
        # A frozen batch norm that was never trained is the identity, so there is none.
        self.floor = nn.Sequential(
            resnet(1, code, (2, 2, 2, 2), norm=False),
            nn.Linear(width, width),
            nn.ReLU(),
            nn.Linear(width, code),
            nn.Linear(code, width),
        )
        self.room_type, self.query = nn.Embedding(len(vocabulary.room_types), width), nn.Parameter(torch.randn(width))
        self.category, self.tokens = nn.Embedding(self.classes, code), nn.Linear(width, width)
        layer = nn.TransformerEncoderLayer(width, 8, 2 * width, config.dropout, "gelu", batch_first=True)
        self.encoder = nn.TransformerEncoder(layer, config.layers, enable_nested_tensor=False)
        self.category_head, self.chosen = nn.Linear(width, self.classes + 1), nn.Embedding(self.classes, code)
        self.heads = nn.ModuleList(
            nn.Sequential(nn.Linear(h, 2 * h), nn.ReLU(), nn.Linear(2 * h, h), nn.ReLU(), nn.Linear(h, 3 * _COMPONENTS))
            for h in (width + code * given for given in (1, 1, 1, 5, 5, 5, 4))
        )

    def survey(self, rooms: Rooms) -> None:
        boxes = rooms.boxes[rooms.present]
        reach = boxes[:, :2].norm(dim=1).max()
        self.bounds[0], self.bounds[1] = boxes.amin(0) - 1e-2, boxes.amax(0) + 1e-2
        self.bounds[:, [0, 1, 6]] = torch.stack([reach, reach, reach.new_tensor(math.pi)]) * self.bounds.new_tensor(
            [[-1], [1]]
        )

    def _unit(self, boxes: Tensor) -> Tensor:
        boxes = torch.cat([boxes[..., :6], (boxes[..., 6:] + math.pi) % (2 * math.pi) - math.pi], dim=-1)
        return (2 * (boxes - self.bounds[0]) / (self.bounds[1] - self.bounds[0]) - 1).clamp(-1, 1)

    def _codes(self, values: Tensor) -> Tensor:
        phases = values[..., None] * self.get_buffer("waves")
        return torch.cat([phases.sin(), phases.cos()], dim=-1).flatten(-2)

    def floor_state(self, rooms: Rooms, completing: bool, angle: Tensor | None = None) -> Tensor:
        floors = rooms.floors
        views = floors.extent.new_tensor([0, 0, 0, _SIDE]).repeat(len(floors.extent), 1)
        views[:, 2] = 0 if angle is None else -angle
        return self.floor(floor_mask(views, floors.boxes, floors.is_wall, _PIXELS)[:, None]) + self.room_type(
            floors.room_type
        )

    def _read(self, floor: Tensor, category: Tensor, boxes: Tensor, present: Tensor) -> Tensor:
        slots = int(present.sum(1).max())
        pieces = torch.cat([self.category(category[:, :slots]), self._codes(self._unit(boxes[:, :slots]))], dim=-1)
        tokens = self.tokens(torch.cat([self.query.expand_as(floor)[:, None], floor[:, None], pieces], dim=1))
        return self.encoder(tokens, src_key_padding_mask=pad(~present[:, :slots], (2, 0)))[:, 0]

    def next_logits(self, rooms: Rooms, floors: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
        state = self._read(floors[rows], rooms.category[rows], rooms.boxes[rows], rooms.present[rows])
        return self.category_head(state), state

    def boxes(self, state: Tensor, going: Tensor, category: Tensor, choose: Chooser, draws: int) -> Tensor:
        known, values = torch.cat([state[going], self.chosen(category)], dim=1).repeat_interleave(draws, dim=0), {}
        for group in _GROUPS:
            for column in group:
                logits, means, log_scales = self.heads[column](known).chunk(3, dim=1)
                mixture = Binned(logits, means[..., None], log_scales.clamp(-7, 2).exp()[..., None])
                values[column] = choose.value(str(column), mixture).clamp(-1, 1)
            known = torch.cat([known, *(self._codes(values[column]) for column in group)], dim=1)
        return self.bounds[0].lerp(self.bounds[1], (torch.cat([values[k] for k in range(7)], dim=1) + 1) / 2)

    def loss(self, rooms: Rooms) -> dict[str, Tensor]:
        luck = torch.rand_like(rooms.floors.extent)
        angle = (10 + 280 * luck[:, 0]).deg2rad() * (luck[:, 1] < 0.5) * self.training
        pose = from_frame(pad(angle[:, None, None], (6, 0)), rooms.boxes[..., [0, 1, 6]])
        rooms = replace(rooms, boxes=torch.cat([pose[..., :2], rooms.boxes[..., 2:6], pose[..., 2:]], dim=-1))
        floor, rooms = self.floor_state(rooms, False, angle), rooms.with_slots(1)
        # Each room's floor serves several prefixes. They are read in groups of like length, so that little is padding.
        room = torch.arange(len(floor), device=floor.device).repeat(self.prefixes)
        length, order = (torch.rand_like(floor[room, 0]) * (rooms.present.sum(1)[room] + 1)).long().sort()
        room, present = room[order], rooms.present[room[order]]
        slot = torch.rand_like(present, dtype=floor.dtype).add(2.0 * ~present).argsort(dim=1)
        category, boxes = rooms.category[room[:, None], slot], rooms.boxes[room[:, None], slot]
        seen = torch.arange(slot.shape[1], device=floor.device) < length[:, None]
        groups = zip(*(each.chunk(4) for each in (floor[room], category, boxes, seen)), strict=True)
        state, rows = torch.cat([self._read(*group) for group in groups]), torch.arange(len(room), device=floor.device)
        going, category = present[rows, length], category[rows, length]
        teacher = Teacher(
            {str(k): each for k, each in enumerate(self._unit(boxes[rows, length][going]).split(1, dim=1))}
        )
        self.boxes(state, going, category[going], teacher, 1)
        return {
            "category": cross_entropy(self.category_head(state), category.masked_fill(~going, self.classes)),
            "box": torch.stack(list(teacher.losses.values())).sum() / len(room),
        }
