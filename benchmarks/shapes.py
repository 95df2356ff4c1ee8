"""Eight samples of each category from a `parts` run: their soundness, their novelty, and sheets to look at.

Usage: python benchmarks/shapes.py RUN TRAINING_SHAPES FOLDER
"""

import sys
from pathlib import Path

import numpy as np
import trimesh
from PIL import Image
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

import scenekit
from scenekit.export.model import piece_node
from scenekit.export.picture import render_solids
from scenekit.pairing import ShapeLibrary
from scenekit.part_trees import chamfer, surface_points
from scenekit_hgn.parts.shaping import Shaper

GAP, SAMPLES = 0.01, 8


def solids(scene):
    return list(piece_node(scene, scene.objects[0], np.zeros(2)).solids())


def is_one_assembly(meshes):
    """Two parts are joined if points on their surfaces, about 4 mm apart, come within `GAP`."""
    clouds = [
        np.concatenate([m.vertices, trimesh.sample.sample_surface(m, int(min(m.area * 6e4, 2e5)) + 1, seed=0)[0]])
        for m in meshes
    ]
    joined = np.eye(len(meshes), dtype=bool)
    for i, j in zip(*np.triu_indices(len(meshes), 1), strict=True):
        low, high = (
            np.maximum(meshes[i].bounds[0], meshes[j].bounds[0]) - GAP,
            np.minimum(meshes[i].bounds[1], meshes[j].bounds[1]) + GAP,
        )
        if (low < high).all():
            a, b = (clouds[k][((clouds[k] > low) & (clouds[k] < high)).all(axis=1)] for k in (i, j))
            joined[i, j] = len(a) and len(b) and KDTree(a).query(b, distance_upper_bound=GAP)[0].min() < GAP
    return connected_components(joined, directed=False)[0] == 1


def novelty(scene, library):
    """The Chamfer distance to the nearest training shape of the category, each in units of its diagonal."""

    def cloud(each):
        root = each.objects[0].shape.parts
        return (surface_points(root, each.meshes, 2048) - root.center) / np.linalg.norm(root.size)

    return 1000 * chamfer(cloud(scene), cloud(library.shapes[library.matches(scene, scene.objects[0])[0]][0]))


def main(run, training, folder):
    method, library = scenekit.load_method(run), ShapeLibrary(scenekit.load(training))
    unseen = scenekit.load(f"furniture:{30 * SAMPLES}:99")
    sets = {"unseen built-in shapes": unseen}
    with method.running() as network:
        objects = network.shapes.objects if hasattr(network, "shapes") else network.objects
        for name, polish in (("network alone", False), ("assembled", True)):
            shaper = Shaper(objects, network.checksum, polish)
            sets[name] = [
                shaper.furnish(scenekit.with_shapes(s, "none"), np.random.default_rng(k)) for k, s in enumerate(unseen)
            ]
    print(
        f"{'':24} one assembly; parts closed and outward; parts a piece; Chamfer x 1000 to the nearest training shape"
    )
    for name, scenes in sets.items():
        meshes = [[trimesh.Trimesh(mesh.vertices, mesh.faces, process=False) for mesh, _ in solids(s)] for s in scenes]
        whole, closed = list(map(is_one_assembly, meshes)), [mesh.is_volume for each in meshes for mesh in each]
        distance = np.median([novelty(scene, library) for scene in scenes])
        print(f"{name:24} {np.mean(whole):.3f}; {np.mean(closed):.3f}; {len(closed) / len(scenes):.1f}; {distance:.2f}")
        print("    apart:", *sorted(s.objects[0].category for s, good in zip(scenes, whole, strict=True) if not good))
    Path(folder).mkdir(parents=True, exist_ok=True)
    sheets = [Image.new("RGB", (160 * 10, 160 * SAMPLES)) for _ in range(3)]
    for index, scene in enumerate(sets["assembled"]):
        sheets[index % 30 // 10].paste(
            render_solids(solids(scene), -1.0, (160, 160), 0.35), (index % 10 * 160, index // 30 * 160)
        )
    for number, sheet in enumerate(sheets, start=1):
        sheet.save(Path(folder, f"parts-{number}.png"))


if __name__ == "__main__":
    main(*sys.argv[1:])
