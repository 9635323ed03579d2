"""Steps that free memory as they go, and steps that are rewound and repeated, give the right result."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import check_forces
from harness import count_tasks, load_snapshot, snapshots
from restart_case import assert_same_results, attempt, blast, results, steps, the_error, universe
from starling_tools.common import parameters
from starling_tools.common.setup import Particles, Setup

SWEEP = "--sweep-above=0"
STEPS, DT = 8, 1 / 32
DUST = {"scheme": "minimal", "viscosity_alpha": 0, "CFL_condition": 1e6}


def spray(count: int, flags: str, more: parameters.Parameters, sph: parameters.Section = DUST) -> Setup:
    """Cold gas from which a particle shoots out, so that its kernel outgrows the plan. Dust takes fixed steps."""
    rng = np.random.default_rng(3)
    gas = Particles(rng.uniform(0.3, 0.7, (count, 3)), rng.normal(0, 0.1, (count, 3)), 0.1 / count, 1e-12)
    gas.position[0], gas.velocity[0] = 0.48, 14
    keys = parameters.timeline(STEPS * DT, 1, DT) | parameters.sph() | parameters.unit_newton_constant() | more
    keys["SPH"] |= {"max_volume_change": 1e30, **sph}
    return Setup((1, 1, 1), False, f"--hydro {flags}", keys, gas)


def has_repeated_a_sweep_with_gravity(case: Path) -> bool:
    """Each attempt frees the sources in a task or solves the mesh, which is also solved once ahead of step 0."""
    return max(count_tasks(case, "release"), count_tasks(case, "mesh potential") - 1) > len(steps(case))


@pytest.mark.parametrize("flags", [[], [SWEEP]])
def test_repeated_steps_keep_to_the_leapfrog(starling, tmp_path, flags):
    field = {"vrot": 1, "epsilon": 0.5, "position": "[0, 0, 0]", "useabspos": 1}
    spray(700, "--external-gravity", {"IsothermalPotential": field}).write(tmp_path)
    starling.simulate(tmp_path, "--trace", *flags)
    attempts_of_the_one_cell = count_tasks(tmp_path, "force")
    assert attempts_of_the_one_cell > len(steps(tmp_path)) == STEPS + 1

    first, last = map(load_snapshot, snapshots(tmp_path))
    x, v = first["PartType0/Coordinates"], first["PartType0/Velocities"].astype(float)
    for _ in range(STEPS):
        v = v - DT / 2 * x / (np.sum(x**2, axis=1, keepdims=True) + 0.5**2)
        x = x + DT * v
        v = v - DT / 2 * x / (np.sum(x**2, axis=1, keepdims=True) + 0.5**2)
    np.testing.assert_allclose(last["PartType0/Coordinates"], x, atol=1e-5)
    np.testing.assert_allclose(last["PartType0/Velocities"], v, atol=1e-4)
    assert check_forces.check(snapshots(tmp_path)[-1], samples=700)["h_max"] < 1e-3


@pytest.mark.parametrize("mesh", [None, 16])
def test_dust_on_repeated_steps_falls_as_dark_matter_does(starling, tmp_path, mesh):
    gravity = parameters.gravity(0.05, mesh)
    gravity["Gravity"]["eta"] = 1e3
    dust = replace(spray(1500, "--self-gravity", gravity), periodic=mesh is not None)
    if mesh:
        dust.parameters["SPH"]["h_max"] = 0.25
    dust.write(tmp_path / "dust")
    replace(dust, flags="--self-gravity", gas=None, dark_matter=replace(dust.gas, energy=None)).write(tmp_path / "dark")
    starling.simulate(tmp_path / "dust", SWEEP, "--trace")
    starling.simulate(tmp_path / "dark")
    assert has_repeated_a_sweep_with_gravity(tmp_path / "dust")

    found = load_snapshot(snapshots(tmp_path / "dust")[-1])["PartType0/Velocities"]
    first, last = (load_snapshot(path)["PartType1/Velocities"] for path in snapshots(tmp_path / "dark"))
    assert np.abs(found - last).max() < 1e-3 * np.abs(last - first).max()


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_particle_that_is_ruined_in_a_step_to_be_repeated_is_named(starling, tmp_path, ranks):
    """In step 2 it lands so near a point mass that its acceleration is infinite."""
    field = {"mass": 1e-20, "position": "[1e-35, 0, 0]", "useabspos": 1}
    setup = spray(1500, "--external-gravity", {"PointMassPotential": field})
    setup.gas.position[:] -= 0.5
    setup.gas.position[76], setup.gas.velocity[76] = -2 * DT, 1
    setup.write(tmp_path)
    message = the_error(attempt(starling, tmp_path, ranks=ranks, timeout=60), 1)
    assert re.search(r"time 0.0625, particle 77\b", message)


def viscous_spray(directory: Path) -> Path:
    """Of several cells, with individual steps, its own gravity and as much dark matter."""
    setup = spray(1500, "--self-gravity --limiter", parameters.gravity(0.05), {"CFL_condition": 0.3})
    replace(setup, dark_matter=Particles(1 - setup.gas.position, 0.0, 1e-4)).write(directory)
    return directory


def gadget2_strip(directory: Path) -> Path:
    """The other scheme, which keeps other fields, in a box with a seam."""
    rng = np.random.default_rng(4)
    gas = Particles(rng.uniform(0, 1, (4000, 3)) * (8, 1, 1), rng.normal(0, 0.3, (4000, 3)), 1e-3, 1.0)
    keys = parameters.timeline(0.04, 1, 0.02) | parameters.sph()
    keys["SPH"] |= {"scheme": "gadget2"}
    Setup((8, 1, 1), True, "--hydro --limiter", keys, gas).write(directory)
    return directory


@pytest.fixture(scope="module", params=[blast, universe, viscous_spray, gadget2_strip])
def unswept(request, starling, tmp_path_factory):
    case = request.param(tmp_path_factory.mktemp("unswept"))
    starling.simulate(case)
    return request.param, results(case)


@pytest.mark.parametrize(("ranks", "threads"), [(1, 1), (1, 2), (3, 2)])
def test_a_sweep_changes_no_bit(starling, tmp_path, unswept, ranks, threads):
    make, expected = unswept
    starling.simulate(make(tmp_path), SWEEP, "--trace", ranks=ranks, threads=threads)
    assert_same_results(tmp_path, expected)
    if make is viscous_spray and ranks == 1:
        assert has_repeated_a_sweep_with_gravity(tmp_path)
