"""Train for a moment, and measure the run beside shipped weights and a file of scenes from elsewhere."""

import scenekit

scenekit.train("anchor", "builtin:40", steps=5, out="run", quiet=True)
scenekit.save(scenekit.builtin_rooms(6, seed=3), "theirs.jsonl")
for row in scenekit.compare(["run", "atiss", "theirs.jsonl"], rooms=6, metrics=["valid", "objects"]).rows:
    print(f"{row.label:16}", row.cell("valid"), row.cell("objects"))
