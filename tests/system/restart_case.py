"""Short runs to interrupt, ways to interrupt them, and everything that they write."""

import shlex
from pathlib import Path

import numpy as np

from harness import Outcome, Program, case_flags
from small_case import all_datasets, settings
from starling_tools.common import parameters
from starling_tools.common.setup import Particles, Setup

CHECKPOINT, PREVIOUS = "restart/swift.hdf5", "restart/swift.hdf5.prev"
EVERY_STEP = settings("Restarts", enable=1, delta_hours=0)
ON_EXIT = settings("Restarts", onexit=1)


def _lattice(side: int, rng: np.random.Generator) -> np.ndarray:
    return (np.indices((side,) * 3).reshape(3, -1).T + rng.uniform(0.2, 0.8, (side**3, 3))) / side


def blast(directory: Path, side: int = 10) -> Path:
    """Gas and dark matter in an open box and a given field. One hot particle takes short steps and wakes others,
    so most steps leave most cells, and their multipoles, as they were."""
    rng = np.random.default_rng(1)
    count = side**3
    energy = np.full(count, 0.01)
    energy[side**2 + side + 1] = 30
    gas = Particles(_lattice(side, rng), rng.normal(0, 0.2, (count, 3)), 0.5 / count, energy)
    dark = Particles(_lattice(side, rng), rng.normal(0, 2, (count, 3)), 0.5 / count)
    keys = parameters.timeline(0.04, 4, 0.02) | parameters.sph() | parameters.gravity(0.05)
    keys |= parameters.unit_newton_constant()
    keys["IsothermalPotential"] = {"vrot": 0.5, "epsilon": 0.2, "position": "[0, 0, 0]", "useabspos": 0}
    Setup((1, 1, 1), False, "--hydro --self-gravity --external-gravity --limiter", keys, gas, dark).write(directory)
    return directory


def universe(directory: Path, side: int = 10) -> Path:
    """An expanding periodic box of both species, with groups and power spectra. The critical density is 1."""
    rng = np.random.default_rng(2)
    count = side**3
    energy = np.full(count, 0.01)
    energy[count // 2] = 40
    gas = Particles(_lattice(side, rng), rng.normal(0, 0.05, (count, 3)), 0.25 / count, energy)
    dark = Particles(_lattice(side, rng), rng.normal(0, 0.6, (count, 3)), 0.75 / count)
    outputs = {"scale_factor_first": 0.25, "delta_time": 1.03}
    keys = parameters.sph() | parameters.gravity(0.01, mesh=12) | parameters.unit_newton_constant()
    keys |= {
        "Cosmology": {
            "h": float(np.sqrt(8 * np.pi / 3) / 3.2407792894458e-18),
            "Omega_cdm": 0.75,
            "Omega_b": 0.25,
            "Omega_lambda": 0,
            "a_begin": 0.25,
            "a_end": 0.28,
        },
        "TimeIntegration": {"dt_min": 1e-9, "dt_max": 0.06},
        "Snapshots": {"basename": "snap", "invoke_fof": 1, "invoke_ps": 1, **outputs},
        "Statistics": dict(outputs),
        "FOF": {
            "basename": "groups/fof",
            "min_group_size": 2,
            "linking_length_ratio": 0.7,
            "linking_types": "[0, 1, 0, 0, 0, 0, 0]",
            "attaching_types": "[1, 0, 0, 0, 0, 0, 0]",
        },
        "PowerSpectrum": {"grid_side_length": 8, "num_folds": 1, "requested_spectra": "matter-matter"},
    }
    flags = "--cosmology --hydro --self-gravity --limiter --fof --power"
    Setup((1, 1, 1), True, flags, keys, gas, dark).write(directory)
    return directory


def attempt(starling: Program, case: Path, *arguments: str, **how) -> Outcome:
    return starling(case, *case_flags(case), *arguments, "params.yml", **how)


def the_error(outcome: Outcome, status: int) -> str:
    """The one message of a run that must have failed with this status."""
    assert outcome.status == status, outcome.output
    assert outcome.stderr.count("starling: error:") == 1, outcome.output
    return outcome.stderr[outcome.stderr.index("starling: error:") :]


def steps(case: Path) -> np.ndarray:
    return np.loadtxt(case / "timesteps.txt", ndmin=2)


def results(case: Path) -> dict[str, object]:
    """All outputs that are not set aside, less the wall clock and the flags for repartitions and checkpoints."""
    found: dict[str, object] = {}
    for path in case.rglob("*_[0-9][0-9][0-9][0-9].hdf5"):
        if path.relative_to(case).parts[0].startswith("earlier_run_") or path.parent.name == path.stem:
            continue
        found |= {f"{path.relative_to(case)}/{name}": data for name, data in all_datasets(path).items()}
    for path in [case / "statistics.txt", *case.glob("power_spectra/**/*.txt")]:
        found[str(path.relative_to(case))] = path.read_text()
    found["timesteps.txt"] = [(*row[:12], int(row[13]) & ~(4 | 32)) for row in steps(case)]
    return found


def assert_same_results(case: Path, expected: dict[str, object]) -> None:
    found = results(case)
    assert sorted(name for name in found | expected if found.get(name) != expected.get(name)) == []
    assert list(case.rglob("*.partial")) == []


def wrapped(starling: Program, case: Path, first: str = "") -> Program:
    """The program, of which rank R leaves its process ID in pid.R and runs the shell command `first`."""
    path = case / "wrapper.sh"
    path.write_text(
        f"#!/bin/sh\necho $$ >pid.${{OMPI_COMM_WORLD_RANK:-${{PMI_RANK:-0}}}}\n{first}\n"
        f'exec {shlex.quote(str(starling.path))} "$@"\n'
    )
    path.chmod(0o755)
    return Program(path)


def after_snapshot(case: Path, number: int, command: str) -> list[str]:
    """The flags with which rank 0 runs a shell command after that snapshot, and waits for it."""
    (case / "hook.sh").write_text(f'if [ "$2" = {number:04} ]; then\n{command}\nfi\n')
    return settings("Snapshots", run_on_dump=1, dump_command="sh hook.sh")
