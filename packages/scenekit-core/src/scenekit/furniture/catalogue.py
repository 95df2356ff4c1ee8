"""Which builder makes each category, and furnishing a whole scene with them."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from scenekit.furniture import accessories, beds, seats, storage, tables
from scenekit.furniture.kit import Kit, Solid
from scenekit.furniture.palettes import Palette, palette_for
from scenekit.geometry import boxes as bx
from scenekit.geometry.meshes import Mesh, cuboid
from scenekit.layout import seeded
from scenekit.part_trees import leaf_part, parent_part
from scenekit.scene import Part, Scene, Shape
from scenekit.traits import KNOWN

Size = tuple[float, float, float]


@dataclass(frozen=True)
class Builder:
    """A piece outside the sizes that its builder is made for is built at the nearest of them, and stretched."""

    build: Callable[[Kit], None]
    smallest: Size
    largest: Size


BUILDERS: dict[str, Builder] = {
    "double_bed": Builder(beds.bed, (1.3, 1.8, 0.7), (2.6, 2.6, 1.8)),
    "single_bed": Builder(beds.bed, (0.8, 1.8, 0.7), (1.8, 2.4, 1.5)),
    "kids_bed": Builder(beds.kids_bed, (0.6, 1.2, 0.6), (1.8, 2.3, 1.6)),
    "sofa": Builder(seats.sofa, (1.2, 0.7, 0.65), (3.8, 1.2, 1.1)),
    "corner_sofa": Builder(seats.corner_sofa, (2.1, 1.2, 0.65), (4.2, 2.6, 1.1)),
    "armchair": Builder(seats.armchair, (0.6, 0.6, 0.65), (1.2, 1.1, 1.15)),
    "dining_chair": Builder(seats.dining_chair, (0.38, 0.4, 0.68), (0.7, 0.7, 1.15)),
    "chair": Builder(seats.chair, (0.42, 0.45, 0.68), (1.0, 1.0, 1.25)),
    "stool": Builder(seats.stool, (0.3, 0.3, 0.25), (1.9, 0.9, 0.9)),
    "dining_table": Builder(tables.dining_table, (0.6, 0.6, 0.6), (3.4, 1.8, 1.1)),
    "coffee_table": Builder(tables.low_table, (0.45, 0.4, 0.25), (1.8, 1.4, 0.7)),
    "side_table": Builder(tables.low_table, (0.3, 0.3, 0.35), (1.0, 0.9, 0.9)),
    "desk": Builder(tables.desk, (0.7, 0.4, 0.6), (2.6, 1.1, 2.2)),
    "dressing_table": Builder(tables.dressing_table, (0.6, 0.32, 0.65), (1.8, 0.7, 1.9)),
    "nightstand": Builder(storage.nightstand, (0.3, 0.28, 0.35), (0.9, 0.65, 0.9)),
    "dresser": Builder(storage.dresser, (0.45, 0.3, 0.55), (2.2, 0.7, 1.6)),
    "sideboard": Builder(storage.sideboard, (0.7, 0.28, 0.55), (2.8, 0.65, 1.5)),
    "tv_stand": Builder(storage.tv_stand, (0.9, 0.28, 0.32), (3.6, 0.65, 1.0)),
    "wardrobe": Builder(storage.wardrobe, (0.6, 0.35, 1.3), (3.8, 0.8, 2.8)),
    "cabinet": Builder(storage.cabinet, (0.45, 0.28, 0.6), (2.6, 0.7, 2.6)),
    "bookcase": Builder(storage.bookcase, (0.4, 0.2, 0.5), (3.6, 0.6, 2.8)),
    "shelf": Builder(storage.shelf, (0.3, 0.18, 0.3), (2.0, 0.6, 2.4)),
    "other": Builder(storage.other, (0.2, 0.2, 0.15), (1.5, 1.0, 1.2)),
    "pendant_lamp": Builder(accessories.pendant_lamp, (0.12, 0.12, 0.2), (2.2, 1.5, 2.5)),
    "ceiling_lamp": Builder(accessories.ceiling_lamp, (0.15, 0.15, 0.05), (1.4, 1.2, 1.4)),
    "floor_lamp": Builder(accessories.floor_lamp, (0.22, 0.22, 0.9), (0.8, 0.8, 2.2)),
    "table_lamp": Builder(accessories.table_lamp, (0.14, 0.14, 0.25), (0.5, 0.5, 0.8)),
    "plant": Builder(accessories.plant, (0.2, 0.2, 0.3), (1.3, 1.3, 2.4)),
    "vase": Builder(accessories.vase, (0.06, 0.06, 0.1), (0.5, 0.5, 1.0)),
    "tv": Builder(accessories.tv, (0.5, 0.1, 0.35), (2.0, 0.35, 1.3)),
}


def build_piece(
    category: str, size: Sequence[float], rng: Generator, palette: Palette, hand: int = 1
) -> tuple[Part, dict[str, Mesh]]:
    """A part tree that fills a box of `size` exactly, and its leaves' meshes. An unknown category is a plain box."""
    if builder := BUILDERS.get(category):
        kit = Kit(np.clip(size, builder.smallest, builder.largest).tolist(), rng, hand)
        builder.build(kit)
        solids = kit.solids
    else:
        solids = [Solid("body", cuboid(size), "soft")]
    vertices = np.concatenate([solid.mesh.vertices for solid in solids])
    low, high = vertices.min(axis=0), vertices.max(axis=0)
    meshes: dict[str, Mesh] = {}
    groups: dict[str, list[Part]] = {}
    children: list[Part] = []
    for solid in solids:
        fitted = (solid.mesh.vertices - (low + high) / 2) * (size / (high - low))
        group, _, label = solid.path.rpartition("/")
        leaf = leaf_part(
            label, Mesh(fitted, solid.mesh.faces), meshes, material=solid.material, color=palette[solid.material]
        )
        (groups.setdefault(group, []) if group else children).append(leaf)
    return parent_part(category, [*(parent_part(label, parts) for label, parts in groups.items()), *children]), meshes


def free_hand(scene: Scene, index: int) -> int:
    """The side of an L-shaped piece, as the sign of its own x, that is away from whatever stands in its bend."""
    category = KNOWN.get(scene.objects[index].category)
    if category is None or not category.has_bend:
        return 1
    boxes = scene.boxes
    inside = (bx.penetrations(boxes[index], boxes) > 0.01) & (bx.height_overlaps(boxes[index], boxes) > 0.01)
    return -1 if bx.points_in_frame(boxes[index], boxes[inside, :2])[:, 0].sum() > 0 else 1


def build_furniture(scene: Scene, rng: Generator) -> Scene:
    """Shape every piece that has no shape, in one palette. Pieces of one category share their build."""
    palette, seed = palette_for(scene, rng), int(rng.integers(2**62))
    meshes = dict(scene.meshes) if any(piece.shape for piece in scene.objects) else {}
    shapes: dict[tuple[object, ...], Shape] = {}
    pieces = []
    for index, piece in enumerate(scene.objects):
        if piece.shape is None:
            key = (piece.category, piece.size, hand := free_hand(scene, index))
            if key not in shapes:
                style = seeded(seed, zlib.crc32(piece.category.encode()))
                parts, own = build_piece(piece.category, piece.size, style, palette, hand)
                shapes[key] = Shape(backend="procedural", parts=parts)
                meshes |= own
            piece = piece.model_copy(update={"shape": shapes[key]})
        pieces.append(piece)
    return scene.changed(objects=tuple(pieces)).with_meshes(meshes)
