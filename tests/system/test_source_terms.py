"""Heating and accelerations from NumPy functions, against exact solutions."""

import gc
import weakref

import numpy as np
import pytest
from scipy.integrate import quad

from python_case import PARAMETERS, on_ranks, still_gas
from starling import InputError, Limited, RunError, Simulation


def cooling(gas, time):
    return -3 * gas["InternalEnergies"]


@pytest.mark.parametrize("scheme", ["sphenix", "gadget2", "pressure-energy"])
def test_cooling_follows_its_exponential(scheme):
    run = still_gas(keys={"SPH": PARAMETERS["SPH"] | {"scheme": scheme}})
    run.add_heating(cooling)
    for time in 0.13, 0.5, 1:
        run.advance_to(time)
        np.testing.assert_allclose(run.read("gas", "InternalEnergies"), 0.01 * np.exp(-3 * time), rtol=1.5e-3)


def test_a_drag_gives_its_decay_to_second_order():
    def error(step):
        run = still_gas(fields={"Velocities": [0.2, 0, -0.1]})
        run.add_acceleration(lambda gas, time: Limited(-2 * gas["Velocities"], step))
        run.advance_to(1)
        return np.abs(run.read("gas", "Velocities").mean(axis=0)[::2] / [0.2, -0.1] / np.exp(-2) - 1).max()

    coarse, fine = error(1 / 31), error(1 / 63)
    assert fine < 1e-3
    assert 3.5 < coarse / fine < 4.5


def test_a_function_that_is_added_later_acts_from_then_on():
    run = still_gas()
    run.advance_to(0.37)
    run.add_heating(lambda gas, time: 0.02 * time)
    run.advance_to(1)
    np.testing.assert_allclose(run.read("gas", "InternalEnergies"), 0.01 + 0.01 * (1 - 0.37**2), rtol=1e-4)


def test_rates_are_physical_in_an_expanding_universe():
    """With matter alone, a = (1.5 H t)^(2/3). Here H is 1 today, and the particles feel no force but the given ones."""
    keys = PARAMETERS | {"TimeIntegration": {"dt_min": 1e-9, "dt_max": 0.01}, "ConstantPotential": {"g_cgs": [0, 0, 0]}}
    keys["Cosmology"] = {"h": 1 / 3.2407792894458e-18, "Omega_cdm": 1, "Omega_b": 0, "Omega_lambda": 0}
    keys["Cosmology"] |= {"a_begin": 0.5, "a_end": 1}
    lattice = {"Coordinates": np.indices((8,) * 3).reshape(3, -1).T / 8, "Velocities": 0, "Masses": 1 / 512}
    particles = {"gas": lattice | {"InternalEnergy": 0.01}, "dark_matter": lattice}
    flags = "--hydro --external-gravity --cosmology"
    with pytest.raises(InputError, match="comoving"):
        Simulation(keys, flags=flags, particles={"gas": lattice | {"InternalEnergies": 0.01}})
    run = Simulation(keys, flags=flags, particles=particles)
    run.add_heating(lambda gas, a: 0.1)
    for species in particles:
        run.add_acceleration(lambda active, a: [0.1 * a, 0, 0], species)
    run.advance_to(1)
    energy = 0.01 * 0.5**2 + quad(lambda a: 0.1 * a**2 * np.sqrt(a), 0.5, 1)[0]  # u a^2 changes by the heating alone.
    np.testing.assert_allclose(run.read("gas", "InternalEnergies"), energy, rtol=1e-3)
    for species in particles:
        speed = quad(lambda a: 0.1 * a * a * np.sqrt(a), 0.5, 1)[0]  # So does a v by the acceleration.
        np.testing.assert_allclose(run.read(species, "Velocities")[:, 0], speed, rtol=1e-3)


def test_it_is_called_once_a_step_with_the_active_particles_and_zero_changes_no_bit():
    energy = np.where(np.arange(16**3) == 100, 100, 0.01)
    hooked, plain = (still_gas(16, energy) for _ in range(2))
    hooked.read("gas", "Densities")
    calls = []
    hooked.add_heating(lambda gas, time: calls.append((time, len(gas["ParticleIDs"]))) or 0)
    times = [0]
    while hooked.time < 0.1:
        hooked.step()
        times.append(hooked.time)
    plain.advance_to(hooked.time)
    assert [time for time, _ in calls] == times
    assert min(count for _, count in calls) < 500 < calls[0][1] == 16**3
    np.testing.assert_array_equal(hooked.read("gas", "Velocities"), plain.read("gas", "Velocities"))


def test_each_rate_reaches_its_own_particle():
    run = still_gas(16, np.where(np.arange(16**3) == 100, 100, 1e-4))
    run.add_acceleration(lambda gas, time: np.outer(gas["ParticleIDs"] % 7, [0, 0, 0.01]))
    run.advance_to(0.02)
    is_quiet = np.abs(run.read("gas", "Velocities")[:, :2]).max(axis=1) < 1e-6
    is_quiet &= np.abs(run.read("gas", "Coordinates")[:, 0] - 0.5) < 0.2
    expected = run.read("gas", "ParticleIDs") % 7 * 0.01 * 0.02
    assert is_quiet.sum() > 1000
    np.testing.assert_allclose(run.read("gas", "Velocities")[is_quiet, 2], expected[is_quiet], atol=2e-5)


def test_a_checkpoint_goes_on_with_its_functions_and_not_without(tmp_path):
    whole = still_gas(jitter=0.1)
    whole.add_heating(cooling)
    whole.advance_to(0.41)
    whole.save(tmp_path / "saved.hdf5")
    resumed = still_gas(checkpoint=tmp_path / "saved.hdf5")
    for too_soon in (lambda: resumed.advance_to(1), lambda: resumed.write("gas", "Velocities", 0)):
        with pytest.raises(InputError, match="Add them again"):
            too_soon()
    resumed.add_heating(cooling)
    for run in whole, resumed:
        run.advance_to(1)
    np.testing.assert_array_equal(resumed.read("gas", "Velocities"), whole.read("gas", "Velocities"))


@pytest.mark.parametrize(
    ("function", "error", "cause"),
    [
        (lambda gas, time: 1 / 0, ZeroDivisionError, "division"),
        (lambda gas, time: gas["Density"], KeyError, "There are Coordinates"),
        (lambda gas, time: gas["Velocities"], InputError, "shape"),
        (lambda gas, time: None, TypeError, "real numbers"),
        (lambda gas, time: np.where(gas["ParticleIDs"] == 7, np.nan, 0), RunError, "particle 7 the rate nan"),
    ],
)
def test_a_faulty_function_ends_the_run_with_its_cause(function, error, cause):
    run = still_gas()
    run.add_heating(function)
    with pytest.raises(error, match=cause):
        run.step()
    with pytest.raises(RunError, match="has failed"):
        run.read("gas", "Masses")


def test_a_run_whose_function_refers_to_it_is_freed():
    def make():
        run = still_gas()
        run.add_heating(lambda gas, time: 0 * run.end)
        run.step()
        return weakref.ref(run)

    reference = make()
    gc.collect()
    assert reference() is None


@pytest.mark.debian
def test_python_can_exit_while_a_daemon_thread_runs(tmp_path):
    script = (
        "import threading, time\nrun = still_gas(keys={'TimeIntegration': dict(time_end=1e9, dt_min=0, dt_max=1)})\n"
    )
    script += "run.add_heating(lambda gas, time: 0)\n"
    script += (
        "threading.Thread(target=run.advance_to, args=[1e9], daemon=True).start()\ntime.sleep(0.3)\nresult = 'done'"
    )
    assert on_ranks(tmp_path, 1, script) == ["done"]


@pytest.mark.debian
def test_an_exception_on_one_rank_reaches_all(tmp_path):
    script = "run = still_gas(16, comm=comm)\n"
    script += "run.add_heating(lambda gas, time: 0 / (rank != 1 or time < 0.2))\nrun.advance_to(1)"
    first, second, third = on_ranks(tmp_path, 3, script)
    assert second == "ZeroDivisionError: division by zero"
    assert first == third == "RunError: The heating function raised " + second
