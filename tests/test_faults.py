"""Kills, Ctrl-C, a full disk, hostile files, and strangers' folders."""

import json
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest
from safetensors.torch import load_file

import scenekit

TRAIN = ["train", "anchor", "--data", "builtin:40", "--set", "width=16", "--set", "batch_size=4", "--resume", "--steps"]
GENERATE = ["generate", "--floor", "4x3.5", "--room-type", "bedroom", "--batch-size", "16", "-n"]
# Checkpoints are written all the time, so that kills land in the middle of writes.
PROGRAM = "import scenekit.training.loop as l, scenekit.cli as c; l.CHECKPOINT_SECONDS = 0; c.main()"


def start(folder, *words, program="import scenekit.cli as c; c.main()", limits=()):
    def limit():
        os.setpgrp()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        for kind, most in limits:
            resource.setrlimit(kind, (most, most))

    command = [sys.executable, "-c", program, *map(str, words)]
    return subprocess.Popen(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, preexec_fn=limit
    )


def finish(process, status=0):
    output = process.communicate(timeout=600)[0]
    assert process.returncode == status and "Traceback" not in output, output
    return output


def wait_for(process, holds):
    while process.poll() is None and not holds():
        time.sleep(0.01)


def steps_in(folder):
    return json.loads((folder / "run.json").read_text())["progress"]["steps"] if (folder / "run.json").exists() else 0


def journalled(folder):
    return sum(path.read_bytes().count(b"\n") for path in folder.glob(".*.partial"))


def test_ctrl_c_saves_the_step_in_hand(tmp_path):
    process = start(tmp_path, *TRAIN, 10**6, "--out", "run")
    wait_for(process, (tmp_path / "run" / "traces.safetensors").exists)
    time.sleep(0.5)
    process.send_signal(signal.SIGINT)
    output = finish(process, 130)
    assert f"saved at step {scenekit.load_method(tmp_path / 'run').run.progress.steps};" in output


@pytest.mark.slow
def test_twenty_kills_of_training_change_nothing(tmp_path):
    rng, run = random.Random(0), tmp_path / "killed"
    for _ in range(20):
        before, process = steps_in(run), start(tmp_path, *TRAIN, 900, "--out", "killed", program=PROGRAM)
        wait_for(process, lambda before=before: steps_in(run) > before)
        time.sleep(rng.uniform(0, 0.4))
        process.kill()
        finish(process, -signal.SIGKILL)
        assert scenekit.load_method(run).run.progress.steps > before
    for name in ("killed", "whole"):
        finish(start(tmp_path, *TRAIN, 900, "--out", name))
    killed, whole = (load_file(tmp_path / name / "checkpoint.safetensors") for name in ("killed", "whole"))
    assert all(killed[name].equal(whole[name]) for name in whole) and not list(run.glob("*.partial"))


@pytest.mark.slow
@pytest.mark.parametrize(("send", "number", "status"), [(os.killpg, signal.SIGINT, 130), (os.kill, signal.SIGKILL, -9)])
def test_workers_end_quietly_with_their_parent(tmp_path, send, number, status):
    process = start(tmp_path, *GENERATE, 50_000, "--workers", 2, "--out", "rooms.jsonl")
    wait_for(process, lambda: journalled(tmp_path) > 200)
    send(process.pid, number)
    # The output ends only when every worker has.
    output = process.communicate(timeout=60)[0]
    assert process.returncode == status and "Traceback" not in output, output


@pytest.mark.slow
def test_twenty_kills_and_a_ctrl_c_of_generation_change_nothing(tmp_path):
    rng, words = random.Random(0), [*GENERATE, 1600, "--out"]
    for number, status in [(signal.SIGKILL, -signal.SIGKILL)] * 20 + [(signal.SIGINT, 130)]:
        before, process = journalled(tmp_path), start(tmp_path, *words, "killed.jsonl")
        wait_for(process, lambda before=before: journalled(tmp_path) > before)
        time.sleep(rng.uniform(0, 0.3))
        process.send_signal(number)
        finish(process, status)
        assert journalled(tmp_path) >= before // 16 * 16 and not (tmp_path / "killed.jsonl").exists()
    assert "were done before" in finish(start(tmp_path, *words, "killed.jsonl"))
    finish(start(tmp_path, *words, "whole.jsonl"))
    assert (tmp_path / "killed.jsonl").read_bytes() == (tmp_path / "whole.jsonl").read_bytes()
    assert not list(tmp_path.glob(".*"))


@pytest.mark.slow
def test_a_disk_that_fills_loses_nothing_finished(tmp_path):
    full, words = [(resource.RLIMIT_FSIZE, 60_000)], [*GENERATE, 100, "--out", "rooms.jsonl"]
    assert "cannot be written" in finish(start(tmp_path, *words, limits=full), 1)
    assert "100 rooms" in (output := finish(start(tmp_path, *words))) and "done before" in output
    finish(start(tmp_path, *TRAIN, 3, "--out", "run"))
    assert "cannot be written" in finish(start(tmp_path, *TRAIN, 6, "--out", "run", limits=full), 1)
    assert scenekit.load_method(tmp_path / "run").run.progress.steps == 3
    assert "6 steps" in finish(start(tmp_path, *TRAIN, 6, "--out", "run"))


SQUARE, PIECE = [[0, 0], [4, 0], [4, 4], [0, 4]], {"category": "a", "center": [1, 1, 1], "size": [1, 1, 1]}
TOO_MUCH = {
    "corners.json": lambda: json.dumps({"floor": [[k, k * k] for k in range(500_000)]}),
    "pieces.json": lambda: json.dumps({"room": {"floor": SQUARE}, "objects": [PIECE] * 300_000}),
    "faults.json": lambda: json.dumps({"room": {"floor": SQUARE}, "regions": [0] * 5_000_000}),
    "keys.json": lambda: json.dumps({"floor": SQUARE} | dict.fromkeys(range(2_000_000), 0)),
    "nesting.json": lambda: "[" * 1_000_000,
    "nesting.yaml": lambda: "[" * 900_000,
    "size.jsonl": lambda: " " * 40_000_000 + "{}",
    "aliases.yaml": lambda: "a0: &a0 [1]\n" + "".join(f"a{k + 1}: &a{k + 1} [{f'*a{k}, ' * 9}]\n" for k in range(30)),
    "merges.yaml": lambda: (
        "a0: &a0 {b: 1}\n" + "".join(f"a{k + 1}: &a{k + 1} {{<<: [{f'*a{k}, ' * 9}]}}\n" for k in range(30))
    ),
    "corners.geojson": lambda: json.dumps({"type": "Polygon", "coordinates": [[[k, k * k] for k in range(500_000)]]}),
    "zip.sh3d": None,
}


@pytest.mark.slow
@pytest.mark.parametrize("name", TOO_MUCH)
def test_input_past_a_limit_is_refused_within_a_gigabyte_and_ten_seconds(tmp_path, name):
    if TOO_MUCH[name]:
        (tmp_path / name).write_text(TOO_MUCH[name]())
    else:
        with (
            zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
            archive.open("Home.xml", "w") as file,
        ):
            file.writelines([b" " * 10**7] * 150)
    limits = [(resource.RLIMIT_DATA, 2**30), (resource.RLIMIT_CPU, 10)]
    assert f"Error: {name}" in finish(start(tmp_path, "export", name, "--out", "a.svg", limits=limits), 1)


WATCHED = """import sys, scenekit.cli
sys.addaudithook(lambda event, about: event == "open" and "bait" in str(about[0]) and print("READ"))
scenekit.cli.main()"""


@pytest.mark.parametrize("name", ["anchor", "hgn", "graph3d"])
def test_a_strangers_run_folder_makes_nothing_outside_it_be_read(tmp_path, name):
    folder = Path(shutil.copytree(scenekit.plugins().methods[name].weights, tmp_path / "run"))
    record, bait = json.loads((folder / "run.json").read_text()), tmp_path / "bait.jsonl"
    bait.write_text("{}")
    record["data"] |= {"source": str(bait), "validation_source": str(bait)}
    record["config"] |= {"shapes": str(bait)} if "shapes" in record["config"] else {}
    (folder / "run.json").write_text(json.dumps(record))
    words = ["compare", "--methods", "./run", "--rooms", "2", "--metrics", "valid"]
    assert "READ" not in finish(start(tmp_path, *words, program=WATCHED))


def test_links_out_of_a_folder_are_not_followed(tmp_path, rooms):
    shipped = scenekit.plugins().methods["anchor"].weights
    (tmp_path / "run").mkdir()
    shutil.copy(shipped / "run.json", tmp_path / "run")
    (tmp_path / "run" / "weights.safetensors").symlink_to(shipped / "weights.safetensors")
    with pytest.raises(scenekit.SceneKitError, match="not a plain file of its folder"):
        scenekit.load_method(tmp_path / "run")
    path = scenekit.with_shapes(rooms[0]).save(tmp_path / "scene" / "room.json")
    (meshes,) = path.parent.glob("*.safetensors")
    meshes.symlink_to(meshes.rename(tmp_path / "elsewhere"))
    with pytest.raises(scenekit.SceneKitError, match="not a plain file of its folder"):
        scenekit.load(path)[0].save(tmp_path / "room.glb")


def test_work_that_would_take_minutes_is_refused(make_scene):
    heap = make_scene(*((f"n{k}", "armchair", 2, 2, 1, 1, 1, 0) for k in range(300)))
    with pytest.raises(scenekit.SceneKitError, match="44,850 pairs"):
        scenekit.refine(heap)
    with pytest.raises(scenekit.SceneKitError, match="300 nodes"):
        scenekit.generate(graph=scenekit.graph_of(heap))
