"""The scores of the case `sod`."""

import numpy as np

from scores.diagnostics import hydro_conservation, l1
from scores.snapshot import Run
from starling_tools.cases.sod import DENSE, END, THIN
from starling_tools.common.arrays import Scores
from starling_tools.exact import riemann


def score(run: Run) -> Scores:
    """Both interfaces count: the one at x = 0 is mirrored onto the one at x = 1."""
    final = run.at_time(END)
    offset = (final.gas("Coordinates")[:, 0] - 0.5) % 2.0 - 0.5
    mirrored = offset > 0.5
    exact = riemann.solve(np.where(mirrored, 1.0 - offset, offset) / END, DENSE, THIN)
    velocity = final.gas("Velocities")
    return {
        "l1_density": l1(final.gas("Densities"), exact.density),
        "l1_velocity": l1(np.where(mirrored, -1.0, 1.0) * velocity[:, 0], exact.velocity),
        "l1_pressure": l1(final.pressure(), exact.pressure),
        "l1_transverse_velocity": l1(velocity[:, 1:], 0.0),
    } | hydro_conservation(run.first, final)
