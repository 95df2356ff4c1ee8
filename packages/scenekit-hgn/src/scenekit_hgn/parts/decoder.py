"""The recursive object decoder: each parent becomes ten slots, one call for each depth of all the trees."""

from dataclasses import dataclass

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, logsigmoid

from scenekit.nn import matched_slots, mlp, take
from scenekit.shape_vocabulary import ShapeVocabulary
from scenekit_hgn.config import CHILDREN
from scenekit_hgn.expansion import Children, Expansion
from scenekit_hgn.parts.box_losses import box_chamfer, face_error, inconsistency
from scenekit_hgn.parts.config import PartsConfig
from scenekit_hgn.parts.trees import MATERIALS, ObjectBatch, in_metres, prominence

MOST_DEPTH = 6
MOST_PARENTS = 48
"""For each piece at each depth, so that an untrained decoder cannot grow a million parts."""


@dataclass(frozen=True)
class Decoded:
    """Nodes of many pieces, by depth. The first nodes are the roots, whose `parent` is -1."""

    owner: Int[Tensor, " nodes"]
    parent: Int[Tensor, " nodes"]
    label: Int[Tensor, " nodes"]
    leaf: Bool[Tensor, " nodes"]
    geometry: Float[Tensor, "nodes width"]
    """What `boxes` and `looks` read."""
    edges: Int[Tensor, "edges 6"]
    doubt: Float[Tensor, " objects"]
    """The negative log-probability of all the choices that made each structure."""


class ObjectDecoder(nn.Module):
    """The structure code alone decides which parts there are; the geometry code then gives each its box and form."""

    legal: Tensor

    def __init__(self, config: PartsConfig, vocabulary: ShapeVocabulary) -> None:
        super().__init__()
        narrow, wide, classes = config.structure_width, config.geometry_width, vocabulary.classes
        self.config, self.has_meshes = config, vocabulary.has_meshes
        # A parent's own class is legal too: that is a helper node over more than ten parts.
        legal = torch.eye(len(classes), dtype=torch.bool)
        for name, children in vocabulary.children.items():
            legal[classes[name], [classes[child] for child in children]] = True
        self.register_buffer("legal", legal, persistent=False)
        self.structure_root, self.geometry_root = (
            mlp(config.structure_code, narrow, narrow),
            mlp(config.geometry_code, wide, wide),
        )
        self.label = nn.Embedding(len(classes), narrow)
        self.expansion = Expansion(narrow, narrow, config.message_width, config.message_width)
        self.structure_norm, self.kind = nn.LayerNorm(narrow), nn.Linear(narrow, len(classes) + 1)
        self.inherit = nn.Sequential(nn.LayerNorm(wide), nn.Linear(wide, 2 * wide))
        self.from_structure, self.slots = (
            nn.Linear(narrow, 2 * wide),
            nn.Parameter(0.3 * torch.randn(CHILDREN, 2 * wide)),
        )
        self.blocks = nn.ModuleList(mlp(wide, wide, wide, norm=True) for _ in range(2))
        self.box_head, self.look_head = nn.Linear(wide, 9), mlp(wide, wide // 2, config.part_code + len(MATERIALS))
        nn.init.normal_(self.label.weight, std=0.5)

    def boxes(self, geometry: Float[Tensor, "*nodes width"]) -> Float[Tensor, "*nodes 9"]:
        # A mesh can lean within an upright box. A bare box must turn, so rotation gets more range and weight.
        centre, size, rotation = self.box_head(geometry).chunk(3, dim=-1)
        return torch.cat(
            [0.1 * centre, logsigmoid(0.5 * size - 1) + 0.3, (0.05 if self.has_meshes else 0.2) * rotation], dim=-1
        )

    def looks(self, geometry: Float[Tensor, "nodes width"]) -> tuple[Tensor, Tensor]:
        """Leaves' part codes, and logits over materials."""
        codes, materials = self.look_head(geometry).split([self.config.part_code, len(MATERIALS)], dim=-1)
        return codes, materials

    def _roots(self, latent: Tensor, condition: Tensor) -> tuple[Tensor, Tensor]:
        structure, geometry = latent.split([self.config.structure_code, self.config.geometry_code], dim=1)
        return self.structure_root(structure), self.geometry_root(geometry) + condition

    def _expand(self, structure: Tensor, geometry: Tensor, label: Tensor) -> tuple[Children, Tensor, Tensor, Tensor]:
        """The slots' structure, their geometry, and their logits over classes and for being a leaf."""
        children = self.expansion(self.structure_norm(structure) + self.label(label))
        shared, selectable = self.inherit(geometry)[:, None].chunk(2, dim=-1)
        own, gate = (self.from_structure(children.features) + self.slots).chunk(2, dim=-1)
        features = shared + own + selectable * gate
        for block in self.blocks:
            features = features + block(features)
        kinds = self.kind(children.features)
        return (
            children,
            features,
            kinds[..., 1:].masked_fill(~self.legal[label, None], -1e4).log_softmax(-1),
            kinds[..., 0],
        )

    def _distance(self, predicted: Tensor, truth: Tensor, size: Tensor) -> Tensor:
        if self.config.box_loss == "corners":
            return 3 * face_error(predicted, truth, 0.3 if self.has_meshes else 0.6)
        unit = 2 * size / size.norm(dim=-1, keepdim=True)
        return 100 * box_chamfer(in_metres(predicted, unit), in_metres(truth, unit))

    def follow(self, batch: ObjectBatch, latent: Tensor, condition: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        """Decode along the true trees. Returns each true node's geometry feature, and the structure's losses."""
        structure, geometry = self._roots(latent, condition)
        features, losses = [geometry], dict.fromkeys(("exists", "semantic", "leaf", "edges"), latent.new_zeros(()))
        for above, level in zip(batch.levels, batch.levels[1:], strict=False):
            inner = ~batch.leaf[above]
            index = inner.nonzero()[:, 0]
            children, slots, labels, leaves = self._expand(
                structure.index_select(0, index), geometry.index_select(0, index), batch.label[above][index]
            )
            parent, label = (inner.cumsum(0) - 1)[batch.parent[level] - above.start], batch.label[level]
            with torch.no_grad():
                costs = self._distance(
                    self.boxes(slots)[parent], batch.boxes[level, None], batch.size[batch.owner[level], None]
                )
                costs += 0.5 * (-labels[parent, :, label] - logsigmoid(children.exists[parent])).clamp(max=8)
            slot = matched_slots(costs, parent)
            structure, geometry = take(children.features, parent, slot), take(slots, parent, slot)
            features.append(geometry)
            edges = batch.edges_in(level)
            terms = {
                "exists": children.exists_loss(parent, slot),
                "semantic": cross_entropy(take(labels, parent, slot), label, reduction="sum"),
                "leaf": binary_cross_entropy_with_logits(
                    take(leaves, parent, slot), batch.leaf[level].float(), reduction="sum"
                ),
                "edges": children.edge_loss(
                    parent[edges[:, 0]], slot[edges[:, 0]], slot[edges[:, 1]], edges[:, 2:].float()
                ),
            }
            losses = {name: losses[name] + term for name, term in terms.items()}
        return torch.cat(features), losses

    def loss(self, batch: ObjectBatch, latent: Tensor, condition: Tensor, part_codes: Tensor) -> dict[str, Tensor]:
        geometry, losses = self.follow(batch, latent, condition)
        roots, size, as_paper = len(latent), batch.size[batch.owner], self.config.box_loss == "chamfer"
        boxes = self.boxes(geometry)
        # Where boxes are all the geometry that there is, a large leaf matters more than a stretcher or a group.
        area = batch.boxes[:, 3:6].topk(2).values.sum(1).exp()
        weight = torch.ones_like(area) if self.has_meshes or as_paper else 0.6 + 6 * batch.leaf * area
        losses["boxes"] = (weight[roots:] * self._distance(boxes[roots:], batch.boxes[roots:], size[roots:])).sum()
        broken = inconsistency(in_metres(boxes, 2 * size / size.norm(dim=1, keepdim=True)), batch.edges, batch.contacts)
        losses["consistency"] = (broken.square() if as_paper else broken).sum()
        codes, materials = self.looks(geometry.index_select(0, batch.leaf.nonzero()[:, 0]))
        error = codes - part_codes[batch.leaf]
        losses["part_codes"] = (
            6 * error.square().mean(1).sum()
            if as_paper
            else 0.5 * (error.abs().sum(1) * prominence(batch.boxes[batch.leaf])).sum()
        )
        losses["materials"] = 0.3 * cross_entropy(materials, batch.material[batch.leaf], reduction="sum")
        if as_paper:
            losses["semantic"] = 0.1 * losses["semantic"]
        return {name: loss / roots for name, loss in losses.items()}

    def forward(self, latent: Tensor, condition: Tensor, category: Int[Tensor, " objects"]) -> Decoded:
        """The likeliest trees."""
        structure, geometry = self._roots(latent, condition)
        owner, label, doubt = torch.arange(len(latent), device=latent.device), category, latent.new_zeros(len(latent))
        levels = [(owner, torch.full_like(owner, -1), label, torch.zeros_like(owner, dtype=torch.bool), geometry)]
        edges, start = [owner.new_zeros(0, 6)], 0
        for depth in range(1, MOST_DEPTH + 1):
            inner = (~levels[-1][3]).nonzero()[:, 0]
            if not len(inner):
                break
            children, slots, labels, leaves = self._expand(structure[inner], geometry[inner], label[inner])
            present = children.present()
            parent, slot = present.nonzero(as_tuple=True)
            doubt = doubt.index_add(0, owner[inner], -logsigmoid(children.exists.abs()).sum(1))
            sure, label = labels[parent, slot].max(dim=1)
            owner, structure, geometry = owner[inner][parent], children.features[parent, slot], slots[parent, slot]
            doubt = doubt.index_add(0, owner, -sure - logsigmoid(leaves[parent, slot].abs()))
            leaf = (leaves[parent, slot] > 0) | (self.legal[label].sum(1) == 1) | (depth == MOST_DEPTH)
            leaf |= torch.bincount(owner[~leaf], minlength=len(latent))[owner] > MOST_PARENTS
            parent, start = start + inner[parent], start + len(levels[-1][0])
            node = start + present.flatten().cumsum(0).view_as(present) - 1
            kinds = (children.edges + children.edges.transpose(1, 2) > 0) & (present[:, :, None] & present[:, None])[
                ..., None
            ]
            row, a, b = kinds.any(dim=-1).triu(1).nonzero(as_tuple=True)
            edges.append(torch.column_stack([node[row, a], node[row, b], kinds[row, a, b]]))
            levels.append((owner, parent, label, leaf, geometry))
        owner, parent, label, leaf, geometry = map(torch.cat, zip(*levels, strict=True))
        return Decoded(owner, parent, label, leaf, geometry, torch.cat(edges), doubt)
