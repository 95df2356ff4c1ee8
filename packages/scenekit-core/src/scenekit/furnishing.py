"""The loop round a method: draw, refine, draw again where that fails, and keep the best."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from scenekit.errors import SceneKitError, quoted, suggestion
from scenekit.geometry import boxes as bx
from scenekit.layout import Layout, Request, seeded
from scenekit.methods import Method
from scenekit.refinement.guard import Guard
from scenekit.refinement.habits import out_of_place
from scenekit.refinement.mending import Mended, mend
from scenekit.refinement.scenes import applied
from scenekit.refinement.space import Space, faults
from scenekit.room import normalised_name
from scenekit.scene import Origin, Piece, Scene, pieces_from
from scenekit.traits import Traits, trait_table
from scenekit.vocabulary import UNTYPED, Vocabulary, traits_of

DRAWS = 4
"""How often a room is drawn before refinement's drops are accepted."""
DRAWS_FOR_ESSENTIALS = 12
"""How often while it still lacks what its type is for, as a bedroom lacks a bed."""

Hints = Mapping[str, object]


def typed(scene: Scene, vocabulary: Vocabulary, room_type: str | None = None, where: str = "") -> Scene:
    """The scene with a room type that the weights know. Where none is given, the likeliest, with a note."""
    name, notes = normalised_name(room_type) if room_type else scene.room.type, scene.notes
    if name is None:
        name = UNTYPED if UNTYPED in vocabulary.room_types else vocabulary.likeliest_type(scene)
        if len(vocabulary.room_types) > 1:
            notes += (f"no room type was given, so it is taken as a {name}; choose with --room-type",)
    if name not in vocabulary.room_types:
        place = "--room-type: " if room_type else f"{where}room.type: "
        raise SceneKitError(f"{place}unknown room type {quoted(name)}; {suggestion(name, vocabulary.room_types)}")
    return scene.changed(room=scene.room.model_copy(update={"type": name}), notes=notes)


def with_layout(plan: Scene, layout: Layout, origin: Origin) -> tuple[Scene, Hints]:
    """The plan with the layout's pieces added, and the method's hints by their ids."""
    pieces = pieces_from(layout.categories, layout.boxes, taken=(piece.id for piece in plan.objects))
    if layout.ids:
        pieces = tuple(piece.model_copy(update={"id": name}) for piece, name in zip(pieces, layout.ids, strict=True))
    hints = dict(zip((piece.id for piece in pieces), layout.hints or (), strict=False))
    return plan.changed(objects=plan.objects + pieces, origin=origin), hints


@dataclass(frozen=True)
class _Draw:
    layout: Layout
    """The pieces that were drawn, without the plan's own."""
    mended: Mended | None
    score: float
    sound: bool
    """Nothing had to be dropped, and all can be reached."""
    lacks: list[str]
    """Essential roles that it does not fill."""


@dataclass(frozen=True)
class Furnisher:
    """A plan's own pieces never move. With `completing`, the method is shown them, and adds what they lack."""

    method: Method
    seed: int
    refine: bool
    best_of: int = 1
    completing: bool = False

    def furnish(self, jobs: Sequence[tuple[int, Scene]]) -> Iterator[tuple[Scene, Hints]]:
        """Each job is a room's index, which seeds it, and its plan."""
        vocabulary, plans = self.method.vocabulary, [plan for _, plan in jobs]
        traits = traits_of(plans) | vocabulary.traits
        rooms = {id(plan.room): plan.room for plan in plans} if self.refine or self.best_of > 1 else {}
        spaces = {key: Space.of(room) for key, room in rooms.items()}
        best: dict[int, _Draw] = {}
        pending, attempt = list(range(len(jobs))), 0
        while pending:
            guard = None
            if self.refine:
                kept = [(plans[k].boxes, trait_table(traits[p.category] for p in plans[k].objects)) for k in pending]
                guard = Guard([spaces[id(plans[k].room)] for k in pending], vocabulary.trait_table(), kept)
            requests = [
                Request(plans[k].room, seeded(self.seed, jobs[k][0], attempt), self._given(plans[k])) for k in pending
            ]
            with self.method.using("complete" if self.completing else None) as network:
                layouts = (network.complete if self.completing else network.sample)(requests, guard)
            for k, layout in zip(pending, layouts, strict=True):
                layout = layout if self.completing else _beside_kept(plans[k], layout, traits)
                draw = self._judged(plans[k], spaces.get(id(plans[k].room)), layout, traits)
                best[k] = max(best.get(k, draw), draw, key=lambda each: each.score)
            attempt += 1
            pending = [k for k in pending if attempt < self._draws_for(best[k])]
        for k, (index, plan) in enumerate(jobs):
            scene, hints = with_layout(plan, best[k].layout, self.method.origin(self.seed, index))
            if mended := best[k].mended:
                notes = (*scene.notes, *(f"no {role} was found that fits this floor" for role in best[k].lacks))
                scene = applied(scene.changed(notes=notes), mended, spaces[id(plan.room)], traits)
            yield scene, hints

    def _given(self, plan: Scene) -> tuple[Piece, ...]:
        return tuple(p for p in plan.objects if self.completing and p.category in self.method.vocabulary.categories)

    def _draws_for(self, best: _Draw) -> int:
        if not self.refine:
            return self.best_of
        return max(self.best_of, DRAWS_FOR_ESSENTIALS if best.lacks else 1 if best.sound else DRAWS)

    def _judged(self, plan: Scene, space: Space | None, layout: Layout, known: Mapping[str, Traits]) -> _Draw:
        """The score is the importance of the new pieces that stand well, less that of those lost or ill placed."""
        if space is None:
            return _Draw(layout, None, 0.0, True, [])
        names = [piece.category for piece in plan.objects] + layout.categories
        boxes, traits = np.concatenate([plan.boxes, layout.boxes]), trait_table(known[name] for name in names)
        mended, new = None, np.arange(len(boxes)) >= len(plan.objects)
        if self.refine:
            mended = mend(space, boxes, traits, ~new, drop_blocked=True)
            kept, doors = mended.kept, int(mended.blocked_doors.sum())
            good = kept & ~mended.blocked & (np.linalg.norm((mended.boxes - boxes)[:, :2], axis=1) < 1.0)
            good[kept] &= ~out_of_place(mended.boxes[kept], traits[kept])
        else:
            misplaced, colliding = faults(space, boxes, traits)
            kept, doors, good = np.ones(len(boxes), dtype=bool), 0, ~misplaced & ~colliding.any(axis=1)
        roles = [known[name].role for name, stays in zip(names, kept, strict=True) if stays]
        essentials = self.method.vocabulary.room_types[plan.room.type or UNTYPED].essentials
        lacks = [role for role in essentials if role not in roles]
        # In completion, the piece that is missed is worth having even where it stands a little badly.
        worth = np.where(good, 1.0, np.where(kept & self.completing, 0.5, -1.0))
        score = traits["importance"] @ worth - 5 * len(lacks) - 3 * doors
        return _Draw(layout, mended, float(score), bool(good[new].all() and not doors), lacks)


def _beside_kept(plan: Scene, layout: Layout, traits: Mapping[str, Traits]) -> Layout:
    """A kept bed takes the place of the bed that was drawn, and inherits what was drawn round it."""
    for piece, box in zip(plan.objects, plan.boxes, strict=True):
        kinds = [traits[name].role or name for name in layout.categories]
        if (kind := traits[piece.category].role or piece.category) not in kinds:
            continue
        twin, boxes, table = (
            kinds.index(kind),
            layout.boxes.copy(),
            trait_table(traits[name] for name in layout.categories),
        )
        round_it = (
            (table["importance"] < table["importance"][twin])
            & ~table["needs_wall"]
            & (bx.footprint_gaps(boxes)[twin] < 0.6)
        )
        local = bx.in_frame(boxes[twin], boxes[round_it])
        half, growth = boxes[twin, 3:5] / 2, (box[3:5] - boxes[twin, 3:5]) / 2
        local[:, :2] += np.clip(local[:, :2] / half * 1.3, -1, 1) * growth
        boxes[round_it] = bx.from_frame(box, local)
        layout = replace(layout, boxes=boxes).only([row for row in range(len(boxes)) if row != twin])
    return layout
