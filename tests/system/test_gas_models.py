"""The isothermal gas, pressure-energy SPH, boundary particles and tracers, against exact solutions."""

import numpy as np
import pytest
from scipy.optimize import brentq

from harness import load_snapshot, make_example, snapshots
from restart_case import assert_same_results, blast, results
from small_case import assert_refused, header, initial_conditions, settings, small_case
from starling_tools.common import parameters
from starling_tools.common.setup import Particles, Setup

GAMMA = 5 / 3
ISOTHERMAL = settings("EoS", isothermal_internal_energy=1.5)  # The speed of sound is 1.
PRESSURE_ENERGY = settings("SPH", scheme="pressure-energy")


def tube(directory, velocity, energy, end, count=1000, periodic=True, flags="--hydro"):
    """Gas of density 1 on the line from 0 to 1. `velocity` is a function of x."""
    x = (np.arange(count) + 0.5) / count
    gas = Particles(np.outer(x, [1, 0, 0]), np.outer(velocity(x), [1, 0, 0]), 1 / count, energy)
    Setup((1, 1, 1), periodic, flags, parameters.timeline(end, 1, 0.01) | parameters.sph(), gas, dimension=1).write(
        directory
    )
    return directory


def final_gas(case):
    last = load_snapshot(snapshots(case)[-1])
    gas = {name.removeprefix("PartType0/"): values for name, values in last.items()}
    return gas | {"x": gas["Coordinates"][:, 0], "v": gas["Velocities"][:, 0]}


@pytest.mark.parametrize("scheme", ["sphenix", "minimal"])
def test_isothermal_streams_collide_in_shocks_that_compress_by_the_squared_mach_number(starling, tmp_path, scheme):
    """At a speed of 8/3 the Mach number is 3, and the shocks move at 1/3. The file's energies do not count."""
    case = tube(tmp_path, lambda x: -8 / 3 * np.sign(x - 0.5), None, 0.1, periodic=False)
    starling.simulate(case, *ISOTHERMAL, *settings("SPH", scheme=scheme))
    gas = final_gas(case)
    distance = np.abs(gas["x"] - 0.5)
    assert np.median(gas["Densities"][(distance > 0.01) & (distance < 0.025)]) == pytest.approx(9, rel=0.02)
    assert distance[gas["Densities"] > 5].max() == pytest.approx(0.1 / 3, rel=0.05)
    np.testing.assert_allclose(gas["Pressures"], gas["Densities"], rtol=1e-6)
    assert np.all(gas["InternalEnergies"] == 1.5)
    assert header(snapshots(case)[-1], "HydroScheme")["Equation of state"] == b"Isothermal"


def test_an_isothermal_sound_wave_stands_still_after_three_quarters_of_a_crossing(starling, tmp_path):
    case = tube(tmp_path, lambda x: 1e-3 * np.sin(2 * np.pi * x), 7.0, 0.25, count=200)
    starling.simulate(case, *ISOTHERMAL, *settings("TimeIntegration", time_end=0.75))
    gas = final_gas(case)
    assert np.abs(gas["v"]).max() < 1e-4  # It would be 0.98e-3 at the adiabatic speed.
    assert np.ptp(gas["Densities"]) == pytest.approx(2e-3, rel=0.05)


def test_pressure_energy_solves_the_shock_tube_with_a_smooth_contact(starling, tmp_path):
    def speed_behind_shock(p):
        return (p - 0.1) * np.sqrt(2 / ((GAMMA + 1) * 0.25) / (p + 0.1 * (GAMMA - 1) / (GAMMA + 1)))

    def speed_behind_rarefaction(p):
        return 2 * np.sqrt(GAMMA) / (GAMMA - 1) * (1 - p ** ((GAMMA - 1) / (2 * GAMMA)))

    pressure = brentq(lambda p: speed_behind_shock(p) - speed_behind_rarefaction(p), 0.1, 1)
    velocity = speed_behind_shock(pressure)
    blips = []
    for name, scheme in [("pressure", PRESSURE_ENERGY), ("density", settings("SPH", scheme="minimal"))]:
        case = make_example("shock_tube", tmp_path / name)
        starling.simulate(case, *scheme)
        gas, time = final_gas(case), header(snapshots(case)[-1])["Time"][0]
        between = (gas["x"] > 1 + 0.1 * velocity * time) & (gas["x"] < 1 + 1.4 * velocity * time)
        assert np.median(gas["Pressures"][between]) == pytest.approx(pressure, rel=0.01)
        assert np.median(gas["v"][between]) == pytest.approx(velocity, rel=0.01)
        blips.append(np.abs(gas["Pressures"][between] / pressure - 1).max())
    assert blips[0] < 0.5 * blips[1]


def test_a_boundary_that_keeps_its_velocity_is_a_piston(starling, tmp_path):
    """A piston at speed 1 drives a strong shock at 4/3 into cold gas, which it leaves 4 times as dense."""
    case = tube(tmp_path, lambda x: 1.0 * (x < 0.05), 1e-6, 0.4, periodic=False)
    with initial_conditions(case) as file:
        file["PartType0/Coordinates"][:50, 0] = 0.05 - (np.arange(50)[::-1] + 0.5) / 4000
    starling.simulate(case, *settings("BoundaryParticles", boundary_particle_max_id=50))
    gas = final_gas(case)
    assert np.all(gas["v"][:50] == 1)
    shocked = (gas["x"] > 0.48) & (gas["x"] < 0.56)
    assert np.median(gas["Densities"][shocked]) == pytest.approx(4, rel=0.02)
    assert np.median(gas["InternalEnergies"][shocked]) == pytest.approx(0.5, rel=0.02)
    assert gas["x"][gas["v"] > 0.5].max() == pytest.approx(0.05 + 0.4 * 4 / 3, abs=0.005)


@pytest.mark.parametrize("periodic", [False, True])
def test_fixed_particles_of_either_species_stay_where_they_are(starling, tmp_path, periodic):
    case = small_case(tmp_path, dark=100, periodic=periodic)
    keys = settings("BoundaryParticles", boundary_particle_max_id=512 + 50, enable_fixed_position=1)
    starling.simulate(case, *keys, *settings("Gravity", mesh_side_length=16), "-PTimeIntegration:dt_max:0.001")
    first, last = map(load_snapshot, snapshots(case))
    moved = np.concatenate(
        [np.any(last[f"PartType{k}/Coordinates"] != first[f"PartType{k}/Coordinates"], axis=1) for k in (0, 1)]
    )
    assert moved.tolist() == [False] * 562 + [True] * 50


@pytest.mark.parametrize(("feels", "fallen"), [(0, 0), (1, -0.5)])
def test_a_boundary_falls_only_if_it_feels_gravity(starling, tmp_path, feels, fallen):
    case = tube(tmp_path, np.zeros_like, 1.0, 0.25, count=100, periodic=False, flags="--hydro --external-gravity")
    keys = settings("BoundaryParticles", boundary_particle_max_id=100, enable_grav_acceleration=feels)
    starling.simulate(case, *keys, *settings("ConstantPotential", g_cgs="[-2, 0, 0]"))
    np.testing.assert_allclose(final_gas(case)["v"], fallen, rtol=1e-5)


def test_tracers_move_with_the_flow_across_ranks_restarts_and_snapshots(starling, tmp_path):
    case = tube(tmp_path, lambda x: np.full_like(x, 30), 1e-3, 0.11, count=5000)
    with initial_conditions(case) as file:
        file["PartType0/Dye"] = np.sin(2 * np.pi * file["PartType0/Coordinates"][:, 0])
        file["PartType0/Number"] = np.arange(5000, dtype=np.int16).reshape(-1, 1)
    keys = settings("Tracers", names="[Dye, 'Number']") + settings("InitialConditions", replicate=2)
    starling.simulate(case, *keys, "--steps=20", ranks=3)
    starling.simulate(case, *keys, "--restart", ranks=2)
    again = settings("InitialConditions", file_name=snapshots(case)[-1].name) + settings(
        "TimeIntegration", time_end=0.12
    )
    starling.simulate(case, *keys, *again)
    gas = final_gas(case)
    np.testing.assert_allclose(gas["Dye"], np.sin(2 * np.pi * (gas["x"] - 30 * 0.12)), atol=1e-3)
    np.testing.assert_array_equal(gas["Number"], np.tile(np.arange(5000), 2))


@pytest.mark.parametrize(
    "keys", [ISOTHERMAL, PRESSURE_ENERGY, settings("BoundaryParticles", boundary_particle_max_id=300)]
)
def test_each_has_the_same_bits_on_any_layout_and_after_a_restart(starling, tmp_path, keys):
    starling.simulate(blast(tmp_path / "alone"), *keys)
    starling.simulate(blast(tmp_path / "spread"), *keys, "--steps=5", ranks=3)
    starling.simulate(tmp_path / "spread", *keys, "--restart", ranks=2, threads=2)
    assert_same_results(tmp_path / "spread", results(tmp_path / "alone"))


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        (ISOTHERMAL + settings("SPH", scheme="gadget2"), "needs an ideal gas"),
        (ISOTHERMAL + PRESSURE_ENERGY, "needs an ideal gas"),
        (settings("EoS", barotropic_core_density=1), "an equation of state that Starling does not have"),
        (settings("SPH", equation_of_state="isothermal-gas"), "EoS:isothermal_internal_energy is required"),
        (settings("BoundaryParticles", enable_fixed_position=1), "boundary_particle_max_id is required"),
        (settings("BoundaryParticles", boundary_particle_max_id=9, jet_power=1), "a jet"),
        (
            settings(
                "BoundaryParticles", boundary_particle_max_id=9, enable_fixed_position=1, enable_grav_acceleration=1
            ),
            "must be 0",
        ),
        (
            settings("BoundaryParticles", boundary_particle_max_id=9) + settings("InitialConditions", replicate=2),
            "new IDs",
        ),
        (
            settings("BoundaryParticles", enable_fixed_positon=1),
            "Did you mean BoundaryParticles:enable_fixed_position?",
        ),
        (settings("Tracers", names="Dye"), "lacks the dataset Dye"),
        (settings("Tracers", names="Pairs"), "one value for each"),
        (settings("Tracers", names="Broken"), "It must be finite"),
        (settings("Tracers", names="masses"), "already have a dataset"),
        (settings("Tracers", names="[Dye, Dye]"), "already have a dataset"),
        (settings("Tracers", names="../Header"), "letters, digits and underscores"),
    ],
)
def test_refusals(starling, tmp_path, keys, words):
    with initial_conditions(small_case(tmp_path)) as file:
        file["PartType0/Pairs"] = np.ones((512, 2))
        file["PartType0/Broken"] = np.full(512, np.nan)
    assert_refused(starling, tmp_path, words, *keys)
