"""Dining tables and desks, with their chairs."""

import numpy as np

from scenekit.builtin.accents import lamp_size, light_over, vase
from scenekit.builtin.site import Item, Site, Size, box, zone
from scenekit.geometry import boxes as bx


def _chairs(category: str, chair: Size, table: Size, a_side: int, ends: bool, tuck: float) -> list[Item]:
    """Equal chairs, evenly along both long sides and perhaps at the ends, all facing the table."""
    out = chair[1] * (0.5 - tuck)
    spots = [
        (x, s * (table[1] / 2 + out), np.pi * (s < 0))
        for x in (np.arange(a_side) - (a_side - 1) / 2) * (table[0] - 0.16) / a_side
        for s in (1, -1)
    ]
    if ends:
        spots += [(s * (table[0] / 2 + out), 0, -s * np.pi / 2) for s in (1, -1)]
    return [(category, box(chair, *spot)) for spot in spots]


def dining(site: Site, share: float = 1.0, seats: str = "dining_chair") -> bool:
    """The largest table that suits `share` of the room, in the middle of the free floor."""
    area = site.area * share * site.between(0.75, 1.3)
    chair, tuck = site.size((0.43, 0.5), (0.48, 0.55), (0.78, 0.98)), float(site.rng.choice([0.0, 0.15, 0.3]))
    round_one = site.between(1.0, 1.25)
    # The least area for it, its size, the chairs along each side, and whether its ends have chairs too.
    options = [
        (30, (site.between(2.6, 2.9), site.between(1.0, 1.1)), 4, True),
        (15, (site.between(1.9, 2.2), site.between(0.9, 1.0)), 3, area > 19),
        (8 if site.chance(0.25) else np.inf, (round_one, round_one), 1, True),
        (6.5, (site.between(1.3, 1.6), site.between(0.8, 0.9)), 2, area > 11 and site.chance(0.5)),
        (0, (site.between(1.16, 1.25), 0.75), 2, False),
        (0, (0.75, 0.75), 1, False),
    ]
    for least, (width, depth), a_side, ends in options:
        if area < least:
            continue
        size = (width, depth, site.between(0.74, 0.77))
        table = box(size)
        items = [("dining_table", table), *_chairs(seats, chair, size, a_side, ends, tuck)]
        behind = 0.85 if least else 0.6
        setting = zone(width + 2 * behind * ends, depth + 2 * behind)
        frames = site.on_open_floor(size, behind + 0.15)
        if not least:
            sideways = site.along_walls((depth, width))
            frames = np.concatenate([frames, bx.quarter_turned(sideways, 1)])
        things = np.concatenate([site.space.walls, site.boxes[bx.bottoms(site.boxes) < 1], site.reserved])
        spare = -bx.penetrations(bx.from_frame(frames, setting)[:, None], things)
        lopsided = sum(
            np.abs(site.room_ahead(frames, k)[0].clip(0, 9) - site.room_ahead(frames, k + 2)[0].clip(0, 9)).clip(0, 1)
            for k in (0, 1)
        )
        liking = (
            4 * spare.min(axis=1).clip(-1, 0.4 if share < 1 else 1.5)
            - 0.8 * lopsided
            + 0.6 * site.elbow_room(frames, 3.0)
        )
        frame = site.place(frames, items, liking, free=[setting])
        if frame is None:
            continue
        if site.chance(0.5):
            vase(site, frame, table)
        lamps = int(site.rng.choice([1, 2, 3])) if width > 1.55 else 1
        light_over(site, bx.from_frame(frame, table), site.between(1.58, 1.72), lamps)
        site.reserve(frame, setting)
        return True
    return False


def desk(site: Site, may_float: bool = False) -> bool:
    """A desk with its chair, by a window if there is one; or out in the room, with the chair's back to a wall."""
    roomy = float(np.clip((site.area - 7) / 12, 0, 1))
    chair = site.size((0.48, 0.6), (0.5, 0.6), (0.8, 1.0))
    for widths in ((1.05 + 0.25 * roomy, 1.25 + 0.45 * roomy), (0.9, 1.05)):
        size = site.size(widths, (0.52, 0.6 + 0.14 * roomy), (0.73, 0.76))
        frames, table = site.along_walls(size), box(size)
        liking = 1.0 * site.at_window(frames) + 0.6 * site.cornered(frames) + 0.6 * site.centred(frames)
        free = [zone(size[0] * 0.8, 0.85, y=-size[1] / 2 - 0.425)]
        if may_float and widths[0] > 1:
            frames = bx.posed(frames, frames[:, :2] + bx.fronts(frames) * 1.1, frames[:, bx.YAW] + np.pi)
            free.append(zone(size[0] + 1.2, 1.4, y=0.4))
        liking += 0.5 * site.elbow_room(frames) + 0.4 * site.distance(frames, site.space.doors, 1.5)
        items = [("desk", table), ("chair", box(chair, y=-size[1] / 2 - 0.25 * chair[1], yaw=np.pi))]
        frame = site.place(frames, items, liking, free)
        if frame is not None:
            if site.chance(0.6):
                site.put_on(frame, table, "table_lamp", lamp_size(site), site.side())
            site.reserve(frame, *free)
            return True
    return False
