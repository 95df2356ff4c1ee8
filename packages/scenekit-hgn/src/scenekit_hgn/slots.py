"""The paper's decoder (section 5.3): room to regions to objects, ten parallel slots a parent, with absolute poses."""

import math
from dataclasses import dataclass

import torch
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, leaky_relu, softplus

from scenekit.nn import matched_slots, mlp, pooled, take
from scenekit.nn.frames import half_extents
from scenekit.vocabulary import Vocabulary
from scenekit_hgn.batches import Forest
from scenekit_hgn.config import Config
from scenekit_hgn.edge_losses import normals_distance, parallel_loss, rotation_loss
from scenekit_hgn.encoder import region_edges, region_labels
from scenekit_hgn.expansion import Children, Expansion

BINS = 8
BIN = 2 * math.pi / BINS
BOX_WEIGHT = 2.0
"""StructureNet's 20, for shapes in a unit sphere, carried over to rooms about 3 m in radius."""
SEMANTIC_WEIGHT = 0.1
EDGE_GEOMETRY_WEIGHT = 0.1
ROTATION, PARALLEL = 1, 2


@dataclass(frozen=True)
class Poses:
    extents: Float[Tensor, "*slots 6"]
    """Centre and size."""
    bins: Float[Tensor, "*slots 8"]
    residual: Float[Tensor, "*slots"]

    @property
    def boxes(self) -> Float[Tensor, "*slots 7"]:
        return torch.cat([self.extents, (self.bins.argmax(dim=-1) * BIN + self.residual)[..., None]], dim=-1)


class PlacementHead(nn.Module):
    """Two layers with a skip link, and then one each for centre, size and orientation."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.body = nn.Sequential(nn.Linear(width, width), nn.LeakyReLU(), nn.Linear(width, width))
        self.centre, self.size, self.orientation = nn.Linear(width, 3), nn.Linear(width, 3), nn.Linear(width, BINS + 1)

    def forward(self, features: Tensor) -> Poses:
        features = leaky_relu(features + self.body(features))
        orientation = self.orientation(features)
        extents = torch.cat([self.centre(features), softplus(self.size(features)) + 0.01], dim=-1)
        return Poses(extents, orientation[..., :BINS], BIN / 2 * orientation[..., BINS].tanh())


class SlotDecoder(nn.Module):
    labels: Tensor

    def __init__(self, config: Config, vocabulary: Vocabulary) -> None:
        super().__init__()
        width, edge_width = config.width, max(config.message_width // 4, 4)
        self.register_buffer("labels", region_labels(vocabulary), persistent=False)
        self.root = nn.Sequential(
            nn.Linear(config.latent + width, width), nn.LeakyReLU(), nn.Linear(width, width), nn.LeakyReLU()
        )
        self.regions, self.objects = (
            Expansion(2 * width, width, edge_width, config.message_width),
            Expansion(2 * width, width, edge_width, config.message_width),
        )
        self.region_box, self.region_label = mlp(width, width, 6), nn.Linear(width, int(self.labels.max()) + 1)
        self.pose, self.category = PlacementHead(width), nn.Linear(width, len(vocabulary.categories))
        self.room_edges = nn.Linear(width, 2)
        self.attention, self.hyper_kinds = nn.Linear(width, 2 * edge_width), nn.Linear(2 * width, 3)

    def _regions(self, latent: Tensor, floor: Tensor) -> Children:
        return self.regions(torch.cat([self.root(torch.cat([latent, floor], dim=1)), floor], dim=1))

    def hyper_mask(self, objects: Children) -> Float[Tensor, "parents slots 3"]:
        """Equation 6's M, as logits: each child attends to its siblings that exist."""
        query, key = self.attention(objects.features).chunk(2, dim=-1)
        weights = (query @ key.mT / math.sqrt(key.shape[-1])).masked_fill(~objects.present()[:, None], -1e9).softmax(-1)
        return self.hyper_kinds(torch.cat([objects.features, weights @ objects.features], dim=-1))

    def decode(self, latent: Tensor, floor: Tensor) -> list[tuple[Tensor, Tensor, Tensor]]:
        """Each room's categories, boxes in its own frame, and features."""
        regions = self._regions(latent, floor)
        room, slot = regions.present().nonzero(as_tuple=True)
        objects = self.objects(torch.cat([regions.features[room, slot], floor[room]], dim=1))
        parent, slot = objects.present().nonzero(as_tuple=True)
        features = objects.features[parent, slot]
        counts = torch.bincount(room[parent], minlength=len(latent)).tolist()
        found = (self.category(features).argmax(dim=1), self.pose(features).boxes, features)
        return list(zip(*(each.split(counts) for each in found), strict=True))

    def _matched(
        self, forest: Forest, latent: Tensor, floor: Tensor
    ) -> tuple[Children, Tensor, Children, Tensor, Poses, Tensor]:
        """Along the true trees: the regions and their slots, the objects and theirs, their poses, and the box error."""
        boxes, room, region = forest.boxes[forest.present], forest.is_key.nonzero()[:, 0], forest.packed_region()
        regions = self._regions(latent, floor)
        region_slot, region_error = _match(self.region_box(regions.features), _bounds(boxes, region, len(room)), room)
        objects = self.objects(
            torch.cat([take(regions.features, room, region_slot), floor.index_select(0, room)], dim=1)
        )
        every = self.pose(objects.features)
        slot, object_error = _match(every.extents, boxes[:, :6], region)
        poses = Poses(*(take(each, region, slot) for each in (every.extents, every.bins, every.residual)))
        return regions, region_slot, objects, slot, poses, region_error + object_error

    def boxes_along(self, forest: Forest, latent: Tensor, floor: Tensor) -> Float[Tensor, "packed 7"]:
        """The decoded box that matches each true piece."""
        return self._matched(forest, latent, floor)[4].boxes

    def loss(self, forest: Forest, latent: Tensor, floor: Tensor) -> tuple[dict[str, Tensor], Tensor]:
        """The losses, and each true piece's decoded feature."""
        present, is_key = forest.present, forest.is_key
        boxes, category = forest.boxes[present], forest.category[present]
        room, region = is_key.nonzero()[:, 0], forest.packed_region()
        regions, region_slot, objects, slot, poses, box_error = self._matched(forest, latent, floor)
        parents, features = take(regions.features, room, region_slot), take(objects.features, region, slot)

        slot_of, region_slot_of = (
            torch.zeros_like(forest.region).masked_scatter(*pair) for pair in ((present, slot), (is_key, region_slot))
        )
        region_of = torch.zeros_like(forest.region).masked_scatter(present, region)
        lifted, siblings = region_edges(forest), forest.sibling_edges()
        r, i, j = lifted.any(dim=-1).nonzero(as_tuple=True)
        edges = regions.edge_loss(r, region_slot_of[r, i], region_slot_of[r, j], lifted[r, i, j])
        r, i, j = siblings.any(dim=-1).nonzero(as_tuple=True)
        edges = edges + objects.edge_loss(region_of[r, i], slot_of[r, i], slot_of[r, j], siblings[r, i, j].float())

        true_bin = (boxes[:, 6] / BIN).round()
        room_edges, kind = forest.room_edges[present], forest.hyper_kind[present]
        predicted, wall_yaw = poses.boxes, forest.floors.boxes[forest.room, forest.wall[present], 6]
        group = forest.room * present.shape[1] + forest.hyper_edge[present]
        ring, row = kind == ROTATION, kind == PARALLEL
        losses = {
            "exists": regions.exists_loss(room, region_slot) + objects.exists_loss(region, slot),
            "semantic": SEMANTIC_WEIGHT
            * (
                cross_entropy(self.region_label(parents), self.labels[forest.category[is_key]], reduction="sum")
                + cross_entropy(self.category(features), category, reduction="sum")
            ),
            "placement": BOX_WEIGHT * box_error,
            # The paper's orientation term holds an argmax, which has no gradient.
            "orientation": cross_entropy(poses.bins, true_bin.long() % BINS, reduction="sum")
            + (poses.residual - (boxes[:, 6] - true_bin * BIN)).square().sum(),
            "edges": edges,
            "room_edges": binary_cross_entropy_with_logits(
                self.room_edges(features), room_edges.float(), reduction="sum"
            )
            + (normals_distance(predicted[:, 6], wall_yaw) * room_edges[:, 0]).sum(),
            "hyper_edges": cross_entropy(take(self.hyper_mask(objects), region, slot), kind, reduction="sum")
            + EDGE_GEOMETRY_WEIGHT
            * (rotation_loss(predicted[ring], group[ring]) + parallel_loss(predicted[row], boxes[row], group[row])),
        }
        return {name: loss / len(latent) for name, loss in losses.items()}, features


def _bounds(boxes: Tensor, region: Tensor, regions: int) -> Float[Tensor, "regions 6"]:
    """The centre and size of the box round each region, square to the room."""
    reach = torch.stack([*half_extents(boxes[:, 3], boxes[:, 4], boxes[:, 6]), boxes[:, 5] / 2], dim=1)
    high, low = (
        pooled(boxes[:, :3] + reach, region, regions, "max"),
        -pooled(reach - boxes[:, :3], region, regions, "max"),
    )
    return torch.cat([(low + high) / 2, high - low], dim=1)


def _match(
    predicted: Float[Tensor, "parents slots 6"], truth: Float[Tensor, "children 6"], parent: Tensor
) -> tuple[Tensor, Tensor]:
    """Each true child's slot, and the squared error in centre and size. Slots left over pay a little for their size."""
    costs = (predicted.index_select(0, parent) - truth[:, None]).square().sum(-1)
    slot = matched_slots(costs, parent)
    unused = torch.ones_like(predicted[..., 0]).index_put((parent, slot), predicted.new_zeros(()))
    return slot, costs.gather(1, slot[:, None]).sum() + 0.01 * (unused * predicted[..., 3:].square().sum(-1)).sum()
