"""The top-down image that all four networks read."""

from dataclasses import dataclass

import torch
from jaxtyping import Bool, Float
from torch import Tensor
from torch.nn.functional import one_hot

from scenekit.nn.raster import Views, coverage, floor_mask
from scenekit.training.room_batches import Rooms

SIDE = 6.05
GENERAL = 8
"""Channels before those of the classes: floor, walls, doors, windows, objects, height, and yaw's cosine and sine."""


@dataclass(frozen=True)
class Partial:
    """Some rooms of a batch, with the pieces that stand so far."""

    rooms: Rooms
    rows: Tensor
    standing: Bool[Tensor, "rows slots"]

    def only(self, index: Tensor) -> "Partial":
        return Partial(self.rooms, self.rows[index], self.standing[index])

    def whole(self) -> Views:
        """Each room's view: the paper's square, or a larger one where the floor needs it."""
        side = self.rooms.floors.extent[self.rows, :2].amax(1).add(0.2).clamp(min=SIDE)
        return torch.nn.functional.pad(side[:, None], (3, 0))

    def counts(self, classes: int) -> Float[Tensor, "rows classes"]:
        return (one_hot(self.rooms.category[self.rows], classes) * self.standing[..., None]).sum(1).float()

    def image(self, views: Views, pixels: int, inks: Float[Tensor, "classes channels"]) -> Tensor:
        """Each class is drawn in its row of `inks`."""
        floors, rows, slots = self.rooms.floors, self.rows, max(int(self.standing.sum(1).max()), 1)
        fixtures, boxes = floors.boxes[rows], self.rooms.boxes[rows, :slots]
        kinds = one_hot(floors.kinds[rows], 3) * floors.present[rows, :, None]
        shell = kinds.float().mT @ coverage(views, fixtures, pixels).flatten(2)
        yaw, top = boxes[..., 6:] - views[:, None, 2:3], boxes[..., 2:3] + boxes[..., 5:6] / 2
        low = (top - boxes[..., 5:6] < 1.2).float()
        ink = torch.cat(
            [low, low * top / 2, low * yaw.cos(), low * yaw.sin(), inks[self.rooms.category[rows, :slots]]], -1
        )
        pieces = (ink * self.standing[:, :slots, None]).mT @ coverage(views, boxes, pixels).flatten(2)
        floor = floor_mask(views, fixtures, floors.is_wall[rows], pixels).flatten(1)[:, None]
        return torch.cat([floor, shell, pieces], dim=1).unflatten(2, (pixels, pixels))


def around(centre: Tensor, yaw: Tensor, side: float) -> Views:
    return torch.cat([centre, yaw[:, None], torch.full_like(centre[:, :1], side)], dim=1)


def cell_of(views: Views, centres: Float[Tensor, "rows pieces 2"], cells: int) -> Tensor:
    """Each centre's cell in its room's whole view, counted row by row."""
    column, row = ((centres / views[:, None, 3:] + 0.5) * cells).long().clamp(0, cells - 1).unbind(-1)
    return row * cells + column
