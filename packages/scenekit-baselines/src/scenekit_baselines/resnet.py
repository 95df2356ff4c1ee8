"""The residual image encoder of ATISS and of fast-synth."""

from collections.abc import Sequence

from torch import Tensor, nn

from scenekit.nn import MixedPrecision


def conv(inputs: int, outputs: int, size: int = 3, stride: int = 1, norm: bool = True) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=not norm)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs)) if norm else nn.Sequential(layer)


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int, norm: bool) -> None:
        super().__init__()
        self.body = nn.Sequential(
            conv(inputs, outputs, 3, stride, norm), nn.ReLU(True), conv(outputs, outputs, norm=norm)
        )
        self.skip = nn.Identity() if inputs == outputs else conv(inputs, outputs, 1, stride, norm)

    def forward(self, images: Tensor) -> Tensor:
        return (self.body(images) + self.skip(images)).relu_()


def resnet(channels: int, width: int, blocks: Sequence[int], stem_stride: int = 2, norm: bool = True) -> nn.Sequential:
    """From images to vectors of `8 * width`. (2, 2, 2, 2) blocks at width 64 is ResNet-18, and (3, 4, 6, 3) is 34."""
    layers: list[nn.Module] = [conv(channels, width, 7, stem_stride, norm), nn.ReLU(True), nn.MaxPool2d(3, 2, 1)]
    for stage, count in enumerate(blocks):
        for index in range(count):
            halves = stage > 0 and index == 0
            layers.append(Block(width << (stage - halves), width << stage, 1 + halves, norm))
    return MixedPrecision(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten())
