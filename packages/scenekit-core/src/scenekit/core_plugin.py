"""What core offers, through the same hooks as any other plugin."""

import re
from collections.abc import Callable
from pathlib import Path

from scenekit.datasets.recognition import is_models, is_partnet, is_scans, is_scene_graphs, is_structurenet
from scenekit.hooks import CommandSpec, DatasetSpec, ExporterSpec, ShapeSpec, hookimpl


@hookimpl
def register_shapes(register: Callable[[ShapeSpec], None]) -> None:
    register(ShapeSpec("procedural", "Furniture built by rule, as part trees.", "scenekit.furniture:build_furniture"))
    register(ShapeSpec("retrieval", "The built-in model that is nearest in size.", "scenekit.retrieval:retrieve"))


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
    for name, description, module, recognises in (
        ("models", "3D models, in a folder for each category.", "models", is_models),
        ("structurenet", "StructureNet's part boxes.", "structurenet", is_structurenet),
        ("partnet", "PartNet and PartNet-Mobility.", "partnet", is_partnet),
        ("scene-graphs", "3DSSG with Graph-to-3D's boxes, and SG-FRONT.", "scene_graphs", is_scene_graphs),
        ("3rscan", "3RScan's labelled meshes.", "scans", is_scans),
    ):
        register(DatasetSpec(name, description, f"scenekit.datasets.{module}:read_{module}", recognises))


@hookimpl
def register_exporters(register: Callable[[ExporterSpec], None]) -> None:
    register(ExporterSpec(".json", "One scene.", "scenekit.scene_files:write_json", flats=True, keeps_shapes=True))
    register(ExporterSpec(".jsonl", "Many scenes, one a line.", "scenekit.scene_files:write_jsonl", many=True))
    register(
        ExporterSpec(".glb", "A glTF model, y up.", "scenekit.export.glb:write_glb", flats=True, needs_shapes=True)
    )
    register(ExporterSpec(".svg", "A floor plan with dimensions.", "scenekit.export.plan:write_svg", flats=True))
    register(
        ExporterSpec(".png", "A shaded 3D picture.", "scenekit.export.picture:write_png", flats=True, needs_shapes=True)
    )
    register(
        ExporterSpec(".html", "A page of options.", "scenekit.export.pages:write_html", many=True, needs_shapes=True)
    )
    register(
        ExporterSpec(
            ".gif", "An animation of many rooms.", "scenekit.export.sequences:write_gif", many=True, needs_shapes=True
        )
    )


@hookimpl
def register_commands(register: Callable[[CommandSpec], None]) -> None:
    for name, description, module in (
        ("demo", "Furnish a room; write a model, a picture and a plan.", "rooms"),
        ("generate", "Furnish floors, or lay out graphs.", "rooms"),
        ("refine", "Mend rooms: inside the walls, apart, and walkable.", "rooms"),
        ("edit", "Change a piece, or the room's graph; the rest stays.", "applications"),
        ("complete", "Add what a room lacks.", "applications"),
        ("rearrange", "Put the same furniture in other places.", "applications"),
        ("interpolate", "Make the rooms between two rooms.", "applications"),
        ("reconstruct", "Encode and decode rooms or shapes.", "applications"),
        ("export", "Write scenes in another format.", "rooms"),
        ("train", "Train a method, a shape back end or a metric, and write a run folder.", "training"),
        ("evaluate", "Measure rooms.", "reports"),
        ("compare", "Measure several methods on the same rooms, in one table.", "comparison"),
        ("data", "Look at a data set.", "reports"),
        ("plugins", "List what is installed.", "reports"),
        ("schema", "Print the JSON Schema of a kind of file.", "reports"),
    ):
        register(CommandSpec(name, description, f"scenekit.cli.{module}:{name}"))
