"""Time and peak memory at ten times the size. It takes about half an hour."""

import json
from itertools import cycle, islice
from pathlib import Path

from timing import process, row, table

import scenekit


def main():
    scenekit.save(scenekit.builtin_rooms(1000, 9, "bedroom"), "some.jsonl")
    lines = [json.loads(line) for line in Path("some.jsonl").read_text().splitlines()]
    for count in (20_000, 200_000):
        with Path(f"{count}.jsonl").open("w") as file:
            file.writelines(
                json.dumps(line | {"id": f"h{k}/r"}) + "\n" for k, line in enumerate(islice(cycle(lines), count))
            )
    table("Work", "Rooms", "Seconds", "Peak MB")
    for words, counts in (
        ("train anchor --data {0}.jsonl --steps 100 --out run-{0}", (20_000, 200_000)),
        ("evaluate {0}.jsonl --real {0}.jsonl", (20_000, 200_000)),
        ("generate --floor 4x3.5 --room-type bedroom -n {0} --out made.jsonl", (10_000, 100_000)),
    ):
        for count in counts:
            seconds, memory = process("-m", "scenekit", *words.format(count).split())
            row(f"`{words.split()[0]}`", f"{count:,}", f"{seconds:.0f}", f"{memory:.0f}")
