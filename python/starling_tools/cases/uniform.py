"""For timing: a periodic box with every particle active on every step.

A weak standing sound wave gives the run a known answer.
"""

import numpy as np

from starling_tools.common import lattice, parameters
from starling_tools.common.arrays import GAMMA
from starling_tools.common.kernels import h_for_density
from starling_tools.common.setup import Particles, Setup

DEFAULT_SIZE, MINIMUM_SIZE = 40, 8
STEPS = 64
WAVE_SPEED_AMPLITUDE = 0.02  # the sound speed is 1
JITTER = 0.05  # in lattice cells


def end_time(size: int) -> float:
    return STEPS * 0.125 / size  # each step is about 70% of the Courant limit


def count(size: int) -> int:
    return 2 * size**3


def build(size: int, rng: np.random.Generator) -> Setup:
    """2 size^3 particles in a unit box."""
    position = lattice.bcc((size,) * 3, 1.0 / size)
    position += rng.uniform(-JITTER, JITTER, position.shape) / size
    velocity = np.outer(WAVE_SPEED_AMPLITUDE * np.sin(2 * np.pi * position[:, 0]), [1.0, 0.0, 0.0])
    mass, end = 1.0 / len(position), end_time(size)
    return Setup(
        box=(1.0, 1.0, 1.0),
        periodic=True,
        flags="--hydro",
        # dt_max is rounded down to a power-of-two fraction of the run, so leave it some slack.
        parameters=parameters.timeline(end, 1, 1.01 * end / STEPS)
        | parameters.sph()
        | parameters.scheduler(size // 10),
        gas=Particles(position, velocity, mass, 1.0 / (GAMMA * (GAMMA - 1)), h_for_density(mass, 1.0)),
    )
