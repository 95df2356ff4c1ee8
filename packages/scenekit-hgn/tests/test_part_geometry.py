import numpy as np
import pytest
import torch
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from scenekit.furniture import BUILDERS
from scenekit.furniture.samples import builtin_shape
from scenekit.geometry.meshes import Mesh, cuboid
from scenekit_hgn.parts.assembly import assembled
from scenekit_hgn.parts.box_losses import asymmetry, box_chamfer, gaps
from scenekit_hgn.parts.part_vae import recovered
from scenekit_hgn.parts.registration import registered
from scenekit_hgn.parts.template import template


def twisted_and_bent(vertices, twist, bend):
    x, y, z = (vertices * (0.3, 0.2, 2)).T
    x, y = x * np.cos(twist * z / 2) - y * np.sin(twist * z / 2), x * np.sin(twist * z / 2) + y * np.cos(twist * z / 2)
    radius = 2 / bend
    return np.column_stack([(radius + x) * np.cos(z / radius), y, (radius + x) * np.sin(z / radius)])


def round_trip_error(vertices, cube, dtype=torch.float32):
    back = recovered(torch.tensor(cube.features(vertices), dtype=dtype)[None], cube)[0].numpy()
    return np.linalg.norm(back - vertices + vertices.mean(axis=0), axis=1).max() / np.linalg.norm(
        np.ptp(vertices, axis=0)
    )


def test_the_papers_template_is_a_closed_cube_of_5402_vertices():
    cube = template(30)
    solid = trimesh.Trimesh(cube.vertices, cube.faces, process=False)
    assert (len(cube.vertices), len(cube.faces), solid.is_volume) == (5402, 10800, True)


def test_features_of_a_turned_and_stretched_cube_by_hand():
    cube = template(4)
    x, y, z = cube.vertices.T
    assert cube.features(np.column_stack([-y, x, z]) * 2) == pytest.approx(
        np.tile([0, 0, np.pi / 2, 2, 0, 0, 2, 0, 2], (98, 1)), abs=1e-9
    )


@pytest.mark.parametrize("cells", [8, 30])
@settings(max_examples=6)
@given(st.floats(-3 * np.pi, 3 * np.pi), st.floats(0.01, 6))
def test_large_twists_and_bends_come_back(cells, twist, bend):
    assert round_trip_error(twisted_and_bent(template(cells).vertices, twist, bend), template(cells)) < 1e-3


def test_rotations_are_unwrapped_past_half_a_turn():
    cube = template(30)
    x, y, z = cube.vertices.T
    angle = 3 * np.pi * (z + 0.5)
    rotations = cube.features(
        np.column_stack([x * np.cos(angle) - y * np.sin(angle), x * np.sin(angle) + y * np.cos(angle), 200 * z])
        * (1, 1, 1)
    )
    middle = (cube.grid[:, 0] == 0) & (cube.grid[:, 1] == 15) & (np.abs(z) < 0.45)
    assert np.ptp(rotations[middle, 2]) > 2 * np.pi


def test_recovery_has_the_right_gradient():
    cube = template(2)
    features = torch.tensor(cube.features(twisted_and_bent(cube.vertices, 1, 1)), requires_grad=True)
    assert torch.autograd.gradcheck(lambda values: recovered(values[None], cube), [features])


@pytest.mark.parametrize("index", range(len(BUILDERS)))
def test_every_built_in_part_is_registered_faithfully(index):
    cube = template(8)
    for mesh in builtin_shape(0, index).meshes.values():
        vertices = registered(mesh, cube)
        source, result = (
            trimesh.Trimesh(mesh.vertices / np.ptp(mesh.vertices, axis=0), mesh.faces),
            trimesh.Trimesh(vertices, cube.faces, process=False),
        )
        assert result.is_volume and result.volume == pytest.approx(source.volume, abs=0.12)
        assert round_trip_error(vertices, cube) < 1e-3


def test_an_open_mesh_becomes_a_closed_one():
    ball = trimesh.creation.icosphere(2)
    vertices = registered(Mesh(ball.vertices, ball.faces[::2]), template(8))
    assert np.percentile(np.linalg.norm(vertices, axis=1), [10, 90]) == pytest.approx(0.5, abs=0.04)
    assert (registered(cuboid((1, 2, 3)), template(8)) == template(8).vertices).all()


def test_box_losses_by_hand():
    boxes = torch.tensor([[0, 0, 0, 1, 1, 1, 0, 0, 0], [1.5, 0, 0, 1, 1, 1, 0, 0, 0], [3, 0, 0, 1, 1, 1.4, 0, 0, 0]])
    assert gaps(boxes, torch.tensor([[0, 1], [0, 2]])).tolist() == pytest.approx([0.5, 2])
    assert asymmetry(boxes, torch.tensor([[0, 1, 0, 1, 0, 0], [0, 2, 0, 0, 1, 0]])).tolist() == pytest.approx([0, 0.2])
    assert box_chamfer(boxes[0], boxes[0] + torch.eye(9)[0] * 0.01) == pytest.approx(1e-4, rel=0.05)


def test_assembly_fills_the_box_and_joins_a_short_leg():
    boxes = np.array(
        [
            [0, 0, 0.42, 0.9, 0.9, 0.06, 0, 0, 0],
            [0.3, 0, -0.05, 0.1, 0.1, 0.8, 0, 0, 0],
            [-0.3, 0, -0.03, 0.1, 0.1, 0.82, 0, 0, 0],
        ]
    )
    top, *legs = assembled(boxes, np.ones(3))
    assert top[3:5] == pytest.approx([1, 1])
    for leg in legs:
        assert leg[2] - leg[5] / 2 == pytest.approx(-0.5) and leg[2] + leg[5] / 2 > top[2] - top[5] / 2
