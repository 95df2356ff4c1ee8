import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import scenekit
from scenekit.comparison import Row, running
from scenekit.comparison.report import REAL, with_winners
from scenekit.evaluation import Measure
from scenekit.geometry import boxes as bx
from scenekit.scene import placement
from scenekit.traces import traces_of, unseen

QUICK = ("--rooms", 4, "--metrics", "valid,objects,o1")


def test_the_table_says_what_each_method_was_given(cli):
    result = cli("compare", "--methods", "atiss,graph3d", *QUICK, "--out", "report")
    report = json.loads(Path("report/report.json").read_text())
    assert result.exit_code == 0 and "told the real furniture" in result.output
    assert [(row["method"], row["mode"], row["given"]) for row in report["rows"]] == [
        (REAL, "", ""),
        *(
            (name, mode, given)
            for name, given in (("atiss", "floor"), ("graph3d", "graph"))
            for mode in ("alone", "refined")
        ),
    ]
    assert (
        report["rows"][2]["measures"]["valid"]["value"] == 1
        and "needs 20" in report["rows"][1]["measures"]["o1"]["missing"]
    )
    assert report["rows"][1]["runs"][0]["config"]["design"] == "one_pass" and "torch" in report["versions"]
    page = Path("report/report.html").read_text()
    assert page.count("<img") == 5 * 4 and "http" not in page


def test_a_failure_is_a_row_and_names_stay_text(cli):
    name = "=1+1 <i>&_%$x"
    shutil.copytree(scenekit.plugins().methods["atiss"].weights, name)
    Path("broken").mkdir()
    result = cli("compare", "--methods", f"broken,{name}", *QUICK, "--out", "report")
    assert result.exit_code == 1 and "broken failed" in result.output
    rows = list(csv.DictReader(Path("report/report.csv").read_text().splitlines()))
    assert "not a run folder" in rows[1]["error"] and (rows[3]["method"], rows[3]["valid"]) == (f"'{name}", "1.0")
    assert "<i>" not in Path("report/report.html").read_text()
    assert r"\textless{}i\textgreater{}\&\_\%\$x" in Path("report/report.tex").read_text()


def test_training_resumes_without_redoing_and_is_repeatable(tmp_path, rooms, monkeypatch):
    options = {"steps": 2, "seeds": 2, "metrics": ["objects"], "quiet": True}
    first, again = (scenekit.compare(["sln"], rooms[:12], rooms[10:14], out=tmp_path / k, **options) for k in "ab")
    assert first.about["test_rooms_left_out"] == {"also occur in the training data": 2}
    assert [run["weights"] for run in first.rows[1].runs] == [run["weights"] for run in again.rows[1].runs]
    assert len({run["weights"] for run in first.rows[1].runs}) == 2
    for work in ("train", "outputs"):
        monkeypatch.setattr(running, work, None)
    resumed = scenekit.compare(["sln"], rooms[:12], rooms[10:14], out=tmp_path / "a", **options)
    assert [row.measures for row in resumed.rows] == [row.measures for row in first.rows]
    with pytest.raises(scenekit.SceneKitError, match="other training data"):
        scenekit.compare(["sln"], rooms[:11], rooms[12:14], out=tmp_path / "a", **options)


def test_a_training_room_is_found_under_any_name_and_pose(rooms):
    frame = np.array([7, -2, 0, 0, 0, 0, 1.1])
    room = rooms[0].room.model_copy(
        update={"floor": bx.points_from_frame(frame, np.array(rooms[0].room.floor)).tolist()}
    )
    boxes = bx.from_frame(frame, rooms[0].boxes)
    pieces = [piece.model_copy(update=placement(box)) for piece, box in zip(rooms[0].objects, boxes, strict=True)]
    assert unseen(
        [rooms[0].changed(id="x", room=room, objects=tuple(pieces[::-1])), rooms[9]], traces_of(rooms[:9])
    ) == [rooms[9]]


def test_a_winner_needs_a_clear_interval_among_its_like():
    def row(name, given, valid, objects):
        spans = {"valid": valid, "objects": objects}
        return Row(name, "alone", given, {key: Measure(sum(span) / 2, *span) for key, span in spans.items()})

    rows = [
        row(REAL, "", (1, 1), (8, 8)),
        row("a", "floor", (0.5, 0.7), (7.5, 8.2)),
        row("b", "floor", (0.6, 0.9), (9, 10)),
    ]
    rows += [row("c", "graph", (0.95, 1), (8, 8)), row("d", "graph", (0.1, 0.2), (8, 8))]
    assert [each.wins for each in with_winners(rows)] == [(), ("objects",), (), ("valid",), ()]


@pytest.mark.parametrize(
    ("task", "methods", "column"),
    [
        ("graph", "sln", "diversity.location"),
        ("manipulation", "progressive", "3dssg.edited"),
        ("reconstruction", "grains,occnet", "emd"),
    ],
)
def test_the_other_tasks(cli, task, methods, column):
    report = json.loads(cli("compare", "--task", task, "--methods", methods, "--rooms", 2, "--json").stdout)
    assert all(row["measures"][column]["value"] >= 0 for row in report["rows"] if row["method"] != REAL)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--methods", "atis"], "did you mean 'atiss'"),
        (["--steps", 5], "give --data too"),
        (["--out", "."], "holds no comparison"),
    ],
)
def test_a_mistake_stops_it_before_any_work(cli, write, words, message):
    write("notes.txt", "mine")
    result = cli("compare", "--rooms", 2, *words)
    assert result.exit_code == 1 and message in result.output
