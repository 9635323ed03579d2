"""A spiral galaxy that cools, forms stars and feels their supernovae, with its tables."""

from functools import partial

import numpy as np

from starling_tools.common import eagle, parameters, units
from starling_tools.common.arrays import GAMMA
from starling_tools.common.disc import Disc, Galaxy, sample_disc, sample_halo
from starling_tools.common.setup import Particles, Setup
from starling_tools.tables import command as tables

DEFAULT_SIZE, MINIMUM_SIZE = 24, 8
GAS, STARS = Disc(mass=1.0, scale=4.0, height=0.25), Disc(mass=2.0, scale=3.0, height=0.6)
HALO_MASS, HALO_SCALE, HALO_EDGE = 100.0, 22.0, 400.0
HALO_PARTICLES = 6  # for each gas particle
BOX, END = 2000.0, 200 * units.MYR_GALACTIC


def count(size: int) -> int:
    return 3 * size**3


def build(size: int, rng: np.random.Generator, live_halo: bool = False) -> Setup:
    """size^3 gas particles, and twice as many old stars of the same mass."""
    number, centre, softening = size**3, BOX / 2, 7.5 / size
    galaxy = Galaxy((GAS, STARS), HALO_MASS, HALO_SCALE, softening)
    position, velocity, support = sample_disc(galaxy, GAS, number, True, rng)
    gas = Particles(centre + position, velocity, GAS.mass / number, support / (GAMMA - 1), 2 * softening)
    position, velocity, _ = sample_disc(galaxy, STARS, 2 * number, False, rng)
    stars = Particles(centre + position, velocity, STARS.mass / (2 * number), h=2 * softening)

    keys = parameters.timeline(END, 1, END / 120) | parameters.gravity(softening) | parameters.sph()
    keys["SPH"] |= {"h_min_ratio": 0.1, "h_max": 10, "minimal_temperature": 100}
    keys |= eagle.chemistry() | eagle.cooling() | eagle.star_formation() | eagle.feedback()
    flags = "--hydro --self-gravity --stars --cooling --star-formation --feedback --limiter --sync"
    setup = Setup((BOX,) * 3, False, flags, keys, gas, stars=stars, units=units.GALACTIC)
    setup.write_tables = partial(tables.write, all_redshifts=False)
    if live_halo:
        position, velocity, mass = sample_halo(galaxy, HALO_PARTICLES * number, HALO_EDGE, rng)
        setup.dark_matter = Particles(centre + position, velocity, mass / len(position))
        keys["Gravity"] |= {f"{frame}_DM_softening": 2 * softening for frame in ("comoving", "max_physical")}
    else:
        setup.flags += " --external-gravity"
        keys |= parameters.hernquist_potential(HALO_MASS, HALO_SCALE, softening)
    return setup
