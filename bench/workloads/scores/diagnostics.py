"""Conserved quantities and error norms computed from snapshots."""

import numpy as np
from scipy.spatial.distance import cdist

from scores.snapshot import GAS, Snapshot
from starling_tools.common.arrays import Floats, Scores
from starling_tools.common.kernels import softened_inverse_distance
from starling_tools.exact.flow import Energies

DIRECT_SUM_LIMIT = 100_000


def l1(values: Floats, expected: Floats | float) -> float:
    """Mean absolute error per particle."""
    return float(np.mean(np.abs(values - expected)))


def energies(snapshot: Snapshot, potential: float = 0.0) -> Energies:
    """Kinetic and thermal energy of a snapshot, joined to a known potential energy."""
    kinetic = 0.5 * snapshot.matter("Masses") @ np.sum(snapshot.matter("Velocities") ** 2, axis=1)
    thermal = snapshot.gas("Masses") @ snapshot.physical_energy() if GAS in snapshot.species else 0.0
    return Energies(float(kinetic), float(thermal), potential)


def stored_potential_energy(snapshot: Snapshot) -> float:
    """Potential energy according to the code under test."""
    return float(0.5 * snapshot.matter("Masses") @ snapshot.matter("Potentials"))


def isolated_potential_energy(snapshot: Snapshot, softening: float) -> float:
    """Direct pair sum with G = 1; above DIRECT_SUM_LIMIT particles, the stored potentials."""
    mass, position = snapshot.matter("Masses"), snapshot.matter("Coordinates")
    if len(mass) > DIRECT_SUM_LIMIT:
        return stored_potential_energy(snapshot)
    total, rows = 0.0, 16
    for start in range(0, len(mass), rows):
        block = slice(start, start + rows)
        pairs = softened_inverse_distance(cdist(position[block], position[start:]), softening)
        pairs[:, :rows] = np.triu(pairs[:, :rows], k=1)
        total -= float(mass[block] @ pairs @ mass[start:])
    return total


def momentum_drift(first: Snapshot, last: Snapshot) -> float:
    """Change of total (a times peculiar) momentum over the final sum of its magnitudes."""
    before, after = (s.scale_factor * s.matter("Masses")[:, None] * s.matter("Velocities") for s in (first, last))
    scale = max(np.linalg.norm(after, axis=1).sum(), np.finfo(float).tiny)
    return float(np.linalg.norm(after.sum(axis=0) - before.sum(axis=0)) / scale)


def hydro_conservation(first: Snapshot, last: Snapshot) -> Scores:
    """Energy and momentum drift of a run without gravity."""
    return {
        "energy_drift": energies(last).total / energies(first).total - 1.0,
        "momentum_drift": momentum_drift(first, last),
    }
