"""The method `deep-priors`."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from scenekit.geometry import boxes as bx
from scenekit.nn import Sampler
from scenekit.nn.placing import NEVER
from scenekit.nn.raster import floor_mask
from scenekit.refinement.space import collisions, overlaps
from scenekit.training.room_batches import RoomExample, Rooms
from scenekit.vocabulary import Vocabulary
from scenekit_baselines.deep_priors.config import PRESETS, Config
from scenekit_baselines.deep_priors.published import LATENT, Published
from scenekit_baselines.deep_priors.small import Small
from scenekit_baselines.deep_priors.views import Partial
from scenekit_baselines.growing import Growing

if TYPE_CHECKING:
    from scenekit.refinement import Guard

_TRIES = (2, 6, 12)
_DEEPEST = 0.1
"""The penetration that is still accepted."""


class DeepPriors(Growing[Config]):
    config_type, presets = Config, PRESETS

    def __init__(self, config: Config, vocabulary: Vocabulary) -> None:
        super().__init__(config, vocabulary)
        self.net: Any = (Small if config.design == "small" else Published)(config, vocabulary)
        self.traits, kinds = vocabulary.trait_table(), vocabulary.categories.values()
        self.register_buffer("ranges", torch.tensor([(k.smallest, k.largest) for k in kinds]), persistent=False)

    def loss(self, examples: Sequence[RoomExample], progress: float) -> dict[str, Tensor]:
        rooms = Rooms.of(list(examples) * (2 if len(examples) == 1 else 1), self.device).augmented(0.08 * self.training)
        rooms = rooms.sorted_by(rooms.category + torch.rand_like(rooms.boxes[..., 0])).with_slots(1)
        rows, counts = torch.arange(len(rooms.frames), device=self.device), rooms.present.sum(1)
        length = (torch.rand_like(rooms.boxes[:, 0, 0]) * (counts + 1)).long()
        wanted = rooms.category[rows, length].masked_fill(length == counts, len(self.traits))
        standing = torch.arange(rooms.present.shape[1], device=self.device) < length[:, None]
        return self.net.loss(Partial(rooms, rows, standing), wanted, rooms.boxes[rows, length])

    def score(self, losses: Mapping[str, float]) -> float:
        return sum(value for name, value in losses.items() if name != "discriminator")

    def next_logits(self, rooms: Rooms, floors: Any, rows: Tensor) -> tuple[Tensor, Partial]:
        partial = Partial(rooms, rows, rooms.present[rows])
        return self.net.category(partial), partial

    def next_boxes(
        self,
        rooms: Rooms,
        state: Any,
        going: Tensor,
        rows: Tensor,
        category: Tensor,
        rngs: Sequence[np.random.Generator],
        guard: "Guard | None",
    ) -> tuple[Tensor, Tensor]:
        """The first of twenty tries that the method's own test accepts."""
        partial, cells, floors = state.only(going), self.net.cells, rooms.floors
        views = partial.whole()
        inside = floor_mask(views, floors.boxes[rows], floors.is_wall[rows], cells).flatten(1) > 0.5
        logits = self.net.location(partial, category).masked_fill(~inside, NEVER)
        boxes, placed = views.new_zeros(len(rows), 7), torch.zeros_like(rows, dtype=torch.bool)
        for tries in _TRIES:
            if not len(trying := (~placed).nonzero()[:, 0]):
                break
            own, index = [rngs[k] for k in trying.tolist()], trying.repeat_interleave(tries)
            choose = Sampler(own, tries, self.config.temperature, plain=("size",))
            cell = choose.option("cell", logits[index])
            noise = views.new_tensor(np.concatenate([rng.standard_normal((tries, 2 * LATENT + 2)) for rng in own]))
            within = (0.5 + 0.4 * noise[:, -2:].tanh()) + torch.stack([cell % cells, cell // cells], dim=1)
            centre = (within / cells - 0.5) * views[index, 3:]
            yaw, size = self.net.pose(partial.only(index), category[index], centre, choose, noise[:, :-2])
            size = size.clamp(*self.get_buffer("ranges")[category[index]].unbind(1))
            drawn = torch.cat([centre, size[:, 2:] / 2, size, yaw[:, None]], dim=1).double().cpu().numpy()
            fits = (
                torch.from_numpy(self._settle(drawn, category[index].cpu().numpy(), partial.only(index)))
                .to(placed)
                .view(-1, tries)
            )
            boxes[trying] = views.new_tensor(drawn).view(-1, tries, 7)[torch.arange(len(trying)), fits.byte().argmax(1)]
            placed[trying] = fits.any(1)
        return boxes, placed

    def _settle(self, boxes: np.ndarray, category: np.ndarray, partial: Partial) -> np.ndarray:
        """Put each box at its height, and say whether it is supported and not too deep in anything."""
        rooms, rows, slots = partial.rooms, partial.rows, max(int(partial.standing.sum(1).max()), 1)
        others, standing = rooms.boxes[rows, :slots].cpu().numpy(), partial.standing[:, :slots].cpu().numpy()
        own, their = self.traits[category], self.traits[rooms.category[rows, :slots].cpu().numpy()]
        under = standing & their["holds"] & (bx.point_distances(others, boxes[:, None, :2]) == 0)
        ceiling = rooms.floors.extent[rows, 2].cpu().numpy()
        boxes[:, bx.Z] += np.where(
            own["hangs"], ceiling - boxes[:, bx.HEIGHT], own["stands_on"] * (bx.tops(others) * under).max(axis=1)
        )
        walls = (
            overlaps(boxes[:, None], rooms.floors.boxes[rows].cpu().numpy()) * rooms.floors.is_wall[rows].cpu().numpy()
        )
        pieces = collisions(boxes[:, None], own[:, None], others, their) * standing
        return (np.maximum(walls.max(axis=1), pieces.max(axis=1)) < _DEEPEST) & (under.any(axis=1) | ~own["stands_on"])
