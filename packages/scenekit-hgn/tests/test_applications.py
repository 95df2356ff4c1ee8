"""With the weights that ship."""

import json
import math

import numpy as np
import pytest
from PIL import Image

import scenekit
from scenekit.part_trees import named_parts
from scenekit.summary import valid_share

PI = math.pi
CHAIRS = [
    (f"c{k}", "dining_chair", x, y, 0.45, 0.5, 0.9, yaw)
    for k, (x, y, yaw) in enumerate([(2.1, 2.65, 0), (2.9, 2.65, 0), (2.1, 1.35, PI), (2.9, 1.35, PI)])
]
TABLE = ("table", "dining_table", 2.5, 2, 1.6, 0.9, 0.75, 0)
REST = [("vase", "vase", 2.5, 2, 0.15, 0.15, 0.3, 0, 0.75), ("board", "sideboard", 4.8, 2, 1.4, 0.4, 0.8, -PI / 2)]


@pytest.fixture(scope="module")
def hgn():
    return scenekit.load_method("hgn")


@pytest.fixture
def dining(make_scene):
    return make_scene(TABLE, *CHAIRS, *REST, type="dining_room")


def by_id(scene):
    return {piece.id: piece for piece in scene.objects}


def test_unseen_rooms_come_back_closely_but_are_not_copied(hgn, rooms):
    errors = []
    for real, decoded in zip(rooms, scenekit.reconstruct(rooms, hgn, refine=False), strict=True):
        assert [(p.id, p.category) for p in decoded.objects] == [(p.id, p.category) for p in real.objects]
        errors += np.linalg.norm((real.boxes - decoded.boxes)[:, :3], axis=1).tolist()
    assert 1e-4 < np.median(errors) < 0.05


def test_a_moved_table_takes_its_chairs_and_vase_and_leaves_the_rest(hgn, dining):
    result = scenekit.edit(dining, hgn, move={"table": (-0.5, 0.2)})
    assert (result.boxes - dining.boxes)[:6, :2] == pytest.approx(np.tile((-0.5, 0.2), (6, 1)), abs=0.02)
    assert result.objects[6] == dining.objects[6] and result.notes == ()


@pytest.mark.parametrize("angle", [PI / 2, PI, -0.4])
def test_a_turned_table_takes_its_chairs_round(hgn, dining, angle):
    chair = by_id(scenekit.edit(dining, hgn, turn={"table": angle}))["c0"]
    turned = complex(-0.4, 0.65) * np.exp(1j * angle)
    assert chair.center[:2] == pytest.approx((2.5 + turned.real, 2 + turned.imag), abs=0.03)
    assert math.cos(chair.yaw - angle) > 0.998


def test_a_resized_table_keeps_chairs_at_its_edge_and_things_on_its_top(hgn, dining):
    pieces = by_id(scenekit.edit(dining, hgn, resize={"table": (1.6, 1.3, 0.85)}))
    assert (pieces["c0"].center[1], pieces["c2"].center[1], pieces["vase"].center[2]) == pytest.approx(
        (2.85, 1.15, 1.0), abs=0.02
    )


def test_equal_chairs_are_resized_together_unless_locked(hgn, make_scene):
    pieces = by_id(scenekit.edit(make_scene(TABLE, *CHAIRS, locked={"c3"}), hgn, move={"table": (0.1, 0)}))
    assert pieces["c3"].center == (2.9, 1.35, 0.45)
    pieces = by_id(scenekit.edit(make_scene(TABLE, *CHAIRS), hgn, resize={"c0": (0.55, 0.5, 1.1)}))
    assert (*pieces["c3"].size, pieces["c3"].center[2]) == pytest.approx((0.55, 0.5, 1.1, 0.55), abs=0.02)


@pytest.mark.parametrize("backend", ["procedural", "parts"])
def test_one_longer_leg_lengthens_all_and_lifts_the_top(hgn, dining, backend):
    scene = scenekit.with_shapes(dining, backend)
    leg = dict(named_parts(scene.objects[0].shape.parts))["base/leg-1"]
    result = scenekit.edit(scene, hgn, resize={"table/base/leg-1": (*leg.size[:2], leg.size[2] + 0.2)})
    legs = [part.size[2] for part in result.objects[0].shape.parts.leaves() if part.label == "leg"]
    assert legs == pytest.approx([leg.size[2] + 0.2] * 4, abs=0.02)
    assert result.objects[0].size == pytest.approx((1.6, 0.9, 0.95), abs=0.02)
    assert by_id(result)["vase"].center[2] == pytest.approx(1.1, abs=0.03)


def test_a_new_shape_goes_to_all_the_chairs_and_moves_nothing(hgn, dining):
    scene = scenekit.with_shapes(dining)
    result = scenekit.edit(scene, hgn, reshape={"c1": None})
    assert (result.boxes == scene.boxes).all() and result.objects[0] == scene.objects[0]
    assert (
        [piece.shape for piece in result.objects[1:5]] == [result.objects[2].shape] * 4 != [scene.objects[2].shape] * 4
    )


def test_a_thing_that_the_weights_do_not_know_rides_along(hgn, make_scene):
    scene = make_scene(TABLE, ("pc", "laptop", 2.8, 2, 0.3, 0.2, 0.02, 0, 0.75))
    assert scenekit.edit(scene, hgn, move={"table": (0, 1)}).objects[1].center == (2.8, 3, 0.76)


def test_an_edit_that_makes_an_overlap_says_so(hgn, dining):
    assert "board" in scenekit.edit(dining, hgn, move={"table": (1.6, 0)}).notes[0]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--move", "tabel=1,0"], "the pieces are table, c0, c1, c2, c3, vase, board"),
        (["--resize", "c0/wing=1,1,1"], "its parts are base, base/leg-1"),
        (["--reshape", "c0=board"], "cannot take the shape"),
        (["--resize", "table=1,-1,1"], "from 0.001"),
        (["--move", "table=nan,1"], "2 numbers"),
        (["--move", "table=1"], "ID=DX,DY"),
        ([], "nothing to do"),
    ],
)
def test_a_wrong_edit_is_explained(cli, dining, tmp_path, words, cause):
    scenekit.save(dining, "room.json")
    result = cli("edit", "room.json", *words, "--out", "new.json")
    assert result.exit_code in (1, 2) and cause in result.stderr and not (tmp_path / "new.json").exists()


def test_completion_brings_the_key_piece_back_and_leaves_the_given_alone(hgn, rooms):
    partial = [scene.changed(objects=scene.objects[1:]) for scene in rooms]
    done = scenekit.complete(partial, hgn)
    back = []
    for real, given, result in zip(rooms, partial, done, strict=True):
        assert result.objects[: len(given.objects)] == given.objects
        back.append(real.objects[0].category in {piece.category for piece in result.objects[len(given.objects) :]})
    assert np.mean(back) >= 0.75 and valid_share(done) == 1


def test_interpolation_moves_floor_and_furniture_together(cli, hgn, make_scene):
    def bedroom(width, floor):
        stands = [(f"s{k}", "nightstand", width / 2 + dx, 3.8, 0.5, 0.4, 0.5, 0) for k, dx in enumerate((-1.1, 1.1))]
        return make_scene(("bed", "double_bed", width / 2, 3, 1.6, 2, 1, 0), *stands, floor=floor, type="bedroom")

    start, end = (
        bedroom(4, [(0, 0), (4, 0), (4, 4), (0, 4)]),
        bedroom(7, [(0, 0), (4, 0), (4, 1), (7, 1), (7, 4), (0, 4)]),
    )
    steps = scenekit.interpolate(start, end, hgn, steps=4)
    assert (steps[0].room, steps[-1].room) == (start.room, end.room) and valid_share(steps) == 1
    assert (np.diff([scene.room.polygon.area for scene in steps]) > 1).all()
    assert np.array([by_id(scene)["bed"].center[:2] for scene in steps]) == pytest.approx(
        np.array([(x, 3) for x in (2, 2.5, 3, 3.5)]), abs=0.12
    )
    scenekit.save(start, "a.json"), scenekit.save(end, "b.json")
    for out in ("strip.png", "film.gif"):
        assert cli("interpolate", "a.json", "b.json", "--steps", 3, "--out", out).exit_code == 0
    assert (Image.open("strip.png").size, Image.open("film.gif").n_frames) == ((1200, 320), 4)


def test_any_two_rooms_interpolate_through_valid_rooms(hgn, rooms):
    for start, end in zip(rooms[:8], rooms[8:16], strict=True):
        assert valid_share(scenekit.interpolate(start, end, hgn, steps=4)) == 1


def test_boxes_with_no_names_or_fronts_become_a_dining_room(cli, write, dining):
    boxes = [{"center": piece.center, "size": piece.size} for piece in dining.objects[:6]]
    write("boxes.json", json.dumps({"room": {"floor": dining.room.floor, "type": "dining_room"}, "objects": boxes}))
    assert cli("generate", "--boxes", "boxes.json", "--out", "room.jsonl").exit_code == 0
    (scene,) = scenekit.load("room.jsonl")
    assert [piece.category for piece in scene.objects] == [piece.category for piece in dining.objects[:6]]
    assert np.cos(scene.boxes[1:5, 6] - dining.boxes[1:5, 6]) == pytest.approx(1)


def test_the_paper_preset_has_every_application(rooms, dining, tmp_path):
    settings = {"width": 32, "message_width": 16, "latent": 8, "shapes": "none", "autoencoder": True}
    scenekit.train("hgn", rooms, out=tmp_path, steps=12, preset="paper", settings=settings, quiet=True)
    method = scenekit.load_method(tmp_path)
    assert scenekit.edit(dining, method, move={"table": (0.2, 0)}).objects[0].center[0] == 2.7
    assert scenekit.complete(dining, method)[0].objects[:7] == dining.objects
    assert scenekit.reconstruct(dining, method, refine=False)[0].objects
    assert len(scenekit.interpolate(dining, rooms[0], method, steps=3)) == 3
