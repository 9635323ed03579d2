"""The scores of the case `sedov`."""

import numpy as np

from scores.diagnostics import hydro_conservation, l1
from scores.snapshot import Run
from starling_tools.cases.sedov import END
from starling_tools.common.arrays import Scores
from starling_tools.common.lattice import radial_motion
from starling_tools.exact import sedov


def score(run: Run) -> Scores:
    """Errors within 1.2 shock radii; the front is located by the densest 1% of particles."""
    final = run.at_time(END)
    radius, velocity = radial_motion(final.gas("Coordinates") - 0.5, final.gas("Velocities"))
    density, front = final.gas("Densities"), sedov.shock_radius(END)
    inside = radius < 1.2 * front
    exact = sedov.solve(radius[inside], END)
    densest = density >= np.quantile(density, 0.99)
    return {
        "l1_density": l1(density[inside], exact.density),
        "l1_velocity": l1(velocity[inside], exact.velocity),
        "l1_pressure": l1(final.pressure()[inside], exact.pressure),
        "shock_radius_error": float(np.mean(radius[densest]) / front - 1.0),
        "peak_density": float(np.mean(density[densest])),
    } | hydro_conservation(run.first, final)
