"""Users' names in formats that allow only some characters."""

import re


class Names:
    """Each call gives a name of letters, digits, `_` and `allowed` alone, which it has not given before."""

    def __init__(self, allowed: str = "-/.") -> None:
        self._strange, self._counts = re.compile(f"[^A-Za-z0-9_{re.escape(allowed)}]"), dict[str, int]()

    def __call__(self, text: str) -> str:
        name = base = re.sub(r"^(?![A-Za-z_])", "_", self._strange.sub("_", text))
        while name in self._counts:
            self._counts[base] += 1
            name = f"{base}_{self._counts[base]}"
        self._counts[name] = 1
        return name
