"""Telling data sets apart by their contents, with nothing heavy imported."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

PARTNET_TREES = ("result_after_merging.json", "result.json")
SCAN_MESH, SCAN_LABELS = "labels.instances.annotated.v2.ply", "semseg.v2.json"
MODEL_INFO, ATISS_BOXES = "model_info.json", "boxes.npz"
MODELS = (".glb", ".gltf", ".obj", ".ply", ".stl")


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


def graph_files(path: Path) -> list[Path]:
    """3DSSG's or SG-FRONT's files of graphs. In a folder, whole-scan graphs count only where there are no others."""
    files = sorted(path.glob("relationships*.json")) if path.is_dir() else [path]
    found = []
    for file in files:
        if file.suffix.lower() == ".json" and file.is_file():
            with file.open("rb") as stream:
                found += [file] * bool(re.match(rb'.{0,200}"scans"\s*:\s*\[', stream.read(400), re.DOTALL))
    return [file for file in found if "merged" not in file.name and file.name != "relationships.json"] or found


def is_scene_graphs(source: str) -> bool:
    return bool(graph_files(Path(source)))


def is_scans(source: str) -> bool:
    """A scan's folder, or a folder of them."""
    path = Path(source)
    return path.is_dir() and any((folder / SCAN_MESH).is_file() for folder in (path, *islice(path.iterdir(), 200)))


def model_files(folder: Path) -> Iterator[Path]:
    """Models in folders that are named for their categories."""
    for category in sorted(each for each in folder.iterdir() if each.is_dir() and not each.name.startswith(".")):
        files = (file for pattern in ("*", "*/*") for file in sorted(category.glob(pattern)))
        yield from (file for file in files if file.suffix.lower() in MODELS and not file.name.startswith("."))


def is_models(source: str) -> bool:
    """A folder that holds models, and no scene files beside them."""
    path = Path(source)
    return (
        path.is_dir()
        and any(model_files(path))
        and not any(
            file for kind in ("jsonl", "json") for file in islice(path.rglob(f"*.{kind}"), 20) if _holds_scenes(file)
        )
    )


def _holds_scenes(file: Path) -> bool:
    with file.open("rb") as stream:
        return b'"floor"' in stream.read(2000)


def json_files(path: Path) -> list[Path]:
    """The file, or those of the folder."""
    files = (file for file in path.iterdir() if file.suffix.lower() == ".json") if path.is_dir() else [path]
    return sorted(
        file for file in files if not file.name.startswith(".") and file.name not in (MODEL_INFO, "bboxes.json")
    )


def starts_with(source: str, pattern: bytes) -> bool:
    """Whether a JSON file, or any of a folder's first few, has this near its start."""
    path = Path(source)
    for file in json_files(path)[:40] if path.exists() else ():
        if file.is_file() and file.suffix.lower() in (".json", ".geojson"):
            with file.open("rb") as stream:
                if re.search(pattern, stream.read(4000).replace(b"\0", b"")):
                    return True
    return False


def is_front(source: str) -> bool:
    return starts_with(source, rb'"(jid|aid|code_version|north_vector)"\s*:') and not is_ssr(source)


def is_ssr(source: str) -> bool:
    return starts_with(source, rb'"(bounds_bottom|bounds_top)"\s*:|"desc"\s*:[^{}]*"jid"')


def is_atiss(source: str) -> bool:
    path = Path(source)
    return path.is_dir() and any((folder / ATISS_BOXES).is_file() for folder in (path, *islice(path.iterdir(), 50)))


def is_future(source: str) -> bool:
    return Path(source).is_dir() and Path(source, MODEL_INFO).is_file() and not (is_front(source) or is_ssr(source))
