"""Self-contained HTML pages. They are built as trees, so a name can never become markup."""

import base64
import io
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

from PIL.Image import Image

from scenekit.atomic import write_bytes
from scenekit.errors import SceneKitError
from scenekit.export.plan import plan_svg
from scenekit.flats import flats
from scenekit.scene import Scene
from scenekit.shapes import with_shapes

MOST_OPTIONS = 100
_BASE = "body{font:14px system-ui,sans-serif;margin:2em;color:#222}"
_OPTIONS = """main{display:grid;grid-template-columns:repeat(auto-fill,minmax(min(620px,100%),1fr));gap:1.5em}
section{border:1px solid #ddd;border-radius:8px;padding:0 1em}img{width:50%;max-height:420px;object-fit:contain}
.note{color:#a22}"""


def add(parent: Element, tag: str, text: str | None = None, **attributes: str) -> Element:
    element = SubElement(parent, tag, {key.rstrip("_"): value for key, value in attributes.items()})
    element.text = text
    return element


def add_image(parent: Element, image: Image | bytes, about: str) -> None:
    """A picture, or the bytes of an SVG."""
    kind = "svg+xml" if isinstance(image, bytes) else "png"
    if not isinstance(image, bytes):
        image.save(content := io.BytesIO(), "PNG")
        image = content.getvalue()
    add(parent, "img", src=f"data:image/{kind};base64,{base64.b64encode(image).decode()}", alt=about)


def new_page(title: str, style: str) -> tuple[Element, Element]:
    """The page and its body."""
    head = add(page := Element("html", lang="en"), "head")
    add(head, "meta", charset="utf-8")
    add(head, "title", title)
    add(head, "style", _BASE + style)
    return page, add(page, "body")


def page_bytes(page: Element) -> bytes:
    return ("<!DOCTYPE html>\n" + tostring(page, encoding="unicode", method="html")).encode(errors="replace")


def _add_views(parent: Element, rooms: Sequence[Scene]) -> None:
    from scenekit.export.picture import render

    name = rooms[0].flat or rooms[0].id
    add_image(parent, render(rooms, (560, 420)), f"{name} in 3D")
    add_image(parent, plan_svg(rooms), f"the plan of {name}")


def inline_html(scene: Scene) -> str:
    """A picture and a plan side by side, for a notebook."""
    _add_views(holder := Element("div"), [with_shapes(scene)])
    for image in holder:
        image.set("style", "display:inline;height:315px;max-width:50%;object-fit:contain;background:white")
    return tostring(holder, encoding="unicode", method="html")


def write_html(scenes: Iterable[Scene], path: Path) -> None:
    """Each room or flat as a picture, a plan and a list."""
    options = list(islice(flats(scenes), MOST_OPTIONS + 1))
    if len(options) > MOST_OPTIONS:
        raise SceneKitError(f"{path}: one page holds at most {MOST_OPTIONS} rooms; write many as .jsonl")
    page, body = new_page(path.stem, _OPTIONS)
    main = add(body, "main")
    for rooms in options:
        section = add(main, "section")
        add(section, "h2", rooms[0].flat or rooms[0].id)
        _add_views(section, rooms)
        for scene in rooms:
            counts = Counter(piece.category.replace("_", " ") for piece in scene.objects)
            pieces = ", ".join(f"{count} \u00d7 {kind}" if count > 1 else kind for kind, count in counts.items())
            add(section, "p", f"{scene.id}: " * (len(rooms) > 1) + (pieces or "empty"))
            for note in scene.notes:
                add(section, "p", note, class_="note")
    write_bytes(path, page_bytes(page))
