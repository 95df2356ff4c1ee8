import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from scenekit.builtin.floors import SHAPES, empty_room
from scenekit_hgn.floor_net import FloorNet
from scenekit_hgn.ring import deformation, recovered, registered


def test_a_larger_square_is_pure_stretch():
    features = deformation(registered(np.array([(3.0, 3), (3, 0), (0, 0), (0, 3)])))
    assert features == pytest.approx(np.tile([0, np.log(3)], (596, 1)), abs=1e-9)


@given(st.sampled_from(list(SHAPES)), st.integers(0, 1000))
def test_the_ring_holds_every_corner_and_its_features_give_it_back(shape, seed):
    corners = np.array(empty_room(np.random.default_rng(seed), "bedroom", shape, 20).floor)
    ring = registered(corners)
    assert np.linalg.norm(ring - corners[:, None], axis=-1).min(axis=1).max() < 1e-9
    assert recovered(torch.tensor(deformation(ring))).numpy() == pytest.approx(ring - ring.mean(axis=0), abs=1e-6)


def test_features_that_do_not_close_still_give_a_closed_ring():
    features = torch.zeros(596, 2)
    features[:149, 1] = 1
    ring = recovered(features)
    assert (ring[0] - ring[-1]).norm() < 0.02


def test_floor_net_learns_to_give_outlines_back():
    outlines = [
        np.array(empty_room(np.random.default_rng(0), "bedroom", shape, 20).floor) for shape in ("L", "T", "slanted")
    ]
    with torch.random.fork_rng():
        torch.manual_seed(0)
        net = FloorNet()
        optimizer = torch.optim.Adam(net.parameters(), 1e-3)
        for _ in range(200):
            optimizer.zero_grad()
            sum(net.loss(outlines).values()).backward()
            optimizer.step()
    for decoded, corners in zip(net.outlines(net.code(outlines)).detach().numpy(), outlines, strict=True):
        ring = registered(corners)
        assert np.linalg.norm(decoded - ring + ring.mean(axis=0), axis=1).mean() < 0.15
