"""Many rooms at a glance, as boxes from above."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from scenekit.atomic import writing
from scenekit.export.model import category_color
from scenekit.geometry import boxes as bx
from scenekit.scene import Scene

ROOMS, _COLUMNS, _SIDE = 24, 6, 280


def write_sheet(scenes: Sequence[Scene], path: Path) -> None:
    """Doors are red and windows blue. A line runs from each piece's middle to its front."""
    sheet = Image.new("RGB", (_SIDE * min(len(scenes), _COLUMNS), _SIDE * -(-len(scenes) // _COLUMNS)), "white")
    for index, scene in enumerate(scenes):
        sheet.paste(_tile(scene), (_SIDE * (index % _COLUMNS), _SIDE * (index // _COLUMNS)))
    with writing(path) as file:
        sheet.save(file, "PNG")


def _tile(scene: Scene) -> Image.Image:
    tile, floor = Image.new("RGB", (_SIDE, _SIDE), "white"), np.array(scene.room.floor)
    draw, middle, span = (
        ImageDraw.Draw(tile, "RGBA"),
        (floor.min(axis=0) + floor.max(axis=0)) / 2,
        np.ptp(floor, axis=0),
    )

    def placed(points: object) -> list[float]:
        return (
            ((np.array(points) - middle) * (1, -1) * (_SIDE - 44) / span.max() + (_SIDE / 2, _SIDE / 2 + 6))
            .ravel()
            .tolist()
        )

    draw.polygon(placed(floor), "#f4f2ec", "black")
    for opening in scene.room.openings:
        draw.line(placed([opening.start, opening.end]), "#d22" if opening.kind == "door" else "#28d", 5)
    for piece, box in sorted(zip(scene.objects, scene.boxes, strict=True), key=lambda each: each[0].center[2]):
        low = bx.bottoms(box) < 1.2
        draw.polygon(
            placed(bx.corners(box)),
            (*(int(255 * v) for v in category_color(piece.category)), 220 if low else 60),
            "#444",
        )
        if low:
            draw.line(placed([box[:2], 2 * box[:2] - bx.backs(box)]), "black")
            draw.text(tuple(placed(box[:2])), piece.category[:9], "black", anchor="mb", font_size=9)  # type: ignore[arg-type]
    draw.text((8, 4), f"{scene.room.type or 'room'}, {span[0]:.1f} x {span[1]:.1f} m", "black")
    return tile
