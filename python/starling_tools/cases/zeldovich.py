"""Zel'dovich's pancake: a plane wave collapses in an expanding box."""

import numpy as np

from starling_tools.common import lattice, parameters, units
from starling_tools.common.arrays import GAMMA
from starling_tools.common.kernels import h_for_density
from starling_tools.common.setup import Particles, Setup
from starling_tools.exact.pancake import Pancake

DEFAULT_SIZE, MINIMUM_SIZE = 18, 12
BOX = 64.0
A_BEGIN, A_SCORED, A_END = 0.02, 0.4, 1.0
WAVE = Pancake(wavelength=BOX, collapse_scale_factor=0.5)
MEAN_DENSITY = units.critical_density(1.0)
INITIAL_ENERGY = units.energy_at_temperature(100.0, 1.22)


def count(size: int) -> int:
    return 2 * size**3


def build(size: int, rng: np.random.Generator) -> Setup:
    """2 size^3 gas particles; the pancake forms in the middle of the box."""
    position = lattice.bcc((size,) * 3, BOX / size)
    q = position[:, 0] - 0.5 * BOX
    position[:, 0] = WAVE.position(q, A_BEGIN) + 0.5 * BOX
    velocity = WAVE.velocity(q, A_BEGIN)[:, np.newaxis] * [1.0, 0.0, 0.0]
    compression = WAVE.compression(q, A_BEGIN)
    mass = MEAN_DENSITY * BOX**3 / len(q)
    energy, h = INITIAL_ENERGY * compression ** (GAMMA - 1), h_for_density(mass, MEAN_DENSITY * compression)
    universe = {"h": 1.0, "Omega_cdm": 0.0, "Omega_b": 1.0, "Omega_lambda": 0.0, "a_begin": A_BEGIN, "a_end": A_END}
    return Setup(
        box=(BOX, BOX, BOX),
        periodic=True,
        flags="--cosmology --hydro --self-gravity --limiter",
        parameters=parameters.cosmology(universe)
        | parameters.expanding_timeline(A_SCORED, 0.02)
        | parameters.sph()
        | parameters.gravity(0.04 * BOX / size, mesh=4 * size)
        | parameters.scheduler(size // 6, leaf_size=50),
        gas=Particles(position, velocity, mass, energy, h),
        units=units.ASTRO,
    )
