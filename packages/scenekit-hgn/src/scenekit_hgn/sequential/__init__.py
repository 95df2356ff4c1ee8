"""The `default` decoder: a room's keys one by one, then each region's members, each placed by an anchor."""

from scenekit_hgn.sequential.decoder import SequentialDecoder

__all__ = ["SequentialDecoder"]
