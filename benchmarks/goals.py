"""The costs for which the authors' code has a figure."""

import tempfile

import numpy as np
import torch
from timing import command, process, row, seconds, table

import scenekit

PLAN = {"floor": "7x4.5", "room_type": "living_dining_room"}


def training_step(network, examples, steps=4):
    optimizer = torch.optim.AdamW(network.train().parameters(), lr=1e-5, fused=True)

    def step():
        optimizer.zero_grad()
        sum(network.loss(examples, 0.9).values()).backward()
        optimizer.step()

    return seconds(lambda: [step() for _ in range(steps)], 2) / steps / len(examples)


def fresh(name, preset, rooms):
    with tempfile.TemporaryDirectory() as folder:
        scenekit.train(name, rooms, out=folder, steps=1, preset=preset, device="cpu", quiet=True)
        return scenekit.load_method(folder)


def trained(method, rooms):
    """Seconds a room for a step, at the preset's own batch size."""
    network = method.network
    return training_step(network, [network.prepare(room, None) for room in rooms[: network.config.batch_size]])


def atiss_layouts(method, pieces=12, count=32):
    """Seconds for a room of twelve pieces, from the cost of a piece: an untrained network stops at random."""
    rooms = []
    cost = seconds(lambda: rooms.append(scenekit.generate(method, n=count, refine=False, **PLAN)), 0)
    return cost / sum(len(room.objects) + 1 for room in rooms[0]) * (pieces + 1)


def main():
    table("Work", "Ours", "Authors' code", "Goal")
    words = ("--floor", PLAN["floor"], "--room-type", PLAN["room_type"], "--out", "rooms.jsonl")
    for name, count, goal in (("anchor", 4096, "0.4"), ("hgn", 1024, "1.5")):
        cost = command("generate", name, *words, "-n", count) / count
        pieces = np.mean([len(room.objects) for room in scenekit.stream("rooms.jsonl")])
        row(
            f"`{name}`: a valid layout of {pieces:.0f} pieces, {count:,} through the CLI",
            cost,
            "ATISS 11 to 25, unchecked",
            goal,
        )

    rooms = list(scenekit.builtin_rooms(160, seed=5))
    paper = fresh("atiss", "paper", rooms)
    row("`atiss` `paper`: an unrefined layout of 12 pieces", atiss_layouts(paper), "25", "12.5")
    row("`atiss` `default`: the same", atiss_layouts(scenekit.load_method("atiss"), count=256), "25", "2.5")
    row(
        "`atiss` `paper`: training, a supervised object",
        trained(paper, rooms) / paper.network.config.prefixes,
        "1.5 to 2.0",
        "0.75",
    )
    graphs = [room.changed(objects=room.objects[:9]) for room in rooms]
    for preset, goal in (("paper", "7"), ("default", "0.5")):
        row(
            f"`graph3d` `{preset}`: training, a graph of up to 9 nodes",
            trained(fresh("graph3d", preset, graphs), graphs),
            "15",
            goal,
        )

    hgn, parts = scenekit.load_method("hgn"), scenekit.load_method("parts").network
    hgn.network.begin()
    trees = [hgn.network.prepare(scene, None) for scene in scenekit.builtin_rooms(600)]
    objects = [parts.prepare(scene, None) for scene in scenekit.load("furniture:900")]
    for nodes, peer, goal in ((9, "6.6", "0.15"), (39, "29", "1.5")):
        near = sorted(trees, key=lambda tree: abs(len(tree.pieces) + tree.region.max() + 2 - nodes))[:32]
        # Only some of its steps also tune the object networks.
        row(f"`hgn`: training, a room tree of {nodes} nodes", training_step(hgn.network, near, 40), peer, goal)
        near = sorted(objects, key=lambda each: abs(len(each[0].label) - nodes))[:32]
        row(f"`parts`: training, a part tree of {nodes} nodes", training_step(parts, near), peer, goal)

    hgn, seeds = scenekit.load_method("hgn"), iter(range(100))
    for count, repeats, how in ((64, 1, "in a batch of 64"), (1, 11, "by itself")):
        cost = seconds(lambda n=count: scenekit.generate(hgn, n=n, seed=next(seeds), shapes="parts", **PLAN), repeats)
        row(f"`hgn`: a room with meshes, {how}", cost / count, "about 400", "8")
    deepsdf = scenekit.load_method("deepsdf").network
    with torch.no_grad():
        codes = deepsdf.bank[:: deepsdf.config.exemplars]
        row("`deepsdf`: a mesh at 64³", seconds(lambda: deepsdf.decode(codes), 1) / len(codes), "760", "12")

    bare = min(process("-c", "import torch")[0] for _ in range(3))
    cold = min(command("generate", "--floor", "4x3.5", "--room-type", "bedroom", "-o", "room.glb") for _ in range(3))
    row("a first room as GLB, beyond `import torch`", f"{cold - bare:.2f} s", "", "1.5 s")
