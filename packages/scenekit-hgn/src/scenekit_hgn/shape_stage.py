"""The object networks inside a room model: trained first, then fine-tuned while the room's decoder steers them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor, nn

from scenekit.errors import SceneKitError
from scenekit.furniture.samples import read_builtin_furniture
from scenekit.methods import run_folder
from scenekit.pairing import ShapeLibrary, stand_in
from scenekit.runs import WEIGHTS, read_run
from scenekit.scene import Piece, Scene
from scenekit.shape_vocabulary import ShapeVocabulary
from scenekit.sources import load
from scenekit.training.checkpoints import read_tensors
from scenekit_hgn.config import Config, is_builtin_furniture
from scenekit_hgn.parts.objects import ObjectNetworks
from scenekit_hgn.parts.shaping import BACKEND, Shaper
from scenekit_hgn.parts.trees import ObjectTree

_FINE_TUNING_CHANCE, _FINE_TUNING_OBJECTS = 0.15, 16


@dataclass(frozen=True)
class Hint:
    """What the room says of a piece's shape: a context for the prior, or the code itself."""

    context: Tensor | None = None
    code: Tensor | None = None


@lru_cache(maxsize=1)
def _library(source: str) -> ShapeLibrary:
    """The source's shapes, and built-in ones for the categories that it has nothing for."""
    scenes = load(source)
    known = {piece.category for scene in scenes for piece in scene.objects if piece.shape}
    if not known:
        raise SceneKitError(f"{source}: no piece has a part tree; give PartNet, StructureNet or furniture:COUNT")
    spare = () if is_builtin_furniture(source) else read_builtin_furniture("furniture:600")
    return ShapeLibrary([*scenes, *(scene for scene in spare if not stand_in(scene.objects[0].category, known))])


def shape_vocabulary(config: Config) -> ShapeVocabulary | None:
    _library.cache_clear()
    if config.shapes == "none":
        return None
    if config.starts_from_shipped_parts:
        return read_run(run_folder(BACKEND)).vocabulary.shapes
    return ShapeVocabulary.of(scene for scene, _ in _library(config.shapes).shapes)


class ShapeStage(nn.Module):
    def __init__(self, config: Config, vocabulary: ShapeVocabulary) -> None:
        super().__init__()
        self.config, self.objects = config, ObjectNetworks(config.parts, vocabulary)
        self.regresses = config.prior == "normal"
        self.head = nn.Linear(config.width, self.objects.code if self.regresses else config.parts.geometry_width)
        # So that from the first step, pieces get shapes as good as those of the object networks alone.
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)
        self._trees: dict[int, ObjectTree | None] = {}

    def begin(self) -> None:
        if self.config.starts_from_shipped_parts:
            tensors = read_tensors(run_folder(BACKEND) / WEIGHTS)[0]
            self.objects.load_state_dict({name.removeprefix("objects."): tensor for name, tensor in tensors.items()})
        self.objects.geometries.meet(_library(self.config.shapes).shapes)

    def _tree(self, index: int) -> ObjectTree | None:
        if index not in self._trees:
            scene, piece = _library(self.config.shapes).shapes[index]
            root = piece.shape.parts if piece.shape else None
            usable = root is not None and self.objects.vocabulary.covers(piece.category, root)
            self._trees[index] = self.objects.tree(piece.category, root, scene.meshes) if root and usable else None
        return self._trees[index]

    def objects_loss(self, progress: float) -> dict[str, Tensor]:
        """The first stage, on shapes alone. `progress` is through that stage."""
        picks = torch.randperm(len(_library(self.config.shapes).shapes))[: self.config.parts.batch_size].tolist()
        trees = [tree for index in picks if (tree := self._tree(index))]
        return self.objects.loss(trees, 1.0 if self.config.starts_from_shipped_parts else progress)

    def rooms_loss(self, pieces: Sequence[tuple[Scene, Piece]], features: Tensor) -> dict[str, Tensor]:
        """The second stage: a few of a batch's pieces, each paired with a shape. `features` are the decoder's."""
        together = self.config.object_training == "end_to_end"
        if not (together or torch.rand(()) < _FINE_TUNING_CHANCE):
            return {}
        library, paired = _library(self.config.shapes), {}
        for row in torch.randperm(len(pieces))[:_FINE_TUNING_OBJECTS].tolist():
            matches = library.matches(*pieces[row])
            if matches and (tree := self._tree(matches[int(torch.randint(len(matches), ()))])):
                paired[row] = tree
        if not paired:
            return {}
        trees, said = list(paired.values()), self.head(features[list(paired)])
        losses, codes = self.objects.object_loss(trees, frozen=not together, context=None if self.regresses else said)
        if self.regresses:
            losses["object_codes"] = (said - codes).square().mean()
        return losses | (self.objects.part_loss(trees) if together else {})

    def hints(self, features: Tensor) -> list[object]:
        return [Hint(code=said) if self.regresses else Hint(context=said) for said in self.head(features)]

    def shaped(self, scene: Scene, rng: np.random.Generator, hints: dict[str, object], checksum: str) -> Scene:
        known = {name: hint for name, hint in hints.items() if isinstance(hint, Hint)}
        context = {name: hint.context for name, hint in known.items() if hint.context is not None}
        codes = {name: hint.code for name, hint in known.items() if hint.code is not None}
        return Shaper(self.objects, checksum).furnish(scene, rng, context, codes)
