"""A run goes on from a snapshot, with the parameter file of the run that wrote it."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from harness import load_snapshot, snapshots
from small_case import assert_refused, header, initial_conditions, settings, small_case
from test_cosmological_files import BEGIN, END, expanding_case

STEP = 0.003


def edit(case: Path, old: str, new: str) -> None:
    text = (case / "params.yml").read_text()
    assert old in text
    (case / "params.yml").write_text(text.replace(old, new))


def sequel(first: Path, number: int = -1) -> Path:
    """A folder with the same parameters, and one of the run's snapshots as its initial conditions."""
    case = first / "sequel"
    case.mkdir()
    shutil.copy(snapshots(first)[number], case / "ics.hdf5")
    for name in ("params.yml", "flags"):
        shutil.copy(first / name, case)
    return case


def until(steps: int) -> list[str]:
    return settings("TimeIntegration", time_end=steps * STEP)


def times(case: Path) -> list[float]:
    return [round(header(path)["Time"][0] / STEP, 6) for path in snapshots(case)]


def assert_starts_as_given(case: Path) -> None:
    given, first = load_snapshot(case / "ics.hdf5"), load_snapshot(snapshots(case)[0])
    for name in ("ParticleIDs", "Coordinates", "InternalEnergies"):
        np.testing.assert_allclose(first[f"PartType0/{name}"], given[f"PartType0/{name}"], rtol=1e-5, atol=1e-8)


@pytest.fixture
def case(starling, tmp_path) -> Path:
    starling.simulate(small_case(tmp_path))
    return sequel(tmp_path)


def test_the_clock_goes_on_through_a_chain_of_runs_and_a_restart(starling, case):
    assert "The run starts at time 0.003" in starling.simulate(case, *until(2)).output
    assert times(case) == [1, 2]
    third = sequel(case)
    starling.simulate(third, *until(3), *settings("Restarts", enable=1))
    (third / "ics.hdf5").unlink()
    starling.simulate(third, "--restart", *until(4), *settings("Restarts", enable=1), ranks=2)
    assert times(third) == [2, 3, 4]


def test_the_start_need_not_be_given(starling, case):
    edit(case, "  time_begin: 0\n", "")
    edit(case, "enable: 0", "enable: 1")
    assert "warning" not in starling.simulate(case, *until(2)).output
    (case / "ics.hdf5").unlink()
    starling.simulate(case, "--restart", *until(3))
    assert times(case) == [1, 2, 3]


def test_the_snapshots_time_is_converted_from_its_own_unit(starling, tmp_path):
    starling.simulate(small_case(tmp_path), *settings("Snapshots", UnitVelocity_in_cgs=1))
    case = sequel(tmp_path)
    starling.simulate(case, *until(2))
    assert times(case) == [1, 2]


def test_a_snapshot_at_the_end_is_refused_by_both_keys(starling, case):
    assert_refused(starling, case, "TimeIntegration:time_end is 0.003. The run starts from ics.hdf5")
    assert_refused(starling, case, "TimeIntegration:time_begin")


@pytest.mark.parametrize("key", ["TimeIntegration:time_begin:0", "InitialConditions:fresh_start:1"])
def test_a_glass_starts_afresh_and_its_used_parameters_do_too(starling, case, key):
    starling.simulate(case, "-P", key)
    assert times(case) == [0, 1]
    shutil.copy(case / "used_parameters.yml", case / "params.yml")
    starling.simulate(case)
    assert times(case) == [0, 1]


def test_another_start_holds(starling, case):
    edit(case, "time_begin: 0", f"time_begin: {2 * STEP}")
    starling.simulate(case, *until(3))
    assert times(case) == [2, 3]


def test_a_snapshot_of_gadget_keeps_its_time(starling, tmp_path):
    with initial_conditions(small_case(tmp_path)) as file:
        file["Header"].attrs.update(Time=2 * STEP, Redshift=0)
        file.create_group("Parameters").attrs.update(TimeBegin=0.0, ComovingIntegrationOn=0, HubbleParam=0.7)
    starling.simulate(tmp_path, *until(3))
    assert times(tmp_path) == [2, 3]


def test_keys_that_prepared_the_first_run_do_not_act_again(starling, tmp_path):
    small_case(tmp_path, side=4, periodic=True)
    edit(tmp_path, "  periodic", "  replicate: 2\n  shift: [1/4, 0, 0]\n  remap_ids: yes\n  periodic")
    edit(tmp_path, "SPH:", "SPH:\n  initial_temperature: 1e-6")
    edit(tmp_path, "enable: 0", "enable: 1")
    starling.simulate(tmp_path)
    case = sequel(tmp_path)
    assert "SPH:initial_temperature has already acted" in starling.simulate(case, *until(2)).output
    assert_starts_as_given(case)
    starling.simulate(case, "--restart", *until(3))
    starling.simulate(case, *until(2), *settings("SPH", initial_temperature=2e-6))
    energies = load_snapshot(snapshots(case)[0])["PartType0/InternalEnergies"]
    np.testing.assert_allclose(energies, 2 * load_snapshot(snapshots(tmp_path)[0])["PartType0/InternalEnergies"], 1e-5)


def test_a_universe_goes_on_with_its_own_gas(starling, tmp_path):
    starling.simulate(expanding_case(tmp_path))
    case = sequel(tmp_path, 1)
    both = settings("InitialConditions", cleanup_h_factors=1, cleanup_velocity_factors=1)
    assert_refused(starling, case, "is labelled as having no factor of h", *both)
    assert_refused(starling, case, "Scale-factor is 0.255, but Cosmology:a_begin is 0.2", "-PCosmology:a_begin:0.2")
    starling.simulate(case)
    assert [header(path)["Scale-factor"][0] for path in snapshots(case)] == pytest.approx([1.02 * BEGIN, END])
    assert_starts_as_given(case)


@pytest.mark.parametrize(
    ("selection", "words"),
    [
        ("subsample: [1, 0, 0, 0, 0, 0, 0]\n  subsample_fraction: [0.5, 1, 1, 1, 1, 1, 1]", "only a subsample"),
        ("Standard_DM: off", "without its run's particles of type 1"),
        ("DiffusionParameters_Gas: off", "without the gas's DiffusionParameters"),
    ],
)
def test_a_part_is_not_taken_for_the_whole(starling, tmp_path, selection, words):
    (small_case(tmp_path, dark=40) / "select.yml").write_text(f"Default:\n  {selection}\n")
    starling.simulate(tmp_path, *settings("Snapshots", select_output_on=1, select_output="select.yml"))
    case = sequel(tmp_path)
    assert_refused(starling, case, words, *until(2))
    starling.simulate(case, *until(2), *settings("InitialConditions", accept_partial=1))


def test_a_subset_from_swiftsimio_runs(starling, tmp_path):
    swiftsimio = pytest.importorskip("swiftsimio")
    from swiftsimio.subset_writer import write_subset

    starling.simulate(small_case(tmp_path, side=24), "--steps=0")
    case = sequel(tmp_path, 0)
    mask = swiftsimio.mask(snapshots(tmp_path)[0])
    mask.constrain_spatial([[0.1 * side, 0.2 * side] for side in mask.metadata.boxsize])
    write_subset(str(case / "ics.hdf5"), mask)
    starling.simulate(case, "--steps=0", ranks=2)
    assert header(case / "ics.hdf5")["NumPart_Total"][0] > header(snapshots(case)[0])["NumPart_Total"][0] > 0
    assert_starts_as_given(case)


def test_a_listed_start_is_written_unless_it_is_the_input(starling, tmp_path):
    rows = "".join(f"{step * STEP}, Default, {100 + step},\n" for step in range(3))
    (small_case(tmp_path) / "list.txt").write_text("# Time, Select Output, Label\n" + rows)
    listed = settings("Snapshots", output_list_on=1, output_list="list.txt")
    starling.simulate(tmp_path, *listed)
    assert header(tmp_path / "snap_100.hdf5")["Time"][0] == 0
    starling.simulate(tmp_path, *listed, *until(2), *settings("InitialConditions", file_name="snap_101.hdf5"))
    assert [header(tmp_path / f"snap_{100 + step}.hdf5")["Time"][0] for step in (1, 2)] == [STEP, 2 * STEP]
