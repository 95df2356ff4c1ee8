"""Costs on one thread, in MM: the time of one 1024 x 1024 x 1024 float32 matrix product in the same run.

Usage: python benchmarks/speed.py
"""

import tempfile
import time
from pathlib import Path

import numpy as np
import torch

import scenekit
from scenekit.training.network import torch_threads


def seconds(work, repeats=5):
    work()
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return float(np.median(times))


def training_step(network, examples):
    optimizer = torch.optim.AdamW(network.train().parameters(), lr=1e-5, fused=True)

    def steps():
        for _ in range(10):
            optimizer.zero_grad()
            sum(network.loss(examples, 0.9).values()).backward()
            optimizer.step()

    return seconds(steps, 3) / 10 / len(examples)


def trained(name, preset, rooms):
    """Seconds a room for a step of a fresh network, at the preset's own batch size."""
    with tempfile.TemporaryDirectory() as folder:
        scenekit.train(name, rooms, out=folder, steps=1, preset=preset, quiet=True)
        network = scenekit.load_method(folder).network
    with torch_threads(1):
        return training_step(network, [network.prepare(room, None) for room in rooms[: network.config.batch_size]])


def main():
    matrix = torch.randn(1024, 1024)
    unit = seconds(lambda: matrix @ matrix, 15)
    print(f"1 MM = {1000 * unit:.1f} ms")

    def show(name, cost):
        print(f"{name:58}{cost / unit:8.2f} MM")

    hgn, plan = scenekit.load_method("hgn"), {"floor": "7x4.5", "room_type": "living_dining_room"}
    for name, options in (
        ("layout alone", {"refine": False}),
        ("refined layout", {}),
        ("with procedural shapes", {"shapes": "procedural"}),
        ("with parts", {"shapes": "parts"}),
    ):
        show(
            f"living-dining room, {name}, in a batch of 64",
            seconds(lambda o=options: scenekit.generate(hgn, n=64, **plan, **o), 2) / 64,
        )
    show(
        "one such room with parts",
        np.mean(
            [seconds(lambda s=seed: scenekit.generate(hgn, shapes="parts", seed=s, **plan), 1) for seed in range(12)]
        ),
    )
    (room,) = scenekit.generate(hgn, shapes="procedural", **plan)
    with tempfile.TemporaryDirectory() as folder:
        for kind in ("json", "glb", "svg", "png"):
            show(f"writing it as .{kind}", seconds(lambda k=kind: scenekit.save(room, Path(folder, f"room.{k}")), 3))

    network = scenekit.load_method("hgn").network
    network.begin()
    trees = [network.prepare(scene, None) for scene in scenekit.builtin_rooms(600)]
    parts = scenekit.load_method("parts").network
    objects = [parts.prepare(scene, None) for scene in scenekit.load("furniture:900")]
    for nodes in (9, 39):
        near = sorted(trees, key=lambda tree: abs(len(tree.pieces) + tree.region.max() + 2 - nodes))[:32]
        show(f"training on a room tree of {nodes} nodes", training_step(network, near))
        near = sorted(objects, key=lambda each: abs(len(each[0].label) - nodes))[:32]
        show(f"training on a part tree of {nodes} nodes", training_step(parts, near))

    graph3d, rooms = scenekit.load_method("graph3d"), list(scenekit.builtin_rooms(64))
    for name, refine in (("alone", False), ("refined", True)):
        cost = seconds(lambda r=refine: scenekit.generate(graph3d, like=rooms, refine=r), 1) / 64
        show(f"graph3d, a room of any type, {name}, in a batch of 64", cost)
    for preset in ("default", "paper"):
        show(f"training graph3d, {preset}, a graph", trained("graph3d", preset, rooms))
    for name in ("atlasnet", "deepsdf"):
        backend = scenekit.load_method(name).network
        with torch.no_grad():
            show(f"a mesh by {name}", seconds(lambda b=backend: b.decode(b.bank[:: b.config.exemplars]), 1) / 30)

    for name in ("anchor", "atiss", "grains", "deep-priors"):
        method = scenekit.load_method(name)
        for mode, refine in (("alone", False), ("refined", True)):
            cost = seconds(lambda m=method, r=refine: scenekit.generate(m, n=128, refine=r, **plan), 1) / 128
            show(f"{name}, a living-dining room, {mode}, in a batch of 128", cost)
    prefixes = scenekit.plugins().network("atiss").config_type().prefixes
    show("training atiss, paper, a supervised object", trained("atiss", "paper", rooms) / prefixes)


if __name__ == "__main__":
    with torch_threads(1):
        main()
