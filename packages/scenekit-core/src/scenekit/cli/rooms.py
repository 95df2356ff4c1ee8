"""The commands that write rooms."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import scenekit

if TYPE_CHECKING:
    from scenekit.scene import Scene

_MOST_NOTES = 8
_out = click.option("--out", "-o", required=True, help="The file to write: .json, .jsonl, .glb, .svg or .png.")
_shapes = click.option("--shapes", metavar="BACKEND", help="A shape back end, or none.")


def _report(files: list[Path], notes: list[str], rooms: int, pieces: int) -> None:
    for note in notes[:_MOST_NOTES]:
        click.echo(f"Note: {note}", err=True)
    if len(notes) > _MOST_NOTES:
        click.echo(f"Note: and {len(notes) - _MOST_NOTES} more; scene files keep them all, under `notes`", err=True)
    where = ", ".join(map(str, files)) if len(files) <= 4 else f"{files[0]} to {files[-1]}"
    click.echo(f"Wrote {where}: {rooms} room{'s' * (rooms != 1)}, {pieces} piece{'s' * (pieces != 1)}")


def _write(scenes: "Iterable[Scene]", out: str, total: int | None = None, notes: bool = True) -> None:
    """Save scenes as they come, with a progress bar on a terminal, and then say what was written."""
    from rich.console import Console
    from rich.progress import track

    noted: list[tuple[str, str]] = []
    counts: list[int] = []

    def watched() -> "Iterator[Scene]":
        console = Console(stderr=True)
        for scene in track(scenes, "rooms", total, console=console, transient=True) if console.is_terminal else scenes:
            noted.extend((scene.id, note) for note in scene.notes if notes)
            counts.append(len(scene.objects))
            yield scene

    files = scenekit.save(watched(), out)
    _report(files, [f"{name}: {note}" if len(counts) > 1 else note for name, note in noted], len(counts), sum(counts))


@click.command()
@click.option("--out", "-o", default="demo", help="The folder to write in.")
@click.option("--seed", default=0)
def demo(out: str, seed: int) -> None:
    """Furnish a room, and write it as a model, a picture, a plan and a scene file."""
    result = scenekit.demo(out, seed)
    _report(result.files, list(result.scene.notes), 1, len(result.scene.objects))


@click.command()
@click.argument("method", required=False, metavar="[METHOD|RUN]")
@click.option("--floor", metavar="4x3.5|PLAN", help="A size in metres, or a plan in JSON or YAML.")
@click.option("--like", metavar="SCENES", help="Furnish the empty room of each of these scenes.")
@click.option("--room-type", help="Such as bedroom. It overrides the plan's.")
@click.option("-n", type=click.IntRange(1), default=1, help="Rooms for each floor.")
@click.option("--best-of", type=click.IntRange(1), default=1, help="Draw this many for each room, and keep the best.")
@click.option("--seed", default=0)
@click.option("--refine/--no-refine", default=True, help="--no-refine shows the network alone.")
@click.option("--device", default="cpu", help="cpu, cuda, cuda:N or auto.")
@click.option("--batch-size", type=click.IntRange(1), default=128, help="Rooms drawn at once.")
@_shapes
@_out
def generate(method: str | None, out: str, shapes: str | None, **options: Any) -> None:
    """Furnish floors with a method's shipped weights, or with a run folder.

    Shapes are procedural unless --shapes says otherwise; .jsonl has none unless asked.
    """
    from scenekit.export import exporter_for
    from scenekit.shapes import DEFAULT

    spec = exporter_for(out)
    if shapes is None and (spec.needs_shapes or spec.keeps_shapes):
        shapes = DEFAULT
    _write(scenekit.generate_stream(method, shapes=shapes, **options), out)


@click.command()
@click.argument("scenes")
@_out
def refine(scenes: str, out: str) -> None:
    """Put furniture inside the room, apart, clear of doors and within reach, with the smallest change."""
    rooms = scenekit.load(scenes)
    _write(map(scenekit.refine, rooms), out, len(rooms))


@click.command()
@click.argument("scenes")
@_shapes
@click.option("--seed", type=int, help="Another look for the shapes that are built.")
@click.option("--structure", is_flag=True, help="Detect regions, edges and hyper-edges, and write them too.")
@_out
def export(scenes: str, out: str, shapes: str | None, seed: int | None, structure: bool) -> None:
    """Write scenes in another format. Pieces keep their shapes, unless --shapes names a back end."""
    loaded = scenekit.load(scenes)
    rooms = map(scenekit.detect_structure, loaded) if structure else iter(loaded)
    if shapes or seed is not None:
        rooms = (scenekit.with_shapes(scene, shapes, seed) for scene in rooms)
    _write(rooms, out, len(loaded), notes=False)
