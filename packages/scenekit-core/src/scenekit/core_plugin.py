"""What core offers, through the same hooks as any other plugin."""

import re
from collections.abc import Callable
from pathlib import Path

from scenekit.datasets.recognition import is_partnet, is_structurenet
from scenekit.hooks import CommandSpec, DatasetSpec, ExporterSpec, MetricSpec, ShapeSpec, hookimpl


@hookimpl
def register_shapes(register: Callable[[ShapeSpec], None]) -> None:
    register(ShapeSpec("procedural", "Furniture built by rule, as part trees.", "scenekit.furniture:build_furniture"))


@hookimpl
def register_datasets(register: Callable[[DatasetSpec], None]) -> None:
    # Later adapters are asked first, so scene files are what a source is when nothing else claims it.
    register(
        DatasetSpec(
            "scenes",
            "Scenes and plans in .json, .jsonl or .yaml, or a folder of them.",
            "scenekit.scene_files:read_scenes",
            lambda source: True,
        )
    )
    register(
        DatasetSpec(
            "rectangle",
            "A floor typed as WIDTHxDEPTH in metres.",
            "scenekit.plans:read_rectangle",
            lambda source: (
                re.fullmatch(r"(?i)\s*-?([\d.,]+|nan|inf)\s*m?\s*[x\u00d7*]\s*-?([\d.,]+|nan|inf)\s*m?\s*", source)
                is not None
            ),
        )
    )
    register(
        DatasetSpec(
            "builtin",
            "Procedural rooms, as builtin[:COUNT[:SEED]].",
            "scenekit.builtin:read_builtin",
            lambda source: source.partition(":")[0] == "builtin",
        )
    )
    register(
        DatasetSpec(
            "furniture",
            "Procedural shapes, as furniture[:COUNT[:SEED]].",
            "scenekit.furniture.samples:read_builtin_furniture",
            lambda source: source.partition(":")[0] == "furniture" and not Path(source).exists(),
        )
    )
    register(
        DatasetSpec(
            "structurenet",
            "StructureNet's part boxes.",
            "scenekit.datasets.structurenet:read_structurenet",
            is_structurenet,
        )
    )
    register(
        DatasetSpec("partnet", "PartNet and PartNet-Mobility.", "scenekit.datasets.partnet:read_partnet", is_partnet)
    )


@hookimpl
def register_metrics(register: Callable[[MetricSpec], None]) -> None:
    register(MetricSpec("valid", "Share of rooms with nothing outside or overlapping.", "scenekit.summary:valid_share"))
    register(
        MetricSpec("reachable", "Share of pieces in use that have a way to them.", "scenekit.summary:reached_share")
    )


@hookimpl
def register_exporters(register: Callable[[ExporterSpec], None]) -> None:
    register(ExporterSpec(".json", "One scene.", "scenekit.scene_files:write_json", keeps_shapes=True))
    register(ExporterSpec(".jsonl", "Many scenes, one a line.", "scenekit.scene_files:write_jsonl", many=True))
    register(ExporterSpec(".glb", "A glTF model, y up.", "scenekit.export.glb:write_glb", needs_shapes=True))
    register(ExporterSpec(".svg", "A floor plan with dimensions.", "scenekit.export.plan:write_svg"))
    register(ExporterSpec(".png", "A shaded 3D picture.", "scenekit.export.picture:write_png", needs_shapes=True))
    register(
        ExporterSpec(
            ".gif", "An animation of many rooms.", "scenekit.export.sequences:write_gif", many=True, needs_shapes=True
        )
    )


@hookimpl
def register_commands(register: Callable[[CommandSpec], None]) -> None:
    for name, description, module in (
        ("demo", "Furnish a room; write a model, a picture and a plan.", "rooms"),
        ("generate", "Furnish floors.", "rooms"),
        ("refine", "Mend rooms: inside the walls, apart, and walkable.", "rooms"),
        ("edit", "Move, turn, resize or reshape a piece; related pieces follow.", "applications"),
        ("complete", "Add what a room lacks.", "applications"),
        ("interpolate", "Make the rooms between two rooms.", "applications"),
        ("reconstruct", "Encode and decode rooms or shapes.", "applications"),
        ("export", "Write scenes in another format.", "rooms"),
        ("train", "Train a method or a shape back end, and write a run folder.", "training"),
        ("data", "Look at a data set.", "reports"),
        ("plugins", "List what is installed.", "reports"),
        ("schema", "Print the JSON Schema of a kind of file.", "reports"),
    ):
        register(CommandSpec(name, description, f"scenekit.cli.{module}:{name}"))
