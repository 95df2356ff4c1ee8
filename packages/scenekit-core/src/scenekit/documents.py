"""JSON, JSON Lines and YAML files as plain data, with limits on size and nesting."""

import json
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from scenekit.errors import SceneKitError, quoted

MAX_JSON_BYTES = 32_000_000
MAX_YAML_BYTES = 1_000_000
MAX_YAML_NODES = 200_000
MAX_KEYS = 100_000
MAX_DEPTH = 40
_TOO_DEEP = f"is nested more than {MAX_DEPTH} levels deep"


def read_document(path: Path, most_json_bytes: int = MAX_JSON_BYTES, check_depth: bool = True) -> Any:
    """The contents of a JSON or YAML file. A file not named `.json` is read as YAML.

    Without `check_depth`, a data set's large JSON is not searched for deep nesting or repeated keys.
    """
    is_json = path.suffix.lower() in (".json", ".geojson")
    limit = most_json_bytes if is_json else MAX_YAML_BYTES
    with _explained(str(path)):
        with path.open("rb") as file:
            content = file.read(limit + 1)
        if len(content) > limit:
            raise ValueError(f"is larger than the limit of {limit // 1_000_000} MB; keep many scenes in a .jsonl file")
        data = (
            ((_parse_json if check_depth else json.loads) if is_json else _parse_yaml)(content)
            if content.strip()
            else None
        )
        if data is None:
            raise ValueError("is empty")
        return data


def read_lines(path: Path) -> Iterator[tuple[str, Any]]:
    """Each line of a JSON Lines file that is not blank, with its place for messages."""
    with _explained(str(path)), path.open("rb") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_JSON_BYTES), b""), start=1):
            if line.removeprefix(BOM_UTF8).strip():
                where = f"{path}: line {number}"
                with _explained(where, one_line=True):
                    if len(line) == MAX_JSON_BYTES:
                        raise ValueError(f"is longer than the limit of {MAX_JSON_BYTES // 1_000_000} MB")
                    data = _parse_json(line.decode("utf-8-sig").rstrip())
                yield where, data


def parse_value(text: str, where: str) -> Any:
    """One value typed on the command line, in YAML's notation."""
    with _explained(where):
        return _parse_yaml(text)


@contextmanager
def _explained(where: str, one_line: bool = False) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SceneKitError(f"{where}: cannot be read: {error.strerror}") from None
    except json.JSONDecodeError as error:
        place = f"column {error.colno}" if one_line else f"line {error.lineno}, column {error.colno}"
        cut = error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated")
        problem = "is cut off: the JSON ends early" if cut else f"is not valid JSON: {error.msg}"
        raise SceneKitError(f"{where}: {problem} ({place})") from None
    except yaml.MarkedYAMLError as error:
        line = f" (line {error.problem_mark.line + 1})" if error.problem_mark else ""
        problem = (
            "is cut off" if "end" in str(error.problem) and "stream" in str(error.problem) else "is not valid YAML"
        )
        raise SceneKitError(f"{where}: {problem}: {error.problem}{line}") from None
    except (UnicodeError, yaml.YAMLError):
        raise SceneKitError(f"{where}: is not UTF-8 text; save it as UTF-8") from None
    except RecursionError:
        raise SceneKitError(f"{where}: {_TOO_DEEP}") from None
    except ValueError as error:
        raise SceneKitError(f"{where}: {error}") from None


def _unique(pairs: list[tuple[Any, Any]]) -> dict[Any, Any]:
    """Parsers keep the last of two equal keys, which would lose the first in silence."""
    if len(pairs) > MAX_KEYS:
        raise ValueError(f"holds a mapping of more than {MAX_KEYS:,} keys")
    data = dict(pairs)
    if len(data) < len(pairs):
        seen = set()
        for key, _ in pairs:
            if key in seen:
                raise ValueError(f"the key {quoted(key)} is given twice; keep one")
            seen.add(key)
    return data


def _parse_json(content: str | bytes) -> Any:
    data = json.loads(content, object_pairs_hook=_unique)
    level = [data]
    for _ in range(MAX_DEPTH):
        level = [
            child
            for node in level
            if isinstance(node, dict | list)
            for child in (node.values() if isinstance(node, dict) else node)
            if type(child) in (dict, list)
        ]
        if not level:
            return data
    raise ValueError(_TOO_DEEP)


def _parse_yaml(content: str | bytes) -> Any:
    loader = yaml.SafeLoader(content)
    root = loader.get_single_node()
    if root is None:
        return None
    # Aliases are counted each time that they are used, as validation will walk them.
    level, count = [root], 0
    for _ in range(MAX_DEPTH):
        below: list[yaml.Node] = []
        for node in level:
            if isinstance(node, yaml.MappingNode):
                _unique([(key.value, None) for key, _ in node.value if isinstance(key, yaml.ScalarNode)])
                below += [child for pair in node.value for child in pair]
            elif isinstance(node, yaml.SequenceNode):
                below += node.value
            if count + len(below) > MAX_YAML_NODES:
                raise ValueError(f"holds more than {MAX_YAML_NODES:,} values once its aliases are expanded")
        if not below:
            return loader.construct_document(root)
        level, count = below, count + len(below)
    raise ValueError(_TOO_DEEP)
