"""The processes that train one network together under `torchrun`. A process by itself is a team of one."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module

import torch
from torch import distributed

from scenekit.errors import SceneKitError


@dataclass(frozen=True)
class Team:
    device: torch.device
    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        """The leader alone validates, reports and writes."""
        return self.rank == 0

    def greatest(self, values: Sequence[float]) -> list[float]:
        """Each value's maximum over the team. It waits for all members."""
        if self.size == 1:
            return list(values)
        shared = torch.tensor(values, dtype=torch.float64, device=self.device)
        distributed.all_reduce(shared, distributed.ReduceOp.MAX)
        return shared.tolist()

    def require_same(self, value: int, message: str) -> None:
        most, negated_least = self.greatest([value, -value])
        if most != -negated_least:
            raise SceneKitError(message)


@contextmanager
def joined(device: torch.device) -> Iterator[Team]:
    """The team that `torchrun` describes in the environment, or the one that the caller has already set up."""
    starts = (
        "MASTER_ADDR" in os.environ and int(os.environ.get("WORLD_SIZE", 1)) > 1 and not distributed.is_initialized()
    )
    if starts:
        if device.type == "cuda":
            torch.cuda.set_device(device)
        # DDP imports this module, whose default arguments would hold the group. Its threads would then outlive it,
        # and can abort the process as Python exits.
        import_module("torch.distributed.nn")
        distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        is_team = distributed.is_available() and distributed.is_initialized()
        yield Team(device, distributed.get_rank(), distributed.get_world_size()) if is_team else Team(device)
    finally:
        if starts:
            distributed.destroy_process_group()
