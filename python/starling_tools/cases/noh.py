"""Noh's implosion: cold gas falls onto a point and stops in a shock."""

import numpy as np

from starling_tools.common import lattice, parameters
from starling_tools.common.arrays import GAMMA, Floats
from starling_tools.common.kernels import h_for_density
from starling_tools.common.setup import Particles, Setup
from starling_tools.exact.flow import Flow

DEFAULT_SIZE, MINIMUM_SIZE = 36, 10
END = 0.6
BOX = 4.0
PRESSURE = 1e-6


def count(size: int) -> int:
    return round(np.pi / 3 * size**3)


def exact(radius: Floats, time: float) -> Flow:
    """Within the ball, whose surface is at 1 - time."""
    shocked, density = radius < 0.5 * (GAMMA - 1) * time, ((GAMMA + 1) / (GAMMA - 1)) ** 3
    return Flow(
        np.where(shocked, density, (1 + time / radius) ** 2),
        np.where(shocked, 0.0, -1.0),
        np.where(shocked, 0.5 * (GAMMA - 1) * density, 0.0),
    )


def build(size: int, rng: np.random.Generator) -> Setup:
    """A ball of unit radius, density and speed, `size` lattice cells across."""
    ball, mass = lattice.ball(size), 4.0 / size**3
    inward = -ball / np.linalg.norm(ball, axis=1, keepdims=True)
    return Setup(
        box=(BOX, BOX, BOX),
        periodic=False,
        flags="--hydro --limiter",
        parameters=parameters.timeline(END, 1, 0.01) | parameters.sph(),
        gas=Particles(ball + 0.5 * BOX, inward, mass, PRESSURE / (GAMMA - 1), h_for_density(mass, 1.0)),
    )
