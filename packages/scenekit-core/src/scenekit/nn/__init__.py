"""Network blocks that methods share. Needs torch."""

from scenekit.nn.blocks import MixedPrecision, kl_from_unit_normal, mlp, pooled, take
from scenekit.nn.choices import Chooser, Sampler, Teacher
from scenekit.nn.flow import FlowPrior
from scenekit.nn.frames import PAIR_FEATURES, POSE_FEATURES, from_frame, in_frame, pair_features, pose_features
from scenekit.nn.matching import matched_slots
from scenekit.nn.mixtures import LandmarkHead, Mixture, MixtureHead
from scenekit.nn.points import PointNet, nearest_squares

__all__ = [
    "PAIR_FEATURES",
    "POSE_FEATURES",
    "Chooser",
    "FlowPrior",
    "LandmarkHead",
    "MixedPrecision",
    "Mixture",
    "MixtureHead",
    "PointNet",
    "Sampler",
    "Teacher",
    "from_frame",
    "in_frame",
    "kl_from_unit_normal",
    "matched_slots",
    "mlp",
    "nearest_squares",
    "pair_features",
    "pooled",
    "pose_features",
    "take",
]
