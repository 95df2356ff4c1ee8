"""The one exception for mistakes that a user can mend, and the wording that they share."""

from collections.abc import Iterable
from difflib import get_close_matches


class SceneKitError(Exception):
    """Bad input or a missing install. The message says what is wrong, where, and what to do."""


def quoted(value: object) -> str:
    """A user's value for a message: escaped, and cut short."""
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."


def suggestion(name: str, known: Iterable[str]) -> str:
    """Name the nearest of `known`, or list them when none is near."""
    options = sorted(known)
    if 1 < len(kin := [option for option in options if name.lower() in option.split("_")]) <= 4:
        return f"did you mean {' or '.join(map(repr, kin))}?"
    if near := kin[:1] or get_close_matches(name.lower(), options, n=1):
        return f"did you mean {near[0]!r}?"
    return "choose from " + ", ".join(options[:20]) + (", ..." if len(options) > 20 else "")
