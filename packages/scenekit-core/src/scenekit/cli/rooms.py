"""The commands that write rooms."""

from typing import Any

import click

import scenekit
from scenekit.cli.output import (
    comma_list,
    out_option,
    refine_option,
    report,
    room_type_option,
    seed_option,
    shapes_option,
    write,
)


def _joined(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> str:
    return ",".join(texts)


@click.command()
@click.option("--out", "-o", default="demo", help="The folder to write in.")
@seed_option
def demo(out: str, seed: int) -> None:
    """Furnish a room, and write it as a model, a picture, a plan and a scene file."""
    result = scenekit.demo(out, seed)
    report(result.files, list(result.scene.notes), 1, len(result.scene.objects))


@click.command()
@click.argument("method", required=False, metavar="[METHOD|RUN]")
@click.option("--floor", metavar="4x3.5|PLAN", help="A size in metres, or a plan in JSON or YAML.")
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
@click.option("--batch-size", type=click.IntRange(1), default=256, help="Rooms drawn at once.")
@shapes_option
@out_option
def generate(method: str | None, out: str, shapes: str | None, boxes: str | None, **options: Any) -> None:
    """Furnish floors or graphs with a method's shipped weights, or with a run folder.

    Shapes are procedural unless --shapes says otherwise; .jsonl has none unless asked.
    """
    from scenekit.export import exporter_for
    from scenekit.methods import default_for
    from scenekit.shapes import DEFAULT

    spec = exporter_for(out)
    if shapes is None and (spec.needs_shapes or spec.keeps_shapes):
        shapes = DEFAULT
    if boxes is None:
        return write(scenekit.generate_stream(method, shapes=shapes, **options), out)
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
@out_option
def export(scenes: str, out: str, shapes: str | None, seed: int | None, structure: bool) -> None:
    """Write scenes in another format. Pieces keep their shapes, unless --shapes names a back end."""
    loaded = scenekit.load(scenes)
    rooms = iter(loaded)
    if shapes or seed is not None:
        from scenekit.shapes import resolved

        backend = resolved(shapes) if shapes else None
        rooms = (scenekit.with_shapes(scene, backend, seed) for scene in rooms)
    write(map(scenekit.detect_structure, rooms) if structure else rooms, out, len(loaded), notes=False)
