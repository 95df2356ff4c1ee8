"""Inputs on which the fuzzer once made a reader crash or hang."""

import zipfile

import pytest

import scenekit


def test_a_corner_at_the_end_of_the_numbers(tmp_path):
    points = '<point x="0" y="-1e308"/><point x="400" y="0"/><point x="400" y="300"/><point x="0" y="0"/>'
    with zipfile.ZipFile(tmp_path / "a.sh3d", "w") as archive:
        archive.writestr("Home.xml", f"<home><room>{points}</room></home>")
    with pytest.raises(scenekit.SceneKitError, match="damaged"):
        scenekit.load(tmp_path / "a.sh3d")


def test_a_size_with_one_side():
    with pytest.raises(scenekit.SceneKitError, match="not a size"):
        scenekit.load("12", format="rectangle")
