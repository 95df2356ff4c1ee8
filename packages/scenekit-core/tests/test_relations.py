import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import scenekit
from scenekit.geometry import boxes as bx
from scenekit.graphs import graph_of
from scenekit.relations import INDEX, NAMES, holding, linearised, links_of, slack, true_relations

BED = ("bed", "double_bed", 2.5, 2.95, 1.6, 2.1, 1.0, 0)
LEFT = ("left", "nightstand", 1.4, 3.8, 0.5, 0.4, 0.5, 0)
RIGHT = ("right", "nightstand", 3.6, 3.8, 0.5, 0.4, 0.5, 0)
LAMP = ("lamp", "table_lamp", 1.4, 3.8, 0.2, 0.2, 0.4, 0, 0.5)
LIGHT = ("light", "ceiling_lamp", 2.5, 2.5, 0.4, 0.4, 0.2, 0, 2.5)
TV = ("tv", "tv_stand", 2.5, 0.2, 1.4, 0.4, 0.45, np.pi)

boxes = st.builds(
    lambda seed: np.random.default_rng(seed).uniform((-2, -2, 0, 0.2, 0.2, 0.2, -3), (2, 2, 1, 2, 2, 2, 3), (2, 7)),
    st.integers(0, 10**6),
)


def unmet(scene):
    links = links_of([piece.id for piece in scene.objects], scene.relations)
    return [relation for relation, holds in zip(scene.relations, holding(links, scene.boxes), strict=True) if not holds]


@pytest.mark.parametrize(
    ("true", "false"),
    [
        ("left left_of bed", "right left_of bed"),
        ("right right_of bed", "left right_of bed"),
        ("tv in_front_of bed", "bed in_front_of tv"),
        ("left behind bed", "tv behind bed"),
        ("bed bigger_than tv", "tv bigger_than bed"),
        ("lamp smaller_than left", "left smaller_than lamp"),
        ("bed taller_than left", "tv taller_than left"),
        ("tv shorter_than left", "bed shorter_than left"),
        ("left same_as right", "left same_as tv"),
        ("left close_by bed", "tv close_by bed"),
        ("left symmetrical_to right", "left symmetrical_to bed"),
        ("lamp standing_on left", "lamp standing_on right"),
        ("light above bed", "light above tv"),
        ("tv facing bed", "left facing bed"),
    ],
)
def test_each_rule_on_a_bedroom_worked_by_hand(make_scene, true, false):
    scene = make_scene(BED, LEFT, RIGHT, LAMP, LIGHT, TV).changed(relations=(tuple(true.split()), tuple(false.split())))
    assert unmet(scene) == [tuple(false.split())]


@given(boxes, st.floats(-3, 3))
def test_only_directions_change_when_a_room_turns(pair, angle):
    turned = bx.from_frame(np.array([5, -3, 0, 0, 0, 0, angle]), pair)
    for name in NAMES[4:]:
        assert slack(name, *turned) == pytest.approx(slack(name, *pair), abs=1e-4)
    assert slack("left_of", *pair) == pytest.approx(slack("right_of", *pair[::-1]))


@given(boxes)
def test_torch_and_numpy_agree_and_the_slopes_are_the_gradients(pair):
    for name in NAMES:
        tensor = torch.tensor(pair, requires_grad=True)
        value = slack(name, *tensor, torch)
        slopes, terms, _ = linearised(np.array([(0, INDEX[name], 1)]), pair)
        assert value.item() == pytest.approx(slack(name, *pair)) == pytest.approx(terms.min())
        if np.sum(terms < terms.min() + 1e-6) == 1:
            assert np.allclose(torch.autograd.grad(value, tensor)[0][:, :6], slopes[terms.argmin()], atol=1e-2)


def test_labels_are_true_and_repeatable(rooms):
    for scene in rooms:
        graph = graph_of(scene, label=True)
        assert len(graph.relations) == len(scene.objects) and graph == graph_of(scene, label=True)
        assert unmet(scene.changed(relations=graph.relations)) == []
        assert not true_relations(scene.boxes).diagonal().any()


def test_refinement_leaves_a_room_that_meets_its_relations(rooms):
    for scene in rooms[:10]:
        scene = scene.changed(relations=graph_of(scene, label=True).relations)
        assert scenekit.refine(scene) == scene


@pytest.mark.parametrize(
    "relation",
    [
        "left right_of right",
        "wardrobe right_of bed",
        "wardrobe close_by tv",
        "left taller_than right",
        "tv bigger_than left",
        "lamp standing_on tv",
        "light above tv",
        "chair facing wardrobe",
        "chair close_by left",
    ],
)
def test_refinement_mends_a_relation_and_keeps_the_others(make_scene, relation):
    wardrobe, chair = (
        ("wardrobe", "wardrobe", 0.3, 1, 1.2, 0.6, 2, np.pi / 2),
        ("chair", "armchair", 4, 1.2, 0.7, 0.7, 0.8, 0),
    )
    relations = (tuple(relation.split()), ("tv", "in_front_of", "bed"), ("right", "close_by", "bed"))
    result = scenekit.refine(
        make_scene(BED, LEFT, RIGHT, LAMP, LIGHT, TV, wardrobe, chair).changed(relations=relations)
    )
    assert unmet(result) == [] and len(result.objects) == 8
    assert scenekit.data_info(result)["metrics"]["valid"] == 1


def test_a_relation_that_cannot_be_met_is_reported_once(make_scene):
    scene = make_scene(BED, TV, locked=("bed", "tv")).changed(relations=(("bed", "in_front_of", "tv"),))
    result = scenekit.refine(scenekit.refine(scene))
    assert result.notes == ("could not meet: bed in_front_of tv",) and result.objects == scene.objects


def test_without_walls_only_relations_are_mended(make_scene):
    far = ("far", "plant", 40, 0, 0.5, 0.5, 1, 0)
    scene = make_scene(BED, LEFT, far, walls=False).changed(
        relations=(("left", "right_of", "bed"), ("left", "taller_than", "bed"))
    )
    result = scenekit.refine(scene)
    assert unmet(result) == [] and result.objects[2] == scene.objects[2]


@pytest.mark.parametrize("typed", ["lamp left_of bed", "lamp Left of bed", "lamp, left_of, bed"])
def test_a_relation_may_be_typed_as_words(typed):
    nodes = [{"id": "lamp", "category": "floor_lamp"}, {"id": "bed", "category": "double_bed"}]
    graph = scenekit.Graph.model_validate({"objects": nodes, "relations": [typed]})
    assert graph.relations == (("lamp", "left_of", "bed"),)
