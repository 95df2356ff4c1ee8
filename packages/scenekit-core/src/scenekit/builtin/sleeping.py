"""Beds and wardrobes."""

import numpy as np

from scenekit.builtin.accents import lamp_size
from scenekit.builtin.living import television
from scenekit.builtin.site import Site, Size, box, zone


def _bed_sizes(site: Site) -> list[tuple[str, Size]]:
    """Beds to try, the largest that suits the room first."""
    roomy = float(np.clip((site.area - 9) / 10, 0, 1))
    double = site.size((1.45 + 0.25 * roomy, 1.65 + 0.35 * roomy), (2.02, 2.1 + 0.12 * roomy), (0.85, 1.12))
    single = ("single_bed", site.size((0.95, 1.25), (1.98, 2.08), (0.75, 1.05)))
    kids = ("kids_bed", site.size((0.8, 0.98), (1.6, 1.9), (0.65, 0.95)))
    if site.chance(float(np.interp(site.area, [6, 8, 11, 16], [1, 0.65, 0.2, 0.02]))):
        return [kids, single] if site.chance(0.25) else [single, kids]
    return [("double_bed", double), single]


def bed(site: Site) -> bool:
    """A bed with its head on a wall, away from doors and windows, and what goes round it."""
    stand = site.size((0.38, 0.44 + min(site.area, 20) / 130), (0.35, 0.44), (0.45, 0.58))
    for category, size in _bed_sizes(site):
        width, depth = size[:2]
        frames = site.along_walls(size)
        beside = [zone(stand[0] + 0.06, depth, side * (width + stand[0] + 0.06) / 2) for side in (-1, 1)]
        open_sides = site.is_open(frames, beside[0]).astype(int) + site.is_open(frames, beside[1])
        double = category == "double_bed"
        snug = site.cornered(frames) & (open_sides == 1)
        liking = (2.0 if double or site.area > 12 else 0.3) * (open_sides == 2) + (0.8 if double else 1.8) * snug
        liking += site.centred(frames) * (open_sides == 2) * (0.9 if site.area > 12 else 0.4) - 0.7 * site.at_window(
            frames
        )
        liking += 0.6 * site.distance(frames, site.space.doors, 2.2) + site.is_open(
            frames, zone(width, 0.6, y=-depth / 2 - 0.3)
        )
        frame = site.place(frames[open_sides > 0], [(category, box(size))], liking[open_sides > 0])
        if frame is not None:
            _round_bed(site, frame, size, stand, double)
            return True
    return False


def _round_bed(site: Site, frame: np.ndarray, size: Size, stand: Size, double: bool) -> None:
    width, depth = size[:2]
    gap, side = site.rng.choice([0.0, 0.03, 0.05]), site.side()
    stands = [box(stand, s * ((width + stand[0]) / 2 + gap), (depth - stand[1]) / 2) for s in (side, -side)]
    added: list[np.ndarray] = []
    for each in stands:
        if (double or not added or site.chance(0.3)) and site.add(frame, ("nightstand", each)):
            added.append(each)
    if site.chance(0.75):
        lamp = lamp_size(site)
        for each in added:
            site.put_on(frame, each, "table_lamp", lamp)
    if double and site.chance(0.45) and site.is_open(frame[None], zone(width, 1.5, y=-depth / 2 - 0.75))[0]:
        bench = site.size((1.0, width - 0.25), (0.36, 0.44), (0.42, 0.48))
        site.add(frame, ("stool", box(bench, y=-(depth + bench[1]) / 2 - 0.05)))
        depth += 2 * bench[1]
    site.reserve(frame, zone(width + 1.0, size[1] - 0.6, y=-0.3), zone(width, 0.55, y=-depth / 2 - 0.275))
    if double and site.area > 12 and site.chance(0.35):
        television(site, frame, farthest=4.2)


def wardrobe(site: Site) -> bool:
    """As wide as the room allows, and in a corner if it can be."""
    depth, height = site.between(0.55, 0.62), site.between(1.95, min(2.35, site.space.height - 0.05))
    widest = site.between(1.0, 1.3) + min(site.area, 24) / 20
    for width in (widest, 0.75 * widest, site.between(0.8, 1.0)):
        size = (round(width, 2), depth, height)
        frames = site.along_walls(size)
        liking = 1.5 * site.cornered(frames) + 0.6 * site.centred(frames) + 0.5 * site.elbow_room(frames, 1.5)
        before = zone(0.7 * width, 0.6, y=-depth / 2 - 0.3)
        if site.place(frames, [("wardrobe", box(size))], liking, free=[before]) is not None:
            return True
    return False


def dressing_table(site: Site) -> bool:
    size, stool = site.size((0.8, 1.2), (0.4, 0.48), (1.3, 1.55)), site.between(0.36, 0.42)
    frames = site.along_walls(size)
    items = [
        ("dressing_table", box(size)),
        ("stool", box((stool, stool, 0.45), y=-size[1] / 2 - 0.1 * stool, yaw=np.pi)),
    ]
    liking = 0.6 * site.cornered(frames) + 0.6 * site.centred(frames) + 0.6 * site.elbow_room(frames)
    before = zone(0.8, 0.75, y=-size[1] / 2 - 0.375)
    frame = site.place(frames, items, liking, free=[before])
    if frame is not None:
        site.reserve(frame, before)
    return frame is not None
