import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from scenekit.geometry import boxes as bx
from scenekit.nn import FlowPrior, Mixture, Sampler, in_frame, matched_slots, pair_features, pooled

boxes = st.tuples(*[st.floats(-3, 3)] * 3, *[st.floats(0.1, 3)] * 3, st.floats(-7, 7)).map(np.array)


def two_humps(rows, exact=0):
    return Mixture(
        torch.tensor([[0.25, 0.75]]).log().expand(rows, -1),
        torch.tensor([[[-2.0], [1]]]).expand(rows, -1, -1),
        torch.full((rows, 2, 1), 0.1),
        exact,
    )


def test_a_mixture_is_a_density():
    grid = torch.linspace(-5, 5, 2001)[:, None]
    density = two_humps(len(grid)).log_prob(grid).exp()
    assert density.sum() * 0.005 == pytest.approx(1, abs=1e-3)
    assert density[1200] == pytest.approx(0.75 / 0.4, abs=1e-3)


def test_draws_follow_the_mixture_and_exact_components_are_exact():
    drawn = Sampler([np.random.default_rng(0)], repeats=4000).value("x", two_humps(4000, exact=1))
    assert (drawn == -2).float().mean() == pytest.approx(0.25, abs=0.02)
    assert drawn[drawn > -1].median() == pytest.approx(1, abs=0.02)


def test_padding_does_not_change_a_draw():
    logits = torch.linspace(0, 1, 5).expand(50, -1)
    padded = torch.cat([torch.full((50, 3), -1e9), logits, torch.full((50, 2), -1e9)], dim=1)
    plain, shifted = (Sampler([np.random.default_rng(1)], 50).option("x", each) for each in (logits, padded))
    assert (plain + 3 == shifted).all()


@given(boxes, boxes, boxes)
def test_pair_features_ignore_where_the_room_lies(a, b, room):
    moved = torch.tensor(bx.from_frame(room, np.array([a, b])))
    assert pair_features(*moved) == pytest.approx(pair_features(torch.tensor(a), torch.tensor(b)), abs=1e-6)
    assert in_frame(*moved).numpy() == pytest.approx(bx.in_frame(a, b)[[0, 1, 6]], abs=1e-6)


@pytest.mark.parametrize(("how", "expected"), [("sum", [-4, 0, 5]), ("mean", [-2, 0, 5]), ("max", [-1, 0, 5])])
def test_pooling_by_hand(how, expected):
    assert pooled(torch.tensor([[-1.0], [5], [-3]]), torch.tensor([0, 2, 0]), 3, how)[:, 0].tolist() == expected


def test_matching_is_optimal_where_greed_is_not():
    costs = torch.tensor([[1.0, 2, 9], [0, 5, 9], [1, 9, 9]])
    assert matched_slots(costs, torch.tensor([0, 1, 0])).tolist() == [1, 0, 0]


def test_the_flow_prior_learns_a_conditional_shift():
    with torch.random.fork_rng():
        torch.manual_seed(0)
        prior, side = FlowPrior(1, 1, 16, 0), torch.tensor([[-1.0], [1]]).repeat(32, 1)
        optimizer = torch.optim.Adam(prior.parameters(), 0.01)
        for _ in range(200):
            optimizer.zero_grad()
            prior.loss(3 * side + 0.2 * torch.randn_like(side), side).backward()
            optimizer.step()
        assert (prior(torch.randn_like(side), side) - 3 * side).abs().mean() < 0.5
