"""The examples run as their README says, and the tubes and orbits come out right."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from harness import EXAMPLES, LAUNCHER, load_snapshot, make_example, snapshots
from small_case import settings
from starling_tools.exact import riemann
from starling_tools.exact.flow import Flow


@pytest.mark.parametrize("name", sorted(path.parent.name for path in EXAMPLES.glob("*/params.yml")))
def test_an_example_takes_a_few_steps_on_two_ranks(starling, tmp_path, name):
    tools = {"STARLING": f"{LAUNCHER} -np 2 {starling.path}", "PYTHON": sys.executable}
    command = [EXAMPLES / "run", name, "--threads=1", "--steps=2"]
    run = subprocess.run(command, cwd=tmp_path, env=os.environ | tools, capture_output=True, text=True, timeout=120)
    assert run.returncode == 0, run.stderr
    assert "starling: warning" not in run.stderr
    assert np.loadtxt(tmp_path / "timesteps.txt")[:, 0].tolist() == [0, 1, 2, 3]
    fields = load_snapshot(snapshots(tmp_path)[0])
    assert fields
    assert all(np.isfinite(values).all() for values in fields.values())


def tube_errors(starling, directory: Path, dimension: int, along: int, *flags: str) -> np.ndarray:
    """The mean errors of the density, the velocity and the pressure."""
    starling.simulate(make_example("shock_tube", directory, f"--dimension={dimension}", f"--along={along}"), *flags)
    gas = {name.removeprefix("PartType0/"): values for name, values in load_snapshot(snapshots(directory)[-1]).items()}
    assert not gas["Coordinates"][:, dimension:].any()
    assert not gas["Velocities"][:, dimension:].any()
    x = gas["Coordinates"][:, 0] - 1
    exact = riemann.solve(x / 0.2, Flow(1.0, 0.0, 1.0), Flow(0.25, 0.0, 0.1))
    found = Flow(gas["Densities"], gas["Velocities"][:, 0], gas["Pressures"])
    return np.abs(np.subtract(found, exact))[:, np.abs(x) < 0.5].mean(axis=1)


# A square lattice that is stretched along one axis needs a wide kernel to reach its neighbours there.
@pytest.mark.parametrize(("dimension", "kernel", "eta"), [(1, "cubic_spline", 1.2348), (2, "wendland-C4", 1.8)])
def test_the_shock_tube_converges_on_the_exact_solution(starling, tmp_path, dimension, kernel, eta):
    flags = settings("SPH", kernel=kernel, resolution_eta=eta)
    coarse, fine = (tube_errors(starling, tmp_path / str(along), dimension, along, *flags) for along in (64, 256))
    assert (fine < 0.5 * coarse).all(), (coarse, fine)
    assert (fine < 0.015).all(), fine


def test_the_orbits_keep_their_energy_and_the_first_its_radius(starling, tmp_path):
    starling.simulate(make_example("orbits", tmp_path), "-P", "Snapshots:delta_time:1")
    statistics = np.loadtxt(tmp_path / "statistics.txt")
    kinetic, energy = statistics[:, 13], statistics[:, 13] + statistics[:, 15]
    assert np.ptp(energy) < 0.01 * np.ptp(kinetic)
    bodies = load_snapshot(snapshots(tmp_path)[-1])
    radii = np.linalg.norm(bodies["PartType1/Coordinates"] - 50, axis=1)
    assert radii[0] == pytest.approx(8, rel=1e-3)
    np.testing.assert_allclose(bodies["PartType1/Potentials"], -4300920 / (radii + 20), rtol=1e-4)
