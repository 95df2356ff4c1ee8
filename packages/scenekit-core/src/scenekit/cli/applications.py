"""The commands that work on rooms that exist."""

import math
from collections.abc import Callable
from typing import Any

import click

import scenekit
from scenekit.cli.output import (
    out_option,
    refine_option,
    room_type_option,
    seed_option,
    shapes_option,
    write,
)


def _shared(command: Callable[..., None]) -> Callable[..., None]:
    method = click.option("--method", "-m", metavar="METHOD|RUN", help="[default: the first installed method that can]")
    return method(room_type_option(out_option(command)))


def _writable(out: str) -> str:
    from scenekit.export import exporter_for

    exporter_for(out)
    return out


@click.command()
@click.argument("scenes")
@click.option("--room-code-only", is_flag=True, help="Decode from the floor and one code for the whole room.")
@refine_option
@shapes_option
@_shared
def reconstruct(scenes: str, out: str, **options: Any) -> None:
    """Encode and decode SCENES. If --method is a shape back end or its run, their shapes are.

    For the paper's autoencoder setting, name a run that was trained with --set autoencoder=true.
    """
    write(out=_writable(out), scenes=scenekit.reconstruct(scenes, **options))


@click.command()
@click.argument("start")
@click.argument("end")
@click.option("--steps", default=7, help="Rooms in all, with both ends.")
@refine_option
@shapes_option
@_shared
def interpolate(start: str, end: str, out: str, **options: Any) -> None:
    """Make rooms from the scene START to the scene END. A .png is one strip, and a .gif an animation."""
    write(out=_writable(out), scenes=scenekit.interpolate(start, end, **options), strip=out.lower().endswith(".png"))


@click.command()
@click.argument("scenes")
@click.option("--add", metavar="CATEGORY[:N][=WxDxH],...", default="", help="Suggest just these pieces.")
@click.option("--one", is_flag=True, help="Suggest one piece of the method's choice.")
@click.option("--on-furniture", is_flag=True, help="Add only things that stand on furniture.")
@seed_option
@refine_option
@shapes_option
@_shared
def complete(scenes: str, out: str, **options: Any) -> None:
    """Add what each of SCENES lacks, and leave its pieces exactly as they are."""
    write(out=_writable(out), scenes=scenekit.complete(scenes, **options))


@click.command()
@click.argument("scenes")
@click.option("-n", type=click.IntRange(1), default=1, help="Arrangements of each scene.")
@click.option("--best-of", type=click.IntRange(1), default=1, help="Draw this many for each, and keep the best.")
@seed_option
@_shared
def rearrange(scenes: str, out: str, **options: Any) -> None:
    """Put the furniture of each of SCENES in other places. Locked pieces stay."""
    write(out=_writable(out), scenes=scenekit.rearrange(scenes, **options))


def _numbers_by_name(_: click.Context, option: click.Parameter, assignments: tuple[str, ...]) -> dict[str, list[float]]:
    found = {}
    for assignment in assignments:
        name, _equals, values = assignment.rpartition("=")
        try:
            numbers = [float(value) for value in values.replace("x", ",").split(",")]
        except ValueError:
            numbers = []
        if not name or name in found or len(numbers) != str(option.metavar).count(",") + 1:
            raise click.BadParameter(f"{assignment!r} should be {option.metavar}, and name each piece once")
        found[name] = numbers
    return found


@click.command()
@click.argument("scene")
@click.option("--move", metavar="ID=DX,DY", multiple=True, callback=_numbers_by_name, help="Shift a piece, in metres.")
@click.option(
    "--turn", metavar="ID=DEGREES", multiple=True, callback=_numbers_by_name, help="Turn it counter-clockwise."
)
@click.option(
    "--resize", metavar="ID[/PART]=W,D,H", multiple=True, callback=_numbers_by_name, help="A new size, in metres."
)
@click.option("--reshape", metavar="ID[=OTHER]", multiple=True, help="Give it a new shape, or another piece's.")
@click.option("--remove", metavar="ID", multiple=True, help="Take it out, with what stands on it.")
@click.option("--lock", metavar="ID", multiple=True, help="From now on it is never moved.")
@click.option("--unlock", metavar="ID", multiple=True)
@click.option("--alone", is_flag=True, help="Related pieces do not follow. This needs no method.")
@click.option("--graph", metavar="GRAPH", help="The room's graph as it should be now.")
@click.option("--random", "kind", type=click.Choice(["change", "addition"]), help="Edit each scene's graph at random.")
@click.option("-n", type=click.IntRange(1), default=1, help="With --random: answers to each edit.")
@click.option("--refine/--no-refine", default=True, help="For a graph: --no-refine shows the network alone.")
@seed_option
@_shared
def edit(scene: str, out: str, graph: str | None, kind: str | None, n: int, refine: bool, **options: Any) -> None:
    """Change pieces or parts of SCENE, so that related pieces follow; or change its graph. The others stay."""
    out, by_hand = _writable(out), {name: options.pop(name) for name in ("move", "turn", "resize", "reshape", "remove")}
    by_hand["lock"] = dict.fromkeys(options.pop("unlock"), False) | dict.fromkeys(options.pop("lock"), True)
    follow = not options.pop("alone")
    if bool(graph) + bool(kind) + any(by_hand.values()) > 1:
        raise click.UsageError("give --graph, --random, or changes to pieces, but only one of these")
    if kind:
        return write(
            scenekit.edit_at_random(scene, kind, options["method"], n=n, seed=options["seed"], refine=refine), out
        )
    if graph:
        return write([scenekit.edit_graph(scene, graph, refine=refine, **options)], out)
    by_hand["turn"] = {name: math.radians(degrees) for name, (degrees,) in by_hand["turn"].items()}
    by_hand["reshape"] = {
        name: other or None for name, _, other in (each.partition("=") for each in by_hand["reshape"])
    }
    write([scenekit.edit(scene, follow=follow, **by_hand, **options)], out)
