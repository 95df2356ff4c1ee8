"""Network blocks that methods share. Needs torch."""

from scenekit.nn.blocks import kl_from_unit_normal, mlp, pooled, take
from scenekit.nn.choices import Chooser, Sampler, Teacher
from scenekit.nn.flow import FlowPrior
from scenekit.nn.frames import PAIR_FEATURES, from_frame, in_frame, pair_features
from scenekit.nn.matching import matched_slots
from scenekit.nn.mixtures import LandmarkHead, Mixture, MixtureHead

__all__ = [
    "PAIR_FEATURES",
    "Chooser",
    "FlowPrior",
    "LandmarkHead",
    "Mixture",
    "MixtureHead",
    "Sampler",
    "Teacher",
    "from_frame",
    "in_frame",
    "kl_from_unit_normal",
    "matched_slots",
    "mlp",
    "pair_features",
    "pooled",
    "take",
]
