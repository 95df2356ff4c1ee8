"""What core offers, through the same hooks as any other plugin."""

import re
from collections.abc import Callable
from pathlib import Path

from scenekit.datasets.recognition import (
    is_atiss,
    is_front,
    is_future,
    is_models,
    is_partnet,
    is_scans,
    is_scene_graphs,
    is_ssr,
    is_structurenet,
)
from scenekit.hooks import CommandSpec, DatasetSpec, ExporterSpec, ShapeSpec, hookimpl

_SIDE = r"\s*-?(?:[\d.,]+|nan|inf)[\d.,\s'\"\u2019\u201d\u2032\u2033-]*(?:[mcfi][a-z]*[\d\s]*(?:in\w*)?)?\s*"
_TYPED = rf"(?i)(?=.{{,60}}$){_SIDE}(?:(?:[x\u00d7*]|by){_SIDE}){{1,2}}"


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
            ("units", "room"),
        )
    )
    register(
        DatasetSpec(
            "rectangle",
            "A floor typed as 4x3.5, 420x360cm or 12x14ft.",
            "scenekit.plans:read_rectangle",
            lambda source: bool(re.fullmatch(_TYPED, source)) and not Path(source).is_file(),
            ("units",),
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
    subsets = ("models", "subset", "splits", "split", "without_lamps")
    for name, description, target, recognises, options in (
        ("models", "3D models, in a folder for each category.", "models:library", is_models, ()),
        ("structurenet", "StructureNet's part boxes.", "structurenet:read_structurenet", is_structurenet, ()),
        ("partnet", "PartNet and PartNet-Mobility.", "partnet:read_partnet", is_partnet, ()),
        (
            "scene-graphs",
            "3DSSG with Graph-to-3D's boxes, and SG-FRONT.",
            "scene_graphs:read_scene_graphs",
            is_scene_graphs,
            (),
        ),
        ("3rscan", "3RScan's labelled meshes.", "scans:read_scans", is_scans, ()),
        ("3d-future", "3D-FUTURE's models.", "future:library", is_future, ()),
        ("3d-front", "Raw 3D-FRONT houses.", "front:read_front", is_front, subsets),
        ("ssr-3dfront", "SSR-3DFRONT's rooms.", "front_derivatives:read_ssr", is_ssr, ("models",)),
        ("atiss", "ATISS's preprocessed folders.", "front_derivatives:read_atiss", is_atiss, ()),
    ):
        register(
            DatasetSpec(
                name, description, f"scenekit.datasets.{target}", recognises, options, target.endswith("library")
            )
        )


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
    register(ExporterSpec(".csv", "A list of the furniture.", "scenekit.export.furniture_list:write_csv", many=True))
    register(ExporterSpec(".pgm", "An occupancy map for ROS.", "scenekit.export.occupancy:write_pgm", flats=True))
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
        ("render", "Make pictures for synthetic data: colour, depth and masks.", "rooms"),
        ("train", "Train a method, a shape back end or a metric, and write a run folder.", "training"),
        ("evaluate", "Measure rooms.", "reports"),
        ("compare", "Measure several methods on the same rooms, in one table.", "comparison"),
        ("data", "Look at a data set, or convert it.", "data"),
        ("plugins", "List what is installed.", "reports"),
        ("schema", "Print the JSON Schema of a kind of file.", "reports"),
    ):
        register(CommandSpec(name, description, f"scenekit.cli.{module}:{name}"))
