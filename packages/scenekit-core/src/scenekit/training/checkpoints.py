"""Tensors on disk: safetensors files that are written whole, and carry a checksum."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from scenekit.atomic import own_file, write_bytes
from scenekit.errors import SceneKitError
from scenekit.registry import plugins
from scenekit.runs import CHECKPOINT, RECORD, WEIGHTS, Progress, Run, damaged
from scenekit.training.network import Network
from scenekit.validation import validated


def write_tensors(path: Path, tensors: Mapping[str, Tensor], progress: Progress | None = None) -> None:
    stored = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    about = {"sha256": _checksum(stored), "progress": progress and progress.model_dump()}
    write_bytes(path, safetensors.torch.save(stored, {"scenekit": json.dumps(about)}))


def read_tensors(path: Path) -> tuple[dict[str, Tensor], str, Progress]:
    """The tensors, their checksum, and how far training had come."""
    if not path.is_file():
        raise damaged(path.parent, f"{path.name} is missing")
    try:
        with safe_open(own_file(path.parent, path.name), "pt") as file:
            about = json.loads(file.metadata()["scenekit"])
            tensors = {name: file.get_tensor(name).clone() for name in list(file.keys())}
        checksum, progress = about["sha256"], Progress.model_validate(about["progress"] or {})
    except (SafetensorError, OSError, KeyError, TypeError, ValueError):
        raise damaged(path.parent, f"{path.name} is cut off, or is not a file that scenekit wrote") from None
    if checksum != _checksum(tensors):
        raise damaged(path.parent, f"{path.name} does not match its checksum")
    return tensors, checksum, progress


def _checksum(tensors: Mapping[str, Tensor]) -> str:
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(name.encode() + tensors[name].reshape(-1).view(torch.uint8).numpy().tobytes())
    return digest.hexdigest()


def write_weights(folder: Path, network: Network) -> None:
    """Weights are kept as float16: it halves their size, and changes no room visibly."""
    state = network.state_dict()
    write_tensors(folder / WEIGHTS, {k: v.half() if v.is_floating_point() else v for k, v in state.items()})


def read_network(folder: Path, run: Run, device: torch.device) -> Network:
    """The best checkpoint's network, ready to sample."""
    kind: type[Network] = plugins().network(run.method)
    if not (folder / WEIGHTS).exists() and (run.progress.best_step is None or (folder / CHECKPOINT).exists()):
        raise SceneKitError(f"the run folder {folder} has no {WEIGHTS}; go on training it with --resume")
    tensors, checksum, _ = read_tensors(folder / WEIGHTS)
    try:
        with torch.random.fork_rng(devices=[]):
            network = kind(validated(kind.config_type, run.config, f"{RECORD}: config"), run.vocabulary)
        network.load_state_dict(tensors)
    except SceneKitError as error:
        raise damaged(folder, error) from None
    except (RuntimeError, KeyError, ValueError):
        raise damaged(folder, f"{WEIGHTS} does not fit the network that {RECORD} describes") from None
    network.checksum = checksum
    return network.to(device).eval()
