"""Top-k recall of a scene's own graph by SGPN (Graph-to-3D, table 4)."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from scenekit.errors import SceneKitError
from scenekit.figures import Figure, Missing, Sample, ratio
from scenekit.methods import load_method, shipped_method
from scenekit.registry import install_command
from scenekit.scene import Scene

TOPS = {"objects": (1, 5, 10), "predicates": (1, 3, 5), "triplets": (1, 50, 100)}


def require_torch() -> None:
    if not find_spec("torch"):
        raise Missing(f"needs torch; run {install_command('all')}")


def ranks(
    classes: np.ndarray, predicates: np.ndarray, category: np.ndarray, ends: np.ndarray, truth: np.ndarray
) -> dict[str, list[int]]:
    """How many wrong answers score above each true one. A triplet's score is the product of its three."""
    found: dict[str, list[int]] = {name: [] for name in TOPS}
    found["objects"] = [int((row > row[own]).sum()) for row, own in zip(classes, category, strict=True) if own >= 0]
    for (subject, other), scores, true in zip(ends, predicates, truth, strict=True):
        pairs = np.outer(classes[subject], classes[other])
        for score in scores[true]:
            found["predicates"].append(int((scores[~true] > score).sum()))
            if category[[subject, other]].min() >= 0:
                own = pairs[category[subject], category[other]]
                above = (pairs[..., None] * scores > own * score).sum() - (own * scores[true] > own * score).sum()
                found["triplets"].append(int(above))
    return found


def _ranks_in(network: Any, scene: Scene) -> dict[str, list[int]]:
    import torch

    scan = network.prepare(scene, None)
    ends = np.argwhere(scan.truth.any(axis=-1))
    classes, predicates = network(torch.from_numpy(scan.clouds[:, : network.config.points]), torch.from_numpy(ends))
    return ranks(classes.softmax(1).numpy(), predicates.sigmoid().numpy(), scan.category, ends, scan.truth[*ends.T])


def sgpn_recall(sample: Sample) -> dict[str, Figure]:
    """Categories and predicates that the weights do not know are left out."""
    require_torch()
    method = load_method(Path(sample.weights["sgpn"])) if "sgpn" in sample.weights else shipped_method("sgpn")
    if method.run.method != "sgpn":
        raise SceneKitError(f"--weights: {sample.weights['sgpn']} is a run of {method.run.method}, not of sgpn")
    with method.running() as network:
        rooms = [_ranks_in(network, scene) for scene in sample.scenes if scene.relations]
    return {
        f"{name}.top{k}": ratio(
            [sum(rank < k for rank in room[name]) for room in rooms], [len(room[name]) for room in rooms]
        )
        for name, tops in TOPS.items()
        for k in tops
    }
