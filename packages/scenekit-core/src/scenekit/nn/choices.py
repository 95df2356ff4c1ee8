"""One decoder for training and sampling: it states each distribution, and a chooser supplies the value."""

from collections.abc import Container, Mapping, Sequence
from typing import Protocol

import numpy as np
import torch
from jaxtyping import Float, Int
from torch import Tensor
from torch.nn.functional import cross_entropy

from scenekit.nn.mixtures import Mixture


class Chooser(Protocol):
    def option(self, name: str, logits: Float[Tensor, "rows options"]) -> Int[Tensor, " rows"]: ...

    def value(self, name: str, mixture: Mixture) -> Float[Tensor, "rows values"]: ...


class Teacher:
    """Answers with the truth, and keeps each row's negative log-likelihood by name."""

    def __init__(self, truth: Mapping[str, Tensor]) -> None:
        self.truth = truth
        self.losses: dict[str, Tensor] = {}

    def option(self, name: str, logits: Tensor) -> Tensor:
        self.losses[name] = cross_entropy(logits, self.truth[name], reduction="none")
        return self.truth[name]

    def value(self, name: str, mixture: Mixture) -> Tensor:
        self.losses[name] = -mixture.log_prob(self.truth[name])
        return self.truth[name]


class Sampler:
    """Draws `repeats` rows for each generator, from that generator alone. At temperature 0 it takes the likeliest."""

    _BLOCK = 24

    def __init__(
        self,
        rngs: Sequence[np.random.Generator],
        repeats: int = 1,
        temperature: float = 1.0,
        given: Mapping[str, Tensor] | None = None,
        plain: Container[str] = (),
        quantiles: Mapping[str, Tensor] | None = None,
    ) -> None:
        """Values that are `given` by name replace the draws, unless NaN. The temperature skips those in `plain`.

        `quantiles`, by name, take the place of the uniform numbers behind an option.
        """
        self.plain, self.quantiles = plain, quantiles or {}
        self.rngs, self.repeats, self.temperature, self.given = rngs, repeats, temperature, given or {}
        self._noise = torch.zeros(0, 0)

    def _uniform(self, count: int, like: Tensor) -> Float[Tensor, "rows count"]:
        if self._noise.shape[1] < count:
            shape = (self.repeats, max(count, self._BLOCK))
            self._noise = torch.from_numpy(np.concatenate([rng.random(shape) for rng in self.rngs])).to(like)
        drawn, self._noise = self._noise[:, :count], self._noise[:, count:]
        return drawn

    def option(self, name: str, logits: Tensor) -> Tensor:
        if self.temperature == 0:
            return logits.argmax(dim=-1)
        # One number a row, however many options padding adds, so a room's draws do not depend on its batch.
        below = (logits / (1 if name in self.plain else self.temperature)).softmax(dim=-1).cumsum(dim=-1)
        uniform = self.quantiles[name][:, None] if name in self.quantiles else self._uniform(1, logits)
        return (below < uniform.clamp(1e-6, 1 - 1e-6) * below[:, -1:]).sum(dim=-1)

    def value(self, name: str, mixture: Mixture) -> Tensor:
        given = self.given[name].repeat_interleave(self.repeats, dim=0) if name in self.given else None
        component, means = self.option(name, mixture.logits), mixture.means[:, 0]
        quantiles = self._uniform(means.shape[1], means) if self.temperature else torch.full_like(means, 0.5)
        drawn = mixture.value(component, quantiles)
        return drawn if given is None else torch.where(given.isnan(), drawn, given)
