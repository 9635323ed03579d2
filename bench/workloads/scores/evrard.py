"""The scores of the case `evrard`."""

import numpy as np

from scores.diagnostics import energies, isolated_potential_energy, l1, momentum_drift
from scores.snapshot import Run
from starling_tools.cases.evrard import BOX, SOFTENING, TIMES
from starling_tools.common.arrays import Scores
from starling_tools.common.lattice import radial_motion
from starling_tools.exact import evrard

PROFILE_TIME = 0.8


def score(run: Run) -> Scores:
    """Energies at fixed times and profiles at t = 0.8, against the one-dimensional solution."""
    initial = energies(run.first, isolated_potential_energy(run.first, SOFTENING))
    spheres = dict(zip(TIMES, evrard.evolve(TIMES), strict=True))
    scores: Scores = {}
    drifts, errors = [], []
    for time, sphere in spheres.items():
        snapshot = run.at_time(time)
        found = energies(snapshot, isolated_potential_energy(snapshot, SOFTENING))
        drifts.append((found.total - initial.total) / abs(initial.total))
        for name in ("kinetic", "thermal", "potential"):
            scores[f"{name}_t{time}"] = getattr(found, name)
            errors.append(abs(getattr(found, name) - getattr(sphere.energies, name)))

    snapshot, sphere = run.at_time(PROFILE_TIME), spheres[PROFILE_TIME]
    radius, velocity = radial_motion(snapshot.gas("Coordinates") - 0.5 * BOX, snapshot.gas("Velocities"))
    exact_log_density = np.interp(radius, sphere.radius, np.log10(sphere.flow.density))
    return {
        "l1_log10_density": l1(np.log10(snapshot.gas("Densities")), exact_log_density),
        "l1_velocity": l1(velocity, np.interp(radius, sphere.radius, sphere.flow.velocity)),
        "l1_energies": float(np.mean(errors)),
        "energy_drift": max(drifts, key=abs),
        "momentum_drift": momentum_drift(run.first, run.last),
    } | scores
