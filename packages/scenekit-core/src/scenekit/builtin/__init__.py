"""The built-in data: procedural rooms that anyone may redistribute."""

from scenekit.builtin.rooms import ROOM_TYPES, builtin_room, builtin_rooms, read_builtin

__all__ = ["ROOM_TYPES", "builtin_room", "builtin_rooms", "read_builtin"]
