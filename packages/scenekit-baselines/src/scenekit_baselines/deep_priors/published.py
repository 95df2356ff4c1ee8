"""The four networks as published: two ResNets, and for each class a CVAE of yaw and a CVAE-GAN of the footprint."""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, one_hot, softplus

from scenekit.nn import Chooser, kl_from_unit_normal, mlp
from scenekit.vocabulary import Vocabulary
from scenekit_baselines.deep_priors.config import Config
from scenekit_baselines.deep_priors.views import GENERAL, SIDE, Partial, around, cell_of
from scenekit_baselines.resnet import conv, resnet

LATENT = 10
_CELLS, _HIDDEN, _CODE = 64, 40, 200


def _reader(channels: int, outputs: int) -> nn.Sequential:
    steps = (nn.Sequential(nn.Conv2d(a, b, 3, 2, 1), nn.LeakyReLU(0.2)) for a, b in pairwise((channels, 8, 16, 32, 64)))
    return nn.Sequential(*steps, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, outputs))


def _distance_image(sizes: Tensor) -> Tensor:
    """The signed distance to a footprint in the middle of the view."""
    steps = ((torch.arange(_CELLS, device=sizes.device) + 0.5) / _CELLS - 0.5).abs() * SIDE
    return torch.maximum(steps - sizes[:, :1, None] / 2, steps[:, None] - sizes[:, 1:, None] / 2)[:, None]


def _latent(posterior: Tensor) -> tuple[Tensor, Tensor]:
    mean, log_variance = posterior.clamp(-10, 10).chunk(2, dim=1)
    return mean + (log_variance / 2).exp() * torch.randn_like(mean), kl_from_unit_normal(mean, log_variance).sum()


class OfOneClass(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.yaw_view, self.snap = _reader(channels, LATENT), _reader(channels, 1)
        self.yaw_encoder, self.yaw_decoder = mlp(2, _HIDDEN, 2 * LATENT), mlp(2 * LATENT, _HIDDEN, 2)
        self.size_view, self.size_decoder = _reader(channels, LATENT), mlp(2 * LATENT, _HIDDEN, 2)
        self.size_encoder, self.discriminator = _reader(channels + 1, 2 * LATENT), _reader(channels + 1, 1)

    def _turn(self, image: Tensor, latent: Tensor) -> tuple[Tensor, Tensor]:
        """The cosine, and the logit that the sine is positive."""
        cos, sign = self.yaw_decoder(torch.cat([latent, self.yaw_view(image)], dim=1)).unbind(1)
        return cos.tanh(), sign

    def yaw(self, image: Tensor, latent: Tensor) -> Tensor:
        cos, sign = self._turn(image, latent)
        yaw = cos.acos() * sign.sign()
        return torch.where(self.snap(image)[:, 0] > 0, (yaw / (math.pi / 2)).round() * math.pi / 2, yaw)

    def footprint(self, image: Tensor, latent: Tensor) -> Tensor:
        return softplus(self.size_decoder(torch.cat([latent, self.size_view(image)], dim=1)))

    def losses(self, upright: Tensor, turned: Tensor, box: Tensor) -> Tensor:
        """Summed: of yaw, of the footprint, and the discriminator's own."""
        yaw, size, bce = box[:, 6], box[:, 3:5], binary_cross_entropy_with_logits
        latent, yaw_kl = _latent(self.yaw_encoder(torch.stack([yaw.cos(), yaw.sin()], dim=1)))
        cos, sign = self._turn(upright, latent)
        of_yaw = (cos - yaw.cos()).abs().sum() + bce(sign, (yaw.sin() > 1e-4).float(), reduction="sum") + yaw_kl
        of_yaw = of_yaw + bce(self.snap(upright)[:, 0], ((2 * yaw).sin().abs() < 0.1).float(), reduction="sum")
        real = torch.cat([turned, _distance_image(size)], dim=1)
        latent, size_kl = _latent(self.size_encoder(real))
        fake = torch.cat([turned, _distance_image(self.footprint(turned, torch.randn_like(latent)))], dim=1)
        fooled = functional_call(self.discriminator, self.discriminator.state_dict(), fake)
        of_size = (self.footprint(turned, latent) - size).abs().sum() + size_kl + softplus(-fooled).sum()
        own = softplus(-self.discriminator(real)).sum() + softplus(self.discriminator(fake.detach())).sum()
        return torch.stack([of_yaw, of_size, own])


class Published(nn.Module):
    def __init__(self, config: Config, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.classes, self.types, self.pixels, self.cells = (
            len(vocabulary.categories),
            len(vocabulary.room_types),
            config.pixels,
            _CELLS,
        )
        channels, width = GENERAL + self.classes, config.width
        self.register_buffer("inks", torch.eye(self.classes), persistent=False)
        self.register_buffer(
            "heights", torch.tensor([c.size[2] for c in vocabulary.categories.values()]), persistent=False
        )
        self.overview = nn.Sequential(resnet(channels, width, (2, 2, 2, 2)), nn.Linear(8 * width, _CODE))
        self.counts, self.category_head = (
            mlp(self.classes + self.types, _CODE, _CODE),
            mlp(2 * _CODE, _CODE, self.classes + 1),
        )
        widths = [max(8 * width >> k, 8) for k in range(7)]
        ups = (nn.Sequential(nn.Upsample(scale_factor=2), conv(a, b), nn.ReLU()) for a, b in pairwise(widths))
        self.heat = nn.Sequential(
            resnet(channels, width, (3, 4, 6, 3), 4),
            nn.Unflatten(1, (-1, 1, 1)),
            *ups,
            nn.Conv2d(widths[-1], self.classes + 1, 1),
        )
        self.by_class: list[OfOneClass] = nn.ModuleList(OfOneClass(channels) for _ in range(self.classes))  # type: ignore[assignment]

    def _image(self, partial: Partial, centre: Tensor | None = None, yaw: Tensor | None = None) -> Tensor:
        if centre is None:
            return partial.image(partial.whole(), self.pixels, self.get_buffer("inks"))
        return partial.image(
            around(centre, 0 * centre[:, 0] if yaw is None else yaw, SIDE), _CELLS, self.get_buffer("inks")
        )

    def category(self, partial: Partial) -> Tensor:
        known = torch.cat(
            [partial.counts(self.classes), one_hot(partial.rooms.floors.room_type[partial.rows], self.types)], 1
        )
        return self.category_head(torch.cat([self.overview(self._image(partial)), self.counts(known)], dim=1))

    def location(self, partial: Partial, category: Tensor) -> Tensor:
        return self.heat(self._image(partial)).log_softmax(1).flatten(2)[torch.arange(len(category)), category]

    def pose(
        self, partial: Partial, category: Tensor, centre: Tensor, choose: Chooser, noise: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The height is the class's median, where the authors retrieve a model."""
        yaw, size = torch.zeros_like(centre[:, 0]), self.get_buffer("heights")[category, None].repeat(1, 3)
        for kind in category.unique().tolist():
            own, net = category == kind, self.by_class[kind]
            yaw[own] = net.yaw(self._image(partial.only(own), centre[own]), noise[own, :LATENT])
            size[own, :2] = net.footprint(self._image(partial.only(own), centre[own], yaw[own]), noise[own, LATENT:])
        return yaw, size

    def loss(self, partial: Partial, wanted: Tensor, box: Tensor) -> dict[str, Tensor]:
        rooms, rows = partial.rooms, partial.rows
        cells = cell_of(partial.whole(), rooms.boxes[rows, :, :2], _CELLS).masked_fill(
            ~rooms.present[rows] | partial.standing, _CELLS**2
        )
        labels = wanted.new_full((len(rows), _CELLS**2 + 1), self.classes).scatter(1, cells, rooms.category[rows])[
            :, :-1
        ]
        weights = box.new_tensor([10] * self.classes + [1])
        totals = box.new_zeros(3)
        for kind in wanted[wanted < self.classes].unique().tolist():
            some, own = partial.only(wanted == kind), box[wanted == kind]
            totals = totals + self.by_class[kind].losses(
                self._image(some, own[:, :2]), self._image(some, own[:, :2], own[:, 6]), own
            )
        return {
            "category": cross_entropy(self.category(partial), wanted),
            "location": cross_entropy(self.heat(self._image(partial)).flatten(2), labels, weights),
            **dict(zip(("yaw", "size", "discriminator"), totals / len(rows), strict=True)),
        }
