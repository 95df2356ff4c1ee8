"""Fuzz the readers with atheris. Any exception but `SceneKitError` is a crash, and so is a slow input.

    python fuzz/readers.py -max_total_time=600 -timeout=20 CORPUS

An input's first byte picks the reader. An empty corpus is seeded with a small file of each kind. Most mutations swap
one word or number, so that the input still parses and reaches the code behind the parser.
"""

import io
import json
import logging
import random
import re
import sys
import tempfile
import warnings
import zipfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["scenekit", "scenekit_formats"]):
    import scenekit
    import scenekit.datasets.front
    import scenekit.datasets.front_derivatives
    import scenekit.datasets.structurenet
    import scenekit.generation
    import scenekit.plans
    import scenekit.runs
    import scenekit_formats.dxf
    import scenekit_formats.geojson
    import scenekit_formats.sh3d  # noqa: F401

FOLDER = Path(tempfile.mkdtemp(), "data")
FLOOR = [[0, 0], [4, 0], [4, 3], [0, 3]]
RING = [[x, 0, y] for x, y in FLOOR]
ODD = [*b"0 -1 1e308 -1e308 1e-300 NaN Infinity 1e9 null true [] {} [[]] [1]".split(), b"9" * 20]
ODD += b'"" "a" {"a":1} "\\ud800" "\\u0000"'.split()
TOKEN = re.compile(rb'-?\d[\d.e]*|"[^"\n]*"|\[[^\[\]]*\]|\{[^{}]*\}')


def seeds():
    import ezdxf

    door = {"kind": "door", "from": [1, 0], "to": [2, 0], "top": 2}
    part = {"label": "a", "center": [0, 0, 0], "size": [1, 1, 1]}
    shape = {"backend": "b", "parts": part | {"children": [part], "rotation": [0, 0, 1]}}
    bed = {"id": "b", "category": "double_bed", "center": [2, 2, 0.5], "size": [1, 2, 1], "yaw": 0, "shape": shape}
    scene = {"id": "a", "units": "m", "room": {"floor": FLOOR, "height": 2.5, "openings": [door], "keep_out": [FLOOR]}}
    scene |= {"objects": [bed, bed | {"id": "c"}], "relations": [["b", "left_of", "c"]], "want": ["desk:1=1x1"]}
    drawing = ezdxf.new("R12")
    drawing.modelspace().add_polyline2d(FLOOR, close=True)
    drawing.modelspace().add_text("Bedroom").set_placement((1, 1))
    drawing.blocks.new("DOOR").add_arc((0, 0), 0.9, 0, 90)
    drawing.modelspace().add_blockref("DOOR", (1, 0), {"xscale": 1.1})
    drawing.write(dxf := io.StringIO())
    polygon = {"properties": {"name": "a", "height": 2}, "geometry": {"type": "Polygon", "coordinates": [FLOOR]}}
    line = {
        "properties": {"kind": "door", "top": 2},
        "geometry": {"type": "LineString", "coordinates": [[1, 0], [2, 0]]},
    }
    place = {"pos": [1, 0, 1], "rot": [0, 0, 0, 1], "scale": [1, 1, 1], "size": [1, 1, 1], "jid": "m", "ref": "m"}
    mesh = {"uid": "f", "type": "Floor", "xyz": [v for corner in RING for v in corner], "faces": [0, 1, 2, 0, 2, 3]}
    rooms = [{"type": "Bedroom", "instanceid": "a", "children": [place, {"ref": "f"}]}]
    house = {"furniture": [{"uid": "m", "jid": "m", "valid": True}], "mesh": [mesh], "scene": {"room": rooms}}
    ssr = {"bounds_bottom": RING, "bounds_top": [[0, 2.5, 0]], "room_id": "a", "room_type": "a", "objects": [place]}
    box = {"id": 0, "label": "chair", "box": [0, 0, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0]}
    points = "".join(f'<point x="{100 * x}" y="{100 * y}"/>' for x, y in FLOOR)
    size = 'x="90" y="0" width="80" depth="10" height="200" angle="0" elevation="0"'
    home = f'<home wallHeight="250"><room>{points}</room>'
    home += f'<doorOrWindow {size}><sash xAxis="0" endAngle="1"/></doorOrWindow>'
    run = json.loads((scenekit.plugins().methods["anchor"].weights / "run.json").read_text())
    run["vocabulary"]["categories"] = dict(list(run["vocabulary"]["categories"].items())[:2])
    return {
        "a.json": scene,
        "a.jsonl": scene,
        "a.yaml": {"rooms": [{"floor": FLOOR, "openings": [door]}, {"floor": [[x, -y] for x, y in FLOOR]}]},
        "graph.yaml": scene,
        "a.geojson": {"type": "FeatureCollection", "features": [polygon, line]},
        "house.json": house,
        "ssr.json": ssr,
        "chair.json": box | {"children": [box | {"label": "leg"}]},
        "run.json": run,
        "a.dxf": dxf.getvalue(),
        "a.sh3d": f'{home}<pieceOfFurniture name="Bed" {size}/></home>',
        "typed": "12'6\" x 420cm|south:0.3:0.9",
    }


SEEDS = {name: (each if isinstance(each, str) else json.dumps(each)).encode() for name, each in seeds().items()}


def read(name, content):
    path = FOLDER / name
    if name == "typed":
        size, _, door = content.decode(errors="replace").partition("|")
        return scenekit.read_plan(scenekit.load(size, format="rectangle"), doors=[door])
    if name.endswith(".sh3d"):
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("Home.xml", content)
    else:
        path.write_bytes(content)
    if name == "run.json":
        return scenekit.runs.read_run(FOLDER).vocabulary.trait_table()
    if name == "graph.yaml":
        return scenekit.read_graph(path)
    scenes = scenekit.load(path, units="m" if name.endswith(".dxf") else None)
    return [scenekit.check(scene) for scene in scenes], scenekit.save(scenes, FOLDER / "out.jsonl")


def one_input(data):
    with suppress(scenekit.SceneKitError):
        read(list(SEEDS)[data[0] % len(SEEDS)], data[1:]) if data else None


def mutated(data, most, seed):
    rng, tokens = random.Random(seed), list(TOKEN.finditer(data, 1))
    if not tokens or rng.random() < 0.15:
        return data[:1] + atheris.Mutate(data[1:], max(most - 1, 1))
    token, new = rng.choice(tokens), rng.choice([rng.choice(ODD), rng.choice(tokens)[0]])
    new = b'"' + new.strip(b'"') + b'"' if data[1:2] == b"<" and token[0][:1] == b'"' else new
    return (data[: token.start()] + new + data[token.end() :])[:most]


if __name__ == "__main__":
    logging.disable()
    warnings.simplefilter("ignore")
    FOLDER.mkdir()
    (FOLDER / "model_info.json").write_text('[{"model_id": "m", "category": "Desk"}]')
    (FOLDER / "bboxes.json").write_text('{"m": [100, 50, 75]}')
    if not (corpus := Path(sys.argv[-1])).is_file():
        corpus.mkdir(exist_ok=True)
        for number, content in enumerate(SEEDS.values()):
            (corpus / f"seed-{number}").write_bytes(bytes([number]) + content)
    atheris.Setup(sys.argv, one_input, custom_mutator=mutated)
    atheris.Fuzz()
