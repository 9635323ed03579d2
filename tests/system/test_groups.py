"""Friends-of-friends groups: the catalogues, and the group IDs in snapshots."""

from pathlib import Path

import h5py
import numpy as np
import pytest

from harness import case_flags, load_snapshot
from small_case import MASS, assert_same_particles, small_case

LENGTH, SMALLEST, NO_GROUP = 0.06, 3, 2**31 - 1
FOF = f"""\
FOF:
  basename: groups/fof
  min_group_size: {SMALLEST}
  absolute_linking_length: {LENGTH}
  seed_black_holes_enabled: 0
  linking_types: [0, 1, 0, 0, 0, 0, 0]
  attaching_types: [1, 0, 0, 0, 1, 1, 0]
"""
SNAPSHOT, CATALOGUE = "snap_0001.hdf5", "groups/fof_0001.hdf5"


def group_case(directory: Path) -> Path:
    small_case(directory, dark=600)
    parameters = directory / "params.yml"
    parameters.write_text(parameters.read_text().replace("Snapshots:\n", "Snapshots:\n  invoke_fof: 1\n") + FOF)
    return directory


@pytest.fixture(scope="module")
def run(starling, tmp_path_factory) -> Path:
    directory = group_case(tmp_path_factory.mktemp("run"))
    starling.simulate(directory, "--fof")
    return directory


def catalogue(directory: Path) -> dict[str, np.ndarray]:
    with h5py.File(directory / CATALOGUE) as file:
        return {name: values[:] for name, values in file["Groups"].items()}


def brute_force(dark: np.ndarray, gas: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The group IDs of both, from positions in the order of the particles' IDs."""
    linked = np.linalg.norm(dark[:, None] - dark, axis=2) < LENGTH
    least = np.arange(len(dark))
    while ((lower := np.where(linked, least, len(dark)).min(axis=1)) < least).any():
        least = lower
    sizes = np.bincount(least, minlength=len(dark))
    places = np.argsort(np.argsort(-sizes, kind="stable"))
    ids = np.where(sizes >= SMALLEST, 1 + places, NO_GROUP)[least]
    distances = np.linalg.norm(gas[:, None] - dark, axis=2)
    return ids, np.where(distances.min(axis=1) < LENGTH, ids[distances.argmin(axis=1)], NO_GROUP)


def test_groups_equal_a_brute_force_linking(run):
    fields = load_snapshot(run / SNAPSHOT)
    dark, gas = brute_force(fields["PartType1/Coordinates"], fields["PartType0/Coordinates"])
    np.testing.assert_array_equal(fields["PartType1/FOFGroupIDs"], dark)
    np.testing.assert_array_equal(fields["PartType0/FOFGroupIDs"], gas)

    members = np.concatenate([dark, gas])
    positions = np.concatenate([fields["PartType1/Coordinates"], fields["PartType0/Coordinates"]])
    ids, sizes = np.unique(members[members != NO_GROUP], return_counts=True)
    groups = catalogue(run)
    assert len(ids) > 10
    np.testing.assert_array_equal(groups["GroupIDs"], ids)
    np.testing.assert_array_equal(groups["Sizes"], sizes)
    np.testing.assert_array_equal(groups["Masses"], sizes * MASS)
    np.testing.assert_allclose(groups["Centres"], [positions[members == i].mean(axis=0) for i in ids])


def test_ranks_and_threads_change_no_bit(starling, run, tmp_path):
    starling.simulate(group_case(tmp_path), "--fof", ranks=3, threads=2)
    assert_same_particles(tmp_path / SNAPSHOT, run / SNAPSHOT)
    for name, values in catalogue(run).items():
        assert catalogue(tmp_path)[name].tobytes() == values.tobytes(), name


def test_swiftsimio_opens_the_catalogue(run):
    swiftsimio = pytest.importorskip("swiftsimio")
    groups = swiftsimio.load(run / CATALOGUE).fof_groups
    np.testing.assert_allclose(groups.masses.to_physical_value("g"), 4 * catalogue(run)["Masses"])
    np.testing.assert_allclose(groups.centres.to_physical_value("cm"), 2 * catalogue(run)["Centres"])


def test_the_key_without_the_flag_is_bad_input(starling, run):
    outcome = starling(run, *case_flags(run), "--dry-run", "params.yml")
    assert outcome.status == 2
    assert "--fof" in outcome.output
