"""The whole path, with the weights that ship."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import shapely

import scenekit
from scenekit.geometry import boxes as bx
from scenekit.summary import reached_share, valid_share

L_SHAPE = np.array([(0, 0), (6, 0), (6, 3), (3.5, 3), (3.5, 5), (0, 5)], dtype=float)
FLOORS = {
    "tiny": [(0, 0), (2.8, 0), (2.8, 2.5), (0, 2.5)],
    "huge": [(0, 0), (12.5, 0), (12.5, 8), (0, 8)],
    "clockwise, turned and far": (bx.turned(L_SHAPE[::-1], 0.6) + np.array([4e5, -5e6])).tolist(),
    "triangle": [(0, 0), (7, 0), (2, 6)],
    "round": shapely.get_coordinates(shapely.Point(0, 0).buffer(3.5)).tolist(),
}


@pytest.fixture(scope="module")
def hgn():
    return scenekit.load_method("hgn")


@pytest.mark.parametrize("floor", FLOORS)
@pytest.mark.parametrize(
    ("room_type", "key"), [("bedroom", "bed"), ("living_room", "sofa"), ("dining_room", "dining_table")]
)
def test_any_simple_polygon_is_furnished(hgn, floor, room_type, key):
    room = scenekit.Room(floor=FLOORS[floor], type=room_type)
    scenes = scenekit.generate(hgn, floor=room, n=3)
    assert valid_share(scenes) == 1 and reached_share(scenes) > 0.9
    for scene in scenes:
        assert scene.room == room and len(scene.objects) >= 3
        assert any(piece.category.endswith(key) for piece in scene.objects)


@pytest.mark.parametrize("refine", [False, True])
def test_a_room_depends_on_the_seed_and_its_index_alone(hgn, rooms, refine):
    whole, single, other = (
        scenekit.generate(hgn, like=rooms[:8], refine=refine, batch_size=size, seed=seed)
        for size, seed in ((8, 1), (1, 1), (8, 2))
    )
    for a, b, c in zip(whole, single, other, strict=True):
        assert [p.id for p in a.objects] == [p.id for p in b.objects] and a.objects != c.objects
        assert a.boxes[:, :6] == pytest.approx(b.boxes[:, :6], abs=2e-3)


def test_like_shows_the_method_nothing_of_the_furniture(hgn, rooms):
    locked = [s.changed(objects=tuple(p.model_copy(update={"locked": True}) for p in s.objects)) for s in rooms[:3]]
    assert scenekit.generate(hgn, like=locked) == scenekit.generate(
        hgn, like=[s.changed(objects=()) for s in rooms[:3]]
    )


def test_a_plans_locked_bed_stays_and_is_the_only_bed(hgn, make_scene):
    plan = make_scene(("mine", "double_bed", 2.5, 3, 1.6, 2, 1, 0), type="bedroom", locked={"mine"})
    scenes = scenekit.generate(hgn, floor=plan, n=6)
    assert valid_share(scenes) == 1
    for scene in scenes:
        assert [piece for piece in scene.objects if piece.category.endswith("bed")] == list(plan.objects)


def test_the_latent_carries_unseen_rooms(hgn, rooms):
    layouts = scenekit.reconstruct(rooms, hgn, room_code_only=True, refine=False)
    found = sum(
        (Counter(p.category for p in a.objects) & Counter(p.category for p in b.objects)).total()
        for a, b in zip(layouts, rooms, strict=True)
    )
    assert found / sum(len(scene.objects) for scene in rooms) > 0.85


def test_a_saved_room_exports_as_it_was_generated(cli):
    for out in ("direct.glb", "room.json", "room.jsonl"):
        assert cli("generate", "--floor", "4x3.5", "--room-type", "Bedroom", "--seed", 3, "--out", out).exit_code == 0
    assert not any(piece.shape for piece in scenekit.load("room.jsonl")[0].objects)
    cli("export", "room.jsonl", "--out", "later.glb")
    assert Path("later.glb").read_bytes() == Path("direct.glb").read_bytes()
    assert all(piece.shape for piece in scenekit.load("room.json")[0].objects)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--floor", "4x3", "--room-type", "bedrom"], "did you mean 'bedroom'"),
        (["--floor", "4000x3000"], "millimetres"),
        (["--floor", "4x0"], "no area"),
        (["--floor", "missing.yaml"], "missing.yaml: cannot be read"),
        (["hng", "--floor", "4x3"], "did you mean 'hgn'"),
        (["runs/none", "--floor", "4x3"], "no such run folder"),
        (["--floor", "4x3", "--device", "cuda:99"], "no CUDA device"),
        ([], "either --floor"),
    ],
)
def test_a_mistake_gets_one_line_and_no_file(cli, tmp_path, words, cause):
    result = cli("generate", *words, "--out", "room.glb")
    assert result.exit_code == 1 and cause in result.stderr and len(result.stderr.splitlines()) == 1
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_real_floors_are_furnished_and_real_rooms_refined(hgn, real_data):
    real = scenekit.load(real_data / "front-rooms" / "val.jsonl")
    assert valid_share(scenekit.generate(hgn, like=real)) == 1
    refined = [scenekit.refine(scene) for scene in real]
    assert valid_share(refined) == 1
    assert sum(len(scene.objects) for scene in refined) > 0.95 * sum(len(scene.objects) for scene in real)
