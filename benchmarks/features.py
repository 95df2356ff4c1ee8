"""Each method, back end, metric, reader and exporter, and each command, on a small and a ten times larger input."""

import json
import os
import shlex
import shutil
from pathlib import Path

from click.testing import CliRunner
from timing import command, row, seconds, table

import scenekit
from scenekit.cli import main as cli

SEED = 77


def rooms(count, seed=SEED):
    return list(scenekit.builtin_rooms(count, seed))


def per_room(work, sets):
    """The first call, on a few rooms, loads what has to be loaded."""
    work(sets[0][:2])
    return [seconds(lambda some=some: work(some), 0) / len(some) for some in sets]


def methods():
    table("Method, a built-in room of any type", "Alone, of 10", "Of 100", "Refined, of 10", "Of 100")
    sets = rooms(10), rooms(100)
    for spec in scenekit.plugins().methods:
        if spec.takes and spec.weights:
            method = scenekit.load_method(spec.name)
            works = (
                lambda some, m=method, r=refine: scenekit.generate(m, like=some, refine=r) for refine in (False, True)
            )
            row(f"`{spec.name}`", *(cost for work in works for cost in per_room(work, sets)))


def shapes():
    table("Back end, a room", "Of 2", "Of 20")
    for name in scenekit.plugins().shapes.specs:
        sets = rooms(4, 1), rooms(2, 2), rooms(20, 3)
        row(
            f"`{name}`",
            *per_room(lambda some, name=name: [scenekit.with_shapes(room, name) for room in some], sets)[1:],
        )


def metrics():
    table("Metric, a room", "Of 60", "Of 600")
    made, real = (
        [room.changed(relations=scenekit.graph_of(room, label=True).relations) for room in rooms(600)],
        rooms(600, 1),
    )
    for spec in scenekit.plugins().metrics:
        costs = []
        for count in (60,) if spec.slow else (60, 60, 600):
            some = [scenekit.with_shapes(room) for room in made[:count]] if "shapes" in spec.needs else made[:count]
            others = some if "pairs" in spec.needs else real[:count]
            work = lambda a=some, b=others, name=spec.name: scenekit.evaluate(a, b, train=b, metrics=[name])  # noqa: E731
            costs.append(seconds(work, 0) / count)
        row(f"`{spec.name}`", *((*costs, "") if spec.slow else costs[1:]))


def hall(pieces):
    """One room of so many pieces."""
    side = int(pieces**0.5) + 1
    chairs = [
        {
            "id": f"c{k}",
            "category": "armchair",
            "center": [1.6 * (k % side) + 1, 1.6 * (k // side) + 1, 0.4],
            "size": [0.7, 0.7 + k / 1e4, 0.8],
        }
        for k in range(pieces)
    ]
    floor = [(0, 0), (1.6 * side + 1, 0), (1.6 * side + 1, 1.6 * side + 1), (0, 1.6 * side + 1)]
    return scenekit.Scene.model_validate({"room": {"type": "living_room", "floor": floor}, "objects": chairs})


def exporters():
    table("Exporter", "A room of 15 pieces", "Of 150")
    halls = [scenekit.with_shapes(hall(pieces)) for pieces in (2, 15, 150)]
    for suffix in scenekit.plugins().exporters.specs:
        row(f"`{suffix}`", *[seconds(lambda r=room, s=suffix: r.save(f"out{s}"), 0) for room in halls][1:])


def drawings(count):
    """The same row of rooms in each plan format."""
    import zipfile

    import ezdxf

    floors = [[(4.1 * k, 0), (4.1 * k + 4, 0), (4.1 * k + 4, 3), (4.1 * k, 3)] for k in range(count)]
    document = ezdxf.new(units=ezdxf.units.M)
    for floor in floors:
        document.modelspace().add_lwpolyline(floor, close=True)
        document.modelspace().add_text("Bedroom").set_placement((floor[0][0] + 1, 1))
        document.modelspace().add_line((floor[0][0] + 1, 0), (floor[0][0] + 1.9, 0), {"layer": "DOOR"})
    document.saveas("plan.dxf")
    features = [{"type": "Feature", "geometry": {"type": "Polygon", "coordinates": [floor]}} for floor in floors]
    Path("plan.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    with zipfile.ZipFile("plan.sh3d", "w") as archive:
        points = ("".join(f"<point x='{100 * x}' y='{100 * y}'/>" for x, y in floor) for floor in floors)
        archive.writestr("Home.xml", f"<home>{''.join(f'<room>{each}</room>' for each in points)}</home>")
    for name in ("plan.json", "plan.yaml"):
        Path(name).write_text(json.dumps({"rooms": [{"floor": floor} for floor in floors]}))
    scenekit.save(rooms(count), "plan.jsonl")


def readers():
    table("Reader, a scene", "Of 15", "Of 150")
    suffixes, costs = ("json", "yaml", "jsonl", "dxf", "geojson", "sh3d"), []
    for count in (15, 150):
        drawings(count)
        sources = (*(f"plan.{suffix}" for suffix in suffixes), f"builtin:{count}", f"furniture:{count}")
        costs.append([seconds(lambda source=source: scenekit.load(source), 1) / count for source in sources])
    for name, *each in zip((*(f".{suffix}" for suffix in suffixes), "builtin", "furniture"), *costs, strict=True):
        row(f"`{name}`", *each)
    names = "3d-front ssr-3dfront 3d-future 3dssg sg-front 3rscan partnet partnet-mobility structurenet-chairs"
    for name in names.split() if "SCENEKIT_DATA" in os.environ else ():
        found = []
        cost = seconds(
            lambda name=name, found=found: found.extend(scenekit.load(Path(os.environ["SCENEKIT_DATA"], name))), 0
        )
        row(f"{name}, of {len(found)}", cost / len(found), "")


COMMANDS = """plugins
schema
demo
generate --like {}.jsonl -o out.jsonl
refine {}.jsonl -o out.jsonl
complete {}.jsonl -o out.jsonl
rearrange {}.jsonl -o out.jsonl
reconstruct {}.jsonl -o out.jsonl
edit hall-{}.json --move c0=0.1,0 -o out.json
interpolate hall-10.json hall-10.json --steps {} -o out.jsonl
export {}.jsonl --structure -o out.jsonl
render hall-{}.json -o views
data info {}.jsonl
data convert {}.jsonl -o out.jsonl
evaluate {}.jsonl --real 100.jsonl
train anchor --data {}.jsonl --steps 20 -o run
compare --methods anchor --test {}.jsonl"""


def commands():
    table("Command, in seconds", "Cold, 10", "Cold, 100", "Its function, 10", "Its function, 100")
    for count in (10, 100):
        scenekit.save(rooms(count), f"{count}.jsonl")
        hall(count).save(f"hall-{count}.json")

    def warm(*words):
        return seconds(lambda: CliRunner().invoke(cli, words, catch_exceptions=False), 0)

    for line in COMMANDS.splitlines():
        costs = []
        for run, count in ((command, 10), (command, 100), (warm, 10), (warm, 10), (warm, 100)):
            shutil.rmtree("run", ignore_errors=True)
            costs.append(f"{run(*shlex.split(line.format(count))):.2f}" if "{}" in line or count == 10 else "")
        row(f"`{' '.join(word for word in line.split()[:2] if word.isalpha())}`", *costs[:2], *costs[3:])
