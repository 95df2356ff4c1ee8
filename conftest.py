"""Fixtures for every package's tests."""

import json
import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

import scenekit
from scenekit.cli import main

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=30, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def make_scene():
    """A scene from rows of (id, category, x, y, width, depth, height, yaw[, bottom]), in a 5 x 4 room by default."""

    def make(*rows, floor=((0, 0), (5, 0), (5, 4), (0, 4)), locked=(), **room):
        objects = [
            {
                "id": name,
                "category": category,
                "center": [x, y, sum(bottom) + h / 2],
                "size": [w, d, h],
                "yaw": yaw,
                "locked": name in locked,
            }
            for name, category, x, y, w, d, h, yaw, *bottom in rows
        ]
        return scenekit.Scene.model_validate({"room": {"floor": floor, **room}, "objects": objects})

    return make


@pytest.fixture(scope="session")
def rooms():
    return list(scenekit.builtin_rooms(40, seed=7))


@pytest.fixture(scope="session")
def rooms_file(rooms, tmp_path_factory):
    return scenekit.save(rooms, tmp_path_factory.mktemp("data") / "rooms.jsonl")[0]


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Run `scenekit` in an empty folder. An exception other than an exit fails the test."""
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        content = content if isinstance(content, str | bytes) else json.dumps(content)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write_file


@pytest.fixture(scope="session")
def real_data():
    if "SCENEKIT_DATA" not in os.environ:
        pytest.skip("SCENEKIT_DATA is not set")
    return Path(os.environ["SCENEKIT_DATA"])
