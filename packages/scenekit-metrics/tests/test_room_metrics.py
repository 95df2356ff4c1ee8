import numpy as np
import pytest

import scenekit
from scenekit.scene import placement
from scenekit_metrics.clouds import earth_movers, nearest_rooms
from scenekit_metrics.images import frechet, kernel_distance, top_down

SOFA, STOOL = ("sofa", "sofa", 2.5, 3.5, 2, 1, 0.8, 0), ("stool", "stool", 2.5, 2.5, 0.4, 0.4, 0.4, 0)


def value(metric, scenes, real=None, **options):
    return scenekit.evaluate(scenes, real, metrics=[metric], **options)[metric].value


def spoiled(scenes, how):
    rng, result = np.random.default_rng(0), []
    for scene in scenes:
        boxes, names = scene.boxes, [piece.category for piece in scene.objects]
        if how == "moved":
            boxes[:, :2] += rng.normal(0, 0.6, (len(boxes), 2))
            boxes[:, 6] += rng.normal(0, 0.4, len(boxes))
        else:
            names[1:] = rng.choice(["plant", "stool", "shelf"], len(names) - 1).tolist()
        changes = zip(scene.objects, names, boxes, strict=True)
        result.append(
            scene.changed(objects=tuple(p.model_copy(update={"category": c, **placement(b)}) for p, c, b in changes))
        )
    return result


@pytest.fixture(scope="module")
def real():
    return [scenekit.load(f"builtin:70:{seed}") for seed in (1, 2)]


def test_validity_by_hand(make_scene):
    tucked = [("table", "dining_table", 1, 1, 1.2, 0.8, 0.75, 0), ("chair", "dining_chair", 1, 1.45, 0.4, 0.5, 0.9, 0)]
    good = make_scene(("sofa", "sofa", 3.5, 3.515, 2, 1, 0.8, 0), *tucked)
    bad = make_scene(SOFA, ("in", "stool", 2.5, 2.85, 0.4, 0.4, 0.4, 0), ("out", "plant", 0.15, 1, 0.4, 0.4, 1, 0))
    rooms = [good, bad, make_scene()]
    assert [value(name, rooms) for name in ("valid", "objects", "out_of_bounds", "collisions")] == pytest.approx(
        [1 / 3, 2, 1 / 6, 2 / 6]
    )


def test_walkways_and_doors_by_hand(make_scene):
    doors = [{"kind": "door", "from": (0, 1), "to": (0, 2)}, {"kind": "door", "from": (5, 1), "to": (5, 2)}]
    across = ("screen", "other", 3.55, 2, 0.1, 4, 2, 0)
    closets = [("a", "wardrobe", 4.7, 1.5, 1, 0.6, 2, -np.pi / 2), ("b", "wardrobe", 1.5, 3.7, 1, 0.6, 2, 0)]
    assert value("reachable", make_scene(across, *closets)) == 0.5
    assert value("doors_clear", make_scene(*closets, openings=doors)) == 0.5
    assert value("walkable", make_scene(across)) == pytest.approx(3.05 / (3.05 + 0.95))


def test_distributions_by_hand(make_scene):
    real = [make_scene(SOFA, STOOL, type="a")] * 10 + [make_scene(SOFA, type="b")] * 10
    made = (
        [make_scene(SOFA, type="a")] * 10 + [make_scene(SOFA, STOOL, type="b")] * 5 + [make_scene(SOFA, type="b")] * 5
    )
    assert value("o1", made, real) == pytest.approx(1 / 3 - 1 / 5)
    assert value("o2", made, real) == pytest.approx((1 / 2 + 1 / 3) / 2)
    assert value("o3", made, real) == pytest.approx(1)
    assert value("category_kl", made, real) == pytest.approx(2 / 3 * np.log(5 / 6) + np.log(5 / 3) / 3, abs=1e-4)
    aside = [make_scene(SOFA, STOOL), make_scene(SOFA, ("stool", "stool", 3.9, 3.5, 0.4, 0.4, 0.4, np.pi / 8))] * 10
    assert value("o4", aside, real) == pytest.approx(0.5)
    assert value("orientation", aside) == pytest.approx((3 + 0.5) / 4)


def test_distances_between_features_by_hand():
    a = np.array([(1.0, 0), (-1, 0), (0, 1), (0, -1)])
    assert frechet(a, 2 * a + (3, 4)) == pytest.approx(25 + 2 * 2 / 3)
    assert frechet(a, a[::-1]) == pytest.approx(0, abs=1e-9)
    assert kernel_distance(np.array([[1.0], [1]]), np.array([[0.0], [2]])) == pytest.approx(8 + 1 - (1 + 27))
    assert earth_movers(np.eye(3), np.eye(3)[::-1] + np.array([0, 0, 0.1])) == pytest.approx(0.1)


def test_a_shifted_piece_has_that_error(make_scene):
    real, made = (make_scene(("a", "vase", x, 2, 0.06, 0.06, 0.1, 0)) for x in (1, 3))
    assert value("emd", made, real) == pytest.approx(2, abs=0.01) and value("chamfer", made, real) == pytest.approx(
        8, rel=0.04
    )
    assert value("chamfer", real, real) == 0


def test_a_picture_from_above(make_scene):
    picture = np.array(top_down(make_scene(("a", "wardrobe", 1, 3.5, 2, 1, 2, 0))))
    floor, covered = (picture == 255).all(axis=-1), picture.any(axis=-1)
    assert (covered.sum(), (covered & ~floor).sum()) == pytest.approx(np.array([20, 2]) * (256 / 6.2) ** 2, rel=0.05)


def test_a_training_room_is_its_own_nearest_and_a_copy(real):
    renamed = [scene.changed(id="x", objects=scene.objects[::-1]) for scene in real[0][:3]]
    assert [each[0][1].id for each in nearest_rooms(renamed, real[0])] == [scene.id for scene in real[0][:3]]
    assert value("copies", renamed + real[1][:3], train=real[0]) == 0.5
    assert value("novelty", renamed, train=real[0]) < value("novelty", real[1][:3], train=real[0]) / 2


@pytest.mark.parametrize(
    ("how", "rises", "falls"),
    [
        (
            "moved",
            ["out_of_bounds", "collisions", "o4", "classifier"],
            ["valid", "reachable", "walkable", "doors_clear", "orientation"],
        ),
        ("relabelled", ["category_kl", "o1", "o2", "o3", "classifier"], []),
    ],
)
def test_spoiled_rooms_score_worse(real, how, rises, falls):
    good, bad = (scenekit.evaluate(rooms, real[1], metrics=rises + falls) for rooms in (real[0], spoiled(real[0], how)))
    assert [name for name in rises if not bad[name].value > good[name].high] == []
    assert [name for name in falls if not bad[name].value < good[name].value] == []
    assert good["classifier"].value < 0.65


def test_what_cannot_be_measured_is_marked(real, tmp_path):
    found = scenekit.evaluate(real[0][:10], real[1], metrics=["classifier", "copies"])
    assert "needs 50" in found["classifier"].missing and "--train" in found["copies"].missing
    (fid,) = scenekit.evaluate(*real, metrics=["fid"], weights={"inception": str(tmp_path)}).values()
    assert fid.value is None and "model.safetensors" in fid.missing


@pytest.mark.slow
def test_pictures_of_spoiled_rooms_score_worse(real):
    names = ["fid", "kid", "image_classifier"]
    good, bad = (
        scenekit.evaluate(rooms[:50], real[1][:50], metrics=names) for rooms in (real[0], spoiled(real[0], "moved"))
    )
    if good["fid"].missing:
        pytest.skip(good["fid"].missing)
    assert all(bad[name].value > good[name].value for name in names)
