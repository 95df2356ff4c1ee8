"""The relationship discriminator and the auxiliary shape discriminator (section 4.6.1, tables 6 and 7)."""

import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn.functional import cross_entropy, one_hot, softplus

from scenekit.nn.graphs import BatchNorm


class Discriminator(nn.Module):
    """Its first output is the logit of being real; any others are logits of the class."""

    def __init__(self, inputs: int, hidden: int, classes: int = 0) -> None:
        super().__init__()
        layers = [(nn.Linear(size, hidden), BatchNorm(hidden), nn.LeakyReLU()) for size in (inputs, hidden)]
        self.net = nn.Sequential(*layers[0], *layers[1], nn.Linear(hidden, 1 + classes))

    def losses(self, real: Tensor, fake: Tensor, classes: tuple[Tensor, Tensor] | None = None) -> tuple[Tensor, Tensor]:
        """Its own loss, which reaches only its weights, and the generator's, which reaches only `fake`."""
        if not len(real) or not len(fake):
            return real.new_zeros(()), real.new_zeros(())
        on_real, on_fake = self.net(torch.cat([real, fake]).detach()).split([len(real), len(fake)])
        state = {name: value.detach().clone() for name, value in self.net.state_dict().items()}
        fooled = functional_call(self.net, state, torch.cat([real.detach(), fake]))[len(real) :]
        own = softplus(-on_real[:, 0]).mean() + softplus(on_fake[:, 0]).mean()
        generator = softplus(-fooled[:, 0]).mean()
        if classes:
            own = own + cross_entropy(on_real[:, 1:], classes[0])
            generator = generator + cross_entropy(fooled[:, 1:], classes[1])
        return own, generator


def triplet_inputs(links: Tensor, category: Tensor, values: Tensor, classes: int, predicates: int) -> Tensor:
    """Both classes and the predicate, one-hot, and both boxes."""
    ends = links[:, ::2]
    labels = [one_hot(category[ends], classes).flatten(1), one_hot(links[:, 1], predicates)]
    return torch.cat([*labels, values[ends].flatten(1)], dim=1)
