"""The selected piece, in numbers."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

import scenekit
from scenekit_studio.tabs.controls import NONE, Controls, offer

if TYPE_CHECKING:
    from scenekit_studio.studio import Studio


class PieceTab(Controls):
    def __init__(self, studio: "Studio") -> None:
        super().__init__(studio)
        gui, self.drags = self.gui, studio.drags
        self.name = self.dropdown("Piece", action=lambda name: setattr(studio, "selected", name))
        self.place: Any = gui.add_vector2("Place (m)", (0.0, 0.0), step=0.01)
        self.turn: Any = gui.add_number("Turn (°)", 0.0, step=0.1)
        self.size: Any = gui.add_vector3("Size (m)", (1.0, 1.0, 1.0), step=0.01)
        self.needing = [
            self.place,
            self.turn,
            self.size,
            self.button("Apply", self._apply),
            self.button("Quarter turn", lambda: self._edit(turn=math.pi / 2), color="gray"),
            self.button("New shape", lambda: self._edit(reshape=None), color="gray"),
            self.button("Delete", self._delete, color="red"),
        ]
        self.locked = self.watched(gui.add_checkbox("Locked", False), lambda locked: self._edit(lock=locked))
        follow = gui.add_checkbox("Others follow", True, visible=bool(self.work.able("edit")))
        self.watched(follow, lambda value: setattr(studio, "follow", value))

    def _edit(self, **changes: Any) -> None:
        if piece := self.drags.piece:
            self.work.commit(self.drags.edited(True, **{key: {piece.id: value} for key, value in changes.items()}))

    def _apply(self) -> None:
        if piece := self.drags.piece:
            now = {"move": piece.center[:2], "turn": math.degrees(piece.yaw), "resize": piece.size}
            typed = {"move": self.place.value, "turn": self.turn.value, "resize": self.size.value}
            changes = {
                "move": np.subtract(self.place.value, piece.center[:2]),
                "turn": math.radians(self.turn.value) - piece.yaw,
                "resize": self.size.value,
            }
            # The fields show rounded numbers, which must not count as changes.
            if changed := [key for key in now if np.abs(np.subtract(typed[key], np.round(now[key], 2))).max() > 0.006]:  # type: ignore[call-overload]
                self._edit(**{key: changes[key] for key in changed})

    def _delete(self) -> None:
        if piece := self.drags.piece:
            self.work.commit(scenekit.edit(self.work.scene, remove=[piece.id]))

    def refresh(self) -> None:
        piece = self.drags.piece
        offer(self.name, [NONE, *(each.id for each in self.work.scene.objects)], piece.id if piece else NONE)
        for control in self.needing:
            control.disabled = not piece or piece.locked
        self.locked.disabled = not piece
        if piece:
            self.place.value, self.size.value = np.round(piece.center[:2], 2), np.round(piece.size, 2)
            self.turn.value, self.locked.value = round(math.degrees(piece.yaw), 2), piece.locked
