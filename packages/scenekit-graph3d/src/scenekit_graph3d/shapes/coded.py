"""What both back ends share: a shape is one code, and a bank of training shapes' codes serves bare boxes."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import ClassVar, TypeVar, get_args

import numpy as np
import torch
from jaxtyping import Float, Int
from pydantic import Field
from torch import Tensor

from scenekit.errors import SceneKitError
from scenekit.furniture.catalogue import free_hand
from scenekit.furniture.palettes import Material, palette_for
from scenekit.geometry.fields import Solid
from scenekit.geometry.meshes import Mesh, cuboid
from scenekit.pairing import stand_in
from scenekit.part_trees import single_part, unit_mesh
from scenekit.scene import Piece, Scene, Shape
from scenekit.training import Settings, ShapeNetwork
from scenekit.training.network import Example
from scenekit.vocabulary import Vocabulary

MATERIALS = get_args(Material)
_SHORTLIST = 5


class CodeSettings(Settings):
    code: int = Field(default=64, ge=2, le=1024)
    exemplars: int = Field(default=24, ge=1, le=10_000)
    """How many training shapes' codes are kept for each category."""
    width: int = Field(default=128, ge=4, le=2048)
    points: int = Field(default=1024, ge=16, le=65536)
    """Of each shape, in a step."""


Config = TypeVar("Config", bound=CodeSettings)
Codes = Float[Tensor, "shapes code"]


class CodedShapes(ShapeNetwork[Config, Example]):
    """Shapes are stretched to fill the cube ±1, and stretched back to their boxes."""

    name: ClassVar[str]
    bank: Tensor
    sizes: Tensor
    materials: Tensor

    def __init__(self, config: Config, vocabulary: Vocabulary) -> None:
        super().__init__(config, vocabulary)
        slots = len(vocabulary.categories) * config.exemplars
        self.register_buffer("sizes", torch.zeros(slots, 3))
        self.register_buffer("materials", torch.zeros(slots, dtype=torch.uint8))
        self.slots: dict[tuple[str, str], int] = {}
        """While training: the place in the bank of each shape that has one, by its scene's id and its own."""

    @abstractmethod
    def encode(self, solids: Sequence[Solid], category: Int[Tensor, " shapes"], fit: bool) -> Codes:
        """With `fit`, a code may be optimised for its shape."""

    @abstractmethod
    def decode(self, codes: Codes) -> list[Mesh | None]: ...

    def check(self, scene: Scene) -> None:
        if not any(piece.shape for piece in scene.objects):
            raise SceneKitError("no piece has a shape")

    def survey(self, scenes: Sequence[Scene]) -> None:
        taken = Counter[int]()
        for scene, piece in [(each, piece) for each in scenes for piece in each.objects]:
            category = self.vocabulary.category_index[piece.category]
            if piece.shape and taken[category] < self.config.exemplars:
                slot = self.slots[scene.id, piece.id] = category * self.config.exemplars + taken[category]
                taken[category] += 1
                areas = Counter[str | None]()
                for leaf in piece.shape.parts.leaves():
                    areas[leaf.material] += np.prod(sorted(leaf.size)[1:])
                main = areas.most_common(1)[0][0]
                self.sizes[slot] = torch.tensor(piece.size)
                self.materials[slot] = MATERIALS.index(main if main in MATERIALS else "soft")

    def similar(self, category: str, size: Sequence[float]) -> Int[np.ndarray, " slots"]:
        """The bank's shapes of this kind that are nearest in size; none if it has no such kind."""
        if (name := stand_in(category, self.vocabulary.categories)) is None:
            return np.zeros(0, dtype=int)
        slots = self.vocabulary.category_index[name] * self.config.exemplars + np.arange(self.config.exemplars)
        sizes = self.sizes.cpu().numpy()[slots]
        slots, sizes = slots[sizes[:, 0] > 0], sizes[sizes[:, 0] > 0]
        return slots[np.argsort(np.abs(np.log(sizes / size)).sum(axis=1), stable=True)[:_SHORTLIST]]

    def code_of(self, scene: Scene, piece: Piece, rng: np.random.Generator) -> np.ndarray | None:
        """A piece's own code; for a bare box, that of a similar shape; None for a kind that is not known."""
        if not len(slots := self.similar(piece.category, piece.size)):
            return None
        if piece.shape is None:
            return self.bank[rng.choice(slots)].detach().cpu().numpy()
        if piece.shape.weights == self.checksum[:16] and len(piece.shape.code) == self.config.code:
            return np.array(piece.shape.code, dtype=np.float32)
        return self._encoded(scene, [piece], fit=False)[0].cpu().numpy()

    def varied(self, slot: int, category: str, rng: np.random.Generator) -> Tensor:
        """A new code in the neighbourhood of one in the bank."""
        own = self.bank[slot]
        kin = self.bank[self.similar(category, self.sizes[slot].tolist())]
        return own.lerp(kin[(kin - own).norm(dim=1).argsort()[:2][-1]], rng.uniform(0, 0.25))

    def shaped(self, scene: Scene, rng: np.random.Generator, hints: Mapping[str, object]) -> Scene:
        """A hint is a code. Pieces of one category and size share a shape."""
        palette, chosen = palette_for(scene, rng), {}
        for piece in scene.objects:
            key = piece.category, piece.size
            if piece.shape is None and key not in chosen and len(slots := self.similar(*key)):
                hint, slot = hints.get(piece.id), int(rng.choice(slots))
                code = self.varied(slot, piece.category, rng) if hint is None else self.bank.new_tensor(hint)
                chosen[key] = code, palette[MATERIALS[self.materials[slot]]], MATERIALS[self.materials[slot]]
        decoded = self.decode(torch.stack([code for code, *_ in chosen.values()])) if chosen else []
        solids = dict(zip(chosen, decoded, strict=True))
        meshes, pieces = dict(scene.meshes) if any(p.shape for p in scene.objects) else {}, list(scene.objects)
        for index, piece in enumerate(pieces):
            if piece.shape is None:
                key = piece.category, piece.size
                own, color, material = chosen.get(key) or (None, palette["soft"], "soft")
                mesh = solids.get(key)
                if mesh and free_hand(scene, index) < 0:
                    mesh = Mesh(mesh.vertices * (-1, 1, 1), mesh.faces[:, ::-1])
                pieces[index] = self._with_shape(piece, mesh, own, meshes, color=color, material=material)
        return scene.changed(objects=tuple(pieces)).with_meshes(meshes)

    def reconstruct_shapes(self, scenes: Sequence[Scene], refine: bool) -> list[Scene]:
        done = []
        for scene in scenes:
            known = [p for p in scene.objects if p.shape and len(self.similar(p.category, p.size))]
            if not known:
                raise SceneKitError(f"{scene.id}: no piece has a shape of a category that these weights know")
            codes, meshes = self._encoded(scene, known, refine), dict(scene.meshes)
            new = {
                piece.id: self._with_shape(piece, mesh, code, meshes)
                for piece, code, mesh in zip(known, codes, self.decode(codes), strict=True)
            }
            done.append(scene.changed(objects=tuple(new.get(p.id, p) for p in scene.objects)).with_meshes(meshes))
        return done

    def _encoded(self, scene: Scene, pieces: Sequence[Piece], fit: bool) -> Codes:
        category = [self.similar(p.category, p.size)[0] // self.config.exemplars for p in pieces]
        solids = [Solid(unit_mesh(scene, piece)) for piece in pieces]
        return self.encode(solids, torch.tensor(category, device=self.device), fit).detach()

    def _with_shape(
        self, piece: Piece, mesh: Mesh | None, code: Tensor | None, meshes: dict[str, Mesh], **looks: str
    ) -> Piece:
        parts = single_part(piece.category, mesh or cuboid(piece.size), piece.size, meshes, **looks)
        values = () if code is None else tuple(round(value, 4) for value in code.tolist())
        shape = Shape(backend=self.name, parts=parts, code=values, weights=self.checksum[:16] or None)
        return piece.model_copy(update={"shape": shape})
