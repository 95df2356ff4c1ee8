"""Choosing a method and asking it for rooms. Which controls show is up to what the method declares."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import scenekit
from scenekit_studio.tabs.controls import NONE, Controls, offer

if TYPE_CHECKING:
    from scenekit_studio.studio import Studio


class FurnishTab(Controls):
    def __init__(self, studio: "Studio") -> None:
        super().__init__(studio)
        gui = self.gui
        self.method = self.dropdown("Method", self.work.methods, self._choose)
        self.type = self.dropdown("Room type", action=self._retype)
        self.shapes = self.dropdown("Shapes", self.work.backends, self._reshape)
        self.want = gui.add_text("Want", "", hint="Such as double_bed, nightstand:2, wardrobe=1.5x0.6x2")
        self.without = gui.add_text("Without", "", hint="Such as tv_stand, plant")
        self.fullness = gui.add_slider("Fullness", 0.0, 1.0, 0.05, 0.5)
        self.count = gui.add_slider("Options", 1, 12, 1, 4)
        self.button("Generate", self._generate, hint="Locked pieces stay")
        self.whole = self.button("Furnish every room", self._furnish_flat, color="gray")
        self.complete = self.button("Complete", self._complete, color="gray", hint="Add what is missing")
        self.rearrange = self.button("Rearrange", self._rearrange, color="gray", hint="The same pieces, elsewhere")
        self.button("Refine", lambda: self.work.commit(scenekit.refine(self.work.scene)), color="gray")
        with gui.add_folder("Side by side", expand_by_default=False):
            self.other = self.dropdown("Other method", [*list(self.work.methods)[1:], *list(self.work.methods)[:1]])
            self.button("Set beside", self._set_beside, color="gray")
            self.swap = self.button("Swap them", self._swap, color="gray")
            self.close = self.button("Close the other", self._close, color="gray")

    def _choose(self, name: str) -> None:
        self.work.require(name)
        self.studio.method = name

    def _retype(self, name: str) -> None:
        room = self.work.scene.room.model_copy(update={"type": None if name == NONE else name})
        self.work.commit(self.work.scene.changed(room=room))

    def _reshape(self, name: str) -> None:
        if name in self.work.backends:
            self.work.commit(scenekit.with_shapes(self.work.scene, name))
            self.work.backend = name

    def _wishes(self, name: str) -> dict[str, Any]:
        if "brief" not in self.work.methods[name].takes:
            return {}
        return {"want": self.want.value, "without": self.without.value, "fullness": self.fullness.value}

    def _generate(self) -> None:
        name = self.studio.method
        options = self.work.furnished(name, [self.work.scene], n=int(self.count.value), **self._wishes(name))
        self.work.commit(self.work.state.with_options(options))

    def _furnish_flat(self) -> None:
        state = replace(self.work.state, options=())
        rooms = self.work.furnished(self.studio.method, [state.scenes[index] for index in state.shown])
        for index, room in zip(state.shown, rooms, strict=True):
            state = state.with_scene(room, index)
        self.work.commit(state)

    def _complete(self) -> None:
        self.work.commit(
            scenekit.complete(self.work.scene, self.work.require(self.studio.method), seed=next(self.work.seeds))[0]
        )

    def _rearrange(self) -> None:
        options = scenekit.rearrange(
            self.work.scene, self.work.require(self.studio.method), n=int(self.count.value), seed=next(self.work.seeds)
        )
        self.work.commit(self.work.state.with_options(options))

    def _set_beside(self) -> None:
        if (name := self.other.value) in self.work.methods:
            (room,) = self.work.furnished(name, [self.work.scene], **self._wishes(name))
            self.work.commit(replace(self.work.state, beside=scenekit.with_shapes(room)))

    def _swap(self) -> None:
        if (state := self.work.state).beside:
            self.work.commit(replace(state.with_scene(state.beside), beside=state.scene))

    def _close(self) -> None:
        self.work.commit(replace(self.work.state, beside=None))

    def refresh(self) -> None:
        name, state = self.studio.method, self.work.state
        spec = self.work.methods.get(name)
        able = (*spec.takes, *spec.can) if spec else ()
        types = self.work.method(name).vocabulary.room_types if self.work.is_ready(name) else ()
        offer(self.method, self.work.methods, name)
        offer(self.type, [*types, state.scene.room.type or NONE], state.scene.room.type or NONE)
        offer(self.shapes, self.work.backends, self.work.backend)
        self.want.visible = self.without.visible = self.fullness.visible = "brief" in able
        self.complete.visible, self.rearrange.visible = "complete" in able, "graph" in able
        self.whole.visible = bool(spec and not spec.needs_graph and len(state.shown) > 1)
        self.swap.visible = self.close.visible = state.beside is not None
