"""The sequential decoder's layers, and its loss for all the steps of a batch at once."""

import torch
from jaxtyping import Float
from scenekit.nn import Teacher, in_frame, mlp, pair_features, take
from scenekit.structure.edges import ADJACENT, REFLECTION, ROTATION
from scenekit.vocabulary import Vocabulary
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, one_hot, pad, smooth_l1_loss, softplus

from scenekit_hgn.batches import Floors, Forest
from scenekit_hgn.config import Config
from scenekit_hgn.encoder import POSE_FEATURES, pose_features
from scenekit_hgn.sequential.placement import (
    LINKS,
    SYMMETRIES,
    YAW_BIN,
    YAW_BINS,
    Placed,
    Placement,
    Steps,
    links_class,
)
from scenekit_hgn.walls import PairMessages

WEIGHTS = {
    "twin": 1.0,
    "anchor": 2.0,
    "links": 0.5,
    "yaw": 1.0,
    "turn": 0.3,
    "size": 0.5,
    "bottom": 0.3,
    "y": 1.0,
    "x": 1.0,
}
CATEGORY_WEIGHT = 2.0
_EDGES = 5
_MOST_COUNTED = 12


class SequentialDecoder(nn.Module):
    """Two rounds of messages run along the edges that it has predicted.

    In the first, a new piece hears from the walls and the earlier pieces. In the second it tells each of them where it
    stands, and each keeps a running sum of what it is told: that is how a wall knows that it is already taken.
    """

    def __init__(self, config: Config, vocabulary: Vocabulary) -> None:
        super().__init__()
        width, inner, dropout = config.width, config.message_width, config.dropout
        self.config, self.classes = config, len(vocabulary.categories)
        self.room = mlp(config.latent + width, 2 * width, width, dropout)
        self.room_counts = mlp(config.latent + width, 2 * width, 2 * self.classes)
        self.region = mlp(2 * width, width, width, dropout)
        self.region_counts = nn.Linear(width, self.classes)
        self.category, self.links = nn.Embedding(self.classes, width), nn.Embedding(LINKS, width)
        self.piece = mlp(POSE_FEATURES + 1, width, width)
        self.hearing, self.telling = PairMessages(width, inner, _EDGES), PairMessages(width, inner, _EDGES)
        self.update = mlp(width + inner, width, width, dropout)
        self.node, self.memory = nn.Linear(width, inner), mlp(width, width, width, norm=True)
        self.state = mlp(4 * width + 4 * self.classes + 1, 2 * width, width, dropout)
        self.category_head = mlp(width, width, self.classes + 1, dropout, norm=True)
        self.count_gain = nn.Parameter(torch.ones(2))
        self.count_bias = nn.Parameter(torch.zeros(2 * self.classes * _MOST_COUNTED))
        self.chosen = nn.Embedding(self.classes, width)
        self.chosen_latent = mlp(config.latent + 2 * width, 2 * width, width, dropout)
        self.rough_head = mlp(width, width, 4, norm=True)
        self.placement = Placement(config, vocabulary)
        for embedding in (self.category, self.links, self.chosen):
            nn.init.normal_(embedding.weight, std=0.5)

    def expand_room(self, latent: Tensor, floor: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The room's feature, and how many of each category it expects in all and as keys."""
        inputs = torch.cat([latent, floor], dim=1)
        in_all, as_keys = softplus(self.room_counts(inputs) - 1).chunk(2, dim=1)
        return floor + self.room(inputs), in_all, as_keys

    def expand_region(self, room: Tensor, key: Tensor) -> tuple[Tensor, Tensor]:
        """A region's feature, and how many other members of each category it expects."""
        region = key + self.region(torch.cat([room, key], dim=-1))
        return region, softplus(self.region_counts(region) - 2)

    def embed(self, boxes: Tensor, category: Tensor, links: Tensor, is_key: Tensor) -> Tensor:
        return (
            self.category(category)
            + self.links(links)
            + self.piece(torch.cat([pose_features(boxes), is_key[..., None]], -1))
        )

    @staticmethod
    def edges(placed: Placed, region: Tensor, node_regions: Tensor) -> Float[Tensor, "rooms pieces nodes 5"]:
        """From each piece to each node: anchor, adjacent anchor, twin, mirrored twin, and sibling."""
        nodes = torch.arange(node_regions.shape[1], device=region.device)
        anchor, twin = placed.anchor[..., None] == nodes, placed.twin[..., None] == nodes
        adjacent, mirrored = placed.links[..., None] % 2 == 1, placed.symmetry[..., None] % 2 == 1
        sibling = region[..., None] == node_regions[:, None]
        return torch.stack([anchor, anchor & adjacent, twin, twin & mirrored, sibling], dim=-1).float()

    def hear(
        self, pieces: Tensor, boxes: Tensor, senders: Tensor, node_boxes: Tensor, edges: Tensor, earlier: Tensor
    ) -> Tensor:
        """The first round. `senders` are the nodes' first features through `hearing.sender`."""
        pairs = torch.cat([pair_features(boxes[:, :, None], node_boxes[:, None]), edges], dim=-1)
        heard = self.hearing(
            senders[:, None],
            self.hearing.receiver(pieces)[:, :, None],
            pairs,
            earlier * (pairs[..., -2 - _EDGES] + 0.2),
        )
        return pieces + self.update(torch.cat([pieces, heard.sum(2)], dim=-1))

    def tell(
        self, pieces: Tensor, boxes: Tensor, receivers: Tensor, node_boxes: Tensor, edges: Tensor, earlier: Tensor
    ) -> Tensor:
        """The second round. `receivers` are the nodes' features through `telling.receiver`."""
        pairs = torch.cat([pair_features(node_boxes[:, None], boxes[:, :, None]), edges], dim=-1)
        return self.telling(
            self.telling.sender(pieces)[:, :, None],
            receivers[:, None],
            pairs,
            earlier * (pairs[..., -2 - _EDGES] + 0.4),
        )

    def next_category(
        self,
        room: Tensor,
        parent: Tensor,
        memory: Tensor,
        last: Tensor,
        counts: Tensor,
        expected: Tensor,
        in_region: Tensor,
    ) -> tuple[Tensor, Tensor]:
        """A step's state, and logits over the categories and, last, stopping.

        `counts` and `expected` are [steps, 2, categories]: in the whole room, and under this parent.
        """
        owed = (expected.detach() - counts).clamp(-1, 2)
        inputs = [room, parent, memory / 3, last, counts.log1p().flatten(1), owed.flatten(1), in_region[:, None]]
        state = room + self.state(torch.cat(inputs, dim=1))
        # A bias for each exact count learns that chairs come in fours and sixes, which smooth features cannot say.
        cells = (
            _MOST_COUNTED * torch.arange(2 * self.classes, device=counts.device)
            + counts.flatten(1).clamp(max=_MOST_COUNTED - 1).long()
        )
        bias = (
            8 * self.count_bias.index_select(0, cells.flatten()).view_as(counts)
            + owed.clamp(max=1) * self.count_gain[:, None]
        )
        return state, self.category_head(state) + pad(bias.sum(1), (0, 1))

    def after_category(
        self, state: Tensor, category: Tensor, latent: Tensor, extent: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The state with the category known, and the rough pose: as (x, y, cos, sin), and as a box."""
        chosen = self.chosen(category)
        state = state + chosen + self.chosen_latent(torch.cat([latent, chosen, state], dim=1))
        rough = self.rough_head(state)
        rough = torch.cat([rough[:, :2] * extent[:, :2] / 2, rough[:, 2:]], dim=1)
        fixed = rough.detach()
        yaw, sure = torch.atan2(fixed[:, 3:], fixed[:, 2:3]), fixed[:, 2:].norm(dim=1, keepdim=True)
        return state, rough, torch.cat([fixed[:, :2], sure, torch.zeros_like(fixed[:, :3]), yaw], dim=1)

    @staticmethod
    def fixture_depths(floors: Floors, pieces: int) -> Tensor:
        return pad(floors.depths[..., floors.depths.shape[-1] // 2], (0, pieces))

    def loss(self, forest: Forest, latent: Tensor, floor: Tensor, fixtures: Tensor) -> dict[str, Tensor]:
        floors, present, is_key, room_of, slot = forest.floors, forest.present, forest.is_key, forest.room, forest.slot
        (rooms, slots), first = present.shape, fixtures.shape[1]
        truth = _true_placements(forest, first)
        before = torch.ones(slots + 1, slots, device=latent.device).tril(-1)

        node_boxes = torch.cat([floors.boxes, forest.boxes], dim=1)
        earlier = torch.cat(
            [floors.present[:, None].expand(-1, slots, -1), before[:-1].bool() & present[:, None]], dim=2
        )
        edges = self.edges(truth, forest.region, pad(forest.region, (first, 0), value=-1))
        pieces = self.embed(forest.boxes, forest.category, truth.links, is_key)
        senders = self.hearing.sender(torch.cat([fixtures, pieces], dim=1))
        pieces = self.hear(pieces, forest.boxes, senders, node_boxes, edges, earlier)
        nodes = torch.cat([fixtures, pieces], dim=1)
        told = self.tell(pieces, forest.boxes, self.telling.receiver(nodes), node_boxes, edges, earlier)
        told_before = (before[:-1] @ told.flatten(2)).view_as(told)

        # Parent 0 is the room, and parent k + 1 is region k.
        room, in_all, as_keys = self.expand_room(latent, floor)
        most = int(is_key.sum(1).max())
        regions, members = self.expand_region(room[:, None].expand(-1, most, -1), pieces[:, :most])
        parents, expected = pad(regions, (0, 0, 1, 0)), torch.cat([as_keys[:, None], members], dim=1)
        parent = torch.where(is_key, 0, forest.region + 1)
        has_parent = pad(is_key[:, :most], (1, 0), value=True)
        under = (one_hot(parent, most + 1) * present[..., None]).float().mT
        classes = (one_hot(forest.category, self.classes) * present[..., None]).float()

        # A step for each piece, and then one for each parent's stop, which comes after its last child.
        stop_room, stop_parent = has_parent.nonzero(as_tuple=True)
        step_room, step_parent = torch.cat([room_of, stop_room]), torch.cat([parent[present], stop_parent])
        step_slot = torch.cat([slot, under.sum(2).cumsum(1).long()[has_parent]])
        placed = before[step_slot]
        counts = torch.stack([placed, placed * under[step_room, step_parent]], dim=1) @ classes[step_room]
        state, logits = self.next_category(
            room.index_select(0, step_room),
            take(parents, step_room, step_parent),
            take(before @ self.memory(pieces), step_room, step_slot),
            take(pad(pieces, (0, 0, 1, 0)), step_room, step_slot),
            counts,
            torch.stack([in_all[step_room], expected[step_room, step_parent]], dim=1),
            step_parent > 0,
        )
        category = forest.category[present]
        losses = {
            "category": CATEGORY_WEIGHT
            * cross_entropy(logits, pad(category, (0, len(stop_room)), value=self.classes), reduction="sum")
        }
        losses["counts"] = self.config.count_weight * (
            _poisson(in_all, classes.sum(1)) + 0.5 * _poisson(expected[has_parent], (under @ classes)[has_parent])
        )

        boxes, extent = forest.boxes[present], floors.extent[room_of]
        state, rough, rough_box = self.after_category(
            state[: len(slot)], category, latent.index_select(0, room_of), extent
        )
        rough_truth = torch.cat([boxes[:, :2], boxes[:, 6:].cos(), boxes[:, 6:].sin()], dim=1)
        losses["rough"] = self.config.pose_weight * smooth_l1_loss(rough, rough_truth, reduction="sum", beta=0.5)

        placed_nodes = earlier[present]
        steps = Steps(
            state=state,
            category=category,
            rough=rough_box,
            ceiling=extent[:, 2],
            key=torch.where(slot > 0, first + (parent[present] - 1).clamp(min=0), 0),
            first=first * (slot > 0),
            nodes=self.node(nodes).index_select(0, room_of) + take(told_before, room_of, slot),
            boxes=node_boxes[room_of],
            depths=self.fixture_depths(floors, slots)[room_of],
            anchors=placed_nodes & pad(floors.is_wall, (0, slots), value=True)[room_of],
            equals=placed_nodes & (pad(forest.category, (first, 0), value=-1)[room_of] == category[:, None]),
        )
        anchor, twin = truth.anchor[present], truth.twin[present]
        pose = in_frame(node_boxes[room_of, anchor], boxes)
        yaw_bin = (pose[:, 2] / YAW_BIN).round()
        teacher = Teacher(
            {
                "twin": (1 + SYMMETRIES * twin + truth.symmetry[present]) * (twin >= 0),
                "anchor": anchor,
                "links": truth.links[present],
                "yaw": yaw_bin.long() % YAW_BINS,
                "turn": (pose[:, 2] - yaw_bin * YAW_BIN)[:, None],
                "size": boxes[:, 3:6].log(),
                "bottom": boxes[:, 2:3] - boxes[:, 5:6] / 2,
                "y": pose[:, 1:2],
                "x": pose[:, :1],
            }
        )
        self.placement(steps, teacher)
        teacher.losses["size"] = teacher.losses["size"] * (twin < 0)
        losses |= {name: WEIGHTS[name] * each.sum() for name, each in teacher.losses.items()}
        return {name: loss / rooms for name, loss in losses.items()}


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
