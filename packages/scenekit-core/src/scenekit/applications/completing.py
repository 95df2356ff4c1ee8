"""Adding what a room lacks."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from scenekit.applications.inputs import checked
from scenekit.briefs import brief_of, listed
from scenekit.errors import SceneKitError
from scenekit.furnishing import Furnisher
from scenekit.jobs import Job
from scenekit.judging import NOTHING
from scenekit.layout import Brief
from scenekit.methods import Method, as_method
from scenekit.registry import plugins
from scenekit.scene import Scene
from scenekit.shapes import Backend, ShapeBuilder, backend_of
from scenekit.sources import Source, load, place_of


def complete(
    scenes: Source,
    method: str | Path | Method | None = None,
    *,
    add: str | Iterable[str] = (),
    one: bool = False,
    on_furniture: bool = False,
    room_type: str | None = None,
    seed: int = 0,
    refine: bool = True,
    shapes: Backend = None,
) -> list[Scene]:
    """Each scene with the pieces that the method misses added. The given pieces stay exactly as they are.

    Instead, `add` names the pieces to suggest, as `generate`'s `want` does; `one` asks for a single piece of the
    method's choice; and `on_furniture` only for things that stand on other pieces. New pieces get shapes from
    `shapes`, or else from the back end that made the given ones'.
    """
    add = listed(add)
    briefed = one or on_furniture or any("=" in each for each in add)
    loaded, method = load(scenes), as_method(method, "brief" if briefed else "suggest" if add else "complete")
    method.using("suggest" if add else "complete")
    if briefed and "brief" not in plugins().methods[method.run.method].takes:
        raise SceneKitError(f"the method {method.run.method!r} takes no --one, --on-furniture or sizes")
    brief, traits = brief_of(add, (), 0.5, (), method.vocabulary, "--add: "), method.vocabulary.traits
    if on_furniture:
        if not any(each.stands_on for each in traits.values()):
            raise SceneKitError("these weights know nothing that stands on furniture")
        brief = Brief(brief.wanted, frozenset(name for name in traits if not traits[name].stands_on), 0.9)
    brief = replace(brief, more=1 if one else 0 if add and not on_furniture else None)
    plans = [checked(s, method, room_type, place_of(scenes, s, len(loaded) > 1), all_known=False) for s in loaded]
    builders, done = {name: ShapeBuilder(shapes or name, method) for name in set(map(backend_of, plans))}, []
    jobs = (Job(index, plan, brief=brief) for index, plan in enumerate(plans))
    for job, scene, hints in Furnisher(method, seed, refine, completing=True).in_batches(jobs):
        given = job.plan.objects
        looks = {(piece.category, piece.size): piece.shape for piece in given}
        added = [p.model_copy(update={"shape": looks.get((p.category, p.size))}) for p in scene.objects[len(given) :]]
        notes = scene.notes if added or add else tuple(dict.fromkeys((*scene.notes, NOTHING)))
        done.append(builders[backend_of(job.plan)](scene.changed(objects=(*given, *added), notes=notes), hints))
    return done
