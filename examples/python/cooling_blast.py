#!/usr/bin/env python3
"""A blast wave in gas that cools: arrays in, a law in NumPy, a sweep and a plot.

Run it with `python`, or cell by cell in an editor or a notebook. On several ranks:

    mpirun -np 2 python cooling_blast.py --mpi
"""

# %% The particles: a lattice of cold gas, with a hot spot in the middle.
import sys
from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

import starling

comm = None
if "--mpi" in sys.argv:
    from mpi4py import MPI

    comm = MPI.COMM_WORLD

SIDE, COLD, END = 24, 0.01, 0.05
positions = (np.indices((SIDE,) * 3).reshape(3, -1).T + 0.5) / SIDE
is_hot = np.linalg.norm(positions - 0.5, axis=1) < 2 / SIDE
gas = {
    "Coordinates": positions,
    "Velocities": 0.0,
    "Masses": 1 / SIDE**3,
    "InternalEnergies": COLD + is_hot * SIDE**3 / is_hot.sum(),
}

# %% The parameters: the sections and keys of a parameter file.
parameters: dict[str, dict[str, float]] = {
    "InternalUnitSystem": {f"Unit{name}_in_cgs": 1 for name in ("Mass", "Length", "Velocity", "Current", "Temp")},
    "InitialConditions": {"periodic": True, "box_size": 1.0},
    "TimeIntegration": {"time_end": END, "dt_min": 1e-9, "dt_max": 0.002},
    "SPH": {"resolution_eta": 1.2348, "CFL_condition": 0.1},
}


# %% One run, with cooling like that of bremsstrahlung.
def blast(strength: float) -> starling.Simulation:
    def cooling(active: Mapping[str, NDArray[np.float64]], time: float) -> NDArray[np.float64]:
        excess = np.maximum(active["InternalEnergies"] - COLD, 0)
        return -strength * active["Densities"] * excess / np.sqrt(excess + 1)

    run = starling.Simulation(parameters, flags="--hydro", particles={"gas": gas}, comm=comm)
    run.add_heating(cooling)
    return run


# %% The sweep.
figure = Figure(figsize=(11, 4.5), layout="constrained")
history, profile = figure.subplots(1, 2)
times = np.linspace(0, END, 21)
for strength in (0, 100, 400):
    run, energies = blast(strength), []
    for time in times:
        run.advance_to(time)
        per_mass = run.read("gas", "InternalEnergies") + 0.5 * (run.read("gas", "Velocities") ** 2).sum(axis=1)
        energies.append(per_mass @ run.read("gas", "Masses"))
    radius = np.linalg.norm(run.read("gas", "Coordinates") - 0.5, axis=1)
    history.plot(times, energies, label=f"Cooling of strength {strength}")
    profile.plot(radius, run.read("gas", "Densities"), ".", markersize=3)
    if comm is None or comm.rank == 0:
        print(f"Strength {strength}: the energy goes from {energies[0]:.6f} to {energies[-1]:.6f}")

# %% The plot.
history.set(xlabel="Time", ylabel="Total energy")
history.legend()
profile.set(xlabel="Radius", ylabel=f"Density at t = {END}", xlim=(0, 0.5))
if comm is None or comm.rank == 0:
    figure.savefig("cooling_blast.png")
