"""Options and reporting that commands share."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from scenekit.bulk import Written
    from scenekit.scene import Scene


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


def report(written: "Written") -> None:
    files, rooms, pieces = written.files, written.rooms, written.pieces
    for name, note in written.notes:
        click.echo(f"Note: {name}: {note}" if rooms > 1 else f"Note: {note}", err=True)
    if written.more_notes:
        click.echo(f"Note: and {written.more_notes} more; scene files keep them all, under `notes`", err=True)
    where = ", ".join(map(str, files)) if len(files) <= 4 else f"{files[0]} to {files[-1]}"
    resumed = f"; {written.resumed} rooms were done before" if written.resumed else ""
    click.echo(
        f"Wrote {where or 'nothing'}: {rooms} room{'s' * (rooms != 1)}, {pieces} piece{'s' * (pieces != 1)}{resumed}"
    )


@contextmanager
def progress(total: int | None) -> "Iterator[Callable[[Written], None]]":
    """A bar that counts rooms, on a terminal."""
    if not sys.stderr.isatty():
        yield lambda written: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("rooms", total=total)
        yield lambda written: bar.update(task, completed=written.rooms)


def write(
    scenes: "Iterable[Scene]", out: str, total: int | None = None, notes: bool = True, strip: bool = False
) -> None:
    """Save scenes as they come, and then say what was written."""
    from scenekit.bulk import save_counted

    with progress(total) as watch:
        written = save_counted(iter(scenes), out, watch, strip)
    report(written if notes else replace(written, notes=[], more_notes=0))
