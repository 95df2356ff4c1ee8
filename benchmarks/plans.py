"""A method on awkward plans, as drawn and turned, and on wish lists.

python benchmarks/plans.py [METHOD|RUN] [ROOMS.jsonl]
"""

import sys

import numpy as np

import scenekit
from scenekit.geometry import boxes as bx
from scenekit.refinement.space import Space
from scenekit.traits import KNOWN

FLOORS = {
    "slanted": [(0, 0), (5, 0), (4.1, 3.9), (0.7, 3.1)],
    "triangle": [(0, 0), (6.5, 0), (2, 5.2)],
    "bayed": [(0, 0), (4.4, 0), (4.4, 3.4), (3.5, 3.4), (2.9, 4.2), (1.5, 4.2), (0.9, 3.4), (0, 3.4)],
    "narrow": [(0, 0), (2.2, 0), (2.2, 6.5), (0, 6.5)],
    "tiny": [(0, 0), (2.7, 0), (2.7, 2.5), (0, 2.5)],
    "huge": [(0, 0), (12, 0), (12, 8.5), (0, 8.5)],
    "stepped": [(0, 0), (3, 0), (3, 1), (5.5, 1), (5.5, 4.6), (2, 4.6), (2, 3.4), (0, 3.4)],
    "three doors": [(0, 0), (4.8, 0), (4.8, 4), (0, 4)],
}
WISHES = [
    ("4x3.5", "bedroom", "double_bed,nightstand:2,desk", "wardrobe"),
    ("3x3", "bedroom", "single_bed,desk,chair,wardrobe=1x0.6x2", ""),
    ("4.5x4", "bedroom", "single_bed:2,nightstand:2,bookcase,table_lamp:2", "tv_stand"),
    ("6.5x4.5", "living_dining_room", "sofa=2.2x0.95x0.85,dining_table,dining_chair:6,tv_stand,tv", "plant"),
    ("5x4", "living_room", "corner_sofa,armchair:2,bookcase:2,floor_lamp", ""),
    ("3.5x3", "library", "desk:2,chair:2,bookcase", ""),
]


def plan(name, kind, frame):
    floor, openings = np.array(FLOORS[name], dtype=float), []
    for wall, opening in enumerate(["door", *(["door"] * 2 if name == "three doors" else ["window"])]):
        along = floor[(wall + 1) % len(floor)] - floor[wall]
        ends = floor[wall] + np.outer([0.15, 1.0] if opening == "door" else [0.1, 0.95], along / np.linalg.norm(along))
        openings.append(
            {"kind": opening, **dict(zip(("from", "to"), bx.points_from_frame(frame, ends).tolist(), strict=True))}
        )
    room = {"type": kind, "floor": bx.points_from_frame(frame, floor).tolist(), "openings": openings}
    return scenekit.Scene.model_validate({"id": f"{name} {kind}", "room": room})


def main(name="anchor", out=None):
    method = scenekit.load_method(name)
    for title, frame in (("as drawn", np.zeros(7)), ("turned and shifted", np.array([900, -40, 0, 0, 0, 0, 0.6]))):
        plans = [
            plan(floor, kind, frame)
            for floor in FLOORS
            for kind in ("bedroom", "living_room", "living_dining_room", "library")
        ]
        rooms = scenekit.generate(method, floor=plans, n=6)
        found = scenekit.evaluate(rooms, metrics=["valid", "doors_clear", "reachable", "objects"])
        backs = [
            b
            for s in rooms
            for p, b in zip(s.objects, Space.of(s.room).backed(s.boxes), strict=True)
            if KNOWN[p.category].needs_wall
        ]
        beds = [sum(KNOWN[p.category].role == "bed" for p in s.objects) == 1 for s in rooms if s.room.type == "bedroom"]
        figures = {key: each.value for key, each in found.items()} | {
            "backs on walls": np.mean(backs),
            "one bed": np.mean(beds),
        }
        print(f"{len(rooms)} rooms, {title}:", ", ".join(f"{key} {value:.3f}" for key, value in figures.items()))
        if out and not frame.any():
            scenekit.save(rooms, out)
    for floor, kind, want, without in WISHES:
        rooms = scenekit.generate(method, floor=floor, room_type=kind, want=want, without=without, n=30)
        print(f"{np.mean([not any('wished' in note for note in s.notes) for s in rooms]):.2f} met: {floor} {want}")


if __name__ == "__main__":
    main(*sys.argv[1:])
