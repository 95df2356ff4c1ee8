"""Placing pieces one by one, each relative to a wall or to an earlier piece."""

from scenekit.nn.placing.fitting import fitting
from scenekit.nn.placing.floors import Floors, padded, random_scales, scaled_boxes
from scenekit.nn.placing.placement import NEVER, Placed, Steps, links_class
from scenekit.nn.placing.placer import Placer
from scenekit.nn.placing.staging import Stage
from scenekit.nn.placing.teaching import Replay
from scenekit.nn.placing.walls import PairMessages, WallEncoder

__all__ = [
    "NEVER",
    "Floors",
    "PairMessages",
    "Placed",
    "Placer",
    "Replay",
    "Stage",
    "Steps",
    "WallEncoder",
    "fitting",
    "links_class",
    "padded",
    "random_scales",
    "scaled_boxes",
]
