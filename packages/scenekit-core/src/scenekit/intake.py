"""From what a user names to checked jobs."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from os import PathLike

import numpy as np

from scenekit.briefs import brief_of, described, why_impossible
from scenekit.enclosing import rectangle
from scenekit.errors import SceneKitError, quoted, suggestion
from scenekit.flats import flats
from scenekit.graphs import GraphSource, check_categories, check_graph, graph_of, load_graphs
from scenekit.jobs import Job, Jobs
from scenekit.layout import Brief
from scenekit.refinement.space import Space
from scenekit.registry import plugins
from scenekit.room import Room, normalised_name
from scenekit.runs import Run
from scenekit.scene import Graph, Scene
from scenekit.sources import Source, load, place_of, stream
from scenekit.vocabulary import UNTYPED, Vocabulary

GIVEN = ("floor", "graph", "objects")
_CLOSET = 6.0
"""In a flat that names no types, a room of fewer square metres is not guessed to be one that people furnish."""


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
) -> Jobs:
    if (like is None) == (floor is None and graph is None):
        raise SceneKitError(
            "give either --floor (a size such as 4x3.5, or a plan file) or --graph, or else --like (scenes)"
        )
    for name in given:
        if name not in GIVEN:
            raise SceneKitError(f"--given: unknown part {quoted(name)}; {suggestion(name, GIVEN)}")
    if given and like is None:
        raise SceneKitError("--given says what --like shows the method; use them together")
    spec = plugins().methods[run.method]
    has_graph = graph is not None or "graph" in given or "objects" in given
    if has_graph and "graph" not in spec.takes:
        able = ", ".join(each.name for each in plugins().methods if "graph" in each.takes) or "no installed method"
        raise SceneKitError(f"the method {run.method!r} takes no graph; {able} can")
    if spec.needs_graph and graph is None and like is None:
        raise SceneKitError(f"the method {run.method!r} needs to be told the furniture; add --graph")

    source = like if floor is None else floor
    if graph is not None:
        return Jobs(partial(iter, list(_from_graphs(run, source, graph, asks))))
    assert source is not None
    make = partial(_from_plans, run, source, like is None, given, asks)
    return Jobs(make, once=isinstance(source, Iterator))


def _from_plans(run: Run, source: Source, keep_locked: bool, given: Collection[str], asks: Asks) -> Iterator[Job]:
    with_graph = "graph" in given or "objects" in given or plugins().methods[run.method].needs_graph
    groups = flats(stream(source))
    start = list(islice(groups, 2))
    for rooms in chain(start, groups):
        _refuse_flat(rooms if asks.want else (), source)
        labelled = any(scene.room.type for scene in rooms)
        for scene in rooms:
            plan, where = _plan(scene, keep_locked), place_of(source, scene, len(start) + len(rooms) > 2)
            if (
                len(rooms) > 1
                and not (scene.room.type or asks.room_type)
                and (labelled or scene.room.polygon.area < _CLOSET)
            ):
                yield _left_empty(plan, "it has no type; name one, or give --room-type")
                continue
            own = graph_of(scene, label=True) if with_graph else None
            if own:
                check_categories(own, run.vocabulary, where)
                own = own.model_copy(update={"relations": ()}) if "objects" in given and "graph" not in given else own
            yield _job(plan, own, run, asks, where)


def _from_graphs(run: Run, source: Source | None, graph: GraphSource, asks: Asks) -> Iterator[Job]:
    scenes, graphs = [] if source is None else load(source), load_graphs(graph)
    _refuse_flat(scenes, source)
    if not graphs:
        raise SceneKitError(f"{graph}: is empty: it holds no graphs")
    for each in graphs:
        where = f"{graph}: " * isinstance(graph, str | PathLike) + f"{each.id}: " * (len(graphs) > 1)
        check_graph(each, run.vocabulary, where)
        own_plan = Scene(id=each.id, room=each.room or _stand_in(walls=False))
        for plan in [_plan(scene, keep_locked=True) for scene in scenes] or [own_plan]:
            plan = plan.changed(id=each.id) if len(scenes) < 2 else plan
            kind = asks.room_type or plan.room.type or each.room_type or (each.room and each.room.type)
            yield _job(plan.changed(room=plan.room.model_copy(update={"type": kind})), each, run, asks, where)


def _refuse_flat(scenes: Sequence[Scene], source: Source | None) -> None:
    if len(scenes) > 1 and any(scene.flat for scene in scenes):
        raise SceneKitError(f"{source}: in a flat, --want and --graph would not say which room; put `want:` in a room")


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
