"""Telling data sets apart by their contents, with nothing heavy imported."""

import re
from itertools import islice
from pathlib import Path

PARTNET_TREES = ("result_after_merging.json", "result.json")


def is_partnet(source: str) -> bool:
    """A shape's folder, or a folder of them."""
    return Path(source).is_dir() and any(
        (folder / name).is_file() and any((folder / meshes).is_dir() for meshes in ("objs", "textured_objs"))
        for folder in (Path(source), *islice(Path(source).iterdir(), 50))
        for name in PARTNET_TREES
    )


def is_structurenet(source: str) -> bool:
    """A shape's file, a folder of them, or a list of ids in such a folder."""
    path = Path(source)
    folder = path.parent if path.suffix == ".txt" else path
    if not path.exists() or not (folder.is_dir() or path.suffix.lower() == ".json"):
        return False
    for file in islice(folder.glob("*.json"), 5) if folder.is_dir() else [path]:
        if file.is_file():
            with file.open("rb") as stream:
                start = stream.read(20_000)
            if re.search(rb'"box"\s*:\s*\[', start) and b'"label"' in start and b'"floor"' not in start:
                return True
    return False
