"""Scenes and requests as packed graphs with boxes, in the plan's axes and about the room's middle."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from scenekit.geometry import boxes as bx
from scenekit.geometry.shell import Shell
from scenekit.layout import Layout, Request
from scenekit.nn.graphs import Graphs
from scenekit.nn.placing import Floors, padded, random_scales, scaled_boxes
from scenekit.relations import DIRECTIONS, NAMES, Links, chosen_links, true_relations
from scenekit.room import normalised_name
from scenekit.scene import Relation, Scene, boxes_of
from scenekit.vocabulary import Vocabulary

_MOST_LABELLED = 60
"""Of a larger scene, only so many pieces get relations by rule."""


def _links(ids: Sequence[str], relations: Sequence[Relation], vocabulary: Vocabulary) -> Links:
    place, names = (
        {name: k for k, name in enumerate(ids)},
        {name: k for k, name in enumerate((*NAMES, *vocabulary.relations))},
    )
    rows = [(place.get(s, -1), names.get(normalised_name(p), -1), place.get(o, -1)) for s, p, o in relations]
    return np.array([row for row in rows if min(row) >= 0], dtype=int).reshape(-1, 3)


def _frame(shell: Shell | None, boxes: np.ndarray) -> np.ndarray:
    middle = np.append(boxes[:, :2].mean(axis=0) if len(boxes) else np.zeros(2), np.zeros(5))
    return middle if shell is None else shell.frame


@dataclass(frozen=True)
class GraphExample:
    """A scene's pieces in a given order. Its boxes are in `frame`."""

    shell: Shell | None
    room_type: int
    frame: Float[np.ndarray, " 7"]
    category: Int[np.ndarray, " pieces"]
    boxes: Float[np.ndarray, "pieces 7"]
    links: Links | None
    """None for a scene that carries no relations."""

    @classmethod
    def of(cls, scene: Scene, vocabulary: Vocabulary) -> "GraphExample":
        shell = Shell.of(scene.room, vocabulary.has_openings) if vocabulary.has_walls else None
        frame, ids = _frame(shell, scene.boxes), [piece.id for piece in scene.objects]
        category = np.array([vocabulary.category_index[piece.category] for piece in scene.objects])
        links = _links(ids, scene.relations, vocabulary) if scene.relations else None
        return cls(
            shell, vocabulary.type_index(scene.room.type), frame, category, bx.in_frame(frame, scene.boxes), links
        )


@dataclass(frozen=True)
class GraphBatch:
    graphs: Graphs
    boxes: Float[Tensor, "pieces 7"]
    slots: Bool[Tensor, "rooms slots"]
    """Where the pieces go when they are padded."""
    floors: Floors | None

    def padded(self, values: Tensor) -> Tensor:
        result = values.new_zeros(*self.slots.shape, *values.shape[1:])
        result[self.slots] = values
        return result


def _turned(boxes: Float[Tensor, "rooms boxes 7"], angle: Float[Tensor, " rooms"]) -> Tensor:
    cos, sin, (x, y) = angle.cos()[:, None], angle.sin()[:, None], boxes[..., :2].unbind(-1)
    moved = torch.stack([cos * x - sin * y, sin * x + cos * y], dim=-1)
    return torch.cat([moved, boxes[..., 2:6], boxes[..., 6:] + angle[:, None, None]], dim=-1)


def _packed(categories: Sequence[np.ndarray], links: Sequence[Links], device: torch.device) -> tuple[Graphs, Tensor]:
    slots = padded([np.ones(len(each), dtype=bool) for each in categories], device)
    starts = np.cumsum([0, *map(len, categories)])
    rows = np.concatenate([each + (start, 0, start) for each, start in zip(links, starts, strict=False)])  # noqa: RUF005
    category = torch.from_numpy(np.concatenate(categories)).to(device)
    room = slots.nonzero()[:, 0]
    return Graphs(
        category, room, len(slots), torch.from_numpy(rows).to(device), torch.ones_like(room, dtype=torch.bool)
    ), slots


def graph_batch(
    examples: Sequence[GraphExample], vocabulary: Vocabulary, vary: bool, device: torch.device
) -> GraphBatch:
    """Scenes with no relations get from none to a dense graph by rule, anew each time.

    With `vary`, scenes are mirrored, turned and stretched, and those that have relations lose some and gain some.
    """
    rng, count = np.random.default_rng(int(torch.randint(2**62, ()))), len(examples)
    scale = random_scales(torch.zeros(count, 2, device=device), vary, 0.06 * vary)
    yaw = np.array([example.frame[bx.YAW] for example in examples])
    labelled = np.array([example.links is None for example in examples])
    angle = yaw + vary * np.pi / 2 * (
        rng.integers(4, size=count) + labelled * (rng.random(count) < 0.15) * rng.random(count)
    )
    turn = torch.from_numpy(angle).to(scale)
    boxes = _turned(scaled_boxes(padded([example.boxes for example in examples], device), scale)[0], turn)
    floors = None
    if shells := [example.shell for example in examples if example.shell]:
        floors = Floors.of(shells, [example.room_type for example in examples], device).scaled(scale)
        floors = replace(floors, boxes=_turned(floors.boxes, turn))

    some = boxes[:, :_MOST_LABELLED].cpu().numpy().copy()
    some[..., bx.WIDTH : bx.YAW] = some[..., bx.WIDTH : bx.YAW].clip(1e-3)
    true, structural = true_relations(some), vocabulary.trait_table()["structural"]
    ways = bx.turned(bx.turned(DIRECTIONS, -yaw[:, None]) * scale.cpu().numpy()[:, None], angle[:, None])
    renamed = (ways @ DIRECTIONS.T).argmax(axis=-1)
    links = []
    for k, example in enumerate(examples):
        free = ~structural[example.category[:_MOST_LABELLED]]
        table, own = true[k, : len(free), : len(free)] & (free[:, None] & free)[..., None], example.links
        if own is None:
            density = np.exp(rng.uniform(-1.0, 1.2)) * (rng.random() > 0.06)
            links.append(chosen_links(table, round(density * len(free)), rng))
            continue
        own = own[rng.random(len(own)) < (rng.uniform(0.3, 2) if vary else 1)]
        own[:, 1] = np.where(own[:, 1] < len(DIRECTIONS), renamed[k, own[:, 1] % len(DIRECTIONS)], own[:, 1])
        links.append(
            np.concatenate([own, chosen_links(table, vary * max(round(rng.uniform(-1, 2) * len(free)), 0), rng)])
        )
    graphs, slots = _packed([example.category for example in examples], links, device)
    return GraphBatch(graphs, boxes[slots], slots, floors)


@dataclass(frozen=True)
class Asked(GraphBatch):
    """Requests, with each room's given pieces first, and then the others by importance.

    `boxes` holds the given pieces' and, in a manipulation, those that the others had.
    """

    requests: Sequence[Request]
    ids: list[list[str]]
    frames: Float[np.ndarray, "rooms 7"]
    given: Bool[Tensor, " pieces"]
    before: Graphs
    """The graphs as they were, where the pieces that had a box are the present ones."""
    sizes: Float[Tensor, "pieces 3"]
    """NaN where any will do."""

    @classmethod
    def of(cls, requests: Sequence[Request], vocabulary: Vocabulary, device: torch.device) -> "Asked":
        ids, categories, links, old_links, boxes, frames, shells, flags, sizes = (list[Any]() for _ in range(9))
        for request in requests:
            assert request.graph
            given = {piece.id: piece for piece in request.given}
            nodes = [node for node in request.graph.objects if node.id not in given]
            nodes = [nodes[k] for k in request.rng.permutation(len(nodes))]
            nodes = [
                n
                for some in (request.given, nodes)
                for n in sorted(some, key=lambda n: vocabulary.category_index[n.category])
            ]
            old = {p.id: p for p in (request.before.objects if request.before else ())} | given
            had = np.array([node.id in old and old[node.id].category == node.category for node in nodes])
            own = np.tile([0.0, 0, 0, 1, 1, 1, 0], (len(nodes), 1))
            own[had] = boxes_of([old[node.id] for node, has in zip(nodes, had, strict=True) if has])
            shell = Shell.of(request.room, vocabulary.has_openings) if vocabulary.has_walls else None
            middle = own[had] if had.any() else np.array([request.room.polygon.centroid.coords[0]])
            frames.append(_frame(shell, middle) * (1, 1, 0, 0, 0, 0, 0))
            ids.append([node.id for node in nodes])
            categories.append(np.array([vocabulary.category_index[node.category] for node in nodes]))
            links.append(_links(ids[-1], request.graph.relations, vocabulary))
            old_links.append(_links(ids[-1], (request.before or request.graph).relations, vocabulary))
            boxes.append(own - frames[-1] * had[:, None])
            flags.append(np.column_stack([[node.id in given for node in nodes], had]))
            sizes += [request.sizes.get(node.id, (np.nan,) * 3) for node in nodes]
            shells += [shell] if shell else []
        (graphs, slots), floors = _packed(categories, links, device), None
        is_given, existed = padded(flags, device)[slots].unbind(1)
        before = _packed(categories, old_links, device)[0].only(existed)
        packed = padded(boxes, device)[slots]
        if shells:
            floors = Floors.of(shells, [vocabulary.type_index(request.room.type) for request in requests], device)
            floors = replace(floors, boxes=_turned(floors.boxes, packed.new_tensor([s.frame[bx.YAW] for s in shells])))
        return cls(
            graphs, packed, slots, floors, requests, ids, np.array(frames), is_given, before, packed.new_tensor(sizes)
        )

    def noise(self, width: int) -> Float[Tensor, "pieces width"]:
        """Unit normal, from each request's own generator."""
        drawn = [
            request.rng.standard_normal((len(ids), width)) for request, ids in zip(self.requests, self.ids, strict=True)
        ]
        return torch.from_numpy(np.concatenate(drawn)).to(self.boxes)

    def layouts(self, boxes: Tensor, vocabulary: Vocabulary, hints: Sequence[object] | None = None) -> list[Layout]:
        """The pieces that were not given, in the plans' coordinates."""
        names, values, category = (
            list(vocabulary.categories),
            boxes.double().cpu().numpy(),
            self.graphs.category.tolist(),
        )
        layouts, start = [], 0
        for request, ids, frame in zip(self.requests, self.ids, self.frames, strict=True):
            own = slice(start + len(request.given), start := start + len(ids))
            categories = [names[index] for index in category[own]]
            layouts.append(
                Layout(categories, values[own] + frame, ids[len(request.given) :], list(hints[own]) if hints else None)
            )
        return layouts
