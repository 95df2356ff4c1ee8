"""Graph-to-3D's tables 1 to 3 on 3DSSG, cross-validated over its `folds.json`, which is not the paper's split.

python benchmarks/graphs.py DATA/3dssg FOLDER graph3d --steps 2000 [KEY=VALUE ...]
"""

import json
from pathlib import Path

import click

import scenekit
from scenekit.documents import parse_value


def known_part(scene, vocabulary):
    """A test graph without the few nodes whose class is in no training fold."""
    pieces = tuple(piece for piece in scene.objects if piece.category in vocabulary.categories)
    ids = {piece.id for piece in pieces}
    return scene.changed(objects=pieces, relations=tuple(r for r in scene.relations if ids.issuperset(r[::2])))


@click.command()
@click.argument("data", type=Path)
@click.argument("folder", type=Path)
@click.argument("method")
@click.argument("changes", nargs=-1)
@click.option("--steps", default=2000)
@click.option("--preset")
@click.option("--folds", default=4, help="Use only the first so many as test folds.")
def main(data, folder, method, changes, steps, preset, folds):
    scenes, runs, lost = scenekit.load(data), [], 0
    settings = {key: parse_value(value, key) for key, value in (change.split("=") for change in changes)}
    for number, fold in enumerate(json.loads((data / "folds.json").read_text())[:folds]):
        train, test = ([s for s in scenes if (s.id.partition("/")[0] in fold) == held] for held in (False, True))
        out = folder / f"fold-{number}"
        scenekit.train(method, train, out=out, steps=steps, preset=preset, settings=settings, resume=True, quiet=True)
        loaded = scenekit.load_method(out)
        runs.append((loaded, kept := [known_part(scene, loaded.vocabulary) for scene in test]))
        lost += sum(len(whole.objects) - len(part.objects) for whole, part in zip(test, kept, strict=True))
    print(f"{lost} nodes of unseen classes left out; {runs[0][0].run.progress.seconds:.0f} s a fold")
    for refine in (False, True):
        made = {"generation": [s for run, test in runs for s in scenekit.generate(run, like=test, n=10, refine=refine)]}
        for kind in ("change", "addition"):
            made[kind] = [s for run, test in runs for s in scenekit.edit_at_random(test, kind, run, n=5, refine=refine)]
        for rooms in made.values():
            found = scenekit.evaluate(rooms, metrics=["3dssg", "diversity"])
            figures = (f"{name.rpartition('.')[2]} {each.value:.3f}" for name, each in found.items())
            print("refined" if refine else "alone", *figures, sep="  ")


if __name__ == "__main__":
    main()
