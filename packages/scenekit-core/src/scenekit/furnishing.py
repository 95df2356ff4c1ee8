"""The loop round a method: draw, refine, draw again where that fails, and keep the best."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import islice

import numpy as np

from scenekit.enclosing import bounding_room, likely_room, room_round
from scenekit.geometry import boxes as bx
from scenekit.graphs import in_graph_order, without_floor
from scenekit.jobs import Job
from scenekit.judging import Draw, Judge
from scenekit.layout import Layout, Request, seeded
from scenekit.methods import Method
from scenekit.refinement.guard import Guard
from scenekit.refinement.scenes import DROPPED, applied
from scenekit.refinement.space import Space
from scenekit.registry import plugins
from scenekit.scene import Origin, Scene, pieces_from
from scenekit.traits import Traits, trait_table
from scenekit.vocabulary import traits_of

BATCH = 256
DRAWS = 4
"""How often a room is drawn before refinement's drops are accepted."""
DRAWS_FOR_ESSENTIALS = 12
"""How often while it still lacks what its type is for, as a bedroom lacks a bed, or fails its graph."""
_MOST_DRAWN = 400
"""The most pieces that are drawn for one room in all."""

Hints = Mapping[str, object]


def with_layout(plan: Scene, layout: Layout, origin: Origin) -> tuple[Scene, Hints]:
    """The plan with the layout's pieces added, and the method's hints by their ids."""
    pieces = pieces_from(layout.categories, layout.boxes, (piece.id for piece in plan.objects), layout.ids)
    hints = dict(zip((piece.id for piece in pieces), layout.hints or (), strict=False))
    return plan.changed(objects=plan.objects + pieces, origin=origin), hints


@dataclass(frozen=True)
class Furnisher:
    """With `completing`, the method is shown a plan's own pieces, and adds what they lack."""

    method: Method
    seed: int
    refine: bool
    best_of: int = 1
    completing: bool = False

    def in_batches(self, jobs: Iterable[Job], size: int = BATCH) -> Iterator[tuple[Job, Scene, Hints]]:
        waiting = iter(jobs)
        while batch := list(islice(waiting, size)):
            made = self.furnish([job for job in batch if not job.stays_empty])
            yield from ((job, job.plan, {}) if job.stays_empty else (job, *next(made)) for job in batch)

    def furnish(self, jobs: Sequence[Job]) -> Iterator[tuple[Scene, Hints]]:
        vocabulary, whole = self.method.vocabulary, jobs
        jobs = [replace(job, graph=without_floor(job.graph, vocabulary)) if job.graph else job for job in jobs]
        traits, spaces = traits_of(job.plan for job in jobs) | vocabulary.traits, cache(Space.of)
        judge = Judge(vocabulary, traits, self.refine, self.completing, self.best_of > 1 or not self._checks_itself)
        best = dict[int, Draw]()
        pending, attempt = list(range(len(jobs))), 0
        while pending:
            # Draws that are sure to be needed go in one batch: a few rooms cost little more than one.
            together = max(min(self.best_of - attempt, BATCH // len(pending)), 1)
            rows = pending * together
            requests = [self._request(jobs[k], attempt + n // len(pending), best.get(k)) for n, k in enumerate(rows)]
            guard = None
            if self.refine and all(request.room.walls for request in requests):
                plans = [jobs[k].plan for k in rows]
                kept = [(plan.boxes, trait_table(traits[p.category] for p in plan.objects)) for plan in plans]
                guard = Guard([spaces(request.room) for request in requests], vocabulary.trait_table(), kept)
            with self.method.using("complete" if self.completing else None) as network:
                layouts = (network.complete if self.completing else network.sample)(requests, guard)
            for k, request, layout in zip(rows, requests, layouts, strict=True):
                job = jobs[k]
                if job.graph:
                    job, layout = _fitted(replace(job, plan=job.plan.changed(room=request.room)), layout, traits)
                elif not self._shows_kept(job):
                    layout = _beside_kept(job.plan, layout, traits)
                draw = (
                    judge(job, spaces(job.plan.room), layout)
                    if self.refine or self.best_of > 1
                    else Draw(job.plan, layout)
                )
                best[k] = max(best.get(k, draw), draw, key=lambda each: each.score)
            attempt += together
            pending = [k for k in pending if attempt < self._draws_for(best[k])]
        for k, job in enumerate(whole):
            yield self._finished(job, best[k], traits)

    @property
    def _checks_itself(self) -> bool:
        return getattr(self.method.network, "checks_its_draws", False)

    def _shows_kept(self, job: Job) -> bool:
        return self.completing or bool(job.graph) or "kept" in plugins().methods[self.method.run.method].takes

    def _request(self, job: Job, attempt: int, best: Draw | None) -> Request:
        rng, room, vocabulary = seeded(self.seed, job.index, attempt), job.plan.room, self.method.vocabulary
        if job.graph and job.floorless and room.walls:
            categories = [each.category for each in (*job.graph.objects, *job.brief.wanted)]  # type: ignore[attr-defined]
            # The first `best_of` draws may share a batch, so they must not depend on each other.
            fitted = attempt >= self.best_of and best and best.sound and not (best.fails or best.lacks)
            room = likely_room(room, categories, vocabulary, rng, 0 if fitted else attempt)
        given = tuple(p for p in job.plan.objects if self._shows_kept(job) and p.category in vocabulary.categories)
        # Steps of the golden ratio leave any few consecutive rooms far apart.
        turn = (job.index if job.option is None else job.option) + 7 * attempt
        spread = (_start(self.seed) + 0.618034 * turn) % 1
        return Request(room, rng, given, job.graph, job.before, job.sizes, job.brief, attempt, spread)

    def _finished(self, job: Job, draw: Draw, traits: Mapping[str, Traits]) -> tuple[Scene, Hints]:
        scene, hints = with_layout(draw.plan, draw.layout, self.method.origin(self.seed, job.index))
        if job.graph:
            scene = scene.changed(relations=job.graph.relations)
        if draw.mended and draw.space:
            scene = applied(scene, draw.mended, draw.space, traits)
            # A piece that the user never saw or asked for is no loss to report, where the method has others to offer.
            notes = (note for note in scene.notes if not (self._checks_itself and note.startswith(DROPPED)))
            scene = scene.changed(notes=(*notes, *dict.fromkeys(draw.lacks)))
        if job.graph:
            if not scene.room.walls:
                scene = scene.changed(room=bounding_room(scene.boxes, scene.room))
            scene = in_graph_order(scene, job.graph)
        return scene, hints

    def _draws_for(self, best: Draw) -> int:
        if not self.refine or not best.plan.room.walls:
            return self.best_of
        sound = best.sound or self._checks_itself
        draws = DRAWS_FOR_ESSENTIALS if best.lacks or best.fails or best.crosswise else 1 if sound else DRAWS
        # Among very many pieces some always stand badly, and another draw is slow and no better.
        return max(self.best_of, min(draws, max(_MOST_DRAWN // max(len(best.layout.boxes), 1), 1)))


@lru_cache(1)
def _start(seed: int) -> float:
    return seeded(seed).random()


def _fitted(job: Job, layout: Layout, traits: Mapping[str, Traits]) -> tuple[Job, Layout]:
    """The layout with the sizes that were asked for, and the job with a room round it if it had none."""
    boxes, table = layout.boxes.copy(), trait_table(traits[name] for name in layout.categories)
    for row, name in enumerate(layout.ids or ()):
        if size := job.sizes.get(name or ""):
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
