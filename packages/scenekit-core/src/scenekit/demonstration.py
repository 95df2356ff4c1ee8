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


def demo(out: str | Path = "demo", seed: int = 0) -> Demo:
    """Write `room.glb`, `room.png`, `room.svg` and `room.json` in the folder `out`.

    The default method furnishes the room. With no method installed it is a built-in room, and its notes say so.
    """
    if plugins().default_method():
        (scene,) = generate(floor=Room.model_validate(_PLAN), seed=seed, best_of=8)
    else:
        hint = f"this is a built-in room; to furnish your own, run {install_command()}"
        scene = builtin_room(seed, 0, "living_dining_room").changed(notes=(hint,))
    scene = with_shapes(scene, seed=seed)
    return Demo(
        scene, [file for kind in ("glb", "png", "svg", "json") for file in save(scene, Path(out, f"room.{kind}"))]
    )
