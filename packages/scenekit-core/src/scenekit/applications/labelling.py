"""Rooms from boxes that have no categories."""

from pathlib import Path

from scenekit.applications.inputs import MOST_PIECES
from scenekit.errors import SceneKitError
from scenekit.furnishing import with_layout
from scenekit.intake import typed
from scenekit.methods import Method, as_method
from scenekit.refinement.scenes import refine as refined
from scenekit.scene import Scene
from scenekit.scene_files import read_scenes
from scenekit.shapes import Backend, ShapeBuilder
from scenekit.sources import Source, load, place_of


def generate_from_boxes(
    boxes: Source,
    method: str | Path | Method | None = None,
    *,
    room_type: str | None = None,
    n: int = 1,
    seed: int = 0,
    refine: bool = True,
    shapes: Backend = None,
) -> list[Scene]:
    """`n` rooms for each scene of boxes: the method decides what each box is and which side is its front.

    In a file, objects need no `category` or `id`, and any category is ignored. The `n` rooms differ in their shapes.
    """
    loaded = (
        list(read_scenes(boxes, unlabelled=True))
        if isinstance(boxes, str | Path) and Path(boxes).exists()
        else load(boxes)
    )
    method = as_method(method, "label")
    build, done = ShapeBuilder(shapes, method), list[Scene]()
    for given in loaded:
        where = place_of(boxes, given, len(loaded) > 1)
        if not 0 < len(given.objects) <= MOST_PIECES:
            raise SceneKitError(f"{where}has {len(given.objects)} boxes, and this needs from 1 to {MOST_PIECES}")
        plan = typed(Scene(id=given.id, room=given.room), method.vocabulary, room_type, where)
        with method.using("label") as network:
            layout = network.label(plan.changed(objects=given.objects))
        scene, _ = with_layout(plan, layout, method.origin(seed, 0))
        pieces = (
            new.model_copy(update={"locked": old.locked}) for new, old in zip(scene.objects, given.objects, strict=True)
        )
        scene = scene.changed(objects=tuple(pieces))
        scene = refined(scene) if refine else scene
        for copy in range(1, n + 1):
            origin = method.origin(seed, len(done)).model_copy(update={"refined": refine})
            done.append(build(scene.changed(id=f"{scene.id}-{copy}" if n > 1 else scene.id, origin=origin)))
    return done
