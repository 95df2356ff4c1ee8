"""Costs on one thread, as Markdown tables.

    python benchmarks/speed.py [goals methods shapes metrics readers exporters commands scale]

With no names, all but `scale`. Readers of real data sets are timed if SCENEKIT_DATA names their folder.
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import contextlib
import sys
import tempfile

import features
import goals
import scale
from timing import unit

SECTIONS = {"goals": goals.main}
SECTIONS |= {
    name: getattr(features, name) for name in ("methods", "shapes", "metrics", "readers", "exporters", "commands")
}

if __name__ == "__main__":
    print(f"1 MM = {1000 * unit():.1f} ms")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name in sys.argv[1:] or SECTIONS:
            (SECTIONS | {"scale": scale.main})[name]()
