"""A run that is stopped and resumed, on any layout, writes what the unbroken run does."""

import re
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

from harness import snapshots
from restart_case import (
    CHECKPOINT,
    EVERY_STEP,
    ON_EXIT,
    PREVIOUS,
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
from small_case import header, initial_conditions, settings, stored

ONE_STEP = settings("Restarts", max_run_time=0)
SAVED_STEP = 5


@pytest.fixture(scope="module")
def unbroken(starling, tmp_path_factory) -> dict:
    case = blast(tmp_path_factory.mktemp("unbroken"), 6)
    starling.simulate(case)
    return results(case)


@pytest.fixture
def case(tmp_path) -> Path:
    return blast(tmp_path, 6)


@pytest.fixture(scope="module")
def saved_once(starling, tmp_path_factory) -> Path:
    case = blast(tmp_path_factory.mktemp("saved"), 6)
    starling.simulate(case, f"--steps={SAVED_STEP - 1}", *EVERY_STEP, *ON_EXIT)
    return case


@pytest.fixture
def saved(saved_once, tmp_path) -> Path:
    """A run with the checkpoints of its last two steps."""
    return shutil.copytree(saved_once, tmp_path / "saved")


def step_of(checkpoint: Path) -> int:
    return int(stored(checkpoint, "Run/Step")[0])


@pytest.mark.parametrize("stride", [7, pytest.param(1, marks=pytest.mark.long)])
@pytest.mark.parametrize("make", [blast, universe])
def test_restarts_on_changing_layouts_give_the_unbroken_run(starling, tmp_path, make, stride):
    whole, broken = make(tmp_path / "whole", 12), make(tmp_path / "broken", 12)
    starling.simulate(whole)
    log = steps(whole)
    assert log[1:, 8].min() < 0.02 * log[0, 8], "some steps must leave old multipoles"
    assert (log[1:, 13].astype(int) & 1).any(), "the tree must be rebuilt"

    starling.simulate(broken, *ONE_STEP, ranks=4)
    (broken / "ics.hdf5").unlink()
    layouts = [(3, 1), (1, 2), (2, 2), (1, 1)]
    for turn, last in enumerate(range(stride, len(log) - 1 + stride, stride)):
        ranks, threads = layouts[turn % len(layouts)]
        starling.simulate(broken, "--restart", f"--steps={last - 1}", *ON_EXIT, ranks=ranks, threads=threads)
    assert_same_results(broken, results(whole))
    assert "already at its end" in starling.simulate(broken, "--restart").stdout


def test_outputs_from_after_the_checkpoint_are_set_aside_and_written_again(starling, saved, unbroken):
    starling.simulate(
        saved, "--restart", *settings("Snapshots", distributed=1), *settings("Restarts", onexit=0), ranks=3
    )
    with (saved / "timesteps.txt").open("a") as log:
        log.write("   1")
    starling.simulate(saved, "--restart", *settings("Snapshots", distributed=1), ranks=2)
    assert_same_results(saved, unbroken)
    assert len(list((saved / "snap_0004").glob("*.?.hdf5"))) == 2
    assert len(list((saved / "earlier_run_1/snap_0004").glob("*.?.hdf5"))) == 3
    assert (saved / "earlier_run_1/timesteps.txt").read_text().endswith("\n   1")
    assert (saved / f"used_parameters.yml.{SAVED_STEP}").exists()


def test_a_restart_keeps_the_metadata_and_starts_a_log_that_is_gone(starling, case):
    with initial_conditions(case) as file:
        file.create_group("ICs_parameters").attrs["seed"] = 7
    starling.simulate(case, *ONE_STEP)
    for name in ("ics.hdf5", "timesteps.txt"):
        (case / name).unlink()
    starling.simulate(case, "--restart")
    assert header(snapshots(case)[-1], "ICs_parameters") == {"seed": 7}
    assert (case / "timesteps.txt").read_text().startswith("# Starling")
    assert steps(case)[0, 0] == 1


def test_the_stop_file_is_heeded_and_removed(starling, case, unbroken):
    (case / "restart").mkdir()
    (case / "restart/stop").touch()
    starling.simulate(case, *settings("Restarts", stop_steps=3), ranks=2)
    assert (steps(case)[:, 13].astype(int) & 32).tolist() == [0, 0, 0, 32]
    assert [path.name for path in (case / "restart").iterdir()] == ["swift.hdf5"]
    starling.simulate(case, "--restart")
    assert_same_results(case, unbroken)


def test_sigusr1_to_any_rank_stops_the_run(starling, case, unbroken):
    outcome = wrapped(starling, case).simulate(case, *after_snapshot(case, 1, "kill -USR1 $(cat pid.1)"), ranks=2)
    assert "Stopped by SIGUSR1" in outcome.stdout
    assert len(snapshots(case)) < 4
    starling.simulate(case, "--restart")
    assert_same_results(case, unbroken)


def test_only_the_time_limit_resubmits(starling, case):
    keys = settings("Restarts", resubmit_on_exit=1, resubmit_command="ls restart >>submitted; exit 3")
    assert "ended with status 3" in starling.simulate(case, *keys, *ONE_STEP, ranks=2).stderr
    starling.simulate(case, "--restart", *keys, *ON_EXIT)
    assert (case / "submitted").read_text() == "swift.hdf5\n"


def test_a_stop_during_a_snapshot_takes_no_further_step(starling, case):
    hook = after_snapshot(case, 1, "mkdir -p restart; touch restart/stop")
    starling.simulate(case, *hook, *settings("Restarts", stop_steps=1), ranks=2)
    assert len(snapshots(case)) == 2
    assert int(steps(case)[-1, 13]) & 16, "The last step is the one that wrote the snapshot."


def test_the_previous_checkpoint_is_kept_unless_save_is_0(starling, saved_once, case):
    assert (step_of(saved_once / PREVIOUS), step_of(saved_once / CHECKPOINT)) == (SAVED_STEP - 1, SAVED_STEP)
    starling.simulate(case, "--steps=2", *EVERY_STEP, *settings("Restarts", save=0, subdir="a/b", basename="$(c)"))
    assert [path.name for path in (case / "a/b").iterdir()] == ["$(c).hdf5"]


def test_no_io_writes_no_checkpoint(starling, case):
    assert "no checkpoint" in starling.simulate(case, "--no-io", *EVERY_STEP, *ONE_STEP).stdout
    assert not (case / "restart").exists()


def test_a_new_run_leaves_alone_one_that_awaits_its_restart(starling, saved):
    starling.simulate(saved, "--restart", *ONE_STEP)
    before = {path: path.read_bytes() for path in saved.rglob("*") if path.is_file()}
    assert "Give --restart" in the_error(attempt(starling, saved), 2)
    assert {path: path.read_bytes() for path in saved.rglob("*") if path.is_file()} == before


def test_a_run_leaves_a_checkpoint_that_another_has_written_meanwhile(starling, saved_once, case):
    hook = after_snapshot(case, 1, f"cp '{saved_once / CHECKPOINT}' restart")
    assert "written by another run" in the_error(attempt(starling, case, *EVERY_STEP, *hook), 1)
    assert (case / CHECKPOINT).read_bytes() == (saved_once / CHECKPOINT).read_bytes()


def test_a_restart_needs_a_checkpoint_unless_it_may_start(starling, case, unbroken):
    assert f"no checkpoint {CHECKPOINT}" in the_error(attempt(starling, case, "--restart"), 2)
    starling.simulate(case, "--restart-or-start")
    assert_same_results(case, unbroken)


def test_edits_that_cannot_take_effect_are_refused_together(starling, saved):
    edits = ["TimeIntegration:time_begin:-1", "SPH:scheme:gadget2", "IsothermalPotential:timestep_mult:1"]
    edits += ["InternalUnitSystem:UnitMass_in_cgs:2", "InitialConditions:file_name:other.hdf5"]
    message = the_error(attempt(starling, saved, "--restart", *(f"--param={edit}" for edit in edits)), 2)
    for edit in edits:
        assert re.search(rf"{edit.rsplit(':', 1)[0]} was .* cannot change on a restart", message)
    assert "cannot go on with --hydro." in the_error(starling(saved, "--hydro", "--restart", "params.yml"), 2)


@pytest.mark.parametrize("edit", ["SPH:CFL_condition:0.005", "TimeIntegration:dt_max:0.0004", "Gravity:eta:1e-6"])
def test_an_edit_of_a_step_limit_takes_effect(starling, saved, unbroken, edit):
    outcome = starling.simulate(saved, "--restart", f"--param={edit}", "--param=Scheduler:nr_queues:3")
    assert f"{edit.rsplit(':', 1)[0]} was " in outcome.stdout
    assert "Scheduler:nr_queues is now 3, but has no effect" in outcome.stdout
    assert len(steps(saved)) > 2 * len(unbroken["timesteps.txt"])
    energy = np.loadtxt(saved / "statistics.txt")[:, 13:16].sum(axis=1)
    np.testing.assert_allclose(energy, energy[0], rtol=0.01)


def test_new_output_times_take_effect_and_the_numbers_go_on(starling, saved):
    before = [header(path)["Time"][0] for path in snapshots(saved)]
    (saved / "times.txt").write_text("# Time\n0.0001\n0.033\n0.037\n")
    starling.simulate(saved, "--restart", *settings("Snapshots", output_list_on=1, output_list="times.txt"))
    assert [header(path)["Time"][0] for path in snapshots(saved)] == [*before, 0.033, 0.037]


def truncate(case: Path) -> None:
    (case / CHECKPOINT).write_bytes((case / CHECKPOINT).read_bytes()[:-100])


def change_a_bit(case: Path) -> None:
    with h5py.File(case / CHECKPOINT, "r+") as file:
        masses = file["Gas/Masses"]
        masses[-1] = np.nextafter(masses[-1], np.float32(1))


def mix_two_saves(case: Path) -> None:
    with h5py.File(case / CHECKPOINT, "r+") as file, h5py.File(case / PREVIOUS) as other:
        del file["Gas/Energies"]
        other.copy("Gas/Energies", file["Gas"])


@pytest.mark.parametrize(("damage", "ranks"), [(truncate, 1), (change_a_bit, 2), (mix_two_saves, 1)])
def test_a_damaged_checkpoint_is_refused_and_the_one_before_resumes(starling, saved, unbroken, damage, ranks):
    damage(saved)
    message = the_error(attempt(starling, saved, "--restart", ranks=ranks), 2)
    assert "The checkpoint is damaged" in message
    assert f"Remove {CHECKPOINT} to resume from {PREVIOUS}, of step {SAVED_STEP - 1}" in message
    (saved / CHECKPOINT).unlink()
    starling.simulate(saved, "--restart")
    assert_same_results(saved, unbroken)


@pytest.mark.parametrize("count", [6, pytest.param(200, marks=pytest.mark.long)])
def test_a_changed_byte_is_refused_or_is_one_that_holds_nothing(starling, saved, unbroken, count):
    whole = (saved / CHECKPOINT).read_bytes()
    refused = 0
    for place in np.random.default_rng(1).integers(len(whole), size=count):
        (saved / CHECKPOINT).write_bytes(whole[:place] + bytes([whole[place] ^ 0x10]) + whole[place + 1 :])
        outcome = attempt(starling, saved, "--restart")
        if outcome.status == 0:
            assert_same_results(saved, unbroken)
        else:
            assert "The checkpoint is damaged" in the_error(outcome, 2)
            refused += 1
    assert refused > count / 2


def test_a_dry_run_checks_the_checkpoint(starling, saved):
    starling.simulate(saved, "--restart", "--dry-run")
    change_a_bit(saved)
    assert "Gas/Masses does not match its checksum" in the_error(attempt(starling, saved, "--restart", "--dry-run"), 2)


def test_a_later_format_is_refused_by_its_version(starling, saved):
    with h5py.File(saved / CHECKPOINT, "r+") as file:
        file.attrs["FormatVersion"] = [99]
    assert "has format version 99" in the_error(attempt(starling, saved, "--restart"), 2)
