"""One step's gradient, from a batch that may be split into parts and shared among processes."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from scenekit.errors import SceneKitError
from scenekit.layout import seeded
from scenekit.training.data import Batches
from scenekit.training.network import Network
from scenekit.training.team import Team

_STEP = 3


def seed_torch(device: torch.device, seed: int) -> None:
    (torch.manual_seed if device.type == "cuda" else torch.default_generator.manual_seed)(seed)


class _Loss(nn.Module):
    """DDP watches `forward` alone."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, examples: Sequence[Any], spent: float) -> Tensor:
        return torch.stack(list(self.network.loss(examples, spent).values())).sum()


class Gradients:
    """A part's examples and noise depend on the seed, the step and its number, and not on who works it out."""

    def __init__(self, network: Network, team: Team, seed: int) -> None:
        self.team, self.seed = team, seed
        self.parts = team.size * -(-network.config.splits // team.size)
        self.loss: nn.Module = _Loss(network)
        if team.size > 1:
            self.loss = DistributedDataParallel(self.loss, find_unused_parameters=True)

    def add(self, batches: Batches, step: int, spent: float) -> float:
        """Add the whole batch's gradient to the weights', and return the loss on this process's share."""
        if batches.size < self.parts:
            raise SceneKitError(f"a batch of {batches.size} cannot be split {self.parts} ways; raise batch_size")
        own, total = range(self.team.rank, self.parts, self.team.size), 0.0
        for part in own:
            path = (_STEP, step, part) if self.parts > 1 else (_STEP, step)
            seed_torch(self.team.device, int(seeded(self.seed, *path).integers(2**62)))
            examples = batches.at(step, slice(part, None, self.parts))
            waits = isinstance(self.loss, DistributedDataParallel) and part != own[-1]
            with self.loss.no_sync() if waits else nullcontext():  # type: ignore[operator]
                # DDP takes the mean over processes.
                loss = self.loss(examples, spent) * (len(examples) * self.team.size / batches.size)
                loss.backward()
            total += loss.item()
        return total
