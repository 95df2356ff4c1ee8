from itertools import combinations

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from scenekit import refine
from scenekit.geometry import boxes as bx
from scenekit.refinement import Guard
from scenekit.refinement.space import Space
from scenekit.scene import placement
from scenekit.summary import reached_share, valid_share
from scenekit.traits import KNOWN, trait_table

PI = np.pi


def at(scene):
    return {piece.id: piece.center[:2] for piece in scene.objects}


def bed_group(x, y=3.0):
    stands = [(name, "nightstand", x + dx, y + 0.8, 0.5, 0.4, 0.5, 0) for name, dx in (("left", -1.1), ("right", 1.1))]
    return [
        ("bed", "double_bed", x, y, 1.6, 2, 1, 0),
        *stands,
        ("lamp", "table_lamp", x + 1.1, y + 0.8, 0.2, 0.2, 0.4, 0, 0.5),
    ]


def door(start, end, **more):
    return {"kind": "door", "from": start, "to": end, **more}


def test_a_sound_room_is_left_exactly_as_it_is(rooms):
    for scene in rooms:
        assert refine(scene).objects == scene.objects


def test_a_group_comes_out_of_the_wall_as_one(make_scene):
    places = at(refine(make_scene(*bed_group(2.5, 3.15))))
    for name, _, x, y, *_ in bed_group(2.5):
        assert places[name] == pytest.approx((x, y), abs=0.003)


def test_a_nightstand_in_the_side_wall_moves_its_bed_along(make_scene):
    places = at(refine(make_scene(*bed_group(3.85))))
    assert places["right"][0] == pytest.approx(4.75, abs=0.003)
    assert places["bed"] == pytest.approx((3.65, 3), abs=0.03)
    assert places["lamp"] == pytest.approx(places["right"], abs=0.005)


def test_a_wardrobe_leaves_a_door_by_sliding_along_its_wall(make_scene):
    scene = make_scene(("wardrobe", "wardrobe", 2.5, 0.3, 1.6, 0.6, 2, PI), openings=[door((1.3, 0), (2.2, 0))])
    assert at(refine(scene))["wardrobe"] == pytest.approx((3.0, 0.3), abs=0.005)


def test_a_bed_with_no_room_beside_a_door_takes_its_group_to_another_wall(make_scene):
    scene = make_scene(*bed_group(1.5), floor=[(0, 0), (3, 0), (3, 4), (0, 4)], openings=[door((1, 4), (2, 4))])
    result = refine(scene)
    assert len(result.objects) == 4 and valid_share([result]) == 1
    assert Space.of(scene.room).backed(result.boxes[:3]).all()


def test_a_seat_may_be_tucked_but_not_buried(make_scene):
    table = ("table", "dining_table", 2.5, 2, 1.6, 0.9, 0.75, 0)
    tucked, buried = (make_scene(table, ("seat", "dining_chair", 2.5, y, 0.45, 0.5, 0.9, 0)) for y in (2.5, 2.3))
    assert refine(tucked).objects == tucked.objects
    places = at(refine(buried))
    assert places["seat"][1] - places["table"][1] == pytest.approx(0.45, abs=0.005)


def test_the_least_important_piece_is_dropped_and_named(make_scene):
    rows = [("bed", "double_bed", 1, 1.1, 1.9, 2.1, 1, 0), ("fern", "plant", 1, 1, 0.6, 0.6, 1, 0)]
    scene = make_scene(*rows, floor=[(0, 0), (2, 0), (2, 2.2), (0, 2.2)]).changed(
        relations=(("fern", "close_by", "bed"),)
    )
    result = refine(scene)
    assert list(at(result)) == ["bed"] and result.relations == ()
    assert "dropped fern: there is no room for it" in result.notes


def test_a_piece_too_large_for_the_room_costs_no_other_its_place(make_scene):
    result = refine(make_scene(("bed", "double_bed", 2.5, 2, 6, 5, 1, 0), ("fern", "plant", 1, 1, 0.5, 0.5, 1, 0)))
    assert at(result) == {"fern": (1, 1)}


def test_a_locked_piece_stays_even_where_it_is_wrong(make_scene):
    scene = make_scene(("fern", "plant", 2.5, 3.9, 0.5, 0.5, 1, 0), bed_group(2.5)[0], locked={"fern"})
    result = refine(scene)
    assert result.objects[0] == scene.objects[0] and "fern is locked" in result.notes[0]
    assert bx.penetrations(*result.boxes) < 0.005


def test_keep_out_zones_are_emptied(make_scene):
    zone = [(1, 1), (3, 1), (3, 3), (1, 3)]
    result = refine(
        make_scene(
            ("a", "armchair", 2, 2.2, 0.8, 0.8, 0.8, 0), ("b", "plant", 3.1, 1.5, 0.5, 0.5, 1, 0), keep_out=[zone]
        )
    )
    assert len(result.objects) == 2
    assert shapely.area(shapely.intersection(bx.footprints(result.boxes), shapely.Polygon(zone))).max() < 0.005


def test_a_way_is_opened_to_a_blocked_wardrobe(make_scene):
    scene = make_scene(
        ("wardrobe", "wardrobe", 2.5, 3.7, 1, 0.6, 2, 0), ("chest", "other", 2.5, 3.05, 1.2, 0.6, 0.5, 0)
    )
    result = refine(scene)
    assert (reached_share([scene]), reached_share([result]), len(result.objects)) == (0, 1, 2)


def test_heights_are_settled(make_scene):
    rows = [("desk", "desk", 2, 3.7, 1.2, 0.6, 0.75, 0, -0.05), ("lamp", "table_lamp", 2, 3.7, 0.2, 0.2, 0.4, 0, 0.8)]
    result = refine(make_scene(*rows, ("light", "pendant_lamp", 2, 2, 0.4, 0.4, 0.6, 0, 2.3)))
    assert bx.bottoms(result.boxes) == pytest.approx([0, 0.75, 2.1])


def test_a_rug_lies_under_furniture(make_scene):
    scene = make_scene(("rug", "rug", 2.5, 2, 3, 2, 0.02, 0), ("table", "coffee_table", 2.5, 2, 1, 0.6, 0.4, 0))
    assert refine(scene).objects == scene.objects


@given(st.integers(0, 39), st.integers(0, 1000), st.sampled_from([0.05, 0.3, 2.0]))
def test_any_spoiled_room_comes_out_valid(rooms, index, seed, spread):
    scene, rng = rooms[index], np.random.default_rng(seed)
    boxes = scene.boxes + rng.normal(0, spread, scene.boxes.shape) * (1, 1, 0, 0, 0, 0, 0.2)
    result = refine(
        scene.changed(
            objects=tuple(p.model_copy(update=placement(b)) for p, b in zip(scene.objects, boxes, strict=True))
        )
    )
    assert sum(note.startswith("dropped") for note in result.notes) == len(scene.objects) - len(result.objects)
    shapes = shapely.buffer(bx.footprints(result.boxes), -0.005)
    assert shapely.covers(scene.room.polygon, shapes).all()
    for i, j in combinations(range(len(shapes)), 2):
        a, b = (KNOWN[result.objects[k].category] for k in (i, j))
        nests = any((p.tucks_under and q.knee_room) or (p.fits_bend and q.has_bend) for p, q in ((a, b), (b, a)))
        assert nests or bx.height_overlaps(*result.boxes[[i, j]]) < 0.005 or not shapes[i].intersects(shapes[j])


def test_the_guard_passes_what_a_nudge_can_mend(make_scene):
    scene = make_scene(openings=[door((0.2, 0), (1.1, 0))])
    guard = Guard([Space.of(scene.room)], trait_table([KNOWN["plant"]]), [(np.zeros((0, 7)), trait_table([]))])
    row = np.array([0])
    guard.add(row, row, np.array([[3, 3, 0.5, 0.6, 0.6, 1, 0]]))
    spots = np.array([(2, 2), (4.75, 2), (4.95, 2), (7, 2), (0.6, 0.4), (3.1, 3)])
    misfits = guard.misfits(row, row, bx.posed(np.array([0, 0, 0.5, 0.6, 0.6, 1, 0]), spots, 0)[None])
    assert (misfits[0] == 0).tolist() == [True, True, False, False, False, False]
