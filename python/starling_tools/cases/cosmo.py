"""A small LCDM box of adiabatic gas and dark matter, from z = 49 to today."""

import numpy as np

from starling_tools.common import lattice, parameters, units
from starling_tools.common.kernels import h_for_density
from starling_tools.common.random_field import DisplacementField
from starling_tools.common.setup import Particles, Setup
from starling_tools.exact.linear_theory import Cosmology

DEFAULT_SIZE, MINIMUM_SIZE = 18, 16
BOX = 100.0
A_BEGIN, A_END = 0.02, 1.0
A_SCORED = (0.1, 0.4, A_END)
UNIVERSE = Cosmology()
DARK_OFFSET, GAS_OFFSET = 0.25, 0.75


def build(size: int, rng: np.random.Generator) -> Setup:
    """size^3 particles of each species, on interleaved lattices."""
    field = DisplacementField(size, BOX, UNIVERSE.power, rng)
    growth = UNIVERSE.growth(A_BEGIN)
    velocity_per_displacement = A_BEGIN * UNIVERSE.hubble(A_BEGIN) * UNIVERSE.growth_rate(A_BEGIN)
    spacing = BOX / size

    def species(omega: float, offset: float) -> Particles:
        displacement = growth * field.on_lattice(offset)
        position = lattice.wrap(lattice.cubic((size,) * 3, spacing, offset) + displacement, BOX)
        mass = omega * units.critical_density(UNIVERSE.h) * spacing**3
        return Particles(position, velocity_per_displacement * displacement, mass)

    omega_cdm = UNIVERSE.omega_m - UNIVERSE.omega_b
    gas = species(UNIVERSE.omega_b, GAS_OFFSET)
    gas.energy, gas.h = units.energy_at_temperature(100.0, 1.22), h_for_density(spacing**3, 1.0)
    universe = {
        "h": UNIVERSE.h,
        "Omega_cdm": omega_cdm,
        "Omega_b": UNIVERSE.omega_b,
        "Omega_lambda": 1.0 - UNIVERSE.omega_m,
        "a_begin": A_BEGIN,
        "a_end": A_END,
    }
    return Setup(
        box=(BOX, BOX, BOX),
        periodic=True,
        flags="--cosmology --hydro --self-gravity --limiter",
        parameters=parameters.cosmology(universe)
        | parameters.expanding_timeline(A_SCORED[0], 0.02)
        | parameters.sph()
        | parameters.gravity(0.04 * spacing, mesh=4 * size)
        | parameters.scheduler(size // 6, leaf_size=50),
        gas=gas,
        dark_matter=species(omega_cdm, DARK_OFFSET),
        units=units.ASTRO,
    )
