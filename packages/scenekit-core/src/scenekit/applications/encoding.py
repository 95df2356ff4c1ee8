"""Rooms through a method's latent: back to themselves, or on the way to another."""

from pathlib import Path

import numpy as np

from scenekit.applications.inputs import batches, checked, one_scene
from scenekit.errors import SceneKitError
from scenekit.furnishing import with_layout
from scenekit.geometry.morphing import morphed
from scenekit.methods import Method, as_method
from scenekit.refinement.scenes import refine as refined
from scenekit.scene import Scene
from scenekit.shapes import Backend, ShapeBuilder, backend_of
from scenekit.sources import Source, load, place_of

MOST_STEPS = 1000


def reconstruct(
    scenes: Source,
    method: str | Path | Method | None = None,
    *,
    room_type: str | None = None,
    room_code_only: bool = False,
    refine: bool = True,
    shapes: Backend = None,
) -> list[Scene]:
    """Each scene encoded and decoded. Locked pieces stay as they are.

    With `room_code_only`, the decoder gets the floor and one code for the whole room, and no codes for regions or
    pieces. If `method` is a shape back end or its run, it is the pieces' shapes that are encoded and decoded.
    """
    loaded, method = load(scenes), as_method(method, "reconstruct")
    if method.is_shape_backend or method.only_reconstructs:
        with method.running() as shaper:
            return shaper.reconstruct_shapes(loaded, refine)
    given = [checked(s, method, room_type, place_of(scenes, s, len(loaded) > 1), all_known=True) for s in loaded]
    builders, done = {name: ShapeBuilder(shapes or name, method) for name in set(map(backend_of, given))}, []
    for batch in batches(given):
        with method.using("reconstruct") as network:
            layouts = network.reconstruct([scene for _, scene in batch], room_code_only)
        for (index, old), layout in zip(batch, layouts, strict=True):
            scene, hints = with_layout(
                Scene(id=old.id, room=old.room, notes=old.notes), layout, method.origin(0, index)
            )
            if layout.ids:
                pieces = {piece.id: piece for piece in scene.objects} | {p.id: p for p in old.objects if p.locked}
                objects = tuple(pieces[piece.id] for piece in old.objects)
                scene = scene.changed(objects=objects, relations=old.relations).with_meshes(old.meshes)
            done.append(builders[backend_of(old)](refined(scene) if refine else scene, hints))
    return done


def interpolate(
    start: Source,
    end: Source,
    method: str | Path | Method | None = None,
    *,
    steps: int = 7,
    room_type: str | None = None,
    refine: bool = True,
    shapes: Backend = None,
) -> list[Scene]:
    """`steps` rooms from one scene to another, floor and furniture together. The ends are reconstructions.

    A piece keeps its id along the way, and one that only the second room has gets a `+`.
    """
    if not 2 <= steps <= MOST_STEPS:
        raise SceneKitError(f"--steps must be from 2 to {MOST_STEPS}, not {steps}")
    ends, method = [(source, one_scene(source)) for source in (start, end)], as_method(method, "interpolate")
    first, last = (checked(scene, method, room_type, place_of(source, scene), all_known=True) for source, scene in ends)
    shares = np.linspace(0, 1, steps)
    rooms, frames = morphed(first.room, last.room, shares)
    with method.using("interpolate") as network:
        layouts = network.interpolate(first, last, rooms, frames, shares)
    build, done = ShapeBuilder(shapes or backend_of(first), method), []
    for step, (room, layout) in enumerate(zip(rooms, layouts, strict=True), start=1):
        # One origin for all, so that every step has the same colours and builds.
        scene, hints = with_layout(Scene(id=f"step-{step}", room=room), layout, method.origin(0, 0))
        done.append(build(refined(scene, onto_walls=1 < step < steps) if refine else scene, hints))
    return done
