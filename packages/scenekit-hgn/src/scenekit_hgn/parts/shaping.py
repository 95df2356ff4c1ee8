"""From codes to the shapes of a scene's pieces."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor

from scenekit.furniture.catalogue import build_furniture, free_hand
from scenekit.furniture.palettes import Palette, palette_for
from scenekit.geometry import oriented
from scenekit.geometry.meshes import Mesh
from scenekit.nn import pooled
from scenekit.pairing import stand_in
from scenekit.part_trees import box_fields, parent_part
from scenekit.scene import Part, PartEdge, Scene, Shape
from scenekit.structure.edges import EDGE_KINDS
from scenekit.traits import KNOWN
from scenekit_hgn.parts.assembly import assembled, filling, looseness
from scenekit_hgn.parts.decoder import Decoded
from scenekit_hgn.parts.objects import ObjectNetworks
from scenekit_hgn.parts.trees import MATERIALS, ObjectBatch, ObjectTree, in_metres

BACKEND = "parts"
_BATCH = 64
CANDIDATES = 6
"""Codes drawn for each piece. The first is kept that is about as sure, and needs as little mending, as any."""


@dataclass(frozen=True)
class Order:
    """A shape to be made."""

    category: str
    """In the shapes' own vocabulary."""
    size: tuple[float, float, float]
    hand: int = 0
    """For an L-shaped piece, the side that its bulk must be on."""

    def is_like(self, other: "Order", tolerance: float = 0.04) -> bool:
        """Near enough in size to share one shape, stretched."""
        same = (self.category, self.hand) == (other.category, other.hand)
        return same and all(abs(a / b - 1) < tolerance for a, b in zip(self.size, other.size, strict=True))


class Shaper:
    def __init__(self, objects: ObjectNetworks, checksum: str, polish: bool = True) -> None:
        """Without `polish`, the first code drawn is used and its parts are only stretched to the piece's box."""
        self.objects, self.checksum, self.polish = objects, checksum[:16], polish
        self.names = list(objects.vocabulary.classes)

    def order(self, scene: Scene, index: int) -> Order | None:
        """None if the networks know no such furniture."""
        piece = scene.objects[index]
        if not (category := stand_in(piece.category, self.objects.vocabulary.categories)):
            return None
        return Order(category, piece.size, free_hand(scene, index) * (category in KNOWN and KNOWN[category].has_bend))

    def inputs(self, orders: Sequence[Order]) -> tuple[Tensor, Tensor, Tensor]:
        """Categories, sizes, and the condition made of both."""
        category = torch.tensor(
            [self.objects.vocabulary.classes[o.category] for o in orders], device=self.objects.device
        )
        size = torch.tensor([order.size for order in orders], device=self.objects.device)
        return category, size, self.objects.condition(category, size)

    def draw(self, orders: Sequence[Order], rng: np.random.Generator, context: Tensor | None = None) -> Tensor:
        """A code for each order from the prior. `context` comes from a room's decoder."""
        draws = CANDIDATES if self.polish else 1
        category, size, condition = (each.repeat_interleave(draws, dim=0) for each in self.inputs(orders))
        noise = torch.from_numpy(rng.standard_normal((len(category), self.objects.code))).to(condition)
        codes = self.objects.prior(
            noise, condition + (0 if context is None else context.repeat_interleave(draws, dim=0))
        )
        if draws == 1:
            return codes
        decoded = self.objects.decoder(codes, condition, category)
        boxes, sizes = self._boxes(decoded, size), size.cpu().numpy()
        owner = torch.where(decoded.leaf, decoded.owner, -1).cpu().numpy()
        loose = [looseness(boxes[owner == index], each) for index, each in enumerate(sizes)]
        unsure = -self.objects.decoder.looks(decoded.geometry)[1].log_softmax(dim=1).amax(dim=1) * decoded.leaf
        doubt = decoded.doubt + 3 * pooled(unsure[:, None], decoded.owner, len(codes), "mean")[:, 0]
        scores = (doubt.cpu().numpy() + 15 * np.array(loose)).reshape(-1, draws)
        # Always taking the very best would favour the plainest build every time.
        best = (scores < scores.min(axis=1, keepdims=True) + 0.4).argmax(axis=1)
        return codes[np.arange(len(orders)) * draws + best]

    def _boxes(self, decoded: Decoded, size: Tensor) -> np.ndarray:
        return in_metres(self.objects.decoder.boxes(decoded.geometry), size[decoded.owner]).double().cpu().numpy()

    def build(
        self, orders: Sequence[Order], codes: Float[Tensor, "orders code"], palette: Palette, meshes: dict[str, Mesh]
    ) -> list[Shape]:
        """The shapes that the codes decode to. Their meshes are added to `meshes`."""
        category, size, condition = self.inputs(orders)
        decoded = self.objects.decoder(codes, condition, category)
        return self.shapes_of(decoded, self._boxes(decoded, size), orders, codes, palette, meshes)

    def shapes_of(
        self,
        decoded: Decoded,
        boxes: np.ndarray,
        orders: Sequence[Order],
        codes: Tensor,
        palette: Palette,
        meshes: dict[str, Mesh],
    ) -> list[Shape]:
        leaves, vae = decoded.leaf.nonzero()[:, 0], self.objects.part_vae
        part_codes, materials = self.objects.decoder.looks(decoded.geometry[leaves])
        forms = vae.meshes(part_codes).double().cpu().numpy() if vae else None
        owner, label, nodes = decoded.owner.cpu().numpy(), decoded.label.tolist(), leaves.cpu().numpy()
        material = [MATERIALS[index] for index in materials.argmax(dim=1).tolist()]
        parts: dict[int, Part] = {}
        for index, order in enumerate(orders):
            rows = np.flatnonzero(owner[nodes] == index)
            placed = (assembled if self.polish else filling)(boxes[nodes[rows]], np.array(order.size))
            flip = order.hand * placed[oriented.bounds(placed)[0][:, 1].argmin(), 0] < 0
            placed *= (-1, 1, 1, 1, 1, 1, 1, -1, -1) if flip else 1
            for row, box in zip(rows.tolist(), placed, strict=True):
                fields = {
                    "label": self._label(label[nodes[row]]),
                    "material": material[row],
                    "color": palette[material[row]],
                }
                if vae and forms is not None:
                    mesh = Mesh(
                        forms[row] * box[3:6] * (1 - 2 * flip, 1, 1),
                        vae.cube.faces[:, ::-1] if flip else vae.cube.faces,
                    )
                    meshes[mesh.key], fields["mesh"] = mesh, mesh.key
                parts[nodes[row]] = Part.model_validate(fields | box_fields(box))
        roots = self._trees(decoded, parts)
        return [
            Shape(backend=BACKEND, parts=root, weights=self.checksum, code=code)
            for root, code in zip(roots, codes.double().round(decimals=5).tolist(), strict=True)
        ]

    def _label(self, label: int) -> str:
        return self.names[label].rpartition("/")[2]

    def _trees(self, decoded: Decoded, parts: dict[int, Part]) -> list[Part]:
        """Gather leaves under their parents, with the predicted edges. Helper nodes give way to their children."""
        parents, label = decoded.parent.tolist(), decoded.label.tolist()
        children: list[list[int]] = [[] for _ in parents]
        edges: list[list[list[int]]] = [[] for _ in parents]
        for edge in decoded.edges.tolist():
            edges[parents[edge[0]]].append(edge)
        for node in reversed(range(len(parents))):
            parent, own = parents[node], children[node]
            if node not in parts and parent >= 0 and label[node] == label[parent]:
                children[parent][:0] = own
                edges[parent] += edges[node]
                continue
            if node not in parts:
                found = tuple(
                    PartEdge(kind=kind, between=(own.index(a), own.index(b)))
                    for a, b, *holds in edges[node]
                    for kind, true in zip(EDGE_KINDS, holds, strict=True)
                    if true and a in own and b in own
                )
                parts[node] = parent_part(self._label(label[node]), [parts[child] for child in own]).model_copy(
                    update={"edges": found}
                )
            if parent >= 0:
                children[parent].insert(0, node)
        return [parts[node] for node, parent in enumerate(parents) if parent < 0]

    def furnish(
        self,
        scene: Scene,
        rng: np.random.Generator,
        context: Mapping[str, Tensor] | None = None,
        codes: Mapping[str, Tensor] | None = None,
    ) -> Scene:
        """Shape every piece that has no shape. Equal pieces share one, and so the chairs at a table match.

        By a piece's id, `context` steers the prior and `codes` replaces it. Furniture that the networks never learned
        is procedural, with a note.
        """
        palette = palette_for(scene, rng)
        orders = {
            p.id: order for i, p in enumerate(scene.objects) if p.shape is None and (order := self.order(scene, i))
        }
        firsts: dict[Order, str] = {}
        for name, order in orders.items():
            # Seats come in sets, even where a method drew them at somewhat different sizes.
            tolerance = 0.5 if order.category in KNOWN and KNOWN[order.category].tucks_under else 0.04
            orders[name] = next((other for other in firsts if other.is_like(order, tolerance)), order)
            firsts.setdefault(orders[name], name)
        meshes = dict(scene.meshes) if any(piece.shape for piece in scene.objects) else {}
        if firsts:
            blank = self.objects.category.weight.new_zeros(self.objects.config.geometry_width)
            drawn = self.draw(
                list(firsts), rng, torch.stack([(context or {}).get(name, blank) for name in firsts.values()])
            )
            drawn = torch.stack(
                [(codes or {}).get(name, code) for name, code in zip(firsts.values(), drawn, strict=True)]
            )
            shapes = dict(zip(firsts, self.build(list(firsts), drawn, palette, meshes), strict=True))
            scene = with_new_shapes(scene, {name: shapes[order] for name, order in orders.items()}, meshes)
        if unknown := sorted({piece.category for piece in scene.objects if piece.shape is None}):
            note = f"the parts weights have not learned {', '.join(unknown)}, so those shapes are procedural"
            scene = build_furniture(scene.changed(notes=(*scene.notes, note)), rng)
        return scene

    def _tree(self, scene: Scene, index: int) -> ObjectTree | None:
        """None if the piece has no shape that the networks know."""
        shape, order = scene.objects[index].shape, self.order(scene, index)
        if shape is None or order is None or not self.objects.vocabulary.covers(order.category, shape.parts):
            return None
        return self.objects.tree(order.category, shape.parts, scene.meshes)

    def code_of(self, scene: Scene, index: int) -> Tensor | None:
        """The code that a piece's shape was made from, or else its encoding."""
        shape = scene.objects[index].shape
        if shape and shape.weights == self.checksum and len(shape.code) == self.objects.code:
            return torch.tensor(shape.code, device=self.objects.device)
        tree = self._tree(scene, index)
        return None if tree is None else self.objects.encode(ObjectBatch.of([tree], self.objects.device))[0][0]

    def reconstruct(self, scenes: Sequence[Scene]) -> list[Scene]:
        """Every known shape through the encoder and the decoder. With `polish`, its code is fitted in between."""
        trees = {
            (k, p.id): tree for k, s in enumerate(scenes) for i, p in enumerate(s.objects) if (tree := self._tree(s, i))
        }
        codes: list[dict[str, Tensor]] = [{} for _ in scenes]
        for start in range(0, len(trees), _BATCH):
            some = list(trees)[start : start + _BATCH]
            batch = ObjectBatch.of([trees[key] for key in some], self.objects.device)
            found = self.objects.fitted(batch) if self.polish else self.objects.encode(batch)[0]
            for (k, name), code in zip(some, found, strict=True):
                codes[k][name] = code
        done = []
        for scene, own in zip(scenes, codes, strict=True):
            meshes, rng = dict(scene.meshes), np.random.default_rng(0)
            orders = [order for i, p in enumerate(scene.objects) if p.id in own and (order := self.order(scene, i))]
            shapes = self.build(orders, torch.stack(list(own.values())), palette_for(scene, rng), meshes) if own else []
            notes = [
                f"{p.id} is unchanged: it has no shape that the weights know" for p in scene.objects if p.id not in own
            ]
            done.append(with_new_shapes(scene.changed(notes=tuple(notes)), dict(zip(own, shapes, strict=True)), meshes))
        return done


def with_new_shapes(scene: Scene, shapes: Mapping[str, Shape], meshes: Mapping[str, Mesh]) -> Scene:
    pieces = (
        piece.model_copy(update={"shape": shapes[piece.id]}) if piece.id in shapes else piece for piece in scene.objects
    )
    return scene.changed(objects=tuple(pieces)).with_meshes(meshes)
