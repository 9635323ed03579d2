"""Runs in a given field: --external-gravity."""

from pathlib import Path

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from harness import load_snapshot, snapshots
from small_case import PARAMETERS, assert_refused, assert_same_particles, initial_conditions, small_case

POINT_MASS = """\
PointMassPotential:
  position: [0, 0, 0]
  useabspos: 0
  mass: 2
  timestep_mult: 0.01
"""
DURATION = 0.25
LONGER = [
    argument
    for key in ("TimeIntegration:time_end", "Snapshots:delta_time", "Statistics:delta_time")
    for argument in ("-P", f"{key}:{DURATION}")
]


def with_field(directory: Path, section: str, flags: str) -> Path:
    (directory / "flags").write_text(flags)
    with (directory / "params.yml").open("a") as file:
        file.write(section)
    return directory


def ring(radius: np.ndarray, angle: np.ndarray) -> np.ndarray:
    return np.stack([radius * np.cos(angle), radius * np.sin(angle), np.zeros_like(angle)], axis=1)


RADII = np.linspace(0.1, 0.4, 40)
PHASES = np.arange(40.0)
RATES = np.sqrt(2 / RADII**3)


def orbits(directory: Path) -> Path:
    """Dark matter on circular orbits about the middle of the box. Without --hydro the gas is not read."""
    small_case(directory, side=2, dark=len(RADII))
    with initial_conditions(directory) as file:
        file["PartType1/Coordinates"][:] = 0.5 + ring(RADII, PHASES)
        file["PartType1/Velocities"][:] = ring(RADII * RATES, PHASES + np.pi / 2)
    return with_field(directory, POINT_MASS, "--external-gravity")


def test_circular_orbits_keep_their_phase_and_energy_on_any_ranks(starling, tmp_path):
    one, three = orbits(tmp_path / "one"), orbits(tmp_path / "three")
    starling.simulate(one, *LONGER)
    starling.simulate(three, *LONGER, ranks=3)

    positions = load_snapshot(snapshots(one)[-1])["PartType1/Coordinates"]
    np.testing.assert_allclose(positions, 0.5 + ring(RADII, PHASES + RATES * DURATION), atol=2e-4)
    kinetic, potential = np.loadtxt(one / "statistics.txt", usecols=(13, 15), unpack=True)
    np.testing.assert_allclose(potential, -2 * kinetic, rtol=1e-3)
    np.testing.assert_allclose(kinetic + potential, -kinetic[0], rtol=1e-4)
    assert_same_particles(snapshots(three)[-1], snapshots(one)[-1])


def test_gas_falls_freely_in_a_uniform_field(starling, tmp_path):
    section = "ConstantPotential:\n  g_cgs: [0, -320, 0]\n"  # The unit of acceleration is 32 cm/s^2.
    with_field(small_case(tmp_path, periodic=True), section, "--hydro --external-gravity")
    starling.simulate(tmp_path)

    first, last = (load_snapshot(path)["PartType0/Velocities"] for path in snapshots(tmp_path))
    np.testing.assert_allclose((last - first).mean(axis=0), [0, -10 * 0.003, 0], atol=1e-5)


def test_the_flag_without_a_section_is_bad_input(starling, tmp_path):
    outcome = starling(small_case(tmp_path), "--hydro", "--external-gravity", "params.yml")
    assert outcome.status == 2
    assert "PointMassPotential" in outcome.output


TWO_GALAXIES = """\
Potential:
  type: [hernquist, hernquist, constant]
HernquistPotential:
  mass: 2
  scalelength: 0.1
  epsilon: 0
  timestep_mult: 0.002
HernquistPotential_2:
  mass: 0.5
  scalelength: 0.05
  epsilon: 0
  timestep_mult: 0.002
  position: [0.3, 0, 0.1]
  velocity: [0, 1.5, 0]
ConstantPotential:
  g_cgs: [0, 0, 32]
"""


def pull(offsets: np.ndarray, mass: float, scale: float) -> np.ndarray:
    radii = np.linalg.norm(offsets, axis=1, keepdims=True)
    return -mass * offsets / radii / (radii + scale) ** 2


@pytest.mark.parametrize("begin", [0, -0.1])
def test_particles_follow_a_host_and_its_orbiting_satellite(starling, tmp_path, begin):
    """The first body of the reference is the satellite's centre. The unit of acceleration is 32 cm/s^2."""

    def rates(_, state):
        position, velocity = state.reshape(2, -1, 3)
        acceleration = pull(position, 2, 0.1) + [0, 0, 1]
        acceleration[1:] += pull(position[1:] - position[0], 0.5, 0.05)
        return np.ravel([velocity, acceleration])

    def follow(state, start, end):
        return solve_ivp(rates, (start, end), np.ravel(state), rtol=1e-10, atol=1e-12).y[:, -1].reshape(2, -1, 3)

    (orbits(tmp_path) / "params.yml").write_text(PARAMETERS.format(periodic=0) + TWO_GALAXIES)
    starling.simulate(tmp_path, *LONGER, "-P", f"TimeIntegration:time_begin:{begin}", ranks=2)
    first, last = (load_snapshot(snapshots(tmp_path)[index]) for index in (0, -1))
    satellite = follow([[[0.3, 0, 0.1]], [[0, 1.5, 0]]], 0, begin)
    bodies = [first["PartType1/Coordinates"] - 0.5, first["PartType1/Velocities"]]
    expected = follow(np.concatenate([satellite, bodies], axis=1), begin, DURATION)[0, 1:]
    np.testing.assert_allclose(last["PartType1/Coordinates"] - 0.5, expected, atol=5e-4)


def test_a_second_section_that_the_list_leaves_out_is_refused(starling, tmp_path):
    (orbits(tmp_path) / "params.yml").write_text(PARAMETERS.format(periodic=0) + TWO_GALAXIES)
    assert_refused(starling, tmp_path, "HernquistPotential_2", "-P", "Potential:type:hernquist")
