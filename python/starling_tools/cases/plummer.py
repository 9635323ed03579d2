"""Collisionless Plummer sphere in equilibrium, with G = M = a = 1."""

import numpy as np

from starling_tools.common import lattice, parameters
from starling_tools.common.setup import Particles, Setup

DEFAULT_SIZE, MINIMUM_SIZE = 24, 8
END = 10.0
SOFTENING = 0.02
OUTER_RADIUS = 20.0  # holds 99.6% of the mass
BOX = 64.0  # nothing bound can travel from OUTER_RADIUS to a wall before END


def count(size: int) -> int:
    return size**3


def build(size: int, rng: np.random.Generator) -> Setup:
    """size^3 particles drawn from the isotropic distribution function."""
    total = count(size)
    enclosed = (np.arange(total) + 0.5) / total * (1.0 + OUTER_RADIUS**-2) ** -1.5
    radius = (enclosed ** (-2.0 / 3.0) - 1.0) ** -0.5
    # f(E) ~ (-E)^(7/2) makes (v / v_escape)^2 a Beta(3/2, 9/2) variate.
    speed = np.sqrt(2.0 * rng.beta(1.5, 4.5, total) / np.sqrt(1.0 + radius**2))
    position = radius[:, None] * lattice.random_directions(total, rng) + 0.5 * BOX
    velocity = speed[:, None] * lattice.random_directions(total, rng)
    return Setup(
        box=(BOX, BOX, BOX),
        periodic=False,
        flags="--self-gravity",
        parameters=parameters.timeline(END, 1, 0.5)
        | parameters.gravity(SOFTENING)
        | parameters.unit_newton_constant()
        | parameters.scheduler(4, leaf_size=400),
        dark_matter=Particles(position, velocity - velocity.mean(axis=0), 1.0 / total),
    )
