import numpy as np
import pytest
import torch
import trimesh

import scenekit
from scenekit.geometry.fields import Solid
from scenekit.geometry.meshes import Mesh
from scenekit.nn import PointNet, nearest_squares
from scenekit.part_trees import chamfer, unit_mesh

BACKENDS = ["atlasnet", "deepsdf"]


def cloud(scene):
    return Solid(unit_mesh(scene, scene.objects[0])).surface(1500, np.random.default_rng(0))


@pytest.fixture(scope="module")
def unseen():
    return {scene.objects[0].category: scene for scene in scenekit.load("furniture:30:5")}


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_chair_is_nearer_to_a_chair_than_to_other_furniture(unseen, backend):
    chair = scenekit.with_shapes(unseen["dining_chair"], backend)
    distances = {
        name: chamfer(cloud(chair), cloud(unseen[name]))
        for name in ("dining_chair", "dining_table", "wardrobe", "sofa")
    }
    assert min(distances, key=distances.get) == "dining_chair"
    assert chair.objects[0].shape.parts.size == pytest.approx(chair.objects[0].size, abs=1e-4)
    solid = unit_mesh(chair, chair.objects[0])
    assert trimesh.Trimesh(solid.vertices, solid.faces, process=False).is_volume


@pytest.mark.parametrize("backend", BACKENDS)
def test_an_unseen_shape_is_reconstructed(unseen, backend):
    (result,) = scenekit.reconstruct(unseen["armchair"], backend)
    assert chamfer(cloud(result), cloud(unseen["armchair"])) < 0.02 and result.objects[0].shape.code


def test_deepsdf_completes_a_scan_that_lacks_its_back(unseen):
    network, whole = scenekit.load_method("deepsdf").network, unseen["vase"]
    mesh = unit_mesh(whole, whole.objects[0])
    front = Solid(Mesh(mesh.vertices, mesh.faces[mesh.vertices[mesh.faces][..., 1].mean(axis=1) < 0]))
    with torch.no_grad():
        (done,) = network.decode(
            network.encode([front], torch.tensor([network.vocabulary.category_index["vase"]]), True)
        )
    rng = np.random.default_rng(0)
    assert chamfer(Solid(done).surface(1500, rng), cloud(whole)) < chamfer(front.surface(1500, rng), cloud(whole)) / 4


@pytest.mark.parametrize(
    ("backend", "preset", "settings"),
    [
        ("atlasnet", "default", {"variational": True}),
        ("atlasnet", "paper", {"patches": 2, "seen_points": 32}),
        ("deepsdf", "default", {"cells": 12}),
        ("deepsdf", "paper", {"cells": 12}),
    ],
)
def test_a_trained_run_shapes_rooms_and_feeds_the_graph_model(tmp_path, rooms, backend, preset, settings):
    settings |= {"width": 16, "code": 4, "points": 32, "exemplars": 2}
    scenekit.train(backend, "furniture:6", out=tmp_path / "s", steps=2, preset=preset, settings=settings, quiet=True)
    assert {p.shape.backend for p in scenekit.with_shapes(rooms[0], tmp_path / "s").objects} == {backend}
    scenekit.train("graph3d", rooms, out=tmp_path / "g", steps=1, settings={"shapes": str(tmp_path / "s")}, quiet=True)
    checksum = scenekit.load_method(tmp_path / "s").network.checksum[:16]
    (tmp_path / "s").rename(tmp_path / "gone")
    (made,) = scenekit.generate(tmp_path / "g", like=rooms[0], shapes=backend, refine=False)
    assert {p.shape.weights for p in made.objects} == {checksum}


def test_pointnet_is_the_maximum_over_its_points():
    net, points = PointNet([3, 8, 5]), torch.randn(2, 20, 3)
    assert torch.allclose(net(points), net.norm(net.layers(points).amax(1)), atol=1e-5)


def test_nearest_squares_by_hand():
    a, b = torch.tensor([[[0.0, 0, 0], [3, 0, 0]]]), torch.tensor([[[1.0, 0, 0]]])
    assert [each.tolist() for each in nearest_squares(a, b)] == [[[1, 4]], [[1]]]
