"""Exponential discs in a Hernquist halo, with the velocities that keep them as they are. GALACTIC units."""

from dataclasses import dataclass

import numpy as np
import scipy

from starling_tools.common import lattice
from starling_tools.common.arrays import Floats
from starling_tools.common.kernels import softened_inverse_distance
from starling_tools.common.units import G_GALACTIC

_EDGE = 7.0  # in scale lengths
_RINGS, _KNOTS = 70, 4000


@dataclass(frozen=True)
class Disc:
    """The density goes as exp(-R / scale) sech^2(z / height)."""

    mass: float
    scale: float
    height: float

    def share_inside(self, radius: Floats) -> Floats:
        x = np.minimum(radius / self.scale, _EDGE)
        return (1 - (1 + x) * np.exp(-x)) / (1 - (1 + _EDGE) * np.exp(-_EDGE))


@dataclass(frozen=True)
class Galaxy:
    discs: tuple[Disc, ...]
    halo_mass: float
    halo_scale: float
    softening: float

    def halo_potential(self, radius: Floats) -> Floats:
        return -G_GALACTIC * self.halo_mass / (np.hypot(radius, self.softening) + self.halo_scale)

    def potential(self, radii: Floats, heights: Floats) -> Floats:
        """By radius and height: the softened sum over a ring at each of `radii`, in layers of equal mass."""
        nodes, weights = np.polynomial.legendre.leggauss(16)
        t = (nodes + 1) / 2
        angles, weights = np.pi * t**3, 1.5 * t**2 * weights  # They crowd towards the point itself.
        layers = np.arctanh(np.linspace(-1, 1, 33)[1::2])
        edges = np.append(radii - radii[0], np.inf)
        total = self.halo_potential(np.hypot(radii[:, None], heights))
        squares = np.subtract.outer(radii, radii)[..., None] ** 2
        across = np.sqrt(squares + 4 * np.outer(radii, radii)[..., None] * np.sin(angles / 2) ** 2)
        # The layers' sum depends only on the distance across and on the height, so it comes from a table.
        knots = np.geomspace(across.min(), across.max(), _KNOTS)
        below, above_it = np.divmod(np.interp(across, knots, np.arange(_KNOTS)).clip(max=_KNOTS - 1 - 1e-9), 1)
        for disc in self.discs:
            distance = np.hypot(knots[:, None, None], heights - disc.height * layers[:, None])
            table = softened_inverse_distance(distance, self.softening).mean(axis=1)
            masses = disc.mass * np.outer(np.diff(disc.share_inside(edges)), weights)
            for row, knot, share in zip(total, below.astype(int), above_it, strict=True):
                row -= G_GALACTIC * np.tensordot([masses * (1 - share), masses * share], table[[knot, knot + 1]], 3)
        return total


def sample_disc(
    galaxy: Galaxy, disc: Disc, count: int, is_gas: bool, rng: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """Positions, velocities, and pressures over densities, from the Jeans equations (Springel et al. 2005)."""
    radii = (np.arange(_RINGS) + 0.5) * _EDGE * max(one.scale for one in galaxy.discs) / _RINGS
    heights = disc.height * np.linspace(0, 6, 25)
    outwards, upwards = np.gradient(galaxy.potential(radii, heights), radii, heights, edge_order=2)
    density = np.cosh(heights / disc.height) ** -2
    support = (
        -scipy.integrate.cumulative_trapezoid((density * upwards)[:, ::-1], heights[::-1], initial=0)[:, ::-1] / density
    )
    mean_square = radii[:, None] * (outwards + np.gradient(support, radii, axis=0) - support / disc.scale)
    pull = outwards[:, :1]
    epicycle = np.clip(0.75 + 0.25 * np.gradient(np.log(pull), np.log(radii), axis=0), 0.25, 1)  # (kappa / 2 Omega)^2
    table = np.stack(np.broadcast_arrays(support, mean_square, epicycle), axis=-1)

    grid = np.linspace(0, _EDGE * disc.scale, 2000)
    radius = np.interp((np.arange(count) + 0.5) / count, disc.share_inside(grid), grid)
    angle, height = rng.uniform(0, 2 * np.pi, count), disc.height * np.arctanh(rng.uniform(-0.999, 0.999, count))
    look_up = scipy.interpolate.RegularGridInterpolator((radii, heights), table, bounds_error=False, fill_value=None)
    support, mean_square, epicycle = look_up(np.column_stack([radius, np.abs(height)])).T
    spread = 0 * support if is_gas else support
    radial, along, vertical = np.sqrt(spread) * rng.standard_normal((3, count))
    along = along * np.sqrt(epicycle) + np.sqrt(np.maximum(mean_square + spread * (1 - epicycle), 0))
    place, motion = (part * np.exp(1j * angle) for part in (radius, radial + 1j * along))
    position = np.column_stack([place.real, place.imag, height])
    return position, np.column_stack([motion.real, motion.imag, vertical]), support


def sample_halo(galaxy: Galaxy, count: int, edge: float, rng: np.random.Generator) -> tuple[Floats, Floats, float]:
    """Positions, velocities and the mass inside `edge`, by Eddington's formula. The discs count as spheres."""
    scale = galaxy.halo_scale
    radii = scale * np.geomspace(1e4, 1e-3, 400)
    inside = sum(disc.mass * disc.share_inside(radii) for disc in galaxy.discs) + 0 * radii
    depth = G_GALACTIC * (
        galaxy.halo_mass / (radii + scale) - scipy.integrate.cumulative_trapezoid(inside / radii**2, radii, initial=0)
    )
    curvature = np.gradient(np.gradient(1 / (radii * (radii + scale) ** 3), depth), depth)
    steps = (np.arange(200) + 0.5) / 200
    distribution = np.sqrt(depth) * np.interp(np.outer(depth, 1 - steps**2), depth, curvature).mean(axis=1)

    share = (edge / (edge + scale)) ** 2
    root = np.sqrt(share * (np.arange(count) + 0.5) / count)
    radius, speed = scale * root / (1 - root), np.zeros(count)
    shells = np.rint(np.interp(-radius, -radii, np.arange(len(radii)))).astype(int)
    for shell in np.unique(shells):
        odds = np.cumsum(steps**2 * np.interp(depth[shell] * (1 - steps**2), depth, distribution))
        draws = rng.uniform(0, odds[-1], np.count_nonzero(shells == shell))
        speed[shells == shell] = np.sqrt(2 * depth[shell]) * np.interp(draws, odds, steps + steps[0])
    position, velocity = (size[:, None] * lattice.random_directions(count, rng) for size in (radius, speed))
    return position, velocity - velocity.mean(axis=0), share * galaxy.halo_mass
