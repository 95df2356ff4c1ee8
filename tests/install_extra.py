"""For tox: install one extra into this environment, see that it brings no other, and run its main job.

python install_extra.py EXTRA wheels|git
"""

import json
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
JOBS = {
    "core": ["demo", "refine demo/room.json --out refined.glb"],
    "anchor": ["generate --floor 4x3.5 --want double_bed,desk -n 2 --out options.html"],
    "hgn": ["train hgn --steps 2 --resume --out run", "generate run --floor 4x3.5 --shapes parts --out room.glb"],
    "graph3d": ["generate graph3d --like builtin:1 --shapes deepsdf --out room.glb"],
    "baselines": ["generate atiss --floor 4x3.5 --out room.glb", "generate sln --like builtin:1 --out room.glb"],
    "metrics": ["evaluate builtin:60 --real builtin:60:1"],
    "formats": ["export builtin:1 --out room.usda", "export builtin:1 --out room.xml"],
    "studio": ["view --help"],
}
WITH_TORCH = ("anchor", "hgn", "graph3d", "baselines")
SERVE = """import urllib.request, scenekit_studio
with scenekit_studio.view(port=0) as studio:
    assert b"<html" in urllib.request.build_opener(urllib.request.ProxyHandler({})).open(studio.url).read()"""


def python(*words):
    return subprocess.run([sys.executable, *map(str, words)], check=True, stdout=subprocess.PIPE, text=True).stdout


def installed():
    return {each["name"].replace("_", "-") for each in json.loads(python("-m", "pip", "list", "--format", "json"))}


def main(extra, source):
    if ours := [name for name in installed() if name.startswith("scenekit")]:
        python("-m", "pip", "uninstall", "--yes", *ours)
    wheels = ["--find-links", ROOT / "dist", f"{next((ROOT / 'dist').glob('scenekit-*.whl'))}[{extra}]"]
    what = wheels if source == "wheels" else [f"scenekit[{extra}] @ git+{ROOT.as_uri()}"]
    python("-m", "pip", "install", "--constraint", ROOT / "constraints.txt", *what)
    names = installed()
    assert {name for name in names if name.startswith("scenekit-")} == {"scenekit-core", f"scenekit-{extra}"}, names
    assert ("torch" in names) == (extra in WITH_TORCH)
    for job in JOBS[extra]:
        print(python("-m", "scenekit", *job.split())[:200])
    if extra == "studio":
        python("-c", SERVE)


if __name__ == "__main__":
    main(*sys.argv[1:])
