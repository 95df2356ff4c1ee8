"""The self-supervised edits that teach manipulation (section 4.6.1)."""

from dataclasses import dataclass, replace

import torch
from jaxtyping import Bool
from torch import Tensor

from scenekit.nn import pooled
from scenekit.nn.graphs import Graphs

UNCHANGED, ADDITION, CHANGE, DREAM = range(4)
"""What is done to a graph. In a dream, every latent comes from the prior, and only the rules judge the result."""
_CHANGED_TO = 8
"""A relation is changed to one of direction or of size, which are the first so many."""


@dataclass(frozen=True)
class Edited:
    before: Graphs
    after: Graphs
    kind: Tensor
    """For each piece, what was done to its graph."""
    changed: Bool[Tensor, " pieces"]


def _one_in_each(group: Tensor, allowed: Tensor, groups: int) -> Tensor:
    luck = torch.rand(len(group), device=group.device) + 1 - 2.0 * ~allowed
    return allowed & (luck == pooled(luck[:, None], group, groups, "max")[group, 0])


def edited(
    graphs: Graphs, odds: tuple[float, ...], free: Bool[Tensor, " pieces"], late: Bool[Tensor, " pieces"]
) -> Edited:
    """One edit for each graph, of a kind drawn by `odds`, among the `free` pieces. `late` pieces are always added."""
    room, links = graphs.room, graphs.links
    has_late = pooled(late[:, None].float(), room, graphs.rooms, "max")[room, 0] > 0
    kind = torch.multinomial(torch.tensor(odds, device=room.device), graphs.rooms, replacement=True)[room]
    kind = kind.masked_fill(has_late, ADDITION)
    added = late | _one_in_each(room, free & (kind == ADDITION) & ~has_late, graphs.rooms)
    ends = links[:, ::2]
    chosen = _one_in_each(room[ends[:, 0]], free[ends].all(1) & (kind[ends[:, 0]] == CHANGE), graphs.rooms)
    new = links.clone()
    new[chosen, 1] = torch.randint_like(new[chosen, 1], _CHANGED_TO)
    changed = added.index_fill(0, ends[chosen].flatten(), True)
    return Edited(graphs.only(~added), replace(graphs, links=new), kind, changed)
