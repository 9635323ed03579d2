"""The scores of the case `zeldovich`."""

import numpy as np

from scores.diagnostics import energies, l1, momentum_drift
from scores.snapshot import Run
from starling_tools.cases.zeldovich import (
    A_BEGIN,
    A_END,
    A_SCORED,
    BOX,
    INITIAL_ENERGY,
    MEAN_DENSITY,
    WAVE,
)
from starling_tools.common.arrays import GAMMA, Scores


def score(run: Run) -> Scores:
    """Each particle against its exact orbit before the collapse; the infalling ones after it."""
    q = WAVE.label(run.first.gas("Coordinates")[:, 0] - 0.5 * BOX, A_BEGIN)
    early, final = run.at_scale_factor(A_SCORED), run.at_scale_factor(A_END)
    position, velocity = WAVE.position(q, A_SCORED), WAVE.velocity(q, A_SCORED)
    compression = WAVE.compression(q, A_SCORED)
    adiabat = INITIAL_ENERGY * (compression * (A_BEGIN / A_SCORED) ** 3) ** (GAMMA - 1)
    infalling = np.abs(q) > 0.4 * BOX
    infall = WAVE.velocity(q[infalling], A_END)
    totals = energies(final)
    return {
        "l1_position": l1(early.gas("Coordinates")[:, 0] - 0.5 * BOX, position) / l1(position, q),
        "l1_velocity": l1(early.gas("Velocities")[:, 0], velocity) / l1(velocity, 0.0),
        "l1_density": l1(early.gas("Densities") / (MEAN_DENSITY * compression), 1.0),
        "l1_void_log10_energy": l1(np.log10(early.physical_energy() / adiabat)[infalling], 0.0),
        "l1_final_infall_velocity": l1(final.gas("Velocities")[infalling, 0], infall) / l1(infall, 0.0),
        "final_thermal_over_kinetic": totals.thermal / totals.kinetic,
        "momentum_drift": momentum_drift(run.first, final),
    }
