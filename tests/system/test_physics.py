"""Small runs against exact solutions and brute force."""

import numpy as np
import pytest

import check_forces
from harness import load_snapshot, make_case, snapshots
from scores import SCORES
from scores.snapshot import Run
from starling_tools.common import lattice, parameters
from starling_tools.common.setup import Particles, Setup

each_scheme = pytest.mark.parametrize("scheme", ["sphenix", "gadget2", "minimal"])

# The size, and bounds on the scores. Those against exact solutions are about a fifth above
# what the worst scheme reaches at this low resolution.
BOUNDS = {
    "sod": (16, {"l1_density": 0.03, "l1_velocity": 0.06, "l1_pressure": 0.035, "energy_drift": 1e-3}),
    "sedov": (16, {"l1_density": 0.6, "l1_velocity": 0.7, "shock_radius_error": 0.07, "energy_drift": 3e-3}),
    "evrard": (10, {"l1_log10_density": 0.22, "l1_energies": 0.25, "energy_drift": 4e-3}),
}


@each_scheme
@pytest.mark.parametrize("case", BOUNDS)
def test_a_case_follows_its_exact_solution_and_matches_brute_force(starling, tmp_path, case, scheme):
    size, bounds = BOUNDS[case]
    starling.simulate(make_case(case, tmp_path, size), "-P", f"SPH:scheme:{scheme}")
    forces = check_forces.check(snapshots(tmp_path)[-1], samples=200)
    assert forces["density_max"] < 1e-4
    assert forces["h_max"] < 1e-3
    assert case != "evrard" or forces["potential_max"] < 1e-3
    scores = SCORES[case](Run(tmp_path))
    assert abs(scores["momentum_drift"]) < 1e-4
    assert {name: scores[name] for name, bound in bounds.items() if not abs(scores[name]) < bound} == {}


@each_scheme
def test_uniform_gas_crosses_a_periodic_box_unchanged(starling, tmp_path, scheme):
    start, velocity = lattice.bcc((8, 8, 8), 1 / 8), np.array([13.0, -7.0, 2.5])
    gas = Particles(start, velocity, 1 / len(start), 0.1)
    Setup((1, 1, 1), True, "--hydro", parameters.timeline(0.25, 1, 0.01) | parameters.sph(), gas).write(tmp_path)
    starling.simulate(tmp_path, "-P", f"SPH:scheme:{scheme}")
    initial, final = (load_snapshot(path) for path in snapshots(tmp_path))
    assert np.abs(lattice.nearest_image(final["PartType0/Coordinates"] - start - 0.25 * velocity, 1.0)).max() < 1e-4
    np.testing.assert_allclose(final["PartType0/Densities"], initial["PartType0/Densities"], rtol=1e-3)
    np.testing.assert_allclose(final["PartType0/InternalEnergies"], 0.1, rtol=1e-3)


def test_two_bodies_keep_to_their_kepler_ellipse(starling, tmp_path):
    """With G, the total mass and the semi-major axis all 1, the period is 2 pi. The eccentricity is 0.5."""
    shares = np.array([[0.25], [-0.75]])
    bodies = Particles(2 + shares * [1.5, 0, 0], shares * [0, 3**-0.5, 0], np.array([0.75, 0.25]))
    settings = parameters.timeline(2 * np.pi, 2, 0.004) | parameters.gravity(0.01) | parameters.unit_newton_constant()
    Setup((4, 4, 4), False, "--self-gravity", settings, dark_matter=bodies).write(tmp_path)
    starling.simulate(tmp_path)
    closest, back = (load_snapshot(path) for path in snapshots(tmp_path)[-2:])
    np.testing.assert_allclose(closest["PartType1/Coordinates"], 2 + shares * [-0.5, 0, 0], atol=2e-4)
    np.testing.assert_allclose(back["PartType1/Coordinates"], bodies.position, atol=2e-4)
    np.testing.assert_allclose(back["PartType1/Velocities"], bodies.velocity, atol=2e-4)
    np.testing.assert_allclose(back["PartType1/Potentials"], [-0.25 / 1.5, -0.75 / 1.5], rtol=1e-4)
