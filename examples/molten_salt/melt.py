#!/usr/bin/env python3
"""A hot crystal of sodium chloride melts in a periodic box, and keeps its energy.

Ions repel as r^-9 and attract or repel by Coulomb's law. Units: angstrom, eV, atomic mass, and so 10.18 fs.
"""

import argparse
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import cKDTree

import starling

Reals = NDArray[np.float64]

COULOMB, BOLTZMANN = 14.399645, 8.617333e-5
SPACING, CONTACT, CUT = 3.1, 2.35, 6.0
TEMPERATURE, STEP = 3000.0, 0.1


def repulsion(positions: Reals, box: float) -> tuple[float, Reals]:
    """Energy and forces, both shifted so as to vanish at the cut."""
    i, j = cKDTree(positions, boxsize=box).query_pairs(CUT, output_type="ndarray").T
    offset = (positions[i] - positions[j] + box / 2) % box - box / 2
    r, strength = np.linalg.norm(offset, axis=1), COULOMB * CONTACT**8
    push = (strength * (r**-10 - CUT**-10) / r)[:, None] * offset
    forces = np.zeros_like(positions)
    np.add.at(forces, i, push)
    np.add.at(forces, j, -push)
    return strength * np.sum((r**-9 - CUT**-9) / 9 + (r - CUT) * CUT**-10), forces


def simulate(side: int, steps: int, threads: int) -> Iterator[tuple[float, float]]:
    """Yields the kinetic and the potential energy of an ion at each step of velocity Verlet."""
    sites = np.indices((side,) * 3).reshape(3, -1).T
    charges = 1.0 - 2 * (sites.sum(axis=1) % 2)
    masses = np.where(charges > 0, 22.99, 35.45)[:, None]
    rng, box = np.random.default_rng(1), side * SPACING
    positions = SPACING * (sites + rng.uniform(0.45, 0.55, sites.shape))
    velocities = rng.normal(size=sites.shape) * np.sqrt(BOLTZMANN * TEMPERATURE / masses)

    solver = starling.Coulomb(tolerance=1e-5, box=box, threads=threads)
    result = None
    for step in range(steps):
        result = solver.solve(positions, charges, out=result)
        energy, forces = repulsion(positions, box)
        kick = 0.5 * STEP * (forces + COULOMB * result.force) / masses
        if step > 0:
            velocities += kick
        yield 0.5 * np.sum(masses * velocities**2) / len(sites), (energy + COULOMB * result.energy) / len(sites)
        velocities += kick
        positions = (positions + STEP * velocities) % box


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=10, choices=range(4, 101, 2), metavar="EVEN", help="ions along it")
    parser.add_argument("--steps", type=int, default=2000)
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    print("  step  temperature (K)  potential (eV/ion)  total (eV/ion)")
    for step, (kinetic, potential) in enumerate(simulate(options.side, options.steps, options.threads)):
        if step % 100 == 0:
            print(f"{step:6} {kinetic / (1.5 * BOLTZMANN):16.0f} {potential:19.5f} {kinetic + potential:15.5f}")


if __name__ == "__main__":
    main()
