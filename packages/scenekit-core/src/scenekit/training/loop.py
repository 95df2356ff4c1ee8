"""The training loop: a budget, averaged weights, validation, and checkpoints that survive a kill."""

import math
import time
from collections import defaultdict
from collections.abc import Callable
from copy import deepcopy
from pathlib import Path

import torch
from torch import Tensor

from scenekit.errors import SceneKitError
from scenekit.runs import CHECKPOINT, RECORD, WEIGHTS, Run, damaged
from scenekit.training.checkpoints import read_tensors, write_tensors, write_weights
from scenekit.training.data import Batches
from scenekit.training.gradients import Gradients, seed_torch
from scenekit.training.network import Network, Settings
from scenekit.training.stopping import stop_requests
from scenekit.training.team import Team

VALIDATIONS = 30
CHECKPOINT_SECONDS = 20

Watcher = Callable[[Run, float, dict[str, float] | None], None]
"""Called after each step with the run so far, the step's loss, and the validation losses if it was validated."""


def learning_rate(settings: Settings, step: int, spent: float) -> float:
    if settings.schedule == "stepped":
        return settings.learning_rate * 0.9 ** (step // settings.decay_steps)
    return settings.learning_rate * min(1, (step + 1) / 30) * (0.02 + 0.49 * (1 + math.cos(math.pi * spent)))


class Trainer:
    """Trains `network` in `folder`, from that folder's checkpoint if it has one."""

    def __init__(self, network: Network, run: Run, folder: Path, team: Team) -> None:
        self.network, self.run, self.folder, self.team = network.train(), run, folder, team
        self.average = deepcopy(network).eval().requires_grad_(False)
        self.weights: list[Tensor] = list(network.parameters())
        self.averages: list[Tensor] = list(self.average.parameters())
        paces = defaultdict(list)
        for name, weight in network.named_parameters():
            share, decay = network.pace(name)
            paces[share, decay * (weight.ndim > 1)].append(weight)
        groups = [{"params": each, "share": share, "weight_decay": decay} for (share, decay), each in paces.items()]
        self.optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)
        if (folder / CHECKPOINT).exists():
            self._restore()
        team.require_same(self.run.progress.steps, f"to resume, every machine must see the same {folder}")
        self.gradients = Gradients(network, team, run.seed)

    def train(self, training: Batches, validation: Batches, watch: Watcher, started: float) -> Run:
        """Go on until the budget is spent. `started` is when this sitting's share of the time began."""
        budget, earlier = self.run.budget, self.run.progress.seconds
        spent = budget.spent(self.run.progress.steps, earlier)
        saved, validated = time.monotonic(), self.run.progress.steps
        # A short run is validated less often, so that nearly all of its time goes into training.
        pause = 6 * len(validation.scenes) / training.size
        owed = self.team.greatest([self.run.progress.best_step is None])[0]
        with stop_requests() as asked:
            while spent < 1 or owed:
                loss, owed = self._step(training, min(spent, 1)), False
                seconds, stops = self.team.greatest([earlier + time.monotonic() - started, asked.is_set()])
                self._note(steps=self.run.progress.steps + 1, seconds=round(seconds, 3))
                before, spent = spent, budget.spent(self.run.progress.steps, self.run.progress.seconds)
                losses = None
                at_mark = int(spent * VALIDATIONS) > int(before * VALIDATIONS)
                due = spent >= 1 or (at_mark and self.run.progress.steps - validated >= pause)
                if self.team.leads and (due or stops or time.monotonic() - saved > CHECKPOINT_SECONDS):
                    # In a long run the first validation is far off; until then, keep weights that can already be used.
                    if due or self.run.progress.best_step is None:
                        losses, validated = self._validate(validation), self.run.progress.steps
                    self._save()
                    saved = time.monotonic()
                watch(self.run, loss, losses)
                if stops:
                    self.team.greatest([0])
                    raise KeyboardInterrupt(
                        f"{self.folder} is saved at step {self.run.progress.steps}; --resume goes on"
                    )
        # Nobody returns before the leader has written.
        self.team.greatest([0])
        return self.run

    def _note(self, **progress: float | None) -> None:
        self.run = self.run.model_copy(update={"progress": self.run.progress.model_copy(update=progress)})

    def _step(self, training: Batches, spent: float) -> float:
        step, settings = self.run.progress.steps, self.network.config
        for group in self.optimizer.param_groups:
            group["lr"] = group["share"] * learning_rate(settings, step, spent)
        self.optimizer.zero_grad()
        loss = self.gradients.add(training, step, spent)
        if not (math.isfinite(loss) and torch.nn.utils.clip_grad_norm_(self.weights, 100.0, foreach=True).isfinite()):
            raise SceneKitError(
                f"the loss stopped being a number at step {step + 1}; {self.folder} keeps the last good checkpoint. "
                "Train again with a lower learning_rate"
            )
        self.optimizer.step()
        with torch.no_grad():
            torch._foreach_lerp_(self.averages, self.weights, 1 - min(settings.averaging, step / (step + 8)))
            for average, buffer in zip(self.average.buffers(), self.network.buffers(), strict=True):
                average.copy_(buffer)
        return loss

    @torch.no_grad()
    def _validate(self, validation: Batches) -> dict[str, float]:
        seed_torch(self.network.device, 0)
        losses: dict[str, float] = defaultdict(float)
        for examples in validation.all():
            for name, loss in self.average.loss(examples, 1.0).items():
                losses[name] += loss.item() * len(examples) / len(validation.scenes)
        score, best = self.average.score(losses), self.run.progress.best_score
        if not math.isfinite(score):
            raise SceneKitError(f"the validation loss is not a number; {self.folder} keeps the last good checkpoint")
        if best is None or score < best:
            write_weights(self.folder, self.average)
            self._note(best_step=self.run.progress.steps, best_score=score)
        return dict(losses)

    def _save(self) -> None:
        """The checkpoint alone decides where training resumes, so a kill between these two writes loses nothing."""
        tensors = {f"network/{name}": tensor for name, tensor in self.network.state_dict().items()}
        tensors |= {f"average/{name}": tensor for name, tensor in self.average.state_dict().items()}
        for index, state in self.optimizer.state_dict()["state"].items():
            tensors |= {f"optimizer/{index}/{name}": tensor for name, tensor in state.items()}
        write_tensors(self.folder / CHECKPOINT, tensors, self.run.progress)
        self.run.write(self.folder)

    def _restore(self) -> None:
        tensors, _, progress = read_tensors(self.folder / CHECKPOINT)

        def under(prefix: str) -> dict[str, Tensor]:
            return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}

        state: dict[int, dict[str, Tensor]] = {}
        for name, tensor in under("optimizer/").items():
            index, _, key = name.partition("/")
            state.setdefault(int(index), {})[key] = tensor
        try:
            self.network.load_state_dict(under("network/"))
            self.average.load_state_dict(under("average/"))
        except RuntimeError:
            raise damaged(self.folder, f"{CHECKPOINT} does not fit the network that {RECORD} describes") from None
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": state})
        self._note(**progress.model_dump())
        if not (self.folder / WEIGHTS).exists():
            self._note(best_step=None, best_score=None)
