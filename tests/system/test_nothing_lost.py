"""No command replaces or mixes an earlier run's outputs, or its own input."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest

from harness import case_flags, load_snapshot, snapshots
from restart_case import (
    CHECKPOINT,
    after_snapshot,
    assert_same_results,
    attempt,
    blast,
    results,
    steps,
    the_error,
    universe,
    wrapped,
)
from small_case import header, initial_conditions, settings

INPUTS = {"ics.hdf5", "params.yml", "flags"}
SHORTER = settings("Cosmology", a_end=0.26)


def contents(folder: Path) -> dict[str, bytes]:
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def outputs(folder: Path) -> dict[str, bytes]:
    return {name: data for name, data in contents(folder).items() if name not in INPUTS}


@pytest.fixture(scope="module")
def finished_once(starling, tmp_path_factory) -> Path:
    case = universe(tmp_path_factory.mktemp("finished"), 5)
    starling.simulate(case, "--trace")
    return case


@pytest.fixture
def finished(finished_once, tmp_path) -> Path:
    """A run with snapshots, catalogues, spectra, logs, a trace and a checkpoint."""
    return shutil.copytree(finished_once, tmp_path / "case")


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_shorter_second_run_sets_the_whole_first_aside(starling, finished, tmp_path, ranks):
    first = outputs(finished)
    assert "set aside in earlier_run_1." in starling.simulate(finished, *SHORTER, ranks=ranks).stdout
    assert contents(finished / "earlier_run_1") == first

    alone = universe(tmp_path / "alone", 5)
    starling.simulate(alone, *SHORTER)
    assert {name for name in outputs(finished) if not name.startswith("earlier_run_1")} == set(outputs(alone))
    assert_same_results(finished, results(alone))


def test_each_further_run_gets_a_folder_of_its_own_from_which_it_can_go_on(starling, finished):
    first = outputs(finished)
    starling.simulate(finished, *SHORTER, *settings("Snapshots", distributed=1), ranks=2)
    second = load_snapshot(snapshots(finished)[-1])
    assert "earlier_run_2" in starling.simulate(finished, "--no-io").stdout
    assert snapshots(finished) == []
    assert contents(finished / "earlier_run_1") == first
    np.testing.assert_equal(load_snapshot(snapshots(finished / "earlier_run_2")[-1]), second)

    for name in ("params.yml", "flags"):
        shutil.copy(finished / name, finished / "earlier_run_2")
    starling.simulate(finished / "earlier_run_2", "--restart")
    assert steps(finished / "earlier_run_2")[-1, 2] == 0.28


def test_outputs_in_another_folder_are_set_aside_there(starling, tmp_path):
    elsewhere = settings("Snapshots", subdir=tmp_path / "scratch")
    starling.simulate(blast(tmp_path / "one", 4), *elsewhere)
    first = contents(tmp_path / "scratch")
    said = starling.simulate(blast(tmp_path / "other", 5), *elsewhere).stdout
    assert f"set aside in {tmp_path}/scratch/earlier_run_1." in said
    assert contents(tmp_path / "scratch/earlier_run_1") == first


def test_files_that_only_look_like_snapshots_stay(starling, finished):
    shutil.copy(finished / "ics.hdf5", finished / "snap_64.hdf5")
    shutil.copy(finished / "ics.hdf5", finished / "snap_1000.hdf5")
    (finished / "snap_0007").mkdir()
    starling.simulate(finished, *settings("InitialConditions", file_name="snap_64.hdf5"))
    assert all((finished / name).exists() for name in ("snap_64.hdf5", "snap_1000.hdf5", "snap_0007", "snap_0000.hdf5"))


@pytest.mark.parametrize("distributed", [0, 1])
def test_a_run_from_a_snapshot_of_its_own_series_continues_the_series(starling, tmp_path, distributed):
    case = blast(tmp_path, 5)
    starling.simulate(case, *settings("Snapshots", distributed=distributed), ranks=2)
    first, given = outputs(case), load_snapshot(case / "snap_0002.hdf5")
    again = settings("InitialConditions", file_name="snap_0002.hdf5") + settings("TimeIntegration", time_begin=0.02)
    for _ in range(2):
        starling.simulate(case, *again)
        np.testing.assert_equal(load_snapshot(case / "snap_0002.hdf5"), given)
        series = {path.name[5:9]: header(path)["Time"][0] for path in snapshots(case)}
        assert series == pytest.approx({"0002": 0.02, "0003": 0.02, "0004": 0.03, "0005": 0.04})
    assert contents(case / "earlier_run_1") == first


def test_the_used_parameters_repeat_a_run_in_place_and_stay_as_they_are(starling, finished):
    used = (finished / "used_parameters.yml").read_text()
    assert starling(finished, *case_flags(finished), *SHORTER, "used_parameters.yml").status == 0
    assert (finished / "used_parameters.yml").read_text() == used
    assert "a_end: 0.26" in (finished / "used_parameters.yml.0").read_text()


def test_an_output_that_would_replace_an_input_is_refused(starling, finished):
    (finished / "times.txt").write_text("# Scale Factor, Select Output, Label\n0.27, Default, 0001\n")
    listed = settings("Snapshots", output_list_on=1, output_list="times.txt")
    before = contents(finished)
    as_log = attempt(starling, finished, *listed, *settings("Statistics", energy_file_name="times"))
    assert "change Statistics:energy_file_name" in the_error(as_log, 2)
    start = settings("InitialConditions", file_name="snap_0001.hdf5") + settings("Cosmology", a_begin=0.2575)
    assert "change Snapshots:basename" in the_error(attempt(starling, finished, *listed, *start), 2)
    assert contents(finished) == before


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["--dry-run", *SHORTER], 0),
        (["--restart-or-start"], 0),
        (["--restart"], 0),
        (["--output-params", "params.yml"], 2),
        (["--output-params", "statistics.txt"], 2),
        (settings("SPH", CFL_condition=-1), 2),
        (settings("Cosmology", Omega_cdm=0.5), 2),
    ],
)
def test_what_does_not_run_changes_nothing(starling, finished, arguments, status):
    before = contents(finished)
    outcome = attempt(starling, finished, *arguments, ranks=2)
    assert outcome.status == status, outcome.output
    assert ("The run is done" in outcome.stdout) == arguments[0].startswith("--restart")
    assert contents(finished) == before


def test_a_run_that_is_refused_in_its_first_step_changes_nothing(starling, finished):
    with initial_conditions(finished) as file:
        file["PartType0/Coordinates"][:] = 0.5
    before = contents(finished)
    assert "shares its position" in the_error(attempt(starling, finished), 2)
    assert contents(finished) == before


def test_a_dry_run_leaves_nothing_to_set_aside(starling, tmp_path):
    case = blast(tmp_path, 4)
    starling.simulate(case, "--dry-run")
    starling.simulate(case, "--dry-run", *settings("SPH", CFL_condition=0.125))
    assert "CFL_condition: 0.125" in (case / "used_parameters.yml").read_text()
    assert "set aside" not in starling.simulate(case).stdout


def test_the_coulomb_command_sets_an_earlier_result_aside(starling, tmp_path):
    for charge in (1, 2):
        with h5py.File(tmp_path / "in.hdf5", "w") as file:
            file["positions"], file["charges"] = np.eye(3)[:2], [charge, charge]
        assert starling(tmp_path, "coulomb", "in.hdf5", "out.hdf5").status == 0
    for name, charge in (("earlier_run_1/out.hdf5", 1), ("out.hdf5", 2)):
        with h5py.File(tmp_path / name) as file:
            np.testing.assert_allclose(file["potential"], charge / 2**0.5, rtol=1e-4)


def wait_for(path: Path, process: subprocess.Popen) -> None:
    deadline = time.monotonic() + 60
    while not path.exists():
        assert process.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def live(starling, tmp_path):
    """A run that waits after its second snapshot until there is a file `go`."""
    case = blast(tmp_path / "live", 6)
    hook = after_snapshot(case, 1, "touch waiting; for i in $(seq 1200); do [ -e go ] && break; sleep 0.05; done")
    command = [starling.path, *case_flags(case), *hook, "--threads=1", "params.yml"]
    with subprocess.Popen(command, cwd=case, stdout=subprocess.DEVNULL) as process:
        wait_for(case / "waiting", process)
        yield case, process
        (case / "go").touch()


@pytest.fixture(scope="module")
def unbroken(starling, tmp_path_factory) -> dict:
    case = blast(tmp_path_factory.mktemp("unbroken"), 6)
    starling.simulate(case)
    return results(case)


def test_a_second_run_in_a_live_runs_folder_is_refused(starling, live, tmp_path, unbroken):
    case, process = live
    for flags, ranks in (([], 1), (["--restart-or-start"], 2), (["--no-io"], 1)):
        assert f"Another run is writing to {case}" in the_error(attempt(starling, case, *flags, ranks=ranks), 2)
    for section, folder in (("Snapshots", case), ("Restarts", case / "restart")):
        from_outside = attempt(starling, blast(tmp_path / "outside", 4), *settings(section, subdir=folder))
        assert f"Another run is writing to {folder}" in the_error(from_outside, 2)
    starling.simulate(case, "--dry-run", ranks=2)
    (case / "go").touch()
    assert process.wait(60) == 0
    assert_same_results(case, unbroken)


def test_a_killed_runs_lock_does_not_block_the_next(starling, live, unbroken):
    case, process = live
    process.kill()
    process.wait()
    assert list(case.glob(".*lock"))
    starling.simulate(case)
    assert_same_results(case, unbroken)
    assert list(case.glob(".*")) == []


def test_a_resubmitted_job_finds_the_folder_free(starling, tmp_path):
    case = blast(tmp_path, 4)
    command = f"{starling.path} {' '.join(case_flags(case))} --restart -t1 params.yml"
    starling.simulate(case, *settings("Restarts", max_run_time=0, resubmit_on_exit=1, resubmit_command=command))
    assert steps(case)[-1, 1] == 0.04


@pytest.mark.parametrize(("name", "ranks"), [("TERM", 1), ("INT", 1), ("TERM", 3)])
def test_an_interrupted_run_leaves_a_checkpoint(starling, tmp_path, unbroken, name, ranks):
    case = blast(tmp_path, 6)
    hook = after_snapshot(case, 1, f"kill -{name} $(cat pid.{ranks - 1})")
    assert f"Stopped by SIG{name}" in wrapped(starling, case).simulate(case, *hook, ranks=ranks).stdout
    assert len(snapshots(case)) < 4
    starling.simulate(case, "--restart", ranks=2)
    assert_same_results(case, unbroken)


def test_an_interrupted_run_does_not_hold_up_a_new_one(starling, live, unbroken):
    case, process = live
    process.terminate()
    (case / "go").touch()
    assert process.wait(60) == 0
    starling.simulate(case)
    assert (case / "earlier_run_1" / CHECKPOINT).exists()
    assert_same_results(case, unbroken)


def test_a_second_signal_ends_the_run_at_once(live):
    case, process = live
    for _ in range(2):
        os.kill(process.pid, signal.SIGTERM)
        time.sleep(0.3)
    assert process.wait(10) == -signal.SIGTERM
    assert not (case / CHECKPOINT).exists()


def test_a_run_without_groups_sets_the_earlier_catalogues_aside(starling, tmp_path):
    case = universe(tmp_path, 4)
    starling.simulate(case)
    catalogues = sorted(path.name for path in case.glob("groups/*.hdf5"))
    (case / "flags").write_text((case / "flags").read_text().replace("--fof", ""))
    starling.simulate(case, "--param=Snapshots:invoke_fof:0")
    assert list(case.glob("groups/*.hdf5")) == []
    assert sorted(path.name for path in case.glob("earlier_run_1/groups/*.hdf5")) == catalogues != []
