"""Changing one thing in a room, so that related things follow."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np

from scenekit.applications.inputs import checked, one_scene
from scenekit.checking import check
from scenekit.errors import SceneKitError, quoted
from scenekit.geometry import boxes as bx
from scenekit.layout import Edits, seeded
from scenekit.methods import Method, as_method
from scenekit.part_trees import named_parts
from scenekit.room import MAX_HEIGHT, MAX_SPAN
from scenekit.scene import Scene, placement
from scenekit.shapes import DEFAULT, ShapeBuilder, backend_of, with_shapes
from scenekit.sources import Source, place_of
from scenekit.structure.hierarchy import restructured
from scenekit.structure.leaders import find_supports
from scenekit.vocabulary import traits_of


def edit(
    scene: Source,
    method: str | Path | Method | None = None,
    *,
    move: Mapping[str, Sequence[float]] | None = None,
    turn: Mapping[str, float] | None = None,
    resize: Mapping[str, Sequence[float]] | None = None,
    reshape: Mapping[str, str | None] | None = None,
    remove: Collection[str] = (),
    lock: Mapping[str, bool] | None = None,
    follow: bool = True,
    room_type: str | None = None,
    seed: int = 0,
) -> Scene:
    """The scene after some edits. Related pieces follow, and the others stay.

    By piece id: `move` is a shift in x and y, `turn` is counter-clockwise in radians, and `resize` is the new width,
    depth and height, of a piece or of a part such as `chair-1/back`. `reshape` gives a new shape, or another piece's.
    `remove` takes pieces out with what stands on them, and `lock` says whether a piece is to be locked. Without
    `follow`, no method is needed, and a piece takes along only what stands on it. The edit is done as asked, and
    `notes` says if it makes anything overlap.
    """
    old, lock = one_scene(scene), lock or {}
    where, remove = place_of(scene, old), [remove] if isinstance(remove, str) else remove
    if not (move or turn or resize or reshape or remove or lock):
        raise SceneKitError("nothing to do: give --move, --turn, --resize, --reshape, --remove, --lock or --graph")
    for name in lock:
        _existing(old, name, where, changed=False)
    old = _locked(old, {name: False for name, locked in lock.items() if not locked})
    result = old = _without(old, {_existing(old, name, where) for name in remove})
    if move or turn or resize or reshape:
        if reshape or set(resize or ()) - {piece.id for piece in old.objects}:
            old = with_shapes(old)
        edits = _edits(old, move or {}, turn or {}, resize or {}, reshape or {}, where)
        if follow:
            result = _placed(old, *_by_method(old, edits, as_method(method, "edit"), room_type, where, seed))
        else:
            result = _placed(old, edits.boxes, _reshaped(old, edits, seed))
    spoiled = sorted(check(result).invalid - check(old).invalid)
    notes = (f"after the edit, {', '.join(spoiled)} overlap a wall, a door's zone or a piece; refine mends that",)
    return restructured(_locked(result, lock).changed(notes=notes if spoiled else ()))


def _by_method(
    scene: Scene, edits: Edits, method: Method, room_type: str | None, where: str, seed: int
) -> tuple[dict[str, np.ndarray], Scene]:
    """The new boxes and shapes of the pieces that the weights know."""
    seen = checked(scene, method, room_type, where, all_known=False)
    known = seen.changed(objects=tuple(p for p in seen.objects if p.category in method.vocabulary.categories))
    named = {*edits.boxes, *edits.parts, *edits.shapes, *filter(None, edits.shapes.values())}
    checked(seen.changed(objects=tuple(p for p in seen.objects if p.id in named)), method, None, where, all_known=True)
    with method.using("edit") as network:
        boxes, known = network.edit(known, edits, seeded(seed))
    return dict(zip((piece.id for piece in known.objects), boxes, strict=True)), known


def _reshaped(scene: Scene, edits: Edits, seed: int) -> Scene:
    if edits.parts:
        raise SceneKitError("resizing a part needs a method; leave out --alone")
    if not edits.shapes:
        return scene
    shapes = {piece.id: piece.shape for piece in scene.objects}
    shapes |= {name: shapes[other] if other else None for name, other in edits.shapes.items()}
    bare = scene.changed(objects=tuple(piece.model_copy(update={"shape": shapes[piece.id]}) for piece in scene.objects))
    return ShapeBuilder(backend_of(scene) or DEFAULT)(bare, seed=seed + 1)


def _placed(old: Scene, boxes: Mapping[str, np.ndarray], shaped: Scene) -> Scene:
    """`old` with new boxes and shapes. A piece that has no new box still rides on what it stands on."""
    before, new = old.boxes, {piece.id: piece for piece in shaped.objects}
    after = np.array([boxes.get(piece.id, box) for piece, box in zip(old.objects, before, strict=True)])
    for rider, host in sorted(np.argwhere(find_supports(before)), key=lambda pair: before[pair[0], bx.Z]):
        if not (old.objects[rider].locked or old.objects[rider].id in boxes):
            after[rider] = bx.from_frame(after[host], bx.in_frame(before[host], before[rider]))
            after[rider, bx.Z] += bx.tops(after[host]) - bx.tops(before[host])
    pieces = [new.get(piece.id, piece) for piece in old.objects]
    for index in np.flatnonzero(np.abs(after - before).max(axis=1) > 5e-5):
        pieces[index] = pieces[index].model_copy(update=placement(after[index]))
    return old.changed(objects=tuple(pieces)).with_meshes(shaped.meshes)


def _without(scene: Scene, names: set[str]) -> Scene:
    supports, gone = find_supports(scene.boxes), np.array([piece.id in names for piece in scene.objects], dtype=bool)
    loose = np.array([not piece.locked for piece in scene.objects], dtype=bool)
    while (falling := loose & ~gone & (supports & gone).any(axis=1)).any():
        gone |= falling
    pieces = tuple(compress(scene.objects, ~gone))
    ids = {piece.id for piece in pieces}
    return scene.changed(objects=pieces, relations=tuple(r for r in scene.relations if ids.issuperset(r[::2])))


def _locked(scene: Scene, lock: Mapping[str, bool]) -> Scene:
    return scene.changed(
        objects=tuple(p.model_copy(update={"locked": lock.get(p.id, p.locked)}) for p in scene.objects)
    )


def _existing(scene: Scene, name: str, where: str, changed: bool = True) -> str:
    pieces = {piece.id: piece for piece in scene.objects}
    if name not in pieces:
        raise SceneKitError(f"{where}there is no piece {quoted(name)}; the pieces are {', '.join(pieces)}")
    if changed and pieces[name].locked:
        raise SceneKitError(f"{where}{name} is locked; unlock it to edit it")
    return name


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
    existing = partial(_existing, scene, where=where)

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
        boxes,
        dict(parts),
        {existing(name): other and existing(other, changed=False) for name, other in reshape.items()},
    )
