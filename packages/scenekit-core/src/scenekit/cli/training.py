"""The `train` command."""

import os
from typing import Any

import click

import scenekit
from scenekit.cli.output import assignments


@click.command()
@click.argument("model")
@click.option("--data", metavar="PATH", help="Scenes to learn from.  [default: built-in rooms]")
@click.option("--val", metavar="PATH", help="Scenes that choose the best checkpoint.  [default: a tenth of the houses]")
@click.option(
    "--shapes",
    metavar="SOURCE",
    help="For hgn, part trees to pair pieces with; for graph3d, a back end or its run; or none.",
)
@click.option("--out", "-o", metavar="RUN", help="The run folder.  [default: runs/MODEL]")
@click.option("--minutes", type=float, help="The time to train for, in all.  [default: 10]")
@click.option("--steps", type=int, help="Train for this many steps instead, which is repeatable.")
@click.option("--preset", metavar="default|paper")
@click.option("--config", metavar="FILE", help="Settings in YAML, over the preset's.")
@click.option(
    "--set", "changes", metavar="KEY=VALUE", multiple=True, callback=assignments, help="One setting, over the file's."
)
@click.option("--seed", type=int, help="[default: 0]")
@click.option("--device", default="auto", help="cpu, cuda, cuda:N or auto.")
@click.option("--threads", type=click.IntRange(1), default=1, help="CPU threads.")
@click.option("--resume", is_flag=True, help="Go on from the run folder's last checkpoint.")
def train(model: str, changes: dict[str, str], shapes: str | None, **options: Any) -> None:
    """Train MODEL, and keep its best checkpoint in a run folder."""
    from scenekit.documents import parse_value

    settings: dict[str, Any] = {"shapes": shapes} if shapes else {}
    settings |= {key: parse_value(value, f"--set {key}") for key, value in changes.items()}
    progress = scenekit.train(model, settings=settings, **options).progress
    folder = options["out"] or f"runs/{model}"
    if os.environ.get("RANK", "0") != "0":
        return
    click.echo(
        f"Wrote {folder}: {progress.steps} steps in {progress.seconds / 60:.1f} minutes, best at {progress.best_step}"
    )
