"""The parts of the API that an editor is built on."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import scenekit
from scenekit import SceneKitError

DOOR = {"kind": "door", "from": [1, 0], "to": [0.1, 0]}


@pytest.fixture(scope="module")
def scene(make_scene):
    return make_scene(
        ("bed", "double_bed", 3, 2.95, 1.6, 2.1, 1, 0),
        ("stand", "nightstand", 1.9, 3.8, 0.4, 0.4, 0.5, 0),
        ("lamp", "table_lamp", 2, 3.8, 0.2, 0.2, 0.4, 0, 0.5),
        openings=[DOOR],
    ).changed(relations=(("lamp", "standing_on", "stand"), ("stand", "left_of", "bed")))


def test_an_edit_alone_carries_only_what_stands_on_the_piece(scene):
    moved = scenekit.edit(scene, move={"stand": (-1, -1)}, turn={"stand": math.pi / 2}, follow=False)
    assert np.allclose(moved.boxes[:, :2], [(3, 2.95), (0.9, 2.8), (0.9, 2.9)]) and not moved.notes


def test_removing_and_locking(scene):
    less = scenekit.edit(scene, remove=["stand"], lock={"bed": True})
    assert [(p.id, p.locked) for p in less.objects] == [("bed", True)] and not less.relations
    with pytest.raises(SceneKitError, match="bed is locked"):
        scenekit.edit(less, remove=["bed"])
    assert not scenekit.edit(less, remove=["bed"], lock={"bed": False}).objects


@pytest.mark.parametrize(
    ("shift", "fault", "ids"),
    [
        ((0.5, 0), "colliding", ("bed", "stand", "lamp")),
        ((-1.4, -3.3), "blocking_doors", ("stand", "lamp")),
        ((0, 0.1), "outside", ("stand",)),
    ],
)
def test_check_names_each_fault(scene, shift, fault, ids):
    found = scenekit.check(scenekit.edit(scene, move={"stand": shift}, follow=False))
    assert getattr(found, fault) == ids and found.invalid == set(ids) and not scenekit.check(scene).invalid


@given(st.floats(-3, 3), st.floats(-3, 3))
def test_a_square_drag_keeps_a_rectangle_and_its_door(scene, x, y):
    room = scenekit.move_corner(scene, 0, (x, y), square=True).room
    assert room.polygon.area == pytest.approx((5 - x) * (4 - y), abs=1e-3)
    (door,) = room.openings
    assert np.allclose(np.subtract(door.start, door.end), (0.9, 0), atol=1e-3) and door.end[1] == pytest.approx(
        y, abs=1e-4
    )


def test_corners_and_openings_come_and_go(scene):
    bayed = scenekit.add_corner(scene, 2, (2.5, 5))
    assert bayed.room.polygon.area == 22.5 and scenekit.remove_corner(bayed, 3) == scene
    lit = scenekit.add_opening(scene, "window", (5.3, 3.9))
    assert (lit.room.openings[1].start, lit.room.openings[1].end) == ((5, 2.8), (5, 4))
    assert scenekit.remove_opening(lit, 1) == scene
    with pytest.raises(SceneKitError, match="crosses itself"):
        scenekit.move_corner(scene, 3, (9, 2))


def test_tracing_squares_and_scales():
    plan, scale = scenekit.trace_plan([(0, 1), (201, -1), (199, 100), (0, 100)], 4)
    assert (plan.room.floor, scale) == (((0, 0), (4, 0), (4, 2), (0, 2)), 0.02)


def test_a_scene_converts_and_draws_itself(scene, make_scene):
    model = scene.to_trimesh()
    assert np.allclose(model.graph["bed"][0][:3, 3], (3, 2.95, 0.5)) and model.bounds[1, 2] == pytest.approx(2.7)
    arrays = scenekit.to_arrays([scene, make_scene(floor=((0, 0), (2, 0), (0, 2)))])
    assert arrays.category.tolist() == [[0, 1, 2], [-1] * 3] and arrays.floor[1, 2:].tolist() == [[0, 2]] * 2
    page = scene.changed(id='"><script>')._repr_html_()
    assert page.count("<img") == 2 and '"><script>' not in page
