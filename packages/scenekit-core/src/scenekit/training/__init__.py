"""The one training loop and run-folder format. Needs torch."""

from scenekit.training.network import Network, Settings

__all__ = ["Network", "Settings"]
