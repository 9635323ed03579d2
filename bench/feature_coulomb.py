"""The periodic Coulomb solver beside OpenMM's particle-mesh Ewald sum, on random charges as dense as water's."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import starling
from feature_trial import Row, Trial
from starling_tools.common.arrays import Floats

CHARGES_PER_CUBIC_NM = 100
COULOMB_CONSTANT = 138.935457644  # In OpenMM's units.
CUTOFFS = (0.7, 0.9, 1.2)  # In nm.


def _pme(trial: Trial, positions: Floats, charges: Floats, side: float, cutoff: float) -> tuple[float, Floats]:
    """The seconds and the forces, at OpenMM's default tolerance. Its list of neighbours is kept between calls."""
    import openmm

    system, force = openmm.System(), openmm.NonbondedForce()
    system.setDefaultPeriodicBoxVectors(*(side * np.eye(3)))
    force.setNonbondedMethod(force.PME)
    force.setCutoffDistance(cutoff)
    for charge in charges:
        system.addParticle(1)
        force.addParticle(charge, 0.1, 0)
    system.addForce(force)
    platform = openmm.Platform.getPlatformByName("CPU")
    context = openmm.Context(system, openmm.VerletIntegrator(1e-3), platform, {"Threads": "1"})
    context.setPositions(positions)
    solve = partial(context.getState, getForces=True)
    forces = np.asarray(solve().getForces(asNumpy=True)) / COULOMB_CONSTANT
    return trial.call(solve), forces


def periodic(trial: Trial) -> Iterator[Row]:
    """OpenMM has its fastest cutoff, and Starling its loosest tolerance that is as accurate."""
    rng, size = np.random.default_rng(1), 2 * round(trial.particles ** (1 / 3) / 2)
    side = size / np.cbrt(CHARGES_PER_CUBIC_NM)
    positions = (np.indices((size,) * 3).reshape(3, -1).T + rng.uniform(0.2, 0.8, (size**3, 3))) * side / size
    charges = rng.permutation(np.resize([1.0, -1.0], size**3))
    exact = starling.coulomb(positions, charges, box=side, tolerance=1e-7).force

    def error(forces: Floats) -> float:
        return float(np.linalg.norm(forces - exact) / np.linalg.norm(exact))

    theirs, forces = min((_pme(trial, positions, charges, side, cutoff) for cutoff in CUTOFFS), key=lambda run: run[0])
    for tolerance in np.geomspace(1e-2, 1e-6, 9):
        solve = partial(starling.Coulomb(tolerance=tolerance, box=side).solve, positions, charges)
        if error(solve().force) <= error(forces):
            break
    yield Row(f"`Coulomb`, periodic, error {error(forces):.0e}", trial.call(solve), "OpenMM's PME", theirs)
