"""Inception-v3's pooled features, from torchvision's ImageNet weights as timm stores them."""

from functools import cache
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor
from torch.nn.functional import avg_pool2d, conv2d, max_pool2d

from scenekit.figures import Missing

HUB, FILE = "timm/inception_v3.tv_in1k", "model.safetensors"
_STEM = (("1a_3x3", 2, False), ("2a_3x3", 1, False), ("2b_3x3", 1, True), ("3b_1x1", 1, False), ("4a_3x3", 1, False))


class Inception:
    def __init__(self, state: dict[str, Tensor]) -> None:
        """Each batch norm is folded into its convolution."""
        self.layers = {}
        for name in (key.removesuffix(".conv.weight") for key in state if key.endswith(".conv.weight")):
            gain = state[f"{name}.bn.weight"] * (state[f"{name}.bn.running_var"] + 1e-3).rsqrt()
            weight = (state[f"{name}.conv.weight"] * gain[:, None, None, None]).contiguous(
                memory_format=torch.channels_last
            )
            self.layers[name] = weight, state[f"{name}.bn.bias"] - gain * state[f"{name}.bn.running_mean"]

    def _conv(self, name: str, x: Tensor, stride: int = 1, padded: bool = True) -> Tensor:
        weight, bias = self.layers[name]
        padding = (weight.shape[2] // 2, weight.shape[3] // 2) if padded and stride == 1 else 0
        return conv2d(x, weight, bias, stride, padding).relu_()

    def _chain(self, name: str, x: Tensor, length: int, last_stride: int = 1) -> Tensor:
        for k in range(1, length + 1):
            x = self._conv(f"{name}_{k}", x, last_stride if k == length else 1)
        return x

    def _block(self, name: str, x: Tensor) -> Tensor:
        b = f"Mixed_{name}.branch"
        if name == "6a":
            return torch.cat([self._conv(f"{b}3x3", x, 2), self._chain(f"{b}3x3dbl", x, 3, 2), max_pool2d(x, 3, 2)], 1)
        if name == "7a":
            return torch.cat(
                [self._chain(f"{b}3x3", x, 2, 2), self._chain(f"{b}7x7x3", x, 4, 2), max_pool2d(x, 3, 2)], 1
            )
        if name[0] == "5":
            middle = [self._chain(f"{b}5x5", x, 2), self._chain(f"{b}3x3dbl", x, 3)]
        elif name[0] == "6":
            middle = [self._chain(f"{b}7x7", x, 3), self._chain(f"{b}7x7dbl", x, 5)]
        else:
            forks = ((f"{b}3x3_2", self._chain(f"{b}3x3", x, 1)), (f"{b}3x3dbl_3", self._chain(f"{b}3x3dbl", x, 2)))
            middle = [self._conv(fork + side, inner) for fork, inner in forks for side in "ab"]
        return torch.cat([self._conv(f"{b}1x1", x), *middle, self._conv(f"{b}_pool", avg_pool2d(x, 3, 1, 1))], 1)

    @torch.no_grad()
    def __call__(self, images: np.ndarray) -> np.ndarray:
        """From [images, 299, 299, 3] bytes to [images, 2048]."""
        x = torch.from_numpy(images).permute(0, 3, 1, 2) / 127.5 - 1
        for index, (name, stride, padded) in enumerate(_STEM):
            x = self._conv(f"Conv2d_{name}", x, stride, padded)
            x = max_pool2d(x, 3, 2) if index in (2, 4) else x
        for name in ("5b", "5c", "5d", "6a", "6b", "6c", "6d", "6e", "7a", "7b", "7c"):
            x = self._block(name, x)
        return x.mean((2, 3)).numpy()


@cache
def inception(folder: str | None) -> Inception:
    """From the model hub, or from a folder that holds the hub's file."""
    if folder is None:
        from huggingface_hub import hf_hub_download

        try:
            path = Path(hf_hub_download(HUB, FILE))
        except Exception as error:  # the client's errors have no common type
            remedy = f"give a folder with its {FILE} as --weights inception=FOLDER"
            raise Missing(f"{HUB} could not be had from the model hub ({type(error).__name__}); {remedy}") from None
    else:
        path = Path(folder).expanduser() / FILE
    try:
        network = Inception(load_file(path))
        network(np.zeros((1, 75, 75, 3), dtype=np.uint8))
    except (OSError, SafetensorError, KeyError, RuntimeError):
        raise Missing(f"{path} is missing, or is not the file of {HUB}") from None
    return network
