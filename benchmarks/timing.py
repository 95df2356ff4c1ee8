"""The unit, MM: the time of one 1024 x 1024 x 1024 float32 matrix product on one thread, in the same run."""

import os
import subprocess
import sys
import time
from functools import cache

import numpy as np
import torch


def seconds(work, repeats=3):
    """The median processor time, after one call to warm up. With no repeats, that first call's."""
    times = []
    for _ in range(1 + repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return float(np.median(times[1:] or times))


def process(*words):
    """A fresh Python's processor seconds, and its peak memory in MB."""
    child = subprocess.Popen(
        [sys.executable, *map(str, words)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        env=os.environ | {"OMP_NUM_THREADS": "1"},
    )
    errors, (_, status, used) = child.stderr.read(), os.wait4(child.pid, 0)
    if status:
        raise RuntimeError(errors.decode())
    return used.ru_utime + used.ru_stime, used.ru_maxrss / 1024


def command(*words):
    return process("-m", "scenekit", *words)[0]


@cache
def unit():
    matrix = torch.randn(1024, 1024)
    return seconds(lambda: torch.mm(matrix, matrix), 21)


def row(name, *costs):
    """A line of a Markdown table. Numbers are seconds, and are shown in MM."""
    cells = (each if isinstance(each, str) else f"{each / unit():.3g}" for each in costs)
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def table(*columns):
    print(f"\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
