"""A small simulation from arrays, and a way to run a script on several ranks."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np

from harness import LAUNCHER
from starling import Simulation

PARAMETERS = {
    "InternalUnitSystem": {f"Unit{name}_in_cgs": 1 for name in ("Mass", "Length", "Velocity", "Current", "Temp")},
    "InitialConditions": {"periodic": True, "box_size": 1},
    "TimeIntegration": {"time_end": 1, "dt_min": 1e-9, "dt_max": 0.1},
    "SPH": {"resolution_eta": 1.2348, "CFL_condition": 0.1},
}


def still_gas(side=8, energy=0.01, jitter=0.0, keys=None, fields=None, flags="--hydro", **options) -> Simulation:
    """A lattice of unit density in a periodic unit box."""
    places = np.indices((side,) * 3).reshape(3, -1).T + 0.5 + np.random.default_rng(1).normal(0, jitter, (side**3, 3))
    gas = {"Coordinates": places / side, "Velocities": 0, "Masses": side**-3.0, "InternalEnergies": energy}
    return Simulation(PARAMETERS | (keys or {}), flags=flags, particles={"gas": gas | (fields or {})}, **options)


def on_ranks(directory: Path, ranks: int, script: str) -> list[str]:
    """Each rank's `result`, or its exception."""
    head = "import hashlib, numpy as np\nfrom mpi4py.MPI import COMM_WORLD as comm\nfrom python_case import still_gas\n"
    body = f"rank = comm.rank\ntry:\n{textwrap.indent(script, '    ')}\n"
    tail = "except Exception as error:\n    result = f'{type(error).__name__}: {error}'\n"
    tail += "open(f'result{rank}', 'w').write(result)"
    command = [LAUNCHER, "-np", str(ranks), sys.executable, "-c", head + body + tail]
    subprocess.run(command, cwd=directory, env=os.environ | {"PYTHONPATH": ":".join(sys.path)}, check=True, timeout=120)
    return [(directory / f"result{rank}").read_text() for rank in range(ranks)]
