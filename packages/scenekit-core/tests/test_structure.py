import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenekit import detect_structure
from scenekit.geometry import boxes as bx
from scenekit.scene import placement
from scenekit.vocabulary import Vocabulary, traits_of

PI = np.pi
BED = ("bed", "double_bed", 2.5, 3, 1.6, 2, 1, 0)
STANDS = [(name, "nightstand", x, 3.8, 0.5, 0.4, 0.5, 0) for name, x in (("left", 1.45), ("right", 3.55))]
TABLE = ("table", "dining_table", 2.5, 2, 1, 1, 0.75, 0)


def ring(count):
    turns = np.arange(count) * 2 * PI / count
    return [
        (f"c{k}", "dining_chair", 2.5 - 0.9 * np.sin(t), 2 + 0.9 * np.cos(t), 0.45, 0.45, 0.9, t)
        for k, t in enumerate(turns)
    ]


def kinds(scene, *ids):
    return {edge.kind for edge in scene.edges if set(edge.between) == set(ids)}


def test_a_bedroom_by_hand(make_scene):
    wardrobe, lamp = (
        ("wardrobe", "wardrobe", 0.3, 0.8, 1.2, 0.6, 2, PI / 2),
        ("lamp", "pendant_lamp", 2.5, 2.4, 0.4, 0.4, 0.5, 0, 2.2),
    )
    scene = detect_structure(make_scene(*STANDS, BED, wardrobe, lamp))
    assert [(r.label, r.objects) for r in scene.regions] == [
        ("sleeping", ("bed", "left", "right", "lamp")),
        ("cabinet", ("wardrobe",)),
    ]
    assert kinds(scene, "left", "right") == {"translation", "reflection"}
    assert kinds(scene, "left", "bed") == {"adjacent"}
    assert [(edge.kind, set(edge.objects)) for edge in scene.hyper_edges] == [("parallel", {"bed", "left", "right"})]


@pytest.mark.parametrize("count", [3, 4, 5])
def test_chairs_round_a_table_share_a_rotation(make_scene, count):
    scene = detect_structure(make_scene(TABLE, *ring(count)))
    assert [(edge.kind, len(edge.objects)) for edge in scene.hyper_edges] == [("rotation", count)]
    assert kinds(scene, "c0", "c1") == {"rotation", "reflection"}


def test_symmetry_needs_the_same_size_and_reflection_a_mirror(make_scene):
    chairs = [
        ("a", "chair", 1, 1, 0.5, 0.5, 0.9, 0),
        ("b", "chair", 2, 2, 0.5, 0.5, 0.9, 0),
        ("c", "chair", 3, 1, 0.7, 0.5, 0.9, 0),
    ]
    scene = detect_structure(make_scene(*chairs))
    assert (kinds(scene, "a", "b"), kinds(scene, "a", "c")) == ({"translation"}, set())


def test_room_edges(make_scene):
    scene = detect_structure(
        make_scene(("askew", "chair", 2, 2, 0.5, 0.5, 1, 0.5), ("through", "desk", 4.9, 2, 1, 0.6, 0.7, 0))
    )
    assert {(edge.object, edge.kind) for edge in scene.room_edges} == {("askew", "inside"), ("through", "aligned")}


def test_a_lamp_links_no_regions_and_eps_is_in_metres(make_scene):
    rows = [
        ("a", "wardrobe", 1, 2, 1, 1, 2.2, 0),
        ("b", "wardrobe", 3, 2, 1, 1, 2.2, 0),
        ("lamp", "pendant_lamp", 2, 2, 0.9, 0.9, 0.7, 0, 2),
    ]
    assert [len(detect_structure(make_scene(*rows), eps).regions) for eps in (0.99, 1.01)] == [3, 2]


@given(st.integers(0, 39), st.floats(-4, 4), st.floats(-1e4, 1e4))
def test_moving_a_room_keeps_its_regions(rooms, index, turn, shift):
    scene, frame = rooms[index], np.array([shift, -shift, 0, 0, 0, 0, turn])
    floor = tuple(map(tuple, bx.points_from_frame(frame, np.array(scene.room.floor))))
    objects = [
        p.model_copy(update=placement(box))
        for p, box in zip(scene.objects, bx.from_frame(frame, scene.boxes), strict=True)
    ]
    moved = scene.changed(room=scene.room.model_copy(update={"floor": floor}), objects=objects)
    assert detect_structure(moved, 0.4137).regions == detect_structure(scene, 0.4137).regions


def test_traits_of_unknown_categories_come_from_their_use(make_scene):
    rows = [
        ("a", "piano", 2, 3.7, 1.5, 0.6, 1.2, 0),
        ("b", "fan", 2, 2, 1, 1, 0.3, 0, 2.4),
        ("c", "clock", 2, 3.7, 0.2, 0.2, 0.2, 0, 1.2),
    ]
    traits = traits_of([make_scene(*rows)])
    assert (traits["piano"].backs_wall, traits["fan"].hangs, traits["clock"].stands_on) == (True, True, True)
    assert not traits["piano"].hangs and traits["piano"].importance > traits["clock"].importance


def test_a_vocabulary_knows_what_a_room_type_is_for(rooms):
    vocabulary = Vocabulary.of(rooms)
    assert vocabulary.room_types["bedroom"].essentials == ("bed",)
    assert next(iter(vocabulary.categories)) == "double_bed"
