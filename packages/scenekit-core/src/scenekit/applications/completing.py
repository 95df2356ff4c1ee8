"""Adding what a room lacks."""

from collections.abc import Sequence
from pathlib import Path

from scenekit.applications.inputs import batches, checked
from scenekit.errors import SceneKitError, quoted, suggestion
from scenekit.furnishing import Furnisher, Job
from scenekit.methods import Method, as_method
from scenekit.room import normalised_name
from scenekit.scene import Scene
from scenekit.shapes import Backend, ShapeBuilder, backend_of
from scenekit.sources import Source, load, place_of


def complete(
    scenes: Source,
    method: str | Path | Method | None = None,
    *,
    add: Sequence[str] = (),
    room_type: str | None = None,
    seed: int = 0,
    refine: bool = True,
    shapes: Backend = None,
) -> list[Scene]:
    """Each scene with the pieces that the method misses added. The given pieces stay exactly as they are.

    With `add`, one piece of each of those categories is suggested instead. New pieces get shapes from `shapes`, or
    else from the back end that made the given ones'.
    """
    ability, wanted = "suggest" if add else "complete", tuple(map(normalised_name, add))
    loaded, method = load(scenes), as_method(method, ability)
    method.using(ability)
    for name in wanted:
        if name not in (known := method.vocabulary.categories):
            raise SceneKitError(f"--add: unknown category {quoted(name)}; {suggestion(name, known)}")
    plans = [checked(s, method, room_type, place_of(scenes, s, len(loaded) > 1), all_known=False) for s in loaded]
    furnisher, done = Furnisher(method, seed, refine, completing=True), []
    builders = {name: ShapeBuilder(shapes or name, method) for name in set(map(backend_of, plans))}
    for batch in batches(plans):
        for (_, plan), (scene, hints) in zip(
            batch, furnisher.furnish([Job(*each, wanted=wanted) for each in batch]), strict=True
        ):
            looks = {(piece.category, piece.size): piece.shape for piece in plan.objects}
            added = [
                p.model_copy(update={"shape": looks.get((p.category, p.size))})
                for p in scene.objects[len(plan.objects) :]
            ]
            notes = scene.notes if added or wanted else (*scene.notes, "nothing was found that is missing and fits")
            done.append(builders[backend_of(plan)](scene.changed(objects=(*plan.objects, *added), notes=notes), hints))
    return done
