"""One spherical halo near equilibrium: NFW dark matter, a hot atmosphere and a dense gas cusp."""

from dataclasses import dataclass

import numpy as np
import scipy

from starling_tools.common import lattice
from starling_tools.common.arrays import GAMMA, Floats
from starling_tools.common.kernels import SUPPORT_OVER_SOFTENING, softened_inverse_distance
from starling_tools.common.units import G_ASTRO

CONCENTRATION = 10.0
ATMOSPHERE_CONCENTRATION = 5.0
CUSP_GAS_FRACTION = 0.25  # stands in for gas that has cooled into a galaxy
CUSP_SCALE = 0.025  # Hernquist radius over halo radius

_EDGES = np.geomspace(1e-4, 1.0, 129)  # shell boundaries over halo radius


@dataclass(frozen=True)
class Halo:
    """Equal numbers of gas and dark-matter particles, about the halo's own centre. The gas is at rest."""

    gas_position: Floats
    gas_energy: Floats
    dark_position: Floats
    dark_velocity: Floats


def nfw_mass_fraction(x: Floats | float, concentration: float = CONCENTRATION) -> Floats:
    """Share of the mass inside `x` halo radii."""
    scaled = concentration * x
    return (np.log1p(scaled) - scaled / (1 + scaled)) / (np.log1p(concentration) - concentration / (1 + concentration))


def _gas_mass_fraction(x: Floats) -> Floats:
    cusp = (x * (1 + CUSP_SCALE) / (x + CUSP_SCALE)) ** 2
    return CUSP_GAS_FRACTION * cusp + (1 - CUSP_GAS_FRACTION) * nfw_mass_fraction(x, ATMOSPHERE_CONCENTRATION)


def _softened_potential(radius: Floats, shell_mass: Floats, softening: float) -> Floats:
    """Potential of thin shells, averaging the softened pair potential over each one."""
    support = SUPPORT_OVER_SOFTENING * softening
    nodes, weights = np.polynomial.legendre.leggauss(5)  # exact for the kernel's polynomial
    near, far = np.abs(radius[:, None] - radius), radius[:, None] + radius
    low, high = np.minimum(near, support), np.minimum(far, support)
    s = 0.5 * ((high + low)[..., None] + (high - low)[..., None] * nodes)
    softened = 0.5 * (high - low) * ((s * softened_inverse_distance(s, softening)) @ weights)
    newtonian = np.maximum(far, support) - np.maximum(near, support)
    return -G_ASTRO * ((softened + newtonian) / (2 * np.outer(radius, radius))) @ shell_mass


def _pressure_over_density(density: Floats, potential: Floats, at_edge: float) -> Floats:
    """Integrate hydrostatic balance (or the isotropic Jeans equation) inwards from the edge."""
    weight = -scipy.integrate.cumulative_trapezoid(density[::-1], potential[::-1], initial=0.0)[::-1]
    return (weight + density[-1] * at_edge) / density


def make_halo(
    count: int, mass: float, radius: float, gas_fraction: float, softening: float, rng: np.random.Generator
) -> Halo:
    """Sample `count` particles of each species from a halo cut off at `radius`. ASTRO units."""
    gas_inside, dark_inside = _gas_mass_fraction(_EDGES), nfw_mass_fraction(_EDGES)
    shell_radius, shell_volume = radius * np.sqrt(_EDGES[1:] * _EDGES[:-1]), np.diff(_EDGES**3)
    shell_mass = mass * np.diff(gas_fraction * gas_inside + (1 - gas_fraction) * dark_inside)
    potential = _softened_potential(shell_radius, shell_mass, softening)

    def sample(inside: Floats) -> tuple[Floats, Floats]:
        r = radius * np.interp((np.arange(count) + 0.5) / count, inside, _EDGES)
        support = _pressure_over_density(np.diff(inside) / shell_volume, potential, 0.25 * G_ASTRO * mass / radius)
        return r[:, None] * lattice.even_directions(count, rng), np.interp(r, shell_radius, support)

    gas_position, gas_support = sample(gas_inside)
    dark_position, dispersion_squared = sample(dark_inside)
    velocity = np.sqrt(dispersion_squared)[:, None] * rng.standard_normal((count, 3))
    return Halo(gas_position, gas_support / (GAMMA - 1), dark_position, velocity - velocity.mean(axis=0))
