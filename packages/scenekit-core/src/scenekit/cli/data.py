"""The `data` commands."""

import json
from collections.abc import Callable
from typing import Any

import click

import scenekit
from scenekit.cli.output import out_option, plan_options, print_table, write


def _source_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--without-lamps", is_flag=True, help="With --subset: leave out what hangs."),
        click.option("--split", metavar="train,val,test", help="With --subset: only these rooms of its list."),
        click.option("--splits", metavar="FOLDER", help="ATISS's lists.  [default: `splits` in the source]"),
        click.option("--subset", metavar="bedroom|living|dining|library", help="For 3D-FRONT: ATISS's filters."),
        click.option("--models", metavar="PATH", help="3D-FUTURE's folder.  [default: beside the source]"),
        click.option("--format", metavar="NAME", help="As `scenekit plugins` names it.  [default: recognised]"),
    ):
        command = option(command)
    return plan_options(command)


@click.group()
def data() -> None:
    """Look at a data set, or convert it."""


@data.command()
@click.argument("source")
@_source_options
@out_option
def convert(source: str, out: str, **options: Any) -> None:
    """Write SOURCE as scenes, usually in one .jsonl, and count what was skipped or mended."""
    from scenekit.datasets.tally import collecting
    from scenekit.export import exporter_for

    exporter_for(out)
    with collecting() as skipped:
        write(scenekit.stream(source, **options), out)
    if skipped:
        print_table(("skipped or mended", "count"), skipped.most_common())


@data.command()
@click.argument("source", default="builtin")
@click.option("--sheet", metavar="PNG", help="Write a picture of 24 of the rooms.")
@_source_options
@click.option("--json", "as_json", is_flag=True, help="Print only JSON.")
def info(source: str, as_json: bool, **options: Any) -> None:
    """Count the rooms and the furniture in SOURCE, which is the built-in data if left out."""
    found = scenekit.data_info(source, **options)
    if as_json:
        return click.echo(json.dumps(found, indent=1))
    figures = {key.replace("_", " "): value for key, value in found.items() if not isinstance(value, dict)}
    figures["floor area"] = "{least} to {most} m², median {median}".format(**found["area"])
    print_table(("figure", "value"), (figures | {k: v for k, v in found["metrics"].items() if v is not None}).items())
    print_table(("room type", "rooms"), found["room_types"].items())
    print_table(("category", "objects"), found["categories"].items())
    if found["skipped"]:
        print_table(("skipped or mended", "count"), found["skipped"].items())
