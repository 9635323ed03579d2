"""The energies and time-steps of a run, from its logs."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from starling_tools.figures import new_figure
from starling_tools.logs import read_statistics, read_steps

_ENERGIES = {"Kinetic": 13, "Thermal": 14, "Potential": 15}


def draw(directory: Path) -> Figure:
    units, totals = read_statistics(directory)
    _, steps = read_steps(directory)
    expands = bool((steps[2] != 1).any())
    date = 2 if expands else 1
    factor, clock = units.clock()
    totals[1] *= factor
    steps[[1, 4]] *= factor
    figure = new_figure(11, 7.5)
    (energy, length), (drift, active) = figure.subplots(2, 2, sharex=True)

    parts = {name: totals[column] for name, column in _ENERGIES.items() if totals[column].any()}
    total = totals[list(_ENERGIES.values())].sum(axis=0)
    if expands:
        # The log's kinetic energy has a factor of 1 / a^2, and the total is not conserved.
        for name, values in parts.items():
            energy.loglog(totals[2], np.abs(values) * totals[2] ** (2 * (name == "Kinetic")), label=name)
        energy.set_ylabel(f"|Energy| [{units.of_energy()}]")
        drift.plot(steps[2], np.cumsum(steps[12]) / 1e3)
        drift.set_ylabel("Wall clock in steps [s]")
    else:
        for name, values in parts.items():
            energy.plot(totals[1], values, label=name)
        energy.plot(totals[1], total, "k--", label="Total")
        energy.set_ylabel(f"Energy [{units.of_energy()}]")
        largest = max((np.abs(values).max() for values in parts.values()), default=1.0)
        drift.plot(totals[1], 100 * (total - total[0]) / largest, "k")
        drift.set_ylabel("Change of the total [% of the largest part]")
    energy.legend()

    length.plot(steps[date, 1:], steps[4, 1:], drawstyle="steps-pre")
    length.set(yscale="log", ylabel=f"Time-step [{clock}]")
    active.plot(steps[date], np.maximum(steps[7], steps[8]), ".", markersize=3, rasterized=True)
    active.set(yscale="log", ylabel="Active particles in each step")
    for axes in (drift, active):
        axes.set_xlabel("Scale factor" if expands else f"Time [{clock}]")
    figure.suptitle(f"{int(steps[0, -1]):,} steps in {steps[12].sum() / 1e3:,.1f} s")
    return figure
