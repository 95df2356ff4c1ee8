"""Reconstruction, editing, completion and labelling of unseen rooms.

Usage: python benchmarks/applications.py RUN SCENES
"""

import sys

import numpy as np
from scipy.optimize import linear_sum_assignment

import scenekit
from scenekit.geometry import boxes as bx


def categories(scene):
    return np.array([piece.category for piece in scene.objects])


def reconstruction(method, scenes, **options):
    """Pieces are matched within their category by distance, never by id."""
    errors = []
    for real, decoded in zip(scenes, scenekit.reconstruct(scenes, method, **options), strict=True):
        for name in set(categories(real)):
            a, b = (scene.boxes[categories(scene) == name, :3] for scene in (real, decoded))
            distances = np.linalg.norm(a[:, None] - b, axis=-1)
            errors += distances[linear_sum_assignment(distances)].tolist()
    return (
        f"{len(errors) / sum(len(s.objects) for s in scenes):.3f} of the pieces, median error {np.median(errors):.3f} m"
    )


def editing(method, scenes):
    """A table's chairs are the dining chairs within half a metre of it."""
    carried, others, rng = [], [], np.random.default_rng(0)
    for scene in (scene for scene in scenes if list(categories(scene)).count("dining_table") == 1):
        table = list(categories(scene)).index("dining_table")
        shift, name = bx.turned(np.array([0.5, 0]), rng.uniform(0, 2 * np.pi)), scene.objects[table].id
        moves = (scenekit.edit(scene, method, move={name: shift}).boxes - scene.boxes)[:, :2]
        chairs = (categories(scene) == "dining_chair") & (bx.footprint_gaps(scene.boxes)[table] < 0.5)
        carried += (np.linalg.norm(moves[chairs] - shift, axis=1) < 0.1).tolist()
        region = next(r.objects for r in scenekit.detect_structure(scene).regions if name in r.objects)
        others += np.linalg.norm(moves[[piece.id not in region for piece in scene.objects]], axis=1).tolist()
    return f"{np.mean(carried):.3f} of {len(carried)} chairs follow; other regions move at most {max(others):.3f} m"


def completion(method, scenes, choose):
    """`choose` picks what to remove from the keys of a room's regions. Beds of all sizes share a role, as sofas do."""
    partial, gone, traits = [], [], method.vocabulary.traits
    for scene in scenes:
        keys = {region.objects[0] for region in scenekit.detect_structure(scene).regions if region.label != "ceiling"}
        if len(scene.objects) > 2 and (key := choose([piece for piece in scene.objects if piece.id in keys])):
            gone.append(key.category)
            partial.append(scene.changed(objects=tuple(piece for piece in scene.objects if piece is not key)))
    done = scenekit.complete(partial, method)
    added = [categories(after)[len(before.objects) :] for before, after in zip(partial, done, strict=True)]
    same = np.mean([name in new for name, new in zip(gone, added, strict=True)])
    role = np.mean(
        [
            (traits[name].role or name) in {traits[n].role or n for n in new}
            for name, new in zip(gone, added, strict=True)
        ]
    )
    return (
        f"of {len(gone)}, the category {same:.3f} and the role {role:.3f}; {np.mean(list(map(len, added))):.2f} added"
    )


def labelling(method, scenes):
    """Every box is given with its yaw within 45 degrees of zero, so its front is hidden too."""
    rows = []
    for scene in scenes:
        boxes = [bx.quarter_turned(box, -round(box[6] / (np.pi / 2))) for box in scene.boxes]
        hidden = [
            p.model_copy(update={"category": "box", "size": tuple(b[3:6]), "yaw": b[6]})
            for p, b in zip(scene.objects, boxes, strict=True)
        ]
        (found,) = scenekit.generate_from_boxes(scene.changed(objects=tuple(hidden)), method, refine=False)
        rows += zip(
            categories(found) == categories(scene), np.cos(found.boxes[:, 6] - scene.boxes[:, 6]) > 0.9, strict=True
        )
    return "{:.3f} of categories and {:.3f} of fronts are right".format(*np.mean(rows, axis=0))


def main(run, source):
    method, scenes, rng = scenekit.load_method(run), scenekit.load(source), np.random.default_rng(0)
    print("room code alone:", reconstruction(method, scenes, room_code_only=True, refine=False))
    print("all codes:", reconstruction(method, scenes, refine=False))
    print("all codes, refined:", reconstruction(method, scenes))
    print("a table moved 0.5 m:", editing(method, scenes))
    traits = method.vocabulary.traits
    for name, which in (("a bed, sofa, dining table or desk", lambda p: traits[p.category].role), ("any key", bool)):

        def choose(keys, which=which):
            keys = list(filter(which, keys))
            return keys[rng.integers(len(keys))] if keys else None

        print(f"{name} removed:", completion(method, scenes, choose))
    print("unlabelled boxes:", labelling(method, scenes))


if __name__ == "__main__":
    main(*sys.argv[1:])
