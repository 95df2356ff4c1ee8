"""What is wrong with a room, by refinement's rules, with nothing changed."""

from dataclasses import dataclass
from itertools import compress

import numpy as np
import shapely

from scenekit.refinement.space import TOUCHING, Space, faults, overlaps
from scenekit.refinement.walkways import Walkways
from scenekit.scene import Scene
from scenekit.traits import trait_table
from scenekit.vocabulary import traits_of


@dataclass(frozen=True)
class Check:
    """The ids of the pieces that have each fault."""

    outside: tuple[str, ...]
    """Through a wall or the ceiling, or in a keep-out zone."""
    colliding: tuple[str, ...]
    blocking_doors: tuple[str, ...]
    unreachable: tuple[str, ...]
    walkable: shapely.Geometry
    """The largest area in which the middle of a person can be."""

    @property
    def invalid(self) -> frozenset[str]:
        """The pieces that are outside, collide or block a door."""
        return frozenset((*self.outside, *self.colliding, *self.blocking_doors))


def check(scene: Scene) -> Check:
    """The faults that `refine` would mend."""
    space, boxes, known = Space.of(scene.room), scene.boxes, traits_of([scene])
    traits, ids = trait_table(known[piece.category] for piece in scene.objects), [piece.id for piece in scene.objects]
    at_doors = (overlaps(boxes[:, None], space.doors) > TOUCHING).any(axis=1)
    outside = Space.of(scene.room.model_copy(update={"openings": ()})).misplaced(boxes)
    ways = Walkways(space, boxes, traits)
    masks = outside, faults(space, boxes, traits)[1].any(axis=1), at_doors, ways.blocked()[0]
    outside_ids, colliding, blocking, unreachable = (tuple(compress(ids, np.ravel(mask))) for mask in masks)
    return Check(outside_ids, colliding, blocking, unreachable, ways.area())
