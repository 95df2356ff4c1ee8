"""Masks and depth, occupancy maps and furniture lists."""

import csv
import json

import numpy as np
import pytest
import yaml
from PIL import Image

import scenekit


@pytest.fixture(scope="module")
def scene(make_scene):
    rows = ("=cmd|'/c'!A1", "crate", 4, 3, 1, 0.6, 0.8, 0), ("lamp", "ceiling_lamp", 1, 1, 0.4, 0.4, 0.2, 0, 2.5)
    return make_scene(*rows, openings=[{"kind": "door", "from": [1, 0], "to": [2, 0]}]).changed(id="../../up")


@pytest.mark.parametrize("view", ["top", "eye"])
def test_each_masked_pixel_unprojects_onto_its_piece(scene, tmp_path, view):
    (folder,) = scenekit.render_views(scene, tmp_path, view=view, size=(96, 72))
    assert folder.parent == tmp_path
    about = json.loads((folder / "camera.json").read_text())
    depth, instance, category, part = (
        np.array(Image.open(folder / f"{name}.png")) for name in ("depth", "instance", "category", "part")
    )
    (number,) = (int(k) for k, each in about["instances"].items() if each["category"] == "crate")
    rows, columns = np.nonzero(instance == number)
    assert len(rows) > 20
    assert {about["categories"][str(k)] for k in category[rows, columns]} == {"crate"}
    assert {about["parts"][str(k)]["instance"] for k in part[rows, columns]} == {number}
    rays = np.linalg.solve(about["intrinsics"], [columns, rows, np.ones(len(rows))])
    pose = np.array(about["world_from_camera"])
    points = (rays * depth[rows, columns] * about["depth_unit"]).T @ pose[:3, :3].T + pose[:3, 3]
    outside = (np.abs(points - (4, 3, 0.4)) - (0.5, 0.3, 0.4)).max(axis=1)
    assert np.abs(outside).max() < 0.02


def test_an_occupancy_map_as_ros_reads_it(scene, tmp_path):
    scenekit.save(scene, tmp_path / "map.pgm")
    about = yaml.safe_load((tmp_path / "map.yaml").read_text())
    darkness = 1 - np.array(Image.open(tmp_path / about["image"]))[::-1] / 255

    def state(*point):
        column, row = ((np.array(point) - about["origin"][:2]) / about["resolution"]).astype(int)
        value = darkness[row, column]
        return "occupied" if value > about["occupied_thresh"] else "free" if value < about["free_thresh"] else "unknown"

    assert [state(4, 3), state(3, -0.06), state(4.45, 3.25)] == ["occupied"] * 3
    assert [state(1, 1), state(4, 1), state(1.5, -0.06)] == ["free"] * 3
    assert state(3, -0.3) == "unknown"


def test_a_map_never_replaces_the_plan_of_the_same_name(scene, write):
    plan = write("room.yaml", "floor: [[0, 0], [4, 0], [0, 4]]")
    with pytest.raises(scenekit.SceneKitError, match="another name"):
        scenekit.save(scene, plan.with_suffix(".pgm"))
    assert plan.read_text().startswith("floor")


def test_a_furniture_list_holds_no_formula(scene, tmp_path):
    with scenekit.save(scene, tmp_path / "list.csv")[0].open(encoding="utf-8-sig") as file:
        crate, lamp = csv.DictReader(file)
    assert (crate["id"], crate["width_m"], crate["depth_m"], lamp["bottom_m"]) == ("'=cmd|'/c'!A1", "1.0", "0.6", "2.5")
