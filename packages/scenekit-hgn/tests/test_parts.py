import numpy as np
import pytest
import torch
import trimesh

import scenekit
from scenekit.furniture import BUILDERS
from scenekit.geometry import oriented
from scenekit.part_trees import chamfer, parent_part, part_boxes, shape_scene, surface_points
from scenekit.scene import Part
from scenekit.shape_vocabulary import ShapeVocabulary
from scenekit.training.checkpoints import read_tensors
from scenekit_hgn.parts.config import PAPER_PARTS, PartsConfig
from scenekit_hgn.parts.objects import ObjectNetworks

SMALL = {"structure_width": 32, "geometry_width": 48, "message_width": 8, "batch_size": 4, "cells": 3, "part_width": 8}
TINY_ROOMS = {"width": 16, "message_width": 8, "latent": 4, "batch_size": 4}


def rack(count):
    slats = [
        Part(label="slat", center=(k / count - 0.5 + 0.5 / count, 0, 0), size=(1 / count, 0.1 + 0.3 * (k == 0), 1))
        for k in range(count)
    ]
    return shape_scene(f"rack-{count}", "rack", "test", parent_part("rack", slats), {})


def leaves(piece):
    return list(piece.shape.parts.leaves())


def test_a_part_tree_of_boxes_is_learned_and_more_than_ten_children_lose_none(tmp_path):
    racks = [rack(3), rack(13)]
    scenekit.train(
        "parts",
        racks,
        val=racks,
        out=tmp_path,
        steps=400,
        settings=SMALL | {"vary": False, "learning_rate": 0.01},
        quiet=True,
    )
    for real, decoded in zip(racks, scenekit.reconstruct(racks, tmp_path), strict=True):
        a, b = real.objects[0].shape.parts, decoded.objects[0].shape.parts
        assert [child.label for child in b.children] == [child.label for child in a.children]
        assert chamfer(surface_points(a, None, 3000), surface_points(b, None, 3000)) < 0.003


@pytest.mark.parametrize("preset", [{}, PAPER_PARTS])
def test_every_weight_gets_a_gradient(preset):
    scenes = scenekit.load("furniture:7")[5:]
    with torch.random.fork_rng():
        torch.manual_seed(0)
        objects = ObjectNetworks(PartsConfig(**preset | SMALL), ShapeVocabulary.of(scenes))
        trees = [objects.tree(s.objects[0].category, s.objects[0].shape.parts, s.meshes) for s in scenes]
        for progress in (0, 1):
            sum(objects.loss(trees, progress).values()).backward()
    assert [name for name, weight in objects.named_parameters() if weight.grad is None] == []


@pytest.fixture(scope="module")
def shipped():
    return scenekit.load_method("parts")


@pytest.mark.parametrize("index", range(len(BUILDERS)), ids=list(BUILDERS))
def test_shipped_shapes_fill_their_boxes_with_closed_parts_that_touch(shipped, index):
    (scene,) = scenekit.load(f"furniture:{index + 1}:5")[index:]
    scene = scenekit.with_shapes(scene, shipped)
    (piece,) = scene.objects
    vertices = np.concatenate([scene.meshes[leaf.mesh].vertices + leaf.center for leaf in leaves(piece)])
    assert np.ptp(vertices, axis=0) == pytest.approx(piece.size, abs=0.005) and piece.shape.backend == "parts"
    assert all(trimesh.Trimesh(mesh.vertices, mesh.faces, process=False).is_volume for mesh in scene.meshes.values())
    touching = oriented.gaps(part_boxes(leaves(piece))) < 0.002
    assert np.linalg.matrix_power(touching, len(touching)).all()


def test_the_structure_code_alone_decides_the_parts(shipped):
    objects = shipped.network.objects
    scene = scenekit.with_shapes(scenekit.load("furniture:7")[6], shipped)
    codes = torch.tensor([scene.objects[0].shape.code] * 2)
    codes[1, objects.config.structure_code :] += 1
    category = torch.tensor([objects.vocabulary.classes["dining_chair"]] * 2)
    decoded = objects.decoder(codes, objects.condition(category, torch.tensor([scene.objects[0].size] * 2)), category)
    assert torch.equal(*(decoded.label[decoded.owner == k] for k in (0, 1)))
    assert not torch.allclose(*(decoded.geometry[decoded.owner == k] for k in (0, 1)))


def test_a_generated_room_has_matching_chairs_that_the_seed_changes(cli):
    for seed in (0, 1):
        words = ["--floor", "7x4.5", "--room-type", "living_dining_room", "--shapes", "parts", "--seed", seed]
        assert cli("generate", "hgn", *words, "--out", f"{seed}.json").exit_code == 0
    first, second = (scenekit.load(f"{seed}.json")[0] for seed in (0, 1))
    chairs = [piece for piece in first.objects if piece.category == "dining_chair"]
    assert len(chairs) > 1 and all(chair.shape == chairs[0].shape for chair in chairs)
    assert {"base", "seat", "back"} <= {part.label for part in chairs[0].shape.parts.children}
    assert sum(len(leaves(piece)) for piece in first.objects) >= 40
    assert chairs[0].shape.weights == first.origin.weights and not first.meshes.keys() & second.meshes.keys()


def test_an_unknown_category_is_procedural_and_says_so(shipped, make_scene):
    scene = scenekit.with_shapes(
        make_scene(("a", "harp", 1, 1, 1, 1, 1, 0), ("b", "vase", 3, 3, 0.2, 0.2, 0.3, 0)), shipped
    )
    assert [piece.shape.backend for piece in scene.objects] == ["procedural", "parts"] and "harp" in scene.notes[0]


@pytest.mark.parametrize(("how", "changes"), [("two_stage", True), ("separate", False)])
def test_only_two_stage_training_fine_tunes_the_object_networks(rooms, tmp_path, shipped, how, changes):
    settings = TINY_ROOMS | {"object_training": how, "object_share": 0, "shapes": "furniture:30"}
    scenekit.train("hgn", rooms, out=tmp_path, steps=25, settings=settings, quiet=True)
    after = read_tensors(tmp_path / "checkpoint.safetensors")[0]
    assert (
        after["network/shapes.objects.decoder.box_head.weight"] != shipped.network.objects.decoder.box_head.weight
    ).any() == changes
    assert after["network/shapes.head.weight"].any()


@pytest.mark.parametrize("how", ["two_stage", "end_to_end"])
def test_rooms_train_with_a_shape_source_that_the_user_names(cli, rooms_file, how):
    chair = rack(3)
    scenekit.save(
        chair.changed(objects=(chair.objects[0].model_copy(update={"category": "chair"}),)), "furniture_set.jsonl"
    )
    settings = TINY_ROOMS | {f"parts.{key}": value for key, value in SMALL.items()} | {"object_training": how}
    words = [f"--set={key}={value}" for key, value in settings.items()]
    assert (
        cli("train", "hgn", "--data", rooms_file, "--shapes", "furniture_set.jsonl", "--steps", 12, *words).exit_code
        == 0
    )
    known = scenekit.load_method("runs/hgn").vocabulary.shapes.categories
    assert "chair" in known and "wardrobe" in known and "dining_chair" not in known
    assert cli("generate", "runs/hgn", "--floor", "4x4", "--shapes", "parts", "--out", "room.glb").exit_code == 0


def test_data_with_no_part_trees_is_refused(cli, rooms_file, tmp_path):
    result = cli("train", "parts", "--data", rooms_file, "--steps", 1)
    assert result.exit_code == 1 and "part tree" in result.stderr and not list(tmp_path.iterdir())


@pytest.mark.slow
def test_the_paper_preset_trains_on_the_full_template(tmp_path):
    scenekit.train("parts", "furniture:8", out=tmp_path, steps=8, preset="paper", quiet=True)
    scene = scenekit.with_shapes(scenekit.load("furniture:7")[6], tmp_path)
    assert {len(mesh.vertices) for mesh in scene.meshes.values()} == {5402}
