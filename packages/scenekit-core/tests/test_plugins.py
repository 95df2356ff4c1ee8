import json
import os
import subprocess
import sys

import pytest

from scenekit import SceneKitError, core_plugin, hookimpl
from scenekit.registry import Registry

GOOD = """
from scenekit.hooks import ExporterSpec, hookimpl

def write(scenes, path):
    path.write_text(str(sum(len(scene.objects) for scene in scenes)))

@hookimpl
def register_exporters(register):
    register(ExporterSpec(".count", "Pieces.", "good:write", many=True))
"""
HALF = GOOD.replace(".count", ".half") + "    raise RuntimeError('half done')\n"


def run(*words, folder):
    environment = os.environ | {"PYTHONPATH": str(folder)}
    return subprocess.run(
        [sys.executable, *map(str, words)], capture_output=True, text=True, env=environment, cwd=folder
    )


def test_broken_plugins_are_named_and_the_rest_work(tmp_path, rooms, rooms_file):
    for name, code in {"good": GOOD, "half": HALF, "faulty": "import no_such_module"}.items():
        (tmp_path / f"{name}.py").write_text(code)
        (info := tmp_path / f"{name}-1.dist-info").mkdir()
        (info / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[scenekit]\n{name} = {name}\n")
    listed = json.loads(run("-m", "scenekit", "plugins", "--json", folder=tmp_path).stdout)
    assert listed["broken"].keys() == {"faulty", "half"} and "no_such_module" in listed["broken"]["faulty"]
    assert ".half" not in {exporter["name"] for exporter in listed["exporters"]}
    run("-m", "scenekit", "export", rooms_file, "--out", "all.count", folder=tmp_path)
    assert (tmp_path / "all.count").read_text() == str(sum(len(scene.objects) for scene in rooms))
    assert "'faulty' is broken" in run("-m", "scenekit", "train", "faulty", folder=tmp_path).stderr


@pytest.mark.parametrize("word", ["plugins", "--help"])
def test_listing_imports_nothing_heavy(tmp_path, word):
    imported = run("-X", "importtime", "-m", "scenekit", word, folder=tmp_path).stderr
    names = {line.rpartition("|")[2].strip() for line in imported.splitlines()}
    assert "click" in names and not names & {"torch", "numpy", "pydantic", "shapely"}


def test_a_missing_plugin_names_its_install_command():
    registry = Registry()
    registry.add("core", core_plugin)
    with pytest.raises(SceneKitError, match=r'pip install "\.\[hgn\]"'):
        registry.methods["hgn"]
    with pytest.raises(SceneKitError, match="did you mean 'procedural'"):
        registry.shapes["procedual"]


def test_core_alone_runs_the_demo_without_torch(tmp_path):
    code = """
import sys, scenekit.cli
scenekit.plugins().methods.specs.clear()
scenekit.cli.main(['demo'], standalone_mode=False)
assert 'torch' not in sys.modules
"""
    result = run("-c", code, folder=tmp_path)
    assert result.returncode == 0 and "pip install" in result.stderr
    assert {".glb", ".png", ".svg"} <= {path.suffix for path in (tmp_path / "demo").iterdir()}


def test_data_info_counts(cli, rooms, rooms_file):
    info = json.loads(cli("data", "info", rooms_file, "--json").stdout)
    assert (info["rooms"], info["objects"], info["metrics"]["valid"]) == (40, sum(len(s.objects) for s in rooms), 1)
    assert "double_bed" in cli("data", "info", rooms_file).stdout


def test_a_plugin_for_other_hooks_is_told_so():
    class Newer:
        scenekit_hooks = 2

    class Older:
        @hookimpl
        def register_methods(self, registry):
            raise AssertionError

    for plugin, cause in ((Newer(), "version 2 of the hooks"), (Older(), "register_methods")):
        with pytest.raises(SceneKitError, match=f"{cause}.*this scenekit has version 1; upgrade"):
            Registry().add("theirs", plugin)
