"""Other programs' plans, each written here with answers known by hand."""

import json
import math
import zipfile

import ezdxf
import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

import scenekit
from scenekit import SceneKitError

BEDROOM, LOUNGE = [(0, 0), (4, 0), (4, 3), (0, 3)], [(4.1, 0), (9, 0), (9, 3), (4.1, 3)]


def ends(scene, kind):
    return [sorted([each.start, each.end]) for each in scene.room.openings if each.kind == kind]


def drawing(path, scale=1000, units=ezdxf.units.MM, binary=False, loose=False):
    """Two rooms in an outer wall, a door between them as a block, a window as lines, and a bed that is no room."""
    document = ezdxf.new(units=units)
    space = document.modelspace()
    for corners in (BEDROOM, LOUNGE, [(-0.2, -0.2), (9.2, -0.2), (9.2, 3.2), (-0.2, 3.2)]):
        points = scale * np.array(corners)
        if loose:
            for start, end in zip(points, np.roll(points, 1, axis=0), strict=True):
                space.add_line(start, end)
        else:
            space.add_lwpolyline(points, close=True)
    space.add_lwpolyline(scale * np.array([(1, 1), (2.6, 1), (2.6, 2.9), (1, 2.9)]), close=True)
    space.add_text("Bedroom 1").set_placement((0.3 * scale, 0.3 * scale))
    space.add_mtext(r"{\fArial;LIVING}\P14.7 m2", {"insert": (6 * scale, 2 * scale)})
    block = document.blocks.new("DOOR_90")
    block.add_line((0, 0), (0, 0.9 * scale))
    block.add_arc((0, 0), 0.9 * scale, 0, 90)
    space.add_blockref("DOOR_90", (4 * scale, 0.2 * scale), {"rotation": 90})
    for y in (3, 3.1, 3.2):
        space.add_line((6 * scale, y * scale), (7.5 * scale, y * scale), {"layer": "A-GLAZ"})
    document.saveas(path, fmt="bin" if binary else "asc")
    return path


@pytest.mark.parametrize(
    "how",
    [{}, {"binary": True}, {"loose": True}, {"scale": 1, "units": 6}, {"scale": 1 / 0.0254, "units": 1}],
    ids=str,
)
def test_a_dxf_gives_its_rooms_doors_and_windows(tmp_path, how):
    lounge, bedroom = scenekit.load(drawing(tmp_path / "flat.DXF", **how))
    assert (bedroom.id, bedroom.room.type, lounge.room.type, lounge.flat) == (
        "Bedroom 1",
        "bedroom",
        "living_room",
        "flat",
    )
    assert bedroom.room.polygon.hausdorff_distance(shapely.Polygon(BEDROOM)) < 1e-3
    assert np.allclose(ends(bedroom, "door"), [[(4, 0.2), (4, 1.1)]], atol=0.01)
    assert np.allclose(ends(lounge, "door"), [[(4.1, 0.2), (4.1, 1.1)]], atol=0.01)
    assert np.allclose(ends(lounge, "window"), [[(6, 3), (7.5, 3)]], atol=0.01) and not ends(bedroom, "window")
    door = bedroom.room.openings[0]
    assert door.opens == "in" and (door.start if door.hinge == "from" else door.end)[1] == pytest.approx(0.2, abs=0.01)


def test_an_arc_in_a_polyline_is_a_round_wall(tmp_path):
    document = ezdxf.new(units=ezdxf.units.M)
    document.modelspace().add_lwpolyline([(0, 0, 0), (4, 0, 1), (4, 3, 0), (0, 3, 0)], "xyb", close=True)
    document.saveas(tmp_path / "bay.dxf")
    (room,) = scenekit.load(tmp_path / "bay.dxf")
    assert room.room.polygon.area == pytest.approx(12 + math.pi * 1.5**2 / 2, rel=0.005)


@pytest.mark.parametrize("units", [0, ezdxf.units.M])
def test_units_in_doubt_are_asked_for(tmp_path, units):
    path = drawing(tmp_path / "plan.dxf", units=units)
    with pytest.raises(SceneKitError, match=r"9400 across.*--units, likely mm"):
        scenekit.load(path)
    assert scenekit.load(path, units="mm", room="bedroom")[0].room.polygon.area == pytest.approx(12)


def test_an_unknown_room_lists_those_that_were_found(tmp_path):
    with pytest.raises(SceneKitError, match=r"--room takes any of 1: LIVING.*2: Bedroom 1 \(12.0 m²\)"):
        scenekit.load(drawing(tmp_path / "plan.dxf"), room="attic")


HOME = """<?xml version='1.0'?><home wallHeight='260'>
<pieceOfFurniture name='Double bed' x='200' y='105' width='160' depth='200' height='70'/>
<furnitureGroup name='g'><pieceOfFurniture name='Wardrobe' x='370' y='200' angle='1.5708' width='120' depth='60' height='200'/>
</furnitureGroup><pieceOfFurniture name='Ghost' visible='false' x='50' y='50' width='9' depth='9' height='9'/>
<doorOrWindow name='Door' x='80' y='305' width='90' depth='10' height='208'><sash xAxis='0' endAngle='1.57'/></doorOrWindow>
<doorOrWindow name='Window' x='-5' y='150' elevation='90' angle='4.7124' width='100' depth='10' height='120'/>
<room name='Bedroom'><point x='0' y='0'/><point x='400' y='0'/><point x='400' y='300'/><point x='0' y='300'/></room></home>"""  # noqa: E501


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_a_sweet_home_keeps_its_furniture_and_is_not_mirrored(tmp_path):
    path = zipped(tmp_path / "home.sh3d", {"Home.xml": HOME})
    (room,) = scenekit.load(path)
    assert (room.room.type, room.room.height, room.room.polygon.bounds) == ("bedroom", 2.6, (0, -3, 4, 0))
    bed, wardrobe = room.objects
    assert (bed.category, bed.center, bed.size, bed.yaw, bed.locked) == (
        "double_bed",
        (2, -1.05, 0.35),
        (1.6, 2, 0.7),
        0,
        True,
    )
    # On the right-hand wall, it faces left.
    assert (math.sin(wardrobe.yaw), wardrobe.category) == (pytest.approx(-1), "wardrobe")
    assert np.allclose(ends(room, "door"), [[(0.35, -3), (1.25, -3)]])
    assert np.allclose(ends(room, "window"), [[(0, -2), (0, -1)]], atol=1e-3)
    assert room.room.openings[1].heights(2.6) == (0.9, 2.1)


def test_geojson_rooms_in_map_coordinates(write):
    def feature(shape, points, **about):
        far = (np.array(points) + (500_000, 5_400_000)).tolist()  # noqa: RUF005
        geometry = {"type": shape, "coordinates": [far] if shape == "Polygon" else far}
        return {"type": "Feature", "properties": about, "geometry": geometry}

    features = [
        feature("Polygon", [*BEDROOM, BEDROOM[0]], name="Guest room"),
        feature("LineString", [(1, 0), (1.9, 0)], kind="door"),
    ]
    (room,) = scenekit.load(write("plan.json", {"type": "FeatureCollection", "features": features}))
    assert (room.room.type, room.room.polygon.area) == ("bedroom", pytest.approx(12))
    assert np.allclose(ends(room, "door"), [[(500_001, 5_400_000), (500_001.9, 5_400_000)]], rtol=0, atol=1e-3)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (
            "a.geojson",
            {"type": "Polygon", "coordinates": [[[8, 47], [8.0001, 47], [8, 47.0001], [8, 47]]]},
            "longitude",
        ),
        ("a.geojson", {"type": "Point", "coordinates": [1, 2]}, "no polygon"),
        ("a.geojson", [1], "not GeoJSON"),
        ("a.dxf", b"AC1027\0\0\0", "DWG"),
        ("a.sh3d", b"PK nothing", "damaged"),
    ],
)
def test_a_bad_plan_names_its_cause(write, name, content, cause):
    with pytest.raises(SceneKitError, match=cause):
        scenekit.load(write(name, content))


def test_a_zip_bomb_and_an_entity_bomb_are_refused(tmp_path):
    with pytest.raises(SceneKitError, match="limit of 64 MB"):
        scenekit.load(zipped(tmp_path / "a.sh3d", {"Home.xml": b" " * 65_000_000}))
    entities = "".join(f'<!ENTITY e{k + 1} "{f"&e{k};" * 10}">' for k in range(11))
    with pytest.raises(SceneKitError, match="damaged"):
        scenekit.load(
            zipped(tmp_path / "b.sh3d", {"Home.xml": f'<!DOCTYPE h [<!ENTITY e0 "x">{entities}]><h>&e11;</h>'})
        )


@given(
    st.sampled_from(["'200'", "'105'", "'160'", "'400'", "'260'", "'90'", "'1.57'"]), st.floats() | st.text("a1,.e-")
)
def test_any_number_in_a_home_gives_rooms_or_one_message(tmp_path_factory, old, new):
    path = zipped(tmp_path_factory.mktemp("home") / "a.sh3d", {"Home.xml": HOME.replace(old, f"'{new}'")})
    try:
        assert json.dumps([room.model_dump() for room in scenekit.load(path)], allow_nan=False)
    except SceneKitError as error:
        assert "a.sh3d" in str(error)


def test_a_library_is_retrieved_at_its_catalogue_size_with_its_credit(tmp_path, make_scene):
    import trimesh

    catalogue = (
        "name#1=Armchair\nmodel#1=/m/a.obj\nwidth#1=80\ndepth#1=70\nheight#1=90\ncreator#1=Ren\\u00e9\nlicense=CC-BY\n"
    )
    model = "mtllib gone.mtl\nusemtl lost\n" + trimesh.creation.box((800, 5, 3)).export(file_type="obj")
    library = zipped(tmp_path / "l.sh3f", {"PluginFurnitureCatalog.properties": catalogue, "m/a.obj": model})
    scene = scenekit.with_shapes(make_scene(("seat", "armchair", 1, 1, 0.9, 0.8, 1, 0)), library)
    assert scene.objects[0].shape.parts.size == pytest.approx((0.8, 0.7, 0.9))
    for suffix in (".glb", ".obj", ".usda", ".xml", ".csv"):
        assert b"; CC-BY" in scenekit.save(scene, tmp_path / f"room{suffix}")[0].read_bytes()
