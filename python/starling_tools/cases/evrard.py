"""Evrard's collapse: a cold gas sphere falls in, bounces and shocks."""

import numpy as np

from starling_tools.common import lattice, parameters
from starling_tools.common.kernels import solve_h
from starling_tools.common.setup import Particles, Setup
from starling_tools.exact import evrard

DEFAULT_SIZE, MINIMUM_SIZE = 22, 10
TIMES = (0.4, 0.8, 1.2)
BOX = 6.0
SOFTENING = 0.005


def count(size: int) -> int:
    return round(np.pi / 3 * size**3)


def build(size: int, rng: np.random.Generator) -> Setup:
    """A ball `size` lattice cells across, stretched radially: about 1.05 size^3 particles."""
    ball = lattice.ball(size)
    position = ball * np.sqrt(np.linalg.norm(ball, axis=1, keepdims=True)) + 0.5 * BOX
    return Setup(
        box=(BOX, BOX, BOX),
        periodic=False,
        flags="--hydro --self-gravity --limiter",
        parameters=parameters.timeline(TIMES[-1], len(TIMES), 0.01)
        | parameters.sph()
        | parameters.gravity(SOFTENING)
        | parameters.unit_newton_constant()
        | parameters.scheduler(4, leaf_size=400),
        gas=Particles(position, 0.0, 1.0 / len(position), evrard.INITIAL_ENERGY, solve_h(position, None)),
    )
