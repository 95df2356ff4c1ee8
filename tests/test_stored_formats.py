"""Files that a release wrote must keep opening. `formats/N` holds some of each version: never write them again."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import scenekit
from scenekit import runs, scene

FORMATS = Path(__file__).parent / "formats"
VERSIONS = pytest.mark.parametrize("folder", sorted(FORMATS.iterdir()), ids=lambda folder: folder.name)


def holds(whole, part):
    """Whether all of `part` is in `whole`, which may have gained keys."""
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items() if key != "scenekit")
    return len(whole) == len(part) and all(map(holds, whole, part)) if isinstance(part, list) else whole == part


def test_the_current_versions_have_fixtures():
    assert (FORMATS / str(scene.FORMAT) / "scene.json").exists() and (FORMATS / str(runs.FORMAT) / "run").exists()


@VERSIONS
def test_a_scene_opens_whole_with_its_meshes(folder, tmp_path):
    (room,) = scenekit.load(folder / "scene.json")
    assert holds(
        json.loads(room.save(tmp_path / "scene.json").read_text()), json.loads((folder / "scene.json").read_text())
    )
    assert np.allclose(room.to_trimesh().graph["stool"][0][:3, 3], (1.5, 2.1, 0.225))
    assert [(each.flat, each.id) for each in scenekit.load(folder / "flat.json")] == [
        ("home", "study"),
        ("home", "hall"),
    ]


@VERSIONS
def test_a_run_generates_and_resumes(folder, tmp_path):
    run = shutil.copytree(folder / "run", tmp_path / "run")
    (room,) = scenekit.generate(run, floor="4x4")
    assert room.objects and not scenekit.check(room).invalid
    resumed = scenekit.train("anchor", folder / "rooms.jsonl", out=run, steps=4, resume=True, quiet=True)
    assert resumed.progress.steps == 4
