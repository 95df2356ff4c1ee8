import numpy as np
import pytest
import shapely
import torch
from hypothesis import given
from hypothesis import strategies as st

import scenekit
from scenekit.geometry import boxes as bx
from scenekit.nn.raster import coverage, floor_mask
from scenekit.training.room_batches import RoomExample, Rooms
from scenekit.vocabulary import Vocabulary
from scenekit_baselines.atiss.config import Config
from scenekit_baselines.atiss.network import ATISS
from scenekit_baselines.atiss.published import Binned
from scenekit_baselines.grains import trees
from scenekit_baselines.grains.poses import placed, pose_of

L_FLOOR = [(0, 0), (6, 0), (6, 2), (4, 2), (4, 5), (0, 5)]


@pytest.mark.parametrize("design", ["one_pass", "published"])
def test_atiss_ignores_the_order_of_the_pieces(rooms, design):
    vocabulary = Vocabulary.of(rooms)
    network, scene = ATISS(Config(design=design, width=32), vocabulary).eval(), rooms[0]
    orders = (scene.objects, scene.objects[::-1], scene.objects[1:])
    batch = Rooms.of([RoomExample.of(scene.room, pieces, vocabulary) for pieces in orders], torch.device("cpu"))
    with torch.no_grad():
        logits, _ = network.next_logits(batch, network.floor_state(batch, False), torch.arange(3))
    assert torch.allclose(logits[0], logits[1], atol=1e-4) and not torch.allclose(logits[0], logits[2], atol=1e-4)


def test_the_bins_of_a_discretised_mixture_sum_to_one():
    logits, means, scales = torch.tensor([[0.0, 1]]), torch.tensor([[[-0.9], [0.3]]]), torch.tensor([[[0.4], [0.05]]])
    assert Binned(logits, means, scales).log_prob(torch.linspace(-1, 1, 256)[:, None]).exp().sum() == pytest.approx(
        1, abs=1e-4
    )


@given(st.integers(0, 10**6), st.booleans())
def test_a_relative_pose_gives_the_box_back(seed, square):
    first, later = np.random.default_rng(seed).uniform((-3, -3, 0, 0.2, 0.2, 1, -3), (3, 3, 1, 2, 2, 2, 3), (2, 7))
    later[6] = first[6] + np.pi / 2 * (seed % 4) if square else later[6]
    assert np.abs(bx.corners(placed(first, later, pose_of(first, later))) - bx.corners(later)).max() < 0.05


def test_a_nightstands_pose_by_hand():
    bed, stand = np.array([0, 0, 0, 2, 2, 1, 0.0]), np.array([1.35, 0.8, 0, 0.5, 0.4, 1, 0])
    # Its left edge is 0.1 past the bed's right (pair 2), and the backs touch (pair 3).
    assert pose_of(bed, stand) == pytest.approx([0, 0.1, 0, 4 * 2 + 3, 1, 1])


def test_a_bedrooms_tree_by_hand(make_scene):
    stands = [(f"s{x}", "nightstand", x, 3.8, 0.5, 0.4, 0.5, 0) for x in (1.4, 3.6)]
    scene = make_scene(
        ("bed", "double_bed", 2.5, 2.95, 1.6, 2.1, 1, 0), *stands, ("l", "table_lamp", 1.4, 3.8, 0.2, 0.2, 0.4, 0, 0.5)
    )
    vocabulary, frame = Vocabulary.of([scene]), trees.holding(scene.room, scene.boxes)
    category = np.array([vocabulary.category_index[piece.category] for piece in scene.objects])
    root = trees.tree_of(frame, bx.in_frame(frame, scene.boxes), category, vocabulary.trait_table()[category])
    (wall,) = (side for side in root.children if side.kind == trees.WALL)
    assert wall.children[1].kind == trees.SURROUND and len(root.children) == 5
    assert sorted(child.kind for child in wall.children[1].children) == [trees.LEAF, trees.LEAF, trees.SUPPORT]


def test_every_piece_is_one_leaf(rooms):
    network = scenekit.load_method("grains").network
    for scene in rooms:
        flat = network.prepare(scene, None)
        assert (flat.table[:, 0] == trees.LEAF).sum() == len(scene.objects) + 5


@given(st.floats(-3, 3))
def test_the_largest_inscribed_rectangle(angle):
    room = scenekit.Room(floor=bx.turned(np.array(L_FLOOR, dtype=float), angle).tolist())
    assert sorted(trees.inscribed(room)[3:5]) == pytest.approx([4, 5], abs=1e-3)
    assert room.polygon.buffer(0.01).covers(bx.footprints(trees.inscribed(room)))


@given(st.floats(-3, 3))
def test_rasters_have_the_true_areas_in_the_true_places(make_scene, angle):
    scene = make_scene(("a", "sofa", 1.5, 1, 2, 1, 1, 0.4), floor=L_FLOOR)
    batch = Rooms.of([RoomExample.of(scene.room, scene.objects, Vocabulary.of([scene]))], torch.device("cpu"))
    views, steps = torch.tensor([[0.3, 0, angle, 10]]), (np.arange(50) + 0.5) / 5 - 5
    floor, (sofa,) = (
        floor_mask(views, batch.floors.boxes, batch.floors.is_wall, 50)[0],
        coverage(views, batch.boxes, 50)[0],
    )
    assert (floor.sum() / 25, sofa.sum() / 25) == pytest.approx((24, 2), rel=0.04)
    points = bx.points_from_frame(
        batch.frames[0], bx.turned(np.stack(np.meshgrid(steps, steps), -1), angle) + np.array([0.3, 0])
    )
    for image, shape in ((floor, scene.room.polygon), (sofa, bx.footprints(scene.boxes[0]))):
        assert shapely.contains_xy(shape.buffer(0.05), *points[image > 0.9].T).all()


@pytest.mark.parametrize("name", ["atiss", "grains", "deep-priors"])
def test_the_shipped_network_alone_puts_beds_in_bedrooms(name):
    made = scenekit.generate(name, floor="4.2x3.8", room_type="bedroom", n=20, refine=False)
    assert np.mean([any(piece.category.endswith("_bed") for piece in scene.objects) for scene in made]) > 0.7
    assert 4 < np.mean([len(scene.objects) for scene in made]) < 16


def test_occnet_gives_its_own_room_back_and_makes_no_layouts(rooms, cli):
    made = scenekit.reconstruct(rooms[:6], "occnet")
    swapped = [replace_room(other, scene) for scene, other in zip(made, made[1:] + made[:1], strict=True)]
    own, others = (scenekit.evaluate(each, rooms[:6], metrics=["chamfer"])["chamfer"].value for each in (made, swapped))
    assert own < others / 3
    assert "scenekit reconstruct" in cli("generate", "occnet", "--floor", "4x3", "--out", "a.json").output


def replace_room(source, scene):
    piece = source.objects[0].model_copy(update={"center": scene.objects[0].center, "size": scene.objects[0].size})
    return scene.changed(objects=(piece,)).with_meshes(source.meshes)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["atiss", "grains", "deep-priors", "occnet", "sln", "progressive"])
def test_the_paper_preset_trains_at_its_own_size(tmp_path, rooms, name):
    assert scenekit.train(name, rooms[:6], out=tmp_path, steps=2, preset="paper", quiet=True).progress.steps == 2
