"""How leaves and relative poses come out of a code: regressed as published, or drawn from distributions."""

import math

import torch
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn.functional import one_hot

from scenekit.nn import Chooser, MixtureHead, Teacher, mlp
from scenekit_baselines.grains.poses import CLASSES

POSE_VALUES = 28
_METRES = 8.0
"""Sizes and offsets are divided by this, to lie in tanh's range."""

Leaves = Float[Tensor, "leaves 4"]
"""The class, and then the size."""
Poses = Float[Tensor, "poses 6"]


def _pose_vector(poses: Poses, numbers: Tensor) -> Tensor:
    return torch.cat([numbers, *(one_hot(poses[:, 3 + k].long(), count) for k, count in enumerate(CLASSES))], dim=1)


class Regressed(nn.Module):
    """Squared error on tanh outputs, and the largest entry of each one-hot part."""

    def __init__(self, width: int, hidden: int, typical: Tensor, dropout: float) -> None:
        super().__init__()
        self.classes, self.leaf = len(typical), nn.Sequential(nn.Linear(width, 3 + len(typical)), nn.Tanh())

    def leaf_inputs(self, leaves: Leaves) -> Tensor:
        return torch.cat([leaves[:, 1:] / _METRES, one_hot(leaves[:, 0].long(), self.classes)], dim=1)

    def pose_inputs(self, poses: Poses) -> Tensor:
        return _pose_vector(poses, poses[:, :3] / poses.new_tensor([math.pi, _METRES, _METRES]))

    def leaves(self, codes: Tensor, banned: Tensor, choose: Chooser) -> Leaves:
        size, scores = self.leaf(codes).split([3, self.classes], dim=1)
        return torch.cat([(scores - 9 * banned).argmax(1, keepdim=True), size * _METRES], dim=1)

    def poses(self, codes: Tensor, ends: Tensor, choose: Chooser) -> Poses:
        numbers, *parts = codes.split([3, *CLASSES], dim=1)
        numbers = numbers * codes.new_tensor([math.pi, _METRES, _METRES])
        return torch.cat([numbers, *(part.argmax(1, keepdim=True) for part in parts)], dim=1)

    def losses(
        self, leaf_codes: Tensor, leaves: Leaves, banned: Tensor, pose_codes: Tensor, poses: Poses, ends: Tensor
    ) -> dict[str, Tensor]:
        return {
            "leaf": 0.5 * (self.leaf(leaf_codes) - self.leaf_inputs(leaves)).square().sum(),
            "pose": 0.5 * (pose_codes - self.pose_inputs(poses)).square().sum(),
        }


class Drawn(nn.Module):
    """Classes by cross-entropy and numbers by mixtures, each given those before; a pose also sees its two leaves."""

    def __init__(self, width: int, hidden: int, typical: Tensor, dropout: float) -> None:
        super().__init__()
        self.classes = len(typical)
        self.register_buffer("typical", typical.log(), persistent=False)
        self.category, self.chosen = mlp(width, hidden, self.classes, dropout), nn.Embedding(self.classes, width)
        self.size = MixtureHead(width, 4, 3, spread=0.15, least=0.015, dropout=dropout)
        self.state = mlp(POSE_VALUES + 2 * (3 + self.classes), hidden, width, dropout)
        self.options = nn.ModuleList(mlp(width, width, count, dropout, norm=True) for count in CLASSES)
        self.taken = nn.ModuleList(nn.Embedding(count, width) for count in CLASSES)
        self.offsets = MixtureHead(width, 4, 2, spread=0.2, least=0.01, dropout=dropout)
        self.angle = MixtureHead(width, 4, 1, spread=1.0, least=0.02, dropout=dropout)

    def leaf_inputs(self, leaves: Leaves) -> Tensor:
        category = leaves[:, 0].long()
        size = 3 * (leaves[:, 1:].clamp(min=0.01).log() - self.get_buffer("typical")[category])
        return torch.cat([size.clamp(-4, 4), 3 * one_hot(category, self.classes)], dim=1)

    def pose_inputs(self, poses: Poses) -> Tensor:
        return 2 * _pose_vector(poses, (poses[:, :3] * poses.new_tensor([0.3, 1, 1])).tanh())

    def leaves(self, codes: Tensor, banned: Tensor, choose: Chooser) -> Leaves:
        category = choose.option("category", self.category(codes) - 1e4 * banned)
        size = choose.value("size", self.size(codes + self.chosen(category), self.get_buffer("typical")[category]))
        return torch.cat([category[:, None], size.exp()], dim=1)

    def poses(self, codes: Tensor, ends: Float[Tensor, "poses 2 4"], choose: Chooser) -> Poses:
        state, chosen = self.state(torch.cat([codes, *map(self.leaf_inputs, ends.unbind(1))], dim=1)), {}
        for k in (2, 0, 1):
            chosen[k] = choose.option(f"class {k}", self.options[k](state))
            state = state + self.taken[k](chosen[k])
        angle = choose.value("angle", self.angle(state, torch.zeros_like(state[:, :1])))
        offsets = choose.value("offsets", self.offsets(state, torch.zeros_like(state[:, :2])))
        return torch.cat([angle, offsets, torch.stack([chosen[k] for k in range(3)], dim=1)], dim=1)

    def losses(
        self, leaf_codes: Tensor, leaves: Leaves, banned: Tensor, pose_codes: Tensor, poses: Poses, ends: Tensor
    ) -> dict[str, Tensor]:
        truth = {"category": leaves[:, 0].long(), "size": leaves[:, 1:].clamp(min=0.01).log()}
        truth |= {"angle": poses[:, :1], "offsets": poses[:, 1:3]} | {
            f"class {k}": poses[:, 3 + k].long() for k in range(3)
        }
        self.leaves(leaf_codes, banned, teacher := Teacher(truth))
        self.poses(pose_codes, ends, teacher)
        is_wall = leaves[:, 0] == self.classes - 1
        weights: dict[str, Tensor | float] = {
            "category": 3,
            "size": 0.3 * ~is_wall,
            "angle": 0.3 * (poses[:, 5] == 0),
            "offsets": 0.5,
        }
        return {name: (weights.get(name, 1) * each).sum() for name, each in teacher.losses.items()}
