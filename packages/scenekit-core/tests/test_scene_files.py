import json
import shutil

import jsonschema
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import scenekit
from scenekit import SceneKitError
from scenekit.atomic import writing
from scenekit.scene_files import as_data, parse_scene

SQUARE = [[0, 0], [4, 0], [4, 3], [0, 3]]
PLAN = {"type": "bedroom", "floor": SQUARE, "openings": [{"kind": "door", "from": [0.3, 0], "to": [1.2, 0]}]}
BED = {"id": "bed", "category": "double_bed", "center": [2, 2, 0.5], "size": [1.6, 2, 1]}
LAUGHS = "a0: &a0 [1, 1]\n" + "".join(f"a{k}: &a{k} [{', '.join([f'*a{k - 1}'] * 9)}]\n" for k in range(1, 12))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plan.yaml", yaml.safe_dump(PLAN)),
        ("plan.YML", yaml.safe_dump({"scenekit": 1, "room": PLAN}).replace("\n", "\r\n").encode("utf-8-sig")),
        ("plan.yaml", yaml.safe_dump(PLAN).encode("utf-16")),
        ("plan.JSON", json.dumps(PLAN, indent="\t").encode("utf-8-sig")),
        ("plan.json", json.dumps(PLAN).encode("utf-16")),
        ("plan.yaml", yaml.safe_dump(PLAN).replace("door", "Door") + "keep_out:\n"),
        ("plan.json", PLAN | {"scenekit": 1, "type": " Bedroom", "floor": [*SQUARE, [0, 0]]}),
        ("plan.jsonl", ("\r\n" + json.dumps(PLAN) + "\r\n\r\n").encode("utf-8-sig")),
    ],
)
def test_a_plan_reads_the_same_however_it_is_saved(write, name, content):
    (scene,) = scenekit.load(write(name, content))
    assert scene.room == scenekit.Room.model_validate(PLAN)


@pytest.mark.parametrize("typed", ["4x3", "4 X 3", "4,0x3.0", "4m x 3m"])
def test_a_typed_floor(typed):
    assert scenekit.load(typed)[0].room.floor == ((0, 0), (4, 0), (4, 3), (0, 3))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("p.json", {"floor": [[0, 0], [4, 3], [4, 0], [0, 3]]}, "floor: crosses itself"),
        ("p.json", {"floor": [[0, 0], [1, 1], [2, 2]]}, "floor: has no area"),
        ("p.json", {"floor": []}, "floor: has no area"),
        ("p.json", {"floor": [[0, 0], [4, float("nan")], [4, 3]]}, r"floor\[1\]\[1\]: is NaN"),
        ("p.yaml", "floor: [[0, 0], [.nan, 0], [4, 3]]", "is NaN"),
        ("p.json", {"floor": [[0, 0], [4000, 0], [4000, 3000]]}, "millimetres"),
        ("p.json", {"floor": [[0, 0], [400, 0], [400, 300]]}, "centimetres"),
        ("p.json", PLAN | {"height": -2}, "height: must be positive"),
        ("p.json", PLAN | {"height": 2700}, "millimetres"),
        ("p.json", PLAN | {"openings": [{"kind": "door", "from": [1, 1], "to": [2, 1]}]}, "is on no wall"),
        ("p.json", PLAN | {"openings": [{"kind": "door", "from": [1, 0], "to": [0, 1]}]}, "is on no wall"),
        ("p.json", PLAN | {"openings": [{"kind": "door", "form": [1, 0], "to": [2, 0]}]}, "did you mean 'from'"),
        ("p.json", PLAN | {"heigth": 2.5}, "unknown key 'heigth'; did you mean 'height'"),
        ("p.json", {"flor": SQUARE}, "did you mean 'floor'"),
        ("p.json", {"rom": PLAN}, "did you mean 'room'"),
        ("p.json", {"room": PLAN, "objects": [BED, BED]}, "'bed' is used 2 times"),
        ("p.json", {"room": PLAN, "objects": [BED], "relations": [["bad", "above", "bed"]]}, "did you mean 'bed'"),
        ("p.json", {"room": PLAN, "objects": [BED | {"size": [1, 0, 1]}]}, r"objects\[0\].size\[1\]"),
        ("p.json", {"room": PLAN, "scenekit": 2}, "upgrade scenekit"),
        ("p.json", {"room": PLAN, "mesh_file": "../other.safetensors"}, "mesh_file"),
        ("p.json", "", "is empty"),
        ("p.yaml", "# nothing\n", "is empty"),
        ("p.jsonl", "\n", "is empty"),
        ("p.json", json.dumps(PLAN)[:40], "is cut off"),
        ("p.yaml", "floor: [[0, 0], [4,", "is cut off"),
        ("p.json", "[" * 100_000, "nested"),
        ("p.json", "[" * 200 + "]" * 200, "nested"),
        ("p.yaml", "[" * 100_000, "nested"),
        ("p.yaml", "floor: &a [*a]", "nested"),
        ("p.yaml", LAUGHS, "aliases"),
        ("p.yaml", "height: 2\nheight: 3", "'height' is given twice"),
        ("p.json", '{"height": 2, "height": 3}', "'height' is given twice"),
        ("p.yaml", b"\x89PNG\xff\x00", "UTF-8"),
        ("p.json", "[1, 2]", "one scene or plan"),
        ("p.jsonl", f"{json.dumps(PLAN)}\n\n{{oops\n", "line 3: is not valid JSON"),
        ("p.jsonl", f"{json.dumps(PLAN)}\n{json.dumps(PLAN | {'height': -1})}\n", "line 2: height"),
        ("p.jsonl", json.dumps(PLAN).encode() + b'\n{"id": "\xff"}\n', "line 2: is not UTF-8"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_input_gets_one_short_message_and_no_output(cli, write, tmp_path, name, content, cause):
    path = write(name, content)
    with pytest.raises(SceneKitError, match=cause) as error:
        scenekit.load(name)
    assert str(error.value).startswith(name) and len(str(error.value)) < 250
    result = cli("export", name, "--out", "out/room.json")
    assert (result.exit_code, result.stderr) == (1, f"Error: {error.value}\n")
    assert list(tmp_path.iterdir()) == [path]


scalars = st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=4)
keys = st.sampled_from([*scenekit.Room.model_fields, *scenekit.Scene.model_fields])


@given(
    keys, st.recursive(scalars, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(keys, inner, max_size=3))
)
def test_any_value_under_any_key_is_read_or_explained(key, value):
    try:
        scene = parse_scene(PLAN | {key: value}, "plan")
    except SceneKitError as error:
        assert str(error).startswith("plan: ")
    else:
        assert scene.room.polygon.is_valid


@pytest.mark.parametrize("name", ["room.json", "rooms.jsonl"])
def test_a_scene_comes_back_whole_with_its_hierarchy_and_meshes(rooms, tmp_path, name):
    scene = scenekit.with_shapes(scenekit.detect_structure(rooms[0]))
    (again,) = scenekit.load(scenekit.save(scene, tmp_path / name)[0])
    assert as_data(again.changed(mesh_file=None)) == as_data(scene)
    for key, mesh in scene.meshes.items():
        assert again.meshes[key].vertices == pytest.approx(mesh.vertices, abs=1e-6)
    jsonschema.validate(json.loads((tmp_path / name).read_text()), scenekit.json_schema("scene"))


def test_a_scene_without_its_mesh_file_says_how_to_go_on(cli, rooms, tmp_path):
    scenekit.save(scenekit.with_shapes(rooms[0]), tmp_path / "first" / "room.json")
    shutil.copy(tmp_path / "first" / "room.json", tmp_path)
    result = cli("export", "room.json", "--out", "room.glb")
    assert result.exit_code == 1 and "--shapes procedural" in result.stderr
    assert cli("export", "room.json", "--shapes", "procedural", "--out", "room.glb").exit_code == 0


def test_writing_a_scene_again_does_not_spoil_a_copy_of_the_old_one(rooms, tmp_path):
    first, second = (scenekit.with_shapes(scene) for scene in rooms[:2])
    shutil.copy(scenekit.save(first, tmp_path / "room.json")[0], tmp_path / "backup.json")
    scenekit.save(second, tmp_path / "room.json")
    assert scenekit.load(tmp_path / "backup.json")[0].meshes.keys() == first.meshes.keys()


def test_a_graph_needs_no_room_and_no_boxes(write):
    data = {
        "objects": [{"id": "a", "category": "Double Bed"}, {"id": "b", "category": "desk"}],
        "relations": [["a", "left_of", "b"]],
    }
    graph = scenekit.read_graph(write("graph.json", data))
    assert (graph.room, graph.objects[0].category) == (None, "double_bed")
    jsonschema.validate(data, scenekit.json_schema("graph"))


def test_the_plan_schema_takes_both_forms_and_rejects_a_misspelt_key():
    validator = jsonschema.Draft202012Validator(scenekit.json_schema("plan"))
    assert validator.is_valid(PLAN) and validator.is_valid({"scenekit": 1, "room": PLAN})
    assert not validator.is_valid(PLAN | {"heigth": 2})


def test_a_failed_write_keeps_the_old_file(write, tmp_path):
    path = write("room.json", "old")
    with pytest.raises(SceneKitError, match="No space"), writing(path) as file:
        file.write(b"half")
        raise OSError(28, "No space left on device")
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]
