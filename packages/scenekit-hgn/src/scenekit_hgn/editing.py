"""Editing a room by optimising its latent (SceneHGN, section 6.3)."""

from collections.abc import Callable, Mapping

import numpy as np
import torch
from torch import Tensor

from scenekit.geometry import boxes as bx
from scenekit.structure.edges import TRANSLATION
from scenekit_hgn.batches import Forest
from scenekit_hgn.piece_codes import Lineage, PieceCoder
from scenekit_hgn.slots import SlotDecoder
from scenekit_hgn.trees import Tree

_STILL = 0.004
"""A decoded change that is smaller than this is the optimiser's noise."""


def optimised(start: Tensor, objective: Callable[[Tensor], Tensor], nearness: float, steps: int = 60) -> Tensor:
    """The latent near `start` that minimises `objective`. The paper uses Adam; L-BFGS gets there in far fewer steps."""
    change = torch.zeros_like(start, requires_grad=True)
    optimizer = torch.optim.LBFGS(
        [change], max_iter=steps, history_size=20, tolerance_change=1e-9, line_search_fn="strong_wolfe"
    )

    def closure() -> Tensor:
        optimizer.zero_grad()
        loss = objective(start + change) + nearness * change.square().sum()
        loss.backward()
        return loss

    optimizer.step(closure)
    return start + change.detach()


def _pose(boxes: Tensor, headings: Tensor | None = None) -> Tensor:
    headings = torch.cat([boxes[:, 6:].cos(), boxes[:, 6:].sin()], dim=1) if headings is None else headings
    return torch.cat([boxes[:, :6], headings], dim=1)


def edited_boxes(
    decoder: PieceCoder | SlotDecoder,
    tree: Tree,
    forest: Forest,
    latent: Tensor,
    floor: Tensor,
    targets: Mapping[str, np.ndarray],
) -> np.ndarray:
    """Every piece's box, in the scene's order, once the pieces in `targets` have the boxes given there.

    The objective is the edited boxes' error, the symmetry edges' (equal pieces stay equal), and nearness to the
    original latent. What the decoder then changes is added to the original, so that its own errors do not show.
    """
    boxes, category, lineage = forest.boxes[0], forest.category[0], Lineage.of(forest)
    ids, frame = [piece.id for piece in tree.pieces], tree.shell.frame
    goal, aimed = boxes.clone(), torch.zeros_like(category, dtype=torch.bool)
    for row, piece in enumerate(tree.pieces):
        if piece.id in targets:
            goal[row] = torch.from_numpy(bx.in_frame(frame, targets[piece.id]))
        aimed[row] = piece.id in targets or piece.locked
    first, second = forest.edges[0, ..., TRANSLATION:].any(dim=-1).nonzero(as_tuple=True)

    if isinstance(decoder, PieceCoder):
        coder, start, nearness = decoder, decoder.encode(boxes, category, lineage)[0], 1e-4

        def decoded(codes: Tensor) -> Tensor:
            return _pose(*coder.decode(codes, latent[forest.room], lineage, category)[1:])

        start = optimised(start, lambda codes: (decoded(codes) - _pose(boxes)).square().sum(), 1e-6, steps=30)
    else:
        slots, start, nearness = decoder, latent, 1e-3

        def decoded(codes: Tensor) -> Tensor:
            return _pose(slots.boxes_along(forest, codes, floor))

    offset = _pose(boxes) - decoded(start)
    related = aimed.clone()
    for _ in range(lineage.depth()):
        related |= (lineage.parent >= 0) & related[lineage.parent]
    bottoms, grounded = boxes[:, 2] - boxes[:, 5] / 2, ~lineage.rides & ~aimed
    resized = torch.zeros_like(aimed).index_put((first[aimed[second]],), aimed.new_ones(()))

    def objective(codes: Tensor) -> Tensor:
        pose = decoded(codes) + offset
        loss = (pose - _pose(goal))[aimed].square().sum() + (
            pose[first, 3:6] - pose[second, 3:6] - boxes[first, 3:6] + boxes[second, 3:6]
        ).square().sum()
        loss = loss + (pose[:, 2] - pose[:, 5] / 2 - bottoms)[grounded].square().sum()
        loss = loss + (pose - _pose(boxes))[~aimed & ~resized, 3:6].square().sum()
        return loss + 0.1 * (pose - _pose(boxes))[~related & ~resized].square().sum()

    pose = (decoded(optimised(start, objective, nearness, steps=120)) + offset).double().cpu().numpy()
    result = bx.from_frame(frame, np.column_stack([pose[:, :6], np.arctan2(pose[:, 7], pose[:, 6])]))
    original = tree.scene.boxes
    for index, piece in enumerate(tree.scene.objects):
        if piece.id in targets:
            original[index] = targets[piece.id]
        elif piece.id in ids and not piece.locked:
            change = result[ids.index(piece.id)] - original[index]
            change[bx.YAW] = bx.wrapped(change[bx.YAW])
            original[index] += change * (np.abs(change) > _STILL)
    return original
