"""The numbered examples run, and the example plugins install and work."""

import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.mark.parametrize("script", sorted(EXAMPLES.glob("*.py")), ids=lambda script: script.stem)
def test_a_numbered_example_runs(script, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(script))
    assert capsys.readouterr().out


def installed(package, folder):
    """Python with the package beside the installed ones, so that other tests do not see it."""
    environment = os.environ | {"PYTHONPATH": str(folder / "site")}

    def run(*words):
        done = subprocess.run(
            [sys.executable, "-m", *words], env=environment, cwd=folder, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run("pip", "install", "--no-index", "--no-build-isolation", "--target", "site", EXAMPLES / package)
    return run


def test_the_template_trains_generates_compares_and_passes_the_contract(tmp_path):
    run, template = installed("method-template", tmp_path), EXAMPLES / "method-template"
    assert sum(len(file.read_text().splitlines()) for file in (template / "src").rglob("*.py")) < 100
    run("scenekit", "train", "scatter", "--data", "builtin:40", "--steps", "30", "--out", "run")
    assert "1 room" in run("scenekit", "generate", "run", "--floor", "4x3.5", "--room-type", "bedroom", "-o", "a.glb")
    options = ["--data", "builtin:30", "--steps", "20", "--rooms", "3", "--metrics", "valid", "--json"]
    rows = json.loads(run("scenekit", "compare", "--methods", "scatter", *options))["rows"]
    assert [row["measures"]["valid"]["value"] for row in rows if row["mode"] == "refined"] == [1]
    assert "4 passed" in run("pytest", "--rootdir", template, "--noconftest", "-p", "no:cacheprovider", template)


def test_the_small_plugins_work(tmp_path):
    run = installed("small-plugins", tmp_path)
    (tmp_path / "a.sizes").write_text("bedroom,4,3.5\n")
    run("scenekit", "generate", "--floor", "a.sizes", "--shapes", "blocks", "--out", "a.json")
    run("scenekit", "export", "a.json", "--out", "a.txt")
    pieces = json.loads((tmp_path / "a.json").read_text())["objects"]
    assert {piece["shape"]["backend"] for piece in pieces} == {"blocks"}
    assert (tmp_path / "a.txt").read_text().split() == [piece["category"] for piece in pieces]
    found = json.loads(run("scenekit", "evaluate", "a.json", "--metrics", "covered", "--json"))
    assert found["covered"]["value"] == pytest.approx(sum(p["size"][0] * p["size"][1] for p in pieces) / 14)
