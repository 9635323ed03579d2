"""The scores of the case `sod`."""

from scores.diagnostics import hydro_conservation, l1
from scores.snapshot import Run
from starling_tools.cases import sod
from starling_tools.common.arrays import Scores


def score(run: Run) -> Scores:
    final = run.at_time(sod.END)
    exact = sod.exact(final.gas("Coordinates")[:, 0], sod.END)
    velocity = final.gas("Velocities")
    return {
        "l1_density": l1(final.gas("Densities"), exact.density),
        "l1_velocity": l1(velocity[:, 0], exact.velocity),
        "l1_pressure": l1(final.pressure(), exact.pressure),
        "l1_transverse_velocity": l1(velocity[:, 1:], 0.0),
    } | hydro_conservation(run.first, final)
