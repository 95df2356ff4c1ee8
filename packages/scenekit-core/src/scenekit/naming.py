"""Our room types and categories, from the words that other programs and people use."""

import re

_ROOM_TYPES = {
    "living_dining_room": r"(living|lounge).*dining|dining.*living|wohn.*ess",
    "bathroom": r"bath|\bwc\b|toilet|shower|ensuite|\bbad\b|bain|baño",
    "bedroom": r"\bbed|bed ?room|kids|child|nursery|guest ?room|elderly|nanny|schlaf|kinder|chambre|dormitorio",
    "living_room": r"living|lounge|sitting|family room|wohn|salon|séjour",
    "dining_room": r"dining|esszimmer|manger|comedor",
    "library": r"library|study|office|arbeit|büro|bureau",
    "kitchen": r"kitchen|küche|cuisine|cocina",
    "hallway": r"hall|corridor|aisle|entr|foyer|landing|flur",
    "balcony": r"balcon|terrace|patio",
    "storage_room": r"stor|closet|pantry|utility|laundry|garage",
}
_CATEGORIES = {
    "nightstand": r"night ?stand|bedside|night table",
    "tv_stand": r"\btv (stand|unit|bench|cabinet|table)",
    "ceiling_lamp": r"ceiling (lamp|light)|dome light",
    "pendant_lamp": r"pendant|chandelier|hanging (lamp|light)",
    "floor_lamp": r"floor (lamp|light|uplight)|standing lamp",
    "table_lamp": r"(table|desk|work) lamp|^lamp\b",
    "corner_sofa": r"(corner|l.shaped|u.shaped) (sofa|couch)|sectional",
    "stool": r"stool|ottoman|pouf",
    "armchair": r"arm ?chair|lazy sofa",
    "sofa": r"\b(sofa|couch|loveseat|settee)$|^(sofa|couch)\b(?! table)",
    "kids_bed": r"(kids?|bunk|baby|child'?s?|loft) bed|\bcrib\b|\bcot\b",
    "single_bed": r"(single|couch) bed|bed (80|90)",
    "double_bed": r"\bbed( frame| \d.*)?$",
    "dining_chair": r"(dining|kitchen) chair",
    "chair": r"chair$",
    "coffee_table": r"(coffee|tea|low|couch) table",
    "dressing_table": r"dressing table|vanity table",
    "sideboard": r"sideboard|buffet|console table",
    "side_table": r"(side|end|corner) table",
    "desk": r"desk$",
    "dining_table": r"table$|^bar$",
    "wardrobe": r"wardrobe|closet",
    "bookcase": r"book ?(case|shel)",
    "dresser": r"dresser|drawer chest|chest of drawers|commode|^chest$",
    "shelf": r"shel(f|ves)$",
    "cabinet": r"cabinet$|cupboard$|wine cooler",
    "plant": r"\bplants?\b|\bficus|\bpalm\b|cactus",
    "vase": r"\bvase\b",
    "tv": r"\b(tv|television)$",
}


def _words(text: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", text[:200]).lower()
    return re.sub(r"[\s\d()#-]+$", "", " ".join(spaced.split()))


def room_type_named(text: str) -> str | None:
    return next((name for name, words in _ROOM_TYPES.items() if re.search(words, _words(text))), None)


def category_named(text: str) -> str | None:
    return next((name for name, words in _CATEGORIES.items() if re.search(words, _words(text))), None)
