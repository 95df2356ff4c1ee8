"""From what a user names to the rooms that are to be furnished, and all that a method may see of each."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import product
from os import PathLike

import numpy as np

from scenekit.enclosing import rectangle
from scenekit.errors import SceneKitError, quoted, suggestion
from scenekit.furnishing import Job, typed
from scenekit.graphs import GraphSource, check_categories, check_graph, graph_of, load_graphs
from scenekit.registry import plugins
from scenekit.room import Room
from scenekit.runs import Run
from scenekit.scene import Graph, Scene
from scenekit.sources import Source, load, place_of
from scenekit.vocabulary import Vocabulary

GIVEN = ("floor", "graph", "objects")


def jobs_for(
    run: Run,
    floor: Source | None,
    graph: GraphSource | None,
    like: Source | None,
    given: Collection[str],
    room_type: str | None,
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
    jobs = []
    if graph is None:
        for scene, where in zip(scenes, places, strict=True):
            own = graph_of(scene, label=True) if has_graph or spec.needs_graph else None
            if own:
                check_categories(own, vocabulary, where)
                own = own.model_copy(update={"relations": ()}) if "objects" in given and "graph" not in given else own
            jobs.append(_job(_plan(scene, keep_locked=like is None), own, vocabulary, room_type, where))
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
            kind = room_type or plan.room.type or each.room_type or (each.room and each.room.type)
            plan = plan.changed(room=plan.room.model_copy(update={"type": kind}))
            jobs.append(_job(plan, each, vocabulary, room_type, where))
    return jobs


def repeated(jobs: Iterable[Job], n: int) -> Iterator[Job]:
    """Each job `n` times, numbered in order."""
    for index, (job, k) in enumerate(product(jobs, range(n))):
        yield replace(job, index=index, plan=job.plan.changed(id=f"{job.plan.id}-{k + 1}") if n > 1 else job.plan)


def _stand_in(walls: bool) -> Room:
    return Room(floor=rectangle(-2 * np.ones(2), 2 * np.ones(2)), walls=walls)


def _job(plan: Scene, graph: Graph | None, vocabulary: Vocabulary, room_type: str | None, where: str) -> Job:
    floorless = graph is not None and not plan.room.walls and not plan.objects
    if floorless:
        # A floor that only bounds the real objects would give their places away.
        plan = plan.changed(room=_stand_in(vocabulary.has_walls).model_copy(update={"type": plan.room.type}))
    if graph:
        kept = {piece.id: piece.category for piece in plan.objects}
        for node in graph.objects:
            if kept.get(node.id, node.category) != node.category:
                raise SceneKitError(f"{where}{node.id} is a {node.category} here, but a {kept[node.id]} in the plan")
    return Job(0, typed(plan, vocabulary, room_type, where, graph), graph, floorless)


def _plan(scene: Scene, keep_locked: bool) -> Scene:
    kept = tuple(piece for piece in scene.objects if piece.locked and keep_locked)
    notes = ('the plan\'s pieces are replaced, except those with "locked": true',)
    replaced = keep_locked and len(kept) < len(scene.objects)
    return Scene(id=scene.id, room=scene.room, objects=kept, notes=notes * replaced).with_meshes(scene.meshes)
