"""A few hundred particles whose files a test can alter one detail at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import h5py
import numpy as np

from harness import case_flags, load_snapshot

PARAMETERS = """\
InternalUnitSystem:
  UnitMass_in_cgs: 4
  UnitLength_in_cgs: 2
  UnitVelocity_in_cgs: 8
  UnitCurrent_in_cgs: 1
  UnitTemp_in_cgs: 1
PhysicalConstants:
  G: 1
InitialConditions:
  file_name: ics.hdf5
  periodic: {periodic}
TimeIntegration:
  time_begin: 0
  time_end: 0.003
  dt_min: 1e-9
  dt_max: 0.003
Snapshots:
  basename: snap
  delta_time: 0.003
Statistics:
  delta_time: 0.003
Restarts:
  enable: 0
SPH:
  resolution_eta: 1.2348
  CFL_condition: 0.1
Gravity:
  eta: 0.025
  MAC: adaptive
  epsilon_fmm: 0.001
  theta_cr: 0.7
  max_physical_baryon_softening: 0.05
  max_physical_DM_softening: 0.05
"""

MASS = 2.0**-9


def small_case(directory: Path, side: int = 8, dark: int = 0, periodic: bool = False) -> Path:
    """Write side^3 gas particles in a unit box, with IDs from 1, and `dark` more under self-gravity.

    Every number has few bits, so it survives single precision and a change of units by powers of two.
    """
    rng = np.random.default_rng(1)
    lattice = (np.indices((side,) * 3).reshape(3, -1).T + rng.uniform(0.3, 0.7, (side**3, 3))) / side
    directory.mkdir(exist_ok=True)
    with h5py.File(directory / "ics.hdf5", "w") as file:
        header = file.create_group("Header").attrs
        header["BoxSize"] = np.ones(3)
        header["NumPart_Total"] = np.array([side**3, dark, 0, 0, 0, 0], np.uint32)
        header["NumPart_Total_HighWord"] = np.zeros(6, np.uint32)
        header["Flag_Entropy_ICs"] = np.zeros(6, np.uint32)
        for number, positions in enumerate([lattice, rng.uniform(0.1, 0.9, (dark, 3))]):
            if count := len(positions):
                group = file.create_group(f"PartType{number}")
                group["Coordinates"] = np.round(positions * 2**16) / 2**16
                group["Velocities"] = (rng.integers(-8, 9, (count, 3)) / 64).astype(np.float32)
                group["Masses"] = np.full(count, MASS, np.float32)
                group["ParticleIDs"] = 1 + number * side**3 + np.arange(count, dtype=np.uint64)
        file["PartType0/InternalEnergy"] = (1 + rng.integers(0, 8, side**3) / 8).astype(np.float32)
        file["PartType0/SmoothingLength"] = np.full(side**3, 1.2 / side, np.float32)
    (directory / "params.yml").write_text(PARAMETERS.format(periodic=int(periodic)))
    (directory / "flags").write_text("--hydro --self-gravity" if dark else "--hydro")
    return directory


@contextmanager
def initial_conditions(directory: Path) -> Iterator[h5py.File]:
    with h5py.File(directory / "ics.hdf5", "r+") as file:
        yield file


def rewrite(file: h5py.File, name: str, change=lambda values: values, **storage) -> None:
    """Store a dataset again, with its values changed."""
    values = change(file[name][:])
    del file[name]
    file.create_dataset(name, data=values, **storage)


def assert_same_particles(got: Path, expected: Path) -> None:
    first, second = load_snapshot(got), load_snapshot(expected)
    assert first.keys() == second.keys()
    for name, values in first.items():
        assert values.tobytes() == second[name].tobytes(), name


def assert_refused(starling, case: Path, words: str, *arguments: str, ranks: int = 1) -> None:
    outcome = starling(case, *case_flags(case), *arguments, "params.yml", ranks=ranks, timeout=60)
    messages = [line for line in outcome.stderr.splitlines() if line.startswith("starling: error:")]
    assert outcome.status == 2, outcome.output
    assert len(messages) == 1, outcome.output
    assert words in messages[0]
    assert "HDF5-DIAG" not in outcome.stderr
    assert not list(case.glob("snap*"))


def stored(path: Path, name: str) -> np.ndarray:
    with h5py.File(path) as file:
        return file[name][:]


def header(path: Path, group: str = "Header") -> dict:
    with h5py.File(path) as file:
        return dict(file[group].attrs)


def all_datasets(path: Path) -> dict[str, bytes]:
    with h5py.File(path) as file:
        names = []
        file.visit(names.append)
        return {name: file[name][:].tobytes() for name in names if isinstance(file[name], h5py.Dataset)}


def settings(section: str, **values: object) -> list[str]:
    """The flags that set these keys."""
    return [f"--param={section}:{name}:{value}" for name, value in values.items()]
