"""Rooms for furniture that came with none."""

from collections.abc import Iterable

import numpy as np

from scenekit.geometry import boxes as bx
from scenekit.geometry.boxes import Boxes
from scenekit.room import MAX_HEIGHT, Room
from scenekit.traits import TraitTable
from scenekit.vocabulary import Vocabulary

_MARGIN = 0.8
"""Floor that is left between the furniture and a wall that nothing has its back to."""
_FILLED = 0.62
"""The share of a floor that its furniture covers, with a quarter of a metre round each piece."""
_SIDES = np.array([(-1, 0), (0, -1), (1, 0), (0, 1)])


def rectangle(low: np.ndarray, high: np.ndarray) -> tuple[tuple[float, float], ...]:
    (x0, y0), (x1, y1) = (np.round([low, high], 4) + 0.0).tolist()
    return (x0, y0), (x1, y0), (x1, y1), (x0, y1)


def likely_room(
    room: Room, categories: Iterable[str], vocabulary: Vocabulary, rng: np.random.Generator, attempt: int
) -> Room:
    """`room` with a floor of the size that such furniture usually has, and larger with each attempt."""
    kinds = [vocabulary.categories[name] for name in categories]
    standing = [kind.size for kind in kinds if not (kind.traits.hangs or kind.traits.stands_on)]
    area = sum((width + 0.5) * (depth + 0.5) for width, depth, _ in standing) / _FILLED * 1.12**attempt
    aspect = np.exp(rng.uniform(-0.2, 0.2))
    sides = np.clip(np.sqrt(area) * np.array([aspect, 1 / aspect]), 2.6 + 0.1 * attempt, 90).round(1)
    return room.model_copy(update={"floor": rectangle(np.zeros(2), sides)})


def room_round(room: Room, boxes: Boxes, traits: TraitTable) -> Room:
    """`room` with its rectangle drawn in, or out, until it just holds the boxes and the way round them."""
    reach = (bx.corners(boxes) @ _SIDES.T).max(axis=1)
    furthest, had = reach.max(axis=0), (np.array(room.floor) @ _SIDES.T).max(axis=0)
    # What only pokes through a wall is for refinement to push back: others have their backs on that wall.
    furthest = np.where(furthest < had + 0.4, np.minimum(furthest, had), furthest)
    backs = (bx.fronts(boxes) @ _SIDES.T < -0.9) & traits["backs_wall"][:, None] & (reach > furthest - 0.15)
    sides = furthest + np.where(backs.any(axis=0), 0, np.clip(had - furthest, 0, _MARGIN))
    return _within(room, -sides[:2], sides[2:], boxes)


def bounding_room(boxes: Boxes, room: Room | None = None) -> Room:
    """A room with no walls, whose floor only bounds the boxes."""
    corners = bx.corners(boxes).reshape(-1, 2)
    room = room or Room(floor=rectangle(np.zeros(2), np.ones(2)), walls=False)
    return _within(room, corners.min(axis=0), corners.max(axis=0), boxes)


def _within(room: Room, low: np.ndarray, high: np.ndarray, boxes: Boxes) -> Room:
    spare = np.maximum(1.5 - (high - low), 0) / 2
    height = round(float(np.clip(bx.tops(boxes).max(), room.height, MAX_HEIGHT)), 4) if not room.walls else room.height
    return room.model_copy(update={"floor": rectangle(low - spare, high + spare), "height": height})
