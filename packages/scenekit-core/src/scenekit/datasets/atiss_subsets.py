"""The filters by which ATISS, and the papers after it, pick their rooms of 3D-FRONT."""

import csv
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from scenekit.errors import SceneKitError, quoted, suggestion
from scenekit.geometry import boxes as bx
from scenekit.scene import Scene
from scenekit.traits import KNOWN

_EVERYWHERE = {
    *("armchair", "bookcase/jewelry armoire", "ceiling lamp", "chaise longue sofa", "children cabinet"),
    *("classic chinese chair", "coffee table", "corner/side table", "desk", "dining chair", "dining table"),
    *("drawer chest/corner cabinet", "footstool/sofastool/bed end stool/stool", "l-shaped sofa", "lazy sofa"),
    *("lounge chair/cafe chair/office chair", "loveseat sofa", "pendant lamp", "round end table", "shelf"),
    *("sideboard/side cabinet/console table", "three-seat/multi-seat sofa", "wardrobe"),
}
_BEDS, _DRESSING, _BAR = (
    {"king-size bed", "single bed", "kids bed"},
    {"dressing table", "dressing chair"},
    {"barstool", "wine cabinet"},
)
_SUBSETS = {
    # The word in the room's type, the most pieces, the longest side, the further labels, and the list's name.
    "bedroom": ("bed", 13, 6, _BEDS | _DRESSING | {"nightstand", "tv stand"}, "bedroom"),
    "living": ("living", 21, 12, _BAR | {"tv stand"}, "livingroom"),
    "dining": ("dining", 21, 12, _BAR | {"tv stand"}, "diningroom"),
    "library": ("library", 10**6, 6, _BAR | _DRESSING, "library"),
}


@dataclass(frozen=True)
class Subset:
    name: str
    rooms: frozenset[str] | None
    """Those of the chosen splits; None with no list."""
    banned: frozenset[str]
    """Rooms and models."""
    without_lamps: bool

    @classmethod
    def of(cls, name: str | None, home: Path, named: bool, split: str | None, without_lamps: bool) -> "Subset | None":
        if name is None:
            if named or split or without_lamps:
                raise SceneKitError(f"--splits, --split and --without-lamps need --subset: {', '.join(_SUBSETS)}")
            return None
        if name not in _SUBSETS:
            raise SceneKitError(f"--subset: unknown subset {quoted(name)}; {suggestion(name, _SUBSETS)}")
        file, rooms = f"{_SUBSETS[name][-1]}_threed_front_splits.csv", None
        folder = next(
            (each for each in (home, home / "splits", home.parent / "splits") if (each / file).is_file()), home
        )
        if (folder / file).is_file():
            rows = [row for row in csv.reader(_lines(folder / file)) if len(row) > 1]
            parts = {row[1].strip() for row in rows}
            for part in (wanted := set(split.split(",")) if split else parts) - parts:
                raise SceneKitError(f"--split: {folder / file} has no {quoted(part)}; {suggestion(part, parts)}")
            rooms = frozenset(row[0].strip() for row in rows if row[1].strip() in wanted)
        elif named or split:
            raise SceneKitError(f"{home}: has no {file}; name the folder of ATISS's lists with --splits")
        lists = (folder / each for each in ("invalid_threed_front_rooms.txt", "black_list.txt"))
        return cls(
            name,
            rooms,
            frozenset(line.strip() for path in lists if path.is_file() for line in _lines(path)),
            without_lamps,
        )

    def rejects(self, entry: Any, scene: Scene, placed: list[tuple[str, Any]], labels: list[str]) -> str | None:
        """Why the room is not in the subset, or None."""
        word, most, longest, further, _ = _SUBSETS[self.name]
        scales, boxes = np.array([child["scale"] for _, child in placed], dtype=float), scene.boxes
        causes = {
            "of another type": word not in entry["type"].lower(),
            "with a mirrored or overscaled piece": scales.min() < 1e-5 or scales.max() > 5,
            "with too few or too many pieces": not 3 <= len(placed) <= most,
            "with a piece outside the vocabulary": not (_EVERYWHERE | further).issuperset(labels),
            "with a piece that could not be read": len(placed) > len(boxes),
            "with no bed": self.name == "bedroom" and _BEDS.isdisjoint(labels),
            "that are too large": np.ptp(scene.room.floor, axis=0).max() > longest,
            "with a piece under the floor or over 4 m": bx.bottoms(boxes).min() < -0.005 or bx.tops(boxes).max() > 4,
            "on a list of bad rooms or models": not self.banned.isdisjoint(
                [entry["instanceid"], *(model for model, _ in placed)]
            ),
            "not in the split": self.rooms is not None and entry["instanceid"] not in self.rooms,
        }
        return next((f"rooms {cause}" for cause, holds in causes.items() if holds), None)

    def trimmed(self, scene: Scene) -> Scene:
        return scene.changed(
            objects=tuple(p for p in scene.objects if not (self.without_lamps and KNOWN[p.category].hangs))
        )

    @staticmethod
    def first_of_its_name() -> Callable[[Scene], str | None]:
        """The lists name rooms without their houses, so ATISS keeps one room of each name."""
        seen = set[str]()

        def repeats(scene: Scene) -> str | None:
            name, count = scene.id.rpartition("_")[2], len(seen)
            seen.add(name)
            return "rooms with an earlier room's name" if len(seen) == count else None

        return repeats


def _lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
