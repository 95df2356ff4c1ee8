"""Reconstruction of unseen part trees by a `parts` run, beside the nearest training shape.

Usage: python benchmarks/chairs.py RUN TRAIN TEST
"""

import sys

import numpy as np

import scenekit
from scenekit.part_trees import chamfer, surface_points

SHORTLIST = 25


def cloud(scene, count):
    """Points on the leaves' boxes, in units of the piece's diagonal."""
    root = scene.objects[0].shape.parts
    return (surface_points(root, None, count) - root.center) / np.linalg.norm(root.size)


def part_count(scene):
    return sum(1 for _ in scene.objects[0].shape.parts.leaves())


def nearest(train, test):
    """By the measured distance itself, among those whose distance fields are most alike."""
    grid = np.random.default_rng(0).uniform(-0.4, 0.4, (300, 3))
    fields = [
        np.array([np.linalg.norm(cloud(s, 512) - grid[:, None], axis=-1).min(axis=1) for s in each])
        for each in (train, test)
    ]
    for scene, field in zip(test, fields[1], strict=True):
        alike, points = np.argsort(np.linalg.norm(fields[0] - field, axis=1))[:SHORTLIST], cloud(scene, 2048)
        yield min((train[index] for index in alike), key=lambda other: chamfer(points, cloud(other, 2048)))


def main(run, train_source, test_source):
    train, test = scenekit.load(train_source), scenekit.load(test_source)
    print(f"{len(test)} shapes; {'':14} box Chamfer x 1000 (mean, median); part count error; same count")
    for name, results in (
        ("networks alone", scenekit.reconstruct(test, run, refine=False)),
        ("code fitted, assembled", scenekit.reconstruct(test, run)),
        ("nearest training shape", list(nearest(train, test))),
    ):
        distances = [1000 * chamfer(cloud(a, 2048), cloud(b, 2048)) for a, b in zip(test, results, strict=True)]
        errors = np.abs([part_count(a) - part_count(b) for a, b in zip(test, results, strict=True)])
        print(
            f"{name:26} {np.mean(distances):.2f} {np.median(distances):.2f};",
            f"{errors.mean():.2f}; {np.mean(errors == 0):.2f}",
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
