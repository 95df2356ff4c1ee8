"""The scene file: a room, its pieces, and the hierarchy over them.

Metres and radians, right-handed, z up. At yaw 0 a piece faces -y.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import numpy as np
from jaxtyping import Float
from pydantic import BeforeValidator, Field, PrivateAttr, field_validator, model_validator

import scenekit
from scenekit.errors import quoted, suggestion
from scenekit.geometry.meshes import Mesh
from scenekit.room import MAX_SPAN, Coordinate, Label, Room
from scenekit.validation import Many, Model

if TYPE_CHECKING:
    from pathlib import Path

    import trimesh

    from scenekit.conversion import Arrays

FORMAT = 1
MAX_PIECES = 1000
MAX_ROOMS = 200
MAX_RELATIONS = 20_000

Name = Annotated[str, Field(min_length=1, max_length=500)]
Extent = Annotated[float, Field(gt=0, le=MAX_SPAN)]
Position = tuple[Coordinate, Coordinate, Coordinate]
Relation = tuple[Name, Name, Name]
EdgeKind = Literal["adjacent", "translation", "reflection", "rotation"]
HyperEdgeKind = Literal["rotation", "parallel"]
RoomEdgeKind = Literal["aligned", "inside"]


def _as_triple(relation: object) -> object:
    """A relation may be typed as words, as in `lamp left of bed`."""
    if isinstance(relation, str) and len(words := relation.replace(",", " ").split()) >= 3:
        return words[0], " ".join(words[1:-1]), words[-1]
    return relation


class PartEdge(Model):
    """A relation between two children of one part, by their positions in `children`."""

    kind: EdgeKind
    between: tuple[int, int]


class Part(Model):
    """A node of a piece's part tree. Its box is in the piece's frame, whose origin is the piece's centre."""

    label: Name
    center: Position
    size: tuple[Extent, Extent, Extent]
    rotation: Position = (0.0, 0.0, 0.0)
    """The axis about which the box is turned, as long as the angle."""
    children: Many["Part"] = ()
    edges: Many[PartEdge] = ()
    mesh: Name | None = None
    """A leaf's key in the scene's mesh file. The mesh is in the box's own frame. Left out: a plain box."""
    material: Name | None = None
    color: Annotated[str, Field(pattern=r"^#[0-9a-fA-F]{6}$")] | None = None

    def leaves(self) -> Iterator["Part"]:
        if not self.children:
            yield self
        for child in self.children:
            yield from child.leaves()

    @model_validator(mode="after")
    def _edges_join_children(self) -> Self:
        if any(not 0 <= index < len(self.children) for edge in self.edges for index in edge.between):
            raise ValueError(f"an edge names a child that {quoted(self.label)} does not have")
        return self


class Shape(Model):
    """What a piece looks like."""

    backend: Name
    parts: Part
    """The root's box is stretched to the piece's size."""
    code: tuple[float, ...] = Field(default=(), max_length=4096)
    """The latent code that it was decoded from."""
    weights: Name | None = None
    """The start of the SHA-256 of the weights that `code` belongs to."""
    credit: Name | None = None
    """Who made a retrieved model, and its terms. Exports carry it."""


class Node(Model):
    """A piece that has no place yet."""

    id: Name
    category: Label


class Piece(Node):
    """A piece of furniture, as an upright box."""

    center: Position
    size: tuple[Extent, Extent, Extent]
    """Full width, depth and height."""
    yaw: float = 0.0
    """Counter-clockwise about z. At 0 the piece faces -y."""
    locked: bool = False
    """A locked piece is never moved or dropped."""
    shape: Shape | None = None


class Region(Model):
    """Pieces that are used together."""

    label: Name
    objects: Many[Name] = Field(min_length=1)
    """The key piece, which names the region, comes first."""


class Edge(Model):
    """Adjacency or a symmetry between two pieces."""

    kind: EdgeKind
    between: tuple[Name, Name]


class HyperEdge(Model):
    """Three or more pieces round one centre, or in one row."""

    kind: HyperEdgeKind
    objects: Many[Name] = Field(min_length=3)


class RoomEdge(Model):
    """A piece is square to its nearest wall, or lies inside the walls."""

    kind: RoomEdgeKind
    object: Name


class Origin(Model):
    """What made a scene."""

    method: Name
    weights: Name | None = None
    """The start of the weights' SHA-256."""
    seed: int | None = None
    index: int | None = Field(default=None, ge=0)
    refined: bool = False
    changed: Many[Name] = ()
    """After an edit of the graph: the pieces that were drawn anew."""
    added: Many[Name] = ()
    """Those of them that the edit added."""
    edited: Many[Relation] = ()
    """The relations that the edit brought in."""


class Document(Model):
    """What scenes and graphs share."""

    scenekit: int = FORMAT
    """The format's version."""
    id: Name = "room"

    @field_validator("scenekit")
    @classmethod
    def _known_format(cls, version: int) -> int:
        if version != FORMAT:
            raise ValueError(f"this release reads format {FORMAT}, not {version}; upgrade scenekit for newer files")
        return version


class Graph(Document):
    """Pieces and the relations that they should meet, with or without a room."""

    room: Room | None = None
    room_type: Label | None = None
    """For a graph with no floor. `room: {type: bedroom}` says the same."""
    objects: tuple[Node, ...] = Field(min_length=1, max_length=MAX_PIECES)
    relations: tuple[Annotated[tuple[Name, Label, Name], BeforeValidator(_as_triple)], ...] = Field(
        default=(), max_length=MAX_RELATIONS
    )

    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, data: object) -> object:
        if not isinstance(data, dict):
            return data
        data = {key: value for key, value in data.items() if value is not None}
        if isinstance(room := data.get("room"), dict) and set(room) == {"type"}:
            data["room_type"] = data.pop("room")["type"]
        return data

    @model_validator(mode="after")
    def _ids_resolve(self) -> Self:
        _check_ids(self.objects, {"relations": (end for r in self.relations for end in r[::2])})
        return self


class Scene(Document):
    """A room and what stands in it. With no objects, it is a plan."""

    flat: Name | None = None
    """The id of the flat that it is a room of."""
    room: Room
    want: Many[Name] = Field(default=(), max_length=200)
    """For a plan: pieces to have, as `CATEGORY[:COUNT][=WxDxH]`."""
    without: Many[Name] = Field(default=(), max_length=1000)
    """For a plan: categories to leave out."""
    fullness: float | None = Field(default=None, ge=0, le=1)
    """For a plan: from 0, bare, to 1, full."""
    objects: Many[Piece] = Field(default=(), max_length=MAX_PIECES)
    relations: Many[Relation] = Field(default=(), max_length=MAX_RELATIONS)
    """Subject, predicate, object."""
    regions: Many[Region] = ()
    edges: Many[Edge] = ()
    hyper_edges: Many[HyperEdge] = ()
    room_edges: Many[RoomEdge] = ()
    origin: Origin | None = None
    notes: Many[str] = ()
    """What the user should know, such as a piece that refinement dropped."""
    mesh_file: Annotated[str, Field(pattern=r"^[^/\\:\x00]+\.safetensors$")] | None = None
    """The name of the file beside this one that holds the parts' meshes."""

    _meshes: Mapping[str, Mesh] = PrivateAttr(default={})

    @field_validator("want", "without", mode="before")
    @classmethod
    def _as_typed(cls, entries: object) -> object:
        """In YAML, `nightstand: 2` is a mapping, and one word is no list."""
        if isinstance(entries, str):
            return [each for each in entries.split(",") if each.strip()]
        entries = [entries] if isinstance(entries, dict) else () if entries is None else entries
        if not isinstance(entries, list | tuple):
            return entries
        return [text for e in entries for text in ([f"{k}:{v}" for k, v in e.items()] if isinstance(e, dict) else [e])]

    @property
    def meshes(self) -> Mapping[str, Mesh]:
        """The parts' meshes, by the key in `Part.mesh`."""
        return self._meshes

    @property
    def boxes(self) -> Float[np.ndarray, "pieces 7"]:
        """Centre, size and yaw of each piece."""
        return boxes_of(self.objects)

    def save(self, path: "str | Path") -> "Path":
        """Write it in the format that the extension names, such as `.glb`, `.png` or `.json`."""
        return scenekit.save(self, path)[0]

    def to_trimesh(self) -> "trimesh.Scene":
        """The room with its shapes, z up."""
        return scenekit.to_trimesh(self)

    def to_arrays(self, categories: Sequence[str] | None = None) -> "Arrays":
        """A batch of one room."""
        return scenekit.to_arrays(self, categories)

    def _repr_html_(self) -> str:
        from scenekit.export.pages import inline_html

        return inline_html(self)

    def __repr__(self) -> str:
        pieces = ", ".join(piece.id for piece in self.objects) or "empty"
        return f"<Scene {self.id!r}: {self.room.type or 'room'} of {self.room.polygon.area:.1f} m²; {pieces}>"

    __str__ = __repr__

    def changed(self, **fields: Any) -> Self:
        """A copy with other values, which are trusted to be valid."""
        return self.model_copy(update=fields)

    def with_meshes(self, meshes: Mapping[str, Mesh]) -> Self:
        scene = self.changed(mesh_file=None)
        scene._meshes = meshes
        return scene

    @model_validator(mode="after")
    def _ids_resolve(self) -> Self:
        mentions: dict[str, Iterable[str]] = {
            "relations": (end for relation in self.relations for end in relation[::2]),
            "regions": (member for region in self.regions for member in region.objects),
            "edges": (end for edge in self.edges for end in edge.between),
            "hyper_edges": (member for edge in self.hyper_edges for member in edge.objects),
            "room_edges": (edge.object for edge in self.room_edges),
        }
        _check_ids(self.objects, mentions)
        return self


class Flat(Document):
    """Rooms in one frame."""

    rooms: tuple[Scene | Room, ...] = Field(min_length=1, max_length=MAX_ROOMS)


def _check_ids(nodes: Sequence[Node], mentions: Mapping[str, Iterable[str]]) -> None:
    counts = Counter(node.id for node in nodes)
    for name, count in counts.items():
        if count > 1:
            raise ValueError(f"objects: the id {quoted(name)} is used {count} times; give each object its own")
    for field, names in mentions.items():
        for name in names:
            if name not in counts:
                raise ValueError(f"{field}: {quoted(name)} is not an object; {suggestion(name, counts)}")


def boxes_of(pieces: Iterable[Piece]) -> Float[np.ndarray, "pieces 7"]:
    return np.array([(*p.center, *p.size, p.yaw) for p in pieces]).reshape(-1, 7)


def placement(box: Float[np.ndarray, " 7"]) -> dict[str, Any]:
    """A box as a piece's `center`, `size` and `yaw`, to a tenth of a millimetre."""
    return _placements(box[None])[0]


def _placements(boxes: Float[np.ndarray, "pieces 7"]) -> list[dict[str, Any]]:
    rows, yaws = (boxes[:, :6].round(4) + 0.0).tolist(), (np.pi - (np.pi - boxes[:, 6]) % (2 * np.pi)).tolist()
    return [
        {"center": (x, y, z), "size": (max(w, 1e-4), max(d, 1e-4), max(h, 1e-4)), "yaw": round(yaw, 5) + 0.0}
        for (x, y, z, w, d, h), yaw in zip(rows, yaws, strict=True)
    ]


def pieces_from(
    categories: Sequence[str],
    boxes: Float[np.ndarray, "pieces 7"],
    taken: Iterable[str] = (),
    ids: Sequence[str | None] | None = None,
) -> tuple[Piece, ...]:
    """Pieces that have no id are numbered within their category, as `nightstand-2`, avoiding the ids in `taken`."""
    used, pieces = {*taken, *(ids or ())}, []
    counts: Counter[str] = Counter()
    for category, place, name in zip(
        categories, _placements(np.reshape(boxes, (-1, 7))), ids or [None] * len(categories), strict=True
    ):
        while name is None:
            counts[category] += 1
            name = None if f"{category}-{counts[category]}" in used else f"{category}-{counts[category]}"
        pieces.append(Piece(id=name, category=category, **place))
    return tuple(pieces)
