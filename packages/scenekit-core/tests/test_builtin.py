import numpy as np
import pytest

import scenekit
from scenekit.builtin import ROOM_TYPES, builtin_room
from scenekit.builtin.floors import SHAPES, empty_room
from scenekit.geometry import boxes as bx
from scenekit.refinement.space import Space
from scenekit.summary import reached_share, valid_share
from scenekit.traits import KNOWN


@pytest.fixture(scope="module")
def many():
    return scenekit.load("builtin:150:3")


def of(scene, *categories):
    return scene.boxes[[piece.category in categories for piece in scene.objects]]


def test_every_room_is_valid_and_walkable(many):
    assert (valid_share(many), reached_share(many)) == (1, 1)


def test_the_data_has_every_room_type_and_category(many):
    assert {scene.room.type for scene in many} == set(ROOM_TYPES)
    assert {piece.category for scene in many for piece in scene.objects} == set(KNOWN)
    areas = [scene.room.polygon.area for scene in many]
    assert min(areas) < 8 and max(areas) > 90


def test_a_room_depends_on_its_seed_and_index_alone(many):
    assert builtin_room(3, 17) == many[17] != builtin_room(4, 17)


@pytest.mark.parametrize("shape", SHAPES)
def test_each_outline_has_the_area_asked_for(shape):
    for seed in range(20):
        assert empty_room(np.random.default_rng(seed), "bedroom", shape, 20).polygon.area == pytest.approx(20, rel=0.02)


def test_designers_habits(many):
    for scene in many:
        beds = of(scene, "double_bed", "single_bed", "kids_bed")
        assert len(beds) == (scene.room.type == "bedroom")
        assert Space.of(scene.room).backed(np.concatenate([beds, of(scene, "wardrobe", "tv_stand", "bookcase")])).all()
        assert len({tuple(box[3:6]) for box in of(scene, "dining_chair")}) <= 1
        for stand in of(scene, "nightstand"):
            assert -0.06 < bx.penetrations(stand, beds[0]) < 0.001
        for tv in of(scene, "tv"):
            assert bx.point_distances(of(scene, "tv_stand"), tv[:2]).min() == 0
