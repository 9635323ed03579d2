"""The scores of the case `gresho`."""

import numpy as np

from scores.diagnostics import hydro_conservation, l1
from scores.snapshot import Run, Snapshot
from starling_tools.cases.gresho import END, balancing_pressure, orbital_speed, polar
from starling_tools.common.arrays import Floats, Scores


def _rotation(snapshot: Snapshot) -> tuple[Floats, Floats]:
    radius, around = polar(snapshot.gas("Coordinates"))
    return radius, np.sum(around * snapshot.gas("Velocities"), axis=1)


def score(run: Run) -> Scores:
    """Errors within r < 0.5. `turn_angle` (exactly 2.5) shows that the core really rotated."""
    final = run.at_time(END)
    radius, speed = _rotation(final)
    inside = radius < 0.5
    start, end = ((s.gas("Coordinates")[:, :2] - 0.5) @ [1.0, 1.0j] for s in (run.first, final))
    core = np.abs(start) < 0.1
    return {
        "l1_velocity": l1(speed[inside], orbital_speed(radius[inside])),
        "l1_pressure": l1(final.pressure()[inside], balancing_pressure(radius[inside])),
        "peak_velocity": float(np.mean(speed[np.abs(radius - 0.2) < 0.01])),
        "turn_angle": float(np.angle(np.sum(end[core] * np.conj(start[core])))),
    } | hydro_conservation(run.first, final)
