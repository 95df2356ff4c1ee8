"""Many rooms in one picture: side by side, or one after another. All are seen from one side and at one scale."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from scenekit.atomic import writing
from scenekit.errors import SceneKitError
from scenekit.export.picture import best_azimuth, render
from scenekit.scene import Scene
from scenekit.shapes import with_shapes

MOST_FRAMES = 200
_COLUMNS = 8


def _frames(scenes: Sequence[Scene], size: tuple[int, int], path: Path) -> list[Image.Image]:
    if len(scenes) > MOST_FRAMES:
        raise SceneKitError(f"{path}: one picture holds at most {MOST_FRAMES} rooms, not {len(scenes)}")
    floors = [np.array(scene.room.floor) for scene in scenes]
    reach = np.concatenate([floor - (floor.min(axis=0) + floor.max(axis=0)) / 2 for floor in floors])
    azimuth = best_azimuth(scenes)
    return [render(with_shapes(scene), size, azimuth, reach) for scene in scenes]


def write_gif(scenes: Iterable[Scene], path: Path) -> None:
    """Plays forward and back, and rests at each end."""
    frames = _frames(list(scenes), (640, 480), path)
    times = [900, *[max(2400 // len(frames), 80)] * (len(frames) - 2), 900][: len(frames)]
    frames, times = frames + frames[-2:0:-1], times + times[-2:0:-1]
    with writing(path) as file:
        frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=times, loop=0)


def write_strip(scenes: Iterable[Scene], path: Path) -> None:
    """A PNG with eight rooms to a row."""
    frames = _frames(list(scenes), (400, 320), path)
    strip = Image.new("RGB", (400 * min(len(frames), _COLUMNS), 320 * -(-len(frames) // _COLUMNS)), "white")
    for index, frame in enumerate(frames):
        strip.paste(frame, (400 * (index % _COLUMNS), 320 * (index // _COLUMNS)))
    with writing(path) as file:
        strip.save(file, "PNG")
