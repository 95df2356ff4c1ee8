"""Other programs' files as a scenekit plugin."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from scenekit.datasets.recognition import starts_with
from scenekit.hooks import DatasetSpec, ExporterSpec, hookimpl

__all__ = ["register_datasets", "register_exporters"]


def _ends_in(suffix: str, source: str) -> bool:
    return source.lower().endswith(suffix)


def _is_geojson(source: str) -> bool:
    kinds = rb'"type"\s*:\s*"(Feature|FeatureCollection|Polygon|MultiPolygon)"|"coordinates"\s*:'
    return _ends_in(".geojson", source) or (_ends_in(".json", source) and starts_with(source, kinds))


def _is_library(source: str) -> bool:
    return _ends_in(".sh3f", source) or (Path(source).is_dir() and any(Path(source).glob("*.sh3f")))


@hookimpl
def register_datasets(register: Callable[[DatasetSpec], None]) -> None:
    for name, description, recognises, options in (
        ("dxf", "A plan drawn in CAD.", partial(_ends_in, ".dxf"), ("units", "room")),
        ("geojson", "Polygons in metres.", _is_geojson, ("units", "room")),
        ("sh3d", "A Sweet Home 3D home.", partial(_ends_in, ".sh3d"), ("room",)),
    ):
        register(DatasetSpec(name, description, f"{__name__}.{name}:read_{name}", recognises, options))
    register(
        DatasetSpec(
            "sh3f", "Sweet Home 3D's furniture libraries.", f"{__name__}.sh3f:library", _is_library, is_library=True
        )
    )


@hookimpl
def register_exporters(register: Callable[[ExporterSpec], None]) -> None:
    for suffix, description, module in (
        (".obj", "Wavefront OBJ with materials, y up.", "obj"),
        (".usda", "USD with semantic labels, z up.", "usd"),
        (".xml", "MJCF for MuJoCo.", "mjcf"),
    ):
        register(
            ExporterSpec(suffix, description, f"{__name__}.{module}:write_{module}", flats=True, needs_shapes=True)
        )
