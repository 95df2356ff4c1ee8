"""Every registered method passes the one contract."""

import pytest

import scenekit
from scenekit.contract import MethodContract

GRAPH = {"width": 16, "hidden": 8}


class TestEveryMethod(MethodContract):
    settings = {  # noqa: RUF012
        "hgn": {"shapes": "none", "width": 16, "latent": 8},
        "graph3d": GRAPH | {"latent": 4, "shapes": "none"},
        "sln": GRAPH,
        "progressive": GRAPH,
        "atiss": {"width": 32, "layers": 1},
        "grains": {"width": 16, "hidden": 16, "latent": 8},
        "deep-priors": {"width": 4, "pixels": 32},
        "occnet": {"width": 8, "code": 8, "points": 32, "cells": 12},
    }

    @pytest.fixture(scope="class", params=list(scenekit.plugins().methods.specs))
    @classmethod
    def name(cls, request):
        return request.param
