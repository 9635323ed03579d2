"""Kelvin-Helmholtz instability of two smooth shear layers, in 2D."""

import numpy as np

from starling_tools.common import lattice, parameters
from starling_tools.common.arrays import GAMMA
from starling_tools.common.setup import Particles, Setup

DEFAULT_SIZE, MINIMUM_SIZE = 128, 16
END = 2.5
PRESSURE = 2.5
LAYER_WIDTH = 0.025
SEED_SPEED = 0.025
ETA = 1.6  # Sheared lattices need a wide kernel.


def count(size: int) -> int:
    return size**2


def build(size: int, rng: np.random.Generator) -> Setup:
    """A square lattice. A band of twice the density and mass flows to the left, and the rest to the right."""
    position = lattice.cubic((size, size, 1), 1.0 / size) * [1.0, 1.0, 0.0]
    x, y, zero = position.T
    band = 0.5 * (1 + np.tanh((0.25 - np.abs(y - 0.5)) / LAYER_WIDTH))
    density, velocity = 1 + band, np.column_stack([0.5 - band, SEED_SPEED * np.sin(4 * np.pi * x), zero])
    sections = parameters.timeline(END, 1, 0.01) | parameters.sph()
    sections["SPH"] |= {"kernel": "wendland-C2", "resolution_eta": ETA, "CFL_condition": 0.2}
    return Setup(
        box=(1.0, 1.0, 1.0),
        periodic=True,
        flags="--hydro",
        parameters=sections,
        gas=Particles(position, velocity, density / size**2, PRESSURE / ((GAMMA - 1) * density), ETA / size),
        dimension=2,
    )
