"""The `compare` command."""

import json
from typing import TYPE_CHECKING, Any

import click

import scenekit
from scenekit.cli.output import comma_list, print_table, weights_option

if TYPE_CHECKING:
    from scenekit.comparison import Report


@click.command()
@click.option(
    "--methods", metavar="A,B", callback=comma_list, help="Methods, run folders or scene files.  [default: all]"
)
@click.option("--data", metavar="PATH", help="Train each named method on these scenes.  [default: shipped weights]")
@click.option("--test", metavar="PATH", help="The test rooms.  [default: a fifth of --data, or fresh built-in rooms]")
@click.option("--task", type=click.Choice(["floor", "graph", "manipulation", "reconstruction"]), default="floor")
@click.option("--minutes", type=float, help="Training time for each method and seed.  [default: 10]")
@click.option("--steps", type=int, help="Training steps instead, which is repeatable.")
@click.option("--preset", metavar="default|paper")
@click.option("--seeds", type=click.IntRange(1), default=1, help="Train and sample this many times.")
@click.option("--rooms", type=click.IntRange(1), help="At most this many test rooms.")
@click.option("--metrics", metavar="A,B|all", callback=comma_list, help="[default: the task's quick ones]")
@click.option("--shapes", metavar="BACKEND|RUN", help="Shapes for every method's rooms.  [default: retrieval]")
@weights_option
@click.option("--device", default="auto", help="For training: cpu, cuda, cuda:N or auto.")
@click.option(
    "--out", "-o", metavar="DIR", help="For the report and finished work.  [default with --data: runs/compare]"
)
@click.option("--json", "as_json", is_flag=True, help="Print only JSON.")
def compare(as_json: bool, **options: Any) -> None:
    """Measure several methods on the same rooms. Run it again to go on after an interruption."""
    from scenekit.comparison.formats import as_data

    report = scenekit.compare(quiet=as_json, **options)
    if as_json:
        click.echo(json.dumps(as_data(report), indent=1))
    else:
        _show(report)
        if folder := options["out"] or (options["data"] and "runs/compare"):
            click.echo(f"Wrote {folder}: report.html, report.json, report.csv and report.tex")
    if report.failed:
        raise SystemExit(1)


def _show(report: "Report") -> None:
    """As many tables as the terminal's width needs."""
    from rich.console import Console

    from scenekit.comparison.formats import ARROWS
    from scenekit.comparison.report import better

    columns, labels = report.columns, max(len(row.label) + len(row.given) for row in report.rows)
    each = max((Console().width - min(labels, 40) - 8) // 25, 1)
    for some in (columns[start : start + each] for start in range(0, max(len(columns), 1), each)):
        print_table(
            ("method", "given", *(f"{column.replace('.', ' ')} {ARROWS[better(column)]}" for column in some)),
            (
                (row.label, row.given, *("failed" if row.error else row.cell(c) + "*" * (c in row.wins) for c in some))
                for row in report.rows
            ),
        )
    for note in ("↑ higher is better, ↓ lower, ≈ as the real rooms; * wins.", *report.notes):
        click.echo(note)
    for row in report.rows:
        if row.error:
            click.echo(f"{row.label} failed: {row.error}", err=True)
