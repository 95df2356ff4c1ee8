"""Beyond the paper: in a room with walls, the decoder's boxes are only a guide, by which pieces are placed in turn."""

from dataclasses import fields, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import torch
from jaxtyping import Bool, Int
from torch import Tensor, nn

from scenekit.geometry.shell import WALL
from scenekit.nn import mlp, take
from scenekit.nn.placing import Floors, Placed, Placer, Replay, Stage, Steps, WallEncoder, fitting, padded
from scenekit.relations import NAMES, slacks
from scenekit.structure.anchors import anchoring
from scenekit.training.graph_batches import Asked, GraphBatch
from scenekit.vocabulary import Vocabulary
from scenekit_graph3d.config import Config
from scenekit_graph3d.rule_losses import Critic
from scenekit_graph3d.vae import Decoded

if TYPE_CHECKING:
    from scenekit.refinement import Guard

_BROKEN = 0.6
"""A relation that fails weighs as much as this many metres of overlap."""


def _backward_links(batch: GraphBatch) -> Int[Tensor, "4 links"]:
    """Each link as its later end sees it: that piece, the earlier one, the predicate, and whether it is the object."""
    subject, predicate, other = batch.graphs.links.unbind(1)
    return torch.stack([subject.maximum(other), subject.minimum(other), predicate, (other > subject).long()])


class Placing(nn.Module):
    def __init__(self, config: Config, vocabulary: Vocabulary, predicates: int) -> None:
        super().__init__()
        width, self.traits = config.width, vocabulary.trait_table()
        self.walls, self.placer = WallEncoder(config, len(vocabulary.room_types)), Placer(config, vocabulary)
        self.state = mlp(5 * width, 2 * width, width, config.dropout, norm=True)
        self.tie = nn.Embedding(2 * predicates, width)
        self.partner = mlp(2 * width + 7, width, width)
        self.mark = nn.Embedding(2 * predicates, config.message_width)
        self.critic = Critic(width) if config.critic else None
        nn.init.normal_(self.mark.weight, std=0.3)

    def _state(self, own: Tensor, category: Tensor, floor: Tensor, memory: Tensor, ties: Tensor) -> Tensor:
        chosen = self.placer.category(category)
        return chosen + floor + self.state(torch.cat([own / 2, chosen, floor, memory / 3, ties], dim=1))

    def _ties(self, count: int, step: Tensor, kind: Tensor, features: Tensor, boxes: Tensor) -> Tensor:
        """For each step, the sum of what its relations say of the pieces that already stand."""
        pose = torch.cat([boxes[:, :2] / 2, boxes[:, 3:6], boxes[:, 6:].cos(), boxes[:, 6:].sin()], dim=1)
        said = self.partner(torch.cat([self.tie(kind), features, pose], dim=1))
        return said.new_zeros(count, said.shape[1]).index_add(0, step, said)

    def _marked(self, steps: Steps, step: Tensor, node: Tensor, kind: Tensor) -> Steps:
        """Each related node is marked with its relation, for the pointer to find."""
        nodes = steps.nodes.flatten(0, 1).index_add(0, step * steps.nodes.shape[1] + node, self.mark(kind))
        return replace(steps, nodes=nodes.view_as(steps.nodes))

    @staticmethod
    def _guides(count: int, step: Tensor, slot: Tensor, kind: Tensor) -> Tensor:
        """The slot of the related piece whose relation comes last among the rules, as the telling ones do; or 0."""
        return step.new_zeros(count).scatter_reduce(0, step, (kind % (2 * len(NAMES))) * 4096 + slot, "amax") % 4096

    @staticmethod
    def _rough(decoded: Decoded) -> Tensor:
        boxes, sure = decoded.boxes.detach(), decoded.angles.detach().softmax(1).amax(1, keepdim=True)
        return torch.cat([boxes[:, :2], sure, torch.zeros_like(boxes[:, :3]), boxes[:, 6:]], dim=1)

    def loss(
        self,
        batch: GraphBatch,
        anchors: Tensor,
        seen: tuple[Tensor, Tensor],
        decoded: Decoded,
        taught: Bool[Tensor, " pieces"],
    ) -> dict[str, Tensor]:
        """Means over the pieces that are `taught`. `seen` is the wall encoder's output."""
        assert batch.floors
        (fixtures, floor), graphs, slots = seen, batch.graphs, batch.slots.nonzero()[:, 1]
        truth = Placed.of(batch.padded(batch.boxes), anchors, fixtures.shape[1])
        replay = Replay(self.placer, batch.floors, fixtures, truth, batch.padded(graphs.category), batch.slots)
        piece = taught.nonzero()[:, 0]
        room, slot, category = graphs.room[piece], slots[piece], graphs.category[piece]
        links = _backward_links(batch)
        later, earlier, predicate, flipped = links[:, taught[links[0]]]
        step, kind = (taught.cumsum(0) - 1)[later], 2 * predicate + flipped
        ties = self._ties(
            len(piece), step, kind, take(replay.pieces, graphs.room[earlier], slots[earlier]), batch.boxes[earlier]
        )
        own, memory = decoded.features.index_select(0, piece), take(replay.memory, room, slot)
        state = self._state(own, category, floor.index_select(0, room), memory, ties)
        guides = self._guides(len(piece), step, slots[earlier], kind)
        steps = replay.steps_at(room, slot, state, category, self._rough(decoded)[piece], guides)
        losses = replay.placement_losses(room, slot, self._marked(steps, step, replay.first + slots[earlier], kind))
        losses = {name: loss / max(len(piece), 1) for name, loss in losses.items()}
        return losses | ({"critic": self.critic.loss(graphs.links, batch.boxes)} if self.critic else {})

    def place(self, asked: Asked, seen: tuple[Tensor, Tensor], decoded: Decoded, guard: "Guard | None") -> Tensor:
        assert asked.floors
        (fixtures, floor), graphs, slots = seen, asked.graphs, asked.slots.nonzero()[:, 1]
        stage = Stage(self.placer, asked.floors, fixtures, asked.slots.shape[1])
        standing = Placed.of(asked.boxes.clone(), self._anchoring(asked, asked.floors), stage.first)
        rough, links, rngs = self._rough(decoded), _backward_links(asked), [request.rng for request in asked.requests]
        for slot in range(asked.slots.shape[1]):
            now = slots == slot
            if (drawn := now & ~asked.given).any():
                piece = drawn.nonzero()[:, 0]
                rows, category = graphs.room[piece], graphs.category[piece]
                later, earlier, predicate, flipped = links[:, drawn[links[0]] & (links[0] != links[1])]
                step, kind, node = (drawn.cumsum(0) - 1)[later], 2 * predicate + flipped, stage.first + slots[earlier]
                others = stage.boxes[graphs.room[earlier], node]
                ties = self._ties(len(piece), step, kind, stage.features[graphs.room[earlier], node], others)
                state = self._state(decoded.features[piece], category, floor[rows], stage.memory[rows], ties)
                steps = stage.steps_for(
                    rows, state, category, rough[piece], self._guides(len(piece), step, slots[earlier], kind)
                )
                ruled = predicate < len(NAMES)
                penalty = partial(
                    self._broken, guard is not None, step[ruled], predicate[ruled], flipped[ruled], others[ruled]
                )
                placed = fitting(
                    self.placer.placement,
                    self._marked(steps, step, node, kind),
                    rows.cpu().numpy(),
                    rngs,
                    guard,
                    asked.frames,
                    penalty=penalty if guard or self.critic else None,
                    sizes=asked.sizes[piece],
                )
                for field in fields(Placed):
                    getattr(standing, field.name)[piece] = getattr(placed, field.name)
            stage.add(
                graphs.room[now],
                graphs.category[now],
                Placed(*(getattr(standing, f.name)[now] for f in fields(Placed))),
            )
        return standing.boxes

    def _anchoring(self, asked: Asked, floors: Floors) -> Tensor:
        """For the given pieces; zeros for the others."""
        boxes, category = (
            asked.padded(asked.boxes).double().cpu().numpy(),
            asked.padded(asked.graphs.category).cpu().numpy(),
        )
        fixtures, is_wall = floors.boxes.double().cpu().numpy(), (floors.present & (floors.kinds == WALL)).cpu().numpy()
        labels = [np.zeros((len(ids), 5), dtype=int) for ids in asked.ids]
        for k, request in enumerate(asked.requests):
            own = category[k, : len(request.given)]
            labels[k][: len(own)] = anchoring(boxes[k, : len(own)], own, self.traits[own], fixtures[k, is_wall[k]])
        return padded(labels, asked.boxes.device)[asked.slots]

    def _broken(
        self,
        by_rule: bool,
        step: Tensor,
        rule: Tensor,
        flipped: Tensor,
        others: Tensor,
        trying: np.ndarray,
        draws: Tensor,
    ) -> np.ndarray:
        """How badly each draw fails its relations: by the rules when refining, and otherwise in the critic's view."""
        row = torch.searchsorted(step.new_tensor(trying), step).clamp(max=len(trying) - 1)
        live = step.new_tensor(trying)[row] == step
        own, other, flip = draws[row[live]], others[live, None], flipped[live, None, None] > 0
        a, b = torch.where(flip, other, own), torch.where(flip, own, other)
        if by_rule or self.critic is None:
            margin = slacks(rule[live].cpu().numpy(), a.cpu().numpy(), b.cpu().numpy()) - 0.01
        else:
            margin = 0.05 * (self.critic(a, b)[torch.arange(len(a)), :, rule[live]] - 1).cpu().numpy()
        result = np.zeros(draws.shape[:2])
        np.add.at(result, row[live].cpu().numpy(), (margin < 0) * (_BROKEN - 0.2 * margin))
        return result
