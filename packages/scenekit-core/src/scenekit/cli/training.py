"""The `train` command."""

from typing import Any

import click

import scenekit


@click.command()
@click.argument("model")
@click.option("--data", metavar="PATH", help="Scenes to learn from.  [default: built-in rooms]")
@click.option("--val", metavar="PATH", help="Scenes that choose the best checkpoint.  [default: a tenth of the houses]")
@click.option(
    "--shapes",
    metavar="SOURCE",
    help="Part trees to pair a method's pieces with, or none.  [default: built-in furniture]",
)
@click.option("--out", "-o", metavar="RUN", help="The run folder.  [default: runs/MODEL]")
@click.option("--minutes", type=float, help="The time to train for, in all.  [default: 10]")
@click.option("--steps", type=int, help="Train for this many steps instead, which is repeatable.")
@click.option("--preset", metavar="default|paper")
@click.option("--config", metavar="FILE", help="Settings in YAML, over the preset's.")
@click.option("--set", "assignments", metavar="KEY=VALUE", multiple=True, help="One setting, over the file's.")
@click.option("--seed", type=int, help="[default: 0]")
@click.option("--device", default="auto", help="cpu, cuda, cuda:N or auto.")
@click.option("--threads", type=click.IntRange(1), default=1, help="CPU threads.")
@click.option("--resume", is_flag=True, help="Go on from the run folder's last checkpoint.")
def train(model: str, assignments: tuple[str, ...], shapes: str | None, **options: Any) -> None:
    """Train MODEL, and keep its best checkpoint in a run folder."""
    from scenekit.documents import parse_value

    settings: dict[str, Any] = {"shapes": shapes} if shapes else {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise click.BadParameter(f"{assignment!r} is not KEY=VALUE", param_hint="--set")
        settings[key.strip()] = parse_value(value, f"--set {key}")
    progress = scenekit.train(model, settings=settings, **options).progress
    folder = options["out"] or f"runs/{model}"
    click.echo(
        f"Wrote {folder}: {progress.steps} steps in {progress.seconds / 60:.1f} minutes, best at {progress.best_step}"
    )
