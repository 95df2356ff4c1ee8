"""Lengths as people write them."""

import re
from typing import Any

from scenekit.errors import SceneKitError, quoted, suggestion

METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "in": 0.0254}
_SPELLINGS = {
    "m": r"m|met(?:re|er)s?",
    "cm": r"cm|centimet(?:re|er)s?",
    "mm": r"mm|millimet(?:re|er)s?",
    "ft": "ft|feet|foot|['\u2019\u2032]",
    "in": "in|inch(?:es)?|[\"\u201d\u2033]|''",
}
_NUMBER = r"\d+[.,]?\d*|[.,]\d+"
_LENGTH = re.compile(
    rf"({_NUMBER})\s*({'|'.join(_SPELLINGS.values())})?(?:\s*-?\s*({_NUMBER})\s*(?:{_SPELLINGS['in']})?)?"
)


def unit_named(name: object, where: str) -> str:
    for unit, spellings in _SPELLINGS.items():
        if re.fullmatch(spellings, str(name).strip().lower()):
            return unit
    raise SceneKitError(f"{where}: unknown unit {quoted(name)}; {suggestion(str(name), METRES)}")


def parse_lengths(texts: list[str], where: str, units: str | None = None) -> list[float]:
    """In metres. A length with no unit takes that of the others, or `units`, or else is in metres."""
    found = [_LENGTH.fullmatch(text.strip().lower()) for text in texts]
    own = [each and each[2] and unit_named(each[2], where) for each in found]
    shared, lengths = next((unit for unit in reversed(own) if unit), unit_named(units or "m", "--units")), []
    for text, each, unit in zip(texts, found, own, strict=True):
        if not each or (each[3] and unit != "ft"):
            raise SceneKitError(
                f"{where}: {quoted(text.strip())} is not a positive length, such as 4.2, 420cm or 12'6\""
            )
        if re.search(r",\d{3}$", each[1]):
            raise SceneKitError(f"{where}: the comma could mark thousands or decimals; write 4.2m or 4200mm")
        number, inches = (float(part.replace(",", ".")) for part in (each[1], each[3] or "0"))
        lengths.append(round(number * METRES[unit or shared] + inches * METRES["in"], 6))
    return lengths


_LENGTHS = {"floor", "height", "keep_out", "from", "to", "bottom", "top", "center", "size"}


def in_metres(data: Any, scale: float, is_length: bool = False) -> Any:
    """A plan's data with its lengths scaled. What is not a number is left for validation to name."""
    if isinstance(data, dict):
        return {
            key: value if key == "shape" else in_metres(value, scale, key in _LENGTHS) for key, value in data.items()
        }
    if isinstance(data, list):
        return [in_metres(value, scale, is_length) for value in data]
    try:
        return round(float(data) * scale, 6) if is_length and not isinstance(data, bool) else data
    except (TypeError, ValueError, OverflowError):
        return data
