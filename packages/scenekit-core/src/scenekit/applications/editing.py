"""Changing one thing in a room, so that related things follow."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from scenekit.applications.inputs import checked, one_scene
from scenekit.errors import SceneKitError, quoted
from scenekit.geometry import boxes as bx
from scenekit.layout import Edits, seeded
from scenekit.methods import Method, as_method
from scenekit.part_trees import named_parts
from scenekit.refinement.space import Space, faults
from scenekit.room import MAX_HEIGHT, MAX_SPAN
from scenekit.scene import Scene, placement
from scenekit.shapes import with_shapes
from scenekit.sources import Source, place_of
from scenekit.structure.hierarchy import restructured
from scenekit.structure.leaders import find_supports
from scenekit.traits import trait_table
from scenekit.vocabulary import traits_of


def edit(
    scene: Source,
    method: str | Path | Method | None = None,
    *,
    move: Mapping[str, Sequence[float]] | None = None,
    turn: Mapping[str, float] | None = None,
    resize: Mapping[str, Sequence[float]] | None = None,
    reshape: Mapping[str, str | None] | None = None,
    room_type: str | None = None,
    seed: int = 0,
) -> Scene:
    """The scene after some edits. Related pieces follow, and the others stay.

    By piece id: `move` is a shift in x and y, `turn` is counter-clockwise in radians, and `resize` is the new width,
    depth and height, of a piece or of a part such as `chair-1/back`. `reshape` gives a new shape, or another piece's.
    The edit is done as asked, and `notes` says if it makes anything overlap.
    """
    old = one_scene(scene)
    where = place_of(scene, old)
    if not (move or turn or resize or reshape):
        raise SceneKitError("nothing to do: give --move, --turn, --resize, --reshape or --graph")
    ids = [piece.id for piece in old.objects]
    if reshape or any(name not in ids for name in resize or ()):
        old = with_shapes(old)
    edits = _edits(old, move or {}, turn or {}, resize or {}, reshape or {}, where)
    method = as_method(method, "edit")
    seen = checked(old, method, room_type, where, all_known=False)
    known = seen.changed(objects=tuple(p for p in seen.objects if p.category in method.vocabulary.categories))
    named = {*edits.boxes, *edits.parts, *edits.shapes, *filter(None, edits.shapes.values())}
    checked(seen.changed(objects=tuple(p for p in seen.objects if p.id in named)), method, None, where, all_known=True)
    with method.using("edit") as network:
        boxes, known = network.edit(known, edits, seeded(seed))
    shaped, before, after = {piece.id: piece for piece in known.objects}, old.boxes, old.boxes
    seen_by_method = np.array([name in shaped for name in ids])
    after[seen_by_method] = boxes
    # What the weights do not know still rides on what it stands on.
    for rider, host in np.argwhere(find_supports(before) & ~seen_by_method[:, None]):
        if not old.objects[rider].locked:
            after[rider] = bx.from_frame(after[host], bx.in_frame(before[host], before[rider]))
            after[rider, bx.Z] += bx.tops(after[host]) - bx.tops(before[host])
    pieces = [shaped.get(piece.id, piece) for piece in old.objects]
    for index in np.flatnonzero(np.abs(after - before).max(axis=1) > 5e-5):
        pieces[index] = pieces[index].model_copy(update=placement(after[index]))
    result = old.changed(objects=tuple(pieces)).with_meshes(known.meshes)
    spoiled = [name for name, was, now in zip(ids, _at_fault(old), _at_fault(result), strict=True) if now > was]
    notes = (f"after the edit, {', '.join(spoiled)} overlap a wall, a door's zone or a piece; refine mends that",)
    return restructured(result.changed(notes=notes if spoiled else ()))


def _at_fault(scene: Scene) -> np.ndarray:
    traits = traits_of([scene])
    misplaced, colliding = faults(
        Space.of(scene.room), scene.boxes, trait_table(traits[p.category] for p in scene.objects)
    )
    return misplaced + colliding.sum(axis=1)


def _numbers(values: Sequence[float], count: int, what: str, least: float, most: float) -> np.ndarray:
    numbers = np.array(values, dtype=float).ravel()
    if len(numbers) != count or not ((numbers >= least) & (numbers <= most)).all():
        raise SceneKitError(f"{what} needs {count} number{'s' * (count > 1)} from {least:g} to {most:g}")
    return numbers


def _edits(
    scene: Scene,
    move: Mapping[str, Sequence[float]],
    turn: Mapping[str, float],
    resize: Mapping[str, Sequence[float]],
    reshape: Mapping[str, str | None],
    where: str,
) -> Edits:
    pieces = {piece.id: piece for piece in scene.objects}
    originals, boxes = dict(zip(pieces, scene.boxes, strict=True)), dict[str, np.ndarray]()
    parts: dict[str, dict[str, np.ndarray]] = defaultdict(dict)

    def existing(name: str, changed: bool = True) -> str:
        if name not in pieces:
            raise SceneKitError(f"{where}there is no piece {quoted(name)}; the pieces are {', '.join(pieces)}")
        if changed and pieces[name].locked:
            raise SceneKitError(f'{where}{name} is locked; remove its "locked" to edit it')
        return name

    def box(name: str) -> np.ndarray:
        return boxes.setdefault(name, originals[existing(name)])

    for name, shift in move.items():
        box(name)[:2] += _numbers(shift, 2, f"the move of {name}, in metres,", -MAX_SPAN, MAX_SPAN)
    for name, angle in turn.items():
        box(name)[bx.YAW] += _numbers([angle], 1, f"the turn of {name}", -1e4, 1e4)[0]
    for name, values in resize.items():
        size = _numbers(values, 3, f"the size of {name}, in metres,", 0.001, MAX_HEIGHT)
        owner = max(
            (each for each in pieces if f"{name}/".startswith(f"{each}/")), key=len, default=name.partition("/")[0]
        )
        if name == existing(owner):
            # What hangs keeps its top, and all else its bottom.
            grows = -1 if traits_of([scene])[pieces[name].category].hangs else 1
            box(name)[bx.Z] += grows * (size[2] - box(name)[bx.HEIGHT]) / 2
            box(name)[3:6] = size
            continue
        shape, path = pieces[owner].shape, name[len(owner) + 1 :]
        paths = [each for each, _ in named_parts(shape.parts)] if shape else []
        if path not in paths:
            raise SceneKitError(f"{where}{owner} has no part {quoted(path)}; its parts are {', '.join(paths)}")
        if owner in reshape:
            raise SceneKitError(f"{owner} cannot get a new shape and have a part resized in one edit")
        parts[owner][path] = size
    return Edits(
        boxes, dict(parts), {existing(name): other and existing(other, False) for name, other in reshape.items()}
    )
