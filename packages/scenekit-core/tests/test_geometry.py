import numpy as np
import pytest
import shapely
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from scenekit import Room
from scenekit.geometry import boxes as bx
from scenekit.geometry.meshes import cuboid, prism
from scenekit.geometry.shell import Shell
from scenekit.geometry.walls import against_walls, opening_boxes, outline, ray_hits, wall_boxes, walls_behind

place, extent, angle = st.floats(-3, 3), st.floats(0.1, 3), st.floats(-7, 7)
boxes = st.tuples(place, place, place, extent, extent, extent, angle).map(np.array)
L_SHAPE = [(0, 0), (6, 0), (6, 2), (3, 2), (3, 4), (0, 4)]


def test_a_box_faces_minus_y_and_turns_counter_clockwise():
    box = np.array([1, 2, 0, 4, 2, 1, 0.0])
    assert bx.fronts(box) == pytest.approx([0, -1])
    assert bx.backs(box) == pytest.approx([1, 3])
    assert bx.fronts(bx.posed(box, box[:2], np.pi / 2)) == pytest.approx([1, 0])


@given(boxes, boxes)
def test_from_frame_undoes_in_frame(frame, box):
    assert bx.from_frame(frame, bx.in_frame(frame, box)) == pytest.approx(box, abs=1e-9)


@given(boxes, boxes)
def test_gaps_and_penetration_agree_with_shapely(a, b):
    distance = bx.footprints(a).distance(bx.footprints(b))
    assert bx.footprint_gaps(np.array([a, b]))[0, 1] == pytest.approx(distance, abs=1e-7)
    assert (bx.penetrations(a, b) > -1e-9) == (distance < 1e-9)


@given(boxes, boxes)
def test_each_separation_just_parts_the_boxes(a, b):
    for gap, way in zip(*bx.separations(a, b), strict=True):
        assert bx.penetrations(bx.posed(a, a[:2] - gap * way, a[6]), b) < 1e-9


@given(boxes, st.integers(0, 3))
def test_a_quarter_turn_keeps_the_footprint(box, turns):
    assert bx.footprints(bx.quarter_turned(box, turns)).hausdorff_distance(bx.footprints(box)) < 1e-9


def test_an_outline_loses_points_along_walls_and_starts_with_the_longest():
    clockwise = [(0, 2), (0, 3), (5, 3), (5, 0), (2, 0), (0, 0)]
    corners = outline(clockwise)
    assert len(corners) == 4 and shapely.LinearRing(corners).is_ccw
    assert np.linalg.norm(corners[1] - corners[0]) == 5


def test_walls_face_into_the_room():
    walls = wall_boxes(outline(L_SHAPE), 2.5)
    assert shapely.contains_xy(shapely.Polygon(L_SHAPE), *(walls[:, :2] + 0.1 * bx.fronts(walls)).T).all()


def test_rays_and_backs_by_hand():
    walls = wall_boxes(outline(L_SHAPE), 2.5)
    assert ray_hits(walls, np.array([[1.0, 3], [1, 1]]), np.array([[1.0, 0], [1, 0]]))[0] == pytest.approx([2, 5])
    _, gap, askew = walls_behind(walls, np.array([4.5, 1.4, 0, 1, 1, 1, 0]))
    assert (gap, askew) == pytest.approx((0.1, 0))


@pytest.mark.parametrize("ends", [((1, 0.05), (2, 0.05)), ((2, -0.1), (1, -0.1))])
def test_an_opening_is_moved_onto_its_wall_and_faces_in(ends):
    room = Room.model_validate({"floor": L_SHAPE, "openings": [{"kind": "door", "from": ends[0], "to": ends[1]}]})
    (door,) = opening_boxes(room, wall_boxes(outline(L_SHAPE), 2.7))
    assert door[:2] == pytest.approx([1.5, 0])
    assert bx.fronts(door) == pytest.approx([0, 1])


def test_frames_against_walls_include_corners_and_skip_short_walls():
    frames = against_walls(wall_boxes(outline([(0, 0), (4, 0), (4, 1), (0, 1)]), 2), 2, 0.5, step=5)
    assert sorted(map(tuple, frames[:, :2].round(6))) == [(x, y) for x in (1, 2, 3) for y in (0.25, 0.75)]


@given(angle, st.floats(-1e6, 1e6), st.booleans(), st.integers(0, 5))
def test_a_shell_ignores_where_and_how_the_plan_was_drawn(turn, shift, reverse, start):
    floor = np.roll(bx.turned(np.array(L_SHAPE, dtype=float), turn) + shift, start, axis=0)[:: -1 if reverse else 1]
    shell, plain = Shell.of(Room(floor=floor.tolist())), Shell.of(Room(floor=L_SHAPE))
    assert shell.corners == pytest.approx(plain.corners, abs=1e-6)
    assert shell.depths[:, 0] == pytest.approx(plain.depths[:, 0], abs=1e-6)


def test_a_round_floor_is_simplified_for_the_network():
    circle = shapely.get_coordinates(shapely.Point(0, 0).buffer(8, quad_segs=100))
    assert 12 <= len(Shell.of(Room(floor=circle.tolist())).corners) <= 32


@pytest.mark.parametrize(
    ("mesh", "volume"),
    [
        (cuboid((1, 2, 3)), 6),
        (prism(np.array(L_SHAPE, float), 0, 2), 36),
        (prism(np.array(L_SHAPE[::-1], float), 1, 2), 18),
    ],
)
def test_solids_are_closed_and_face_outward(mesh, volume):
    solid = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
    assert solid.is_volume and solid.volume == pytest.approx(volume)
