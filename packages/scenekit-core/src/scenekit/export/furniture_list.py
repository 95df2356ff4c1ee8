"""A list of the furniture, for a spreadsheet."""

import csv
import io
import math
from collections.abc import Iterable
from pathlib import Path

from scenekit.atomic import writing
from scenekit.export.spreadsheets import as_text
from scenekit.scene import Scene

_COLUMNS = (
    "room",
    "id",
    "category",
    "width_m",
    "depth_m",
    "height_m",
    "x_m",
    "y_m",
    "bottom_m",
    "yaw_degrees",
    "credit",
)


def write_csv(scenes: Iterable[Scene], path: Path) -> None:
    """With a BOM, by which spreadsheets know that it is UTF-8."""
    with writing(path) as file:
        writer = csv.writer(text := io.TextIOWrapper(file, "utf-8-sig", errors="replace", newline=""))
        writer.writerow(_COLUMNS)
        for scene in scenes:
            for piece in scene.objects:
                (x, y, z), credit = piece.center, (piece.shape and piece.shape.credit) or ""
                numbers = (*piece.size, x, y, z - piece.size[2] / 2, math.degrees(piece.yaw))
                writer.writerow(
                    [
                        *map(as_text, (scene.id, piece.id, piece.category)),
                        *(round(n, 3) + 0.0 for n in numbers),
                        as_text(credit),
                    ]
                )
        text.detach()
