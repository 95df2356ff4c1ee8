from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import shapely
import torch
import trimesh
from hypothesis import given
from hypothesis import strategies as st

import scenekit
from scenekit.geometry import boxes as bx
from scenekit.refinement.space import Space, faults
from scenekit.traits import KNOWN, trait_table
from scenekit_anchor.examples import images
from scenekit_anchor.inventory import Inventory, Limits
from scenekit_anchor.site import Site
from scenekit_anchor.walkways import WalkGrid

DOOR, WINDOW = {"kind": "door", "from": (0.2, 0), "to": (1.1, 0)}, {"kind": "window", "from": (1, 4), "to": (4, 4)}
MIDDLE = np.array([[2.5, 2, 0, 5, 4, 0, 0]])
FLAT = """
rooms:
  - {type: living_room, floor: [[0, 0], [5, 0], [5, 4], [0, 4]], openings: [{kind: door, from: [5, 0.3], to: [5, 1.2]}]}
  - {type: Bedroom, floor: [[5.1, 0], [9, 0], [9, 4], [5.1, 4]], want: [double_bed, nightstand: 2]}
  - {id: "<b>bath", type: bathroom, floor: [[0, 4], [3, 4], [3, 6], [0, 6]]}
"""


@pytest.fixture(scope="module")
def anchor():
    return scenekit.load_method()


def counts(scene):
    return Counter(piece.category for piece in scene.objects)


def valid(scenes):
    return scenekit.data_info(scenes)["metrics"]["valid"] == 1


def test_it_is_the_default(anchor):
    assert anchor.run.method == "anchor"


def test_a_wish_list_is_met_exactly_and_options_differ(anchor):
    rooms = scenekit.generate(
        anchor, floor="4.2x3.8", want="double_bed, Nightstand:2,desk=120x60x74cm", without="wardrobe", n=6
    )
    for room in rooms:
        assert [counts(room)[name] for name in ("double_bed", "nightstand", "desk", "wardrobe", "single_bed")] == [
            1,
            2,
            1,
            0,
            0,
        ]
        assert next(piece.size for piece in room.objects if piece.category == "desk") == (1.2, 0.6, 0.74)
    assert valid(rooms) and len({round(room.objects[0].yaw, 1) for room in rooms}) >= 3


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--want", "wardrobe=1x0.6x3"], "wardrobe (1 x 0.6 x 3 m) cannot fit: it is 3 m high"),
        (["--want", "sofa=4x1"], "no place for 4 x 1 m"),
        (["--want", "wardrob"], "did you mean 'wardrobe'"),
        (["--want", "desk:two"], "should be like"),
        (["--want", "desk=120x60x75"], "add cm"),
        (["--want", "desk", "--without", "desk"], "both wanted"),
        (["hgn", "--want", "desk"], "takes no wish list"),
    ],
)
def test_a_bad_wish_gets_one_message(cli, words, message):
    result = cli("generate", *words, "--floor", "3x3", "--out", "room.json")
    assert result.exit_code == 1 and message in result.output and not Path("room.json").exists()


def test_wishes_that_do_not_fit_together_are_named_and_the_room_stays_valid(anchor):
    (room,) = scenekit.generate(anchor, floor="2.6x2.6", room_type="bedroom", want="double_bed:2=1.8x2.1x1")
    assert counts(room)["double_bed"] == 1 and valid(room)
    assert any(note.startswith("could not fit the wished double_bed (1.8 x 2.1 x 1 m): ") for note in room.notes)


def test_kept_pieces_zones_doors_and_windows(anchor, make_scene):
    kept, zone = (
        [("bed", "single_bed", 4.5, 1, 1, 2, 0.9, np.pi), ("harp", "harp", 0.3, 2, 0.5, 0.5, 1.6, 0)],
        [(2, 0), (3, 0), (3, 1), (2, 1)],
    )
    plan = make_scene(*kept, locked=("bed", "harp"), type="bedroom", openings=[DOOR, WINDOW], keep_out=[zone])
    rooms = scenekit.generate(anchor, floor=plan, n=8)
    assert valid(rooms) and all(room.objects[:2] == plan.objects and len(room.objects) > 3 for room in rooms)
    for room in rooms:
        assert sum(KNOWN[name].role == "bed" for name in counts(room).elements() if name in KNOWN) == 1
        tall = room.boxes[(bx.tops(room.boxes) > 1.2) & (bx.bottoms(room.boxes) < 1.2)]
        assert not shapely.intersects(bx.footprints(tall), shapely.box(1.02, 3.7, 3.98, 4)).any()


def test_a_desk_stands_where_its_chair_fits(anchor):
    rooms = scenekit.generate(anchor, floor="4x3.5", want="double_bed,nightstand:2,desk", without="wardrobe", n=60)
    assert sum(counts(room)["chair"] for room in rooms) >= 59


def test_a_bed_leaves_room_for_what_the_graph_puts_on_its_sides(anchor):
    nodes = [{"id": "bed", "category": "double_bed"}, *({"id": name, "category": "nightstand"} for name in "ab")]
    graph = scenekit.Graph(objects=nodes, relations=["a left of bed", "b right of bed"])
    rooms = scenekit.generate(anchor, graph=graph, floor="4.5x4", n=12)
    assert all(abs(np.sin(room.objects[0].yaw)) < 0.1 and not room.notes for room in rooms)


def test_fullness_orders_the_rooms(anchor):
    rooms = [scenekit.generate(anchor, floor="5x4.5", room_type="bedroom", fullness=f, n=12) for f in (0, 0.5, 1)]
    bare, usual, full = (np.mean([len(room.objects) for room in each]) for each in rooms)
    assert 1 <= bare < usual - 1 < full - 2


def test_a_graph_is_all_the_furniture_unless_a_fullness_is_given(anchor):
    nodes = [{"id": "b", "category": "double_bed"}, {"id": "w", "category": "wardrobe"}]
    graph = scenekit.Graph.model_validate({"objects": nodes, "relations": [("w", "behind", "b")]})
    only, filled = (scenekit.generate(anchor, graph=graph, floor="5x4", fullness=f, n=4) for f in (None, 0.7))
    assert all(room.objects[1].center[1] > room.objects[0].center[1] for room in only + filled) and valid(only + filled)
    assert {len(room.objects) for room in only} == {2} and min(len(room.objects) for room in filled) > 2


def test_one_more_piece_and_things_on_furniture(anchor, rooms):
    bare = [
        scene.changed(objects=tuple(p for p in scene.objects if KNOWN[p.category].importance > 0.4))
        for scene in rooms[:6]
    ]
    assert [
        len(b.objects) - len(a.objects) for a, b in zip(bare, scenekit.complete(bare, anchor, one=True), strict=True)
    ] == [1] * 6
    dressed = scenekit.complete(bare, anchor, on_furniture=True)
    added = [piece for a, b in zip(bare, dressed, strict=True) for piece in b.objects[len(a.objects) :]]
    assert (
        len(added) >= 4
        and all(KNOWN[p.category].stands_on and p.center[2] - p.size[2] / 2 > 0.2 for p in added)
        and valid(dressed)
    )


def test_rearranging_keeps_the_furniture_and_what_is_locked(anchor, rooms):
    scene = scenekit.with_shapes(rooms[0])
    scene = scene.changed(
        objects=(scene.objects[0], scene.objects[1].model_copy(update={"locked": True}), *scene.objects[2:])
    )
    for result in scenekit.rearrange(scene, anchor, n=2):
        assert [(p.id, p.size, p.shape) for p in result.objects] == [(p.id, p.size, p.shape) for p in scene.objects]
        assert result.objects[1] == scene.objects[1] and result.objects != scene.objects and valid(result)


def test_a_flat_is_furnished_in_one_call_and_is_one_model(cli, write):
    write("flat.yaml", FLAT)
    assert "stays empty" in cli("generate", "--floor", "flat.yaml", "--out", "flat.json").output
    living, bedroom, bath = scenekit.load("flat.json")
    assert (living.id, bedroom.id, bath.objects, counts(bedroom)["nightstand"]) == ("living_room-1", "bedroom-1", (), 2)
    (door,) = bedroom.room.openings
    assert (door.start, door.end, door.opens) == ((5.1, 0.3), (5.1, 1.2), "out") and valid([living, bedroom])
    for kind in ("glb", "svg", "png", "html"):
        assert cli("export", "flat.json", "--out", f"flat.{kind}").exit_code == 0
    assert trimesh.load("flat.glb").extents[[0, 2]] == pytest.approx((9.24, 6.24), abs=0.01)
    assert "<b>" not in Path("flat.html").read_text()
    cli("generate", "--floor", "flat.yaml", "-n", 2, "--out", "two.svg")
    assert sorted(path.name for path in Path().glob("two*")) == ["two-001.svg", "two-002.svg"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[5.1, 0]", "[3, 0]", "overlap"),
        ('"<b>bath"', "bedroom-1", "two rooms have the id"),
        ("[3, 6], ", "[3], ", "rooms[2]"),
    ],
)
def test_a_bad_flat_names_its_room(cli, write, old, new, message):
    write("flat.yaml", FLAT.replace(old, new))
    assert message in cli("generate", "--floor", "flat.yaml", "--out", "flat.glb").output


def test_weights_that_saw_no_doors_keep_them_clear(tmp_path, rooms, make_scene):
    doorless = [scene.changed(room=scene.room.model_copy(update={"openings": ()})) for scene in rooms]
    scenekit.train("anchor", doorless, out=tmp_path, steps=10, settings={"width": 16}, quiet=True)
    made = scenekit.generate(tmp_path, floor=make_scene(type="bedroom", openings=[DOOR]), n=6)
    assert scenekit.evaluate(made, metrics=["doors_clear"])["doors_clear"].value == 1


def test_a_seats_images_by_hand():
    table, seat = np.array([1, 1, 0, 2, 1, 1, 0.0]), np.array([1.5, 1.6, 0, 0.4, 0.4, 1, 0.1])
    found = images(table, seat)
    assert found[:, :2] == pytest.approx(np.array([(1.5, 0.4), (0.5, 1.6), (0.5, 0.4)]))
    assert found[:, 6] == pytest.approx([np.pi - 0.1, -0.1, np.pi + 0.1])


@given(st.integers(0, 10**6))
def test_what_the_site_accepts_core_finds_no_fault_with(make_scene, seed):
    rng, space = np.random.default_rng(seed), Space.of(make_scene(openings=[DOOR]).room)
    site, standing, names = (
        Site([space], MIDDLE, 8),
        [],
        ["dining_table", "corner_sofa", "dining_chair", "stool", "plant", "wardrobe"],
    )
    for name in names:
        boxes = rng.uniform((-2.5, -2, 0, 0.4, 0.4, 0.5, 0), (2.5, 2, 0, 1.6, 1.4, 1.5, 6.3), (30, 7))
        traits = trait_table([KNOWN[name]] * 30)
        fit = site.fit(np.zeros(30, dtype=int), boxes, traits, np.zeros(30, dtype=bool), nudge=True)
        for box in fit.boxes[fit.possible][:1]:
            site.add(np.zeros(1, dtype=int), box[None], traits[:1], np.zeros(1, dtype=bool))
            standing.append((box, KNOWN[name]))
    boxes, traits = zip(*standing, strict=True)
    assert not any(each.any() for each in faults(space, bx.from_frame(MIDDLE[0], np.array(boxes)), trait_table(traits)))


def test_a_piece_on_a_wall_slides_along_it_out_of_a_corner(make_scene):
    site, box = Site([Space.of(make_scene().room)], MIDDLE, 1), np.array([[2.2, 1.75, 1, 1, 0.6, 2, 0]])
    fit = site.fit(np.zeros(1, dtype=int), box, trait_table([KNOWN["wardrobe"]]), np.zeros(1, dtype=bool), nudge=True)
    assert fit.possible[0] and fit.boxes[0, :2] == pytest.approx([2, 1.7], abs=0.003)


def test_a_lamp_by_a_wall_does_not_slide_off_its_table(make_scene):
    site, room = Site([Space.of(make_scene(openings=[WINDOW]).room)], MIDDLE, 2), np.zeros(1, dtype=int)
    site.add(room, np.array([[1.0, 1.7, 0.4, 1.2, 0.6, 0.8, 0]]), trait_table([KNOWN["desk"]]), room > 0)
    lamp = np.array([[1.4, 1.8, 1.05, 0.3, 0.3, 0.5, 0]])
    assert not site.fit(room, lamp, trait_table([KNOWN["table_lamp"]]), room > 0, nudge=True).possible[0]


def test_the_grid_refuses_what_cuts_a_way(make_scene):
    grid, room = WalkGrid([Space.of(make_scene(openings=[DOOR]).room)], MIDDLE, 4), np.zeros(1, dtype=int)

    def admit(name, *box):
        return grid.admit(room, np.array([box]), trait_table([KNOWN[name]]))[0]

    assert admit("wardrobe", 2.2, 0, 1, 1, 0.6, 2, -np.pi / 2)
    assert not admit("other", 0.5, 0.15, 1, 0.2, 3.7, 2, 0) and admit("other", 0.5, 0.45, 1, 0.2, 3.1, 2, 0)
    assert not admit("wardrobe", -0.1, 1, 1, 1, 0.6, 2, np.pi / 2)


def test_an_inventory_obeys_its_limits():
    least, closed, essential = (
        np.tile(row, (50, 1)) for row in ([0, 0, 20, 0], [False, False, False, True], [True, True, False, False])
    )
    limits, rngs = Limits(least, closed, essential, np.full(50, 0.5)), [np.random.default_rng(k) for k in range(50)]
    with torch.no_grad():
        drawn = Inventory(4, 8, 0).sample(torch.randn(50, 8), limits, ["bed", "bed", None, None], rngs)
    assert drawn[:, :2].any(axis=1).all() and (drawn[:, :2] == 0).any(axis=0).all() and (drawn[:, 2:] == (20, 0)).all()


def test_the_best_of_a_floorless_graph_does_not_depend_on_the_batch(anchor, monkeypatch):
    nodes = [{"id": name, "category": name} for name in ("double_bed", "wardrobe", "desk", "bookcase", "dresser")]
    asked = {"graph": scenekit.Graph(objects=nodes, relations=["wardrobe left of double_bed"]), "n": 6, "best_of": 4}
    together = scenekit.generate(anchor, **asked)
    monkeypatch.setattr("scenekit.furnishing.BATCH", 1)
    apart = scenekit.generate(anchor, **asked)
    assert np.allclose([r.room.floor for r in together], [r.room.floor for r in apart], atol=1e-3)
