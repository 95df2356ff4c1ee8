"""SceneHGN's applications (sections 6.2 and 6.3), over the room VAE."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from scenekit.errors import SceneKitError
from scenekit.geometry import boxes as bx
from scenekit.geometry.shell import Shell
from scenekit.layout import Edits, Layout, Request
from scenekit.nn import Sampler
from scenekit.nn.placing import NEVER, Floors, fitting, padded
from scenekit.room import Room
from scenekit.scene import Scene, pieces_from
from scenekit_hgn.batches import Forest
from scenekit_hgn.editing import edited_boxes
from scenekit_hgn.interpolation import blended
from scenekit_hgn.labeller import quarter_turned
from scenekit_hgn.network import RoomVAE
from scenekit_hgn.parts.editing import edited_shapes
from scenekit_hgn.parts.shaping import Shaper
from scenekit_hgn.piece_codes import Lineage
from scenekit_hgn.sequential import SequentialDecoder, Unrolled
from scenekit_hgn.shape_stage import Hint
from scenekit_hgn.slots import SlotDecoder
from scenekit_hgn.trees import Tree, tree_of

if TYPE_CHECKING:
    from scenekit.refinement import Guard

MOST_ADDED = 8
_COMPLETION_DRAWS = ((4, 0.6, False), (48, 1.0, False), (128, 1.5, False))


@dataclass(frozen=True)
class Encoded:
    trees: Sequence[Tree]
    forest: Forest
    fixtures: Tensor
    floor: Tensor
    latent: Tensor
    """The posterior's mean."""

    @property
    def frames(self) -> np.ndarray:
        return np.array([tree.shell.frame for tree in self.trees])


class SceneHGN(RoomVAE):
    shape_backend = "parts"

    def _encoded(self, trees: Sequence[Tree]) -> Encoded:
        forest = Forest.of(trees, self.device)
        fixtures, floor = self.condition(forest.floors)
        return Encoded(trees, forest, fixtures, floor, self.encoder(forest, floor)[0])

    def _shaper(self) -> Shaper | None:
        return Shaper(self.shapes.objects, self.checksum) if self.shapes else None

    def _shape_codes(self, tree: Tree) -> list[Tensor | None]:
        shaper, ids = self._shaper(), [piece.id for piece in tree.scene.objects]
        return [shaper.code_of(tree.scene, ids.index(piece.id)) if shaper else None for piece in tree.pieces]

    def reconstruct(self, scenes: Sequence[Scene], room_code_only: bool = False) -> list[Layout]:
        seen = self._encoded([self.prepare(scene, None) for scene in scenes])
        forest = seen.forest
        if room_code_only or not self.coder:
            return self.decode(seen.frames, forest.floors, seen.latent, seen.floor, seen.fixtures)
        lineage, present = Lineage.of(forest), forest.present
        codes, _ = self.coder.encode(forest.boxes[present], forest.category[present], lineage)
        category, boxes, _ = self.coder.decode(codes, seen.latent[forest.room], lineage)
        counts = present.sum(1).tolist()
        return [
            replace(
                self.layout(tree.shell.frame, *own),
                ids=[piece.id for piece in tree.pieces],
                hints=[Hint(code=code) for code in self._shape_codes(tree)],
            )
            for tree, *own in zip(seen.trees, category.split(counts), boxes.split(counts), strict=True)
        ]

    def interpolate(
        self, start: Scene, end: Scene, rooms: Sequence[Room], frames: np.ndarray, shares: np.ndarray
    ) -> list[Layout]:
        ends = [tree_of(s, self.vocabulary, self.config, frame=f) for s, f in ((start, frames[0]), (end, frames[-1]))]
        seen, weights = self._encoded(ends), torch.from_numpy(shares).float().to(self.device)[:, None]
        latent = seen.latent[0].lerp(seen.latent[1], weights)
        if not self.coder:
            return self.decode(
                frames, seen.forest.floors, latent, seen.floor[0].lerp(seen.floor[1], weights), seen.fixtures
            )
        extents = latent.new_tensor(
            [(0, 0, 0, *frame[3:5], room.height, 0) for frame, room in zip(frames, rooms, strict=True)]
        )
        pieces, codes = ends[0].pieces + ends[1].pieces, self._shape_codes(ends[0]) + self._shape_codes(ends[1])
        ids, layouts = list[str](), []
        for row, piece in enumerate(pieces):
            name = piece.id + "+" * (row >= len(ends[0].pieces))
            while name in ids:
                name += "+"
            ids.append(name)
        for frame, share, (pairs, category, boxes) in zip(
            frames, shares, blended(self.coder, seen.forest, latent, extents, shares), strict=True
        ):
            both = [(codes[a], codes[b]) for a, b in pairs]
            hints: list[object] = [
                Hint(code=a if b is None else b if a is None else a.lerp(b, float(share))) for a, b in both
            ]
            layouts.append(replace(self.layout(frame, category, boxes), ids=[ids[a] for a, _ in pairs], hints=hints))
        return layouts

    def edit(self, scene: Scene, edits: Edits, rng: np.random.Generator) -> tuple[np.ndarray, Scene]:
        with torch.enable_grad():
            self.requires_grad_(False)
            targets = dict(edits.boxes)
            if edits.parts or edits.shapes:
                if not (shaper := self._shaper()):
                    raise SceneKitError("this run makes no shapes, so it cannot edit them")
                scene, sizes = edited_shapes(shaper, scene, edits, rng)
                for index, piece in enumerate(scene.objects):
                    if piece.id in sizes:
                        box = targets.setdefault(piece.id, scene.boxes[index])
                        box[bx.Z], box[3:6] = bx.bottoms(box) + sizes[piece.id][2] / 2, sizes[piece.id]
            if not targets:
                return scene.boxes, scene
            seen = self._encoded([self.prepare(scene, None)])
            decoder = self.decoder if isinstance(self.decoder, SlotDecoder) else self.coder
            assert decoder is not None
            return edited_boxes(decoder, seen.trees[0], seen.forest, seen.latent, seen.floor, targets), scene

    def label(self, scene: Scene) -> Layout:
        shell = Shell.of(scene.room, self.vocabulary.has_openings)
        floors = Floors.of([shell], [self.vocabulary.type_index(scene.room.type)], self.device)
        # The answer is averaged over all four ways of naming each box's front, so the yaw that was given is no clue.
        boxes = padded([bx.in_frame(shell.frame, scene.boxes)], self.device)
        present, turns = torch.ones_like(boxes[..., 0], dtype=torch.bool), torch.arange(4, device=self.device)
        answers = [self.labeller(floors, quarter_turned(boxes, -turn.expand_as(present)), present) for turn in turns]
        category = torch.stack([each.log_softmax(-1) for each, _ in answers]).sum(0)[0].argmax(dim=1)
        fronts = torch.stack(
            [each.log_softmax(-1).roll(-turn, dims=-1) for turn, (_, each) in enumerate(answers)]
        ).mean(0)[0]
        fronts[:, 0] += 1.5
        names = list(self.vocabulary.categories)
        turned = [
            bx.quarter_turned(box, turn) for box, turn in zip(scene.boxes, fronts.argmax(dim=1).tolist(), strict=True)
        ]
        return Layout(
            [names[index] for index in category.tolist()], np.array(turned), ids=[p.id for p in scene.objects]
        )

    def complete(self, requests: Sequence[Request], guard: "Guard | None") -> list[Layout]:
        """At least one piece is added to each room, and more for as long as the network misses any."""
        scenes = [Scene.model_construct(room=request.room, objects=request.given) for request in requests]
        if not isinstance(self.decoder, SequentialDecoder):
            return [_surplus(layout, scene) for layout, scene in zip(self.reconstruct(scenes), scenes, strict=True)]
        rngs, names = [request.rng for request in requests], list(self.vocabulary.categories)
        rooms, frames = np.arange(len(scenes)), np.zeros((len(scenes), 7))
        for turn in range(MOST_ADDED):
            seen = self._encoded([self.prepare(scenes[room], None).lacking() for room in rooms])
            frames[rooms] = seen.frames
            unrolled = Unrolled(self.decoder, seen.forest, seen.latent, seen.floor, seen.fixtures)
            state, logits = unrolled.missing_category(torch.arange(len(rooms), device=self.device))
            logits[:, -1] += 1.0 if turn else NEVER
            category = Sampler([rngs[room] for room in rooms], temperature=0.5 if turn else 0.2).option(
                "category", logits
            )
            rows = (category < len(names)).nonzero()[:, 0]
            if not len(rooms := rooms[rows.cpu().numpy()]):
                break
            steps, _ = unrolled.steps(rows, seen.forest.present.sum(1)[rows], state[rows], category[rows])
            placed = fitting(self.decoder.placement, steps, rooms, rngs, guard, frames, _COMPLETION_DRAWS)
            for room, index, box in zip(
                rooms, category[rows].tolist(), bx.from_frame(frames[rooms], placed.boxes.cpu().numpy()), strict=True
            ):
                added = pieces_from([names[index]], box[None], (piece.id for piece in scenes[room].objects))
                scenes[room] = scenes[room].changed(objects=scenes[room].objects + added)
        return [
            Layout([piece.category for piece in scene.objects[len(request.given) :]], scene.boxes[len(request.given) :])
            for scene, request in zip(scenes, requests, strict=True)
        ]


def _surplus(layout: Layout, scene: Scene) -> Layout:
    """What a decoded room has beyond the given pieces: of each category, those farthest from the given ones."""
    given, boxes, new = Counter(piece.category for piece in scene.objects), scene.boxes, []
    for name in dict.fromkeys(layout.categories):
        own = boxes[[piece.category == name for piece in scene.objects]]
        rows = [index for index, category in enumerate(layout.categories) if category == name]
        new += sorted(rows, key=lambda row: bx.point_distances(own, layout.boxes[row, :2]).min(initial=0))[
            given[name] :
        ]
    return layout.only(new)
