"""The shape back end that a run holds, and its codes as the graph model sees them."""

from pathlib import Path

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor, nn

from scenekit.errors import SceneKitError
from scenekit.methods import load_method
from scenekit.registry import plugins
from scenekit.scene import Scene
from scenekit.validation import validated
from scenekit.vocabulary import Vocabulary
from scenekit_graph3d.config import ShapeRun
from scenekit_graph3d.shapes.coded import CodedShapes


def shape_run(source: str) -> tuple[ShapeRun, CodedShapes]:
    method = load_method(source if source in plugins().shapes.specs else Path(source))
    if not isinstance(method.network, CodedShapes):
        raise SceneKitError(f"--shapes {source}: graph3d needs atlasnet, deepsdf, a run of one of them, or none")
    run = method.run
    about = {
        "backend": run.method,
        "config": run.config,
        "vocabulary": run.vocabulary,
        "checksum": method.network.checksum,
    }
    return validated(ShapeRun, about, source), method.network


class ShapeSpace(nn.Module):
    """Frozen. Codes are standardised by their class's mean in the bank, and by one spread."""

    def __init__(self, run: ShapeRun, vocabulary: Vocabulary) -> None:
        super().__init__()
        kind = plugins().network(run.backend)
        self.network: CodedShapes = kind(validated(kind.config_type, run.config, "shape_run"), run.vocabulary)
        self.network.checksum, self.width, self.kinds = run.checksum, self.network.config.code, vocabulary.categories
        self.requires_grad_(False)
        self._means: Tensor | None = None

    def train(self, mode: bool = True) -> "ShapeSpace":
        return super().train(False)

    def means(self) -> Float[Tensor, "classes code"]:
        """NaN for a class that the back end does not know."""
        if self._means is None:
            slots = [self.network.similar(name, kind.size) for name, kind in self.kinds.items()]
            self._means = torch.stack([self.network.bank[each].mean(0) for each in slots])
        return self._means

    def spread(self) -> Tensor:
        return self.network.bank[self.network.sizes[:, 0] > 0].std(dim=0, correction=0).mean().clamp(min=1e-3)

    def codes_of(self, scene: Scene, rng: np.random.Generator) -> Float[np.ndarray, "pieces code"]:
        """NaN for a piece that has none. Equal pieces share one."""
        found: dict[object, np.ndarray | None] = {}
        for piece in scene.objects:
            if (key := (piece.category, piece.size)) not in found:
                with torch.no_grad():
                    found[key] = self.network.code_of(scene, piece, rng)
        codes = (found[piece.category, piece.size] for piece in scene.objects)
        return np.array([np.full(self.width, np.nan) if code is None else code for code in codes], dtype=np.float32)

    def standardised(self, codes: Tensor, category: Tensor) -> Tensor:
        return (codes - self.means()[category]) / self.spread()

    def hints(self, standard: Tensor, category: Tensor, sizes: Tensor, snap: bool) -> list[object]:
        """With `snap`, a code is drawn most of the way to the nearest training shape of similar size.

        A regressed code is an average, and the average of two kinds of chair is no chair.
        """
        codes, names = (standard * self.spread() + self.means()[category]).cpu().numpy(), list(self.kinds)
        bank, hints = self.network.bank.cpu().numpy(), list[object]()
        for code, kind, size in zip(codes, category.tolist(), sizes.tolist(), strict=True):
            if snap and np.isfinite(code).all():
                near = bank[self.network.similar(names[kind], size)]
                code = 0.2 * code + 0.8 * near[np.linalg.norm(near - code, axis=1).argmin()]
            hints.append(code if np.isfinite(code).all() else None)
        return hints
