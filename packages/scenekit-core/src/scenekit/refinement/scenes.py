"""Refinement of whole scenes, with notes on what could not be mended."""

from collections.abc import Mapping

import numpy as np

from scenekit.errors import SceneKitError
from scenekit.refinement.mending import Mended, mend
from scenekit.refinement.space import Space, faults
from scenekit.refinement.wishes import Wishes
from scenekit.relations import NAMES, holding, links_of
from scenekit.scene import Scene, placement
from scenekit.structure.hierarchy import restructured
from scenekit.traits import Traits, trait_table
from scenekit.vocabulary import traits_of

UNMET, DROPPED = "could not meet: ", "dropped "
MOST_OVERLAPS = 20_000


def refine(scene: Scene, onto_walls: bool = False) -> Scene:
    """The scene with its furniture inside, apart, clear of doors, within reach and true to its relations.

    It changes as little as can be, and locked pieces stay as they are. `notes` names each piece that was dropped,
    and each fault that remains. With `onto_walls`, a piece that needs a wall at its back is brought to one.
    """
    traits, space = traits_of([scene]), Space.of(scene.room)
    table = trait_table(traits[piece.category] for piece in scene.objects)
    locked = np.array([piece.locked for piece in scene.objects], dtype=bool)
    if len(table) > 200 and (pairs := faults(space, scene.boxes, table)[1].sum() // 2) > MOST_OVERLAPS:
        raise SceneKitError(f"{scene.id}: {pairs:,} pairs of pieces overlap; refinement takes {MOST_OVERLAPS:,}")
    ids, categories = [piece.id for piece in scene.objects], [piece.category for piece in scene.objects]
    wishes = Wishes.of(ids, categories, scene.boxes, scene.relations) if scene.relations else None
    return applied(scene, mend(space, scene.boxes, table, locked, onto_walls=onto_walls, wishes=wishes), space, traits)


def applied(scene: Scene, mended: Mended, space: Space, traits: Mapping[str, Traits]) -> Scene:
    """The scene as it was mended. A piece that did not move keeps its numbers exactly."""
    moved = np.abs(mended.boxes - scene.boxes).max(axis=1, initial=0) > 5e-5
    pieces, notes = [], [note for note in scene.notes if not note.startswith(UNMET)]
    for index, piece in enumerate(scene.objects):
        if not mended.kept[index]:
            notes.append(f"{DROPPED}{piece.id}: there is no room for it")
            continue
        pieces.append(piece.model_copy(update=placement(mended.boxes[index])) if moved[index] else piece)
        if mended.stuck[index]:
            notes.append(f"no free place was found for {piece.id}, so it overlaps a wall or another piece")
        if mended.blocked[index]:
            notes.append(f"no clear way leads to {piece.id}")
    if mended.blocked_doors.any():
        notes.append("no clear way leads to a door")
    names = [piece.id for piece in scene.objects]
    if len(links := links_of(names, scene.relations)):
        unmet = links[~holding(links, mended.boxes) & mended.kept[links[:, ::2]].all(axis=1)]
        notes += [f"{UNMET}{names[subject]} {NAMES[rule]} {names[other]}" for subject, rule, other in unmet]
    if space.has_walls and any(piece.locked for piece in pieces):
        misplaced, colliding = faults(space, mended.boxes[mended.kept], trait_table(traits[p.category] for p in pieces))
        wrong = [p.id for p, bad in zip(pieces, misplaced | colliding.any(axis=1), strict=True) if bad and p.locked]
        if wrong:
            verbs = "is locked, but overlaps" if len(wrong) == 1 else "are locked, but overlap"
            notes.append(f"{', '.join(wrong)} {verbs} a wall, a door's zone or another piece")
    ids = {piece.id for piece in pieces}
    result = scene.changed(
        objects=tuple(pieces),
        relations=tuple(relation for relation in scene.relations if ids.issuperset(relation[::2])),
        notes=tuple(dict.fromkeys(notes)),
        origin=scene.origin and scene.origin.model_copy(update={"refined": True}),
    )
    return result if result.objects == scene.objects else restructured(result)
