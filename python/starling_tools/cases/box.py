"""A cosmological box from a power spectrum, with second-order displacements."""

from dataclasses import dataclass, field

import numpy as np

from starling_tools.common import lattice, parameters, units
from starling_tools.common.arrays import Floats
from starling_tools.common.kernels import h_for_density
from starling_tools.common.power_table import PowerTable
from starling_tools.common.random_field import DisplacementField, Power
from starling_tools.common.setup import Particles, Setup
from starling_tools.exact.linear_theory import Cosmology

DEFAULT_SIZE, MINIMUM_SIZE = 32, 8
DARK_OFFSET, GAS_OFFSET = 0.25, 0.75
SOFTENING = 0.04  # in lattice cells


@dataclass(frozen=True)
class Model:
    universe: Cosmology = field(default_factory=Cosmology)
    side: float = 50.0  # Mpc
    a_begin: float = 0.02
    power: Power | None = None  # Linear, today. The default is the universe's own.
    order: int = 2
    fixed: bool = False
    gas: bool = True


def count(size: int) -> int:
    return 2 * size**3


def _modes(size: int, rng: np.random.Generator, model: Model) -> list[tuple[DisplacementField, float, float]]:
    """Each order's field, growth and logarithmic growth rate. The second's are fits, exact as Omega_m nears 1."""
    universe, a = model.universe, model.a_begin
    first = DisplacementField.random(size, model.side, model.power or universe.power, rng, model.fixed)
    modes = [(first, universe.growth(a), universe.growth_rate(a))]
    if model.order == 2:
        omega = universe.omega_m / a**3 * (universe.hubble(1.0) / universe.hubble(a)) ** 2
        growth = 3 / 7 * universe.growth(a) ** 2 * omega ** (-1 / 143)
        modes.append((first.second_order(), growth, 2 * omega ** (6 / 11)))
    return modes


def expansion(model: Model) -> parameters.Parameters:
    """The universe, and the steps and outputs up to today."""
    universe = model.universe
    keys = {
        "h": universe.h,
        "Omega_cdm": universe.omega_m - universe.omega_b,
        "Omega_b": universe.omega_b,
        "Omega_lambda": 1.0 - universe.omega_m,
        "a_begin": model.a_begin,
        "a_end": 1.0,
    }
    return parameters.cosmology(keys) | parameters.expanding_timeline(max(0.125, model.a_begin), 0.02)


def _linear_power(model: Model) -> Floats:
    """Rows of k and P(k) today, for `plot`."""
    if isinstance(model.power, PowerTable):
        return model.power.rows
    k = np.geomspace(1e-4, 1e3, 400)
    return np.column_stack([k, (model.power or model.universe.power)(k)])


def analysis(size: int, gas: bool) -> parameters.Parameters:
    grid = 2 * (5 * size // 4)  # On a multiple of the lattice, aliases add 10% to the early power.
    return {
        "FOF": {
            "basename": "groups",
            "min_group_size": 20,
            "linking_length_ratio": 0.2,
            "linking_types": "[0, 1, 0, 0, 0, 0, 0]",
            "attaching_types": f"[{int(gas)}, 0, 0, 0, 0, 0, 0]",
        },
        "PowerSpectrum": {"grid_side_length": grid, "num_folds": 1, "requested_spectra": '["matter-matter"]'},
    }


def matter(size: int, rng: np.random.Generator, model: Model) -> Setup:
    """size^3 particles of each species on interleaved lattices, and the physics that carries them to today."""
    universe, spacing, modes = model.universe, model.side / size, _modes(size, rng, model)

    def species(omega: float, offset: float) -> Particles:
        position = lattice.cubic((size,) * 3, spacing, offset)
        velocity = np.zeros_like(position)
        for displacement, growth, rate in modes:
            shift = growth * displacement.on_lattice(offset)
            position += shift
            velocity += model.a_begin * universe.hubble(model.a_begin) * rate * shift
        mass = omega * units.critical_density(universe.h) * spacing**3
        return Particles(lattice.wrap(position, model.side), velocity, mass)

    omega_cdm = universe.omega_m - universe.omega_b
    setup = Setup(
        box=(model.side,) * 3,
        periodic=True,
        flags="--cosmology --self-gravity",
        parameters=expansion(model) | parameters.gravity(SOFTENING * spacing, mesh=2 * size),
        dark_matter=species(omega_cdm if model.gas else universe.omega_m, DARK_OFFSET),
        units=units.ASTRO,
    )
    if model.gas:
        setup.gas = species(universe.omega_b, GAS_OFFSET)
        setup.gas.energy, setup.gas.h = units.energy_at_temperature(100.0, 1.22), h_for_density(spacing**3, 1.0)
        setup.flags = "--cosmology --hydro --self-gravity --limiter"
        setup.parameters |= parameters.sph()
    return setup


def build(size: int, rng: np.random.Generator, model: Model | None = None) -> Setup:
    """The same, with groups and a power spectrum beside each snapshot."""
    setup = matter(size, rng, model or Model())
    setup.linear_power = _linear_power(model or Model())
    setup.flags += " --fof --power"
    setup.parameters |= analysis(size, setup.gas is not None)
    setup.parameters["Snapshots"] |= {"invoke_fof": 1, "invoke_ps": 1}
    return setup
