"""The one training loop and run-folder format. Needs torch."""

from scenekit.training.network import LayoutNetwork, Network, Settings, ShapeNetwork

__all__ = ["LayoutNetwork", "Network", "Settings", "ShapeNetwork"]
