"""The method `grains`: its recursive encoder and decoder, run level by level over a whole batch."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from scenekit.geometry import boxes as bx
from scenekit.layout import Layout, Request
from scenekit.nn import FlowPrior, Sampler, kl_from_unit_normal, mlp
from scenekit.nn.box_codes import gaussian
from scenekit.scene import Scene
from scenekit.training import LayoutNetwork, Settings
from scenekit.vocabulary import Vocabulary
from scenekit_baselines.grains.heads import POSE_VALUES, Drawn, Regressed
from scenekit_baselines.grains.poses import placed
from scenekit_baselines.grains.trees import (
    CHILDREN,
    LEAF,
    POSES,
    ROOT,
    SUPPORT,
    WALL,
    Node,
    holding,
    inscribed,
    tree_of,
    walls_of,
)

if TYPE_CHECKING:
    from scenekit.refinement import Guard

_DEEPEST, _MOST_NODES = 12, 100
FURNITURE, SIDE, ITS_WALL, FLOOR = range(4)
"""What a place in the tree may hold: any group; a wall with or without a group; the wall itself; the floor."""
_ROLES = {ROOT: (FLOOR, SIDE, SIDE, SIDE, SIDE), WALL: (ITS_WALL, FURNITURE)}
_KINDS = ((1, 1, 1, 1, 0), (1, 0, 0, 0, 1), (1, 0, 0, 0, 0), (1, 0, 0, 0, 0))


class Config(Settings):
    batch_size: int = Field(default=64, ge=1, le=65536)
    variants: int = Field(default=8, ge=1, le=64)
    weight_decay: float = Field(default=0.1, ge=0)
    heads: Literal["drawn", "regressed"] = "drawn"
    width: int = Field(default=96, ge=8, le=2048)
    hidden: int = Field(default=192, ge=8, le=4096)
    latent: int = Field(default=32, ge=2, le=2048)
    dropout: float = Field(default=0.1, ge=0, lt=1)
    kl_weight: float = Field(default=0.5, ge=0)
    pool: int = Field(default=4, ge=1, le=10_000)


@dataclass(frozen=True)
class Flat:
    """Trees as rows, parents first. Columns of `table`: kind, height, depth, role and the first child's row."""

    table: np.ndarray
    leaves: np.ndarray
    poses: np.ndarray
    room_type: int
    rectangle: np.ndarray


def _roles(kind: int) -> tuple[int, ...]:
    return _ROLES.get(kind, (FURNITURE,) * CHILDREN[kind])


def _groups(level: np.ndarray, kind: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """The inner nodes, by rising level and then by kind."""
    keys = np.where(kind == LEAF, -1, 8 * level + kind)
    return ((int(key % 8), np.flatnonzero(keys == key)) for key in np.unique(keys[keys >= 0]))


class GRAINS(LayoutNetwork[Config, Flat]):
    config_type = Config
    presets = {  # noqa: RUF012
        "default": {},
        "paper": {
            **{
                "heads": "regressed",
                "width": 250,
                "hidden": 750,
                "latent": 350,
                "kl_weight": 0.05,
                "pool": 1000,
                "dropout": 0,
            },
            **{
                "batch_size": 192,
                "learning_rate": 1e-3,
                "weight_decay": 0,
                "averaging": 0,
                "schedule": "stepped",
                "decay_steps": 10**9,
            },
        },
    }

    def __init__(self, config: Config, vocabulary: Vocabulary) -> None:
        super().__init__(config, vocabulary)
        width, hidden, self.drawn = config.width, config.hidden, config.heads == "drawn"
        root, self.traits = max(config.latent, 2 * width * self.drawn), vocabulary.trait_table()
        typical = torch.tensor([*(kind.size for kind in vocabulary.categories.values()), (5, 4, 2.7), (4, 0.01, 2.7)])
        self.heads: Any = (Drawn if self.drawn else Regressed)(width, hidden, typical, config.dropout)

        def layers(inputs: int, outputs: int, last: bool = False) -> nn.Module:
            if self.drawn:
                return mlp(inputs, hidden, outputs, config.dropout, norm=True)
            return nn.Sequential(
                nn.Linear(inputs, hidden), nn.Tanh(), nn.Linear(hidden, outputs), nn.Identity() if last else nn.Tanh()
            )

        sizes = [
            (CHILDREN[k] * width + POSES[k] * POSE_VALUES, root if k == ROOT else width) for k in range(1, ROOT + 1)
        ]
        self.leaf = nn.Sequential(nn.Linear(3 + len(typical), width), nn.Identity() if self.drawn else nn.Tanh())
        self.encoders = nn.ModuleList(layers(*size) for size in sizes)
        self.decoders = nn.ModuleList(layers(*size[::-1]) for size in sizes)
        self.posterior, self.expand = layers(root, 2 * config.latent, True), layers(config.latent, root)
        self.kind, self.room_type = layers(width, ROOT, True), nn.Embedding(len(vocabulary.room_types), root)
        self.prior = FlowPrior(config.latent, len(vocabulary.room_types) + 2, 128, 0.0) if self.drawn else None
        banned = torch.ones(4, len(typical))
        banned[FURNITURE, :-2] = banned[(SIDE, ITS_WALL), -1] = banned[FLOOR, -2] = 0
        self.register_buffer("banned", banned, persistent=False)
        self.register_buffer("allowed", torch.tensor(_KINDS, dtype=torch.bool), persistent=False)

    def prepare(self, scene: Scene, rng: np.random.Generator | None) -> Flat:
        rectangle = holding(scene.room, scene.boxes)
        rectangle = bx.quarter_turned(
            rectangle, int(rectangle[bx.WIDTH] < rectangle[bx.DEPTH]) + (2 * int(rng.integers(2)) if rng else 0)
        )
        boxes = bx.in_frame(rectangle, scene.boxes) * ((-1, 1, 1, 1, 1, 1, -1) if rng and rng.random() < 0.5 else 1)
        category = np.array([self.vocabulary.category_index[piece.category] for piece in scene.objects])
        nodes = tree_of(rectangle, boxes, category, self.traits[category]).nodes()
        table, below = np.zeros((len(nodes), 5), dtype=int), 1
        for row, node in zip(table, nodes, strict=True):
            row[[0, 1, 4]], own = (node.kind, node.height, below), slice(below, below := below + len(node.children))
            table[own, 2], table[own, 3] = row[2] + 1, _roles(node.kind)
        leaves = np.array(
            [(node.category % (len(self.traits) + 2), *node.box[3:6]) for node in nodes], dtype=np.float32
        )
        poses = np.array([node.poses for node in nodes], dtype=np.float32)
        return Flat(table, leaves, poses, self.vocabulary.type_index(scene.room.type), rectangle)

    def _joined(self, trees: Sequence[Flat]) -> tuple[np.ndarray, Tensor, Tensor]:
        starts = np.cumsum([0, *(len(tree.table) for tree in trees)])
        table = np.concatenate(
            [tree.table + start * np.eye(5, dtype=int)[4] for tree, start in zip(trees, starts, strict=False)]
        )
        leaves, poses = (
            torch.from_numpy(np.concatenate([getattr(t, n) for t in trees])).to(self.device)
            for n in ("leaves", "poses")
        )
        return table, leaves, poses

    def _encoded(self, table: np.ndarray, leaves: Tensor, poses: Tensor) -> tuple[Tensor, Tensor]:
        codes, inputs = (
            self.leaf(self.heads.leaf_inputs(leaves)),
            self.heads.pose_inputs(poses.flatten(0, 1)).view(len(poses), 2, -1),
        )
        for kind, rows in _groups(np.where(table[:, 0] == ROOT, 10**4, table[:, 1]), table[:, 0]):
            children = codes.index_select(0, self._rows(table[rows, 4:] + np.arange(CHILDREN[kind]))).view(
                len(rows), -1
            )
            own = self.encoders[kind - 1](torch.cat([children, inputs[rows, : POSES[kind]].flatten(1)], dim=1))
            if kind != ROOT:
                # Summing the children keeps a deep leaf within the root's reach.
                codes = codes.index_copy(
                    0, self._rows(rows), own + self.drawn * children.view(len(rows), CHILDREN[kind], -1).sum(1)
                )
        return gaussian([self.posterior(own)])

    def _rows(self, rows: np.ndarray) -> Tensor:
        return torch.from_numpy(rows.ravel()).to(self.device)

    def _children(self, kind: int, codes: Tensor) -> tuple[Tensor, Tensor]:
        width = self.config.width
        children, poses = self.decoders[kind - 1](codes).split(
            [CHILDREN[kind] * width, POSES[kind] * POSE_VALUES], dim=1
        )
        children = children.unflatten(1, (CHILDREN[kind], width))
        return children + 0.7 * codes[:, None] if self.drawn and kind != ROOT else children, poses.reshape(
            -1, POSE_VALUES
        )

    def _kinds(self, codes: Tensor, roles: Any) -> Tensor:
        return self.kind(codes).masked_fill(~self.get_buffer("allowed")[roles], -1e4)

    def _condition(self, types: Tensor, rectangles: np.ndarray) -> Tensor:
        sides = 3 * (torch.from_numpy(rectangles[:, 3:5]).to(self.device).float().clamp(max=10) / 4).log()
        return torch.cat([2.0 * nn.functional.one_hot(types, self.room_type.num_embeddings), sides], dim=1)

    def loss(self, examples: Sequence[Flat], progress: float) -> dict[str, Tensor]:
        table, leaves, poses = self._joined(examples)
        mean, log_variance = self._encoded(table, leaves, poses)
        latent, types = (
            mean + (log_variance / 2).exp() * torch.randn_like(mean),
            self._rows(np.array([e.room_type for e in examples])),
        )
        codes, pose_codes, pairs = leaves.new_zeros(len(table), self.config.width), [], []
        for kind, rows in _groups(table[:, 2], table[:, 0]):
            own = (
                self.expand(latent) + self.room_type(types) if kind == ROOT else codes.index_select(0, self._rows(rows))
            )
            children, own_poses = self._children(kind, own)
            codes = codes.index_copy(0, self._rows(table[rows, 4:] + np.arange(CHILDREN[kind])), children.flatten(0, 1))
            pose_codes.append(own_poses)
            pairs.append(np.stack(np.meshgrid(rows, np.arange(POSES[kind]), indexing="ij"), -1).reshape(-1, 2))
        (parent, which), is_leaf, inner = np.concatenate(pairs).T, table[:, 0] == LEAF, table[:, 0] != ROOT
        ends = leaves[np.column_stack([parent, table[parent, 4] + 1 + which])]
        losses = self.heads.losses(
            codes[is_leaf],
            leaves[is_leaf],
            self.get_buffer("banned")[table[is_leaf, 3]],
            torch.cat(pose_codes),
            poses[parent, which],
            ends,
        )
        kinds = cross_entropy(self._kinds(codes[inner], table[inner, 3]), self._rows(table[inner, 0]), reduction="sum")
        warm = min(5 * progress, 1) if self.drawn else 1
        losses |= {
            "kind": (3 if self.drawn else 0.5) * kinds,
            "kl": warm * self.config.kl_weight * kl_from_unit_normal(mean, log_variance).sum(),
        }
        losses = {name: loss / len(examples) for name, loss in losses.items()}
        if self.prior:
            losses["prior"] = self.prior.loss(
                latent.detach(), self._condition(types, np.array([e.rectangle for e in examples]))
            )
        return losses

    def sample(self, requests: Sequence[Request], guard: "Guard | None") -> list[Layout]:
        """SceneHGN's way to a floor: of a pool of rooms, the one nearest in size to its largest inscribed rectangle."""
        pool, rngs = self.config.pool, [request.rng for request in requests]
        frames = [inscribed(request.room) for request in requests]
        frames = [bx.quarter_turned(f, int(f[bx.WIDTH] < f[bx.DEPTH])) for f in frames]
        types, roots = self._rows(np.array([self.vocabulary.type_index(r.room.type) for r in requests])), []
        for some in np.array_split(np.arange(len(requests)), -(-len(requests) * pool // 4096)):
            noise = np.concatenate(
                [rngs[k].standard_normal((pool, self.config.latent)) for k in some]
                or [np.zeros((0, self.config.latent))]
            )
            latent, kinds, own = (
                torch.from_numpy(noise).float().to(self.device),
                types[some.repeat(pool)],
                np.array(frames)[some.repeat(pool)],
            )
            codes = self.expand(
                self.prior(latent, self._condition(kinds, own)) if self.prior else latent
            ) + self.room_type(kinds)
            floors = self.heads.leaves(
                self._children(ROOT, codes)[0][:, 0], self.get_buffer("banned")[FLOOR], Sampler([], temperature=0)
            )
            misfit = (floors[:, 1:3] - floors.new_tensor(own[:, 3:5])).abs().sum(1).view(-1, pool)
            roots.append(codes.view(len(some), pool, -1)[torch.arange(len(some)), misfit.argmin(1)])
        return self._decoded(torch.cat(roots), frames, rngs)

    def reconstruct(self, scenes: Sequence[Scene], room_code_only: bool = False) -> list[Layout]:
        trees = [self.prepare(scene, None) for scene in scenes]
        roots = self.expand(self._encoded(*self._joined(trees))[0]) + self.room_type(
            self._rows(np.array([t.room_type for t in trees]))
        )
        return self._decoded(roots, [tree.rectangle for tree in trees], None)

    def _decoded(
        self, roots: Tensor, frames: Sequence[np.ndarray], rngs: Sequence[np.random.Generator] | None
    ) -> list[Layout]:
        """Breadth first, until only leaves remain; then the poses, and from them the boxes."""

        def chooser(rooms: Sequence[int], temperature: float) -> Sampler:
            return (
                Sampler([rngs[k] for k in rooms], 1, temperature, plain=("size",))
                if rngs and self.drawn
                else Sampler([], temperature=0)
            )

        trees, counts = [Node(ROOT) for _ in frames], np.zeros(len(frames), dtype=int)
        level = [(room, tree, FURNITURE, code) for room, (tree, code) in enumerate(zip(trees, roots, strict=True))]
        ends, posed = list[Any](), list[Any]()
        for depth in range(_DEEPEST + 1):
            below = list[Any]()
            for kind in sorted({node.kind for _, node, *_ in level} - {LEAF}):
                own = [entry for entry in level if entry[1].kind == kind]
                children, poses = self._children(kind, torch.stack([entry[3] for entry in own]))
                for k, (room, node, *_) in enumerate(own):
                    node.children = [Node(LEAF) for _ in range(CHILDREN[kind])]
                    below += zip([room] * CHILDREN[kind], node.children, _roles(kind), children[k], strict=True)
                    posed += [(room, node, later, poses[k * POSES[kind] + later]) for later in range(POSES[kind])]
                    counts[room] += CHILDREN[kind]
            if not (level := below):
                break
            rooms, nodes, roles, codes = zip(*level, strict=True)
            kinds = chooser(rooms, 0.7).option("kind", self._kinds(torch.stack(codes), list(roles)))
            for room, node, kind in zip(rooms, nodes, kinds.tolist(), strict=True):
                node.kind = kind if depth < _DEEPEST - 1 and counts[room] < _MOST_NODES else LEAF
            ends += [entry for entry in level if entry[1].kind == LEAF]
        rooms, nodes, roles, codes = zip(*ends, strict=True)
        leaves = (
            self.heads.leaves(torch.stack(codes), self.get_buffer("banned")[list(roles)], chooser(rooms, 0.6))
            .cpu()
            .numpy()
        )
        kinds_known = list(self.vocabulary.categories.values())
        for node, role, (category, *size) in zip(nodes, roles, leaves, strict=True):
            node.category, own_kind = int(category), kinds_known[int(category)] if role == FURNITURE else None
            node.box[3:6] = np.clip(size, own_kind.smallest, own_kind.largest) if own_kind else size
        for tree, frame in zip(trees, frames, strict=True):
            for side, wall in zip(tree.children[1:], walls_of(frame), strict=True):
                (side.children or [side])[0].box = wall
            for node in reversed(tree.nodes()):
                node.category, node.box = (node.children or [node])[0].category, (node.children or [node])[0].box
        if posed:
            both = [
                [(each.category, *each.box[3:6]) for each in (node, node.children[1 + later])]
                for _, node, later, _ in posed
            ]
            poses = self.heads.poses(
                torch.stack([e[3] for e in posed]), roots.new_tensor(both), chooser([e[0] for e in posed], 0.5)
            )
            for (_, node, later, _), pose in zip(posed, poses.cpu().numpy(), strict=True):
                node.poses[later] = pose
        return [self._layout(tree, frame) for tree, frame in zip(trees, frames, strict=True)]

    def _layout(self, tree: Node, frame: np.ndarray) -> Layout:
        names, pieces = list(self.vocabulary.categories), []
        for node in tree.nodes()[1:]:
            if node.kind == LEAF and node.category < len(names):
                pieces.append(node)
            for child, pose in zip(node.children[1:], node.poses, strict=False):
                # A group shares its first leaf's box, so setting it in place moves that leaf.
                child.box[:] = placed(node.box, child.box, pose)
                bottom = bx.tops(node.box) if node.kind == SUPPORT else 0
                bottom = frame[bx.HEIGHT] - child.box[bx.HEIGHT] if self.traits["hangs"][child.category] else bottom
                child.box[bx.Z] = bottom + child.box[bx.HEIGHT] / 2
        boxes = np.reshape([node.box for node in pieces], (-1, 7))
        return Layout([names[node.category] for node in pieces], bx.from_frame(frame, boxes))

    def score(self, losses: Mapping[str, float]) -> float:
        return sum(value for name, value in losses.items() if name != "prior")
