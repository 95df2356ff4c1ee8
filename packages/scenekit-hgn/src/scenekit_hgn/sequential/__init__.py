"""The `default` decoder: a room's keys one by one, then each region's members, each placed by an anchor."""

from scenekit_hgn.sequential.decoder import SequentialDecoder
from scenekit_hgn.sequential.sampling import Growth
from scenekit_hgn.sequential.teaching import Unrolled

__all__ = ["Growth", "SequentialDecoder", "Unrolled"]
