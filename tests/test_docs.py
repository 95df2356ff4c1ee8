"""The manual's commands run, and what it publishes is current."""

import json
import re
import shlex
from pathlib import Path

import pytest

import scenekit

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
TRAINED = {
    "anchor": "anchor.md",
    "hgn": "hgn.md",
    "parts": "parts.md",
    **dict.fromkeys(("graph3d", "atlasnet", "deepsdf"), "graph3d.md"),
    **dict.fromkeys(("sln", "progressive", "atiss", "grains", "deep-priors", "occnet"), "baselines.md"),
    "sgpn": "metrics.md",
}


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if re.search(r"```(sh\nscenekit |python\nimport scenekit)", page.read_text())],
    ids=lambda page: page.name,
)
def test_a_pages_examples_run(cli, write, page):
    """A YAML block names its file in its first line. Training is cut to two steps."""
    blocks = re.findall(r"```(\w+)\n(.*?)```", page.read_text(), re.DOTALL)
    ran, names = 0, {}
    for language, text in blocks:
        if language == "yaml":
            write(text.split()[1], text)
        elif language == "python":
            exec(text, names)
            ran += 1
        for line in text.splitlines() if language == "sh" else ():
            if line.startswith("scenekit "):
                result = cli(*shlex.split(re.sub(r"--minutes \d+", "--steps 2", line), comments=True)[1:])
                assert result.exit_code == 0, f"{line}\n{result.output}"
                ran += 1
    assert ran


@pytest.mark.parametrize("kind", ["scene", "plan", "graph"])
def test_the_published_schemas_are_current(kind):
    published = json.loads((ROOT / "docs" / "schemas" / f"{kind}.schema.json").read_text())
    assert published == scenekit.json_schema(kind), "run make schemas"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize(("name", "page"), TRAINED.items())
def test_every_setting_is_documented(name, page):
    text = (ROOT / "docs" / page).read_text() + (ROOT / "docs" / "training.md").read_text()
    assert [key for key in scenekit.plugins().network(name).config_type.model_fields if f"`{key}`" not in text] == []


def test_shipped_weights_are_small_and_from_built_in_data():
    folders = {name: scenekit.plugins().trainable(name)[name].weights for name in TRAINED}
    sizes = {name: sum(path.stat().st_size for path in folder.iterdir()) for name, folder in folders.items()}
    assert max(sizes.values()) < 5e6 and sum(sizes.values()) < 40e6
    assert all(re.fullmatch(r"(builtin|furniture):\d+", scenekit.load_method(name).run.data.source) for name in TRAINED)


def test_the_plugin_tutorial_includes_its_code():
    """A formatter takes the include lines for Python, and can space them out of recognition."""
    lines = [line for line in (ROOT / "docs" / "plugins.md").read_text().splitlines() if line.startswith("--8")]
    assert lines and all(re.fullmatch(r'--8<-- ".+"', line) for line in lines)
