"""Drawing a piece's place again until core's guard accepts it."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from typing import TYPE_CHECKING

import numpy as np
import torch

from scenekit.geometry import boxes as bx
from scenekit.nn import Sampler
from scenekit.nn.placing.placement import Placed, Placement, Steps

if TYPE_CHECKING:
    from scenekit.refinement import Guard

Rounds = Sequence[tuple[int, float, bool]]
"""For each round of draws: how many, how bold, and whether the first draw's size is kept."""
Penalty = Callable[[np.ndarray, torch.Tensor], np.ndarray]
"""For some of the steps and their draws' boxes in the rooms' frames, a misfit to add to the guard's."""

TEMPERATURE = 0.6
"""For a piece's edges and pose. A regularised network is vaguer than its data, which shows as crooked chairs."""
_PLAIN = ("size",)
REDRAWS: Rounds = ((1, TEMPERATURE, False), (12, 0.8, True), (40, 1.3, False))
"""Were sizes free at once, small furniture would win every contest."""


def fitting(
    placement: Placement,
    steps: Steps,
    rooms: np.ndarray,
    rngs: Sequence[np.random.Generator],
    guard: "Guard | None",
    frames: np.ndarray,
    rounds: Rounds = REDRAWS,
    penalty: Penalty | None = None,
    sizes: torch.Tensor | None = None,
) -> Placed:
    """For each step, the first draw that fits, or else the one that fits least badly.

    `rooms` says which of `rngs`, of the guard's rooms, and of the rooms' `frames` each step belongs to. `sizes` are
    the sizes that the pieces must have, with NaN for any.
    """
    if guard is None and penalty is None:
        return placement(steps, Sampler([rngs[room] for room in rooms], 1, TEMPERATURE, plain=_PLAIN))
    category, device = steps.category.cpu().numpy(), steps.category.device
    misfit, trying = np.full(len(rooms), np.inf), np.arange(len(rooms))
    best: dict[str, torch.Tensor] = {}
    for draws, temperature, same_size in rounds:
        rows = torch.from_numpy(trying).to(device)
        fixed = best["boxes"][:, 3:6] if same_size else sizes
        given = None if fixed is None else {"size": fixed[rows].log()}
        drawn = placement(
            steps.rows(rows.repeat_interleave(draws)),
            Sampler([rngs[r] for r in rooms[trying]], draws, temperature, given, _PLAIN),
        )
        boxes = bx.from_frame(frames[rooms[trying], None], drawn.boxes.cpu().numpy().reshape(-1, draws, 7))
        misfits = guard.misfits(rooms[trying], category[trying], boxes) if guard else np.zeros(boxes.shape[:2])
        if penalty:
            misfits += penalty(trying, drawn.boxes.view(-1, draws, 7))
        better = misfits.min(axis=1) < misfit[trying]
        picks, keep = (
            torch.from_numpy(np.arange(len(trying)) * draws + misfits.argmin(axis=1)).to(device),
            torch.from_numpy(better).to(device),
        )
        for field in fields(Placed):
            values = getattr(drawn, field.name)[picks]
            best.setdefault(field.name, values)[rows[keep]] = values[keep]
        misfit[trying[better]] = misfits.min(axis=1)[better]
        if not len(trying := trying[misfit[trying] > 0]):
            break
    if guard:
        guard.add(rooms, category, bx.from_frame(frames[rooms], best["boxes"].cpu().numpy()))
    return Placed(**best)
