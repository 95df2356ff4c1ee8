import json

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st

import scenekit
from scenekit.geometry import oriented
from scenekit.geometry.morphing import morphed
from scenekit.pairing import ShapeLibrary
from scenekit.part_trees import named_parts, parent_part, part_boxes
from scenekit.scene import Part
from scenekit.structure.part_edges import with_part_edges

UPRIGHT = [1, 0, 0, 0, 1, 0]
CHAIR = {
    "label": "chair",
    "box": [0, 0, 0, 1, 2, 1, *UPRIGHT],
    "children": [
        {"label": "seat", "box": [0, -0.5, 0, 1, 1, 1, *UPRIGHT]},
        {"label": "back", "box": [0, 0.5, -0.4, 1, 0.2, 1, 1, 0, 0, 0, 0, 1]},
    ],
    "edges": [{"part_a": 0, "part_b": 1, "type": "ADJ"}, {"part_a": 1, "part_b": 0, "type": "ADJ"}],
}


def test_structurenet_boxes_are_z_up_facing_minus_y_and_of_a_real_size(write):
    (scene,) = scenekit.load(write("1.json", CHAIR))
    root, scale = scene.objects[0].shape.parts, 1.2 / 6**0.5
    assert part_boxes(root.children)[1] == pytest.approx(np.array([0, 0.4, 0.5, 1, 0.2, 1, 0, 0, 0]) * scale, abs=1e-4)
    assert [(edge.kind, edge.between) for edge in root.edges] == [("adjacent", (0, 1))]


def test_a_folder_with_a_split_gives_only_its_training_shapes(write, tmp_path, caplog):
    for name, content in {
        "1.json": CHAIR,
        "2.json": CHAIR,
        "3.json": CHAIR | {"children": [{}]},
        "train.txt": "1\r\n3\r\n9\r\n",
        "test.txt": "2",
    }.items():
        write(name, content)
    assert [[scene.id for scene in scenekit.load(source)] for source in (tmp_path, tmp_path / "test.txt")] == [
        ["1"],
        ["2"],
    ]
    assert "shapes that cannot be read: 2" in caplog.text


@pytest.mark.parametrize(("folder", "tree"), [("objs", "result_after_merging.json"), ("textured_objs", "result.json")])
def test_partnet_skips_and_counts_bad_meshes_and_keeps_stray_ones(tmp_path, caplog, folder, tree):
    (meshes := tmp_path / "7" / folder).mkdir(parents=True)
    for name, middle in {"top": (0, 1, 0), "door": (0, 0, 1), "stray": (1, 0, 0)}.items():
        trimesh.creation.box((1, 1, 1)).apply_translation(middle).export(meshes / f"{name}.obj")
    (meshes / "broken.obj").write_text("v 0 0\nf 1 2 9\n")
    leaves = [{"name": name, "objs": [name]} for name in ("top", "door", "gone", "broken")]
    (meshes.parent / tree).write_text(
        json.dumps([{"name": "StorageFurniture", "objs": ["top", "door"], "children": leaves}])
    )
    (scene,) = scenekit.load(tmp_path)
    parts = dict(named_parts(scene.objects[0].shape.parts))
    assert scene.objects[0].category == "storage_furniture" and list(parts) == ["top", "door", "unlabelled"]
    assert parts["top"].center[2] > 0 > parts["door"].center[1]
    assert "missing meshes: 1, broken meshes: 1" in caplog.text


def test_part_edges_by_hand():
    def leg(x, lean):
        return Part(label="leg", center=(x, 0, 0), size=(0.1, 0.1, 1), rotation=(0, lean, 0))

    parts = [
        Part(label="top", center=(0, 0, 0.55), size=(3, 1, 0.1)),
        leg(-1, 0),
        leg(1, 0),
        leg(-0.4, 0.3),
        leg(0.4, -0.3),
    ]
    edges = with_part_edges(parent_part("table", parts)).edges
    kinds = {pair: {edge.kind for edge in edges if edge.between == pair} for pair in ((0, 1), (1, 2), (3, 4), (1, 3))}
    assert kinds == {
        (0, 1): {"adjacent"},
        (1, 2): {"translation", "reflection"},
        (3, 4): {"reflection", "rotation"},
        (1, 3): {"rotation"},
    }


@given(st.tuples(*[st.floats(-3, 3)] * 3))
def test_naming_a_boxs_axes_anew_keeps_its_corners(rotation):
    box = np.array([1, 2, 3, 0.2, 0.5, 1.5, *rotation])
    renamed = oriented.least_turned(box[:3], box[3:6], oriented.matrices(box[6:]))
    assert np.linalg.norm(oriented.corners(box)[:, None] - oriented.corners(renamed), axis=-1).min(axis=1).max() < 1e-9
    assert np.linalg.norm(renamed[6:]) < np.radians(63)


def test_pairing_finds_a_shape_by_chamfer_and_a_box_by_category(write):
    shapes = scenekit.load("furniture:150")
    library = ShapeLibrary(shapes)
    assert [library.matches(shapes[k], shapes[k].objects[0]) for k in (6, 36, 69)] == [[6], [36], [69]]
    sofa = scenekit.with_shapes(shapes[3], "none")
    assert ShapeLibrary(scenekit.load(write("1.json", CHAIR))).matches(sofa, sofa.objects[0]) == [0]


def test_between_two_square_cornered_floors_all_corners_are_square():
    start = scenekit.Room.model_validate(
        {"floor": [(0, 0), (4, 0), (4, 3), (0, 3)], "openings": [{"kind": "door", "from": (1.5, 0), "to": (2.5, 0)}]}
    )
    (room,), _ = morphed(start, scenekit.Room(floor=[(0, 0), (8, 0), (8, 3), (4, 3), (4, 7), (0, 7)]), np.array([0.25]))
    assert np.abs(np.diff(room.floor, axis=0)).min(axis=1).max() < 1e-9
    assert np.ptp(room.floor, axis=0).tolist() == [5, 4] and (room.openings[0].start, room.openings[0].end) == (
        (2, 0),
        (3, 0),
    )


@given(st.integers(0, 39), st.integers(0, 39), st.floats(0, 1))
def test_any_two_floors_have_valid_floors_between(rooms, first, second, share):
    (room,), _ = morphed(rooms[first].room, rooms[second].room, np.array([share]))
    assert room.polygon.area > 0.5 * min(rooms[k].room.polygon.area for k in (first, second))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "count"), [("partnet", 8), ("partnet-mobility", 40), ("structurenet-chairs/test.txt", 358)]
)
def test_real_shapes_are_all_read(real_data, name, count):
    assert len(scenekit.load(real_data / name)) == count
