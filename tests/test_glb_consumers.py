"""GLB in the Khronos validator and in Blender, where those are installed."""

import json
import math
import shutil
import subprocess

import numpy as np
import pytest

import scenekit

pytestmark = pytest.mark.slow

VALIDATE = """require("gltf-validator").validateBytes(new Uint8Array(require("fs").readFileSync("room.glb")))
.then(report => console.log(JSON.stringify(report.issues.messages.filter(each => each.severity < 2))))"""
IMPORT = """import bpy, json, numpy
numpy.bool = bool  # Debian 12's importer still uses this name
bpy.ops.import_scene.gltf(filepath="room.glb")
parts = [each for each in bpy.data.objects["bed"].children_recursive if each.type == "MESH"]
json.dump([list(each.matrix_world @ v.co) for each in parts for v in each.data.vertices], open("bed.json", "w"))"""


def run(folder, *words):
    if not shutil.which(words[0]):
        pytest.skip(f"{words[0]} is not installed")
    return subprocess.run(words, cwd=folder, check=True, capture_output=True, text=True).stdout


def test_the_validator_finds_nothing(rooms, tmp_path):
    run(tmp_path, "npm", "install", "--prefix", ".", "gltf-validator")
    for room, backend in zip(rooms, ("procedural", "parts", "atlasnet", "deepsdf"), strict=False):
        scenekit.save(scenekit.with_shapes(room, backend), tmp_path / "room.glb")
        assert json.loads(run(tmp_path, "node", "-e", VALIDATE)) == []


def test_blender_has_the_place_size_and_facing(make_scene, tmp_path):
    scenekit.save(make_scene(("bed", "double_bed", 3.95, 2, 1.6, 2.1, 1.1, -math.pi / 2)), tmp_path / "room.glb")
    run(tmp_path, "blender", "--background", "--factory-startup", "--python-expr", IMPORT)
    points = np.array(json.loads((tmp_path / "bed.json").read_text()))
    assert np.allclose([points.min(axis=0), points.max(axis=0)], [(2.9, 1.2, 0), (5, 2.8, 1.1)], atol=0.005)
    assert points[points[:, 2] > 1, 0].min() > 4.5
