"""Beyond the paper: the relations' own rules as a loss, and a critic that learns them."""

import numpy as np
import torch
from jaxtyping import Float, Int
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from scenekit.nn import PAIR_FEATURES, pair_features
from scenekit.nn.frames import half_extents
from scenekit.relations import DIRECTIONS, INDEX, NAMES, RULES, slack
from scenekit_graph3d.vae import comparisons

_LOOSE = (INDEX["close_by"], INDEX["standing_on"], INDEX["above"], INDEX["symmetrical_to"], INDEX["facing"])


def shortfall(links: Int[Tensor, "links 3"], boxes: Float[Tensor, "pieces 7"]) -> Tensor:
    """The summed distance of the relations from holding clearly. Those that people use loosely count less."""
    total = boxes.new_zeros(())
    for index in links[links[:, 1] < len(NAMES), 1].unique().tolist():
        a, b = (boxes.index_select(0, end) for end in links[links[:, 1] == index].T[::2])
        margin = RULES[NAMES[index]].clear
        missing = (1.5 * margin - slack(NAMES[index], a, b, torch)).relu()
        if index < len(DIRECTIONS):
            # Side by side, not one within the other.
            spans = [torch.stack([*half_extents(e[:, 3], e[:, 4], e[:, 6]), e[:, 5] / 2], 1).detach() for e in (a, b)]
            missing = missing + (torch.maximum(*spans) + 0.1 - (a - b)[:, :3].abs()).amin(1).relu()
        total = total + missing.sum() * (0.1 if index in _LOOSE else 0.25 / max(margin, 0.1))
    return total


class Critic(nn.Module):
    """For two boxes, the logit that each relation holds."""

    def __init__(self, width: int) -> None:
        super().__init__()
        inputs = 2 * PAIR_FEATURES + comparisons(torch.ones(7), torch.ones(7)).numel()
        self.net = nn.Sequential(
            nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, len(NAMES))
        )

    def forward(self, a: Float[Tensor, "*pairs 7"], b: Float[Tensor, "*pairs 7"]) -> Float[Tensor, "*pairs rules"]:
        return 4 * self.net(torch.cat([pair_features(a, b), pair_features(b, a), comparisons(a, b)], dim=-1))

    def loss(self, links: Int[Tensor, "links 3"], boxes: Float[Tensor, "pieces 7"]) -> Tensor:
        """On related pairs, with the subject shifted, turned and resized by anything from nothing to a lot."""
        a, b = boxes[links[:, 0]], boxes[links[:, 2]]
        noise = torch.randn_like(a) * torch.rand_like(a[:, :1]) * (torch.rand_like(a) < 0.5)
        size = a[:, 3:6] * (0.15 * noise[:, 3:6]).exp()
        a = torch.cat(
            [
                a[:, :3] + noise[:, :3] * a.new_tensor([0.7, 0.7, 0.1]),
                size,
                a[:, 6:] + noise[:, 6:].round() * np.pi / 2,
            ],
            1,
        )
        truth = np.stack([slack(name, a.cpu().numpy(), b.cpu().numpy()) > 0 for name in NAMES], axis=1)
        return binary_cross_entropy_with_logits(self(a, b), a.new_tensor(truth), reduction="sum") / max(len(a), 1)
