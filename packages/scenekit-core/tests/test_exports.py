from xml.etree import ElementTree

import numpy as np
import pytest
import trimesh
from PIL import Image

import scenekit
from scenekit.export.picture import render

OPENINGS = [{"kind": "door", "from": (1, 0), "to": (2, 0)}, {"kind": "window", "from": (0, 1), "to": (0, 3)}]
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture
def bedroom(make_scene):
    return make_scene(("bed", "double_bed", 4, 2, 1.6, 2, 1, -np.pi / 2), openings=OPENINGS, type="bedroom")


def meshes_under(model, prefix):
    nodes = [name for name in model.graph.nodes_geometry if name.startswith(prefix)]
    return trimesh.util.concatenate(
        [model.geometry[model.graph[n][1]].copy().apply_transform(model.graph[n][0]) for n in nodes]
    )


def test_a_glb_is_y_up_with_pieces_in_place_and_facing_the_right_way(bedroom, tmp_path):
    model = trimesh.load(scenekit.save(bedroom, tmp_path / "room.glb")[0])
    assert meshes_under(model, "bed/").bounds == pytest.approx(np.array([(3, 0, -2.8), (5, 1, -1.2)]), abs=1e-3)
    assert meshes_under(model, "bed/headboard").bounds[0, 0] > 4.8
    assert meshes_under(model, "floor").bounds[1, 1] == 0


def test_walls_stand_outside_the_floor_and_have_their_openings(bedroom, tmp_path):
    walls = meshes_under(trimesh.load(scenekit.save(bedroom, tmp_path / "room.glb")[0]), "wall-")
    whole, holes = (5.24 * 4.24 - 20) * 2.7, (1 * 2.1 + 2 * 1.2) * 0.12
    assert walls.volume == pytest.approx(whole - holes, abs=1e-3)
    x, _, z = walls.vertices.T
    assert not ((x > 1e-4) & (x < 5 - 1e-4) & (z < -1e-4) & (z > -4 + 1e-4)).any()


def test_a_plan_far_from_the_origin_keeps_its_millimetres(make_scene, tmp_path):
    x, y = 512345.678, 5412345.678
    scene = make_scene(
        ("box", "crate", x + 1, y + 1, 0.333, 0.5, 0.5, 0),
        floor=np.add([(0, 0), (4, 0), (4, 3), (0, 3)], (x, y)).tolist(),
    )
    model = trimesh.load(scenekit.save(scene, tmp_path / "far.glb")[0])
    assert meshes_under(model, "box/").bounds[0] == pytest.approx((x + 1 - 0.1665, 0, -y - 1.25), abs=1e-4)
    assert meshes_under(model, "floor").bounds[0, 0] == pytest.approx(x - 0.12, abs=1e-4)


def test_a_shape_follows_a_size_that_was_edited(bedroom, tmp_path):
    shaped = scenekit.with_shapes(bedroom)
    edited = shaped.changed(objects=(shaped.objects[0].model_copy(update={"size": (1.2, 2, 1)}),))
    model = trimesh.load(scenekit.save(edited, tmp_path / "room.glb")[0])
    assert meshes_under(model, "bed/").extents == pytest.approx((2, 1, 1.2), abs=1e-3)


def test_a_plan_has_dimensions_openings_and_labels(bedroom, tmp_path):
    root = ElementTree.parse(scenekit.save(bedroom, tmp_path / "room.svg")[0]).getroot()
    assert {"5.00", "4.00", "double bed", "Bedroom, 20.0 m²"} <= {text.text for text in root.iter(f"{SVG}text")}
    assert {"door", "window", "walls", "piece"} <= {group.get("class") for group in root.iter(f"{SVG}g")}


def test_names_stay_text(make_scene, tmp_path):
    name = '<script>alert("x")</script>&\x01'
    scene = make_scene((name, name, 2, 2, 3, 1, 1, 0))
    root = ElementTree.parse(scenekit.save(scene, tmp_path / "room.svg")[0]).getroot()
    assert not list(root.iter(f"{SVG}script")) and any(name[:-1] in title.text for title in root.iter(f"{SVG}title"))
    assert name in trimesh.load(scenekit.save(scene, tmp_path / "room.glb")[0]).graph.nodes


def test_a_picture_shows_the_furniture_on_white(bedroom, tmp_path):
    assert Image.open(scenekit.save(bedroom, tmp_path / "room.png")[0]).size == (1024, 768)
    scene = scenekit.with_shapes(bedroom)
    root = scene.objects[0].shape.parts.model_copy(update={"children": (), "color": "#ff0000"})
    red = scene.objects[0].model_copy(update={"shape": scene.objects[0].shape.model_copy(update={"parts": root})})
    pixels = np.asarray(render(scene.changed(objects=(red,)), (160, 120)), dtype=int)
    assert (pixels[0, 0] == 255).all()
    assert 0.02 < ((pixels[..., 0] > 100) & (pixels[..., 1] < 30)).mean() < 0.3


def test_many_rooms_in_a_one_room_format_are_numbered(rooms, tmp_path):
    assert [path.name for path in scenekit.save(rooms[:2], tmp_path / "r.SVG")] == ["r-001.SVG", "r-002.SVG"]


def test_an_unknown_extension_lists_the_known(cli, rooms_file):
    result = cli("export", rooms_file, "--out", "room.fbx")
    assert result.exit_code == 1 and ".glb" in result.stderr
