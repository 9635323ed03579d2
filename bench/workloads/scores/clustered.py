"""The scores of the case `clustered`."""

import numpy as np

from scores.diagnostics import energies, momentum_drift, stored_potential_energy
from scores.snapshot import Run
from starling_tools.cases.clustered import (
    END,
)
from starling_tools.common import lattice
from starling_tools.common.arrays import Scores


def score(run: Run) -> Scores:
    """Dynamic range, and how well the dense gas survives. Energy drift is over kinetic plus thermal."""
    first, final = run.first, run.at_time(END)
    before, after = (energies(s, stored_potential_energy(s)) for s in (first, final))
    old, new, h = first.gas("Densities"), final.gas("Densities"), final.gas("SmoothingLengths")
    moved = lattice.nearest_image(final.matter("Coordinates") - first.matter("Coordinates"), first.box)
    return {
        "density_decades": float(np.log10(new.max() / new.min())),
        "h_ratio": float(h.max() / h.min()),
        **{
            f"density_p{p}_change_dex": float(np.log10(np.percentile(new, p) / np.percentile(old, p)))
            for p in (50, 90, 99)
        },
        "kinetic_change": after.kinetic / before.kinetic - 1.0,
        "thermal_change": after.thermal / before.thermal - 1.0,
        "median_displacement": float(np.median(np.linalg.norm(moved, axis=1))),
        "energy_drift": (after.total - before.total) / (before.kinetic + before.thermal),
        "momentum_drift": momentum_drift(first, final),
    }
