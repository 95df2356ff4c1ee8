"""The sequential decoder's layers, which training and sampling share."""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad, softplus

from scenekit.nn import mlp
from scenekit.nn.placing import Placer
from scenekit.vocabulary import Vocabulary
from scenekit_hgn.config import Config

_MOST_COUNTED = 12


class SequentialDecoder(Placer):
    """Chooses each piece's category and rough pose, region by region; the placer then places it."""

    def __init__(self, config: Config, vocabulary: Vocabulary) -> None:
        super().__init__(config, vocabulary)
        width, dropout, self.config = config.width, config.dropout, config
        self.room = mlp(config.latent + width, 2 * width, width, dropout)
        self.room_counts = mlp(config.latent + width, 2 * width, 2 * self.classes)
        self.region = mlp(2 * width, width, width, dropout)
        self.region_counts = nn.Linear(width, self.classes)
        self.state = mlp(4 * width + 4 * self.classes + 4, 2 * width, width, dropout)
        self.category_head = mlp(width, width, self.classes + 1, dropout, norm=True)
        self.count_gain = nn.Parameter(torch.ones(3, 2))
        self.count_bias = nn.Parameter(torch.zeros(2 * self.classes * _MOST_COUNTED))
        self.missing = mlp(2 * width + 3 * self.classes, width, width, dropout)
        self.missing_head = mlp(width, width, self.classes + 1, dropout, norm=True)
        self.chosen = nn.Embedding(self.classes, width)
        self.chosen_latent = mlp(config.latent + 2 * width, 2 * width, width, dropout)
        self.rough_head = mlp(width, width, 4, norm=True)
        nn.init.normal_(self.chosen.weight, std=0.5)

    def expand_room(self, latent: Tensor, floor: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The room's feature, and how many of each category it expects in all and as keys."""
        inputs = torch.cat([latent, floor], dim=1)
        in_all, as_keys = softplus(self.room_counts(inputs) - 1).chunk(2, dim=1)
        return floor + self.room(inputs), in_all, as_keys

    def expand_region(self, room: Tensor, key: Tensor) -> tuple[Tensor, Tensor]:
        """A region's feature, and how many other members of each category it expects."""
        region = key + self.region(torch.cat([room, key], dim=-1))
        return region, softplus(self.region_counts(region) - 2)

    def next_category(
        self,
        room: Tensor,
        parent: Tensor,
        memory: Tensor,
        last: Tensor,
        counts: Tensor,
        expected: Tensor,
        which: Tensor,
        regions: Tensor,
    ) -> tuple[Tensor, Tensor]:
        """A step's state, and logits over the categories and, last, stopping.

        `counts` and `expected` are [steps, 2, categories]: in the whole room, and under this parent. `which`
        is 0 for the room, and then counts through its `regions`.
        """
        owed = (expected.detach() - counts).clamp(-1, 2)
        inputs = [room, parent, memory / 3, last, counts.log1p().flatten(1), owed.flatten(1)]
        # What the room still owes must come now if no later region can hold it.
        left, in_region = (regions - which) * (which > 0), which > 0
        inputs.append(
            torch.stack([in_region, 2 * (in_region & (left == 0)), left.log1p(), owed[:, 0].relu().sum(1) / 3], dim=1)
        )
        state = room + self.state(torch.cat(inputs, dim=1))
        # A bias for each exact count learns that chairs come in fours and sixes, which smooth features cannot say.
        cells = (
            _MOST_COUNTED * torch.arange(2 * self.classes, device=counts.device)
            + counts.flatten(1).clamp(max=_MOST_COUNTED - 1).long()
        )
        bias = (
            8 * self.count_bias.index_select(0, cells.flatten()).view_as(counts)
            + owed.clamp(max=1) * self.count_gain[in_region * (2 - left.clamp(max=1)), :, None]
        )
        return state, self.category_head(state) + pad(bias.sum(1), (0, 1))

    def missing_category(self, room: Tensor, memory: Tensor, counts: Tensor) -> tuple[Tensor, Tensor]:
        """For a room whose pieces are all given: a state, and logits over what it lacks and, last, nothing."""
        state = self.missing(torch.cat([room, memory / 3, counts.clamp(max=1), counts.log1p(), counts % 2], dim=1))
        return state, self.missing_head(state)

    def after_category(
        self, state: Tensor, category: Tensor, latent: Tensor, extent: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The state with the category known, and the rough pose: as (x, y, cos, sin), and as a box."""
        chosen = self.chosen(category)
        state = state + chosen + self.chosen_latent(torch.cat([latent, chosen, state], dim=1))
        rough = self.rough_head(state)
        rough = torch.cat([rough[:, :2] * extent[:, :2] / 2, rough[:, 2:]], dim=1)
        fixed = rough.detach()
        yaw, sure = torch.atan2(fixed[:, 3:], fixed[:, 2:3]), fixed[:, 2:].norm(dim=1, keepdim=True)
        return state, rough, torch.cat([fixed[:, :2], sure, torch.zeros_like(fixed[:, :3]), yaw], dim=1)
