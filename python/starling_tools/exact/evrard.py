"""Evrard collapse (G = M = R = 1) integrated on a fine one-dimensional Lagrangian mesh.

No closed form exists. This staggered scheme with quadratic shock viscosity is
unsoftened and shares nothing with SPH.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from starling_tools.common.arrays import GAMMA, Floats
from starling_tools.exact.flow import Energies, Flow

INITIAL_ENERGY = 0.05


@dataclass(frozen=True)
class Sphere:
    """The state of every shell at one time."""

    radius: Floats
    flow: Flow
    energies: Energies


def _volumes(edges: Floats) -> Floats:
    return 4.0 / 3.0 * np.pi * np.diff(edges * edges * edges)


def evolve(times: Sequence[float], shells: int = 1000) -> Iterator[Sphere]:
    """Yield the sphere at each of the increasing `times`."""
    edges = np.linspace(0.0, 1.0, shells + 1)
    enclosed, shell_mass = edges[1:] ** 2, np.diff(edges**2)
    edge_mass = 0.5 * (shell_mass + np.append(shell_mass[1:], 0.0))
    velocity, energy = np.zeros(shells + 1), np.full(shells, INITIAL_ENERGY)
    volume, viscous, now = _volumes(edges), np.zeros(shells), 0.0

    def acceleration() -> Floats:
        stress = (GAMMA - 1) * energy * shell_mass / volume + viscous
        area = 4 * np.pi * edges[1:] ** 2
        return -area * np.diff(stress, append=0.0) / edge_mass - enclosed / edges[1:] ** 2

    for target in times:
        while now < target:
            sound = np.sqrt(GAMMA * (GAMMA - 1) * energy)
            crossing = np.min(np.diff(edges) / (sound + 4 * np.abs(np.diff(velocity))))
            dt = min(0.3 * crossing, 2e-4, target - now)
            velocity[1:] += 0.5 * dt * acceleration()
            edges += dt * velocity
            old_volume, volume = volume, _volumes(edges)
            change = volume - old_volume
            squeeze = np.maximum(-np.diff(velocity), 0.0) * (change < 0)
            old_viscous, viscous = viscous, shell_mass / volume * squeeze * (2.0 * squeeze + 0.1 * sound)
            heating = -0.5 * (old_viscous + viscous) * change / shell_mass
            work = 0.5 * (GAMMA - 1) * change
            energy = (energy * (1 - work / old_volume) + heating) / (1 + work / volume)
            velocity[1:] += 0.5 * dt * acceleration()
            now += dt
        density = shell_mass / volume
        yield Sphere(
            0.5 * (edges[1:] + edges[:-1]),
            Flow(density, 0.5 * (velocity[1:] + velocity[:-1]), (GAMMA - 1) * density * energy),
            Energies(
                kinetic=float(0.5 * edge_mass @ velocity[1:] ** 2),
                thermal=float(shell_mass @ energy),
                potential=float(-edge_mass @ (enclosed / edges[1:])),
            ),
        )
