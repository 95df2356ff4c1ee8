"""A data set's categories and room types, with their traits and statistics."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
from pydantic import Field

from scenekit.errors import SceneKitError, quoted, suggestion
from scenekit.geometry import boxes as bx
from scenekit.geometry.walls import outline, wall_boxes, walls_behind
from scenekit.relations import RULES
from scenekit.room import normalised_name
from scenekit.scene import Extent, Graph, Scene
from scenekit.shape_vocabulary import ShapeVocabulary
from scenekit.traits import KNOWN, STRUCTURE, Traits, TraitTable, trait_table
from scenekit.validation import Model

UNTYPED = "room"
"""The type under which rooms that state none are learned."""


class Category(Model):
    traits: Traits
    count: int = Field(ge=0)
    size: tuple[Extent, Extent, Extent]
    """The median size."""
    smallest: tuple[Extent, Extent, Extent]
    largest: tuple[Extent, Extent, Extent]
    """With `smallest`, the range of all but the most extreme 0.5% at each end."""


class RoomType(Model):
    count: int = Field(ge=1)
    area: float = Field(gt=0)
    """The median floor area."""
    essentials: tuple[str, ...] = ()
    """The roles that two thirds of such rooms fill."""


class Vocabulary(Model):
    """Categories are listed most important first; a network's class index is the position in that list."""

    categories: dict[str, Category] = Field(min_length=1)
    room_types: dict[str, RoomType] = Field(min_length=1)
    has_openings: bool = False
    has_walls: bool = True
    relations: tuple[str, ...] = ()
    """The data's own names for relations, beyond those that have a rule."""
    shapes: ShapeVocabulary | None = None
    """Of the shapes that the run learned, if any."""

    @classmethod
    def of(cls, scenes: Sequence[Scene]) -> "Vocabulary":
        sizes, rooms = defaultdict(list), defaultdict(list)
        for scene in scenes:
            rooms[scene.room.type or UNTYPED].append(scene)
            for piece in scene.objects:
                sizes[piece.category].append(piece.size)
        traits = traits_of(scenes)
        categories = {}
        for name in sorted(sizes, key=lambda name: (-traits[name].importance, name)):
            smallest, size, largest = np.percentile(sizes[name], [0.5, 50, 99.5], axis=0).round(4).clip(1e-4).tolist()
            count = len(sizes[name])
            categories[name] = Category(traits=traits[name], count=count, size=size, smallest=smallest, largest=largest)
        room_types = {}
        for name, group in sorted(rooms.items()):
            filled = Counter(role for scene in group for role in {traits[p.category].role for p in scene.objects})
            room_types[name] = RoomType(
                count=len(group),
                area=round(float(np.median([scene.room.polygon.area for scene in group])), 2),
                essentials=tuple(
                    sorted(role for role, count in filled.items() if role and count >= len(group) * 2 / 3)
                ),
            )
        return cls(
            categories=categories,
            room_types=room_types,
            has_openings=any(scene.room.openings for scene in scenes),
            has_walls=any(scene.room.walls for scene in scenes),
            relations=tuple(sorted({normalised_name(r[1]) for scene in scenes for r in scene.relations} - set(RULES))),
        )

    @cached_property
    def traits(self) -> dict[str, Traits]:
        return {name: category.traits for name, category in self.categories.items()}

    @cached_property
    def category_index(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.categories)}

    def trait_table(self) -> TraitTable:
        """A row for each class index."""
        return trait_table(self.traits.values())

    def type_index(self, room_type: str | None) -> int:
        name = room_type or UNTYPED
        if name not in self.room_types:
            raise SceneKitError(f"unknown room type {quoted(name)}; {suggestion(name, self.room_types)}")
        return list(self.room_types).index(name)

    def likeliest_type(self, scene: Scene, graph: Graph | None = None, wished: Sequence[str] = ()) -> str:
        """The room type that best explains a floor of this area and its pieces; or, given a graph, its nodes alone."""
        nodes = (*scene.objects, *(graph.objects if graph else ()))
        area, roles = (
            scene.room.polygon.area,
            {self.traits[n.category].role for n in nodes if n.category in self.traits},
        )
        roles |= {self.traits[name].role for name in wished}
        odds = {
            name: np.log(kind.count)
            + 8 * len(roles.intersection(kind.essentials))
            - (4 * len(set(kind.essentials) - roles) if graph else 3 * np.log(area / kind.area) ** 2)
            for name, kind in self.room_types.items()
        }
        return max(odds, key=odds.__getitem__)


def traits_of(scenes: Iterable[Scene]) -> dict[str, Traits]:
    """The known categories' traits, and an estimate for each other category from how these scenes use it."""
    seen = defaultdict(list)
    for scene in scenes:
        if all(piece.category in KNOWN for piece in scene.objects):
            continue
        boxes = scene.boxes
        _, gap, askew = walls_behind(wall_boxes(outline(scene.room.floor), scene.room.height), boxes)
        raised = bx.bottoms(boxes) > 0.2
        hangs = (bx.bottoms(boxes) > 1.2) & (bx.tops(boxes) > scene.room.height - 0.1)
        facts = np.column_stack([(gap < 0.2) & (np.abs(askew) < 0.1), hangs, raised & ~hangs, bx.areas(boxes)])
        for piece, row in zip(scene.objects, facts, strict=True):
            if piece.category not in KNOWN:
                seen[piece.category].append(row)
    return KNOWN | {name: _estimated(name, *np.mean(rows, axis=0)) for name, rows in seen.items()} | STRUCTURE


def _estimated(name: str, on_wall: float, hanging: float, raised: float, area: float) -> Traits:
    standing = bool(hanging + raised < 0.5)
    return Traits(
        importance=round(float(np.clip(0.55 * np.sqrt(area), 0.05, 0.95 if standing else 0.25)), 3),
        region="ceiling" if hanging > 0.5 else name,
        backs_wall=bool(on_wall > 0.6),
        needs_wall=bool(on_wall > 0.9),
        holds=standing,
        hangs=bool(hanging > 0.5),
        stands_on=bool(raised > 0.5),
        access="any" if standing and area > 0.4 else "none",
    )
