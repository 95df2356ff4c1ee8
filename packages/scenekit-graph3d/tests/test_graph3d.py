import numpy as np
import pytest
import torch

import scenekit
from scenekit.nn.graphs import Graphs, TripletGCN
from scenekit_graph3d.discriminators import Discriminator
from scenekit_graph3d.edits import ADDITION, CHANGE, edited

NODES = {"bed": "double_bed", "a": "nightstand", "b": "nightstand", "closet": "wardrobe", "lamp": "table_lamp"}
RELATIONS = [("closet", "left_of", "bed"), ("a", "symmetrical_to", "b"), ("lamp", "standing_on", "a")]
TINY = {"width": 16, "hidden": 8, "latent": 4, "encoder_layers": 1, "decoder_layers": 1, "batch_size": 6}


def graph(nodes=NODES, relations=RELATIONS, **rest):
    objects = [{"id": name, "category": category} for name, category in nodes.items()]
    return scenekit.Graph.model_validate({"objects": objects, "relations": relations, **rest})


def met(scenes):
    return scenekit.evaluate(scenes, metrics=["relations"])["relations.generation"].value


@pytest.fixture(scope="module")
def method():
    return scenekit.load_method("graph3d")


@pytest.fixture(scope="module")
def room(method):
    return scenekit.generate(method, graph=graph(), floor="5x4", shapes="atlasnet")[0]


def test_a_graph_with_no_floor_gets_a_valid_room_round_it(method):
    rooms = scenekit.generate(method, graph=graph(), n=8)
    assert met(rooms) == 1 and scenekit.data_info(rooms)["metrics"]["valid"] == 1
    for each in rooms:
        assert {p.id: p.category for p in each.objects} == NODES and each.room.type == "bedroom"
        assert 7 < each.room.polygon.area < 25


def test_the_network_alone_meets_most_relations(method, rooms):
    assert met(scenekit.generate(method, like=rooms, refine=False)) > 0.85


def test_like_shows_none_of_the_real_boxes(method, rooms):
    scene = rooms[0].changed(relations=((rooms[0].objects[0].id, "bigger_than", rooms[0].objects[1].id),))
    moved = scene.changed(objects=tuple(p.model_copy(update={"center": (0, 0, 1), "yaw": 1}) for p in scene.objects))
    assert scenekit.generate(method, like=scene) == scenekit.generate(method, like=moved)


def test_a_locked_piece_of_the_plan_is_its_node(method, make_scene):
    plan = make_scene(("bed", "double_bed", 3.5, 2.95, 1.6, 2.1, 1, 0), locked=["bed"])
    (result,) = scenekit.generate(method, graph=graph(), floor=plan)
    assert result.objects[0] == plan.objects[0] and len(result.objects) == 5 and met(result) == 1


@pytest.mark.parametrize("count", [1, 200])
def test_one_node_or_two_hundred_with_no_edges(method, count):
    kinds = ["dining_chair", "plant", "armchair", "side_table", "pendant_lamp"]
    (result,) = scenekit.generate(method, graph=graph({f"n{k}": kinds[k % 5] for k in range(count)}, []))
    assert len(result.objects) == count and scenekit.data_info(result)["metrics"]["valid"] == 1


def test_a_node_that_cannot_fit_is_kept_and_named(method):
    (result,) = scenekit.generate(method, graph=graph({"a": "double_bed", "b": "double_bed"}, []), floor="2.3x2.3")
    assert len(result.objects) == 2 and any("no free place" in note for note in result.notes)


def test_a_floor_node_stands_for_the_rooms_floor(method):
    (result,) = scenekit.generate(
        method, graph=graph({"bed": "double_bed", "f": "floor"}, [("bed", "standing_on", "f")])
    )
    assert [p.id for p in result.objects] == ["bed", "f"] and met(result) == 1


@pytest.mark.parametrize(
    ("objects", "relations", "message"),
    [
        ("{id: a, category: wardrob}", "", "a: unknown category 'wardrob'; did you mean 'wardrobe'"),
        ("{id: a, category: bed}", "", "'double_bed' or 'kids_bed' or 'single_bed'"),
        ("{id: a, category: sofa}", "[a, lef_of, x]", "unknown relation 'lef_of'; did you mean 'left_of'"),
        ("{id: a, category: sofa}", "[a, left_of, b]", "'b' is not an object"),
        ("{id: x, category: sofa}", "", "'x' is used 2 times"),
        ("{category: sofa}", "", "objects[2].id: is missing"),
        ("{id: a, category: sofa}", "[a, left_of, x], [x, left_of, y], [a, right_of, y]", "a right_of y"),
        ("{id: a, category: sofa}", "[a, same_as, x], [a, bigger_than, x]", "a and x are to be alike"),
        ("{id: a, category: sofa}", "[a, behind, a]", "a cannot be behind itself"),
    ],
)
def test_a_bad_graph_gets_one_message(cli, write, objects, relations, message):
    write(
        "g.yaml",
        f"objects: [{{id: x, category: desk}}, {{id: y, category: chair}}, {objects}]\nrelations: [{relations}]",
    )
    result = cli("generate", "graph3d", "--graph", "g.yaml", "--out", "room.json")
    assert result.exit_code == 1 and message in result.output and "g.yaml" in result.output


def test_a_graph_as_people_type_it(method, write):
    text = "room: {type: Bedroom}\r\nobjects:\r\n- {id: 1, category: Double Bed}\r\n- {id: w, category: wardrobe}\r\n"
    typed = write("g.YML", (text + "relations:\r\n- [w, Left of, 1]\r\n").encode("utf-16"))
    clean = graph({"1": "double_bed", "w": "wardrobe"}, [("w", "left_of", "1")], id="g", room_type="bedroom")
    assert scenekit.generate(method, graph=typed) == scenekit.generate(method, graph=clean)


def test_changing_a_relation_moves_only_its_pieces(method, room):
    result = scenekit.edit_graph(room, graph(relations=[("closet", "right_of", "bed"), *RELATIONS[1:]]), method)
    before, after = ({p.id: p for p in each.objects} for each in (room, result))
    assert after["closet"].center[0] > after["bed"].center[0] and set(result.origin.changed) <= {"closet", "bed"}
    assert all(after[name] == before[name] for name in ("a", "b", "lamp"))
    assert (after["closet"].size, after["closet"].shape) == (before["closet"].size, before["closet"].shape)


def test_adding_and_removing_leave_the_rest_exactly(method, room):
    more = scenekit.edit_graph(
        room, graph(NODES | {"fern": "plant"}, [*RELATIONS, ("fern", "right_of", "closet")]), method
    )
    assert more.objects[:5] == room.objects and more.objects[5].shape.backend == "atlasnet"
    assert more.objects[5].center[0] > more.objects[3].center[0] and more.origin.added == ("fern",)
    assert scenekit.edit_graph(more, graph(), method).objects == room.objects


def test_what_stood_on_a_removed_piece_does_not_float(method, room):
    result = scenekit.edit_graph(room, graph({k: v for k, v in NODES.items() if k != "a"}, RELATIONS[:1]), method)
    assert result.origin.changed == ("lamp",) and result.objects[-1].center != room.objects[-1].center


@pytest.mark.parametrize(
    ("preset", "settings"),
    [
        ("default", {}),
        ("default", {"shapes": "none", "manipulator": False}),
        ("paper", {}),
        ("paper", {"shared": False}),
        ("paper", {"shape_branch": False, "shapes": "deepsdf"}),
    ],
)
def test_each_variant_trains_generates_and_manipulates(tmp_path, rooms, preset, settings):
    scenekit.train("graph3d", rooms, out=tmp_path, steps=2, preset=preset, settings=TINY | settings, quiet=True)
    run = scenekit.load_method(tmp_path)
    (made,) = scenekit.generate(
        run, like=rooms[0], refine=False, shapes=(run.shapes == "atlasnet" and "atlasnet") or None
    )
    assert np.isfinite(made.boxes).all() and [p.id for p in made.objects] == [p.id for p in rooms[0].objects]
    for kind in ("change", "addition"):
        (result,) = scenekit.edit_at_random(rooms[0], kind, run, refine=False)
        assert {p.id for p, old in zip(result.objects, rooms[0].objects, strict=True) if p != old} == set(
            result.origin.changed
        )


def small_graphs():
    links = torch.tensor([(0, 2, 1), (2, 0, 3), (3, 9, 4)])
    return Graphs(torch.arange(5), torch.tensor([0, 0, 1, 1, 1]), 2, links, torch.ones(5, dtype=torch.bool))


def test_messages_stay_within_their_graph():
    gcn, nodes = TripletGCN(14, 8, 8, 3, batch_norm=False), torch.randn(7, 8, requires_grad=True)
    (gradient,) = torch.autograd.grad(gcn(small_graphs(), nodes)[0].square().sum(), nodes)
    assert gradient.abs().sum(1).gt(0).tolist() == [True, True, False, False, False, True, False]


def test_edits_touch_one_node_or_one_edge_of_each_graph():
    graphs, free = small_graphs(), torch.tensor([True, True, False, True, True])
    added = edited(graphs, np.eye(4)[ADDITION].tolist(), free, torch.zeros(5, dtype=torch.bool))
    assert graphs.room[added.changed].tolist() == [0, 1] and not added.changed[added.before.links[:, ::2]].any()
    changed = edited(graphs, np.eye(4)[CHANGE].tolist(), free, torch.zeros(5, dtype=torch.bool))
    assert changed.changed.tolist() == free.tolist() and changed.after.links[2, 1] < 8
    assert changed.before.links.equal(graphs.links)


def test_each_adversarial_loss_reaches_only_its_own_side():
    critic, fake = Discriminator(3, 8, 2), torch.randn(4, 3, requires_grad=True)
    own, generator = critic.losses(torch.randn(5, 3), fake, (torch.zeros(5).long(), torch.ones(4).long()))
    generator.backward()
    assert fake.grad.any() and all(weight.grad is None for weight in critic.parameters())
    fake.grad = None
    own.backward()
    assert fake.grad is None and critic.net[0].weight.grad.any()


@pytest.mark.slow
def test_the_paper_preset_trains_at_its_own_size(tmp_path, rooms):
    assert scenekit.train("graph3d", rooms, out=tmp_path, steps=2, preset="paper", quiet=True).progress.steps == 2


def test_left_of_a_bed_is_beside_it_so_that_an_edit_leaves_the_bed():
    kinds = {"bed": "double_bed", "a": "nightstand", "b": "nightstand", "w": "wardrobe"}
    nodes = [{"id": name, "category": category} for name, category in kinds.items()]
    left, right = (scenekit.Graph(objects=nodes, relations=[f"w {side} of bed"]) for side in ("left", "right"))
    for room in scenekit.generate("graph3d", graph=left, n=6):
        edited = scenekit.edit_graph(room, right)
        assert abs(np.sin(room.objects[0].yaw)) < 0.1 and edited.objects[:3] == room.objects[:3] and not edited.notes
