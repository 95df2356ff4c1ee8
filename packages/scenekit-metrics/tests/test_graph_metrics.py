import json

import numpy as np
import pytest

import scenekit
from scenekit.graphs import graph_of
from scenekit.scene import Origin
from scenekit_metrics.recall import ranks

A, B = ("a", "sofa", 1, 1, 2, 1, 1, 0), ("b", "stool", 4, 3, 0.4, 0.4, 0.5, 0)
INSIDE = ("c", "vase", 1.1, 1, 0.2, 0.2, 0.2, 0)


def values(scenes, metric):
    return {name.partition(".")[2]: each.value for name, each in scenekit.evaluate(scenes, metrics=[metric]).items()}


def relate(scene, *relations):
    return scene.changed(relations=tuple(tuple(relation.split()) for relation in relations))


def test_the_total_is_the_mean_of_columns_and_a_column_of_its_predicates(make_scene):
    # left: 1 of 2, since a box within another fails; right: 1 of 1; size: 0 of 1; and any small box is "the same".
    scene = relate(
        make_scene(A, B, INSIDE), "a left_of b", "a left_of c", "b right_of a", "b bigger_than a", "c same_as a"
    )
    columns = {"generation.left_right": 0.75, "generation.size": 0, "generation.same": 1}
    assert values(scene, "3dssg") == pytest.approx(columns | {"generation": 1.75 / 3})
    assert values(scene, "relations") == pytest.approx({"generation": 3 / 5})


def test_sg_fronts_margins(make_scene):
    twin = ("d", "sofa", 1.02, -1, 2, 1, 0.95, 0)
    scene = relate(
        make_scene(A, twin), "a left_of d", "a behind d", "a taller_than d", "a symmetrical_to d", "a close_by d"
    )
    found = values(scene, "sg_front")
    assert [found[f"generation.{k}"] for k in ("left_right", "front_behind", "height", "symmetrical", "close_by")] == [
        0,
        1,
        0,
        1,
        0,
    ]


def test_after_an_edit_only_the_changed_pieces_edges_count(make_scene):
    scene = relate(make_scene(A, B, INSIDE), "a right_of b", "b behind c", "a smaller_than c")
    change = scene.changed(origin=Origin(method="m", changed=("b",), edited=(("a", "right_of", "b"),)))
    addition = scene.changed(origin=Origin(method="m", changed=("c",), added=("c",)))
    assert values([change, addition], "relations") == {"change": 0.5, "addition": 0.5, "edited": 0}


def test_diversity_by_hand(make_scene):
    rooms = [
        relate(make_scene(("a", "sofa", x, 1, 2, 1, 1, yaw), B), "a left_of b").changed(id=f"g-{x}")
        for x, yaw in ((1, np.pi - 0.1), (2, 0.1 - np.pi))
    ]
    assert values(rooms, "diversity") == pytest.approx(
        {"size": 0, "location": 0.5**0.5 / 6, "angle": np.degrees(0.1) / 2}
    )
    assert "several rooms" in scenekit.evaluate(rooms[0], metrics=["diversity"])["diversity"].missing


def test_ranks_by_hand():
    classes, predicates = np.array([(0.6, 0.4), (0.3, 0.7)]), np.array([(0.9, 0.5, 0.55)])
    found = ranks(classes, predicates, np.array([1, 1]), np.array([(0, 1)]), np.array([(True, True, False)]))
    # The pairs score .18, .42, .12 and .28 (the true one). Times the predicates, one wrong triplet is above .252,
    # and five are above .14.
    assert found == {"objects": [1, 0], "predicates": [0, 1], "triplets": [1, 5]}


def test_sgpn_reads_real_rooms_better_than_spoiled_ones(rooms):
    real = [scenekit.with_shapes(s.changed(relations=graph_of(s, label=True).relations)) for s in rooms[:10]]
    spoiled = [
        s.changed(
            objects=tuple(
                q.model_copy(update={"id": p.id, "category": p.category})
                for p, q in zip(s.objects, s.objects[::-1], strict=True)
            )
        )
        for s in real
    ]
    good, bad = values(real, "sgpn"), values(spoiled, "sgpn")
    assert (
        good["objects.top1"] > 0.7 > 0.3 > bad["objects.top1"]
        and good["predicates.top5"] > bad["predicates.top5"] + 0.3
    )


def test_sgpn_is_trained_and_used_by_command(cli, rooms):
    scenekit.save(
        [scenekit.with_shapes(s.changed(relations=graph_of(s, True).relations)) for s in rooms[:3]], "r.jsonl"
    )
    assert cli("train", "sgpn", "--data", "r.jsonl", "--steps", 2, "--out", "run").exit_code == 0
    found = json.loads(cli("evaluate", "r.jsonl", "--metrics", "sgpn", "--weights", "sgpn=run", "--json").output)
    assert found["sgpn.objects.top1"]["value"] < 0.5 < found["sgpn.objects.top10"]["samples"]
    assert "is a metric" in cli("generate", "run", "--floor", "4x3", "--out", "x.json").output


@pytest.mark.slow
@pytest.mark.parametrize(("data", "metric", "published"), [("3dssg", "3dssg", 0.985), ("sg-front", "sg_front", 0.972)])
def test_real_boxes_score_as_with_the_authors_code(real_data, data, metric, published):
    assert values(real_data / data, metric)["generation"] == pytest.approx(published, abs=0.001)
