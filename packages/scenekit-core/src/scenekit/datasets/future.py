"""3D-FUTURE: its categories, its models' extents, and its models as a library to retrieve from."""

import re
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np

from scenekit.datasets.models import shape_of_file
from scenekit.datasets.recognition import MODEL_INFO
from scenekit.datasets.scene_graphs import MOST_BYTES
from scenekit.documents import read_document
from scenekit.errors import SceneKitError
from scenekit.naming import category_named
from scenekit.retrieval import Model

CREDIT = "3D-FUTURE (Fu et al., Alibaba), under its terms of use"
_LARGEST = 10.0
_MISNAMED = {"lounge chair/cafe chair/office chair": "chair", "bed frame": "double_bed"}


class Future:
    """A folder with `model_info.json`, and a folder for each model or their extents in `bboxes.json`."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._measured = folder, dict[str, np.ndarray | None]()
        try:
            entries = read_document(folder / MODEL_INFO, MOST_BYTES)
            self.labels = {each["model_id"]: (each["category"] or "").lower().replace(" / ", "/") for each in entries}
        except (KeyError, TypeError, AttributeError):
            raise SceneKitError(f"{folder / MODEL_INFO}: is not 3D-FUTURE's list of models") from None
        listed = read_document(folder / "bboxes.json", MOST_BYTES) if (folder / "bboxes.json").is_file() else {}
        self.listed = listed if isinstance(listed, dict) else {}

    def category(self, model: str) -> str:
        return _category(self.labels.get(model, ""))

    def file(self, model: str) -> Path | None:
        path = self.folder / model / "raw_model.obj"
        return path if re.fullmatch(r"[\w-]+", model) and path.is_file() else None

    def raw_size(self, model: str) -> np.ndarray | None:
        """Width, depth and height in metres, as the model was made."""
        if model in self.listed:
            return np.array(self.listed[model], dtype=float) / 100
        if model not in self._measured:
            rows = (
                re.findall(rb"^v\s+(\S+)\s+(\S+)\s+(\S+)", path.read_bytes(), re.M)
                if (path := self.file(model))
                else []
            )
            self._measured[model] = np.ptp(np.array(rows, dtype=float), axis=0)[[0, 2, 1]] if rows else None
        return self._measured[model]


def in_metres(size: np.ndarray) -> np.ndarray:
    """Some models were made in centimetres, and are placed as if they were not."""
    return size / 100 if size.max() > _LARGEST else size


@cache
def _category(label: str) -> str:
    return _MISNAMED.get(label) or category_named(label) or "other"


future = cache(Future)


def future_beside(source: Path, models: str | None) -> Path:
    """The folder that the user named, or else one in or beside the data."""
    home = source.resolve() if source.is_dir() else source.resolve().parent
    near = [
        home,
        *(each for parent in (home, home.parent) for each in sorted(parent.glob("*[fF][uU][tT][uU][rR][eE]*"))),
    ]
    for folder in near if models is None else [Path(models).expanduser()]:
        if (folder := folder.parent if folder.name == MODEL_INFO else folder).is_dir() and (
            folder / MODEL_INFO
        ).is_file():
            return folder
    raise SceneKitError(
        f"{models or source}: 3D-FUTURE's {MODEL_INFO} is needed for the categories; name its folder with --models"
    )


def library(source: str) -> Iterator[Model]:
    models = future(Path(source).resolve())
    for name in sorted(path.name for path in models.folder.iterdir() if path.name in models.labels):
        if path := models.file(name):
            category = models.category(name)
            load = partial(shape_of_file, path, category, CREDIT, path.with_name("texture.png"))
            yield Model(name, category, partial(_size, models, name), load)


def _size(models: Future, name: str) -> np.ndarray | None:
    return None if (size := models.raw_size(name)) is None else in_metres(size)
