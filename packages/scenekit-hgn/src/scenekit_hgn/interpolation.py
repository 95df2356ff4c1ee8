"""Between two rooms in the latent: pieces are paired, and each pair's codes are blended."""

from collections.abc import Iterator

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from scenekit_hgn.batches import Forest
from scenekit_hgn.piece_codes import Lineage, PieceCoder

Pairs = list[tuple[int, int]]
"""Packed pieces of the first and of the second room. A piece with no partner is paired with itself."""


def blended(
    coder: PieceCoder, forest: Forest, latents: Tensor, rooms: Tensor, shares: np.ndarray
) -> Iterator[tuple[Pairs, Tensor, Tensor]]:
    """For each share of the way: the pairs that are there, and their categories and boxes.

    Pieces with no partner leave, the least important first, and arrive, the most important first.
    """
    lineage, category = Lineage.of(forest), forest.category[forest.present]
    codes = coder.encode(forest.boxes[forest.present], category, lineage)[0]
    parent, in_second = lineage.parent.tolist(), forest.room.tolist()
    pairs = _paired(codes.cpu().numpy(), category.tolist(), coder.roles, parent, in_second)
    order = (category / (category.max() + 1)).tolist()
    for share, latent, room in zip(shares.tolist(), latents, rooms, strict=True):
        here: Pairs = []
        row_of = {-1: -1}
        for a, b in pairs:
            lasts = (share if in_second[a] else 1 - share) > 0.3 + 0.3 * order[a]
            if (a != b or lasts) and parent[a] in row_of:
                row_of[a] = row_of[b] = len(here)
                here.append((a, b))
        if not here:
            yield here, category[:0], rooms[:0]
            continue
        first, second = torch.tensor(here, device=codes.device).T
        nearer = first if share < 0.5 else second
        parents = torch.tensor([row_of[parent[a]] for a, _ in here], device=codes.device)
        between = Lineage(parents, lineage.rides[nearer], room.expand(len(here), -1))
        mixed = codes[first].lerp(codes[second], share)
        yield here, *coder.decode(mixed, latent.expand(len(here), -1), between, category[nearer])[:2]


def _paired(codes: np.ndarray, category: list[int], roles: list[str], parent: list[int], in_second: list[int]) -> Pairs:
    """Pieces of one role under paired parents are matched by their codes. Parents come before their followers."""
    pairs: Pairs = []
    parents = [(-1, -1)]
    for above in parents:
        sides = [
            [i for i in range(len(parent)) if parent[i] == above[side] and in_second[i] == side] for side in (0, 1)
        ]
        for role in dict.fromkeys(roles[category[i]] for i in sides[0] + sides[1]):
            left, right = ([i for i in side if roles[category[i]] == role] for side in sides)
            rows, columns = linear_sum_assignment(np.linalg.norm(codes[left, None] - codes[right], axis=-1))
            found = [(left[row], right[column]) for row, column in zip(rows, columns, strict=True)]
            found += [(i, i) for i in left + right if not any(i in pair for pair in found)]
            pairs += found
            parents += found
    return pairs
