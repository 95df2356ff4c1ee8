"""What a method's author builds on: the one training loop, and what passes between it and a network. Needs torch."""

from scenekit.layout import Layout, Request
from scenekit.refinement import Guard
from scenekit.training.network import LayoutNetwork, Network, Settings, ShapeNetwork
from scenekit.training.room_batches import RoomExample, Rooms
from scenekit.vocabulary import Vocabulary

__all__ = [
    "Guard",
    "Layout",
    "LayoutNetwork",
    "Network",
    "Request",
    "RoomExample",
    "Rooms",
    "Settings",
    "ShapeNetwork",
    "Vocabulary",
]
