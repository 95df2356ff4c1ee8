"""The loop round a method: draw, refine, draw again where that fails, and keep the best."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np

from scenekit.enclosing import bounding_room, likely_room, room_round
from scenekit.errors import SceneKitError, quoted, suggestion
from scenekit.geometry import boxes as bx
from scenekit.graphs import in_graph_order, without_floor
from scenekit.layout import Layout, Request, seeded
from scenekit.methods import Method
from scenekit.refinement.guard import Guard
from scenekit.refinement.habits import out_of_place
from scenekit.refinement.mending import Mended, mend
from scenekit.refinement.scenes import applied
from scenekit.refinement.space import Space, faults
from scenekit.refinement.wishes import Wishes
from scenekit.relations import holding
from scenekit.room import normalised_name
from scenekit.scene import Graph, Origin, Relation, Scene, pieces_from
from scenekit.traits import Traits, trait_table
from scenekit.vocabulary import UNTYPED, Vocabulary, traits_of

DRAWS = 4
"""How often a room is drawn before refinement's drops are accepted."""
DRAWS_FOR_ESSENTIALS = 12
"""How often while it still lacks what its type is for, as a bedroom lacks a bed, or fails its graph."""
_MOST_DRAWN = 400
"""The most pieces that are drawn for one room in all."""

Hints = Mapping[str, object]


def typed(
    scene: Scene, vocabulary: Vocabulary, room_type: str | None = None, where: str = "", graph: Graph | None = None
) -> Scene:
    """The scene with a room type that the weights know. Where none is given, the likeliest, with a note."""
    name, notes = normalised_name(room_type) if room_type else scene.room.type, scene.notes
    if name is None or (graph and list(vocabulary.room_types) == [UNTYPED]):
        name = UNTYPED if UNTYPED in vocabulary.room_types else vocabulary.likeliest_type(scene, graph)
        if len(vocabulary.room_types) > 1 and not graph:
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
class Job:
    """One room to furnish."""

    index: int
    """Its position in the output, which seeds it."""
    plan: Scene
    """Its pieces never move."""
    graph: Graph | None = None
    floorless: bool = False
    """The plan's floor is only a stand-in: the room is to fit round the furniture."""
    before: Scene | None = None
    sizes: Mapping[str, tuple[float, float, float]] = field(default_factory=dict)
    wanted: tuple[str, ...] = ()

    @property
    def new_relations(self) -> tuple[Relation, ...]:
        old = set(self.before.relations) if self.before else None
        return tuple(r for r in self.graph.relations if r not in old) if self.graph and old is not None else ()


@dataclass(frozen=True)
class _Draw:
    plan: Scene
    space: Space | None
    layout: Layout
    """The pieces that were drawn, without the plan's own."""
    mended: Mended | None
    score: float
    sound: bool
    """Nothing had to be dropped, and all can be reached."""
    lacks: list[str]
    """Essential roles that it does not fill."""
    fails: bool = False
    """A relation is unmet, or a required piece has no place."""


@dataclass(frozen=True)
class Furnisher:
    """With `completing`, the method is shown a plan's own pieces, and adds what they lack."""

    method: Method
    seed: int
    refine: bool
    best_of: int = 1
    completing: bool = False

    def furnish(self, jobs: Sequence[Job]) -> Iterator[tuple[Scene, Hints]]:
        vocabulary, whole = self.method.vocabulary, jobs
        jobs = [replace(job, graph=job.graph and without_floor(job.graph, vocabulary)) for job in jobs]
        traits = traits_of(job.plan for job in jobs) | vocabulary.traits
        spaces = cache(Space.of)
        best: dict[int, _Draw] = {}
        pending, attempt = list(range(len(jobs))), 0
        while pending:
            requests, guard = [self._request(jobs[k], attempt) for k in pending], None
            if self.refine and all(request.room.walls for request in requests):
                plans = [jobs[k].plan for k in pending]
                kept = [(plan.boxes, trait_table(traits[p.category] for p in plan.objects)) for plan in plans]
                guard = Guard([spaces(request.room) for request in requests], vocabulary.trait_table(), kept)
            with self.method.using("complete" if self.completing else None) as network:
                layouts = (network.complete if self.completing else network.sample)(requests, guard)
            for k, request, layout in zip(pending, requests, layouts, strict=True):
                job = replace(jobs[k], plan=jobs[k].plan.changed(room=request.room))
                if job.graph:
                    job, layout = _fitted(job, layout, traits)
                elif not self.completing:
                    layout = _beside_kept(job.plan, layout, traits)
                space = spaces(job.plan.room) if self.refine or self.best_of > 1 else None
                draw = self._judged(job, space, layout, traits)
                best[k] = max(best.get(k, draw), draw, key=lambda each: each.score)
            attempt += 1
            pending = [k for k in pending if attempt < self._draws_for(best[k])]
        for k, job in enumerate(whole):
            yield self._finished(job, best[k], traits)

    def _request(self, job: Job, attempt: int) -> Request:
        rng, room, vocabulary = seeded(self.seed, job.index, attempt), job.plan.room, self.method.vocabulary
        if job.graph and job.floorless and room.walls:
            room = likely_room(room, (node.category for node in job.graph.objects), vocabulary, rng, attempt)
        shown = self.completing or job.graph
        given = tuple(piece for piece in job.plan.objects if shown and piece.category in vocabulary.categories)
        return Request(room, rng, given, job.graph, job.before, job.sizes, job.wanted)

    def _finished(self, job: Job, draw: _Draw, traits: Mapping[str, Traits]) -> tuple[Scene, Hints]:
        scene, hints = with_layout(draw.plan, draw.layout, self.method.origin(self.seed, job.index))
        if job.graph:
            scene = scene.changed(relations=job.graph.relations)
        if draw.mended and draw.space:
            notes = (*scene.notes, *(f"no {role} was found that fits this floor" for role in draw.lacks))
            scene = applied(scene.changed(notes=notes), draw.mended, draw.space, traits)
        if job.graph:
            if not scene.room.walls:
                scene = scene.changed(room=bounding_room(scene.boxes, scene.room))
            scene = in_graph_order(scene, job.graph)
        return scene, hints

    def _draws_for(self, best: _Draw) -> int:
        if not self.refine or not best.plan.room.walls:
            return self.best_of
        draws = DRAWS_FOR_ESSENTIALS if best.lacks or best.fails else 1 if best.sound else DRAWS
        # Among very many pieces some always stand badly, and another draw is slow and no better.
        return max(self.best_of, min(draws, max(_MOST_DRAWN // max(len(best.layout.boxes), 1), 1)))

    def _judged(self, job: Job, space: Space | None, layout: Layout, known: Mapping[str, Traits]) -> _Draw:
        """The score is the importance of the new pieces that stand well, less that of those lost or ill placed."""
        plan, vocabulary = job.plan, self.method.vocabulary
        if space is None:
            return _Draw(plan, None, layout, None, 0.0, True, [])
        names = [piece.category for piece in plan.objects] + layout.categories
        boxes, traits = np.concatenate([plan.boxes, layout.boxes]), trait_table(known[name] for name in names)
        mended, new, wishes = None, np.arange(len(boxes)) >= len(plan.objects), None
        if job.graph:
            ids, nodes = [piece.id for piece in plan.objects] + (layout.ids or []), {n.id for n in job.graph.objects}
            about = {"required": nodes, "exact": job.sizes, "urgent": job.new_relations, "vocabulary": vocabulary}
            wishes = Wishes.of(ids, names, boxes, job.graph.relations, **about)  # type: ignore[arg-type]
        if self.refine:
            mended = mend(space, boxes, traits, ~new, drop_blocked=True, onto_walls=bool(wishes), wishes=wishes)
            kept, doors, stuck = mended.kept, int(mended.blocked_doors.sum()), int(mended.stuck.sum())
            good = kept & ~mended.blocked & (np.linalg.norm((mended.boxes - boxes)[:, :2], axis=1) < 1.0)
            good[kept] &= ~out_of_place(mended.boxes[kept], traits[kept], seats=not wishes)
        else:
            misplaced, colliding = faults(space, boxes, traits)
            kept, doors, stuck, good = np.ones(len(boxes), dtype=bool), 0, 0, ~misplaced & ~colliding.any(axis=1)
        roles = [known[name].role for name, stays in zip(names, kept, strict=True) if stays]
        essentials = () if wishes or job.wanted else vocabulary.room_types[plan.room.type or UNTYPED].essentials
        lacks, unmet = [role for role in essentials if role not in roles], 0
        lacks += (Counter(job.wanted) - Counter(np.array(names, dtype=object)[kept & new])).elements()
        if wishes:
            open_links = wishes.links[new[wishes.links[:, ::2]].any(axis=1)]
            unmet = int((~holding(open_links, mended.boxes if mended else boxes)).sum())
        # In completion, the piece that is missed is worth having even where it stands a little badly.
        worth = np.where(good, 1.0, np.where(kept & self.completing, 0.5, -1.0))
        score = traits["importance"] @ worth - 5 * len(lacks) - 3 * doors - 4 * unmet - 10 * stuck
        sound = bool(good[new].all() and not doors)
        return _Draw(plan, space, layout, mended, float(score), sound, lacks, bool(unmet or stuck))


def _fitted(job: Job, layout: Layout, traits: Mapping[str, Traits]) -> tuple[Job, Layout]:
    """The layout with the sizes that were asked for, and the job with a room round it if it had none."""
    boxes, table = layout.boxes.copy(), trait_table(traits[name] for name in layout.categories)
    for row, name in enumerate(layout.ids or ()):
        if size := job.sizes.get(name):
            boxes[row, bx.Z] += (size[2] - boxes[row, bx.HEIGHT]) * (-0.5 if table["hangs"][row] else 0.5)
            boxes[row, bx.WIDTH : bx.YAW] = size
    if job.floorless and job.plan.room.walls:
        job = replace(job, plan=job.plan.changed(room=room_round(job.plan.room, boxes, table)))
    return job, replace(layout, boxes=boxes)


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
