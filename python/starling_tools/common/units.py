"""Unit systems: plain cgs for the idealised cases, astronomical for the rest."""

import math
from dataclasses import dataclass

from starling_tools.common.arrays import GAMMA


@dataclass(frozen=True)
class Units:
    """Internal units, each expressed in cgs."""

    mass: float
    length: float
    velocity: float


CGS = Units(1.0, 1.0, 1.0)
ASTRO = Units(mass=1.98841e43, length=3.08567758e24, velocity=1e5)  # 1e10 Msun, Mpc, km/s
GALACTIC = Units(ASTRO.mass, 3.08567758e21, ASTRO.velocity)  # 1e10 Msun, kpc, km/s

BOLTZMANN, PROTON_MASS, SOLAR_MASS, YEAR = 1.380649e-16, 1.67262192e-24, 1.98841e33, 3.15576e7  # cgs
G_ASTRO, G_GALACTIC = (6.6743e-8 * units.mass / (units.length * units.velocity**2) for units in (ASTRO, GALACTIC))
MYR_GALACTIC = 1e6 * YEAR * GALACTIC.velocity / GALACTIC.length
_BOLTZMANN_OVER_PROTON_MASS = 8.254400e-3  # (km/s)^2 per kelvin


def critical_density(little_h: float) -> float:
    """Present-day critical density in ASTRO units."""
    return 3.0 * (100.0 * little_h) ** 2 / (8.0 * math.pi * G_ASTRO)


def energy_at_temperature(kelvin: float, molecular_weight: float) -> float:
    """Thermal energy per unit mass in ASTRO units."""
    return _BOLTZMANN_OVER_PROTON_MASS * kelvin / ((GAMMA - 1.0) * molecular_weight)
