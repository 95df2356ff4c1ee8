"""Options and reporting that commands share."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

import scenekit

if TYPE_CHECKING:
    from scenekit.scene import Scene

_MOST_NOTES = 8

out_option = click.option(
    "--out", "-o", required=True, help="The file to write, such as .json, .jsonl, .glb, .svg, .png or .html."
)
shapes_option = click.option("--shapes", metavar="BACKEND|RUN|none", help="What makes the shapes, such as parts.")
refine_option = click.option("--refine/--no-refine", default=True, help="--no-refine shows the network alone.")
room_type_option = click.option("--room-type", help="Such as bedroom. It overrides the file's.")
seed_option = click.option("--seed", default=0)


def plan_options(command: Callable[..., None]) -> Callable[..., None]:
    units = click.option("--units", metavar="m|cm|mm|ft|in", help="Of a plan that does not state them.")
    return units(click.option("--room", metavar="NAME,...", help="Only these rooms of a plan.")(command))


def comma_list(context: click.Context, option: click.Parameter, text: str | None) -> list[str] | None:
    return None if text is None else list(dict.fromkeys(filter(None, map(str.strip, text.split(",")))))


def assignments(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
    for text in texts:
        if "=" not in text:
            raise click.BadParameter(f"{text!r} is not {option.metavar}")
    return {key.strip(): value for key, _, value in (text.partition("=") for text in texts)}


weights_option = click.option(
    "--weights", metavar="NAME=FOLDER", multiple=True, callback=assignments, help="Other weights for a learned metric."
)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(*columns, box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*map(str, row))
    Console(markup=False, highlight=False, emoji=False).print(table)


def report(files: list[Path], notes: list[str], rooms: int, pieces: int) -> None:
    for note in notes[:_MOST_NOTES]:
        click.echo(f"Note: {note}", err=True)
    if len(notes) > _MOST_NOTES:
        click.echo(f"Note: and {len(notes) - _MOST_NOTES} more; scene files keep them all, under `notes`", err=True)
    where = ", ".join(map(str, files)) if len(files) <= 4 else f"{files[0]} to {files[-1]}"
    click.echo(f"Wrote {where}: {rooms} room{'s' * (rooms != 1)}, {pieces} piece{'s' * (pieces != 1)}")


def write(
    scenes: "Iterable[Scene]", out: str, total: int | None = None, notes: bool = True, strip: bool = False
) -> None:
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

    files = scenekit.save(watched(), out, strip=strip)
    report(files, [f"{name}: {note}" if len(counts) > 1 else note for name, note in noted], len(counts), sum(counts))
