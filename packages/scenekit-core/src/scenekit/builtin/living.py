"""Sofas with their tables, armchairs and television, and reading corners."""

import numpy as np

from scenekit.builtin.accents import lamp_size, light_over, vase
from scenekit.builtin.site import Item, Site, Size, box, zone
from scenekit.geometry import boxes as bx
from scenekit.geometry.boxes import DEPTH, YAW, Boxes


def _armchair(site: Site) -> Size:
    return site.size((0.7, 0.9), (0.72, 0.88), (0.75, 0.98))


def _side_table(site: Site) -> Size:
    width = site.between(0.38, 0.52)
    return width, width, site.between(0.46, 0.6)


def _floor_lamp(site: Site) -> Size:
    width = site.between(0.32, 0.44)
    return width, width, site.between(1.45, 1.72)


def television(site: Site, seat: Boxes, farthest: float) -> bool:
    """A TV on its stand, on the wall that a sofa or a bed faces."""
    (distance,), (square,) = site.room_ahead(seat[None])
    if not square or distance > farthest:
        return False
    for widths in ((1.4, 2.1), (1.0, 1.3)):
        size = site.size(widths, (0.36, 0.44), (0.4, 0.55))
        stand = box(size, 0, size[1] / 2 - distance, np.pi)
        if site.add(seat, ("tv_stand", stand)):
            width = site.between(0.55 * size[0], min(0.8 * size[0], 1.5))
            site.put_on(seat, stand, "tv", (width, 0.2, round(0.58 * width + 0.07, 2)))
            if site.area > 16 and site.chance(0.35):
                plant = site.between(0.4, 0.55)
                spot = box(
                    (plant, plant, site.between(0.9, 1.5)),
                    site.side() * (size[0] / 2 + plant / 2 + 0.12),
                    plant / 2 + 0.03 - distance,
                    np.pi,
                )
                site.add(seat, ("plant", spot))
            return True
    return False


def _sofa_frames(site: Site, size: Size, wants_tv: bool) -> tuple[Boxes, np.ndarray]:
    """On a wall; or, where the room is deep, out on the floor at viewing distance from one."""
    frames = site.along_walls(size)
    on_wall = len(frames)
    if wants_tv:
        deep = frames[site.room_ahead(frames)[0] > 4.6]
        deep = deep[site.room_ahead(deep)[1]]
        away = site.between(2.9, 3.3)
        frames = np.concatenate([frames, bx.posed(deep, bx.backs(deep) + bx.fronts(deep) * away, deep[:, YAW] + np.pi)])
    distance, square = site.room_ahead(frames)
    viewing = square & (distance > 1.7 + size[1] / 2) & (distance < 4.6)
    stands = bx.posed(
        frames, frames[:, :2] + bx.fronts(frames) * (np.minimum(distance, 9) - 0.22)[:, None], frames[:, YAW] + np.pi
    )
    viewing &= site.fits(stands, ("tv_stand", box((1.4, 0.42, 0.5))))
    floating = np.arange(len(frames)) >= on_wall
    liking = wants_tv * viewing * (3.0 - 1.0 * site.at_window(stands)) - np.where(viewing, 0.5, 9) * floating
    liking += 0.6 * site.distance(frames, site.space.doors, 2.0) + 0.8 * site.elbow_room(frames, 3.0)
    left, right = site.room_ahead(frames, 1)[0], site.room_ahead(frames, 3)[0]
    liking += 0.8 * (np.minimum(left, right) > size[0] / 2 + 0.5)
    if site.room.type == "living_dining_room" or site.area > 45:
        # Keep to one end, and leave the other for something else.
        liking += 1.0 * np.minimum(np.maximum(left, right), 7.0)
    else:
        liking += 1.0 * site.centred(frames)
    return frames, liking


def lounge(site: Site, wants_tv: bool = True) -> bool:
    """A sofa and a coffee table, and as many of their companions as suit the room."""
    share = site.area * (0.55 if site.room.type == "living_dining_room" else 1)
    roomy = float(np.clip((share - 9) / 14, 0, 1))
    sofas: list[tuple[str, Size]] = [
        ("sofa", site.size((1.6 + 0.5 * roomy, 1.95 + 0.7 * roomy), (0.84, 0.98), (0.76, 0.92))),
        ("sofa", site.size((1.35, 1.6), (0.78, 0.86), (0.76, 0.9))),
    ]
    if share > 15 and site.chance(0.25):
        sofas.insert(0, ("corner_sofa", site.size((2.6, 3.2), (1.5, 1.75), (0.76, 0.9))))
    for category, size in sofas:
        table = site.size((0.7 + 0.2 * roomy, 0.9 + 0.35 * roomy), (0.45, 0.52 + 0.18 * roomy), (0.36, 0.46))
        if site.chance(0.25):
            table = (table[1] + 0.15, table[1] + 0.15, table[2])
        bent = category == "corner_sofa"
        y = size[1] / 2 - (0.95 if bent else size[1]) - site.between(0.35, 0.45) - table[1] / 2
        coffee = box(table, site.side() * 0.3 * bent, y)
        frames, liking = _sofa_frames(site, size, wants_tv)
        reach = zone(size[0], table[1] + 0.8, y=y)
        frame = site.place(frames, [(category, box(size)), ("coffee_table", coffee)], liking, free=[reach])
        if frame is not None:
            watching = wants_tv and television(site, frame, farthest=4.6)
            _round_sofa(site, frame, size, coffee, bent, watching, roomy)
            depth = site.room_ahead(frame[None])[0][0] - 0.45 if watching else table[1] / 2 + 0.5 - y
            site.reserve(frame, zone(size[0], depth, y=-depth / 2))
            return True
    return False


def _round_sofa(site: Site, frame: Boxes, size: Size, coffee: Boxes, bent: bool, watching: bool, roomy: float) -> None:
    width, depth, side = size[0], size[1], site.side()
    chair, y = _armchair(site), float(coffee[1])

    def flanking(s: int, turn: float) -> Item:
        x = max(coffee[bx.WIDTH] / 2 + 0.5, width / 2 - 0.1 + 0.5 * bent) + chair[1] / 2
        return "armchair", box(
            chair, s * x, min(y, -0.5 * bent - 0.65 - chair[0] / 2) - 0.5 * turn, -s * (np.pi / 2 + turn)
        )

    across = y - coffee[DEPTH] / 2 - 0.5
    turn = float(site.rng.choice([0, 0, np.pi / 6]))
    if not watching and not bent and site.chance(0.3 * roomy):
        site.add(frame, ("sofa", box(size, 0, 2 * y, np.pi)))
    elif not watching and not bent and site.chance(0.7):
        site.add(
            frame, *[("armchair", box(chair, s * (chair[0] / 2 + 0.2), across - chair[1] / 2, np.pi)) for s in (-1, 1)]
        )
    elif not bent and site.chance(0.25 + 0.55 * roomy):
        both = site.chance(0.6 * roomy) and site.add(frame, flanking(1, turn), flanking(-1, turn))
        if not both and not site.add(frame, flanking(side, turn)):
            site.add(frame, flanking(-side, turn))
    elif site.chance(0.4 * roomy):
        pouf = site.between(0.4, 0.5)
        away = np.sign(coffee[0]) or side
        site.add(
            frame,
            (
                "stool",
                box((pouf, pouf, 0.42), coffee[0] + away * (coffee[bx.WIDTH] / 2 + 0.25 + pouf / 2), y - 0.1 * bent),
            ),
        )

    def at_end(piece: Size, s: int) -> Boxes:
        return box(piece, s * ((width + piece[0]) / 2 + 0.06), (depth - piece[1]) / 2 - 0.05)

    table, lamp = _side_table(site), lamp_size(site) if site.chance(0.6) else None
    for s, likely in ((side, 0.75), (-side, 0.35)):
        if site.chance(likely) and site.add(frame, ("side_table", at_end(table, s))):
            if lamp:
                site.put_on(frame, at_end(table, s), "table_lamp", lamp)
        elif s != side and site.chance(0.6):
            site.add(frame, ("floor_lamp", at_end(_floor_lamp(site), s)))
    if site.chance(0.45):
        vase(site, frame, coffee)
    if site.chance(0.7):
        light_over(site, bx.from_frame(frame, coffee), site.between(2.0, 2.15))


def reading_corner(site: Site) -> bool:
    """An armchair by a wall with a table and a lamp, or two armchairs with a table between them."""
    chair, table, lamp, side = _armchair(site), _side_table(site), _floor_lamp(site), site.side()
    step = (chair[0] + table[0]) / 2 + 0.08
    back = (chair[1] - table[1]) / 2 - 0.1
    if site.area > 24 and site.chance(0.5):
        small, width = box(table, 0, back), 2 * step + chair[0]
        items = [("armchair", box(chair, -step)), ("armchair", box(chair, step)), ("side_table", small)]
    else:
        small, width = box(table, side * step, back), 2 * step + table[0]
        items = [("armchair", box(chair)), ("side_table", small)]
        if site.chance(0.6):
            items.append(("floor_lamp", box(lamp, -side * ((chair[0] + lamp[0]) / 2 + 0.05), (chair[1] - lamp[1]) / 2)))
    frames = site.along_walls((width + 0.1, chair[1] + 0.1))
    liking = (
        site.elbow_room(frames, 2.5)
        + 0.5 * site.at_window(frames)
        + 0.5 * site.cornered(frames)
        + 0.5 * site.centred(frames)
    )
    before = zone(width - table[0], 0.7, y=-chair[1] / 2 - 0.35)
    frame = site.place(frames, items, liking, free=[before])
    if frame is None:
        return False
    site.reserve(frame, before)
    if site.chance(0.3):
        vase(site, frame, small)
    return True
