"""The files of every released format version still open, whole.

Each folder of tests/formats is `restart_case.universe(folder, 4)`: the checkpoint of `-n 0`,
and the last snapshot of the unbroken run. Add a folder when a version rises, and never change one.
"""

import shutil

import h5py
import numpy as np
import pytest

import direct_gravity
from harness import REPOSITORY, load_snapshot, snapshots
from restart_case import CHECKPOINT, ON_EXIT, universe
from small_case import header, settings

FOLDERS = sorted((REPOSITORY / "tests" / "formats").iterdir())


def assert_close(found: dict, expected: dict, names) -> None:
    """Another instruction set rounds differently."""
    for name in names:
        values = expected[name].astype(float)
        np.testing.assert_allclose(found[name], values, rtol=0, atol=1e-3 * np.abs(values).max(), err_msg=name)


def both(fields: dict, name: str) -> np.ndarray:
    return np.concatenate([fields[f"PartType{kind}/{name}"] for kind in (0, 1)]).astype(float)


def potential_error(fields: dict, offset=0.0) -> float:
    """Against an Ewald sum, at a percentile that leaves out the few softened pairs."""
    exact = direct_gravity.periodic_potentials(both(fields, "Coordinates"), both(fields, "Masses"), 1.0)
    return np.percentile(np.abs(both(fields, "Potentials") + offset - exact), 90)


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda path: path.name)
def test_a_stored_checkpoint_resumes_to_the_stored_snapshot(starling, tmp_path, folder):
    case = shutil.copytree(folder, tmp_path / "case")
    starling.simulate(case, "--restart", ranks=2)
    found, expected = load_snapshot(snapshots(case)[-1]), load_snapshot(folder / "last.hdf5")
    assert_close(found, expected, [name for name in expected if not name.endswith("Potentials")])
    # The stored potentials hold the errors of their release's mesh, and each particle's own share of its long range.
    own_share = both(expected, "Masses") / (np.sqrt(np.pi) * 1.25 / 12)
    assert potential_error(found) <= potential_error(expected, own_share)


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda path: path.name)
def test_a_stored_snapshot_starts_a_run(starling, tmp_path, folder):
    case = shutil.copytree(folder, tmp_path / "case", ignore=shutil.ignore_patterns("restart"))
    later = settings("Cosmology", a_begin=0.28, a_end=0.29) + settings("InitialConditions", file_name="last.hdf5")
    starling.simulate(case, "--steps=0", *later)
    expected = load_snapshot(folder / "last.hdf5")
    state = ("Coordinates", "Velocities", "Masses", "ParticleIDs", "InternalEnergies", "Densities")
    assert_close(load_snapshot(snapshots(case)[0]), expected, [name for name in expected if name.endswith(state)])


def test_the_present_versions_are_stored(starling, tmp_path):
    def versions(checkpoint, snapshot):
        with h5py.File(checkpoint) as file:
            return file.attrs["FormatVersion"][0], header(snapshot)["FormatVersion"][0]

    starling.simulate(universe(tmp_path, 4), "--steps=0", *ON_EXIT)
    stored = [versions(folder / CHECKPOINT, folder / "last.hdf5") for folder in FOLDERS]
    assert versions(tmp_path / CHECKPOINT, snapshots(tmp_path)[0]) in stored
