"""Rooms as padded tensors in their own frames, for methods that read a floor and its pieces."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from scenekit.geometry import boxes as bx
from scenekit.geometry.shell import Shell
from scenekit.layout import Layout
from scenekit.nn.placing import Floors, padded, random_scales, scaled_boxes
from scenekit.room import Room
from scenekit.scene import Piece, boxes_of
from scenekit.vocabulary import Vocabulary

_shell = lru_cache(2048)(Shell.of)


@dataclass(frozen=True)
class RoomExample:
    shell: Shell
    room_type: int
    category: Int[np.ndarray, " pieces"]
    boxes: Float[np.ndarray, "pieces 7"]

    @classmethod
    def of(cls, room: Room, pieces: Sequence[Piece], vocabulary: Vocabulary) -> "RoomExample":
        shell = _shell(room, vocabulary.has_openings)
        category = np.array([vocabulary.category_index[piece.category] for piece in pieces], dtype=int)
        return cls(shell, vocabulary.type_index(room.type), category, bx.in_frame(shell.frame, boxes_of(pieces)))


@dataclass(frozen=True)
class Rooms:
    floors: Floors
    frames: Float[np.ndarray, "rooms 7"]
    category: Int[Tensor, "rooms slots"]
    boxes: Float[Tensor, "rooms slots 7"]
    present: Bool[Tensor, "rooms slots"]

    @classmethod
    def of(cls, examples: Sequence[RoomExample], device: torch.device) -> "Rooms":
        return cls(
            Floors.of([each.shell for each in examples], [each.room_type for each in examples], device),
            np.array([each.shell.frame for each in examples]),
            padded([each.category for each in examples], device),
            padded([each.boxes for each in examples], device),
            padded([np.ones(len(each.category), dtype=bool) for each in examples], device),
        )

    def augmented(self, stretch: float) -> "Rooms":
        """Mirrored and stretched at random."""
        scale = random_scales(self.floors.varied[:, :2], True, stretch)
        return replace(self, floors=self.floors.scaled(scale), boxes=scaled_boxes(self.boxes, scale)[0])

    def sorted_by(self, keys: Float[Tensor, "rooms slots"]) -> "Rooms":
        order = keys.masked_fill(~self.present, torch.inf).argsort(dim=1, stable=True)
        return replace(
            self, category=self.category.gather(1, order), boxes=self.boxes.take_along_dim(order[..., None], 1)
        )

    def with_slots(self, more: int) -> "Rooms":
        pad = torch.nn.functional.pad
        category, present = pad(self.category, (0, more)), pad(self.present, (0, more))
        return replace(self, category=category, boxes=pad(self.boxes, (0, 0, 0, more)), present=present)

    def add(self, rows: Tensor, category: Tensor, boxes: Tensor) -> None:
        slot = self.present[rows].sum(1)
        self.category[rows, slot], self.boxes[rows, slot], self.present[rows, slot] = category, boxes, True

    def layouts(self, vocabulary: Vocabulary, starts: Sequence[int]) -> list[Layout]:
        """Each room's pieces from its start on, in the plan's coordinates."""
        names, boxes, category = list(vocabulary.categories), self.boxes.double().cpu().numpy(), self.category.tolist()
        return [
            Layout(
                [names[index] for index in category[k][start:end]], bx.from_frame(self.frames[k], boxes[k, start:end])
            )
            for k, (start, end) in enumerate(zip(starts, self.present.sum(1).tolist(), strict=True))
        ]
