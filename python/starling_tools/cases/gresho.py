"""Gresho-Chan vortex in a thin slab: a steady flow."""

import numpy as np

from starling_tools.common import lattice, parameters
from starling_tools.common.arrays import GAMMA, Floats
from starling_tools.common.kernels import h_for_density
from starling_tools.common.setup import Particles, Setup

DEFAULT_SIZE, MINIMUM_SIZE = 36, 16
END = 0.5


def orbital_speed(radius: Floats) -> Floats:
    return np.interp(radius, [0.0, 0.2, 0.4], [0.0, 1.0, 0.0])


def balancing_pressure(radius: Floats) -> Floats:
    ring = np.clip(radius, 0.2, 0.4)
    return 5.0 + 12.5 * np.minimum(radius, 0.4) ** 2 + 4.0 - 20.0 * ring + 4.0 * np.log(5.0 * ring)


def polar(position: Floats) -> tuple[Floats, Floats]:
    """Distance from the axis, and the unit vector around it."""
    x, y = position[:, 0] - 0.5, position[:, 1] - 0.5
    radius = np.hypot(x, y)
    return radius, np.column_stack([-y, x, np.zeros_like(x)]) / np.maximum(radius, 1e-12)[:, None]


def _layers(size: int) -> int:
    return max(7, size // 6)


def count(size: int) -> int:
    return 2 * size**2 * _layers(size)


def build(size: int, rng: np.random.Generator) -> Setup:
    """`size` lattice cells span the unit square."""
    layers = _layers(size)
    position = lattice.bcc((size, size, layers), 1.0 / size)
    radius, around = polar(position)
    mass = 0.5 / size**3
    velocity, energy = around * orbital_speed(radius)[:, None], balancing_pressure(radius) / (GAMMA - 1)
    return Setup(
        box=(1.0, 1.0, layers / size),
        periodic=True,
        flags="--hydro",
        parameters=parameters.timeline(END, 1, 0.01) | parameters.sph() | parameters.scheduler(3 * size // layers + 1),
        gas=Particles(position, velocity, mass, energy, h_for_density(mass, 1.0)),
    )
