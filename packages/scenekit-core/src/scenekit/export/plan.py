"""A floor plan in SVG at 1:50: solid walls, door swings, windows, furniture seen from above, and dimensions."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np
import shapely

from scenekit.atomic import write_bytes
from scenekit.export.building import THICKNESS, Building, buildings
from scenekit.export.model import piece_node
from scenekit.geometry import boxes as bx
from scenekit.geometry.boxes import DEPTH, WIDTH, YAW, Boxes
from scenekit.refinement.space import leaf_width
from scenekit.room import Opening
from scenekit.scene import Scene

INK, FAINT = "#222222", "#777777"
_MARGIN = 0.9
_CUT = 1.2
"""The height at which a plan is cut: what starts above it is dashed."""


class _Sheet:
    """Takes metres with y up, and writes centimetres with y down."""

    def __init__(self, low: np.ndarray, high: np.ndarray) -> None:
        self.corner, (width, height) = np.array([low[0], high[1]]), 100 * (high - low)
        size = {
            "viewBox": f"0 0 {width:.0f} {height:.0f}",
            "width": f"{width / 5:.1f}mm",
            "height": f"{height / 5:.1f}mm",
        }
        self.root = Element("svg", size, xmlns="http://www.w3.org/2000/svg")
        self.root.attrib |= {"font-family": "Helvetica, Arial, sans-serif", "stroke-linejoin": "round"}
        SubElement(self.root, "rect", width="100%", height="100%", fill="white")

    def group(self, name: str, title: str | None = None, **style: str) -> Element:
        group = SubElement(
            self.root, "g", {"class": name} | {key.replace("_", "-"): value for key, value in style.items()}
        )
        if title:
            SubElement(group, "title").text = _legible(title)
        return group

    def _placed(self, points: np.ndarray) -> np.ndarray:
        return (points - self.corner) * (100, -100)

    def line(self, parent: Element, points: np.ndarray, closed: bool = False, **style: str) -> None:
        listed = " ".join(f"{x:.1f},{y:.1f}" for x, y in self._placed(points).tolist())
        SubElement(parent, "polygon" if closed else "polyline", style, points=listed)

    def area(self, parent: Element, geometry: shapely.Geometry, **style: str) -> None:
        for part in shapely.get_parts(geometry):
            if part.area:
                self.line(parent, shapely.get_coordinates(part.exterior)[:-1], closed=True, **style)

    def text(
        self, parent: Element, words: str, at: np.ndarray, size: float, yaw: float = 0.0, anchor: str = "middle"
    ) -> None:
        """Turned with `yaw`, but never upside down."""
        x, y = self._placed(at)
        turn = -np.degrees(bx.wrapped(np.array(yaw - 0.01), np.pi) + 0.01)
        place = {"transform": f"translate({x:.1f} {y:.1f}) rotate({turn:.1f})", "y": f"{0.35 * size:.1f}"}
        SubElement(
            parent,
            "text",
            place
            | {"font-size": f"{size:.1f}", "text-anchor": anchor, "fill": INK}
            | ({} if parent.get("paint-order") else {"stroke": "none"}),
        ).text = _legible(words)


def _legible(text: str) -> str:
    """XML cannot hold control characters, even escaped."""
    return re.sub("[\x00-\x1f\ud800-\udfff\ufffe\uffff]", " ", text)


def write_svg(scenes: Iterable[Scene], path: Path) -> None:
    write_bytes(path, plan_svg(list(scenes)))


def plan_svg(scenes: Sequence[Scene]) -> bytes:
    """One room, or the rooms of one flat."""
    rooms = [(s, b, s.boxes - np.r_[b.origin, np.zeros(5)]) for s, b in zip(scenes, buildings(scenes), strict=True)]
    extent = np.concatenate([part for _, b, boxes in rooms for part in (b.corners, bx.corners(boxes).reshape(-1, 2))])
    margin = _MARGIN + 0.4 * any(opening.opens == "out" for scene in scenes for opening in scene.room.openings)
    low, high = extent.min(axis=0) - (margin, margin + 0.6), extent.max(axis=0) + margin
    high[0] = max(high[0], low[0] + 4.6)
    sheet = _Sheet(low, high)
    for _, building, _ in rooms:
        sheet.area(sheet.group("floor", fill="#faf8f3"), building.floor)
    for scene, building, boxes in rooms:
        for zone in scene.room.keep_out:
            group = sheet.group("keep-out", "keep out", fill="#f6e3e0", stroke="#b0564a", stroke_dasharray="6 4")
            sheet.line(group, zone - building.origin, closed=True)
        _furniture(sheet, scene, boxes, building)
        walls = sheet.group("walls", fill=INK, stroke=INK, stroke_width="0.4")
        for span in building.spans():
            if not span.pierced:
                sheet.area(walls, span.footprint)
        for opening, box in zip(scene.room.openings, building.openings, strict=True):
            # A door between two rooms is drawn by the one that it opens into.
            beyond = shapely.Point(bx.points_from_frame(box, np.array([0, 0.5])))
            if not (opening.opens == "out" and building.others.contains(beyond)):
                _opening(sheet, opening, box, building.origin)
        _dimensions(sheet, building)
        if len(rooms) > 1:
            middle = np.array(building.floor.representative_point().coords[0])
            sheet.text(
                sheet.group("name", stroke="white", stroke_width="3", paint_order="stroke"), scene.id, middle, 15
            )
    _title(sheet, scenes, low)
    indent(sheet.root)
    return tostring(sheet.root, encoding="utf-8", xml_declaration=True)


def _furniture(sheet: _Sheet, scene: Scene, boxes: Boxes, building: Building) -> None:
    """Each piece's symbol is its own parts from above, drawn from the lowest up."""
    outlines = []
    for piece, box in zip(scene.objects, boxes, strict=True):
        solids = [mesh.vertices for mesh, _ in piece_node(scene, piece, building.origin).solids()]
        solids.sort(key=lambda vertices: vertices[:, 2].max())
        hulls = [shapely.convex_hull(shapely.linestrings(vertices[:, :2])).simplify(0.002) for vertices in solids]
        # Seats go under the tables that they are tucked beneath, although their backs are higher.
        main = max(range(len(hulls)), key=lambda k: (round(hulls[k].area, 2), k))
        outlines.append((solids[main][:, 2].max(), piece, box, hulls, main))
    labels = []
    for _, piece, box, hulls, main in sorted(outlines, key=lambda entry: entry[0]):
        title = f"{piece.id}: {' x '.join(f'{side:.2f}' for side in piece.size)} m"
        if bx.bottoms(box) > _CUT:
            sheet.area(
                sheet.group("overhead", title, fill="none", stroke=FAINT, stroke_width="0.7", stroke_dasharray="4 3"),
                hulls[main],
            )
            continue
        group = sheet.group("piece", title, fill="white", stroke=INK, stroke_width="0.7")
        for hull in hulls:
            sheet.area(group, hull)
        if bx.bottoms(box) < 0.1:
            labels.append((piece.category.replace("_", " "), box))
    group = sheet.group("labels", stroke="white", stroke_width="2", paint_order="stroke")
    for words, box in labels:
        _label(sheet, group, words, box, boxes)


def _label(sheet: _Sheet, group: Element, words: str, box: Boxes, boxes: Boxes) -> None:
    """As large as fits, on the part of the piece that nothing else covers. A small piece's words go on two lines."""
    lines = words.split() if box[WIDTH] < 0.05 * len(words) else [words]
    size = float(np.clip(170 * box[WIDTH] / max(map(len, lines), default=1), 5, 11))
    spots = bx.points_from_frame(box, np.array([(0, 0), (0, -0.2), (0, 0.2), (0, -0.36)]) * box[WIDTH : DEPTH + 1])
    patches = bx.posed(np.array([0, 0, 0, 0.6 * box[WIDTH], size * len(lines) / 100, 0, 0]), spots, box[YAW])
    others = boxes[(bx.bottoms(boxes) <= _CUT) & (boxes != box).any(axis=1) & (bx.bottoms(boxes) > 0.1)]
    spot = spots[np.maximum(bx.penetrations(patches[:, None], others), 0).sum(axis=1).argmin()]
    up = bx.turned(np.array([0, size / 100]), bx.wrapped(box[YAW] - 0.01, np.pi))
    for row, line in enumerate(lines):
        sheet.text(group, line, spot + up * ((len(lines) - 1) / 2 - row), size, box[YAW])


def _opening(sheet: _Sheet, opening: Opening, box: Boxes, origin: np.ndarray) -> None:
    group, half = sheet.group(opening.kind, fill="none", stroke=INK, stroke_width="0.8"), box[WIDTH] / 2

    def draw(points: object, closed: bool = False) -> None:
        sheet.line(group, bx.points_from_frame(box, np.array(points)), closed)

    if opening.kind == "window":
        for low, high in ((0, THICKNESS), (0.4 * THICKNESS, 0.6 * THICKNESS)):
            draw([(-half, low), (half, low), (half, high), (-half, high)], closed=True)
    elif opening.opens == "slides":
        for side, y in ((-1, 0.02), (1, 0.06)):
            draw(
                [(side * half, y), (-side * 0.05, y), (-side * 0.05, y + 0.035), (side * half, y + 0.035)], closed=True
            )
    else:
        hinge = np.sign(bx.points_in_frame(box, (opening.end if opening.hinge == "to" else opening.start) - origin)[0])
        leaf, (y, way) = leaf_width(box[WIDTH]), (THICKNESS, 1) if opening.opens == "out" else (0, -1)
        angles = np.linspace(0, np.pi / 2, 17)
        for side in (hinge,) if leaf == box[WIDTH] else (-1, 1):
            draw(np.column_stack([side * (half - leaf * np.cos(angles)), y + way * leaf * np.sin(angles)]))
            edges = side * half, side * (half - 0.035)
            draw([(edges[0], y), (edges[0], y + way * leaf), (edges[1], y + way * leaf), (edges[1], y)], closed=True)


def _dimensions(sheet: _Sheet, building: Building) -> None:
    """Each wall's inner length, outside the wall wherever there is room for it."""
    group = sheet.group("dimensions", fill="none", stroke=FAINT, stroke_width="0.6")
    for wall in building.walls[building.walls[:, WIDTH] > 0.45]:
        half, out = wall[WIDTH] / 2, THICKNESS + 0.2
        label = bx.points_from_frame(wall, np.array([0, out + 0.11]))
        if building.floors.distance(shapely.Point(label)) < THICKNESS + 0.08:
            continue
        sheet.line(group, bx.points_from_frame(wall, np.array([(-half, out), (half, out)])))
        for x in (-half, half):
            sheet.line(group, bx.points_from_frame(wall, np.array([(x, THICKNESS + 0.04), (x, out + 0.05)])))
            sheet.line(
                group,
                bx.points_from_frame(wall, np.array([(x - 0.035, out - 0.035), (x + 0.035, out + 0.035)])),
                stroke=INK,
            )
        sheet.text(group, f"{wall[WIDTH]:.2f}", label, 12, wall[YAW])


def _title(sheet: _Sheet, scenes: Sequence[Scene], low: np.ndarray) -> None:
    room, group = scenes[0].room, sheet.group("title", stroke=INK, stroke_width="0.8")
    name, area = (
        scenes[0].flat or (room.type or "room").replace("_", " ").capitalize(),
        sum(s.room.polygon.area for s in scenes),
    )
    sheet.text(group, f"{name}, {area:.1f} m²", low + np.array([0.3, 0.55]), 17, anchor="start")
    sheet.text(
        group,
        f"Ceiling {room.height:.2f} m. Dimensions in metres. Scale 1:50.",
        low + np.array([0.3, 0.3]),
        10,
        anchor="start",
    )
    for step in range(4):
        bar = low + np.array([3.2 + 0.25 * step, 0.28]) + np.array([(0, 0), (0.25, 0), (0.25, 0.05), (0, 0.05)])
        sheet.line(group, bar, closed=True, fill="white" if step % 2 else INK)
    for x, words in ((3.2, "0"), (4.2, "1 m")):
        sheet.text(group, words, low + np.array([x, 0.43]), 9)
