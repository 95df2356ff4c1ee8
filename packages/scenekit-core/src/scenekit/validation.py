"""Checking files and settings on entry, with one readable message for the first fault."""

from collections.abc import Mapping
from typing import Annotated, Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, FailFast, ValidationError

from scenekit.errors import SceneKitError, quoted, suggestion


class Model(BaseModel):
    """Frozen, and strict about unknown keys and numbers that are not finite."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        serialize_by_alias=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )


T = TypeVar("T")
Many = Annotated[tuple[T, ...], FailFast()]
"""A list that is checked only up to its first fault: a record of millions would fill the memory."""
M = TypeVar("M", bound=BaseModel)

_WORDING = {
    "missing": "is missing",
    "finite_number": "is NaN or infinite; give a finite number",
    "tuple_type": "should be a list",
    "model_type": "should be a mapping of keys to values",
}


def validated(model: type[M], data: object, where: str) -> M:
    """`data` as a `model`. `where` names its file or option in the error."""
    try:
        return model.model_validate(data)
    except ValidationError as failure:
        # A misspelt key also makes the right one go missing; the misspelling is the cause.
        error = min(failure.errors(), key=lambda error: error["type"] != "extra_forbidden")
        place = error["loc"]
        if error["type"] == "extra_forbidden":
            place, key = place[:-1], str(place[-1])
            message = f"unknown key {quoted(key)}; {suggestion(key, _keys(model, place))}"
        elif error["type"] == "value_error":
            message = str(error["ctx"]["error"])
        elif error["type"] in _WORDING:
            message = _WORDING[error["type"]]
        else:
            message = error["msg"].removeprefix("Input ").replace("Tuple", "the list").replace(" after validation", "")
            if isinstance(error["input"], str | int | float):
                message += f" (found {quoted(error['input'])})"
        field = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in place).lstrip(".")
        raise SceneKitError(": ".join(filter(None, (where, field, message)))) from None


def _keys(annotation: Any, place: tuple[int | str, ...]) -> list[str]:
    """The keys allowed at `place` inside a model, looking through lists and optional values."""
    if not (isinstance(annotation, type) and issubclass(annotation, BaseModel)):
        return [key for inner in get_args(annotation) for key in _keys(inner, place)]
    fields = {field.alias or name: field for name, field in annotation.model_fields.items()}
    for position, step in enumerate(place):
        if isinstance(step, str) and step in fields:
            return _keys(fields[step].annotation, place[position + 1 :])
    return list(fields)


def overridden(settings: Mapping[str, Any], changes: Mapping[Any, Any]) -> dict[str, Any]:
    """Nested settings with some changed. `parts.cells` stands for `cells` under `parts`."""
    result = dict(settings)
    for name, value in changes.items():
        key, dot, rest = str(name).partition(".")
        value, old = {rest: value} if dot else value, result.get(key, {})
        result[key] = overridden(old, value) if isinstance(value, Mapping) and isinstance(old, Mapping) else value
    return result
