"""Sod's shock tube, in a periodic 3D bar."""

import numpy as np

from starling_tools.common import lattice, parameters
from starling_tools.common.arrays import GAMMA, Floats
from starling_tools.common.kernels import h_for_density
from starling_tools.common.setup import Particles, Setup
from starling_tools.exact import riemann
from starling_tools.exact.flow import Flow

DEFAULT_SIZE, MINIMUM_SIZE = 80, 16
DENSE, THIN = Flow(1.0, 0.0, 1.0), Flow(0.125, 0.0, 0.1)
END = 0.2


def _cells(size: int) -> tuple[int, int]:
    """Of the thin half's lattice: along the bar, and across it."""
    return size // 2, max(8, size // 10)


def count(size: int) -> int:
    along, across = _cells(size)
    return 18 * along * across**2


def exact(x: Floats, time: float) -> Flow:
    """Until the waves meet. The interface at x = 0 is the mirror image of that at x = 1."""
    offset = (x - 0.5) % 2.0 - 0.5
    mirrored = offset > 0.5
    flow = riemann.solve(np.where(mirrored, 1.0 - offset, offset) / time, DENSE, THIN)
    return flow._replace(velocity=np.where(mirrored, -1.0, 1.0) * flow.velocity)


def build(size: int, rng: np.random.Generator) -> Setup:
    """`size` lattice cells span the dense half, 0 < x < 1."""
    along, across = _cells(size)
    spacing = 1.0 / along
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
