"""ATISS for minutes on a CPU. Only queries attend, so one pass serves every prefix, and order still cannot matter."""

import math
from dataclasses import dataclass

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, one_hot, pad, scaled_dot_product_attention, softplus

from scenekit.geometry.shell import RAYS
from scenekit.nn import POSE_FEATURES, Chooser, LandmarkHead, Mixture, MixtureHead, Teacher, mlp, pose_features
from scenekit.nn.frames import half_extents
from scenekit.nn.placing import NEVER
from scenekit.training.room_batches import Rooms
from scenekit.vocabulary import Vocabulary
from scenekit_baselines.atiss.config import Config

_HEADS, _INNER, _YAWS = 4, 48, 24
_YAW_BIN = 2 * math.pi / _YAWS
_STARTS = ((0.0, -1.0), (0.0, -1.0), (1.0, 0.0), (-1.0, 0.0), (0.0, 1.0), (0.0, 0.0))
"""Where each token's components of the position begin: touching its front twice, its sides, its back, and on it."""
_ANY_ORDER = 0.25
"""The share of rooms that are seen in a wholly random order, as completion meets them."""


@dataclass(frozen=True)
class Sets:
    """Queries, each with its room's tokens and those that it may see. Fixtures come first."""

    state: Float[Tensor, "rooms queries width"]
    visible: Bool[Tensor, "rooms queries tokens"]
    tokens: Float[Tensor, "rooms tokens width"]
    boxes: Float[Tensor, "rooms tokens 7"]
    category: Int[Tensor, "rooms tokens"]
    ceiling: Float[Tensor, " rooms"]


class Attention(nn.Module):
    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.query, self.pairs = (
            nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width)),
            nn.Linear(width, 2 * width),
        )
        self.output, self.feed = nn.Linear(width, width), mlp(width, 2 * width, width, dropout, norm=True)

    def forward(self, state: Tensor, tokens: Tensor, visible: Tensor) -> Tensor:
        query, key, value = (
            each.unflatten(2, (_HEADS, -1)).transpose(1, 2)
            for each in (self.query(state), *self.pairs(tokens).chunk(2, dim=2))
        )
        state = state + self.output(
            scaled_dot_product_attention(query, key, value, visible[:, None]).transpose(1, 2).flatten(2)
        )
        return state + self.feed(state)


@dataclass(frozen=True)
class Turned(Mixture):
    """Over a position, with each component in the frame of its own token."""

    frames: Float[Tensor, "rows components 3"] | None = None

    def _turned(self, points: Tensor, frames: Tensor, sign: int) -> Tensor:
        cos, sin, (x, y) = frames[..., 2].cos(), sign * frames[..., 2].sin(), points.unbind(-1)
        return torch.stack([cos * x - sin * y, sin * x + cos * y], dim=-1)

    def log_prob(self, values: Tensor) -> Tensor:
        assert self.frames is not None
        local = self._turned(values[:, None] - self.frames[..., :2], self.frames, -1)
        return Mixture(self.logits, self.means - local, self.scales).log_prob(torch.zeros_like(values))

    def value(self, component: Tensor, quantiles: Tensor) -> Tensor:
        assert self.frames is not None
        frames = self.frames[torch.arange(len(component)), component]
        return frames[:, :2] + self._turned(super().value(component, quantiles), frames, 1)


class OnePass(nn.Module):
    def __init__(self, config: Config, vocabulary: Vocabulary) -> None:
        super().__init__()
        width, dropout, self.classes = config.width, config.dropout, len(vocabulary.categories)
        self.types = len(vocabulary.room_types)
        sizes = torch.tensor([(c.size, c.smallest, c.largest) for c in vocabulary.categories.values()])
        self.register_buffer("log_sizes", sizes.log(), persistent=False)
        self.room = mlp(self.types + 7, width, width)
        self.fixture = mlp(POSE_FEATURES + len(RAYS) + 5, width, width)
        self.category, self.piece = nn.Embedding(self.classes, width), mlp(POSE_FEATURES, width, width)
        self.mix, self.counts = mlp(width, width, width, dropout, norm=True), nn.Linear(3 * self.classes, width)
        self.before, self.after = (
            nn.ModuleList(Attention(width, dropout) for _ in range(n)) for n in (1, config.layers)
        )
        self.category_head, self.chosen = (
            mlp(width, width, self.classes + 1, dropout, norm=True),
            nn.Embedding(self.classes, width),
        )
        self.yaw_head, self.yaw = mlp(width, width, _YAWS, dropout, norm=True), nn.Linear(4, width)
        self.yaw_votes, self.turn_head = nn.Linear(_INNER, 4), LandmarkHead(width, 1, rounding=0.004, dropout=dropout)
        self.size_head = MixtureHead(width, 8, 3, spread=0.15, least=0.012, dropout=dropout)
        self.repeat, self.with_size = nn.Linear(_INNER, 1), mlp(6, width, width)
        self.z_head = LandmarkHead(width, 2, rounding=0.005, dropout=dropout)
        self.key, self.asks = (
            mlp(width, width, _INNER, norm=True),
            nn.ModuleList(mlp(width, width, _INNER, norm=True) for _ in range(2)),
        )
        self.pair = nn.Linear(9, _INNER)
        self.position = nn.Sequential(nn.Linear(_INNER, _INNER), nn.ReLU(), nn.Linear(_INNER, 7 * len(_STARTS)))

    def floor_state(self, rooms: Rooms, any_order: Tensor | bool) -> tuple[Tensor, Tensor]:
        floors = rooms.floors
        extent = (
            2
            * (
                floors.extent.minimum(floors.extent.new_tensor([16, 12, 3.5, 140]))
                / floors.extent.new_tensor([5, 4, 2.7, 20])
            ).log()
        )
        flag = torch.zeros_like(extent[:, :1]) + 2.0 * any_order
        room = self.room(
            torch.cat([2.0 * one_hot(floors.room_type, self.types), extent, floors.varied[:, :2], flag], dim=1)
        )
        own = [pose_features(floors.boxes), (floors.depths / 2 + 0.3).log(), floors.turns, one_hot(floors.kinds, 3)]
        return room, self.fixture(torch.cat(own, dim=-1))

    def _read(
        self, rooms: Rooms, floors: tuple[Tensor, Tensor], rows: Tensor, seen: Bool[Tensor, "rows queries slots"]
    ) -> Sets:
        room, fixtures, slots = floors[0].index_select(0, rows), floors[1].index_select(0, rows), seen.shape[2]
        category, boxes = rooms.category[rows, :slots], rooms.boxes[rows, :slots]
        tokens = torch.cat([fixtures, self.category(category) + self.piece(pose_features(boxes))], dim=1)
        tokens = tokens + self.mix(tokens + room[:, None])
        visible = torch.cat([rooms.floors.present[rows, None].expand(-1, seen.shape[1], -1), seen], dim=2)
        counts = seen.float() @ one_hot(category, self.classes).float()
        state = room[:, None] + self.counts(2 * torch.cat([counts.clamp(max=1), counts.log1p(), counts % 2], dim=2))
        for layer in self.before:
            state = layer(state, tokens, visible)
        boxes, category = (
            torch.cat([rooms.floors.boxes[rows], boxes], dim=1),
            pad(category, (fixtures.shape[1], 0), value=-1),
        )
        return Sets(state, visible, tokens, boxes, category, rooms.floors.extent[rows, 2])

    def next_logits(self, rooms: Rooms, floors: tuple[Tensor, Tensor], rows: Tensor) -> tuple[Tensor, Sets]:
        sets = self._read(rooms, floors, rows, rooms.present[rows, None, : int(rooms.present[rows].sum(1).max())])
        return self.category_head(sets.state[:, 0]), sets

    def boxes(self, sets: Sets, going: Tensor, category: Tensor, choose: Chooser, draws: int) -> Tensor:
        """`going` marks the queries, by room or by room and query, whose categories are given."""
        going = going.view(sets.state.shape[:2])
        state = sets.state + self.chosen(torch.zeros_like(going, dtype=torch.long).masked_scatter(going, category))
        for layer in self.after:
            state = layer(state, sets.tokens, sets.visible)
        room, query = (each.repeat_interleave(draws) for each in going.nonzero(as_tuple=True))
        state, category = (
            state.flatten(0, 1).index_select(0, room * going.shape[1] + query),
            category.repeat_interleave(draws),
        )
        keys, frames, hidden = self.key(sets.tokens).index_select(0, room), sets.boxes[room], ~sets.visible[room, query]
        heard = (keys + self.asks[0](state)[:, None]).relu_()

        # Each token votes for its own yaw and for the right angles to it.
        bins = (
            (frames[..., 6:] / _YAW_BIN).round().long() + torch.arange(4, device=room.device) * (_YAWS // 4)
        ) % _YAWS
        votes = self.yaw_votes(heard).clamp(max=10).exp() * ~hidden[..., None]
        logits = (
            self.yaw_head(state).clamp(max=15).exp().scatter_add(1, bins.flatten(1), votes.flatten(1)).add(1e-9).log()
        )
        yaw = choose.option("yaw", logits) * _YAW_BIN
        yaw = yaw + choose.value("turn", self.turn_head(state, torch.zeros_like(yaw)[:, None], 0.05))[:, 0]
        state = state + self.yaw(torch.stack([yaw.cos(), yaw.sin(), (2 * yaw).cos(), (2 * yaw).sin()], dim=1))

        # Each piece of the same category adds a narrow component at its own size.
        typical, smallest, largest = self.get_buffer("log_sizes")[category].unbind(1)
        free, equals = self.size_head(state, typical), (sets.category[room] == category[:, None]) & ~hidden
        repeats, others = (
            (self.repeat(heard)[..., 0] + 2).masked_fill(~equals, NEVER),
            frames[..., 3:6].clamp(min=1e-3).log(),
        )
        parts = ((repeats, free.logits), (others, free.means), (torch.full_like(others, 0.02), free.scales))
        logits, means, scales = (torch.cat(pair, dim=1) for pair in parts)
        log_size = choose.value("size", Mixture(logits, means, scales, exact=equals.shape[1])).clamp(
            smallest - 0.1, largest + 0.1
        )
        size = log_size.exp()
        state = state + self.with_size(torch.cat([size, 3 * (log_size - typical)], dim=1))
        bottom = choose.value(
            "bottom", self.z_head(state, torch.stack([0 * yaw, sets.ceiling[room] - size[:, 2]], 1), 0.3)
        )

        turn = yaw[:, None] - frames[..., 6]
        own, theirs = torch.stack(half_extents(size[:, :1], size[:, 1:2], turn), dim=-1), frames[..., 3:5] / 2
        about = torch.stack(
            [
                turn.cos(),
                turn.sin(),
                (2 * turn).cos(),
                equals,
                (bottom - frames[..., 2] - frames[..., 5] / 2).abs() < 0.05,
            ],
            -1,
        )
        pairs = (
            self.pair(2 * torch.cat([about, own, (theirs - own).tanh()], dim=-1))
            .add_(keys)
            .add_(self.asks[1](state)[:, None])
        )
        logits, by_theirs, by_own, spread = (
            self.position(pairs.relu_()).unflatten(2, (len(_STARTS), 7)).split([1, 2, 2, 2], dim=-1)
        )
        starts, own, theirs = own.new_tensor(_STARTS), own[:, :, None], theirs[:, :, None]
        far = own.new_tensor([0, 1.5, 0, 0, 0.5, 0])[:, None]
        means = (starts + by_theirs / 2) * theirs + (starts + by_own / 2) * own + far * (starts + by_own)
        scales = 0.01 + (0.1 + far / 4 + 0.15 * theirs) * softplus(2 * spread)
        logits = (2 * logits[..., 0]).masked_fill(hidden[..., None], NEVER).flatten(1)
        origins = frames[..., [0, 1, 6]].repeat_interleave(len(_STARTS), dim=1)
        centre = choose.value("position", Turned(logits, means.flatten(1, 2), scales.flatten(1, 2), 0, origins))
        return torch.cat([centre, bottom + size[:, 2:] / 2, size, yaw[:, None]], dim=1)

    def loss(self, rooms: Rooms) -> dict[str, Tensor]:
        any_order, luck = torch.rand_like(rooms.floors.extent[:, :1]) < _ANY_ORDER, torch.rand_like(rooms.boxes[..., 0])
        rooms = (rooms.augmented(0.08) if self.training else rooms).sorted_by(luck + rooms.category * ~any_order)
        slots, rows = rooms.present.shape[1], torch.arange(len(luck), device=luck.device)
        seen = torch.ones(slots + 1, slots, dtype=torch.bool, device=luck.device).tril(-1) & rooms.present[:, None]
        sets, going = self._read(rooms, self.floor_state(rooms, any_order), rows, seen), pad(rooms.present, (0, 1))
        asked, wanted = (
            pad(rooms.present, (1, 0), value=True),
            pad(rooms.category, (0, 1)).masked_fill(~going, self.classes),
        )
        boxes = rooms.boxes[rooms.present]
        yaw_bin = (boxes[:, 6] / _YAW_BIN).round()
        teacher = Teacher(
            {
                "yaw": yaw_bin.long() % _YAWS,
                "turn": (boxes[:, 6] - yaw_bin * _YAW_BIN)[:, None],
                "size": boxes[:, 3:6].log(),
                "bottom": boxes[:, 2:3] - boxes[:, 5:6] / 2,
                "position": boxes[:, :2],
            }
        )
        self.boxes(sets, going, wanted[going], teacher, 1)
        weights = {"yaw": 1, "turn": 0.2, "size": 0.5, "bottom": 0.3, "position": 1}
        losses = {name: weights[name] * each.sum() for name, each in teacher.losses.items()}
        losses["category"] = 2 * cross_entropy(self.category_head(sets.state[asked]), wanted[asked], reduction="sum")
        return {name: loss / len(rows) for name, loss in losses.items()}
