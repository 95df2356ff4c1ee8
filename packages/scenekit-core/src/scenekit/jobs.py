"""From what a user names to the rooms that are to be furnished, and all that a method may see of each."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, product
from os import PathLike

import numpy as np

from scenekit.briefs import brief_of, described, why_impossible
from scenekit.enclosing import rectangle
from scenekit.errors import SceneKitError, quoted, suggestion
from scenekit.graphs import GraphSource, check_categories, check_graph, graph_of, load_graphs
from scenekit.layout import Brief
from scenekit.refinement.space import Space
from scenekit.registry import plugins
from scenekit.room import Room, normalised_name
from scenekit.runs import Run
from scenekit.scene import Graph, Relation, Scene
from scenekit.sources import Source, load, place_of
from scenekit.vocabulary import UNTYPED, Vocabulary

GIVEN = ("floor", "graph", "objects")
_CLOSET = 6.0
"""In a flat that names no types, a room of fewer square metres is not guessed to be one that people furnish."""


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
    brief: Brief = field(default_factory=Brief)
    stays_empty: bool = False
    option: int | None = None
    """For a flat's room: which of the flat's options it is in."""
    source: Scene | None = None
    """The scene that it was made from, for the caller's use."""

    @property
    def new_relations(self) -> tuple[Relation, ...]:
        old = set(self.before.relations) if self.before else None
        return tuple(r for r in self.graph.relations if r not in old) if self.graph and old is not None else ()


@dataclass(frozen=True)
class Asks:
    """What the user asks of every room. A plan's own entries count too."""

    room_type: str | None = None
    want: Sequence[str] = ()
    without: Sequence[str] = ()
    fullness: float | None = None


def typed(
    scene: Scene,
    vocabulary: Vocabulary,
    room_type: str | None = None,
    where: str = "",
    graph: Graph | None = None,
    wished: Sequence[str] = (),
) -> Scene:
    """The scene with a room type that the weights know. Where none is given, the likeliest, with a note."""
    name, notes = normalised_name(room_type) if room_type else scene.room.type, scene.notes
    if name is None or (graph and list(vocabulary.room_types) == [UNTYPED]):
        name = UNTYPED if UNTYPED in vocabulary.room_types else vocabulary.likeliest_type(scene, graph, wished)
        if len(vocabulary.room_types) > 1 and not graph:
            notes += (f"no room type was given, so it is taken as a {name}; choose with --room-type",)
    if name not in vocabulary.room_types:
        place = "--room-type: " if room_type else f"{where}room.type: "
        raise SceneKitError(f"{place}unknown room type {quoted(name)}; {suggestion(name, vocabulary.room_types)}")
    return scene.changed(room=scene.room.model_copy(update={"type": name}), notes=notes)


def jobs_for(
    run: Run,
    floor: Source | None,
    graph: GraphSource | None,
    like: Source | None,
    given: Collection[str],
    asks: Asks,
) -> list[Job]:
    if (like is None) == (floor is None and graph is None):
        raise SceneKitError(
            "give either --floor (a size such as 4x3.5, or a plan file) or --graph, or else --like (scenes)"
        )
    for name in given:
        if name not in GIVEN:
            raise SceneKitError(f"--given: unknown part {quoted(name)}; {suggestion(name, GIVEN)}")
    if given and like is None:
        raise SceneKitError("--given says what --like shows the method; use them together")
    vocabulary, spec = run.vocabulary, plugins().methods[run.method]
    has_graph = graph is not None or "graph" in given or "objects" in given
    if has_graph and "graph" not in spec.takes:
        able = ", ".join(each.name for each in plugins().methods if "graph" in each.takes) or "no installed method"
        raise SceneKitError(f"the method {run.method!r} takes no graph; {able} can")
    if spec.needs_graph and graph is None and like is None:
        raise SceneKitError(f"the method {run.method!r} needs to be told the furniture; add --graph")

    source = like if floor is None else floor
    scenes = [] if source is None else load(source)
    places = [place_of(source, scene, len(scenes) > 1) for scene in scenes] if source is not None else []
    if (asks.want or graph is not None) and any(scene.flat for scene in scenes) and len(scenes) > 1:
        raise SceneKitError(f"{source}: in a flat, --want and --graph would not say which room; put `want:` in a room")
    jobs = []
    if graph is None:
        labelled = {scene.flat for scene in scenes if scene.room.type}
        for scene, where in zip(scenes, places, strict=True):
            if (
                scene.flat
                and not (scene.room.type or asks.room_type)
                and (scene.flat in labelled or scene.room.polygon.area < _CLOSET)
            ):
                jobs.append(_left_empty(_plan(scene, like is None), "it has no type; name one, or give --room-type"))
                continue
            own = graph_of(scene, label=True) if has_graph or spec.needs_graph else None
            if own:
                check_categories(own, vocabulary, where)
                own = own.model_copy(update={"relations": ()}) if "objects" in given and "graph" not in given else own
            jobs.append(_job(_plan(scene, keep_locked=like is None), own, run, asks, where))
        return jobs
    graphs = load_graphs(graph)
    if not graphs:
        raise SceneKitError(f"{graph}: is empty: it holds no graphs")
    for each in graphs:
        where = f"{graph}: " * isinstance(graph, str | PathLike) + f"{each.id}: " * (len(graphs) > 1)
        check_graph(each, vocabulary, where)
        own_plan = Scene(id=each.id, room=each.room or _stand_in(walls=False))
        for plan in [_plan(scene, keep_locked=True) for scene in scenes] or [own_plan]:
            plan = plan.changed(id=each.id) if len(scenes) < 2 else plan
            kind = asks.room_type or plan.room.type or each.room_type or (each.room and each.room.type)
            plan = plan.changed(room=plan.room.model_copy(update={"type": kind}))
            jobs.append(_job(plan, each, run, asks, where))
    return jobs


def repeated(jobs: Iterable[Job], n: int) -> Iterator[Job]:
    """Each job `n` times, numbered in order. A flat's rooms stay together."""
    groups = (
        [job for _, job in some] for _, some in groupby(enumerate(jobs), lambda each: each[1].plan.flat or each[0])
    )
    for index, (k, job) in enumerate(pair for group in groups for pair in product(range(n), group)):
        flat = job.plan.flat
        names = {"id": f"{job.plan.id}-{k + 1}", "flat": flat and f"{flat}-{k + 1}"} if n > 1 else {}
        yield replace(job, index=index, plan=job.plan.changed(**names), option=k if flat else None)


def _stand_in(walls: bool) -> Room:
    return Room(floor=rectangle(-2 * np.ones(2), 2 * np.ones(2)), walls=walls)


def _left_empty(plan: Scene, why: str) -> Job:
    return Job(0, plan.changed(notes=(f"stays {'as it is' if plan.objects else 'empty'}: {why}",)), stays_empty=True)


def _job(plan: Scene, graph: Graph | None, run: Run, asks: Asks, where: str) -> Job:
    vocabulary, room_type = run.vocabulary, None if plan.flat and plan.room.type else asks.room_type
    if plan.flat and plan.room.type and plan.room.type not in vocabulary.room_types:
        hint = suggestion(plan.room.type, vocabulary.room_types)
        return _left_empty(plan, f"the weights know no {plan.room.type}; {hint}")
    floorless = graph is not None and not plan.room.walls and not plan.objects
    if floorless:
        # A floor that only bounds the real objects would give their places away.
        plan = plan.changed(room=_stand_in(vocabulary.has_walls).model_copy(update={"type": plan.room.type}))
    if graph:
        kept = {piece.id: piece.category for piece in plan.objects}
        for node in graph.objects:
            if kept.get(node.id, node.category) != node.category:
                raise SceneKitError(f"{where}{node.id} is a {node.category} here, but a {kept[node.id]} in the plan")
    brief = _brief(plan, graph, run, asks, where)
    if brief.wanted and not floorless:
        space = Space.of(plan.room)
        for wish in dict.fromkeys(brief.wanted):
            if reason := why_impossible(wish, space, vocabulary):
                raise SceneKitError(f"{where}the wished {described(wish)} cannot fit: {reason}")
    plan = plan.changed(want=(), without=(), fullness=None)
    wished = [wish.category for wish in brief.wanted]
    return Job(0, typed(plan, vocabulary, room_type, where, graph, wished), graph, floorless, brief=brief)


def _brief(plan: Scene, graph: Graph | None, run: Run, asks: Asks, where: str) -> Brief:
    """A graph lists all the furniture, unless a fullness asks for more round it."""
    want, without = (*plan.want, *asks.want), (*plan.without, *asks.without)
    fullness = plan.fullness if asks.fullness is None else asks.fullness
    if (want or without or fullness is not None) and "brief" not in plugins().methods[run.method].takes:
        able = ", ".join(each.name for each in plugins().methods if "brief" in each.takes) or "no installed method"
        raise SceneKitError(f"{where}the method {run.method!r} takes no wish list or fullness; {able} can")
    present = {node.id: node for node in (*plan.objects, *(graph.objects if graph else ()))}.values()
    brief = brief_of(want, without, 0.5 if fullness is None else fullness, present, run.vocabulary, where)
    return replace(brief, more=0) if graph and fullness is None else brief


def _plan(scene: Scene, keep_locked: bool) -> Scene:
    kept = tuple(piece for piece in scene.objects if piece.locked and keep_locked)
    notes = ('the plan\'s pieces are replaced, except those with "locked": true',)
    replaced = keep_locked and len(kept) < len(scene.objects)
    asked = {name: getattr(scene, name) for name in ("want", "without", "fullness") if keep_locked}
    plan = Scene(id=scene.id, flat=scene.flat, room=scene.room, objects=kept, notes=notes * replaced)
    return plan.changed(**asked).with_meshes(scene.meshes)
