"""What every method must do. Subclass `MethodContract` in a pytest module, and set `method_name`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pytest

import scenekit
from scenekit.geometry import boxes as bx
from scenekit.methods import Method
from scenekit.scene import Scene, placement
from scenekit.training.network import Network


def _requires(name: str, ability: str | None = None) -> None:
    spec = scenekit.plugins().methods[name]
    if not (ability in spec.can if ability else spec.takes):
        pytest.skip(f"{name} does not declare {ability or 'layouts'}")


def _shifted(scene: Scene, shift: tuple[float, float]) -> Scene:
    room = scene.room.model_copy(
        update={"floor": tuple(map(tuple, np.add(scene.room.floor, shift).tolist())), "openings": ()}
    )
    moved = bx.from_frame(np.array([*shift, 0, 0, 0, 0, 0]), scene.boxes)
    pieces = tuple(piece.model_copy(update=placement(box)) for piece, box in zip(scene.objects, moved, strict=True))
    return scene.changed(room=room, objects=pieces)


class MethodContract:
    method_name: ClassVar[str]
    settings: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    """By method: settings that make every preset tiny."""

    @pytest.fixture(scope="class")
    @classmethod
    def name(cls) -> str:
        return cls.method_name

    @pytest.fixture(scope="class")
    @classmethod
    def scenes(cls) -> list[Scene]:
        return list(scenekit.builtin_rooms(16, seed=11))

    @pytest.fixture(scope="class")
    @classmethod
    def method(cls, name: str, scenes: list[Scene], tmp_path_factory: pytest.TempPathFactory) -> Method:
        """The shipped weights, or else a short run."""
        if scenekit.plugins().methods[name].weights:
            return scenekit.load_method(name)
        scenekit.train(name, scenes, out=(folder := tmp_path_factory.mktemp("run")), steps=20, quiet=True)
        return scenekit.load_method(folder)

    def test_each_preset_trains_resumes_and_runs(self, name: str, scenes: list[Scene], tmp_path: Path) -> None:
        kind: type[Network] = scenekit.plugins().network(name)
        for preset in kind.presets:
            options: dict[str, Any] = {
                "out": tmp_path / preset,
                "preset": preset,
                "settings": self.settings.get(name),
                "quiet": True,
            }
            scenekit.train(name, scenes[:6], steps=1, **options)
            assert scenekit.train(name, scenes[:6], steps=2, resume=True, **options).progress.steps == 2
            if scenekit.plugins().methods[name].takes:
                (made,) = scenekit.generate(tmp_path / preset, like=scenes[0], refine=False)
            else:
                (made,) = scenekit.reconstruct(scenes[0], tmp_path / preset)
            assert np.isfinite(made.boxes).all() and made.room == scenes[0].room

    def test_a_room_depends_on_its_seed_and_not_on_its_batch(
        self, name: str, method: Method, scenes: list[Scene]
    ) -> None:
        _requires(name)
        whole, single, other = (
            scenekit.generate(method, like=scenes[:5], refine=False, seed=seed, batch_size=size)
            for seed, size in ((1, 5), (1, 1), (2, 5))
        )
        for a, b in zip(whole, single, strict=True):
            assert [piece.id for piece in a.objects] == [piece.id for piece in b.objects]
            assert np.allclose(a.boxes[:, :6], b.boxes[:, :6], atol=5e-3)
        assert [scene.objects for scene in whole] != [scene.objects for scene in other]

    def test_refined_rooms_are_valid_wherever_the_plan_lies(
        self, name: str, method: Method, scenes: list[Scene]
    ) -> None:
        _requires(name)
        plans = [*scenes[:4], _shifted(scenes[4], (5000, -300))]
        made = scenekit.generate(method, like=plans)
        assert [scene.room for scene in made] == [plan.room for plan in plans]
        assert all(scene.objects for scene in made) and scenekit.data_info(made)["metrics"]["valid"] == 1
        assert {piece.category for scene in made for piece in scene.objects} <= set(method.vocabulary.categories)

    def test_it_sees_only_what_it_declares(self, name: str, method: Method, scenes: list[Scene]) -> None:
        _requires(name)
        scene = scenes[0].changed(relations=((scenes[0].objects[0].id, "bigger_than", scenes[0].objects[1].id),))
        moved = tuple(piece.model_copy(update={"center": (0, 0, 1), "size": (1, 1, 1)}) for piece in scene.objects)
        needs_graph = scenekit.plugins().methods[name].needs_graph
        blind = scene.changed(objects=moved) if needs_graph else scene.changed(objects=(), relations=())
        assert scenekit.generate(method, like=scene, refine=False) == scenekit.generate(
            method, like=blind, refine=False
        )

    def test_completion_keeps_what_is_given(self, name: str, method: Method, scenes: list[Scene]) -> None:
        _requires(name, "complete")
        given = [scene.changed(objects=scene.objects[:2]) for scene in scenes[:4]]
        done = scenekit.complete(given, method)
        assert [scene.objects[:2] for scene in done] == [scene.objects for scene in given]
        assert any(len(scene.objects) > 2 for scene in done)

    def test_a_suggestion_is_of_the_category_asked_for(self, name: str, method: Method, scenes: list[Scene]) -> None:
        _requires(name, "suggest")
        (done,) = scenekit.complete(scenes[0].changed(objects=scenes[0].objects[:1]), method, add=["plant"])
        assert [piece.category for piece in done.objects[1:]] == ["plant"]

    def test_reconstruction_is_repeatable(self, name: str, method: Method, scenes: list[Scene]) -> None:
        _requires(name, "reconstruct")
        first, second = (scenekit.reconstruct(scenes[:2], method) for _ in range(2))
        assert first == second and all(scene.objects for scene in first)

    def test_manipulation_leaves_the_other_pieces_exactly(self, name: str, method: Method, scenes: list[Scene]) -> None:
        _requires(name, "manipulate")
        for kind, count in (("change", 2), ("addition", 1)):
            (done,) = scenekit.edit_at_random(scenes[0], kind, method)
            assert done.origin and len(done.origin.changed) == count
            assert all(
                a == b for a, b in zip(scenes[0].objects, done.objects, strict=True) if a.id not in done.origin.changed
            )
