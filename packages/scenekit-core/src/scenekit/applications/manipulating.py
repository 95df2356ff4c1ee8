"""Editing a room through its graph (Graph-to-3D, section 4.5)."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np

from scenekit.applications.inputs import checked, one_scene
from scenekit.errors import SceneKitError, quoted
from scenekit.furnishing import Furnisher
from scenekit.graphs import GraphSource, check_graph, graph_of, in_graph_order, load_graphs
from scenekit.jobs import Job, repeated
from scenekit.layout import Brief, seeded
from scenekit.methods import Method, as_method, shipped_method
from scenekit.registry import plugins
from scenekit.relations import INDEX, NAMES, OF_SIZE, holding, links_of
from scenekit.scene import Graph, Relation, Scene
from scenekit.shapes import Backend, ShapeBuilder, backend_of
from scenekit.sources import Source, load, place_of
from scenekit.structure.hierarchy import restructured
from scenekit.structure.leaders import find_supports
from scenekit.vocabulary import traits_of

EDITS = ("change", "addition")
_SIZED = {*np.array(NAMES)[OF_SIZE], "symmetrical_to"}


def edit_graph(
    scene: Source,
    graph: GraphSource,
    method: str | Path | Method | None = None,
    *,
    room_type: str | None = None,
    seed: int = 0,
    refine: bool = True,
    shapes: Backend = None,
) -> Scene:
    """The scene after its graph is replaced. Nodes are matched by id; one that the new graph lacks is removed.

    For a new relation that does not hold, its less important end moves, or failing that both ends. What stands on a
    piece that moves or goes is placed anew too. Every other piece keeps its box and its shape exactly.
    """
    old, graphs = one_scene(scene), load_graphs(graph)
    where = f"{graph}: " * isinstance(graph, str | PathLike)
    if len(graphs) != 1:
        raise SceneKitError(f"{where}should hold one graph")
    (new,) = graphs
    if method is None and old.origin and (spec := plugins().methods.specs.get(old.origin.method)):
        method = shipped_method(spec.name) if "manipulate" in spec.can and spec.weights else None
    method = as_method(method, "manipulate")
    method.using("manipulate")
    pieces = {piece.id: piece for piece in old.objects}
    fresh = {node.id for node in new.objects if node.id not in pieces or pieces[node.id].category != node.category}
    known = method.vocabulary.categories
    # A piece that the weights do not know may stay, as an obstacle.
    strange = {node.id for node in new.objects if node.id not in fresh and node.category not in known}
    shown = new.model_copy(update={"objects": tuple(node for node in new.objects if node.id not in strange)})
    check_graph(shown, method.vocabulary, where)
    for piece in old.objects:
        if piece.locked and (piece.id in fresh or all(node.id != piece.id for node in new.objects)):
            raise SceneKitError(f'{where}{piece.id} is locked, so it stays in the graph; remove its "locked" first')
    old = checked(old, method, room_type, place_of(scene, old), all_known=False)

    failing = [
        r for r in new.relations if r not in old.relations and not fresh.intersection(r[::2]) and not _holds(old, r)
    ]
    movable = [[end for end in r[::2] if not pieces[end].locked and end not in strange] for r in failing]
    ends = [sorted(pair, key=lambda end: known[pieces[end].category].traits.importance) for pair in movable]
    choices = ({e for pair in ends for e in pair[cut]} for cut in (slice(1), slice(1, 2), slice(2)))
    furnisher, best = Furnisher(method, seed, refine), None
    for moving in dict.fromkeys(frozenset(fresh | each) for each in choices):
        job = _job(old, shown, moving, strange, keep_sizes=True)
        result, hints = next(furnisher.furnish([job])) if len(job.plan.objects) < len(new.objects) else (job.plan, {})
        faults = sum(not _holds(result, r) for r in new.relations) + sum("no free place" in n for n in result.notes)
        if best is None or faults < best[0]:
            best = faults, job, result, hints
        if not faults:
            break
    assert best
    _, job, result, hints = best
    result = _recorded(in_graph_order(result, new), job)
    looks = {p.id: p.shape for p in old.objects if p.id not in fresh}
    result = result.changed(objects=tuple(p.model_copy(update={"shape": looks.get(p.id)}) for p in result.objects))
    return ShapeBuilder(shapes or backend_of(old), method)(restructured(result).with_meshes(old.meshes), hints)


def edit_at_random(
    scenes: Source,
    kind: str,
    method: str | Path | Method | None = None,
    *,
    n: int = 1,
    seed: int = 0,
    refine: bool = True,
    shapes: Backend = None,
) -> Iterator[Scene]:
    """Graph-to-3D's test of manipulation: one random edit of each scene that allows one, answered `n` times.

    A `change` gives an edge another of the eight relations of direction and size, and both its ends are drawn anew.
    An `addition` takes a node out and adds it again. Floors, walls and ceilings are left alone.
    """
    if kind not in EDITS:
        raise SceneKitError(f"unknown kind of edit {quoted(kind)}; choose from {', '.join(EDITS)}")
    loaded, method = load(scenes), as_method(method, "manipulate")
    method.using("manipulate")
    jobs = []
    for index, scene in enumerate(loaded):
        scene = checked(scene, method, None, place_of(scenes, scene, True), all_known=True)
        graph, traits, rng = graph_of(scene, label=True), traits_of([scene]), seeded(seed, index, 2**30)
        scene, relations = scene.changed(relations=graph.relations), list(graph.relations)
        free = [piece.id for piece in scene.objects if not (traits[piece.category].structural or piece.locked)]
        edges = [k for k, relation in enumerate(relations) if set(relation[::2]) <= set(free)]
        if kind == "addition" and free and len(scene.objects) > 1:
            name = free[rng.integers(len(free))]
            rest = tuple(piece for piece in scene.objects if piece.id != name)
            scene = scene.changed(objects=rest, relations=tuple(r for r in relations if name not in r[::2]))
            jobs.append(_job(scene, graph, frozenset([name]), set(), keep_sizes=False))
        elif kind == "change" and edges:
            subject, was, other = relations[k := edges[rng.integers(len(edges))]]
            relations[k] = subject, str(rng.choice([name for name in NAMES[:8] if name != was])), other
            changed = graph.model_copy(update={"relations": tuple(relations)})
            jobs.append(_job(scene, changed, frozenset([subject, other]), set(), keep_sizes=False))
    if not jobs:
        raise SceneKitError(f"no scene has a node or an edge that allows a {kind}")
    build, made = ShapeBuilder(shapes, method), Furnisher(method, seed, refine).in_batches(repeated(jobs, n))
    return (build(_recorded(scene, job), hints) for job, scene, hints in made)


def _holds(scene: Scene, relation: Relation) -> bool:
    """A relation that has no rule is never known to hold."""
    links = links_of([piece.id for piece in scene.objects], [relation])
    return relation[1] in INDEX and bool(holding(links, scene.boxes).all())


def _job(old: Scene, graph: Graph, moving: frozenset[str], also_kept: set[str], keep_sizes: bool) -> Job:
    ids: Sequence[str] = [piece.id for piece in old.objects]
    nodes = {node.id: node.category for node in graph.objects}
    stays = np.array([name in also_kept or (name in nodes and name not in moving) for name in ids])
    if keep_sizes and old.room.walls:
        fixed, supports = np.array([p.locked or p.id in also_kept for p in old.objects]), find_supports(old.boxes)
        while (falling := stays & ~fixed & (supports & ~stays).any(axis=1)).any():
            stays &= ~falling
    kept = tuple(piece for piece, stay in zip(old.objects, stays, strict=True) if stay)
    plan = old.changed(objects=kept, relations=(), notes=(), regions=(), edges=(), hyper_edges=(), room_edges=())
    job = Job(0, plan, graph, before=old, brief=Brief(more=0))
    resized = {end for relation in job.new_relations if relation[1] in _SIZED for end in relation[::2]}
    sizes = {p.id: p.size for p in old.objects if keep_sizes and nodes.get(p.id) == p.category and p.id not in resized}
    return replace(job, sizes=sizes)


def _recorded(scene: Scene, job: Job) -> Scene:
    """The scene with an origin that says what was edited."""
    assert job.before
    kept, had = ({piece.id for piece in each.objects} for each in (job.plan, job.before))
    changed = tuple(piece.id for piece in scene.objects if piece.id not in kept)
    edit = {"changed": changed, "added": tuple(n for n in changed if n not in had), "edited": job.new_relations}
    return scene.changed(origin=scene.origin and scene.origin.model_copy(update=edit))
