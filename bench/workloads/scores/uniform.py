"""The scores of the case `uniform`."""

import numpy as np

from scores.diagnostics import hydro_conservation
from scores.snapshot import Run
from starling_tools.cases.uniform import (
    WAVE_SPEED_AMPLITUDE,
    end_time,
)
from starling_tools.common.arrays import Scores


def score(run: Run) -> Scores:
    """The wave's amplitudes against linear acoustics, in units of the initial amplitude."""
    size = round((len(run.first.gas("Masses")) / 2) ** (1 / 3))
    final = run.at_time(end_time(size))
    x, density = 2 * np.pi * final.gas("Coordinates")[:, 0], final.gas("Densities")
    speed = 2 * np.mean(final.gas("Velocities")[:, 0] * np.sin(x)) / WAVE_SPEED_AMPLITUDE
    compression = -2 * np.mean(np.cos(x)) / WAVE_SPEED_AMPLITUDE
    return {
        "wave_velocity_error": float(speed - np.cos(2 * np.pi * final.time)),
        "wave_density_error": float(compression - np.sin(2 * np.pi * final.time)),
        "density_scatter": float(np.std(density)),
    } | hydro_conservation(run.first, final)
