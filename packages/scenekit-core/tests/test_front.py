"""3D-FRONT and its derivatives, on houses written here, and retrieval from 3D-FUTURE's layout."""

import io
import json
import math

import numpy as np
import pytest
import trimesh
from PIL import Image

import scenekit
from scenekit.datasets.tally import collecting

QUARTER = [0, math.sqrt(0.5), 0, math.sqrt(0.5)]
FLOOR = [0, 0, 0, 4, 0, 0, 4, 0, 3, 0, 0, 3]


@pytest.fixture
def future(tmp_path):
    """`bed` has a mesh, `stand` only its extents, and `huge` is 100 times too large."""
    folder = tmp_path / "3D-FUTURE-model"
    (folder / "bed").mkdir(parents=True)
    labels = {"bed": "King-size Bed", "stand": "Nightstand", "huge": "Wardrobe"}
    (folder / "model_info.json").write_text(json.dumps([{"model_id": k, "category": v} for k, v in labels.items()]))
    (folder / "bboxes.json").write_text(json.dumps({"stand": [50, 40, 55], "huge": [12000, 6000, 20000]}))
    box = trimesh.creation.box(bounds=[(-0.8, 0, -1), (0.8, 1.1, 1)])
    lines = [f"v {x} {y} {z}\nvt {x / 2 + 0.5} {y / 2}" for x, y, z in box.vertices]
    lines += [f"f {a}/{a} {b}/{b} {c}/{c}" for a, b, c in box.faces + 1]
    (folder / "bed" / "raw_model.obj").write_text("\n".join(["mtllib model.mtl", "usemtl gone", *lines]))
    Image.new("RGB", (8, 8), (200, 30, 30)).save(folder / "bed" / "texture.png")
    return folder


def house(name="Bedroom-1", mirror=-1):
    def mesh(kind, xyz):
        return {"uid": kind, "type": kind, "xyz": list(map(str, xyz)), "faces": [0, 1, 2, 0, 2, 3]}

    meshes = [
        mesh("Floor", FLOOR),
        mesh("Ceiling", np.add(FLOOR, [0, 2.8, 0] * 4)),
        mesh("Door", [3, 0, -0.05, 3.9, 0, -0.05, 3.9, 2.1, -0.05, 3, 2.1, -0.05]),
        mesh("Window", [4.1, 1, 1, 4.1, 1, 2, 4.1, 2.2, 2, 4.1, 2.2, 1]),
    ]
    children = [
        {"ref": "bed", "pos": [1, 0, 1.5], "rot": QUARTER, "scale": [1.1, 1, 1]},
        {"ref": "stand", "pos": [0.3, 0, 0.3], "rot": QUARTER, "scale": [mirror, 1, 1]},
        {"ref": "huge", "pos": [3, 0, 2.7], "rot": [0, 1, 0, 0], "scale": [1, 1, 1]},
        *({"ref": each["uid"]} for each in meshes),
        {"ref": "unknown"},
    ]
    furniture = [{"uid": k, "jid": k, "valid": True} for k in ("bed", "stand", "huge")]
    rooms = [{"type": "MasterBedroom", "instanceid": name, "children": children}]
    return json.dumps({"furniture": furniture, "mesh": meshes, "scene": {"room": rooms}})


@pytest.fixture
def houses(tmp_path, future):
    (folder := tmp_path / "3D-FRONT").mkdir()
    (folder / "a.json").write_text(house())
    return folder


def test_a_house_worked_by_hand(houses):
    (scene,) = scenekit.load(houses)
    assert (scene.id, scene.room.type, scene.room.height) == ("a_Bedroom-1", "bedroom", 2.8)
    assert scene.room.polygon.bounds == (0, -3, 4, 0)
    assert [piece.category for piece in scene.objects] == ["double_bed", "nightstand", "wardrobe"]
    expected = [
        (1, -1.5, 0.55, 1.76, 2, 1.1, math.pi / 2),
        (0.3, -0.3, 0.275, 0.5, 0.4, 0.55, math.pi / 2),
        (3, -2.7, 1, 1.2, 0.6, 2, math.pi),
    ]
    assert np.allclose(scene.boxes, expected, atol=1e-4)
    assert [(each.kind, sorted([each.start, each.end]), each.heights(2.8)) for each in scene.room.openings] == [
        ("door", [(3, 0), (3.9, 0)], (0, 2.1)),
        ("window", [(4, -2), (4, -1)], (1, 2.2)),
    ]


def test_conversion_on_all_cores_keeps_the_order_and_counts_bad_houses(cli, houses):
    for index in range(25):
        (houses / f"b{index:02}.json").write_text(house()[: 300 if index == 3 else None])
    result = cli("data", "convert", houses, "--out", "rooms.jsonl")
    assert [s.id[:3] for s in scenekit.load("rooms.jsonl")] == ["a_B", *(f"b{k:02}" for k in range(25) if k != 3)]
    text = " ".join(result.output.split())
    assert "houses that cannot be read 1" in text and "100 times too large 25" in text


def test_atiss_filters_and_lists(houses):
    (houses / "splits").mkdir()
    rows = "Bedroom-1,train\nBedroom-2,train\nBedroom-3,test\nBedroom-4,train\n"
    (houses / "splits" / "bedroom_threed_front_splits.csv").write_text(rows)
    (houses / "splits" / "invalid_threed_front_rooms.txt").write_text("Bedroom-4\n")
    (houses / "splits" / "black_list.txt").write_text("")
    for file, number in zip("bcdef", (2, 2, 3, 4, 5), strict=True):
        (houses / f"{file}.json").write_text(house(f"Bedroom-{number}", mirror=1))
    with collecting():
        assert [s.id for s in scenekit.load(houses, subset="bedroom")] == ["b_Bedroom-2", "d_Bedroom-3"]
        assert [s.id for s in scenekit.load(houses, subset="bedroom", split="test")] == ["d_Bedroom-3"]


def test_an_atiss_folder_worked_by_hand(tmp_path, write):
    write("dataset_stats.txt", {"class_labels": ["double_bed", "nightstand", "start", "end"]})
    (tmp_path / "house_Bedroom-1").mkdir()
    np.savez(
        tmp_path / "house_Bedroom-1" / "boxes.npz",
        class_labels=[[1, 0, 0, 0]],
        translations=[[-1, 0.5, 0.25]],
        sizes=[[0.8, 0.5, 1]],
        angles=[[math.pi / 2]],
        floor_plan_vertices=np.reshape(FLOOR, (4, 3)),
        floor_plan_faces=[[0, 1, 2], [0, 2, 3]],
        floor_plan_centroid=[2, 0, 1.5],
    )
    (scene,) = scenekit.load(tmp_path)
    assert (scene.room.type, scene.room.polygon.bounds) == ("bedroom", (-2, -1.5, 2, 1.5))
    assert np.allclose(scene.boxes, [(-1, -0.25, 0.5, 1.6, 2, 1, math.pi / 2)], atol=1e-4)


def test_an_ssr_room_worked_by_hand(future, write):
    ring = np.reshape(FLOOR, (4, 3))
    piece = {"desc": "A bed", "size": [1.6, 1, 2], "pos": [1, 0, 1.5], "rot": QUARTER, "jid": "bed"}
    rings = {"bounds_top": (ring + np.array([0, 2.6, 0])).tolist(), "bounds_bottom": ring.tolist()}
    (scene,) = scenekit.load(
        write("r.json", rings | {"room_type": "bedroom", "room_id": "Bedroom-1", "objects": [piece]})
    )
    assert scene.objects[0].category == "double_bed"
    assert np.allclose(scene.boxes, [(1, -1.5, 0.5, 1.6, 2, 1, math.pi / 2)], atol=1e-4)


def test_a_retrieved_model_keeps_its_texture_and_credit_through_a_scene_file(future, make_scene, tmp_path):
    room = make_scene(("bed", "double_bed", 2, 2, 1.5, 2, 1, 0), ("sofa", "sofa", 2, 0.5, 2, 0.9, 0.8, 0))
    (saved,) = scenekit.load(scenekit.save(scenekit.with_shapes(room, future), tmp_path / "room.json")[0])
    assert saved.notes == ("there is no model of sofa, so procedural shapes stand in",)
    content = scenekit.save(saved, tmp_path / "room.glb")[0].read_bytes()
    materials = [mesh.visual.material for mesh in trimesh.load_scene(io.BytesIO(content), "glb").geometry.values()]
    (image,) = filter(None, (material.baseColorTexture for material in materials))
    assert np.allclose(image.getpixel((4, 4)), (200, 30, 30), atol=4) and b'"copyright":"3D-FUTURE' in content


@pytest.mark.slow
def test_the_ssr_samples_give_their_rooms(real_data):
    known = scenekit.load(real_data / "front-rooms" / "val.jsonl")
    for scene in scenekit.load(real_data / "ssr-3dfront"):
        same = [each for each in known if each.room.polygon.equals(scene.room.polygon)]
        assert any(
            [p.category for p in each.objects] == [p.category for p in scene.objects]
            and np.allclose(each.boxes[:, :6], scene.boxes[:, :6], atol=0.011)
            for each in same
        )
