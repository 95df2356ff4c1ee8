"""An empty room as a network sees it: walls and openings in the room's own frame."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float, Int

from scenekit.geometry import boxes as bx
from scenekit.geometry.boxes import WIDTH, YAW
from scenekit.geometry.walls import from_row, opening_boxes, outline, ray_hits, room_frame, wall_boxes
from scenekit.room import Room

WALL, DOOR, WINDOW = range(3)
MOST_WALLS = 32
RAYS = np.array([-0.45, -0.25, 0.0, 0.25, 0.45])
"""Where along a wall the room's depth is measured, as shares of its length from its middle."""


@dataclass(frozen=True)
class Shell:
    """The same for a plan that is turned, shifted or wound the other way. Walls come before openings."""

    frame: Float[np.ndarray, " 7"]
    """Where the room's frame lies in the plan's coordinates."""
    corners: Float[np.ndarray, "walls 2"]
    boxes: Float[np.ndarray, "fixtures 7"]
    kinds: Int[np.ndarray, " fixtures"]
    depths: Float[np.ndarray, "fixtures rays"]
    """How far the room extends in front of each."""
    turns: Float[np.ndarray, "fixtures 2"]
    """The outline's turn at each wall's left and right end; negative at a corner that juts into the room."""
    area: float
    height: float

    @classmethod
    def of(cls, room: Room, openings: bool = True, frame: np.ndarray | None = None) -> "Shell":
        """An outline of more than `MOST_WALLS` walls, such as a curve, is simplified."""
        corners = outline(room.floor, tolerance=0.02, most=MOST_WALLS)
        frame = room_frame(corners) if frame is None else frame
        walls = wall_boxes(corners, room.height)
        holes = opening_boxes(room, walls) if openings else walls[:0]
        kinds = [WALL] * len(walls) + [DOOR if o.kind == "door" else WINDOW for o in room.openings[: len(holes)]]
        boxes = bx.in_frame(frame, np.concatenate([walls, holes]))
        starts = np.stack(np.broadcast_arrays(RAYS * boxes[:, WIDTH, None], -0.001), axis=-1)
        depths, _ = ray_hits(
            boxes[: len(walls)], bx.points_from_frame(boxes[:, None], starts), bx.fronts(boxes)[:, None]
        )
        turn = bx.wrapped(from_row(walls[:, YAW], 1) - walls[:, YAW])
        turns = np.concatenate([np.column_stack([turn, from_row(turn, -1)]), np.zeros((len(holes), 2))])
        depths = np.where(np.isfinite(depths), depths, 0)
        local = bx.points_in_frame(frame, corners)
        return cls(frame, local, boxes, np.array(kinds), depths, turns, room.polygon.area, room.height)
