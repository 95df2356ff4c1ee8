"""The sequential decoder run along whole trees at once: its loss, and its view of rooms that are to be completed."""

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, one_hot, pad, smooth_l1_loss

from scenekit.nn import take
from scenekit.nn.placing import Placed, Replay, Steps, links_class
from scenekit.structure.edges import ADJACENT, REFLECTION, ROTATION
from scenekit_hgn.batches import Forest
from scenekit_hgn.sequential.decoder import SequentialDecoder

CATEGORY_WEIGHT = 2.0


class Unrolled(Replay):
    """What the decoder knows before each slot of each room, had it placed the true pieces."""

    def __init__(
        self, decoder: SequentialDecoder, forest: Forest, latent: Tensor, floor: Tensor, fixtures: Tensor
    ) -> None:
        self.decoder, self.forest, self.latent = decoder, forest, latent
        truth, present = _true_placements(forest, fixtures.shape[1]), forest.present
        super().__init__(
            decoder, forest.floors, fixtures, truth, forest.category, present, forest.region, forest.is_key
        )
        self.classes = (one_hot(forest.category, decoder.classes) * present[..., None]).float()
        self.room, self.in_all, self.as_keys = decoder.expand_room(latent, floor)

    def missing_category(self, rooms: Tensor) -> tuple[Tensor, Tensor]:
        """After all the pieces of these rooms: the state, and logits over what is missing and, last, nothing."""
        memory = take(self.memory, rooms, self.forest.present.sum(1)[rooms])
        return self.decoder.missing_category(self.room.index_select(0, rooms), memory, self.classes.sum(1)[rooms])

    def steps(self, room: Tensor, slot: Tensor, state: Tensor, category: Tensor) -> tuple[Steps, Tensor]:
        """Ready for a piece of `category` to be placed in each slot; and its rough pose."""
        forest, latent = self.forest, self.latent.index_select(0, room)
        state, rough, rough_box = self.decoder.after_category(state, category, latent, self.floors.extent[room])
        return self.steps_at(
            room, slot, state, category, rough_box, (forest.region * ~forest.is_key)[room, slot]
        ), rough

    def loss(self) -> dict[str, Tensor]:
        forest, stop = self.forest, self.decoder.classes
        state, losses = self._category_losses()
        thinned = forest.floors.varied[:, 2].nonzero()[:, 0]
        late_state, logits = self.missing_category(thinned)
        late_slot, lacks = forest.present.sum(1)[thinned], forest.lacks[thinned]
        late_category = forest.category[thinned[lacks], late_slot[lacks]]
        wanted = torch.full_like(thinned, stop).masked_scatter(lacks, late_category)
        losses["missing"] = CATEGORY_WEIGHT * cross_entropy(logits, wanted, reduction="sum")

        room, slot = torch.cat([forest.room, thinned[lacks]]), torch.cat([forest.slot, late_slot[lacks]])
        boxes = forest.boxes[room, slot]
        steps, rough = self.steps(room, slot, torch.cat([state, late_state[lacks]]), forest.category[room, slot])
        true_rough = torch.cat([boxes[:, :2], boxes[:, 6:].cos(), boxes[:, 6:].sin()], dim=1)
        losses["rough"] = self.decoder.config.pose_weight * smooth_l1_loss(rough, true_rough, reduction="sum", beta=0.5)
        losses |= self.placement_losses(room, slot, steps)
        return {name: loss / len(self.latent) for name, loss in losses.items()}

    def _category_losses(self) -> tuple[Tensor, dict[str, Tensor]]:
        """Each piece's state before its category is known. Parent 0 is the room, and parent k + 1 is region k."""
        decoder, forest, classes, present = self.decoder, self.forest, self.classes, self.forest.present
        is_key = forest.is_key
        most = int(is_key.sum(1).max())
        regions, members = decoder.expand_region(self.room[:, None].expand(-1, most, -1), self.pieces[:, :most])
        parents, expected = pad(regions, (0, 0, 1, 0)), torch.cat([self.as_keys[:, None], members], dim=1)
        parent, has_parent = torch.where(is_key, 0, forest.region + 1), pad(is_key[:, :most], (1, 0), value=True)
        under = (one_hot(parent, most + 1) * present[..., None]).float().mT

        # A step for each piece, and then one for each parent's stop, which comes after its last child.
        stop_room, stop_parent = has_parent.nonzero(as_tuple=True)
        room, own = torch.cat([forest.room, stop_room]), torch.cat([parent[present], stop_parent])
        slot = torch.cat([forest.slot, under.sum(2).cumsum(1).long()[has_parent]])
        placed = self.before[slot]
        state, logits = decoder.next_category(
            self.room.index_select(0, room),
            take(parents, room, own),
            take(self.memory, room, slot),
            take(pad(self.pieces, (0, 0, 1, 0)), room, slot),
            torch.stack([placed, placed * under[room, own]], dim=1) @ classes[room],
            torch.stack([self.in_all[room], expected[room, own]], dim=1),
            own,
            is_key.sum(1)[room],
        )
        wanted = pad(forest.category[present], (0, len(stop_room)), value=decoder.classes)
        counts = _poisson(self.in_all, classes.sum(1)) + 0.5 * _poisson(
            expected[has_parent], (under @ classes)[has_parent]
        )
        return state[: len(forest.slot)], {
            "category": CATEGORY_WEIGHT * cross_entropy(logits, wanted, reduction="sum"),
            "counts": decoder.config.count_weight * counts,
        }


def _true_placements(forest: Forest, first: int) -> Placed:
    """The trees' labels with pieces numbered as nodes, which start at `first`."""

    def edges_to(other: Tensor) -> Tensor:
        return (
            forest.edges.gather(2, other.clamp(min=0)[..., None, None].expand(-1, -1, 1, 4))[:, :, 0]
            & (other >= 0)[..., None]
        )

    to_twin = edges_to(forest.twin)
    return Placed(
        boxes=forest.boxes,
        anchor=torch.where(forest.leader >= 0, first + forest.leader, forest.wall),
        twin=torch.where(forest.twin >= 0, first + forest.twin, -1),
        symmetry=2 * to_twin[..., ROTATION] + to_twin[..., REFLECTION],
        links=links_class(forest.hyper_kind, forest.room_edges, edges_to(forest.leader)[..., ADJACENT]),
    )


def _poisson(expected: Tensor, counts: Tensor) -> Tensor:
    """The Poisson deviance, which is zero where the counts are met."""
    return (expected - counts + counts * (counts.clamp(min=1).log() - (expected + 1e-4).log())).sum()
