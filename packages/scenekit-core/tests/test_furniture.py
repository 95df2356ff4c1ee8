import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from scenekit import with_shapes
from scenekit.furniture import BUILDERS, build_piece
from scenekit.furniture.palettes import random_palette
from scenekit.geometry import boxes as bx
from scenekit.traits import KNOWN

PALETTE = random_palette(np.random.default_rng(0))


def built(category, size, seed):
    return build_piece(category, size, np.random.default_rng(seed), PALETTE)


def test_every_built_in_category_has_a_builder():
    assert set(BUILDERS) == set(KNOWN)


@pytest.mark.parametrize("category", BUILDERS)
@settings(max_examples=8)
@given(st.tuples(*[st.floats(0.02, 3)] * 3), st.integers(0, 1000))
def test_parts_are_closed_and_fill_the_box_at_any_size(category, size, seed):
    tree, meshes = built(category, size, seed)
    vertices = np.concatenate([meshes[leaf.mesh].vertices + leaf.center for leaf in tree.leaves()])
    assert vertices.min(axis=0) == pytest.approx(-np.array(size) / 2, abs=1e-4)
    assert vertices.max(axis=0) == pytest.approx(np.array(size) / 2, abs=1e-4)
    for mesh in meshes.values():
        solid = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
        assert solid.is_watertight and solid.is_winding_consistent and solid.volume > 0


@pytest.mark.parametrize("category", ["double_bed", "sofa", "dining_chair", "dining_table", "wardrobe", "desk"])
def test_main_categories_have_several_builds(category):
    size = np.add(BUILDERS[category].smallest, BUILDERS[category].largest) / 2
    trees = [built(category, size, seed) for seed in range(12)]
    assert (
        len({tuple((leaf.label, len(meshes[leaf.mesh].faces)) for leaf in tree.leaves()) for tree, meshes in trees})
        >= 4
    )


@pytest.mark.parametrize("seed", range(5))
def test_a_chair_has_its_back_behind_and_its_legs_below(seed):
    parts = {part.label: part for part in built("dining_chair", (0.45, 0.5, 0.9), seed)[0].children}
    assert parts["back"].center[1] > 0.1 and parts["base"].center[2] < parts["seat"].center[2]
    assert [leg.label for leg in parts["base"].children] == ["leg"] * 4


def test_an_unknown_category_is_a_plain_box():
    tree, meshes = built("harpsichord", (1, 2, 3), 0)
    (leaf,) = tree.leaves()
    assert (leaf.size, len(meshes[leaf.mesh].faces)) == ((1, 2, 3), 12)


def test_equal_pieces_look_alike_and_another_seed_changes_them(make_scene):
    scene = make_scene(*[(f"c{k}", "dining_chair", k + 1, 1, 0.45, 0.5, 0.9, k) for k in range(3)])
    first, second = (with_shapes(scene, seed=seed).objects for seed in (1, 2))
    assert first[0].shape == first[1].shape == first[2].shape != second[0].shape


@pytest.mark.parametrize("side", [-1, 1])
def test_a_corner_sofa_keeps_its_chaise_away_from_the_table(make_scene, side):
    rows = (
        ("sofa", "corner_sofa", 2.5, 3.2, 2.8, 1.6, 0.8, 0),
        ("table", "coffee_table", 2.5 + 0.6 * side, 2.5, 1, 0.6, 0.4, 0),
    )
    scene = with_shapes(make_scene(*rows))
    parts = np.array([(*leaf.center, *leaf.size, 0) for leaf in scene.objects[0].shape.parts.leaves()])
    assert bx.penetrations(bx.from_frame(scene.boxes[0], parts), scene.boxes[1]).max() < 0
