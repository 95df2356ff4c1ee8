"""Hungarian matching of true children to a decoder's slots."""

import numpy as np
import torch
from jaxtyping import Float, Int
from torch import Tensor


def matched_slots(costs: Float[Tensor, "children slots"], parent: Int[Tensor, " children"]) -> Int[Tensor, " children"]:
    """The slot of each child, such that each parent's children take different slots at the least total cost."""
    from scipy.optimize import linear_sum_assignment

    values, parents = costs.detach().nan_to_num(0, 0, 0).cpu().numpy(), parent.cpu().numpy()
    slots, order = values.argmin(axis=1), np.argsort(parents, stable=True)
    for children in np.split(order, np.flatnonzero(np.diff(parents[order])) + 1):
        if len(children) > 1:
            slots[children] = linear_sum_assignment(values[children])[1]
    return torch.from_numpy(slots).to(parent)
