"""From floors to furnished rooms: draw, refine, draw again where that fails, and add shapes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from scenekit.errors import SceneKitError, quoted, suggestion
from scenekit.geometry import boxes as bx
from scenekit.layout import Layout, Request, seeded
from scenekit.methods import Method, load_method, run_folder
from scenekit.refinement.guard import Guard
from scenekit.refinement.habits import out_of_place
from scenekit.refinement.mending import Mended, mend
from scenekit.refinement.scenes import applied
from scenekit.refinement.space import Space, faults
from scenekit.room import normalised_name
from scenekit.runs import read_run
from scenekit.scene import Origin, Scene, pieces_from
from scenekit.shapes import shape_builder
from scenekit.sources import Source, load
from scenekit.traits import trait_table
from scenekit.vocabulary import UNTYPED, Vocabulary, traits_of

DRAWS = 4
"""How often a room is drawn before refinement's drops are accepted."""
DRAWS_FOR_ESSENTIALS = 12
"""How often while it still lacks what its type is for, as a bedroom lacks a bed."""


def generate(
    method: str | Path | Method | None = None,
    *,
    floor: Source | None = None,
    like: Source | None = None,
    room_type: str | None = None,
    n: int = 1,
    seed: int = 0,
    refine: bool = True,
    best_of: int = 1,
    shapes: str | None = None,
    device: str = "cpu",
    batch_size: int = 128,
) -> list[Scene]:
    """`n` furnished rooms for each plan in `floor`, or for the room of each scene in `like`.

    `method` is a method's name, a run folder or a loaded method; None is the default method. A plan's locked pieces
    stay, while `like` shows the method nothing but the empty room. A room depends on `seed` and its position in the
    result alone. `best_of` draws that many for each room and keeps the best. `shapes` names a shape back end.
    """
    return list(
        generate_stream(
            method,
            floor=floor,
            like=like,
            room_type=room_type,
            n=n,
            seed=seed,
            refine=refine,
            best_of=best_of,
            shapes=shapes,
            device=device,
            batch_size=batch_size,
        )
    )


def generate_stream(
    method: str | Path | Method | None = None,
    *,
    floor: Source | None = None,
    like: Source | None = None,
    room_type: str | None = None,
    n: int = 1,
    seed: int = 0,
    refine: bool = True,
    best_of: int = 1,
    shapes: str | None = None,
    device: str = "cpu",
    batch_size: int = 128,
) -> Iterator[Scene]:
    """`generate`, a batch at a time. All input is checked before this returns."""
    source = like if floor is None else floor
    if source is None or (floor is not None and like is not None):
        raise SceneKitError("give either --floor (a size such as 4x3.5, or a plan file) or --like (scenes)")
    if min(n, best_of, batch_size) < 1:
        raise SceneKitError("n, best_of and batch_size must be at least 1")
    scenes = load(source)
    vocabulary = method.vocabulary if isinstance(method, Method) else read_run(run_folder(method)).vocabulary
    where = f"{source}: " if isinstance(source, str | Path) else ""
    plans = [
        _plan(scene, vocabulary, room_type, like is None, where + (f"{scene.id}: " if len(scenes) > 1 else ""))
        for scene in scenes
    ]
    build = shape_builder(shapes)
    furnisher = _Furnisher(method if isinstance(method, Method) else load_method(method, device), seed, refine, best_of)

    def rooms() -> Iterator[Scene]:
        jobs = enumerate(plan.changed(id=f"{plan.id}-{k + 1}") if n > 1 else plan for plan in plans for k in range(n))
        while batch := list(islice(jobs, batch_size)):
            for (index, _), scene in zip(batch, furnisher.furnish(batch), strict=True):
                yield build(scene, seed, index)

    return rooms()


def _plan(scene: Scene, vocabulary: Vocabulary, room_type: str | None, keep_locked: bool, where: str) -> Scene:
    """All that a method may see of a scene, with its room type settled."""
    name, notes = normalised_name(room_type) if room_type else scene.room.type, []
    if name is None:
        name = UNTYPED if UNTYPED in vocabulary.room_types else vocabulary.likeliest_type(scene.room)
        if len(vocabulary.room_types) > 1:
            notes.append(f"no room type was given, so it is furnished as a {name}; choose with --room-type")
    if name not in vocabulary.room_types:
        place = "--room-type: " if room_type else f"{where}room.type: "
        raise SceneKitError(f"{place}unknown room type {quoted(name)}; {suggestion(name, vocabulary.room_types)}")
    kept = tuple(piece for piece in scene.objects if piece.locked and keep_locked)
    if keep_locked and len(kept) < len(scene.objects):
        notes.append('the plan\'s pieces are replaced, except those with "locked": true')
    room = scene.room.model_copy(update={"type": name})
    return Scene.model_construct(id=scene.id, room=room, objects=kept, notes=tuple(notes)).with_meshes(scene.meshes)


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


class _Furnisher:
    def __init__(self, method: Method, seed: int, refine: bool, best_of: int) -> None:
        self.method, self.seed, self.refine, self.best_of = method, seed, refine, best_of

    def furnish(self, jobs: Sequence[tuple[int, Scene]]) -> Iterable[Scene]:
        vocabulary, plans = self.method.vocabulary, [plan for _, plan in jobs]
        self.traits = traits_of(plans) | vocabulary.traits
        by_room = {id(plan.room): plan.room for plan in plans}
        space_of = {key: Space.of(room) for key, room in by_room.items()} if self.refine or self.best_of > 1 else {}
        best: dict[int, _Draw] = {}
        pending, attempt = list(range(len(jobs))), 0
        while pending:
            spaces = [space_of.get(id(plans[k].room)) for k in pending]
            guard = None
            if self.refine:
                kept = [
                    (plans[k].boxes, trait_table(self.traits[p.category] for p in plans[k].objects)) for k in pending
                ]
                guard = Guard([space_of[id(plans[k].room)] for k in pending], vocabulary.trait_table(), kept)
            requests = [Request(plans[k].room, seeded(self.seed, jobs[k][0], attempt)) for k in pending]
            for k, space, layout in zip(pending, spaces, self.method.sample(requests, guard), strict=True):
                draw = self._judged(plans[k], space, self._beside_kept(plans[k], layout))
                best[k] = max(best.get(k, draw), draw, key=lambda each: each.score)
            attempt += 1
            pending = [k for k in pending if attempt < self._draws_for(best[k])]
        return [self._scene(plan, index, best[k], space_of.get(id(plan.room))) for k, (index, plan) in enumerate(jobs)]

    def _draws_for(self, best: _Draw) -> int:
        if not self.refine:
            return self.best_of
        return max(self.best_of, DRAWS_FOR_ESSENTIALS if best.lacks else 1 if best.sound else DRAWS)

    def _beside_kept(self, plan: Scene, layout: Layout) -> Layout:
        """A kept bed takes the place of the bed that was drawn, and inherits what was drawn round it."""
        if not plan.objects:
            return layout
        names, boxes = list(layout.categories), layout.boxes.copy()
        for piece, box in zip(plan.objects, plan.boxes, strict=True):
            kind = self.traits[piece.category].role or piece.category
            twin = next((i for i, name in enumerate(names) if (self.traits[name].role or name) == kind), None)
            if twin is None:
                continue
            lesser = np.array([self.traits[name].importance < self.traits[names[twin]].importance for name in names])
            loose = np.array([not self.traits[name].needs_wall for name in names])
            round_it = lesser & loose & (bx.footprint_gaps(boxes)[twin] < 0.6)
            local = bx.in_frame(boxes[twin], boxes[round_it])
            half, growth = boxes[twin, 3:5] / 2, (box[3:5] - boxes[twin, 3:5]) / 2
            local[:, :2] += np.clip(local[:, :2] / half * 1.3, -1, 1) * growth
            boxes[round_it] = bx.from_frame(box, local)
            boxes = np.delete(boxes, twin, axis=0)
            del names[twin]
        return Layout(names, boxes)

    def _judged(self, plan: Scene, space: Space | None, layout: Layout) -> _Draw:
        """The score is the importance of what stands well, less that of what was lost, moved far or blocked."""
        if space is None:
            return _Draw(layout, None, 0.0, True, [])
        names = [piece.category for piece in plan.objects] + layout.categories
        boxes, traits = np.concatenate([plan.boxes, layout.boxes]), trait_table(self.traits[name] for name in names)
        mended = None
        if self.refine:
            mended = mend(space, boxes, traits, np.arange(len(boxes)) < len(plan.objects), drop_blocked=True)
            kept, doors = mended.kept, int(mended.blocked_doors.sum())
            good = kept & ~mended.blocked & (np.linalg.norm((mended.boxes - boxes)[:, :2], axis=1) < 1.0)
            good[kept] &= ~out_of_place(mended.boxes[kept], traits[kept])
        else:
            misplaced, colliding = faults(space, boxes, traits)
            kept, doors, good = np.ones(len(boxes), dtype=bool), 0, ~misplaced & ~colliding.any(axis=1)
        roles = [self.traits[name].role for name, stays in zip(names, kept, strict=True) if stays]
        essentials = self.method.vocabulary.room_types[plan.room.type or UNTYPED].essentials
        lacks = [role for role in essentials if role not in roles]
        score = traits["importance"] @ np.where(good, 1.0, -1.0) - 5 * len(lacks) - 3 * doors
        return _Draw(layout, mended, float(score), bool(good.all() and not doors), lacks)

    def _scene(self, plan: Scene, index: int, draw: _Draw, space: Space | None) -> Scene:
        pieces = pieces_from(draw.layout.categories, draw.layout.boxes, taken=(piece.id for piece in plan.objects))
        origin = Origin(method=self.method.run.method, weights=self.method.checksum[:16], seed=self.seed, index=index)
        scene = plan.changed(objects=plan.objects + pieces, origin=origin)
        if draw.mended is None or space is None:
            return scene
        scene = scene.changed(
            notes=(*scene.notes, *(f"no {role} was found that fits this floor" for role in draw.lacks))
        )
        return applied(scene, draw.mended, space, self.traits)
