"""A report as JSON, CSV, LaTeX and one self-contained page. In each, a name stays plain text."""

import csv
import io
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from scenekit.atomic import write_bytes
from scenekit.comparison.report import Report, better
from scenekit.export.pages import add, add_image, new_page, page_bytes
from scenekit.export.plan import plan_svg
from scenekit.export.spreadsheets import as_text
from scenekit.shapes import with_shapes

ARROWS = {"higher": "↑", "lower": "↓", "real": "≈"}
_FLOORS = 5
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}"}
_LATEX |= {">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}"} | {
    c: f"\\{c}" for c in "&%$#_{}"
}
_STYLE = """table{border-collapse:collapse;margin:1em 0}
td,th{padding:.3em .6em;border-bottom:1px solid #ddd;text-align:left}
td small{display:block;color:#777;white-space:nowrap}
.wins{font-weight:bold;background:#e6f4e6}.error{color:#a22}.plans img{width:260px;max-height:260px}"""


def write_report(report: Report, folder: Path) -> None:
    contents = {
        "json": json.dumps(as_data(report), indent=1),
        "csv": _csv(report),
        "tex": _latex(report),
    }
    for kind, text in contents.items():
        write_bytes(folder / f"report.{kind}", text.encode(errors="replace"))
    write_bytes(folder / "report.html", page_bytes(_page(report)))


def as_data(report: Report) -> dict[str, Any]:
    rows = [
        {name: getattr(row, name) for name in ("method", "mode", "given", "error", "wins", "runs")}
        | {"measures": {name: measure.as_data() for name, measure in row.measures.items()}}
        for row in report.rows
    ]
    return report.about | {"better": {column: better(column) for column in report.columns}, "rows": rows}


def _csv(report: Report) -> str:
    writer = csv.writer(text := io.StringIO())
    headers = (column + part for column in report.columns for part in ("", " low", " high"))
    writer.writerow(map(as_text, ["method", "mode", "given", *headers, "wins", "error"]))
    for row in report.rows:
        figures = (
            getattr(row.measures.get(column), part, None)
            for column in report.columns
            for part in ("value", "low", "high")
        )
        writer.writerow(
            [as_text(row.method), row.mode, row.given, *figures, as_text(" ".join(row.wins)), as_text(row.error or "")]
        )
    return text.getvalue()


def _escaped(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in re.sub(r"[\s\x00-\x1f\x7f]+", " ", text))


def _latex(report: Report) -> str:
    columns = report.columns
    lines = [" & ".join(["method", "given", *map(_escaped, columns)]) + r" \\ \hline"]
    for row in report.rows:
        cells = [rf"\textbf{{{row.cell(c, False)}}}" if c in row.wins else row.cell(c, False) for c in columns]
        if row.error:
            cells = [rf"\multicolumn{{{max(len(columns), 1)}}}{{l}}{{failed: {_escaped(row.error[:80])}}}"]
        lines.append(" & ".join([_escaped(row.label), row.given, *cells]) + r" \\")
    notes = (f"% {_escaped(note)}" for note in report.notes)
    return "\n".join([*notes, rf"\begin{{tabular}}{{ll{'r' * max(len(columns), 1)}}}", *lines, r"\end{tabular}", ""])


def _table(body: Element, title: str, headers: Iterable[str], **attributes: str) -> Element:
    add(body, "h2", title)
    table = add(body, "table", None, **attributes)
    line = add(table, "tr")
    for header in headers:
        add(line, "th", header)
    return table


def _page(report: Report) -> Element:
    page, body = new_page("scenekit compare", _STYLE)
    table = _table(
        body,
        f"Task: {report.about['task']}",
        ["method", "given", *(f"{c} {ARROWS[better(c)]}" for c in report.columns)],
    )
    for row in report.rows:
        line = add(table, "tr")
        add(line, "th", row.label)
        add(line, "td", row.given)
        if row.error:
            add(line, "td", f"failed: {row.error}", class_="error", colspan=str(len(report.columns) or 1))
        for column in report.columns if not row.error else ():
            value, _, interval = row.cell(column).partition(" ")
            add(add(line, "td", value, class_="wins" * (column in row.wins)), "small", interval)
    for note in report.notes:
        add(body, "p", note)

    table = _table(body, "The same floors", [], class_="plans")
    for row in (row for row in report.rows if row.examples):
        add(line := add(table, "tr"), "th", row.label)
        for scene in row.examples[:_FLOORS]:
            add_image(add(line, "td"), plan_svg([with_shapes(scene)]), scene.id)
    for column in report.columns:
        shown = [(row, row.measures[column].pictures) for row in report.rows if column in row.measures]
        if titles := next((list(pictures) for _, pictures in reversed(shown) if pictures), None):
            table = _table(body, column, ["", *titles])
            for row, pictures in shown:
                add(line := add(table, "tr"), "th", row.label)
                for title in titles:
                    cell = add(line, "td")
                    if title in pictures:
                        add_image(cell, pictures[title], title)
    add(body, "h2", "Record")
    add(body, "pre", json.dumps(report.about, indent=1))
    return page
