"""Graph-to-3D (Dhamo et al. 2021): its losses, generation and manipulation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from scenekit.errors import SceneKitError
from scenekit.nn import kl_from_unit_normal
from scenekit.nn.box_codes import FittedGaussian
from scenekit.nn.graphs import Graphs
from scenekit.nn.placing import padded
from scenekit.scene import Scene
from scenekit.structure.anchors import anchoring
from scenekit.training.graph_batches import Asked, GraphBatch, GraphExample, graph_batch
from scenekit.training.graph_network import GraphNetwork
from scenekit.vocabulary import Vocabulary
from scenekit_graph3d.config import PRESETS, Config
from scenekit_graph3d.discriminators import Discriminator, triplet_inputs
from scenekit_graph3d.edits import ADDITION, DREAM, UNCHANGED, Edited, edited
from scenekit_graph3d.placing import Placing
from scenekit_graph3d.rule_losses import shortfall
from scenekit_graph3d.shape_space import ShapeSpace, shape_run
from scenekit_graph3d.vae import Decoded, Encoder, LayoutDecoder, Manipulator, ShapeDecoder

if TYPE_CHECKING:
    from scenekit.refinement import Guard

_KL_WHEN_PLACING = 30
"""Where pieces are placed in turn, that gives the variety, and latents that told much would not match their prior."""
_URGENCY = 5
"""How many more times an edited relation counts in the loss."""


@dataclass(frozen=True)
class Example:
    graph: GraphExample
    codes: np.ndarray
    anchors: np.ndarray
    late: np.ndarray
    """Pieces that come last, out of their turn, as they do when they are added to a finished room."""


class GraphTo3D(GraphNetwork[Config, Example]):
    config_type, presets = Config, PRESETS

    def __init__(self, config: Config, vocabulary: Vocabulary) -> None:
        super().__init__(config, vocabulary, config.by_class)
        sizes, places = (self.classes, self.predicates), config.placing and vocabulary.has_walls
        self.space = ShapeSpace(config.shape_run, vocabulary) if config.shape_run else None
        self.shape_backend = config.shape_run.backend if config.shape_run else None
        code = self.space.width if self.space and config.shape_branch else 0
        self.own_latent = config.latent // 2 if code and not config.shared else config.latent
        self.encoder, self.prior = Encoder(config, *sizes, code), FittedGaussian(config.latent)
        self.manipulator = Manipulator(config, *sizes) if config.manipulator else None
        self.layout_decoder = LayoutDecoder(config, *sizes, self.own_latent, bool(config.feedback) and not places)
        self.shape_decoder = ShapeDecoder(config, *sizes, self.own_latent, code) if code else None
        self.placing = Placing(config, vocabulary, self.predicates) if places else None
        self.box_discriminator = self.shape_discriminator = None
        if config.adversarial_weight:
            self.box_discriminator = Discriminator(2 * self.classes + self.predicates + 12, config.hidden)
            self.shape_discriminator = Discriminator(code, config.hidden, self.classes) if code else None

    @classmethod
    def settled(cls, config: Config) -> Config:
        return config.model_copy(update={"shape_run": None if config.shapes == "none" else shape_run(config.shapes)[0]})

    @classmethod
    def vocabulary_of(cls, scenes: Sequence[Scene], config: Config) -> Vocabulary:
        return Vocabulary.of(scenes).model_copy(
            update={"shapes": config.shape_run and config.shape_run.vocabulary.shapes}
        )

    def begin(self) -> None:
        if self.space:
            run, network = shape_run(self.config.shapes)
            if run.checksum != self.space.network.checksum:
                raise SceneKitError(f"the shapes' weights, {self.config.shapes}, have changed since this run began")
            self.space.network.load_state_dict(network.state_dict())

    def prepare(self, scene: Scene, rng: np.random.Generator | None) -> Example:
        count, varied = len(scene.objects), rng is not None
        rng = rng or np.random.default_rng(0)
        category, late = (
            np.array([self.vocabulary.category_index[p.category] for p in scene.objects]),
            np.zeros(count, bool),
        )
        if self.placing and varied and rng.random() < 0.25:
            late[rng.choice(count, rng.integers(1, 3))] = True
        order = np.lexsort((rng.random(count), category, late))
        scene = scene.changed(objects=tuple(scene.objects[k] for k in order))
        graph, anchors = GraphExample.of(scene, self.vocabulary), np.zeros((count, 0), dtype=int)
        if self.placing and graph.shell:
            walls = graph.shell.boxes[: len(graph.shell.corners)]
            anchors = anchoring(graph.boxes, graph.category, self.placing.traits[graph.category], walls)
        codes = self.space.codes_of(scene, rng) if self.space and self.shape_decoder else np.zeros((count, 0))
        return Example(graph, codes, anchors, late[order])

    def loss(self, examples: Sequence[Example], progress: float) -> dict[str, Tensor]:
        config, device = self.config, self.device
        batch = graph_batch([example.graph for example in examples], self.vocabulary, config.vary, device)
        category, boxes = batch.graphs.category, batch.boxes
        codes, late = (padded([getattr(e, name) for e in examples], device)[batch.slots] for name in ("codes", "late"))
        codes = self.space.standardised(codes, category) if self.space and self.shape_decoder else codes
        free = ~torch.from_numpy(self.vocabulary.trait_table()["structural"].copy()).to(device)[category]
        dreams = 0.3 * bool(config.rule_weight)
        odds = (0.88, 0, 0.06, dreams / 5) if self.placing else (1 / 3 + dreams / 2, 1 / 3, 1 / 3, dreams)
        edit = edited(batch.graphs, odds, free, late)

        mean, log_variance = self.encoder(edit.before, *self.code.encoded(boxes, category), codes.nan_to_num())
        dreamt, encoded = edit.kind == DREAM, edit.before.present
        self.prior.follow(mean[encoded])
        latents = mean + (log_variance / 2).exp() * torch.randn_like(mean)
        latents = self._new_latents(
            edit.after, latents * encoded[:, None], edit.changed, dreamt, torch.randn_like(mean)
        )
        seen = self.placing.walls(batch.floors) if self.placing else None
        known = ~edit.changed & ~dreamt & (edit.kind != UNCHANGED) & bool(config.feedback)
        own, new = latents[:, : self.own_latent], edit.after.new_since(edit.before)
        decoded = self.layout_decoder(edit.after, own, self.code, boxes, known, new, seen and seen[1])

        # The paper leaves changed nodes to the discriminators. With none, they are held loosely to where they were.
        kept = (~edit.changed & ~dreamt & ~known).float()
        weights = kept + 0.3 * edit.changed * (not config.adversarial_weight)
        losses = self.code.losses(decoded.values, decoded.angles, boxes, category, weights)
        if config.by_class:
            losses = {"box": 3 * losses["box"], "angle": 0.3 * losses["angle"]}
        kl = kl_from_unit_normal(mean, log_variance)[encoded].sum() / encoded.sum().clamp(min=1)
        losses["kl"] = config.kl_weight * (_KL_WHEN_PLACING if self.placing else 1) * kl
        new_codes = self.shape_decoder(edit.after, latents[:, -self.own_latent :]) if self.shape_decoder else None
        if new_codes is not None:
            share = (~edit.changed & ~dreamt) * codes[:, 0].isfinite()
            losses["shape"] = (new_codes - codes.nan_to_num()).abs().mean(1) @ (share / share.sum().clamp(min=1))
        if config.rule_weight:
            links = edit.after.links
            open_links = torch.cat([links[~known[links[:, ::2]].all(1)], links[new].repeat(_URGENCY, 1)])
            losses["rules"] = config.rule_weight * shortfall(open_links, decoded.boxes) / max(len(open_links), 1)
        if self.placing and seen:
            anchors = padded([example.anchors for example in examples], device)
            taught = (edit.kind == UNCHANGED) | ((edit.kind == ADDITION) & late)
            losses |= self.placing.loss(batch, anchors, seen, decoded, taught)
        return losses | self._adversarial(batch, edit, decoded, codes, new_codes)

    def _adversarial(
        self, batch: GraphBatch, edit: Edited, decoded: Decoded, codes: Tensor, new_codes: Tensor | None
    ) -> dict[str, Tensor]:
        """Real triplets are those of the graph before the edit, since the edited one is false of the real boxes."""
        losses, category, weight = dict[str, Tensor](), batch.graphs.category, self.config.adversarial_weight
        if self.box_discriminator:
            values, links = self.code.encoded(batch.boxes, category)[0], edit.after.links
            mixed = torch.where(edit.changed[:, None], decoded.values, values)
            real = triplet_inputs(batch.graphs.links, category, values, self.classes, self.predicates)
            fake = triplet_inputs(
                links[edit.changed[links[:, ::2]].any(1)], category, mixed, self.classes, self.predicates
            )
            own, fooling = self.box_discriminator.losses(real, fake)
            losses |= {"box_discriminator": own, "box_adversarial": weight * fooling}
        if self.shape_discriminator and new_codes is not None:
            has_code = codes[:, 0].isfinite()
            new = has_code & edit.changed
            own, fooling = self.shape_discriminator.losses(
                codes[has_code], new_codes[new], (category[has_code], category[new])
            )
            losses |= {"shape_discriminator": own, "shape_adversarial": weight * fooling}
        return losses

    def score(self, losses: Mapping[str, float]) -> float:
        """Where the rules are a loss and nothing is placed, they are what counts; a discriminator's loss never does."""
        if "rules" in losses and not self.placing:
            return losses["rules"] + 0.1 * losses["box"]
        return sum(value for name, value in losses.items() if not name.endswith(("discriminator", "adversarial")))

    def _new_latents(self, graphs: Graphs, latents: Tensor, changed: Tensor, fresh: Tensor, noise: Tensor) -> Tensor:
        """`fresh` nodes are drawn from the prior, as are `changed` ones where there is no manipulator."""
        drawn = self.prior(noise) if self.config.prior == "fitted" else noise
        if self.manipulator and changed.any():
            latents = self.manipulator(graphs, latents, noise, changed)
        elif not self.manipulator:
            fresh = fresh | changed
        return torch.where(fresh[:, None], drawn, latents)

    def answer(self, asked: Asked, guard: "Guard | None") -> tuple[Tensor, Sequence[object] | None]:
        graphs, category, had = asked.graphs, asked.graphs.category, asked.before.present
        latents = asked.boxes.new_zeros(len(category), self.config.latent)
        if had.any():
            codes = self._old_codes(asked) if self.shape_decoder else None
            latents = self.encoder(asked.before, *self.code.encoded(asked.boxes, category), codes)[0] * had[:, None]
        edits = torch.tensor([request.before is not None for request in asked.requests], device=self.device)[
            graphs.room
        ]
        noise = asked.noise(self.config.latent)
        latents = self._new_latents(graphs, latents, edits & ~asked.given, ~edits & ~asked.given, noise)
        seen = self.placing.walls(asked.floors) if self.placing else None
        own = latents[:, : self.own_latent]
        decoded = self.layout_decoder(
            graphs, own, self.code, asked.boxes, asked.given, graphs.new_since(asked.before), seen and seen[1]
        )
        boxes = self.placing.place(asked, seen, decoded, guard) if self.placing and seen else decoded.boxes
        if not (self.space and self.shape_decoder):
            return boxes, None
        codes = self.shape_decoder(graphs, latents[:, -self.own_latent :])
        return boxes, self.space.hints(codes, category, boxes[:, 3:6], snap=self.config.by_class)

    def _old_codes(self, asked: Asked) -> Tensor:
        """The codes that the pieces were decoded from, if by this back end; else their class's mean."""
        assert self.space
        rows = []
        for request, ids in zip(asked.requests, asked.ids, strict=True):
            pieces = request.before.objects if request.before else request.given
            own = {
                p.id: p.shape.code for p in pieces if p.shape and p.shape.weights == self.space.network.checksum[:16]
            }
            rows += [
                own[name] if len(own.get(name, ())) == self.space.width else (np.nan,) * self.space.width
                for name in ids
            ]
        return self.space.standardised(asked.boxes.new_tensor(rows), asked.graphs.category).nan_to_num()

    def shaped(self, scene: Scene, rng: np.random.Generator, hints: Mapping[str, object]) -> Scene:
        return self.space.network.shaped(scene, rng, hints) if self.space else super().shaped(scene, rng, hints)
