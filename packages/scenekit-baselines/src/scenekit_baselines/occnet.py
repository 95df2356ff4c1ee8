"""OccNet (Mescheder et al. 2019) as SceneHGN's table V uses it: all of a room's furniture from one code."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

import numpy as np
import torch
from jaxtyping import Float
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from scenekit.errors import SceneKitError
from scenekit.export.model import piece_node
from scenekit.geometry import boxes as bx
from scenekit.geometry.fields import REACH, Solid, zero_surface
from scenekit.geometry.meshes import Mesh, joined
from scenekit.geometry.walls import outline, room_frame
from scenekit.nn import PointNet, mlp
from scenekit.nn.fields import Modulated, field_values, waves
from scenekit.part_trees import single_part
from scenekit.scene import Piece, Scene, Shape, placement
from scenekit.shapes import ShapeBuilder
from scenekit.training import Network, Settings
from scenekit.vocabulary import Vocabulary

_CLOUD, _SAMPLES, _THRESHOLD = 1024, 4096, 0.2


class Config(Settings):
    batch_size: int = Field(default=16, ge=1, le=65536)
    weight_decay: float = Field(default=0.05, ge=0)
    decoder: Literal["modulated", "conditional_norm"] = "modulated"
    code: int = Field(default=256, ge=2, le=2048)
    width: int = Field(default=96, ge=4, le=2048)
    points: int = Field(default=512, ge=16, le=_SAMPLES)
    cells: int = Field(default=64, ge=8, le=256)


class ConditionalNorm(nn.Module):
    """The paper's decoder: five residual blocks, whose batch norms the code scales and shifts."""

    def __init__(self, code: int, width: int) -> None:
        super().__init__()
        self.point, self.changes = nn.Linear(3, width), nn.Linear(code, 22 * width)
        self.norms = nn.ModuleList(nn.BatchNorm1d(width, affine=False) for _ in range(11))
        self.layers = nn.ModuleList(nn.Linear(width, width if k < 10 else 1) for k in range(11))
        nn.init.zeros_(self.changes.weight)

    def forward(self, codes: Tensor, points: Float[Tensor, "rooms points 3"]) -> Float[Tensor, "rooms points"]:
        state, changes = self.point(points), self.changes(codes).view(len(codes), 11, 2, 1, -1)

        def layer(k: int, inputs: Tensor) -> Tensor:
            normal = self.norms[k](inputs.flatten(0, 1)).view_as(inputs)
            return self.layers[k]((normal * (1 + changes[:, k, 0]) + changes[:, k, 1]).relu())

        for k in range(0, 10, 2):
            state = state + layer(k + 1, layer(k, state))
        return layer(10, state)[..., 0]


def _frame(scene: Scene) -> np.ndarray:
    frame = room_frame(outline(scene.room.floor))
    frame[[bx.Z, bx.HEIGHT]] = scene.room.height / 2, scene.room.height
    return frame


def _solid(scene: Scene) -> Solid:
    """The furniture, with the room stretched to the cube ±1. Bare boxes get built-in models."""
    scene, frame = ShapeBuilder("retrieval")(scene), _frame(scene)
    whole = joined([mesh for piece in scene.objects for mesh, _ in piece_node(scene, piece, frame[:2]).solids()])
    local = np.column_stack([bx.turned(whole.vertices[:, :2], -frame[bx.YAW]), whole.vertices[:, 2] - frame[bx.Z]])
    return Solid(Mesh(2 * local / frame[3:6], whole.faces))


class OccNet(Network[Config, tuple[Tensor, Tensor]]):
    config_type = Config
    presets = {  # noqa: RUF012
        "default": {},
        "paper": {
            **{"decoder": "conditional_norm", "width": 256, "points": 2048, "cells": 128},
            **{"learning_rate": 1e-4, "weight_decay": 0, "averaging": 0, "schedule": "stepped", "decay_steps": 10**9},
        },
    }

    def __init__(self, config: Config, vocabulary: Vocabulary) -> None:
        super().__init__(config, vocabulary)
        code, width, self.small = config.code, config.width, config.decoder == "modulated"
        widths = [Modulated.INPUTS, width // 2, code] if self.small else [3, *[2 * width] * 5]
        self.encoder = nn.Sequential(PointNet(widths), mlp(widths[-1], code, code))
        self.field = Modulated(code, width, 3) if self.small else ConditionalNorm(code, width)

    def prepare(self, scene: Scene, rng: np.random.Generator | None) -> tuple[Tensor, Tensor]:
        """Furniture fills little of a room, so half of the labelled points lie near it."""
        solid, rng = _solid(scene), np.random.default_rng(0)
        cloud = solid.surface(_CLOUD, rng)
        near = np.tile(cloud, (_SAMPLES // _CLOUD // 2, 1)) + rng.normal(0, 0.05, (_SAMPLES // 2, 3))
        points = np.concatenate([near, rng.uniform(-REACH, REACH, near.shape)])
        return torch.from_numpy(cloud).half(), torch.from_numpy(np.column_stack([points, solid.holds(points)])).half()

    def _codes(self, clouds: Tensor) -> Tensor:
        return self.encoder(waves(clouds) if self.small else clouds)

    def loss(self, examples: Sequence[tuple[Tensor, Tensor]], progress: float) -> dict[str, Tensor]:
        clouds, samples = (torch.stack(each) for each in zip(*examples, strict=True))
        mirror = torch.ones(len(clouds), 1, 4)
        mirror[..., :2] = 2 * torch.randint(2, (len(clouds), 1, 2)) - 1
        clouds = (clouds[:, torch.randperm(_CLOUD)[: self.config.points]] * mirror[..., :3]).to(self.device)
        samples = (samples[:, torch.randperm(_SAMPLES)[: self.config.points]] * mirror).to(self.device)
        return {
            "occupancy": binary_cross_entropy_with_logits(
                self.field(self._codes(clouds), samples[..., :3]), samples[..., 3]
            )
        }

    def reconstruct_shapes(self, scenes: Sequence[Scene], refine: bool) -> list[Scene]:
        """Each scene as a single piece, `furniture`. It is empty where nothing is found to be occupied."""
        done = []
        for scene in scenes:
            if not scene.objects:
                raise SceneKitError(f"{scene.id}: has no furniture to reconstruct")
            cloud = _solid(scene).surface(self.config.points, np.random.default_rng(0))
            code = self._codes(torch.from_numpy(cloud).float().to(self.device)[None])[0]
            mesh, frame = zero_surface(partial(self._emptiness, code), self.config.cells, 1.0), _frame(scene)
            meshes, pieces = dict[str, Mesh](), []
            if mesh:
                low, high = mesh.vertices.min(axis=0) * frame[3:6] / 2, mesh.vertices.max(axis=0) * frame[3:6] / 2
                place = placement(bx.from_frame(frame, np.r_[(low + high) / 2 + (0, 0, frame[bx.Z]), high - low, 0]))
                shape = Shape(backend="occnet", parts=single_part("furniture", mesh, place["size"], meshes))
                pieces.append(Piece(id="furniture", category="furniture", shape=shape, **place))
            done.append(Scene(id=scene.id, room=scene.room, objects=tuple(pieces)).with_meshes(meshes))
        return done

    def _emptiness(self, code: Tensor, points: np.ndarray) -> np.ndarray:
        return np.log(_THRESHOLD / (1 - _THRESHOLD)) - field_values(self.field, code, points)
