"""The loop, tested with a method of a few lines that learns where pieces stand on average."""

import json
from typing import ClassVar

import numpy as np
import pytest
import torch

import scenekit
from scenekit import SceneKitError
from scenekit.hooks import MethodSpec
from scenekit.layout import Layout
from scenekit.splits import house_of, split_by_house
from scenekit.training import LayoutNetwork, loop
from scenekit.training.checkpoints import read_tensors


class Average(LayoutNetwork):
    presets: ClassVar = {"default": {"learning_rate": 0.1, "batch_size": 8}}

    def __init__(self, config, vocabulary):
        super().__init__(config, vocabulary)
        self.place = torch.nn.Parameter(torch.randn(2))

    def prepare(self, scene, rng):
        return torch.tensor(scene.objects[0].center[:2])

    def loss(self, examples, progress):
        return {"place": (torch.stack(examples) + 0.1 * torch.randn(2) - self.place).square().mean()}

    def sample(self, requests, guard):
        return [Layout(["plant"], np.array([[*self.place.tolist(), 0.5, 0.4, 0.4, 1, 0]])) for _ in requests]


@pytest.fixture
def train(monkeypatch, rooms_file, tmp_path):
    methods = scenekit.plugins().methods
    monkeypatch.setitem(methods.specs, "average", MethodSpec("average", "", ""))
    monkeypatch.setattr(methods, "load", lambda name, target=None: Average)
    return lambda out="run", data=rooms_file, **options: scenekit.train(
        "average", data, out=tmp_path / out, quiet=True, **options
    )


def test_training_learns_and_the_run_generates_without_its_data(train, rooms, tmp_path):
    state = torch.get_rng_state()
    assert train(steps=300).progress.steps == 300
    assert (torch.get_rng_state() == state).all()
    (scene,) = scenekit.generate(tmp_path / "run", floor="9x9", room_type="bedroom", refine=False)
    assert scene.objects[0].center[:2] == pytest.approx(
        np.mean([s.objects[0].center[:2] for s in rooms], axis=0), abs=0.9
    )


def test_a_time_budget_ends_the_run(train):
    progress = train(minutes=0.005).progress
    assert progress.seconds >= 0.3 and progress.best_step is not None


@pytest.mark.parametrize("failing_write", [1, 2, 3, 6, 7])
def test_resuming_after_a_full_disk_gives_the_unbroken_run(train, tmp_path, monkeypatch, failing_write):
    train("whole", steps=60)
    writes = iter(range(1, 1000))

    def fsync(_):
        if next(writes) == failing_write:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", fsync)
    with pytest.raises(SceneKitError, match="No space"):
        train(steps=60)
    assert not list((tmp_path / "run").glob("*.partial"))
    assert train(steps=60, resume=True).progress.steps == 60
    assert len({read_tensors(tmp_path / name / "checkpoint.safetensors")[1] for name in ("whole", "run")}) == 1


def test_the_best_checkpoint_is_kept_not_the_last(train, tmp_path, monkeypatch):
    scores = iter([3.0, 1.0, *[2.0] * 50])
    monkeypatch.setattr(Average, "score", lambda self, losses: next(scores))
    progress = train(steps=60).progress
    assert progress.best_score == 1 and progress.best_step < 60
    kept, last = (read_tensors(tmp_path / "run" / f"{name}.safetensors")[0] for name in ("weights", "checkpoint"))
    assert (kept["place"] - last["average/place"]).abs().max() > 0.01


def test_a_loss_that_turns_nan_stops_with_the_last_good_checkpoint(train, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "learning_rate", lambda settings, step, spent: 0.1 if step < 30 else float("nan"))
    with pytest.raises(SceneKitError, match="stopped being a number"):
        train(steps=600)
    assert scenekit.load_method(tmp_path / "run").network.place.isfinite().all()


def test_an_existing_run_is_never_overwritten(train, rooms, tmp_path):
    train(steps=3)
    before = (tmp_path / "run" / "weights.safetensors").read_bytes()
    for options, cause in [
        ({}, "already exists"),
        ({"resume": True, "data": rooms[:20]}, "other data"),
        ({"resume": True, "seed": 5}, "seed 0"),
        ({"resume": True, "settings": {"batch_size": 2}}, "batch_size 8"),
    ]:
        with pytest.raises(SceneKitError, match=cause):
            train(steps=6, **options)
    assert (tmp_path / "run" / "weights.safetensors").read_bytes() == before
    assert train(data=None, steps=6, resume=True).progress.steps == 6


def test_settings_override_the_file_and_mistakes_leave_no_folder(train, write, tmp_path):
    config = write("config.yaml", "batch_size: 4\nlearning_rate: 1e-2\n")
    run = train(steps=1, config=config, settings={"batch_size": 2})
    assert (run.config["batch_size"], run.config["learning_rate"]) == (2, 0.01)
    with pytest.raises(SceneKitError, match="did you mean 'batch_size'"):
        train("other", steps=1, settings={"batchsize": 2})
    assert not (tmp_path / "other").exists()


def flip_last_byte(path):
    path.write_bytes(path.read_bytes()[:-1] + bytes([path.read_bytes()[-1] ^ 1]))


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("weights.safetensors", lambda path: path.write_bytes(path.read_bytes()[:-2])),
        ("weights.safetensors", flip_last_byte),
        ("weights.safetensors", lambda path: path.unlink()),
        ("run.json", lambda path: path.write_text(path.read_text()[:200])),
        ("run.json", lambda path: path.write_text(json.dumps(json.loads(path.read_text()) | {"config": {"x": 1}}))),
        ("run.json", lambda path: path.unlink()),
    ],
)
def test_a_damaged_run_folder_is_named(train, cli, tmp_path, name, spoil):
    train(steps=2)
    spoil(tmp_path / "run" / name)
    result = cli("generate", "run", "--floor", "4x3", "--out", "room.json")
    assert result.exit_code == 1 and name in result.stderr and len(result.stderr.splitlines()) == 1
    assert not (tmp_path / "room.json").exists()


def test_no_house_is_on_both_sides_of_the_split(rooms):
    scenes = [scene.changed(id=f"house{k % 10}_Bedroom-{k}") for k, scene in enumerate(rooms)]
    training, validation = ({house_of(scene) for scene in side} for side in split_by_house(scenes, 0.2, 0))
    assert (len(training), len(validation)) == (8, 2) and not training & validation
    assert house_of(rooms[0].changed(id="room_12")) == "room_12"
