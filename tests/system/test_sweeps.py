"""Steps that free memory as they go, and steps that are rewound and repeated, give the right result."""

import json
from pathlib import Path

import numpy as np
import pytest

import check_forces
from harness import load_snapshot, snapshots
from restart_case import assert_same_results, blast, results, steps, universe
from small_case import settings
from starling_tools.common import parameters
from starling_tools.common.setup import Particles, Setup

SWEEP = "--sweep-above=0"
STEPS, DT, SPEED, CORE = 8, 1 / 32, 1.0, 0.5


def spray(count: int) -> Setup:
    """Cold gas on fixed steps. Some of it shoots out, so its kernels outgrow the plan."""
    rng = np.random.default_rng(3)
    velocity = rng.normal(0, 0.1, (count, 3))
    velocity[::100] *= 100
    gas = Particles(rng.uniform(0.3, 0.7, (count, 3)), velocity, 0.1 / count, 1e-12)
    keys = parameters.timeline(STEPS * DT, 1, DT) | parameters.sph()
    keys["SPH"] |= {"CFL_condition": 1e6, "max_volume_change": 1e30}
    keys["IsothermalPotential"] = {"vrot": SPEED, "epsilon": CORE, "position": "[0, 0, 0]", "useabspos": 1}
    return Setup((1, 1, 1), False, "--hydro --external-gravity", keys, gas)


def heavy_spray(directory: Path) -> Path:
    """Of several cells, with its own gravity and as much dark matter."""
    setup = spray(1500)
    keys = setup.parameters | parameters.gravity(0.05) | parameters.unit_newton_constant()
    dark = Particles(1 - setup.gas.position, 0.0, 1e-4)
    Setup((1, 1, 1), False, f"{setup.flags} --self-gravity", keys, setup.gas, dark).write(directory)
    return directory


@pytest.mark.parametrize("flags", [[], [SWEEP]])
def test_repeated_steps_keep_to_the_leapfrog(starling, tmp_path, flags):
    spray(700).write(tmp_path)
    starling.simulate(tmp_path, "--trace", *settings("SPH", scheme="minimal", viscosity_alpha=0), *flags)
    events = json.loads((tmp_path / "trace_0.json").read_text())["traceEvents"]
    attempts_of_the_one_cell = sum(event["name"] == "force" for event in events)
    assert attempts_of_the_one_cell > len(steps(tmp_path)) == STEPS + 1

    first, last = (load_snapshot(path) for path in snapshots(tmp_path))
    x, v = first["PartType0/Coordinates"], first["PartType0/Velocities"].astype(float)
    for _ in range(STEPS):
        v = v - DT / 2 * SPEED**2 * x / (np.sum(x**2, axis=1, keepdims=True) + CORE**2)
        x = x + DT * v
        v = v - DT / 2 * SPEED**2 * x / (np.sum(x**2, axis=1, keepdims=True) + CORE**2)
    np.testing.assert_allclose(last["PartType0/Coordinates"], x, atol=1e-5)
    np.testing.assert_allclose(last["PartType0/Velocities"], v, atol=1e-4)
    assert check_forces.check(snapshots(tmp_path)[-1], samples=700)["h_max"] < 1e-3


@pytest.fixture(scope="module", params=[blast, universe, heavy_spray])
def unswept(request, starling, tmp_path_factory):
    case = request.param(tmp_path_factory.mktemp("unswept"))
    starling.simulate(case)
    return request.param, results(case)


@pytest.mark.parametrize(("ranks", "threads"), [(1, 1), (1, 2), (3, 2)])
def test_a_sweep_changes_no_bit(starling, tmp_path, unswept, ranks, threads):
    make, expected = unswept
    starling.simulate(make(tmp_path), SWEEP, ranks=ranks, threads=threads)
    assert_same_results(tmp_path, expected)
