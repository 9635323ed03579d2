"""The scores of the case `plummer`."""

import numpy as np

from scores.diagnostics import energies, isolated_potential_energy, momentum_drift
from scores.snapshot import Run, Snapshot
from starling_tools.cases.plummer import END, SOFTENING
from starling_tools.common.arrays import Floats, Scores

MASS_PERCENTAGES = (10, 50, 90)


def _offsets(snapshot: Snapshot) -> Floats:
    position = snapshot.matter("Coordinates")
    return position - np.median(position, axis=0)


def score(run: Run) -> Scores:
    """Drift from equilibrium. `median_displacement` shows that the particles really orbited."""
    final = run.at_time(END)
    before, after = (energies(s, isolated_potential_energy(s, SOFTENING)) for s in (run.first, final))
    start, end = _offsets(run.first), _offsets(final)
    radii = [np.percentile(np.linalg.norm(offset, axis=1), MASS_PERCENTAGES) for offset in (start, end)]
    return {
        f"r{share}_drift": float(new / old - 1.0) for share, old, new in zip(MASS_PERCENTAGES, *radii, strict=True)
    } | {
        "virial_ratio": -2.0 * after.kinetic / after.potential,
        "median_displacement": float(np.median(np.linalg.norm(end - start, axis=1))),
        "energy_drift": (after.total - before.total) / abs(before.total),
        "momentum_drift": momentum_drift(run.first, final),
    }
