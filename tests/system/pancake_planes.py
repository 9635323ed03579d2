"""The case `zeldovich` with Gadget-2's SPH (Springel 2005), through its shocks, with no tree, mesh or time bins.

The planes of its lattice stay flat and rigid by symmetry, so one particle stands for each. A plane's lattice is
square, and shifted by half a cell from the next plane's.
"""

import numpy as np
from scipy.integrate import solve_ivp
from scipy.interpolate import CubicSpline

import direct_gravity
from starling_tools.cases import zeldovich
from starling_tools.cases.zeldovich import A_BEGIN, A_END, BOX, MEAN_DENSITY
from starling_tools.common import lattice
from starling_tools.common.arrays import GAMMA
from starling_tools.common.kernels import ETA, SUPPORT_OVER_H
from starling_tools.common.units import G_ASTRO

HUBBLE = 100.0
VISCOSITY = 0.8
SUPPORT_OVER_SPACING = SUPPORT_OVER_H * ETA


def spline(distance, support):
    """The cubic kernel and its slope."""
    outer, inner = np.maximum(1 - distance / support, 0), np.maximum(0.5 - distance / support, 0)
    norm = 16 / (np.pi * support**3)
    return norm * (outer**3 - 4 * inner**3), norm / support * (12 * inner**2 - 3 * outer**2)


class Planes:
    def __init__(self, size):
        setup = zeldovich.build(size, np.random.default_rng(1))
        self.gas, self.size, self.mass = setup.gas, size, setup.gas.mass
        self.shifted = np.add.outer(np.arange(2 * size), np.arange(2 * size)) % 2
        self.support = np.full(2 * size, SUPPORT_OVER_SPACING * np.cbrt(self.mass / MEAN_DENSITY))
        self.pulls = [self.pull(shift, setup.parameters["Gravity"]["comoving_baryon_softening"]) for shift in (0, 1)]

        # The squared distances within a plane, and how many particles of each pair of planes lie at them.
        rings = [((np.indices((9, 9)) - 4 + shift / 2) ** 2).sum(axis=0).ravel() for shift in (0, 1)]
        squares = np.unique(rings)[np.unique(rings) < 16]
        self.counts = np.array([(ring[:, None] == squares).sum(axis=0) for ring in rings])[self.shifted]
        self.across = squares * (BOX / size) ** 2

    def pull(self, shift, softening):
        """The acceleration towards one plane, by Ewald's sum, against the distance from it."""
        plane = lattice.cubic((1, self.size, self.size), BOX / self.size, 0.0)
        distance = 0.5 * BOX * np.linspace(0, 1, 200) ** 2
        probes = np.outer(distance, [-1, 0, 0]) + np.array([0, 0.5, 0.5]) * shift * BOX / self.size
        masses = np.concatenate([np.zeros(len(probes)), np.full(len(plane), G_ASTRO * self.mass)])
        field = direct_gravity.periodic(np.vstack([probes, plane]), masses, softening, np.arange(len(probes)), BOX)
        return CubicSpline(distance, field[:, 0])

    def total(self, terms):
        return self.mass * (self.counts * terms).sum(axis=(1, 2))

    def solve_density(self, distance):
        """Returns the density, the kernel's slopes and the correction for a varying support."""
        for _ in range(50):
            w, slope = spline(distance, self.support[:, None, None])
            density, rise = self.total(w), -self.total(distance * slope)
            step = (self.mass * (SUPPORT_OVER_SPACING / self.support) ** 3 - density) / rise
            if np.abs(step).max() < 1e-6:
                return density, slope, 3 * density / rise
            self.support *= 1 + np.clip(step, -0.2, 0.2)
        raise AssertionError("No support fits.")

    def separations(self, x):
        along = lattice.nearest_image(np.subtract.outer(x, x), BOX)[..., None]
        return along, np.maximum(np.sqrt(along**2 + self.across), 1e-9)

    def rates(self, ln_a, state):
        """Of x, a^2 dx/dt and the entropy, against ln a. With gamma = 5/3, sound needs no factor of a."""
        (x, velocity, entropy), a = state.reshape(3, -1), np.exp(ln_a)
        hubble = HUBBLE * a**-1.5
        along, distance = self.separations(x)
        density, slope, correction = self.solve_density(distance)

        def pair_sum(values):
            return np.add.outer(values, values)[..., None]

        work = (correction * entropy * density ** (GAMMA - 2))[:, None, None] * slope
        recession = np.subtract.outer(velocity, velocity)[..., None] * along / distance + a * a * hubble * distance
        approach = np.minimum(recession, 0)
        signal = pair_sum(np.sqrt(GAMMA * np.abs(entropy) * density ** (GAMMA - 1))) - 3 * approach
        viscous = -VISCOSITY * signal * approach / pair_sum(density) * (slope + slope.swapaxes(0, 1)) / 2
        pressure = -self.total((work + work.swapaxes(0, 1) + viscous) * along / distance)
        heating = (GAMMA - 1) * density ** (1 - GAMMA) * self.total(viscous * recession) / 2

        pulls = np.choose(self.shifted, [pull(np.abs(along[..., 0])) for pull in self.pulls])
        gravity = -(np.sign(along[..., 0]) * pulls).sum(axis=1)
        return np.concatenate([velocity, pressure + a * gravity, heating]) / (a * a * hubble)

    def final_energies(self):
        """Kinetic and thermal, per mass."""
        x, chosen = np.unique(self.gas.position[:, 0], return_index=True)
        density = self.solve_density(self.separations(x)[1])[0]
        entropy = (GAMMA - 1) * A_BEGIN**2 * self.gas.energy[chosen] * density ** (1 - GAMMA)
        start = np.concatenate([x, A_BEGIN * self.gas.velocity[chosen, 0], entropy])
        end = solve_ivp(self.rates, np.log([A_BEGIN, A_END]), start, rtol=1e-5, atol=1e-3).y[:, -1]
        x, velocity, entropy = end.reshape(3, -1)
        density = self.solve_density(self.separations(x)[1])[0]
        return np.mean(velocity**2) / 2, np.mean(entropy * density ** (GAMMA - 1)) / (GAMMA - 1)
