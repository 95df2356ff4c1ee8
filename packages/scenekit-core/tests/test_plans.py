"""Plans as people type and save them."""

import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import scenekit
from scenekit import SceneKitError

PLAN = {
    "type": "living_room",
    "floor": [[0, 0], [4.2, 0], [4.2, 3.6], [0, 3.6]],
    "openings": [{"kind": "door", "from": [0.3, 0], "to": [1.2, 0]}],
}


@pytest.mark.parametrize(
    ("text", "size"),
    [
        *((text, (4.2, 3.6)) for text in ("4.2x3.6", "4,2 X 3,6", "420x360cm", "4.2m \u00d7 3.6m", "4200 by 3600 mm")),
        ("4.2m x 360cm", (4.2, 3.6)),
        ("12x14ft", (3.6576, 4.2672)),
        ("12'6\"x14'", (3.81, 4.2672)),
        ("12\u2019-6\u201d x 14 ft 6 in", (3.81, 4.4196)),
        ('150"x168"', (3.81, 4.2672)),
    ],
)
def test_a_typed_floor(text, size):
    assert scenekit.load(text)[0].room.floor[2] == size


@given(st.integers(100, 3000), st.integers(100, 3000), st.sampled_from(["x", " X ", "\u00d7", "*"]))
def test_centimetres_and_metres_agree(width, depth, by):
    metres = f"{width / 100:.2f}{by}{depth / 100:.2f}"
    assert scenekit.load(f"{width}{by}{depth}cm") == scenekit.load(metres) == scenekit.load(metres.replace(".", ","))


@pytest.mark.parametrize(
    ("text", "remedy"),
    [("420x360", "--units cm"), ("4,200x3,600mm", "thousands"), ("4x-3", "positive"), ("4x3 feat", "length")],
)
def test_a_floor_in_doubt_says_what_settles_it(text, remedy):
    with pytest.raises(SceneKitError, match=remedy):
        scenekit.load(text)


def test_typed_doors_and_windows():
    (plan,) = scenekit.read_plan("420x360", units="cm", doors=["south:0.3"], windows=["East", "n:50cm:2m"])
    assert [(each.kind, each.start, each.end) for each in plan.room.openings] == [
        ("door", (0.3, 0), (1.2, 0)),
        ("window", (4.2, 1.2), (4.2, 2.4)),
        ("window", (0.5, 3.6), (2.5, 3.6)),
    ]
    with pytest.raises(SceneKitError, match=r"does not fit there in a wall of 3\.60 m"):
        scenekit.read_plan("4.2x3.6", doors=["west:3"])


IN_CM = {"units": "cm", "floor": [[0, 0], [420, 0], [420, 360], [0, 360]]}
IN_CM["openings"] = [{"kind": "Door", "from": [30, 0], "to": [120, 0]}]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("name", "dump"), [("plan.JSON", lambda data: json.dumps(data, indent=1)), ("plan.YML", yaml.dump)]
)
@pytest.mark.parametrize(
    "change",
    [{"type": "Living Room"}, {"floor": [[0, 0], [2, 0], *PLAN["floor"][1:], [0, 1], [0, 0]]}, IN_CM],
    ids=["spelling", "spare corners", "units"],
)
def test_a_plan_as_editors_save_it(write, encoding, name, dump, change):
    saved = write(name, dump(PLAN | change).replace("\n", "\r\n").encode(encoding))
    assert scenekit.load(saved)[0].room == scenekit.Room.model_validate(PLAN)
