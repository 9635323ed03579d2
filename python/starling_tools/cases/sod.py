"""Sod shock tube of equal-mass particles in a periodic 3D bar."""

import numpy as np

from starling_tools.common import lattice, parameters
from starling_tools.common.arrays import GAMMA
from starling_tools.common.kernels import h_for_density
from starling_tools.common.setup import Particles, Setup
from starling_tools.exact.flow import Flow

DEFAULT_SIZE, MINIMUM_SIZE = 80, 16
DENSE, THIN = Flow(1.0, 0.0, 1.0), Flow(0.125, 0.0, 0.1)
END = 0.2


def build(size: int, rng: np.random.Generator) -> Setup:
    """`size` lattice cells span the dense half, 0 < x < 1."""
    along = size // 2
    across, spacing = max(8, along // 5), 1.0 / along
    dense = lattice.bcc((2 * along, 2 * across, 2 * across), 0.5 * spacing)
    thin = lattice.bcc((along, across, across), spacing) + [1.0, 0.0, 0.0]
    counts = [len(dense), len(thin)]
    density = np.repeat([DENSE.density, THIN.density], counts)
    pressure = np.repeat([DENSE.pressure, THIN.pressure], counts)
    mass = THIN.density * spacing**3 / 2
    energy = pressure / ((GAMMA - 1) * density)
    return Setup(
        box=(2.0, across * spacing, across * spacing),
        periodic=True,
        flags="--hydro --limiter",
        parameters=parameters.timeline(END, 1, 0.01) | parameters.sph() | parameters.scheduler(6 * along // across + 1),
        gas=Particles(np.vstack([dense, thin]), 0.0, mass, energy, h_for_density(mass, density)),
    )
