"""The same furniture, in other places."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from scenekit.applications.inputs import checked
from scenekit.errors import SceneKitError
from scenekit.furnishing import Furnisher
from scenekit.graphs import graph_of, in_graph_order
from scenekit.jobs import Job, repeated
from scenekit.layout import Brief
from scenekit.methods import Method, as_method
from scenekit.registry import plugins
from scenekit.scene import Scene
from scenekit.sources import Source, load, place_of


def rearrange(
    scenes: Source,
    method: str | Path | Method | None = None,
    *,
    n: int = 1,
    room_type: str | None = None,
    seed: int = 0,
    best_of: int = 1,
) -> list[Scene]:
    """`n` new arrangements of each scene. Pieces keep their ids, sizes, shapes and relations.

    Locked pieces stay where they are, and so do those of a category that the weights do not know.
    """
    loaded, method = load(scenes), as_method(method, "graph")
    if "graph" not in plugins().methods[method.run.method].takes:
        raise SceneKitError(f"the method {method.run.method!r} cannot be told the furniture, so it cannot rearrange")
    if min(n, best_of) < 1:
        raise SceneKitError("n and best_of must be at least 1")
    jobs = []
    for scene in loaded:
        scene = checked(scene, method, room_type, place_of(scenes, scene, len(loaded) > 1), all_known=False)
        graph, known = graph_of(scene), method.vocabulary.categories
        stay = tuple(piece for piece in scene.objects if piece.locked or piece.category not in known)
        if len(stay) == len(scene.objects):
            raise SceneKitError(f"{place_of(scenes, scene, len(loaded) > 1)}every piece is locked, so nothing can move")
        plan = Scene(id=scene.id, flat=scene.flat, room=scene.room, objects=stay).with_meshes(scene.meshes)
        shown = graph.model_copy(update={"objects": tuple(node for node in graph.objects if node.category in known)})
        job = Job(0, plan, shown, sizes={piece.id: piece.size for piece in scene.objects}, brief=Brief(more=0))
        jobs.append(replace(job, source=scene))

    def rooms() -> Iterator[Scene]:
        for job, scene, _ in Furnisher(method, seed, True, best_of).in_batches(repeated(jobs, n)):
            assert job.source
            looks, scene = (
                {piece.id: piece.shape for piece in job.source.objects},
                in_graph_order(scene, graph_of(job.source)),
            )
            yield scene.changed(objects=tuple(p.model_copy(update={"shape": looks[p.id]}) for p in scene.objects))

    return list(rooms())
