"""One furnished room, with nothing asked of the user."""

from dataclasses import dataclass
from pathlib import Path

from scenekit.builtin import builtin_room
from scenekit.export import save
from scenekit.generation import generate
from scenekit.registry import install_command, plugins
from scenekit.room import Room
from scenekit.scene import Scene
from scenekit.shapes import with_shapes

_PLAN = {
    "type": "living_dining_room",
    "floor": [[0, 0], [7.4, 0], [7.4, 3.7], [4.3, 3.7], [4.3, 4.6], [0, 4.6]],
    "openings": [
        {"kind": "door", "from": [4.0, 0], "to": [4.9, 0]},
        {"kind": "window", "from": [0, 1.3], "to": [0, 3.3]},
        {"kind": "window", "from": [5.1, 3.7], "to": [6.6, 3.7]},
    ],
}


@dataclass(frozen=True)
class Demo:
    scene: Scene
    files: list[Path]


def demo_room(seed: int = 0) -> Scene:
    """A room by the default method, with shapes. With no method for a bare floor it is a built-in one, with a note."""
    if (name := plugins().default_method()) and (spec := plugins().methods[name]).weights and not spec.needs_graph:
        (scene,) = generate(floor=Room.model_validate(_PLAN), seed=seed, best_of=3)
    else:
        hint = f"this is a built-in room; to furnish your own, run {install_command()}"
        scene = builtin_room(seed, 0, "living_dining_room").changed(notes=(hint,))
    return with_shapes(scene, seed=seed)


def demo(out: str | Path = "demo", seed: int = 0) -> Demo:
    """Write `demo_room` as `room.glb`, `room.png`, `room.svg` and `room.json` in the folder `out`."""
    scene = demo_room(seed)
    return Demo(
        scene, [file for kind in ("glb", "png", "svg", "json") for file in save(scene, Path(out, f"room.{kind}"))]
    )
