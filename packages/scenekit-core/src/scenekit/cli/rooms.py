"""The commands that write rooms."""

import os
import re
from typing import Any

import click

import scenekit
from scenekit.cli.output import (
    comma_list,
    out_option,
    plan_options,
    progress,
    refine_option,
    report,
    room_type_option,
    seed_option,
    shapes_option,
    write,
)


def _joined(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> str:
    return ",".join(texts)


def _shard(context: click.Context, option: click.Parameter, text: str | None) -> tuple[int, int]:
    if text is None:
        text = "{RANK}/{WORLD_SIZE}".format_map(os.environ) if "TORCHELASTIC_RUN_ID" in os.environ else "0/1"
    if not (found := re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", text)):
        raise click.BadParameter(f"{text!r} should be like 0/4")
    return int(found[1]), int(found[2])


@click.command()
@click.option("--out", "-o", default="demo", help="The folder to write in.")
@seed_option
def demo(out: str, seed: int) -> None:
    """Furnish a room, and write it as a model, a picture, a plan and a scene file."""
    result = scenekit.demo(out, seed)
    (written := scenekit.Written(result.files)).count(result.scene.id, len(result.scene.objects), result.scene.notes)
    report(written)


@click.command()
@click.argument("method", required=False, metavar="[METHOD|RUN]")
@click.option("--floor", metavar="4x3.5|PLAN", help="A size, or a plan: JSON, YAML, DXF, SH3D or GeoJSON.")
@plan_options
@click.option("--door", "doors", metavar="SIDE[:OFFSET[:WIDTH]]", multiple=True, help="Such as south:0.3.")
@click.option("--window", "windows", metavar="SIDE[:OFFSET[:WIDTH]]", multiple=True, help="Such as east.")
@click.option(
    "--graph", metavar="GRAPH", help="The pieces and their relations, in JSON or YAML; with or without --floor."
)
@click.option("--like", metavar="SCENES", help="Furnish the empty room of each of these scenes.")
@click.option("--given", metavar="floor,graph,objects", default="", callback=comma_list, help="What else --like shows.")
@click.option("--boxes", metavar="SCENES", help="Furnish boxes that have no categories.")
@room_type_option
@click.option("--want", metavar="CATEGORY[:N][=WxDxH],...", multiple=True, callback=_joined, help="Pieces to have.")
@click.option("--without", metavar="CATEGORY,...", multiple=True, callback=_joined, help="Categories to leave out.")
@click.option("--fullness", type=click.FloatRange(0, 1), help="From 0, bare, to 1, full.  [default: 0.5]")
@click.option("-n", type=click.IntRange(1), default=1, help="Rooms for each floor.")
@click.option("--best-of", type=click.IntRange(1), default=1, help="Draw this many for each room, and keep the best.")
@seed_option
@refine_option
@click.option("--device", default="cpu", help="cpu, cuda, cuda:N or auto.")
@click.option("--batch-size", type=click.IntRange(1), help="Rooms drawn at once.  [default: the method's]")
@click.option("--workers", type=click.IntRange(1), default=1, help="Processes that draw rooms.")
@click.option("--shard", metavar="I/N", callback=_shard, help="Only this share, from 0/N.  [default: torchrun's rank]")
@shapes_option
@out_option
def generate(method: str | None, out: str, shapes: str | None, boxes: str | None, **options: Any) -> None:
    """Furnish floors or graphs with a method's shipped weights, or with a run folder.

    Shapes are procedural unless --shapes says otherwise; .jsonl has none unless asked. After an interruption, the
    same command goes on where it stopped.
    """
    from scenekit.export import exporter_for
    from scenekit.methods import default_for
    from scenekit.shapes import DEFAULT

    spec = exporter_for(out)
    if shapes is None and (spec.needs_shapes or spec.keeps_shapes):
        shapes = DEFAULT
    plan = {name: options.pop(name) for name in ("units", "room", "doors", "windows")}
    if any(plan.values()):
        if not options["floor"]:
            raise click.UsageError("--units, --room, --door and --window go with --floor")
        options["floor"] = scenekit.read_plan(options["floor"], **plan)
    if boxes is None:
        rooms = scenekit.generate_stream(method, shapes=shapes, **options)
        with progress(rooms.total) as watch:
            written = rooms.save(out, watch)
        return report(written)
    if options["shard"][1] > 1 or options["workers"] > 1:
        raise click.UsageError("--boxes takes no shards or workers")
    if options["floor"] or options["like"] or options["graph"] or options["want"] or options["without"]:
        raise click.UsageError("--boxes brings its own floor and pieces; leave out --floor, --graph, --like and wishes")
    chosen = {name: options[name] for name in ("room_type", "n", "seed", "refine")}
    write(
        scenekit.generate_from_boxes(
            boxes, scenekit.load_method(method or default_for("label"), options["device"]), shapes=shapes, **chosen
        ),
        out,
    )


@click.command()
@click.argument("scenes")
@out_option
def refine(scenes: str, out: str) -> None:
    """Put furniture inside the room, apart, clear of doors and within reach, with the smallest change."""
    rooms = scenekit.load(scenes)
    write(map(scenekit.refine, rooms), out, len(rooms))


@click.command()
@click.argument("scenes")
@shapes_option
@click.option("--seed", type=int, help="Another look for the shapes that are built.")
@click.option("--structure", is_flag=True, help="Detect regions, edges and hyper-edges, and write them too.")
@plan_options
@out_option
def export(scenes: str, out: str, shapes: str | None, seed: int | None, structure: bool, **plan: str | None) -> None:
    """Write scenes in another format. Pieces keep their shapes, unless --shapes names a back end."""
    loaded = scenekit.load(scenes, **plan)
    rooms = iter(loaded)
    if shapes or seed is not None:
        from scenekit.shapes import resolved

        backend = resolved(shapes) if shapes else None
        rooms = (scenekit.with_shapes(scene, backend, seed) for scene in rooms)
    write(map(scenekit.detect_structure, rooms) if structure else rooms, out, len(loaded), notes=bool(shapes))


@click.command()
@click.argument("scenes")
@click.option("--view", type=click.Choice(["eye", "top"]), default="eye", help="From inside the room, or from above.")
@click.option("-n", type=click.IntRange(1), default=1, help="Views of each room.")
@click.option("--size", type=(int, int), default=(640, 480), metavar="WIDTH HEIGHT")
@seed_option
@click.option("--out", "-o", required=True, metavar="DIR", help="It gets a folder for each view.")
def render(scenes: str, out: str, **options: Any) -> None:
    """Write colour, depth, and instance, category and part masks of SCENES, with each camera's parameters."""
    count = sum(1 for _ in scenekit.render_views(scenes, out, **options))
    click.echo(f"Wrote {out}: {count} view{'s' * (count != 1)}")
