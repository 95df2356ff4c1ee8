"""Reading and writing scene files, and the mesh files beside them."""

import hashlib
import json
from collections import ChainMap, Counter
from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from functools import cache, cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from scenekit.atomic import own_file, write_bytes, writing
from scenekit.documents import read_document, read_lines
from scenekit.drawings import chosen_rooms
from scenekit.errors import SceneKitError
from scenekit.flats import apart, with_shared_doors
from scenekit.geometry.meshes import Mesh
from scenekit.room import Room
from scenekit.scene import FORMAT, MAX_ROOMS, Document, Flat, Graph, Node, Piece, Scene
from scenekit.units import METRES, in_metres, unit_named
from scenekit.validation import Model, validated

_SCENES_A_MESH_FILE = 64
_SUFFIXES = (".json", ".jsonl", ".yaml", ".yml")


def read_scenes(
    source: str | Path, unlabelled: bool = False, units: str | None = None, room: str | None = None
) -> Iterator[Scene]:
    """The scenes or plans in a file, or in the files of a folder. `unlabelled` objects need only their boxes."""
    path = Path(source).expanduser()
    if room is not None:
        yield from chosen_rooms(list(read_scenes(source, unlabelled, units)), str(source), path.stem, room)
        return
    files = [path]
    if path.is_dir():
        visible = (file for file in path.rglob("*") if not any(p.startswith(".") for p in file.relative_to(path).parts))
        files = sorted(file for file in visible if file.suffix.lower() in _SUFFIXES and file.is_file())
    empty, mesh_files = True, cache(_MeshFile)
    for file in files:
        lines = file.suffix.lower() == ".jsonl"
        for number, (where, data) in enumerate(read_lines(file) if lines else [(str(file), read_document(file))], 1):
            empty = False
            if unlabelled and isinstance(data, dict) and isinstance(boxes := data.get("objects"), list):
                data["objects"] = [
                    {"id": f"box-{k}", **box, "category": "box"} if isinstance(box, dict) else box
                    for k, box in enumerate(boxes, 1)
                ]
            data = _with_units(data, where, units)
            name = f"{file.stem}-{number}" if lines else file.stem
            is_flat = isinstance(data, dict) and "rooms" in data
            for scene in _parse_flat(data, where, name) if is_flat else [parse_scene(data, where, name)]:
                yield scene.with_meshes(mesh_files(file.parent / scene.mesh_file)) if scene.mesh_file else scene
    if empty:
        raise SceneKitError(f"{path}: is empty: it holds no scenes")


def parse_scene(data: Any, where: str, default_id: str = "room") -> Scene:
    """A scene from plain data. A plan may have just the room's own keys."""
    if not isinstance(data, dict):
        raise SceneKitError(f"{where}: should hold one scene or plan, with a `room` or a `floor` key")
    if "room" not in data and any(get_close_matches(str(key), Room.model_fields) for key in islice(data, 100)):
        outer = {key: value for key, value in data.items() if key in Scene.model_fields}
        data = outer | {"room": validated(Room, {key: data[key] for key in data if key not in outer}, where)}
    return validated(Scene, {"id": default_id} | data, where)


def _with_units(data: Any, where: str, units: str | None) -> Any:
    """A plan or a flat in metres. It may state its `units` at the top, or in a room."""
    if not isinstance(data, dict):
        return data
    stated = [each.pop("units", None) for each in (data, data.get("room")) if isinstance(each, dict)]
    named = {unit_named(each, f"{where}: units") for each in (*stated, units) if each is not None}
    if len(named) > 1:
        raise SceneKitError(f"{where}: is given two units, {' and '.join(sorted(named))}; keep one")
    unit = next(iter(named), None)
    if isinstance(data.get("rooms"), list):
        return data | {"rooms": [_with_units(each, where, unit) for each in data["rooms"]]}
    return data if unit in (None, "m") else in_metres(data, METRES[unit or "m"])


def _parse_flat(data: dict[str, Any], where: str, default_id: str) -> list[Scene]:
    """A room with no id is named for its type."""
    entries = data.pop("rooms")
    flat = validated(Document, {"id": default_id} | data, where)
    if not isinstance(entries, list) or not 0 < len(entries) <= MAX_ROOMS:
        raise SceneKitError(f"{where}: rooms: should be a list of from 1 to {MAX_ROOMS} plans or scenes")
    rooms, counts = [], Counter[str]()
    for index, entry in enumerate(entries):
        scene = parse_scene(entry, f"{where}: rooms[{index}]")
        counts[kind := scene.room.type or "room"] += 1
        rooms.append(scene.changed(flat=flat.id, id=scene.id if "id" in entry else f"{kind}-{counts[kind]}"))
    apart(rooms, where, "draw them side by side")
    return with_shared_doors(rooms)


def read_graph(path: str | Path) -> Graph:
    """A graph; or a scene, of which only the room, the categories and the relations are read."""
    return _parse_graph(read_document(Path(path).expanduser()), str(path), Path(path).stem)


def read_graphs(path: Path) -> Iterator[Graph]:
    if path.suffix.lower() != ".jsonl":
        return iter([read_graph(path)])
    lines = enumerate(read_lines(path.expanduser()), 1)
    return (_parse_graph(data, where, f"{path.stem}-{number}") for number, (where, data) in lines)


def _parse_graph(data: Any, where: str, default_id: str) -> Graph:
    if not isinstance(data, dict):
        raise SceneKitError(f"{where}: should hold one graph, with `objects` and `relations`")

    data = _with_units(data, where, None)

    def without(entry: Any, whole: type[Model], part: type[Model]) -> Any:
        spare = whole.model_fields.keys() - part.model_fields.keys()
        return {key: entry[key] for key in entry if key not in spare} if isinstance(entry, dict) else entry

    if isinstance(data.get("objects"), list):
        data["objects"] = [without(entry, Piece, Node) for entry in data["objects"]]
    return validated(Graph, {"id": default_id} | without(data, Scene, Graph), where)


def json_schema(kind: str = "scene") -> dict[str, Any]:
    """The JSON Schema of a `scene` (with its hierarchy), a `plan` or a `graph`."""
    from pydantic import TypeAdapter

    kinds: dict[str, Any] = {"scene": Scene, "plan": Scene | Room | Flat, "graph": Graph}
    schema = TypeAdapter(kinds[kind]).json_schema()
    # Units are applied as a file is read, so no model has them.
    for each in (schema, *(schema["$defs"].get(name, {}) for name in ("Scene", "Room", "Flat"))):
        each.get("properties", {})["units"] = {"enum": list(METRES), "description": "Of all its lengths."}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, "title": f"scenekit {kind}"}


def as_data(document: Document) -> dict[str, Any]:
    """The file's contents: the keys that every reader relies on, and those others that differ from their defaults."""
    data: dict[str, Any] = {"scenekit": FORMAT, "id": document.id} | document.model_dump(
        mode="json", exclude_defaults=True
    )
    if isinstance(document, Scene):
        room = document.room
        data["room"]["height"] = room.height
        for opening, entry in zip(room.openings, data["room"].get("openings", ()), strict=True):
            entry["bottom"], entry["top"] = opening.heights(room.height)
        for entry in data.setdefault("objects", []):
            entry.setdefault("yaw", 0.0)
            if "shape" in entry:
                entry["shape"] = entry.pop("shape")
    return data


def write_json(scenes: Iterable[Scene], path: Path) -> None:
    """One room, or the rooms of one flat."""
    rooms = list(scenes)
    name = _write_meshes(dict(ChainMap(*map(_used_meshes, rooms))), path)
    entries, fields = [as_data(scene.changed(mesh_file=name, flat=None)) for scene in rooms], []
    data: dict[str, Any] = {"scenekit": FORMAT, "id": rooms[0].flat, "rooms": entries} if rooms[0].flat else entries[0]
    for key, value in data.items():
        items = isinstance(value, list) and value
        text = "[\n  " + ",\n  ".join(map(json.dumps, value)) + "\n ]" if items else json.dumps(value)
        fields.append(f' "{key}": {text}')
    write_bytes(path, ("{\n" + ",\n".join(fields) + "\n}\n").encode())


def write_jsonl(scenes: Iterable[Scene], path: Path) -> None:
    with writing(path) as file:
        file.writelines(json_lines(scenes, path))


def json_lines(scenes: Iterable[Scene], path: Path) -> Iterator[bytes]:
    """The lines of the file `path`. Meshes go beside it, a few dozen rooms' to a file, so memory stays flat."""
    rooms = iter(scenes)
    while some := list(islice(rooms, _SCENES_A_MESH_FILE)):
        used = list(map(_used_meshes, some))
        name = _write_meshes(dict(ChainMap(*used)), path)
        for scene, meshes in zip(some, used, strict=True):
            data = as_data(scene.changed(mesh_file=name if meshes else None))
            yield json.dumps(data, separators=(",", ":")).encode() + b"\n"


def _used_meshes(scene: Scene) -> dict[str, Mesh]:
    keys = (part.mesh for piece in scene.objects if piece.shape for part in piece.shape.parts.leaves())
    return {key: mesh_of(scene.meshes, key) for key in keys if key}


def mesh_of(meshes: Mapping[str, Mesh], key: str) -> Mesh:
    try:
        return meshes[key]
    except KeyError:
        raise SceneKitError(f"a part's mesh is not in the scene's mesh file; {_REMEDY}") from None


def _write_meshes(meshes: Mapping[str, Mesh], beside: Path) -> str | None:
    """The file's name, if one is needed. It comes from the contents, so no copy of an older scene loses its own."""
    if not meshes:
        return None
    arrays = {f"{key}/vertices": np.ascontiguousarray(mesh.vertices, np.float32) for key, mesh in meshes.items()}
    arrays |= {f"{key}/faces": np.ascontiguousarray(mesh.faces, np.int32) for key, mesh in meshes.items()}
    for key, mesh in meshes.items():
        if mesh.uv is not None and mesh.texture:
            arrays |= {
                f"{key}/uv": np.ascontiguousarray(mesh.uv, np.float32),
                f"{key}/texture": np.frombuffer(mesh.texture, np.uint8),
            }
    content = safetensors.numpy.save(arrays, {"scenekit": str(FORMAT)})
    stem = beside.stem[:50].replace(":", "_").replace("\\", "_")
    name = f"{stem}.{hashlib.sha256(content).hexdigest()[:12]}.safetensors"
    write_bytes(beside.with_name(name), content)
    return name


_REMEDY = "keep the two files together, or build new shapes with --shapes procedural"


class _MeshFile(Mapping[str, Mesh]):
    """Read on first use, so that work on boxes alone needs no mesh file."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @cached_property
    def _meshes(self) -> dict[str, Mesh]:
        try:
            arrays = safetensors.numpy.load(own_file(self.path.parent, self.path.name).read_bytes())
            keys = {name.rpartition("/")[0] for name in arrays}
            meshes = {key: _mesh_from(arrays, key) for key in keys}
        except OSError as error:
            raise SceneKitError(
                f"{self.path}: the scene's meshes cannot be read: {error.strerror}; {_REMEDY}"
            ) from None
        except (SafetensorError, KeyError):
            meshes = {}
        if not meshes or not all(map(_is_sound, meshes.values())):
            raise SceneKitError(f"{self.path}: the scene's mesh file is damaged; {_REMEDY}")
        return meshes

    def __getitem__(self, key: str) -> Mesh:
        return self._meshes[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._meshes)

    def __len__(self) -> int:
        return len(self._meshes)


def _mesh_from(arrays: Mapping[str, np.ndarray], key: str) -> Mesh:
    looks = (arrays[f"{key}/uv"].astype(float), arrays[f"{key}/texture"].tobytes()) if f"{key}/uv" in arrays else ()
    return Mesh(arrays[f"{key}/vertices"].astype(float), arrays[f"{key}/faces"], *looks)


def _is_sound(mesh: Mesh) -> bool:
    vertices, faces = mesh.vertices, mesh.faces
    shaped = vertices.shape[1:] == faces.shape[1:] == (3,) and faces.dtype.kind == "i" and len(faces) > 0
    shaped = shaped and (mesh.uv is None or (mesh.uv.shape == (len(vertices), 2) and bool(np.isfinite(mesh.uv).all())))
    return bool(shaped and np.isfinite(vertices).all() and faces.min() >= 0 and faces.max() < len(vertices))
