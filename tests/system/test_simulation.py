"""`starling.Simulation`: the program's bits, changes in mid-run, and errors."""

import contextlib
import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import h5py
import numpy as np
import pytest

from harness import case_flags, load_snapshot, snapshots
from python_case import PARAMETERS, on_ranks, still_gas
from restart_case import blast, universe
from small_case import all_datasets, header, settings
from starling import InputError, RunError, Simulation
from starling_tools.cli import main

SPECIES = {"PartType0": "gas", "PartType1": "dark_matter"}


def from_files(case, *flags, **options):
    place = settings("InitialConditions", file_name=case / "ics.hdf5")
    return Simulation(case / "params.yml", flags=[*case_flags(case), *place, *flags], **options)


def assert_has_snapshot(run, path):
    for name, values in load_snapshot(path).items():
        group, field = name.split("/")
        np.testing.assert_array_equal(run.read(SPECIES[group], field), values, name)


def state(run):
    return [run.read("gas", name).tobytes() for name in ("Coordinates", "Velocities", "InternalEnergies")]


@pytest.fixture(autouse=True)
def empty_folder(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cwd")
    monkeypatch.chdir(folder)
    yield
    assert list(folder.iterdir()) == []


@pytest.mark.parametrize(("make", "date"), [(blast, "Time"), (universe, "Scale-factor")])
@pytest.mark.debian
def test_it_has_the_programs_bits_wherever_it_stops(starling, tmp_path, make, date):
    starling.simulate(make(tmp_path), ranks=2)
    run = from_files(tmp_path, threads=2)
    for path in snapshots(tmp_path):
        goal = header(path)[date][0]
        run.advance_to((run.time + goal) / 2)
        run.read("gas", "Densities")
        run.advance_to(goal)
        assert run.time == goal
        assert_has_snapshot(run, path)
    run.write_snapshot(tmp_path / "own.hdf5")
    assert all_datasets(tmp_path / "own.hdf5") == all_datasets(path)


@pytest.mark.debian
def test_fields_and_times_are_in_the_snapshots_units(starling, tmp_path):
    sizes = {f"Unit{name}_in_cgs": size for name, size in (("Mass", 3), ("Length", 5), ("Velocity", 7))}
    units = settings("Snapshots", **sizes, UnitCurrent_in_cgs=1, UnitTemp_in_cgs=1)
    starling.simulate(blast(tmp_path, 6), *units)
    run = from_files(tmp_path, *units)
    run.advance_to(header(snapshots(tmp_path)[-1])["Time"][0])
    assert_has_snapshot(run, snapshots(tmp_path)[-1])


@pytest.mark.debian
def test_arrays_and_a_dict_do_what_the_files_do(starling, tmp_path):
    yaml = pytest.importorskip("yaml")
    starling.simulate(blast(tmp_path, 6))
    keys = yaml.safe_load((tmp_path / "params.yml").read_text())
    keys["InitialConditions"] = {"periodic": False, "box_size": np.ones(3)}
    del keys["Snapshots"], keys["Statistics"]
    with h5py.File(tmp_path / "ics.hdf5") as file:
        particles = {name: {field: data[:] for field, data in file[group].items()} for group, name in SPECIES.items()}
    run = Simulation(keys, flags=" ".join(case_flags(tmp_path)), particles=particles)
    while run.time < run.end:
        before = run.time
        run.step()
        assert run.time > before
    assert_has_snapshot(run, snapshots(tmp_path)[-1])


@pytest.mark.debian
def test_checkpoints_pass_between_python_and_the_program(starling, tmp_path):
    whole, case = blast(tmp_path / "whole"), blast(tmp_path / "case")
    starling.simulate(whole)
    place = settings("InitialConditions", file_name=case / "ics.hdf5")
    starling.simulate(case, *place, "--steps=3")
    run = from_files(case, checkpoint=case / "restart/swift.hdf5")
    run.advance_to(0.0251)
    with pytest.raises(FileExistsError):
        run.save(case / "restart/swift.hdf5")
    run.save(case / "restart/swift.hdf5", overwrite=True)
    resumed = from_files(case, checkpoint=case / "restart/swift.hdf5")
    assert (resumed.time, state(resumed)) == (0.0251, state(run))
    starling.simulate(case, *place, "--restart", ranks=2)
    assert all_datasets(snapshots(case)[-1]) == all_datasets(snapshots(whole)[-1])


def test_a_change_takes_effect_at_its_time():
    run = still_gas()
    start = run.read("gas", "Coordinates")
    run.advance_to(0.3)
    run.write("gas", "Velocities", [0.5, 0, 0])
    run.write("gas", "InternalEnergies", 2 * run.read("gas", "InternalEnergies"))
    run.write("gas", "Masses", 3 * run.read("gas", "Masses"))
    run.write("gas", "Coordinates", start + [0, 1.25, 0])
    run.advance_to(1)
    moved = (run.read("gas", "Coordinates") - start) % 1
    np.testing.assert_allclose(moved[:, :2], np.broadcast_to([0.35, 0.25], (len(start), 2)), atol=1e-4)
    np.testing.assert_allclose(run.read("gas", "InternalEnergies"), 2 * 0.01, rtol=1e-4)
    np.testing.assert_allclose(run.read("gas", "Densities"), 3, rtol=0.01)


@pytest.mark.parametrize("scheme", ["sphenix", "gadget2"])
@pytest.mark.parametrize("make", [blast, universe])
def test_writing_back_what_was_read_changes_nothing_but_the_steps(tmp_path, make, scheme):
    flags = settings("SPH", scheme=scheme) + settings("TimeIntegration", dt_max=0.0005 if make is blast else 0.004)
    changed, plain = (from_files(make(tmp_path, 8), *flags) for _ in range(2))
    changed.advance_to(0.6 * changed.time + 0.4 * changed.end)
    for field in "Coordinates", "Velocities", "InternalEnergies":
        values = changed.read("gas", field)
        changed.write("gas", field, values)
        np.testing.assert_allclose(changed.read("gas", field), values, rtol=1e-4)  # An entropy meets a new density.
    for run in changed, plain:
        run.advance_to(run.end)
    for species, field in ("gas", "InternalEnergies"), ("gas", "Velocities"), ("dark_matter", "Velocities"):
        first, second = changed.read(species, field), plain.read(species, field)
        assert np.abs(first - second).sum() < 0.002 * np.abs(second).sum()


def test_stars_act_on_the_gas_however_often_their_steps_are_cut_short(tmp_path):
    def enriched(changes):
        """Stars form at random, so their ejecta are measured against their masses and ages."""
        run = Simulation("params.yml", flags=[*case_flags(tmp_path), *settings("TimeIntegration", time_end=0.03)])
        for date in np.linspace(0, run.end, changes + 2)[1:-1]:
            run.advance_to(date)
            run.write("stars", "Velocities", run.read("stars", "Velocities"))
        run.advance_to(run.end)
        born, mass = run.read("stars", "BirthTimes"), run.read("stars", "InitialMasses")
        return run.read("gas", "MassesFromSNII").sum() / (mass * (run.end - born))[born >= 0].sum()

    assert main(["ics", "disc", str(tmp_path), "--size=16"]) == 0
    with contextlib.chdir(tmp_path):
        assert enriched(59) == pytest.approx(enriched(0), rel=0.1)


@pytest.mark.parametrize(
    ("field", "values", "cause"),
    [
        ("Masses", 0, "must be positive"),
        ("InternalEnergies", -1, "ID 1. It must not be negative"),
        ("Velocities", np.nan, "finite"),
        ("Velocities", np.zeros(512), "shape"),
        ("Densities", 1, "cannot be set"),
        ("Density", 1, "It has Coordinates"),
    ],
)
def test_a_refused_change_leaves_the_run_as_it_was(field, values, cause):
    tried, plain = still_gas(jitter=0.1), still_gas(jitter=0.1)
    tried.advance_to(0.3)
    with pytest.raises(InputError, match=cause):
        tried.write("gas", field, values)
    for run in tried, plain:
        run.advance_to(1)
    assert state(tried) == state(plain)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"flags": ""}, "no physics"),
        ({"flags": "--hydro --restart"}, "checkpoint"),
        ({"keys": {"SPH": {"resolution_eta": 1.2348}}}, "SPH:CFL_condition is required"),
        ({"keys": {"MetaData": {"run_name": "a\nSPH:"}}}, "one line"),
        ({"fields": {"Masses": np.arange(512.0)}}, "Masses has the value 0 for the particle with ID 1"),
        ({"fields": {"Masses": np.ones(5)}}, "shape"),
        ({"fields": {"Velocity": 1.0}}, "has no Velocity"),
        ({"checkpoint": "missing.hdf5"}, "no checkpoint"),
    ],
)
def test_bad_input_names_its_cause(options, cause):
    with pytest.raises(InputError, match=cause):
        still_gas(**options)


def test_time_runs_neither_backwards_nor_past_the_end():
    run = still_gas()
    run.advance_to(0.5)
    for goal in 0.4, 1.1, np.nan:
        with pytest.raises(InputError, match="cannot go to"):
            run.advance_to(goal)
    run.advance_to(1)
    with pytest.raises(InputError, match="at its end"):
        run.step()


def test_a_step_below_the_least_is_an_error_that_names_the_particle():
    with pytest.raises(RunError, match=r"particle \d+ needs a step"):
        still_gas(keys={"TimeIntegration": {"time_end": 1, "dt_min": 0.01, "dt_max": 0.1}}, energy=100).advance_to(1)


def test_simulations_run_side_by_side_in_threads(tmp_path):
    def finish(number):
        run = from_files(tmp_path, threads=1)
        run.advance_to(run.end)
        run.write_snapshot(tmp_path / f"own{number}.hdf5")
        return all_datasets(tmp_path / f"own{number}.hdf5")

    universe(tmp_path)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(finish, range(4))) == [finish(4)] * 4


def test_ctrl_c_stops_a_run_that_shows_its_progress_and_can_go_on(capsys):
    keys = {"TimeIntegration": PARAMETERS["TimeIntegration"] | {"time_end": 1e6}}
    run, plain = (still_gas(keys=keys, jitter=0.1, threads=1) for _ in range(2))
    threading.Timer(2.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        run.advance_to(1e6)
    assert "%|" in capsys.readouterr().err
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    run.step()
    plain.advance_to(run.time)
    assert state(run) == state(plain)


def test_other_threads_run_during_a_step():
    run, ticks = still_gas(side=32, threads=1), 0
    worker = threading.Thread(target=run.step)
    sys.setswitchinterval(10)  # Only a call that lets go of the interpreter gives the other thread a turn.
    try:
        worker.start()
        while worker.is_alive():
            ticks += 1
            time.sleep(0.001)
    finally:
        sys.setswitchinterval(0.005)
    assert ticks > 5


SCRIPT = """
run = still_gas(jitter=0.1, comm=comm, threads=1)
run.add_heating(lambda gas, time: -gas["InternalEnergies"] * gas["Densities"])
run.advance_to(0.4)
run.write("gas", "Velocities", np.sin(7 * run.read("gas", "Coordinates")) / 9)
run.advance_to(1)
result = hashlib.sha256(run.read("gas", "Velocities")).hexdigest()
"""


@pytest.mark.debian
def test_ranks_give_the_bits_of_one_process_also_on_a_part_of_them(tmp_path):
    (alone,) = on_ranks(tmp_path, 1, "comm = None" + SCRIPT)
    assert on_ranks(tmp_path, 3, "comm = comm.Split(comm.rank > 0)" + SCRIPT) == [alone] * 3


@pytest.mark.parametrize("call", ["energy=1 + rank)", "flags='-s' + ' --no-limiter' * rank)", ").advance_to(rank / 2)"])
@pytest.mark.debian
def test_ranks_that_differ_in_their_arguments_are_refused(tmp_path, call):
    results = on_ranks(tmp_path, 2, "still_gas(comm=comm, " + call)
    assert all(result.startswith("InputError: The ranks differ") for result in results)
