"""Sampling for the baselines that add one piece at a time: from nothing, or beside the pieces that are given."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from scenekit.layout import Layout, Request
from scenekit.nn import Sampler
from scenekit.nn.placing import NEVER
from scenekit.scene import Scene
from scenekit.training import LayoutNetwork
from scenekit.training.network import Config
from scenekit.training.room_batches import RoomExample, Rooms

if TYPE_CHECKING:
    from scenekit.refinement import Guard

MOST_PIECES = 32
_MOST_FAILURES = 4


class Growing(LayoutNetwork[Config, RoomExample]):
    def prepare(self, scene: Scene, rng: np.random.Generator | None) -> RoomExample:
        return RoomExample.of(scene.room, scene.objects, self.vocabulary)

    def floor_state(self, rooms: Rooms, completing: bool) -> Any:
        """What can be worked out once from the empty rooms."""

    @abstractmethod
    def next_logits(self, rooms: Rooms, floors: Any, rows: Tensor) -> tuple[Tensor, Any]:
        """For some rooms: logits of the next category and, last, of stopping; and a state for `next_boxes`."""

    @abstractmethod
    def next_boxes(
        self,
        rooms: Rooms,
        state: Any,
        going: Tensor,
        rows: Tensor,
        category: Tensor,
        rngs: Sequence[np.random.Generator],
        guard: "Guard | None",
    ) -> tuple[Tensor, Tensor]:
        """For the `going` ones among the state's rooms, which are `rows`: a box each, and whether it was placed."""

    def sample(self, requests: Sequence[Request], guard: "Guard | None") -> list[Layout]:
        examples = [RoomExample.of(request.room, request.given, self.vocabulary) for request in requests]
        rooms, stop = Rooms.of(examples, self.device).with_slots(MOST_PIECES), len(self.vocabulary.categories)
        floors = self.floor_state(rooms, any(request.given for request in requests))
        rows, failures = torch.arange(len(requests), device=self.device), torch.zeros_like(rooms.floors.room_type)
        wanted = [
            [self.vocabulary.category_index[wish.category] for wish in request.brief.wanted] for request in requests
        ]
        for step in range(MOST_PIECES):
            logits, state = self.next_logits(rooms, floors, rows)
            logits[~rooms.present[rows, 0], stop] = NEVER
            category = Sampler([requests[k].rng for k in rows.tolist()]).option("category", logits)
            for place, k in enumerate(rows.tolist()):
                if wanted[k]:
                    category[place] = wanted[k][step] if step < len(wanted[k]) else stop
            going = (category != stop) & (failures[rows] < _MOST_FAILURES)
            if not len(rows := rows[going]):
                break
            rngs = [requests[k].rng for k in rows.tolist()]
            boxes, placed = self.next_boxes(rooms, state, going, rows, category[going], rngs, guard)
            rooms.add(rows[placed], category[going][placed], boxes[placed])
            failures[rows] += ~placed
        return rooms.layouts(self.vocabulary, [len(request.given) for request in requests])

    complete = sample
