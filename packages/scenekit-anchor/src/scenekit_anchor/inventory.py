"""What goes in a room: a count for each category in turn, given the floor and what must be there anyway."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from scenekit.nn import Sampler
from scenekit.nn.placing import NEVER

MOST = 12
"""The most pieces of a category that are added by choice."""
_TILT = 3.0

Counts = Float[Tensor, "*rooms classes"]


def count_features(counts: Counts) -> Float[Tensor, "*rooms features"]:
    return torch.cat([counts.clamp(max=1), counts.log1p(), counts % 2], dim=-1)


@dataclass(frozen=True)
class Limits:
    least: Int[np.ndarray, "rooms classes"]
    closed: Bool[np.ndarray, "rooms classes"]
    """No more of these."""
    essential: Bool[np.ndarray, "rooms classes"]
    """Of a role that the room's type is for."""
    fullness: Float[np.ndarray, " rooms"]


class Inventory(nn.Module):
    def __init__(self, classes: int, width: int, dropout: float) -> None:
        super().__init__()
        self.floor, self.least = nn.Linear(width, 2 * width), nn.Linear(3 * classes, 2 * width, bias=False)
        self.earlier = nn.Parameter(0.1 * torch.randn(classes, 3, 2 * width))
        self.own, self.own_least = nn.Embedding(classes, 2 * width), nn.Embedding(MOST + 1, 2 * width)
        self.net = nn.Sequential(
            nn.LayerNorm(2 * width), nn.SiLU(), nn.Dropout(dropout), nn.Linear(2 * width, width), nn.SiLU()
        )
        self.output, self.shared = nn.Parameter(torch.zeros(classes, width, MOST + 1)), nn.Linear(width, 1)
        self.bias = nn.Parameter(torch.zeros(classes, MOST + 1))
        for embedding in (self.own, self.own_least):
            nn.init.normal_(embedding.weight, std=0.3)

    def _start(self, floor: Tensor, least: Counts) -> Float[Tensor, "classes rooms hidden"]:
        own = self.own.weight[:, None] + self.own_least(least.T.long().clamp(max=MOST))
        return own + self.floor(floor) + self.least(count_features(least))

    def _told(self, counts: Float[Tensor, "some rooms"], which: slice) -> Tensor:
        return count_features(counts[..., None]) @ self.earlier[which]

    def _logits(self, state: Tensor, least: Float[Tensor, "some rooms"], which: slice) -> Tensor:
        hidden, counts = self.net(state), torch.arange(MOST + 1, device=state.device)
        least = least.clamp(max=MOST)[..., None]
        logits = (
            hidden @ self.output[which]
            + 4 * self.bias[which, None]
            - 1.5 * counts.log1p()
            + 2 * self.shared(hidden) * (counts == least)
        )
        return logits.masked_fill(counts < least, NEVER)

    def loss(self, floor: Tensor, counts: Counts) -> Tensor:
        """Summed over the rooms. Half are told of some of their pieces, from a few to all."""
        counts, every = counts.clamp(max=MOST), slice(None)
        share = (3.4 * torch.rand_like(counts[:, :1]) - 2.2).clamp(0, 1).sqrt()
        whole_kinds = counts * (torch.rand_like(counts) < share)
        least = torch.where(torch.rand_like(share) < 0.5, whole_kinds, torch.binomial(counts, share.expand_as(counts)))
        told = self._told(counts.T, every)
        logits = self._logits(self._start(floor, least) + told.cumsum(0) - told, least.T, every)
        return cross_entropy(logits.flatten(0, 1), counts.T.flatten().long(), reduction="sum")

    def sample(
        self, floor: Tensor, limits: Limits, roles: Sequence[str | None], rngs: Sequence[np.random.Generator]
    ) -> np.ndarray:
        """Fullness tilts each count. A role that is essential is filled by its last open category at the latest."""
        least, closed = floor.new_tensor(limits.least), torch.from_numpy(limits.closed).to(floor.device)
        starts, heard, choose = self._start(floor, least), floor.new_zeros(()), Sampler(rngs)
        counts, options = limits.least.copy(), torch.arange(MOST + 1, device=floor.device)
        for index, role in enumerate(roles):
            which, kin = slice(index, index + 1), np.array([role is not None and each == role for each in roles])
            logits, more = (
                self._logits(starts[which] + heard, least.T[which], which)[0],
                options - least[:, which].clamp(max=MOST),
            )
            tilt = floor.new_tensor(_TILT * (limits.fullness - 0.5) * ~limits.essential[:, index])
            logits = logits + tilt[:, None] * more.clamp(0, 2).sqrt()
            if (owed := limits.essential[:, index] & ~counts[:, kin].any(axis=1)).any():
                # Ask the later categories of the role too, so that none gets the leftovers by being last.
                chance = floor.new_ones(len(floor))
                for later in np.flatnonzero(kin)[np.flatnonzero(kin) > index].tolist():
                    there = slice(later, later + 1)
                    none = self._logits(starts[there] + heard, least.T[there], there)[0].softmax(1)[:, 0]
                    chance = chance * torch.where(closed[:, later], 1, none)
                logits[:, 0] += floor.new_tensor(owed) * (1 - chance).clamp(min=1e-30).log()
            drawn = choose.option("count", logits.masked_fill(closed[:, which] & (more > 0), NEVER))
            counts[:, index] = np.maximum(drawn.cpu().numpy(), limits.least[:, index])
            heard = heard + self._told(drawn[None].to(floor), which)
        return counts
