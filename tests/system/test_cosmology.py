"""Periodic gravity and comoving integration, against Ewald sums and exact solutions."""

import numpy as np
import pytest

import direct_gravity
from accept import misses
from compare import REFERENCE
from harness import load_snapshot, make_case, snapshots
from pancake_planes import Planes
from scores import SCORES
from scores.diagnostics import energies
from scores.snapshot import Run
from starling_tools.cases import CASES
from starling_tools.common import lattice, parameters
from starling_tools.common.setup import Particles, Setup


@pytest.mark.parametrize("case", ["zeldovich", "cosmo"])
def test_a_cosmological_case_scores_as_swift_does(starling, tmp_path, case):
    starling.simulate(make_case(case, tmp_path, CASES[case].DEFAULT_SIZE), threads=2)
    assert misses(SCORES[case](Run(tmp_path)), REFERENCE[case]["sphenix"]["scores"]) == []


def test_a_shocked_pancake_ends_with_the_energies_of_a_direct_integration(starling, tmp_path):
    """The shocked gas rings, so the phase at the end moves either energy by about 1%."""
    gravity = ["mesh_side_length:64", "a_smooth:2", "r_cut_max:6", "epsilon_fmm:1e-5"]
    directory = make_case("zeldovich", tmp_path, 12)
    starling.simulate(directory, "-PSPH:scheme:gadget2", *(f"-PGravity:{setting}" for setting in gravity), threads=2)
    final = Run(tmp_path).at_scale_factor(1.0)
    found = np.array([energies(final).kinetic, energies(final).thermal]) / final.gas("Masses").sum()
    np.testing.assert_allclose(found, Planes(12).final_energies(), rtol=0.025)


@pytest.mark.parametrize(
    ("case", "size", "steps", "soon"),
    [("cosmo", 16, 20, "scale_factor_first:0.025"), ("clustered", 28, 4, "time_first:1e-6")],
)
def test_periodic_runs_have_the_same_bits_on_any_layout(starling, tmp_path, case, size, steps, soon):
    found = []
    for ranks, threads in [(1, 1), (3, 2)]:
        directory = make_case(case, tmp_path / str(ranks), size)
        starling.simulate(directory, f"--steps={steps}", "-P", f"Snapshots:{soon}", ranks=ranks, threads=threads)
        assert len(snapshots(directory)) == 2
        found.append({name: values.tobytes() for name, values in load_snapshot(snapshots(directory)[1]).items()})
    assert found[0] == found[1]


def test_ranks_beyond_the_side_of_the_mesh_share_its_planes(starling, tmp_path):
    """Three ranks form each of eight teams, and the last is left over."""
    alone, shared = (make_case("clustered", tmp_path / name, 16) for name in ("alone", "shared"))
    options = ["--steps=2", "-PGravity:mesh_side_length:12", "-PSnapshots:time_first:1e-7", "--trace"]
    starling.simulate(alone, *options)
    starling.simulate(shared, *options, ranks=25)
    assert sum("mesh transform" in path.read_text() for path in shared.glob("trace_*.json")) == 24
    found, expected = (load_snapshot(snapshots(directory)[1]) for directory in (shared, alone))
    assert all(found[name].tobytes() == values.tobytes() for name, values in expected.items())


@pytest.mark.parametrize(
    ("mesh", "background", "mac"), [(12, 20, "adaptive"), (32, 2000, "adaptive"), (16, 2000, "geometric")]
)
def test_periodic_forces_match_the_ewald_sum(starling, tmp_path, mesh, background, mac):
    """A halo lies across a corner of the box. On the coarse mesh the tree reaches half-way across."""
    rng, softening, duration = np.random.default_rng(3), 1e-3, 1e-7
    halo = rng.normal(0, 0.02, (2000, 3)) * rng.uniform(0.05, 1, (2000, 1))
    position = np.vstack([halo, rng.uniform(0, 1, (background, 3))]) % 1
    mass = rng.uniform(0.5, 1.5, len(position)) / len(position)
    settings = parameters.timeline(duration, 1, duration) | parameters.gravity(softening, mesh)
    bodies = Particles(position, 0.0, mass)
    Setup((1, 1, 1), True, "-G", settings | parameters.unit_newton_constant(), dark_matter=bodies).write(tmp_path)
    starling.simulate(tmp_path, "-P", f"Gravity:MAC:{mac}", ranks=2)

    sample = np.arange(0, len(position), 10)
    measured = load_snapshot(snapshots(tmp_path)[-1])["PartType1/Velocities"][sample] / duration
    exact = direct_gravity.periodic(position, mass, softening, sample, 1.0)
    errors = np.linalg.norm(measured - exact, axis=1) / np.linalg.norm(exact, axis=1)
    assert np.median(errors) < 2e-3
    assert np.percentile(errors, 95) < 1e-2


@pytest.mark.parametrize("scheme", ["sphenix", "gadget2", "minimal"])
def test_expanding_gas_cools_adiabatically_and_slows_down(starling, tmp_path, scheme):
    """In a matter-dominated universe a free particle has v = v_0 a_0 / a, and travels a known comoving distance."""
    setup = CASES["zeldovich"].build(12, np.random.default_rng(1))
    side, speed, energy = setup.box[0], np.array([300.0, 0, -100.0]), 50.0
    start = lattice.bcc((6, 6, 6), side / 6)
    setup.gas, setup.flags = Particles(start, speed, 1.0, energy), "--cosmology --hydro"
    setup.write(tmp_path)
    starling.simulate(tmp_path, "-P", f"SPH:scheme:{scheme}", "-P", "SPH:adiabatic_index:1.4")

    final, a_0, hubble = load_snapshot(snapshots(tmp_path)[-1]), 0.02, 100.0
    travelled = speed * a_0 * 2 / hubble * (a_0**-0.5 - 1)
    assert np.abs(lattice.nearest_image(final["PartType0/Coordinates"] - start - travelled, side)).max() < 1e-3
    np.testing.assert_allclose(final["PartType0/Velocities"], np.tile(speed * a_0, (len(start), 1)), atol=1e-2)
    np.testing.assert_allclose(final["PartType0/InternalEnergies"], energy * a_0 ** (3 * 0.4), rtol=1e-3)
