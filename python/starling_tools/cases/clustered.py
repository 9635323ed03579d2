"""For timing: synthetic halos and voids, with many time bins.

Particle spacing and softening are EAGLE's, so `size` sets the volume (376 would
be its 25 Mpc box). The box does not expand.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from starling_tools.common import lattice, parameters, units
from starling_tools.common.arrays import Floats
from starling_tools.common.halo import make_halo, nfw_mass_fraction
from starling_tools.common.kernels import solve_h
from starling_tools.common.random_field import DisplacementField
from starling_tools.common.setup import Particles, Setup
from starling_tools.exact.linear_theory import Cosmology

DEFAULT_SIZE, MINIMUM_SIZE = 40, 28
UNIVERSE = Cosmology()
SPACING, SOFTENING = 25.0 / 376, 7e-4
END = 1e-4  # 98 Myr
PAIR_MASS = UNIVERSE.omega_m * units.critical_density(UNIVERSE.h) * SPACING**3  # one particle of each species

DIFFUSE_SIDE_FRACTION = 0.78  # its cube is the share of the mass outside halos
LARGEST_HALO_SHARE = 0.3  # of the mass in halos
SMALLEST_HALO = 32
MASS_FUNCTION_SLOPE = -1.9
SUBHALO_SHARE = 0.1
HALO_OVERDENSITY, SUBHALO_OVERDENSITY = 650.0, 6500.0  # 200 and 2000 times critical
FLOW_PER_DISPLACEMENT = 100.0  # km/s per Mpc
DIFFUSE_ENERGY = units.energy_at_temperature(1e4, 0.59)


@dataclass(frozen=True)
class _Site:
    """Where a halo goes, how it moves and how big it is."""

    count: int
    radius: float
    centre: Floats
    velocity: Floats


def _radius(count: int, overdensity: float) -> float:
    return SPACING * float(np.cbrt(3 * count / (4 * np.pi * overdensity)))


def _split_by_mass_function(total: int, rng: np.random.Generator) -> list[int]:
    """Particle counts, largest first, that follow a power law and add up to `total`."""
    largest, exponent = max(SMALLEST_HALO, int(LARGEST_HALO_SHARE * total)), MASS_FUNCTION_SLOPE + 1
    counts, left = [largest], total - largest
    while left >= SMALLEST_HALO:
        counts.append(min(left, int(rng.uniform(largest**exponent, SMALLEST_HALO**exponent) ** (1 / exponent))))
        left -= counts[-1]
    counts[0] += left
    return sorted(counts, reverse=True)


def _cosmic_web(cells: int, box: float, rng: np.random.Generator) -> tuple[Particles, Particles]:
    """Diffuse gas and dark matter, displaced until the first sheets and voids have formed."""
    field = DisplacementField.random(cells, box, lambda k: k**-2.0 * np.exp(-((2 * SPACING * k) ** 2)), rng, fixed=True)
    gradient = np.diff(field.on_lattice(0.25)[:, 0].reshape((cells,) * 3), axis=0) * cells / box
    amplitude = 0.75 / gradient.std()

    def species(offset: float) -> Particles:
        shift = amplitude * field.on_lattice(offset)
        position = lattice.wrap(lattice.cubic((cells,) * 3, box / cells, offset) + shift, box)
        return Particles(position, FLOW_PER_DISPLACEMENT * shift, 0.0)

    return species(0.75), species(0.25)


def _place_hosts(counts: list[int], web: Particles, box: float, rng: np.random.Generator) -> list[_Site]:
    """Put halos on particles of the web, favouring its dense parts and avoiding overlaps."""
    tree = scipy.spatial.cKDTree(web.position, boxsize=box)
    sparseness = tree.query(web.position, k=[16])[0][:, 0]
    candidates = np.argsort(rng.exponential(size=len(sparseness)) * sparseness**3)
    clearance = np.full(len(sparseness), np.inf)
    sites = []
    for count in counts:
        radius = _radius(count, HALO_OVERDENSITY)
        index = next(i for i in candidates if clearance[i] > radius)
        centre = web.position[index]
        sites.append(_Site(count, radius, centre, np.asarray(web.velocity)[index]))
        near = tree.query_ball_point(centre, 2 * radius)  # later halos are no larger
        gap = np.linalg.norm(lattice.nearest_image(web.position[near] - centre, box), axis=1) - radius
        clearance[near] = np.minimum(clearance[near], gap)
    return sites


def _with_subhalos(host: _Site, rng: np.random.Generator) -> list[_Site]:
    """Move part of a large host's mass into compact satellites on circular orbits."""
    budget = int(SUBHALO_SHARE * host.count)
    if budget < 2 * SMALLEST_HALO:
        return [host]
    sites = [_Site(host.count - budget, host.radius, host.centre, host.velocity)]
    for count in _split_by_mass_function(budget, rng):
        x = rng.uniform(0.35, 0.9)
        outward, other = lattice.random_directions(2, rng)
        along = np.cross(outward, other)
        speed = np.sqrt(units.G_ASTRO * host.count * PAIR_MASS * nfw_mass_fraction(x) / (x * host.radius))
        velocity = host.velocity + speed * along / np.linalg.norm(along)
        centre = host.centre + x * host.radius * outward
        sites.append(_Site(count, _radius(count, SUBHALO_OVERDENSITY), centre, velocity))
    return sites


def count(size: int) -> int:
    return 2 * size**3


def build(size: int, rng: np.random.Generator) -> Setup:
    """size^3 particles of each species."""
    box, cells, share = size * SPACING, round(DIFFUSE_SIDE_FRACTION * size), UNIVERSE.baryon_fraction
    web_gas, web_dark = _cosmic_web(cells, box, rng)
    hosts = _place_hosts(_split_by_mass_function(size**3 - cells**3, rng), web_dark, box, rng)
    gas = [(web_gas.position, web_gas.velocity, np.full(cells**3, DIFFUSE_ENERGY))]
    dark = [(web_dark.position, web_dark.velocity)]
    for site in [site for host in hosts for site in _with_subhalos(host, rng)]:
        halo = make_halo(site.count, site.count * PAIR_MASS, site.radius, share, SOFTENING, rng)
        gas.append((site.centre + halo.gas_position, np.tile(site.velocity, (site.count, 1)), halo.gas_energy))
        dark.append((site.centre + halo.dark_position, site.velocity + halo.dark_velocity))
    gas_position, gas_velocity, energy = map(np.concatenate, zip(*gas, strict=True))
    dark_position, dark_velocity = map(np.concatenate, zip(*dark, strict=True))
    gas_position = lattice.wrap(gas_position, box)
    return Setup(
        box=(box, box, box),
        periodic=True,
        flags="--hydro --self-gravity --limiter",
        parameters=parameters.timeline(END, 1, 0.51 * END)
        | parameters.sph()
        | parameters.gravity(SOFTENING, mesh=2 * size)
        | parameters.scheduler(size // 10, leaf_size=200),
        gas=Particles(gas_position, gas_velocity, share * PAIR_MASS, energy, solve_h(gas_position, np.full(3, box))),
        dark_matter=Particles(lattice.wrap(dark_position, box), dark_velocity, (1 - share) * PAIR_MASS),
        units=units.ASTRO,
    )
