"""The room's graph. After each change, the pieces that it concerns are placed anew."""

from itertools import count
from typing import TYPE_CHECKING, Any

import scenekit
from scenekit import Node, SceneKitError
from scenekit.relations import NAMES
from scenekit_studio.tabs.controls import NONE, Controls, offer

if TYPE_CHECKING:
    from scenekit_studio.studio import Studio


class GraphTab(Controls):
    def __init__(self, studio: "Studio") -> None:
        super().__init__(studio)
        with self.gui.add_folder("Relations"):
            self.subject, self.rule, self.other = map(self.dropdown, ("Subject", "Relation", "Object"))
            self.button("Add relation", lambda: self._relate(replaced=None))
            self.listed = self.dropdown("In the graph")
            self.button("Replace it with the above", lambda: self._relate(replaced=self.listed.value), color="gray")
            self.button("Remove it", self._unrelate, color="gray")
            self.button("Read relations off the room", self._label, color="gray")
        with self.gui.add_folder("Nodes"):
            self.category = self.dropdown("Category")
            self.button("Add node", self._add)
            self.node = self.dropdown("Node")
            self.button("Remove node", self._remove, color="gray")
        self.button("Lay the whole graph out", self._lay_out, color="gray")

    def _method(self, ability: str) -> str:
        if name := self.work.able(ability, self.studio.method):
            return name
        raise SceneKitError("no installed method works with graphs")

    def _change(self, **fields: Any) -> None:
        work, name = self.work, self._method("manipulate")
        graph = scenekit.graph_of(work.scene).model_copy(update=fields)
        if work.scene.objects:
            work.commit(scenekit.edit_graph(work.scene, graph, work.method(name), seed=next(work.seeds)))
        else:
            work.commit(scenekit.generate(work.method(name), floor=work.scene, graph=graph, seed=next(work.seeds))[0])

    def _others(self, text: str | None) -> tuple[tuple[str, str, str], ...]:
        return tuple(relation for relation in self.work.scene.relations if " ".join(relation) != text)

    def _relate(self, replaced: str | None) -> None:
        if (new := (self.subject.value, self.rule.value, self.other.value))[0] != NONE:
            self._change(relations=tuple(dict.fromkeys((*self._others(replaced), new))))

    def _unrelate(self) -> None:
        self.work.commit(self.work.scene.changed(relations=self._others(self.listed.value)))

    def _label(self) -> None:
        self.work.commit(self.work.scene.changed(relations=scenekit.graph_of(self.work.scene, label=True).relations))

    def _add(self) -> None:
        nodes, category = scenekit.graph_of(self.work.scene).objects, self.category.value
        name = next(name for k in count(1) if (name := f"{category}-{k}") not in {node.id for node in nodes})
        self._change(objects=(*nodes, Node(id=name, category=category)))

    def _remove(self) -> None:
        self.work.commit(scenekit.edit(self.work.scene, remove=[self.node.value]))

    def _lay_out(self) -> None:
        self.work.commit(self.work.furnished(self._method("graph"), [self.work.scene], with_graph=True)[0])

    def refresh(self) -> None:
        scene, name = self.work.scene, self.work.able("manipulate", self.studio.method)
        vocabulary = self.work.method(name).vocabulary if name else None
        for dropdown in (self.subject, self.other, self.node):
            offer(dropdown, (piece.id for piece in scene.objects))
        offer(self.rule, (*NAMES, *(vocabulary.relations if vocabulary else ())))
        offer(self.category, sorted(vocabulary.categories) if vocabulary else ())
        offer(self.listed, map(" ".join, scene.relations))
