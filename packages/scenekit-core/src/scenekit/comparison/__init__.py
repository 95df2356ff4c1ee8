"""Several methods on the same rooms, in one table."""

from scenekit.comparison.report import Report, Row
from scenekit.comparison.running import compare

__all__ = ["Report", "Row", "compare"]
