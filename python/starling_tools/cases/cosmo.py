"""The benchmarks' box: 100 Mpc, first order, fixed amplitudes."""

import numpy as np

from starling_tools.cases import box
from starling_tools.common import parameters
from starling_tools.common.setup import Setup

DEFAULT_SIZE, MINIMUM_SIZE = 18, 16
MODEL = box.Model(side=100.0, order=1, fixed=True)
A_SCORED = (0.1, 0.4, 1.0)


def count(size: int) -> int:
    return box.count(size)


def build(size: int, rng: np.random.Generator) -> Setup:
    setup = box.matter(size, rng, MODEL)
    setup.parameters |= parameters.expanding_timeline(A_SCORED[0], 0.02) | parameters.scheduler(size // 6, leaf_size=50)
    setup.parameters["Gravity"]["mesh_side_length"] = 4 * size
    return setup
