import logging

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st

import scenekit
from scenekit.datasets.scans import level_under, smallest_box, with_front
from scenekit.geometry import boxes as bx
from scenekit.geometry.fields import Solid, zero_surface
from scenekit.geometry.meshes import cuboid, grid_cube, joined


@pytest.fixture
def scans(write):
    boxes = {
        "1": {"param7": [4, 3, 0.1, 0, 0, -1.4, 0]},
        "2": {"param7": [2, 1, 0.5, 1, 0.5, -1.15, 30], "direction": 2},
        "3": {"param7": [0.5, 0.5, 0.9, -1, 0, -0.95, 0], "direction": 1},
        "4": {"param7": [1, 1, None, 0, 0, 0, 0]},
    }
    edges = [[2, 1, 15, "standing on"], [3, 2, 2, "left"], [3, 2, 10, "higher than"], [3, 9, 6, "close by"], [3]]
    objects = {"1": "floor", "2": "couch table", "3": "chair", "4": "lamp", "5": "box"}
    graphs = [{"scan": "a", "split": 1, "objects": objects, "relationships": edges}, {"scan": "b", "objects": {}}, 7]
    write("obj_boxes_val.json", {"a": boxes})
    return write("relationships_val.json", {"scans": graphs}).parent


def test_3dssg_is_turned_to_our_front_and_its_dirt_is_counted(scans, caplog):
    with caplog.at_level(logging.WARNING):
        (scene,) = scenekit.load(scans)
    table = scene.objects[1]
    assert (scene.id, scene.room.walls, table.category) == ("a/1", False, "couch_table")
    assert table.center == pytest.approx((1, 0.5, 0.25)) and table.size == (2, 1, 0.5)
    assert bx.fronts(scene.boxes)[1:] == pytest.approx(np.array([(-0.5, 3**0.5 / 2), (1, 0)]), abs=1e-4)
    assert scene.relations == (("2", "standing_on", "1"), ("3", "left_of", "2"), ("3", "taller_than", "2"))
    for cause in ("no usable box: 2", "not there: 1", "malformed edges: 1", "no boxes: 1", "cannot be read: 1"):
        assert cause in caplog.text


def test_graphs_without_boxes_say_what_is_missing(scans):
    (scans / "obj_boxes_val.json").unlink()
    with pytest.raises(scenekit.SceneKitError, match="obj_boxes"):
        scenekit.load(scans)


def test_sg_fronts_directions_hold_by_our_rules(write):
    # In its own frame, 1 is at smaller z (its left) and larger x (its front) than 2.
    boxes = {
        "1": {"param7": [1, 0.5, 2, 12, 0, 3, 0]},
        "2": {"param7": [1, 2, 0.6, 9, 0, 6, 0]},
        "scene_center": [10, 0, 5],
    }
    write("obj_boxes_all.json", {"MasterBedroom-1": boxes})
    graph = {"scan": "MasterBedroom-1", "objects": {"1": "loveseat_sofa", "2": "wardrobe"}}
    path = write(
        "relationships_all.json", {"scans": [graph | {"relationships": [[1, 2, 1, "left"], [1, 2, 3, "front"]]}]}
    )
    (scene,) = scenekit.load(path)
    assert scene.relations == (("1", "right_of", "2"), ("1", "in_front_of", "2")) and scene.room.type == "bedroom"
    assert scene.boxes[0] == pytest.approx([2, -2, 0.25, 1, 2, 0.5, -np.pi / 2], abs=1e-4)
    assert scenekit.refine(scene) == scene


def chair_points(yaw):
    seat, back = cuboid((0.5, 0.6, 0.1)).moved((0, 0, 0.45)), cuboid((0.5, 0.06, 0.5)).moved((0, 0.27, 0.75))
    points = Solid(joined([seat, back])).surface(2000, np.random.default_rng(0))
    return np.column_stack([bx.turned(points[:, :2], yaw) + np.array([3, 1]), points[:, 2]])


@given(st.integers(-179, 179))
def test_a_scanned_chair_gets_its_box_and_its_front(degrees):
    points = chair_points(np.radians(degrees))
    box = with_front(smallest_box(points), points, 5)
    assert box[:6] == pytest.approx([3, 1, 0.7, 0.5, 0.6, 0.6], abs=0.02)
    assert abs(bx.wrapped(box[6] - np.radians(degrees))) < 0.02


def test_the_level_of_a_sloping_floor_ignores_clutter():
    xy = np.random.default_rng(0).uniform(-1, 1, (300, 2))
    floor = np.column_stack([xy, 0.05 * xy[:, 0] + 0.3 * (np.arange(300) % 5 == 0)])
    assert level_under(np.array([0.6, 0, 1, 0.4, 0.4, 1, 0]), floor) == pytest.approx(0.03, abs=0.002)


def test_a_scan_is_aligned_and_a_flying_box_reaches_its_support(tmp_path, write):
    floor, table = grid_cube(4), cuboid((1, 0.5, 0.1)).moved((0, 0, -0.3))
    floor = type(floor)(floor.vertices * (2, 2, 0.001) - (0, 0, 1), floor.faces)
    mesh, labels = joined([floor, table]), ["1 2"] * len(floor.vertices) + ["2 7"] * 8
    header = f"ply\nformat ascii 1.0\nelement vertex {len(labels)}\n" + "".join(f"property float {a}\n" for a in "xyz")
    header += f"property ushort objectId\nproperty uchar RIO27\nelement face {len(mesh.faces)}\n"
    lines = [f"{x} {y} {z} {label}" for (x, y, z), label in zip(mesh.vertices, labels, strict=True)]
    lines += [f"3 {a} {b} {c}" for a, b, c in mesh.faces]
    (tmp_path / "scan").mkdir()
    write(
        "scan/labels.instances.annotated.v2.ply",
        f"{header}property list uchar uint vertex_indices\nend_header\n" + "\n".join(lines) + "\n",
    )
    write(
        "scan/semseg.v2.json",
        {"segGroups": [{"id": k + 1, "label": name} for k, name in enumerate(["floor", "table", "lost"])]},
    )
    write(
        "3RScan.json",
        [{"scans": [{"reference": "scan", "transform": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 5, 0, 0, 1]}]}],
    )
    write("relationships.json", {"scans": [{"scan": "scan", "relationships": [[2, 1, 15, "standing on"]]}]})
    (scene,) = scenekit.load(tmp_path)
    assert scene.boxes[1, :6] == pytest.approx([5, 0, 0.375, 1, 0.5, 0.75], abs=0.005)
    assert len(scene.objects) == 2 and len(scene.meshes) == 2


def test_retrieval_takes_the_nearest_model_of_a_users_folder(tmp_path, make_scene, cli):
    (tmp_path / "models" / "Dining Table").mkdir(parents=True)
    trimesh.creation.box((200, 75, 90)).export(tmp_path / "models/Dining Table/long in cm.obj")
    trimesh.creation.icosphere(1, 0.4).export(tmp_path / "models/Dining Table/round.glb")
    (tmp_path / "models/Dining Table/broken.glb").write_bytes(b"no")
    rows = [("a", "dining_table", 2, 1, 1.9, 1, 0.7, 0), ("b", "dining_table", 2, 3, 0.9, 0.9, 0.7, 0)]
    scenekit.save(make_scene(*rows, ("c", "plant", 4, 3, 0.4, 0.4, 1, 0)), "room.json")
    assert cli("export", "room.json", "--shapes", "models", "--out", "out.json").exit_code == 0
    (scene,) = scenekit.load("out.json")
    assert [len(scene.meshes[next(p.shape.parts.leaves()).mesh].faces) for p in scene.objects[:2]] == [12, 80]
    assert scene.objects[0].shape.parts.size == pytest.approx((2, 0.9, 0.75)) and "plant" in scene.notes[0]


def test_built_in_retrieval_depends_on_size_alone(rooms):
    first, second = (scenekit.with_shapes(rooms[0], "retrieval", seed) for seed in (1, 2))
    assert first == second and {piece.shape.backend for piece in first.objects} == {"retrieval"}


def test_distances_to_overlapping_boxes():
    solid = Solid(joined([cuboid((1, 1, 1)), cuboid((0.6, 0.6, 0.6))]))
    samples = solid.distances(3000, np.random.default_rng(0))
    beyond = np.abs(samples[:, :3]) - 0.5
    exact = np.linalg.norm(beyond.clip(0), axis=1) + beyond.max(axis=1).clip(max=0)
    assert np.abs(samples[:, 3] - exact.clip(-0.25, 0.25)).mean() < 0.01


def test_a_spheres_surface_is_closed_and_read_only_nearby():
    asked = []
    mesh = zero_surface(lambda points: asked.append(len(points)) or np.linalg.norm(points, axis=1) - 0.7, 64, 0.03)
    solid = trimesh.Trimesh(mesh.vertices, mesh.faces)
    assert solid.is_watertight and solid.volume == pytest.approx(4 / 3 * np.pi * 0.7**3, rel=0.01)
    assert sum(asked) < 64**3 / 4 and zero_surface(lambda points: np.ones(len(points)), 16, 0.03) is None


@pytest.mark.slow
def test_scans_give_the_authors_boxes(real_data):
    name = "7272e16c-a01b-20f6-8961-a0927b4a7629"
    (scan,) = scenekit.load(real_data / "3rscan" / name)
    theirs = {
        p.id: p for scene in scenekit.load(real_data / "3dssg") if scene.id.startswith(name) for p in scene.objects
    }
    errors = [np.abs(np.subtract(p.center, theirs[p.id].center)[:2]).max() for p in scan.objects if p.id in theirs]
    assert len(errors) >= 15 and np.median(errors) < 0.005
