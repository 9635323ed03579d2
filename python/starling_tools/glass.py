"""A glass: particles of even density in a periodic unit box, without the planes of a lattice."""

import argparse
import re
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from starling_tools.arguments import whole
from starling_tools.common import lattice
from starling_tools.common.arrays import Floats
from starling_tools.common.kernels import ETA
from starling_tools.errors import UserError

_NAME = re.compile(r"(?P<kind>glassCube|glassPlane|gravity_glassCube)_(?P<size>\d{1,4})(\.hdf5)?")
_FEWEST, _MOST_PARTICLES = 8, 2**24
_LARGEST_TILE = {2: 256, 3: 32}
_CROSSINGS = 150  # Of the particles' separation, by sound.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    meaning = "as SWIFT's examples name it: glassCube_N, glassPlane_N or gravity_glassCube_N, for N along a side"
    add("file", type=Path, nargs="?", default=Path("glassCube_32.hdf5"), help=f"{meaning} (default: %(default)s)")
    add("--seed", type=whole(0, 2**64), default=1, help="of the random numbers (default: %(default)s)")
    add("--force", action="store_true", help="replace the file if it exists")


def relax(size: int, dimension: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Positions and smoothing lengths. A shaken lattice of gas comes to rest under its pressure and a drag."""
    import starling  # The other commands do without the compiled package.

    sites = lattice.cubic((size, size, size if dimension == 3 else 1), 1 / size)
    sites[:, :dimension] += rng.normal(0, 0.5 / size, (len(sites), dimension))
    end = _CROSSINGS / size
    keys: dict[str, dict[str, Any]] = {
        "InternalUnitSystem": {f"Unit{name}_in_cgs": 1 for name in ("Mass", "Length", "Velocity", "Current", "Temp")},
        "InitialConditions": {"periodic": 1, "box_size": 1, "dimension": dimension},
        "TimeIntegration": {"time_end": end, "dt_min": 0, "dt_max": 0.2 / size},
        "SPH": {
            "resolution_eta": ETA,
            "CFL_condition": 0.2,
            "scheme": "minimal",
            "equation_of_state": "isothermal-gas",
        },
        "EoS": {"isothermal_internal_energy": 1.5},
    }
    gas: dict[str, Any] = {
        "Coordinates": sites % 1,
        "Velocities": 0.0,
        "Masses": 1 / len(sites),
        "InternalEnergies": 1.5,
    }
    run = starling.Simulation(keys, flags="--hydro", particles={"gas": gas})
    run.add_acceleration(lambda active, _: -0.3 * size * active["Velocities"])
    run.advance_to(end)
    return run.read("gas", "Coordinates"), run.read("gas", "SmoothingLengths")


def make(size: int, dimension: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """A large glass is tiled from a smaller one, if its size allows."""
    copies = 1
    while size // copies > _LARGEST_TILE[dimension] and size % (2 * copies) == 0:
        copies *= 2
    position, h = relax(size // copies, dimension, rng)
    corners = lattice.cubic((copies, copies, copies if dimension == 3 else 1), 1.0, 0.0)
    return (corners[:, None] + position).reshape(-1, 3) / copies, np.tile(h, len(corners)) / copies


def run(options: argparse.Namespace) -> None:
    if not (name := _NAME.fullmatch(options.file.name)):
        raise UserError(f"{options.file} must be named glassCube_N, glassPlane_N or gravity_glassCube_N, for a size N.")
    path, size, dimension = options.file.with_suffix(".hdf5"), int(name["size"]), 2 + ("Cube" in name["kind"])
    if size < _FEWEST or size**dimension > _MOST_PARTICLES:
        raise UserError(f"A glass has from {_FEWEST} particles along a side to {_MOST_PARTICLES:,} in all.")
    if path.exists() and not options.force:
        raise UserError(f"{path} exists. Pass --force to replace it.")
    path.parent.stat()
    position, h = make(size, dimension, np.random.default_rng(options.seed))
    kind, counts = int(name["kind"].startswith("gravity")), np.zeros(6, np.int64)
    counts[kind] = len(h)
    with h5py.File(path, "w") as file:
        file.create_group("Header").attrs.update(BoxSize=np.ones(3), Dimension=dimension, NumPart_Total=counts)
        group = file.create_group(f"PartType{kind}")
        group["Coordinates"], group["SmoothingLength"] = position, h.astype(np.float32)
        group["ParticleIDs"] = np.arange(1, len(h) + 1, dtype=np.uint64)
    print(path)
