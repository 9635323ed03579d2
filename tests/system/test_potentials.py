"""Runs in a given field: --external-gravity."""

from pathlib import Path

import numpy as np

from harness import load_snapshot, snapshots
from small_case import assert_same_particles, initial_conditions, small_case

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
