"""Storage along the walls, plants, lights, and things that stand on furniture."""

import numpy as np
import shapely

from scenekit.builtin.site import Site, Size, box
from scenekit.geometry import boxes as bx
from scenekit.geometry.boxes import WIDTH, Boxes
from scenekit.geometry.walls import outline, room_frame

_STORAGE = {
    "sideboard": ((1.1, 1.9), (0.38, 0.46), (0.72, 0.9)),
    "dresser": ((0.75, 1.4), (0.42, 0.5), (0.75, 1.1)),
    "cabinet": ((0.7, 1.3), (0.36, 0.45), (1.5, 2.0)),
    "bookcase": ((0.7, 1.2), (0.28, 0.36), (1.75, 2.15)),
    "shelf": ((0.5, 0.9), (0.28, 0.38), (1.0, 1.7)),
}


def lamp_size(site: Site) -> Size:
    width = site.between(0.22, 0.32)
    return width, width, site.between(0.36, 0.54)


def vase(site: Site, frame: Boxes, host: Boxes, along: float = 0.0) -> None:
    width = site.between(0.12, 0.2)
    site.put_on(frame, host, "vase", (width, width, site.between(0.2, 0.38)), along)


def storage(site: Site, category: str, most: int = 1) -> bool:
    """A piece of storage on a wall, or a row of up to `most` equal ones."""
    size = site.size(*_STORAGE[category])
    for count in range(most, 0, -1):
        frames = site.along_walls((count * size[0], size[1]))
        tall = size[2] > 1.3
        liking = (1.2 if tall and count == 1 else 0.3) * site.cornered(frames) + site.centred(frames)
        liking += 0.8 * site.elbow_room(frames, 1.5 + count * size[0] / 2)
        row = [(category, box(size, (k - (count - 1) / 2) * size[0])) for k in range(count)]
        frame = site.place(frames, row, liking, free=[box((count * size[0] * 0.8, 0.7, 1), y=-size[1] / 2 - 0.35)])
        if frame is None:
            continue
        if size[2] < 1.15 and category != "shelf":
            side = site.side()
            if site.chance(0.4):
                site.put_on(frame, row[0][1], "table_lamp", lamp_size(site), side)
            if site.chance(0.6):
                vase(site, frame, row[0][1], -side)
        return True
    return False


def corner_piece(site: Site, category: str) -> bool:
    """A plant, a floor lamp or a basket, in a free corner."""
    width, height = {
        "plant": ((0.4, 0.7), (0.8, 1.7)),
        "floor_lamp": ((0.32, 0.45), (1.45, 1.75)),
        "other": ((0.35, 0.5), (0.3, 0.55)),
    }[category]
    side = site.between(*width)
    frames = site.along_walls((side + 0.1, side + 0.1))
    frames = frames[site.cornered(frames)]
    liking = site.elbow_room(frames, 1.0) + site.distance(frames, site.space.doors, 0.8)
    return site.place(frames, [(category, box((side, side, site.between(*height))))], liking) is not None


def light_over(site: Site, frame: Boxes, bottom: float, count: int = 1, category: str | None = None) -> bool:
    """Lamps from the ceiling down to `bottom`, along the frame's width. Under a low ceiling they sit flush."""
    ceiling = site.space.height
    category = category or ("pendant_lamp" if ceiling - bottom > 0.4 else "ceiling_lamp")
    width = site.between(0.4, 0.65) if count == 1 else site.between(0.22, 0.32)
    drop = round(min(ceiling - bottom, 1.5), 2) if category == "pendant_lamp" else site.between(0.1, 0.18)
    spots = (np.arange(count) - (count - 1) / 2) * frame[WIDTH] / (count + 0.5)
    return site.add(frame, *[(category, box((width, width, drop), x, bottom=ceiling - drop)) for x in spots])


def general_light(site: Site) -> None:
    """A lamp in the middle of each part of the room that has none."""
    frame, unlit = room_frame(outline(site.room.floor)), site.space.floor
    for _ in range(1 + int(site.area / 40)):
        for lamp in site.boxes[site.traits["hangs"]]:
            unlit = unlit.difference(shapely.Point(lamp[:2]).buffer(2.2, quad_segs=3))
        if unlit.is_empty:
            return
        circle = shapely.maximum_inscribed_circle(unlit, 0.1)
        if circle.length < 1.3 and site.traits["hangs"].any():
            return
        middle = unlit.centroid
        central = unlit.contains(middle) and unlit.boundary.distance(middle) > 0.75 * circle.length
        spot = bx.posed(frame, np.array(middle.coords[0] if central else circle.coords[0]), frame[bx.YAW])
        light_over(site, spot, site.between(2.05, 2.2), category="ceiling_lamp" if site.chance(0.5) else None)
