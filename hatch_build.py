"""A distribution of the root project cannot point into a checkout, so it names its packages by version instead."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class SiblingsByVersion(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if self.target_name == "sdist" or Path(self.root, "PKG-INFO").exists():
            core = self.metadata.core
            for needs in (core.dependencies, *core.optional_dependencies.values()):
                needs[:] = [f"{need.partition('@')[0].strip()}=={self.metadata.version}" for need in needs]
