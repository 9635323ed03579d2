"""Valid but hard initial conditions give the right answer, or a message that names the particle."""

import re
from pathlib import Path

import numpy as np
import pytest

import check_forces
from harness import case_flags, load_snapshot, snapshots
from starling_tools.common import lattice, parameters
from starling_tools.common.setup import Particles, Setup

END = 0.01


def write(directory: Path, gas=None, dark=None, periodic=False, gravity=False, end=END) -> Path:
    settings = parameters.timeline(end, 1, end) | parameters.sph()
    flags = "--hydro --limiter" if gas else ""
    if gravity or dark:
        settings |= parameters.gravity(0.01) | parameters.unit_newton_constant()
        flags += " --self-gravity"
    Setup((1, 1, 1), periodic, flags, settings, gas, dark).write(directory)
    return directory


def jittered(side: int) -> np.ndarray:
    """A lattice in the unit box, on a grid of 2^-20 so that shifting it is exact."""
    position = lattice.cubic((side,) * 3, 1 / side) + np.random.default_rng(1).uniform(-0.3, 0.3, (side**3, 3)) / side
    return np.round(position * 2**20) / 2**20


def gas_at(position: np.ndarray, velocity=0.0, energy=1.0, h=None) -> Particles:
    return Particles(position, velocity, 1 / len(position), energy, h)


def final_state(starling, directory: Path, *arguments: str, **how) -> dict[str, np.ndarray]:
    starling.simulate(directory, *arguments, timeout=60, **how)
    fields = load_snapshot(snapshots(directory)[-1])
    assert [name for name, values in fields.items() if not np.isfinite(values).all()] == []
    return fields


def assert_like_brute_force(directory: Path) -> None:
    bounds = {"density_max": 1e-4, "h_max": 1e-3, "potential_max": 1e-3}
    errors = check_forces.check(snapshots(directory)[-1], samples=2500)
    assert {name: error for name, error in errors.items() if name in bounds and not error < bounds[name]} == {}


def attempt(starling, directory: Path, **how):
    return starling(directory, *case_flags(directory), "params.yml", timeout=60, **how)


@pytest.mark.parametrize("guess", [1e-12, 1e6])
def test_a_poor_h_changes_nothing(starling, tmp_path, guess):
    hinted = final_state(starling, write(tmp_path / "hinted", gas_at(jittered(10), h=guess), periodic=True))
    plain = final_state(starling, write(tmp_path / "plain", gas_at(jittered(10)), periodic=True))
    np.testing.assert_allclose(hinted["PartType0/SmoothingLengths"], plain["PartType0/SmoothingLengths"], rtol=3e-4)


@pytest.mark.parametrize("shift", [-0.5, 1e5])
def test_a_body_outside_an_open_box_moves_as_one_inside(starling, tmp_path, shift):
    inside = final_state(starling, write(tmp_path / "inside", gas_at(jittered(11)), gravity=True))
    outside = final_state(starling, write(tmp_path / "outside", gas_at(jittered(11) + shift), gravity=True))
    np.testing.assert_allclose(outside["PartType0/Coordinates"] - shift, inside["PartType0/Coordinates"], atol=1e-5)
    assert_like_brute_force(tmp_path / "outside")


def test_a_periodic_box_wraps_its_faces_and_what_lies_outside(starling, tmp_path):
    position = jittered(11) - 0.5
    position[:3] = [[1, 0.5, 0.5], [0.3, -1e-17, 0.2], [-7, 12, 1]]
    found = final_state(starling, write(tmp_path, gas_at(position), periodic=True))["PartType0/Coordinates"]
    assert ((found >= 0) & (found < 1)).all()
    assert np.abs(lattice.nearest_image(found - position, 1.0)).max() < 0.01
    assert_like_brute_force(tmp_path)


def test_a_thousand_softened_bodies_at_one_point_run(starling, tmp_path):
    position = np.vstack([np.full((1000, 3), 0.3), jittered(5)])
    found = final_state(starling, write(tmp_path, dark=Particles(position, 0.0, 1e-3)), ranks=2)
    assert np.ptp(found["PartType1/Coordinates"][:1000], axis=0).max() < 1e-6
    assert_like_brute_force(tmp_path)


@pytest.mark.parametrize("others", [0, 8])
def test_a_thousand_gas_particles_at_one_point_are_refused_by_id(starling, tmp_path, others):
    position = np.vstack([jittered(8)[: others**3], np.full((1000, 3), 0.3)])
    outcome = attempt(starling, write(tmp_path, gas_at(position)), ranks=2)
    assert outcome.status == 2, outcome.output
    (named,) = re.findall(r"particle (\d+) shares its position", outcome.output)
    assert int(named) > others**3


@pytest.mark.parametrize("periodic", [False, True])
@pytest.mark.parametrize("count", [1, 2])
def test_one_or_two_gas_particles_run(starling, tmp_path, count, periodic):
    position = np.array([[0.4, 0.5, 0.5], [0.6, 0.5, 0.5]])[:count]
    write(tmp_path, gas_at(position, velocity=np.array([0, 1.0, 0])), periodic=periodic, gravity=not periodic)
    found = final_state(starling, tmp_path)
    np.testing.assert_allclose(found["PartType0/Coordinates"].mean(axis=0), position.mean(axis=0) + [0, END, 0], 1e-6)
    assert (found["PartType0/Densities"] > 0).all()


@pytest.mark.parametrize("dt_max", [END, 1e4 * END])
def test_a_lone_body_coasts_under_any_dt_max(starling, tmp_path, dt_max):
    write(tmp_path, dark=Particles(np.full((1, 3), 0.5), 2.0, 1.0))
    found = final_state(starling, tmp_path, "--steps=10", "-P", f"TimeIntegration:dt_max:{dt_max}")
    np.testing.assert_allclose(found["PartType1/Coordinates"], 0.5 + 2 * END, rtol=1e-12)


@pytest.mark.parametrize("scheme", ["sphenix", "gadget2"])
def test_a_clump_a_million_times_denser_and_a_far_particle_get_their_h(starling, tmp_path, scheme):
    position = np.vstack([jittered(9), 0.5 + 0.01 * jittered(9), [[300, 0.5, 0.5]]])
    found = final_state(starling, write(tmp_path, gas_at(position), end=1e-3), "-P", f"SPH:scheme:{scheme}")
    assert len(found["PartType0/ParticleIDs"]) == len(position)
    assert_like_brute_force(tmp_path)


def test_a_particle_held_at_h_max_is_counted_and_kept(starling, tmp_path):
    write(tmp_path, gas_at(np.vstack([jittered(6), [[300, 0.5, 0.5]]])))
    assert (
        "1 gas particle(s) are held at the smoothing length 1, the most that SPH:h_max allows"
        in starling.simulate(tmp_path, "-P", "SPH:h_max:1").stdout
    )
    found = load_snapshot(snapshots(tmp_path)[-1])
    assert found["PartType0/SmoothingLengths"][-1] == pytest.approx(1)
    np.testing.assert_array_equal(found["PartType0/Coordinates"][-1], [300, 0.5, 0.5])


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize(("field", "value"), [("energy", 1e20), ("velocity", 1e12)])
def test_a_runaway_particle_stops_the_run_and_is_named(starling, tmp_path, field, value, ranks):
    gas = gas_at(jittered(12), np.ones((12**3, 3)), np.ones(12**3))
    getattr(gas, field)[776] = value
    outcome = attempt(starling, write(tmp_path, gas, periodic=True, end=1.0), ranks=ranks)
    assert outcome.status == 1, outcome.output
    assert re.search(r"(Courant condition|change of volume), below TimeIntegration:dt_min", outcome.output)
    assert re.search(r"particle 777\b", outcome.output), outcome.output
    assert (tmp_path / "restart/swift.hdf5").exists()


def test_a_step_updates_only_the_few_particles_on_short_steps(starling, tmp_path):
    """A hot knot inside a cold cloud that fills 0.1% of the box."""
    cloud, knot = 0.45 + 0.1 * jittered(20), 0.5 + 0.002 * jittered(5)
    energy = np.repeat([1e-4, 1.0], [len(cloud), len(knot)])
    write(tmp_path, gas_at(np.vstack([cloud, knot]), energy=energy), end=0.1)
    starling.simulate(tmp_path, "--steps=30", "--no-io", ranks=2)
    updates = np.loadtxt(tmp_path / "timesteps.txt", usecols=7)
    assert updates[0] == len(energy)
    assert 0 < updates[1:].max() < 0.1 * len(energy)


@pytest.mark.parametrize(("length", "mass", "softening"), [(1e6, 1e-26, 1e-3), (1, 1e34, 1e-3), (1, 1, 1e-15)])
def test_periodic_gravity_is_the_same_in_extreme_units(starling, tmp_path, length, mass, softening):
    def kicks(folder, length, mass, softening):
        settings = parameters.timeline(1e-4, 1, 1e-4) | parameters.gravity(softening * length, 16)
        settings["Gravity"]["eta"] = 1e20
        settings["PhysicalConstants"] = {"G": length**3 / mass}
        dark = Particles(length * jittered(10), 0.0, mass / 1000)
        Setup((length,) * 3, True, "--self-gravity", settings, None, dark).write(folder)
        return final_state(starling, folder)["PartType1/Velocities"] / length

    plain = kicks(tmp_path / "plain", 1, 1, 1e-3)
    assert np.abs(kicks(tmp_path / "extreme", length, mass, softening) - plain).max() < 1e-4 * np.abs(plain).max()


def test_a_kernel_that_cannot_gather_its_own_mass_stops_growing(starling, tmp_path):
    gas = Particles(jittered(8), 0.0, np.r_[0.1, np.full(511, 1e-4)], 1.0)
    h = final_state(starling, write(tmp_path, gas), "-P", "SPH:use_mass_weighted_num_ngb:1")[
        "PartType0/SmoothingLengths"
    ]
    assert h[0] == pytest.approx(3**0.5)


def test_a_body_may_cross_a_periodic_box_many_times_in_a_step(starling, tmp_path):
    velocity = np.array([[100, 200, 300.25]]) / END
    write(tmp_path, gas_at(jittered(26)), Particles(np.full((1, 3), 0.5), velocity, 1e-9), periodic=True)
    fields = final_state(starling, tmp_path, "-P", "Gravity:mesh_side_length:32")
    assert np.abs(fields["PartType1/Coordinates"] - [0.5, 0.5, 0.75]).max() < 1e-3
