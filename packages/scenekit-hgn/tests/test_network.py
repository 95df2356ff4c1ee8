import math

import numpy as np
import pytest
import torch

import scenekit
from scenekit.geometry import boxes as bx
from scenekit.vocabulary import Vocabulary
from scenekit_hgn.applications import SceneHGN
from scenekit_hgn.batches import Forest
from scenekit_hgn.config import PAPER, Config
from scenekit_hgn.edge_losses import normals_distance, parallel_loss, rotation_loss
from scenekit_hgn.trees import tree_of

TINY = {"width": 32, "message_width": 16, "latent": 8, "batch_size": 4, "shapes": "none"}


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_each_preset_trains_and_generates_through_the_command(cli, rooms_file, preset):
    settings = [f"--set={key}={value}" for key, value in TINY.items()]
    assert cli("train", "hgn", "--data", rooms_file, "--preset", preset, "--steps", 3, *settings).exit_code == 0
    assert (
        cli(
            "generate", "runs/hgn", "--floor", "5x4", "--room-type", "bedroom", "--no-refine", "--out", "a.json"
        ).exit_code
        == 0
    )
    (scene,) = scenekit.load("a.json")
    assert scene.objects and scene.origin.method == "hgn"


@pytest.mark.parametrize("preset", [{}, PAPER])
def test_every_weight_gets_a_gradient(rooms, preset):
    with torch.random.fork_rng():
        torch.manual_seed(0)
        network = SceneHGN(Config(**preset | TINY), Vocabulary.of(rooms))
        trees = [network.prepare(scene, np.random.default_rng(k)) for k, scene in enumerate(rooms[:16])]
        for progress in (0, 1):
            sum(network.loss(trees, progress).values()).backward()
    assert [name for name, weight in network.named_parameters() if weight.grad is None] == []


@pytest.mark.parametrize("preset", [{"dropout": 0, "mirror": False, "stretch": 0, "variants": 1}, PAPER])
def test_the_latent_tells_two_rooms_on_one_floor_apart(make_scene, tmp_path, preset):
    stands = [(f"s{x}", "nightstand", x, 3.8, 0.5, 0.4, 0.5, 0) for x in (1.4, 3.6)]
    floor = [(0, 0), (5.5, 0), (5, 4), (0, 4)]
    scenes = [
        make_scene(("bed", "double_bed", 2.5, 3, 1.6, 2, 1, 0), *stands, floor=floor),
        make_scene(
            ("desk", "desk", 1, 0.3, 1.2, 0.6, 0.7, math.pi), ("fern", "plant", 4.5, 0.5, 0.5, 0.5, 1, 0), floor=floor
        ),
    ]
    settings = preset | TINY | {"learning_rate": 0.005, "schedule": "cosine", "kl_weight": 0.02}
    scenekit.train("hgn", scenes, val=scenes, out=tmp_path, steps=300, settings=settings, quiet=True)
    decoded = scenekit.reconstruct(scenes, tmp_path, room_code_only=True, refine=False)
    for scene, result in zip(scenes, decoded, strict=True):
        assert sorted(piece.category for piece in result.objects) == sorted(piece.category for piece in scene.objects)
        assert np.linalg.norm(result.boxes[:, :2] - scene.boxes[:, None, :2], axis=-1).min(axis=1).max() < 0.3


@pytest.mark.parametrize(("count", "spacing"), [(23, 0.5), (14, 1.2), (100, 0.5)])
def test_large_regions_and_many_regions_lose_no_piece(make_scene, count, spacing):
    rows = [(f"c{k}", "chair", 1 + k % 10 * spacing, 1 + k // 10 * spacing, 0.4, 0.4, 0.8, 0) for k in range(count)]
    scene = make_scene(*rows, floor=[(0, 0), (14, 0), (14, 8), (0, 8)])
    for preset in ({}, PAPER):
        tree = tree_of(scene, Vocabulary.of([scene]), Config(**preset))
        assert len(np.unique(tree.boxes.round(3), axis=0)) == count
    assert tree.region.max() < 10 and np.bincount(tree.region).max() <= 10


def test_a_tree_orders_keys_first_and_labels_anchors_and_twins(make_scene):
    stands = [(f"s{x}", "nightstand", x, 3.8, 0.5, 0.4, 0.5, 0) for x in (1.4, 3.6)]
    scene = make_scene(
        *stands, ("w", "wardrobe", 1, 0.3, 1.2, 0.6, 2, math.pi), ("bed", "double_bed", 2.5, 3, 1.6, 2, 1, 0)
    )
    tree = tree_of(scene, Vocabulary.of([scene]), Config())
    assert (tree.category.tolist(), tree.region.tolist()) == ([0, 1, 2, 2], [0, 1, 0, 0])
    assert (tree.leader.tolist(), tree.twin.tolist()) == ([-1, -1, 0, 0], [-1, -1, -1, 2])


def test_augmentation_keeps_backs_on_their_walls(rooms):
    bedrooms = [scene for scene in rooms if scene.room.type == "bedroom" and len(scene.room.floor) == 4]
    forest = Forest.of([tree_of(scene, Vocabulary.of(rooms), Config()) for scene in bedrooms], torch.device("cpu"))
    scale = torch.tensor([-1.0, 1.0]).expand(len(bedrooms), -1) * 1.1
    varied = forest.scaled(scale)
    walls = varied.floors.boxes[torch.arange(len(bedrooms)), varied.wall[:, 0]].numpy()
    beds = bx.in_frame(walls, varied.boxes[:, 0].numpy())
    assert bx.backs(beds)[:, 1] == pytest.approx(0, abs=0.002)
    assert np.cos(beds[:, 6]) == pytest.approx(1, abs=1e-4)


def test_edge_losses_by_hand():
    assert normals_distance(torch.tensor([math.pi / 2, math.pi / 6]), torch.zeros(2)) == pytest.approx(
        [0, 4 / 6 * 2 * (2 - 3**0.5)], abs=1e-6
    )
    group = torch.zeros(4, dtype=torch.long)
    ring = torch.tensor(
        [[-math.sin(t), math.cos(t), 0.4, 0.4, 0.5, 0.8, t] for t in np.arange(4) * math.pi / 2]
    ).float()
    row = torch.tensor([[0, y, 0.4, 0.4, 0.5, 0.8, 0] for y in range(4)])
    assert rotation_loss(ring, group) == pytest.approx(0, abs=1e-6) and rotation_loss(row, group) > 1
    assert parallel_loss(row, row, group) == pytest.approx(0, abs=1e-6)
    bent = row.clone()
    bent[1:3, 0] = 0.2
    assert parallel_loss(bent, row, group) == pytest.approx(0.4, abs=1e-5)


@pytest.mark.slow
def test_the_paper_preset_trains_at_its_published_size(rooms, tmp_path):
    run = scenekit.train(
        "hgn", rooms, out=tmp_path, steps=12, preset="paper", settings={"shapes": "furniture:30"}, quiet=True
    )
    assert run.config["latent"] == 256 and run.progress.best_step > 5


@pytest.mark.parametrize("preset", [{}, PAPER])
@pytest.mark.parametrize("ablated", ["regions", "room_edges", "object_edges", "hyper_edges"])
def test_each_ablation_takes_its_structure_away_and_still_trains(rooms, preset, ablated):
    scene, vocabulary = next(s for s in rooms if s.room.type == "living_dining_room"), Vocabulary.of(rooms)
    network = SceneHGN(Config(**preset | TINY | {ablated: False}), vocabulary)
    tree, whole = network.prepare(scene, None), tree_of(scene, vocabulary, Config(**preset))
    has = {
        "regions": lambda t: 1 < t.region.max() + 1 < len(t.region),
        "room_edges": lambda t: t.room_edges.any(),
        "object_edges": lambda t: t.edges.any() or (t.twin >= 0).any(),
        "hyper_edges": lambda t: t.hyper_kind.any(),
    }
    assert [name for name, test in has.items() if test(whole) and not test(tree)] == [ablated]
    assert sum(network.loss([tree], 1).values()).isfinite()
