"""The commands that only print."""

import json
from typing import Any

import click

import scenekit
from scenekit.cli.output import comma_list, print_table, seed_option, weights_option

_json = click.option("--json", "as_json", is_flag=True, help="Print only JSON.")


@click.command()
@_json
def plugins(as_json: bool) -> None:
    """List the methods, shape back ends, formats and metrics that are installed, and any plugin that is broken."""
    from scenekit.registry import EXTRAS, install_command

    registry = scenekit.plugins()
    offers = {
        kind: [
            {"name": spec.name, "plugin": shelf.plugin_of[spec.name], "description": spec.description} for spec in shelf
        ]
        for kind, shelf in registry.shelves.items()
    }
    if as_json:
        return click.echo(json.dumps(offers | {"broken": registry.broken}, indent=1))
    shown = {kind: each for kind, each in offers.items() if kind != "commands"}
    shown["commands"] = [offer for offer in offers["commands"] if offer["plugin"] != "core"]
    print_table(
        ("kind", "name", "plugin", "description"), ((kind, *offer.values()) for kind in shown for offer in shown[kind])
    )
    for name, reason in registry.broken.items():
        click.echo(f"The plugin {name!r} is broken: {reason}")
    for name, extra in EXTRAS.items():
        if name not in registry.trainable(name).specs and extra not in registry.broken:
            click.echo(f"For {name!r}, run {install_command(extra)}")


@click.command()
@click.argument("scenes")
@click.option("--real", metavar="SCENES", help="Real rooms to compare with.")
@click.option("--train", metavar="SCENES", help="The rooms that the method learned from.")
@click.option("--metrics", metavar="A,B|all", callback=comma_list, help="[default: the quick ones that apply]")
@click.option("--pictures", metavar="DIR", help="Write the pictures of metrics that have some, such as o4.")
@weights_option
@seed_option
@_json
def evaluate(scenes: str, as_json: bool, pictures: str | None, **options: Any) -> None:
    """Measure SCENES. `scenekit plugins` states each metric's rule."""
    from scenekit.evaluation import write_pictures

    found = scenekit.evaluate(scenes, **options)
    if pictures:
        write_pictures(found, pictures)
    if as_json:
        return click.echo(json.dumps({name: each.as_data() for name, each in found.items()}, indent=1))
    print_table(
        ("metric", "value", "95% interval", "samples", "better"),
        (
            (
                name,
                "missing" if each.value is None else f"{each.value:.3f}",
                each.missing or ("" if each.low is None else f"{each.low:.3f} to {each.high:.3f}"),
                each.samples,
                scenekit.plugins().metrics[name.partition(".")[0]].better.replace("real", "as real"),
            )
            for name, each in found.items()
        ),
    )


@click.command()
@click.argument("kind", type=click.Choice(["scene", "plan", "graph"]), default="scene")
def schema(kind: str) -> None:
    """Print the JSON Schema of a scene with its hierarchy, of a plan, or of a graph."""
    click.echo(json.dumps(scenekit.json_schema(kind), indent=1))
