"""What goes into each type of room, from the smallest to the largest."""

import re
from collections.abc import Callable, Iterator
from itertools import count as counting

import numpy as np

from scenekit.builtin.accents import corner_piece, general_light, storage
from scenekit.builtin.floors import empty_room, random_shape
from scenekit.builtin.living import lounge, reading_corner
from scenekit.builtin.site import Site
from scenekit.builtin.sleeping import bed, dressing_table, wardrobe
from scenekit.builtin.tables import desk, dining
from scenekit.errors import SceneKitError, quoted, suggestion
from scenekit.layout import seeded
from scenekit.scene import Scene, pieces_from

DEFAULT_COUNT = 500


def _likely(site: Site, from_area: float, sure_area: float, most: float = 0.9) -> bool:
    """A chance that grows with the room."""
    return site.chance(float(np.interp(site.area, [from_area, sure_area], [0, most])))


def _some_storage(site: Site, categories: list[str], area_each: float) -> None:
    """About one piece for each `area_each` square metres, the first categories most often."""
    odds = 0.6 ** np.arange(len(categories))
    wanted = min(int(site.area / area_each + site.rng.random()), len(categories))
    for category in site.rng.choice(categories, wanted, replace=False, p=odds / odds.sum()):
        if site.covered < 0.48:
            storage(site, str(category), most=1 + (category == "bookcase") * int(site.area / 22))


def _bedroom(site: Site) -> bool:
    if not bed(site):
        return False
    has_wardrobe = site.chance(0.94) and wardrobe(site)
    if _likely(site, 22, 36):
        lounge(site, wants_tv=site.area > 50 and "tv_stand" not in site.names)
    if site.chance(0.75) if "double_bed" not in site.names else _likely(site, 8, 35):
        desk(site)
    if _likely(site, 10, 35, 0.7):
        dressing_table(site)
    if _likely(site, 28, 55):
        wardrobe(site)
    if _likely(site, 13, 40):
        reading_corner(site)
    if not has_wardrobe:
        storage(site, "dresser")
    _some_storage(site, ["dresser", "bookcase", "shelf", "cabinet", "sideboard"][not has_wardrobe :], 16)
    return True


def _living_room(site: Site) -> bool:
    if not lounge(site, wants_tv=site.chance(0.9)):
        return False
    _rest_of_living_room(site, 38)
    _some_storage(site, ["bookcase", "sideboard", "cabinet", "shelf", "dresser"], 14)
    return True


def _rest_of_living_room(site: Site, large: float) -> None:
    if _likely(site, large, large + 20):
        lounge(site, wants_tv=False)
    if _likely(site, large - 20, large + 10):
        reading_corner(site)
    if _likely(site, large - 18, large + 40, 0.6):
        desk(site)


def _living_dining_room(site: Site) -> bool:
    if not (lounge(site, wants_tv=site.chance(0.92)) and dining(site, share=0.4)):
        return False
    _rest_of_living_room(site, 58)
    _some_storage(site, ["sideboard", "bookcase", "cabinet", "shelf", "dresser"], 17)
    return True


def _dining_room(site: Site) -> bool:
    if not dining(site, share=1.0 if site.area < 45 else 0.6):
        return False
    if _likely(site, 40, 60):
        lounge(site, wants_tv=False)
    _some_storage(site, ["sideboard", "cabinet", "shelf", "dresser", "bookcase"], 9)
    if _likely(site, 22, 50):
        reading_corner(site)
    return True


def _library(site: Site) -> bool:
    if not desk(site, may_float=_likely(site, 9, 20, 0.55)):
        return False
    shelved = storage(site, "bookcase", most=min(1 + int(site.area / 6), 4))
    if _likely(site, 28, 45):
        dining(site, share=0.3, seats="chair")
    if _likely(site, 16, 40):
        lounge(site, wants_tv=False)
    if _likely(site, 7, 16):
        reading_corner(site)
    for _ in range(min(int(site.area / 18 + site.rng.random()), 3)):
        storage(site, "bookcase", most=min(1 + int(site.area / 12), 3))
    _some_storage(site, ["cabinet", "shelf", "sideboard"], 22)
    return shelved


ROOM_TYPES: dict[str, tuple[Callable[[Site], bool], float, float, float]] = {
    "bedroom": (_bedroom, 0.32, 5.0, 13.0),
    "living_room": (_living_room, 0.2, 6.0, 19.0),
    "living_dining_room": (_living_dining_room, 0.24, 9.0, 31.0),
    "dining_room": (_dining_room, 0.12, 5.0, 13.0),
    "library": (_library, 0.12, 4.5, 11.0),
}
"""For each type: how it is furnished, its share of the data, and its least and its usual area."""


def builtin_room(seed: int, index: int, room_type: str | None = None) -> Scene:
    """A valid, walkable room that depends on `seed` and `index` alone."""
    rng = seeded(seed, index)
    room_type = room_type or str(rng.choice(list(ROOM_TYPES), p=[share for _, share, *_ in ROOM_TYPES.values()]))
    if room_type not in ROOM_TYPES:
        raise SceneKitError(f"unknown room type {quoted(room_type)}; {suggestion(room_type, ROOM_TYPES)}")
    furnish, _, least, usual = ROOM_TYPES[room_type]
    shape = random_shape(rng)
    # A quarter of the rooms are of any size at all, so that a method has seen the extremes.
    area = (
        np.exp(rng.uniform(np.log(least), np.log(125))) if rng.random() < 0.25 else usual * np.exp(rng.normal(0, 0.3))
    )
    for attempt in counting():
        site = Site(empty_room(rng, room_type, shape, min(max(area, least) * 1.06**attempt, 130)), rng)
        if furnish(site):
            break
    for category, area_each in (("plant", 16), ("floor_lamp", 70), ("other", 90)):
        for _ in range(min(int(site.area / area_each + rng.random()), 4)):
            corner_piece(site, category)
    general_light(site)
    return Scene(id=f"builtin-{seed}-{index}", room=site.room, objects=pieces_from(site.names, site.boxes))


def builtin_rooms(count: int = DEFAULT_COUNT, seed: int = 0, room_type: str | None = None) -> Iterator[Scene]:
    """The first `count` rooms of a seed's series, of all five types unless one is named."""
    return (builtin_room(seed, index, room_type) for index in range(count))


def read_builtin(source: str) -> Iterator[Scene]:
    found = re.fullmatch(r"builtin(?::([1-9]\d{0,6})(?::(\d{1,18}))?)?", source)
    if not found:
        raise SceneKitError(f"{source}: write builtin, builtin:COUNT or builtin:COUNT:SEED, with up to 9999999 rooms")
    return builtin_rooms(int(found[1] or DEFAULT_COUNT), int(found[2] or 0))
