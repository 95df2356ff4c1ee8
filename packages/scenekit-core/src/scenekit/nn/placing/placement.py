"""Placing one piece of a known category: its edges, its anchor, and then its box in the anchor's frame."""

import math
from dataclasses import dataclass, fields
from typing import Protocol

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor, nn

from scenekit.nn import (
    PAIR_FEATURES,
    Chooser,
    LandmarkHead,
    MixtureHead,
    from_frame,
    in_frame,
    mlp,
    pair_features,
    take,
)
from scenekit.nn.frames import half_extents
from scenekit.vocabulary import Vocabulary

YAW_BINS = 24
YAW_BIN = 2 * math.pi / YAW_BINS
LINKS = 24
"""Classes of (hyper-edge kind, aligned with its wall, inside the room, adjacent to its anchor)."""
SYMMETRIES = 4
"""Classes of (rotation rather than translation, reflection as well) between a piece and its twin."""
NEVER = -1e9


class Widths(Protocol):
    """The settings that these blocks read from a method's config."""

    @property
    def width(self) -> int: ...
    @property
    def message_width(self) -> int: ...
    @property
    def dropout(self) -> float: ...


def links_class(hyper_kind: Tensor, room_edges: Tensor, adjacent: Tensor) -> Tensor:
    return 8 * hyper_kind + 4 * room_edges[..., 0] + 2 * room_edges[..., 1] + adjacent


def _harmonics(angle: Tensor) -> Tensor:
    multiples = torch.stack([angle, 2 * angle, 4 * angle], dim=1)
    return torch.cat([multiples.cos(), multiples.sin()], dim=1)


@dataclass(frozen=True)
class Steps:
    """What is known when a piece is to be placed. Nodes are the room's fixtures, and then its pieces so far."""

    state: Float[Tensor, "steps width"]
    category: Int[Tensor, " steps"]
    rough: Float[Tensor, "steps 7"]
    """The pose that the latent suggests, as a box with no size whose z is how sure its yaw is."""
    ceiling: Float[Tensor, " steps"]
    key: Int[Tensor, " steps"]
    """The node of its region's key, or for a key, of the room's first piece."""
    first: Int[Tensor, " steps"]
    nodes: Float[Tensor, "steps nodes inner"]
    boxes: Float[Tensor, "steps nodes 7"]
    depths: Float[Tensor, "steps nodes"]
    """For a wall, how far the room extends before its middle."""
    anchors: Bool[Tensor, "steps nodes"]
    equals: Bool[Tensor, "steps nodes"]
    """Earlier pieces of the same category."""

    def rows(self, index: Tensor) -> "Steps":
        return Steps(**{field.name: getattr(self, field.name).index_select(0, index) for field in fields(self)})


@dataclass(frozen=True)
class Placed:
    """Pieces with their predicted edges. `anchor` and `twin` are nodes; a twin of -1 is none."""

    boxes: Float[Tensor, "*pieces 7"]
    anchor: Int[Tensor, "*pieces"]
    twin: Int[Tensor, "*pieces"]
    symmetry: Int[Tensor, "*pieces"]
    links: Int[Tensor, "*pieces"]

    @classmethod
    def of(cls, boxes: Tensor, anchoring: Int[Tensor, "*pieces 5"], first: int) -> "Placed":
        """From `scenekit.structure.anchors.anchoring`, for rooms whose pieces are the nodes from `first` on."""
        leader, wall, twin, symmetry, touches = anchoring.unbind(-1)
        anchor = torch.where(leader >= 0, first + leader, wall)
        return cls(boxes, anchor, torch.where(twin >= 0, first + twin, -1), symmetry, touches)


class Placement(nn.Module):
    log_sizes: Tensor

    def __init__(self, config: Widths, vocabulary: Vocabulary) -> None:
        super().__init__()
        width, inner, dropout = config.width, config.message_width, config.dropout
        sizes = torch.tensor([(c.size, c.smallest, c.largest) for c in vocabulary.categories.values()])
        self.register_buffer("log_sizes", sizes.log(), persistent=False)
        self.queries = mlp(width, width, 2 * inner + 1, dropout, norm=True)
        self.twin_key, self.twin_score = nn.Linear(inner + 1, inner), nn.Linear(inner, SYMMETRIES)
        self.symmetry, self.with_twin = nn.Embedding(SYMMETRIES + 1, width), nn.Linear(inner, width)
        self.anchor_symmetry = nn.Embedding(SYMMETRIES + 1, inner)
        self.anchor_key, self.anchor_score = nn.Linear(inner + PAIR_FEATURES + 8, inner), nn.Linear(inner, 1)
        self.with_anchor = mlp(2 * inner + 2 * PAIR_FEATURES + 11, width, width, dropout)
        self.links_head, self.links = mlp(width, width, LINKS, dropout, norm=True), nn.Embedding(LINKS, width)
        self.yaw_head, self.yaw = mlp(width, width, YAW_BINS + 5, dropout, norm=True), nn.Linear(6, width)
        self.turn_head = LandmarkHead(width, 2, rounding=0.004, dropout=dropout)
        self.size_head = MixtureHead(width, 8, 3, spread=0.15, least=0.012, dropout=dropout)
        self.with_size = nn.Linear(10, width)
        self.z_head = LandmarkHead(width, 4, rounding=0.005, dropout=dropout)
        self.y_head = LandmarkHead(width, 10, rounding=0.007, dropout=dropout)
        self.with_y = mlp(2 + 2 * 10, width, width)
        self.x_head = LandmarkHead(width, 11, rounding=0.007, dropout=dropout)
        for embedding in (self.symmetry, self.anchor_symmetry, self.links):
            nn.init.normal_(embedding.weight, std=0.3)

    def forward(self, steps: Steps, choose: Chooser, fan: tuple[int, Chooser] | None = None) -> Placed:
        """With `fan`, each anchor gets so many boxes from a second chooser: a box costs less than an anchor."""
        rows = torch.arange(len(steps.state), device=steps.state.device)
        twin_query, anchor_query, no_twin = self.queries(steps.state).split(steps.nodes.shape[-1], dim=1)
        twin, symmetry = self._twin(steps, twin_query, no_twin, choose)
        has_twin = twin >= 0
        kinship = (symmetry + 1) * has_twin
        guide = torch.where(has_twin, twin, steps.key)
        guide_box, first_box = steps.boxes[rows, guide], steps.boxes[rows, steps.first]

        anchor, seen, keys = self._anchor(steps, guide, anchor_query + self.anchor_symmetry(kinship), choose)
        frame, depth = steps.boxes[rows, anchor], steps.depths[rows, anchor]
        near = [
            seen,
            keys,
            pair_features(frame, first_box),
            (frame[:, 3:6] + 0.2).log(),
        ]
        state = steps.state + self.symmetry(kinship) + self.with_twin(take(steps.nodes, rows, guide))
        state = state + self.with_anchor(torch.cat(near, dim=1))
        category, ceiling, rough = steps.category, steps.ceiling, steps.rough
        if fan:
            choose, index = fan[1], rows.repeat_interleave(fan[0])
            known = (state, category, ceiling, rough, anchor, twin, symmetry, frame, depth, guide_box, first_box)
            state, category, ceiling, rough, anchor, twin, symmetry, frame, depth, guide_box, first_box = (
                each[index] for each in known
            )
        links = choose.option("links", self.links_head(state))
        state = state + self.links(links)

        guide_pose, first_pose, rough_pose = (
            in_frame(frame, guide_box),
            in_frame(frame, first_box),
            in_frame(frame, rough),
        )
        yaw = self._yaw(state, guide_pose[:, 2], rough_pose[:, 2], choose)
        state = state + self.yaw(_harmonics(yaw))

        typical, smallest, largest = self.log_sizes[category].unbind(1)
        size = choose.value("size", self.size_head(state, typical)).clamp(smallest - 0.1, largest + 0.1).exp()
        size = torch.where(twin[:, None] >= 0, guide_box[:, 3:6], size)
        reach_x, reach_y = half_extents(size[:, 0], size[:, 1], yaw)
        spare = torch.stack(
            [frame[:, 3] / 2 - reach_x, frame[:, 4] / 2 - reach_y, depth / 2 - reach_y, ceiling - size[:, 2]], 1
        )
        state = state + self.with_size(
            torch.cat([size, 2 * (size.log() - typical).clamp(-1, 1), (spare / 2).tanh() * 2], dim=1)
        )

        floor = torch.zeros_like(yaw)
        levels = [
            floor,
            ceiling - size[:, 2],
            frame[:, 2] + frame[:, 5] / 2,
            guide_box[:, 2] - guide_box[:, 5] / 2,
        ]
        bottom = choose.value("bottom", self.z_head(state, torch.stack(levels, 1), 0.2))
        across = self._landmarks(
            frame[:, 4] / 2, reach_y, guide_pose[:, 1], first_pose[:, 1], rough_pose[:, 1], [-depth / 2]
        )
        y = choose.value("y", self.y_head(state, across, self._units(across, depth / 2 + frame[:, 4] / 2)))
        state = state + self.with_y(
            torch.cat([(y / 2).tanh(), bottom, (3 * (y - across)).tanh(), (-20 * (y - across).abs()).exp()], 1)
        )
        beside = [guide_pose[:, 0] - 2 * reach_x, guide_pose[:, 0] + 2 * reach_x]
        along = self._landmarks(frame[:, 3] / 2, reach_x, guide_pose[:, 0], first_pose[:, 0], rough_pose[:, 0], beside)
        x = choose.value("x", self.x_head(state, along, self._units(along, frame[:, 3] / 2)))

        pose = from_frame(frame, torch.cat([x, y, yaw[:, None]], dim=1))
        return Placed(
            torch.cat([pose[:, :2], bottom + size[:, 2:] / 2, size, pose[:, 2:]], 1), anchor, twin, symmetry, links
        )

    def _anchor(self, steps: Steps, guide: Tensor, query: Tensor, choose: Chooser) -> tuple[Tensor, Tensor, Tensor]:
        """Each node is scored by what stands round it, and by where the guide and the rough pose lie in its frame."""
        step, node = steps.anchors.nonzero(as_tuple=True)
        frames, own = take(steps.boxes, step, node), steps.rough.index_select(0, step)
        rough, guides = in_frame(frames, own), guide.index_select(0, step)
        beyond = (rough[:, :2].abs() - frames[:, 3:5] / 2).tanh()
        about = [pair_features(frames, take(steps.boxes, step, guides)), (rough[:, :2] / 2).tanh(), beyond]
        about += [rough[:, 2:].cos() * own[:, 2:3], rough[:, 2:].sin() * own[:, 2:3], (node == guides)[:, None]]
        seen = torch.cat([take(steps.nodes, step, node), *about, take(steps.equals, step, node)[:, None]], dim=1)
        keys = self.anchor_key(seen).add_(query.index_select(0, step)).relu_()
        scores = query.new_full(steps.anchors.shape, NEVER).index_put((step, node), self.anchor_score(keys)[:, 0])
        anchor = choose.option("anchor", scores)
        chosen = steps.anchors.flatten().cumsum(0).view_as(scores).gather(1, anchor[:, None])[:, 0] - 1
        return anchor, seen.index_select(0, chosen), keys.index_select(0, chosen)

    def _twin(self, steps: Steps, query: Tensor, no_twin: Tensor, choose: Chooser) -> tuple[Tensor, Tensor]:
        """The symmetry edge: which earlier piece it repeats, and how. Option 0 is none."""
        step, node = steps.equals.nonzero(as_tuple=True)
        age = steps.equals.flip(1).cumsum(1).flip(1)[step, node, None].float().reciprocal()
        keys = self.twin_key(torch.cat([take(steps.nodes, step, node), 2 * age], dim=1)) + query.index_select(0, step)
        scores = query.new_full((*steps.equals.shape, SYMMETRIES), NEVER).index_put(
            (step, node), self.twin_score(keys.relu())
        )
        option = choose.option("twin", torch.cat([no_twin, scores.flatten(1)], dim=1)) - 1
        return option.div(SYMMETRIES, rounding_mode="floor"), option % SYMMETRIES

    def _yaw(self, state: Tensor, guide: Tensor, rough: Tensor, choose: Chooser) -> Tensor:
        """A bin, with a bonus for the guide's own yaw and its three images, and then a turn within the bin."""
        logits, bonuses = self.yaw_head(state).split([YAW_BINS, 5], dim=1)
        likely = torch.stack([guide, -guide, math.pi - guide, math.pi + guide, rough], dim=1)
        bins = (likely / YAW_BIN).round().long() % YAW_BINS
        centre = choose.option("yaw", logits.scatter_add(1, bins, 2 * bonuses)) * YAW_BIN
        offset = (guide + YAW_BIN / 2) % YAW_BIN - YAW_BIN / 2
        turns = self.turn_head(
            state + self.yaw(_harmonics(centre)), torch.stack([torch.zeros_like(offset), offset], 1), 0.05
        )
        return centre + choose.value("turn", turns)[:, 0]

    @staticmethod
    def _landmarks(
        half: Tensor, reach: Tensor, guide: Tensor, first: Tensor, rough: Tensor, more: list[Tensor]
    ) -> Tensor:
        """Along an axis of the anchor: centred, touching, flush with its ends, and in line with or mirroring others."""
        outside, inside = half + reach, half - reach
        return torch.stack(
            [torch.zeros_like(half), rough, -outside, outside, -inside, inside, guide, -guide, first, *more], 1
        )

    @staticmethod
    def _units(landmarks: Tensor, half: Tensor) -> Tensor:
        """The first two landmarks are vague, by as much as the anchor is large."""
        units = torch.full_like(landmarks, 0.2)
        units[:, :2] += 0.3 * half[:, None]
        return units
