"""Scene graphs: from files and from scenes, checked for sense, and compared."""

import zlib
from collections import defaultdict
from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from os import PathLike
from pathlib import Path

import numpy as np

from scenekit.errors import SceneKitError, quoted, suggestion
from scenekit.layout import seeded
from scenekit.relations import NAMES, RULES, chosen_links, true_relations
from scenekit.room import normalised_name
from scenekit.scene import Graph, Node, Piece, Scene, placement
from scenekit.scene_files import read_graphs
from scenekit.traits import STRUCTURE
from scenekit.vocabulary import Vocabulary

MOST_NODES = 250
GraphSource = str | PathLike[str] | Graph | Iterable[Graph]


def load_graphs(source: GraphSource) -> list[Graph]:
    if isinstance(source, str | PathLike):
        return list(read_graphs(Path(source)))
    return [source] if isinstance(source, Graph) else list(source)


def graph_of(scene: Scene, label: bool = False) -> Graph:
    """A scene's categories and relations. With `label`, one that has none gets about one true relation a piece."""
    ids, relations = [piece.id for piece in scene.objects], scene.relations
    if label and not relations:
        links = chosen_links(true_relations(scene.boxes), len(ids), seeded(zlib.crc32(scene.id.encode())))
        relations = tuple((ids[s], NAMES[rule], ids[o]) for s, rule, o in links)
    return Graph.model_construct(
        id=scene.id,
        objects=tuple(Node(id=piece.id, category=piece.category) for piece in scene.objects),
        relations=tuple((s, normalised_name(p), o) for s, p, o in relations),
    )


def is_the_floor(node: Node, vocabulary: Vocabulary) -> bool:
    """Weights that know no floor as a piece take such a node for the room's own floor."""
    traits = STRUCTURE.get(node.category)
    return node.category not in vocabulary.categories and traits is not None and traits.role == "floor"


def without_floor(graph: Graph, vocabulary: Vocabulary) -> Graph:
    """What a method is shown of a graph: the nodes and the relations that its weights know."""
    nodes = tuple(node for node in graph.objects if not is_the_floor(node, vocabulary))
    ids, names = {node.id for node in nodes}, {*NAMES, *vocabulary.relations}
    relations = tuple(dict.fromkeys(r for r in graph.relations if r[1] in names and ids.issuperset(r[::2])))
    return graph.model_copy(update={"objects": nodes, "relations": relations})


def in_graph_order(scene: Scene, graph: Graph) -> Scene:
    """The scene with the graph's nodes first and all its relations. A node that it lacks is the room's floor."""
    pieces, (x0, y0, x1, y1) = {piece.id: piece for piece in scene.objects}, scene.room.polygon.bounds
    floor = placement(np.array([(x0 + x1) / 2, (y0 + y1) / 2, -0.0005, x1 - x0, y1 - y0, 0.001, 0]))
    first = [
        pieces.pop(n.id) if n.id in pieces else Piece(id=n.id, category=n.category, locked=True, **floor)
        for n in graph.objects
    ]
    return scene.changed(objects=(*first, *pieces.values()), relations=graph.relations)


def check_categories(graph: Graph, vocabulary: Vocabulary, where: str) -> None:
    nodes = [node for node in graph.objects if not is_the_floor(node, vocabulary)]
    if not nodes:
        raise SceneKitError(f"{where}has no furniture")
    if len(nodes) > MOST_NODES:
        raise SceneKitError(f"{where}has {len(nodes)} nodes, and at most {MOST_NODES} can be laid out")
    for node in nodes:
        if node.category not in vocabulary.categories:
            hint = suggestion(node.category, vocabulary.categories)
            raise SceneKitError(f"{where}{node.id}: unknown category {quoted(node.category)}; {hint}")


def check_graph(graph: Graph, vocabulary: Vocabulary, where: str) -> None:
    """Refuse unknown names, and relations that cannot all hold."""
    check_categories(graph, vocabulary, where)
    known = (*NAMES, *vocabulary.relations)
    scales: dict[str, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    alike = {node.id: {node.id} for node in graph.objects}
    for subject, name, other in graph.relations:
        if name not in known:
            raise SceneKitError(
                f"{where}{subject} to {other}: unknown relation {quoted(name)}; {suggestion(name, known)}"
            )
        if subject == other:
            raise SceneKitError(f"{where}{subject} cannot be {name} itself")
        if name in ("same_as", "symmetrical_to"):
            alike |= dict.fromkeys(both := alike[subject] | alike[other], both)
    for subject, name, other in graph.relations:
        if (rule := RULES.get(name)) and rule.orders:
            ends = [min(alike[end]) if rule.orders == "volume" else end for end in (subject, other)]
            before, after = ends[::-1] if rule.reverse else ends
            equal = f", though {' and '.join(sorted(alike[subject]))} are to be alike" * (before == after)
            scales[rule.orders][after][before] = f"{subject} {name} {other}{equal}"
    for scale in scales.values():
        try:
            TopologicalSorter(scale).prepare()
        except CycleError as error:
            cycle = error.args[1]
            reasons = "; ".join(scale[after][before] for before, after in pairwise(cycle))
            raise SceneKitError(f"{where}these relations contradict each other: {reasons}. Remove one") from None
