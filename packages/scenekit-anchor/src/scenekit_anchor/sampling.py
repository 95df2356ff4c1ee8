"""Furnishing many rooms in step: first what is kept, then each queue's pieces, one a pass."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from scenekit.geometry import boxes as bx
from scenekit.layout import Layout, Request
from scenekit.nn.placing import Placed, Stage
from scenekit.refinement.mending import KEY_IMPORTANCE
from scenekit.refinement.space import Space
from scenekit.relations import CLEAR, DIRECTIONS, links_of, slacks
from scenekit.structure.anchors import anchoring
from scenekit.training.room_batches import RoomExample, Rooms
from scenekit.traits import TraitTable
from scenekit_anchor.drawing import Drawing, Turn
from scenekit_anchor.examples import walls_of
from scenekit_anchor.queues import Item, limits_of, queue_of
from scenekit_anchor.site import Site
from scenekit_anchor.walkways import WalkGrid

if TYPE_CHECKING:
    from scenekit.refinement import Guard
    from scenekit_anchor.network import Anchor

_BROKEN, _NO_ROOM_LEFT = 0.6, 0.25
_WORTH_A_RETRY = 0.7
"""Of importance lost: a wardrobe, a TV stand, or two chairs."""

Ground = tuple[Sequence[Space], Sequence[tuple[np.ndarray, TraitTable]]]
"""Each room's space, and the pieces that already stand in it."""


def furnished(network: "Anchor", requests: Sequence[Request], guard: "Guard | None") -> list[Layout]:
    """A room that loses much goes back to its start with the same list: a new list would favour bare rooms."""
    first = Furnishing(network, requests, (guard.spaces, guard.kept) if guard else None)
    layouts, lost = first.run(), first.lost
    for _ in range(network.config.retries):
        if guard is None or not len(again := np.flatnonzero(lost >= _WORTH_A_RETRY).tolist()):
            break
        ground = [guard.spaces[k] for k in again], [guard.kept[k] for k in again]
        retry = Furnishing(network, [requests[k] for k in again], ground, (first, again))
        for k, layout, less in zip(again, retry.run(lost[again]), retry.lost, strict=True):
            if less < lost[k]:
                layouts[k], lost[k] = layout, less
    return layouts


def head_of(first: Tensor, stands: Tensor) -> Tensor:
    """The pose by which the placer takes its bearings: the back of the room's first piece, such as a bed's head."""
    yaw, reach = first[:, 6], first[:, 4] / 2
    none = torch.zeros_like(yaw)
    pose = [first[:, 0] - reach * yaw.sin(), first[:, 1] + reach * yaw.cos(), none + 1, none, none, none, yaw]
    return torch.stack(pose, dim=1) * stands[:, None]


class Furnishing:
    """Tables here have a row for each room and a column for each slot. A piece left out leaves its slot empty."""

    fixtures: Tensor
    floor: Tensor

    def __init__(
        self,
        network: "Anchor",
        requests: Sequence[Request],
        ground: Ground | None,
        earlier: "tuple[Furnishing, list[int]] | None" = None,
    ) -> None:
        """`earlier` is a first try, and these rooms' rows in it. Without it, the network chooses their furniture."""
        self.network, self.requests, vocabulary = network, requests, network.vocabulary
        self.rngs, self.traits = [request.rng for request in requests], network.traits
        examples = [RoomExample.of(request.room, request.given, vocabulary) for request in requests]
        rooms = Rooms.of(examples, network.device)
        if earlier:
            first, rows = earlier
            self.fixtures, self.floor = first.fixtures[rows, : rooms.floors.kinds.shape[1]], first.floor[rows]
            self.queues: list[list[Item]] = [first.queues[row] for row in rows]
        else:
            self.fixtures, self.floor = network.walls(rooms.floors)
            self.queues = self._chosen()
        self.spreads = np.array([request.rng.random() if earlier else request.spread for request in requests])
        self.frames, self.lengths = rooms.frames, np.array(list(map(len, self.queues)))
        self.kept, slots = np.array([len(request.given) for request in requests]), max(self.lengths.max(), 1)
        shape = (len(requests), slots)
        self.category, self.asked_for = np.zeros(shape, dtype=int), np.zeros(shape, dtype=bool)
        self.sizes, self.boxes, self.stands = np.zeros((*shape, 3)), np.zeros((*shape, 7)), np.zeros(shape, dtype=bool)
        self.labels, self.left = np.zeros((*shape, 4), dtype=int), np.zeros((len(requests), len(self.traits)))
        self.stage = Stage(network.placer, rooms.floors, self.fixtures, slots)
        for room, (queue, example) in enumerate(zip(self.queues, examples, strict=True)):
            if queue:
                own = room, slice(len(queue))
                self.category[own], self.sizes[own], self.asked_for[own] = zip(
                    *((i.category, i.size, i.asked_for) for i in queue), strict=True
                )
                self.left[room] = np.bincount(self.category[own], minlength=len(self.traits))
            if len(example.category):
                self._keep(room, example)
        self.last, self.single = np.zeros(len(requests), dtype=int), np.full((len(requests), 2), -1)
        self.links, self.forced = self._links(), np.zeros(shape, dtype=bool)
        self.site: Site | None = None
        self.grid: WalkGrid | None = None
        if ground:
            self._survey(*ground, slots)

    def _chosen(self) -> list[list[Item]]:
        network, vocabulary = self.network, self.network.vocabulary
        limits, roles = limits_of(self.requests, vocabulary), [traits.role for traits in vocabulary.traits.values()]
        extra, turns = (
            network.inventory.sample(self.floor, limits, roles, self.rngs) - limits.least,
            network.turns.cpu().numpy(),
        )
        return [
            [Item(vocabulary.category_index[piece.category], piece.id) for piece in request.given]
            + queue_of(request, more, essential, turns, vocabulary)
            for request, more, essential in zip(self.requests, extra, limits.essential, strict=True)
        ]

    @property
    def lost(self) -> np.ndarray:
        """For each room, the importance of the pieces that were chosen and found no place, or only a bad one."""
        return self._lost_before(self.stands.shape[1])

    def _lost_before(self, slot: int) -> np.ndarray:
        planned = np.arange(self.stands.shape[1]) < np.minimum(self.lengths, slot)[:, None]
        return (self.traits["importance"][self.category] * (planned & (self.forced | ~self.stands))).sum(axis=1)

    def _keep(self, room: int, example: RoomExample) -> None:
        labels = anchoring(example.boxes, example.category, self.traits[example.category], walls_of(example))
        placed, own = Placed.of(torch.zeros(0), torch.from_numpy(labels), self.stage.first), (room, slice(len(labels)))
        self.labels[own] = np.column_stack([placed.anchor, placed.twin, placed.symmetry, placed.links])
        self.boxes[own], self.stands[own] = example.boxes, True

    def _links(self) -> np.ndarray:
        """Rows of the room, and the subject's slot, the rule and the object's slot."""
        rows = [np.zeros((0, 4), dtype=int)]
        for room, (request, queue) in enumerate(zip(self.requests, self.queues, strict=True)):
            if request.graph:
                rows.append(
                    np.insert(links_of([item.id or "" for item in queue], request.graph.relations), 0, room, axis=1)
                )
        return np.concatenate(rows)

    def _survey(self, spaces: Sequence[Space], kept: Sequence[tuple[np.ndarray, TraitTable]], slots: int) -> None:
        """`kept` has every piece that stands, even of a category that the network does not know."""
        most = max(len(boxes) for boxes, _ in kept)
        self.site = Site(spaces, self.frames, slots + most)
        self.grid = WalkGrid(spaces, self.frames, slots + most) if self.network.config.walkways else None
        for slot in range(most):
            rooms = np.flatnonzero([len(boxes) > slot for boxes, _ in kept])
            boxes = bx.in_frame(self.frames[rooms], np.array([kept[room][0][slot] for room in rooms.tolist()]))
            traits = np.array([kept[room][1][slot] for room in rooms.tolist()])
            self.site.add(rooms, boxes, traits, self._awaits_seats(rooms, traits))
            if self.grid:
                self.grid.admit(rooms, boxes, traits, force=True)

    def _seats_left(self, rooms: np.ndarray) -> np.ndarray:
        return self.left[rooms] @ (self.traits["tucks_under"] & (self.traits["importance"] > 0.5))

    def _awaits_seats(self, rooms: np.ndarray, traits: np.ndarray) -> np.ndarray:
        return traits["knee_room"] & ~traits["backs_wall"] & (self._seats_left(rooms) > 1)

    def _awaits_its_chair(self, rooms: np.ndarray, slot: int) -> np.ndarray:
        """Whether each room's piece is a desk, and the next one a seat."""
        own, following = (self.traits[self.category[rooms, k % self.category.shape[1]]] for k in (slot, slot + 1))
        return own["knee_room"] & own["backs_wall"] & following["tucks_under"] & (self.lengths[rooms] > slot + 1)

    def run(self, to_beat: np.ndarray | float = np.inf) -> list[Layout]:
        """A room is given up once it has lost as much as `to_beat`."""
        for slot in range(self.lengths.max()):
            if not len(rooms := np.flatnonzero((self.lengths > slot) & (self._lost_before(slot) < to_beat))):
                break
            self.left[rooms, self.category[rooms, slot]] -= 1
            if len(drawn := rooms[(self.kept[rooms] <= slot) & ~self._is_pointless(rooms, slot)]):
                self._draw(drawn, slot)
            there = rooms[self.stands[rooms, slot]]
            self.stage.skip(self._tensor(rooms[~self.stands[rooms, slot]]))
            placed = Placed(
                self.floor.new_tensor(self.boxes[there, slot]), *self._tensor(self.labels[there, slot]).unbind(1)
            )
            self.stage.add(self._tensor(there), self._tensor(self.category[there, slot]), placed)
            self.last[there] = slot
        names, boxes, layouts = (
            list(self.network.vocabulary.categories),
            bx.from_frame(self.frames[:, None], self.boxes),
            [],
        )
        for room, (queue, request) in enumerate(zip(self.queues, self.requests, strict=True)):
            own = [slot for slot in range(self.kept[room], len(queue)) if self.stands[room, slot]]
            ids = [queue[slot].id for slot in own] if request.graph else None
            layouts.append(Layout([names[queue[slot].category] for slot in own], boxes[room, own], ids))
        return layouts

    def _is_pointless(self, rooms: np.ndarray, slot: int) -> np.ndarray:
        """Unasked for: one more of a kind that has failed twice, or a seat whose table found no place."""
        category, earlier, stands = self.category[rooms, slot], self.category[rooms, :slot], self.stands[rooms, :slot]
        tables, seat = self.traits["knee_room"][earlier], self.traits["tucks_under"] & (self.traits["importance"] > 0.4)
        failed = ((earlier == category[:, None]) & ~stands).sum(axis=1) >= 2
        return (failed | (seat[category] & tables.any(axis=1) & ~(tables & stands).any(axis=1))) & ~self.asked_for[
            rooms, slot
        ]

    def _tensor(self, values: np.ndarray) -> Tensor:
        return torch.from_numpy(values).to(self.floor.device)

    def _draw(self, rooms: np.ndarray, slot: int) -> None:
        network, stage, rows, category = self.network, self.stage, self._tensor(rooms), self.category[rooms, slot]
        traits, kinds = self.traits[category], self._tensor(category)
        before = ((self.category[rooms, :slot] == category[:, None]) & self.stands[rooms, :slot]).sum(axis=1)
        known = (self.floor[rows], stage.memory[rows], stage.last[rows], self.floor.new_tensor(self.left[rooms]))
        state = network.state(kinds, *known, self.floor.new_tensor(before))
        head = head_of(state.new_tensor(self.boxes[rooms, 0]), self._tensor(self.stands[rooms, 0] & (slot > 0)))
        steps = stage.steps_for(rows, state, kinds, head, self._tensor(self.last[rooms]))
        repeats = (self.category[rooms, slot - 1] == category)[:, None]
        partner_of = np.where(repeats, self.single[rooms], -1)
        has_partner = traits["tucks_under"] & (self.left[rooms, category] > 0) & network.config.pairs
        spread = self.floor.new_tensor(self.spreads[rooms]) if slot == 0 else None
        links = self.links[np.isin(self.links[:, 0], rooms) & (self.links[:, 1::2] == slot).any(axis=1)]
        turn = Turn(
            rooms,
            steps,
            traits,
            self.sizes[rooms, slot],
            self.asked_for[rooms, slot],
            self._awaits_seats(rooms, traits) | self._awaits_its_chair(rooms, slot),
            has_partner,
            partner_of,
            spread,
            partial(self._broken, rooms, slot, links) if len(links) else None,
        )
        drawing = Drawing(network.placer.placement, network.config, turn, self.rngs).run(self.site, self.grid)
        done, (anchor, twin) = drawing.done, drawing.labels[:, :2].T
        self.boxes[rooms, slot], self.labels[rooms, slot], self.stands[rooms, slot] = (
            drawing.boxes,
            drawing.labels,
            done,
        )
        self.forced[rooms, slot] = drawing.forced
        at_table = (anchor >= stage.first) & self.traits["knee_room"][
            self.category[rooms, (anchor - stage.first).clip(0)]
        ]
        waits = done & has_partner & at_table & ~drawing.paired
        self.single[rooms] = np.where(
            waits[:, None], np.column_stack([np.full_like(twin, stage.first + slot), anchor]), -1
        )
        if self.site:
            self.site.add(rooms[done], drawing.boxes[done], traits[done], turn.awaits_seats[done])
            self.site.seated(rooms[traits["tucks_under"] & (self._seats_left(rooms) == 0)])

    def _broken(
        self, rooms: np.ndarray, slot: int, links: np.ndarray, step: np.ndarray, boxes: np.ndarray
    ) -> np.ndarray:
        """How badly each draw fails its relations to the pieces that stand, or turns its back on one still to come.

        Directions are in the plan's axes.
        """
        link, draw = np.nonzero(links[:, :1] == rooms[step])
        room, subject, rule, other = links[link].T
        leads = subject == slot
        partner = subject + other - slot
        own, theirs = (bx.from_frame(self.frames[room], each) for each in (boxes[draw], self.boxes[room, partner]))
        stands = self.stands[room, partner]
        theirs[~stands] = own[~stands]
        ends = np.where(leads[:, None], own, theirs), np.where(leads[:, None], theirs, own)
        margin = slacks(rule, *ends) - CLEAR[rule] / 5
        flaws = stands * (margin < 0) * (_BROKEN - 0.2 * margin)
        towards = DIRECTIONS[rule % len(DIRECTIONS)] * np.where(leads, -1, 1)[:, None]
        traits = self.traits[self.category[room, slot]]
        is_key = traits["backs_wall"] & (traits["importance"] >= KEY_IMPORTANCE)
        waits = is_key & (partner > slot) & (rule < len(DIRECTIONS))
        flaws += _NO_ROOM_LEFT * (waits & ((bx.fronts(own) * towards).sum(axis=1) < -0.9))
        return np.bincount(draw, flaws, len(step))
