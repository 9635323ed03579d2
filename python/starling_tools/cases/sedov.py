"""Sedov-Taylor blast wave in cold gas."""

import numpy as np

from starling_tools.common import lattice, parameters
from starling_tools.common.arrays import GAMMA
from starling_tools.common.kernels import h_for_density
from starling_tools.common.setup import Particles, Setup

DEFAULT_SIZE, MINIMUM_SIZE = 36, 16
END = 0.05
AMBIENT_PRESSURE = 1e-6
HEATED_PARTICLES = 15  # a lattice site and its two nearest shells


def count(size: int) -> int:
    return 2 * size**3


def build(size: int, rng: np.random.Generator) -> Setup:
    """2 size^3 particles in a unit box, one of them exactly at the centre."""
    position = lattice.wrap(lattice.bcc((size,) * 3, 1.0 / size) + 0.5 - 0.25 / size, 1.0)
    mass = 1.0 / len(position)
    energy = np.full(len(position), AMBIENT_PRESSURE / (GAMMA - 1))
    energy[np.argsort(np.linalg.norm(position - 0.5, axis=1))[:HEATED_PARTICLES]] = 1.0 / (HEATED_PARTICLES * mass)
    return Setup(
        box=(1.0, 1.0, 1.0),
        periodic=True,
        flags="--hydro --limiter",
        parameters=parameters.timeline(END, 1, 0.01) | parameters.sph() | parameters.scheduler(size // 10),
        gas=Particles(position, 0.0, mass, energy, h_for_density(mass, 1.0)),
    )
