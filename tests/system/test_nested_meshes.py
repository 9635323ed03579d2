"""A zoom's nested meshes give the force of an Ewald sum, wherever the zoom lies and whatever runs it."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import direct_gravity
from harness import Program, count_tasks, load_snapshot, make_case, snapshots
from restart_case import assert_same_results, results
from starling_tools.cases import zoom
from starling_tools.common import lattice, parameters
from starling_tools.common.setup import Particles, Setup

SIDE, SOFTENING, DURATION = zoom.MODEL.side, 0.01, 1e-6


def released(directory, shift=0.0, levels=3, softening=SOFTENING, mesh=48):
    """Writes a zoom at rest with G = 1, and returns its positions and masses. The fine particles come first."""
    made = zoom.build(24, np.random.default_rng(2), region=zoom.Region(levels))
    position = (np.vstack([made.dark_matter.position, made.background.position]) + shift) % SIDE
    mass = np.append(np.full(24**3, made.dark_matter.mass), made.background.mass)
    keys = parameters.timeline(DURATION, 1, DURATION) | parameters.gravity(softening, mesh)
    bodies = Particles(position, 0.0, mass)
    Setup((SIDE,) * 3, True, "-G", keys | parameters.unit_newton_constant(), dark_matter=bodies).write(directory)
    return position, mass


def force_errors(directory, position, mass, softening=SOFTENING):
    sample = np.arange(0, 24**3, 61)
    measured = load_snapshot(snapshots(directory)[-1])["PartType1/Velocities"][sample] / DURATION
    exact = direct_gravity.periodic(position, mass, softening, sample, SIDE)
    return np.linalg.norm(measured - exact, axis=1) / np.linalg.norm(exact, axis=1)


def solves(directory):
    """Each solve of a mesh has as many of these tasks."""
    return count_tasks(directory, "mesh forces")


@pytest.mark.parametrize(
    ("shift", "levels", "mesh", "bound"),
    [(0.0, 3, 48, 0.01), (np.array([50.0, 47.0, 21.3]), 4, 48, 0.01), (0.0, 2, 12, 0.025)],
    ids=["centred", "across-faces", "first-mesh-fills-the-box"],
)
def test_the_forces_on_a_nearly_even_lattice_match_the_ewald_sum(starling, tmp_path, shift, levels, mesh, bound):
    """At redshift 49 the pulls of the neighbours cancel to a few per cent, and each mesh adds its error."""
    position, mass = released(tmp_path, shift, levels, mesh=mesh)
    starling.simulate(tmp_path, ranks=2)
    errors = force_errors(tmp_path, position, mass)
    assert np.median(errors) < bound
    assert np.percentile(errors, 90) < 2 * bound


def test_a_wide_softening_leaves_out_the_meshes_that_it_would_reach_across(starling, tmp_path):
    for name, softening in [("narrow", SOFTENING), ("wide", 1.0)]:
        position, mass = released(tmp_path / name, softening=softening)
        starling.simulate(tmp_path / name, "--trace")
    assert solves(tmp_path / "wide") < solves(tmp_path / "narrow")
    assert np.median(force_errors(tmp_path / "wide", position, mass, 1.0)) < 0.02


def cube(count, side, centre, rng):
    return (
        lattice.cubic((count,) * 3, side / count) + centre - side / 2 + rng.normal(0, 0.1 * side / count, (count**3, 3))
    )


def test_a_wide_kernel_that_reaches_no_fine_particle_changes_no_force_on_them(starling, tmp_path):
    """Leaves of very unequal masses have boxes that reach far beyond their particles, into the fine region."""
    rng, found = np.random.default_rng(4), []
    fine, coarse = Particles(cube(24, 6.25, 50, rng), 0.0, (6.25 / 24) ** 3), rng.uniform(0, SIDE, (4096, 3))
    coarse = coarse[np.abs(coarse - 50).max(axis=1) > 6.3]
    gas = Particles(coarse, 0.0, SIDE**3 / 4096 * rng.lognormal(0, 1, len(coarse)), 1e-6)
    keys = parameters.timeline(DURATION, 1, DURATION) | parameters.gravity(0.005, 48) | parameters.sph()
    for softening in (0.005, 0.9):
        keys["Gravity"] |= {f"{frame}_baryon_softening": softening for frame in ("comoving", "max_physical")}
        Setup((SIDE,) * 3, True, "-G -s", keys | parameters.unit_newton_constant(), gas, fine).write(tmp_path)
        starling.simulate(tmp_path)
        found.append(load_snapshot(snapshots(tmp_path)[-1])["PartType1/Velocities"])
    assert (np.linalg.norm(found[0] - found[1], axis=1) < 1e-3 * np.linalg.norm(found[0], axis=1)).all()


def test_two_distant_fine_regions_get_no_mesh_that_spans_both(starling, tmp_path):
    """That would have 1,000 points along each axis. One region is a level finer than the other."""
    rng, spacing = np.random.default_rng(1), SIDE / 48 / 32
    lattices = [(32, 16 * spacing, 28.1), (16, 16 * spacing, 78.1), (16, SIDE, 50)]
    position = np.vstack([cube(*each, rng) for each in lattices]) % SIDE
    mass = np.concatenate([np.full(count**3, (side / count) ** 3) for count, side, _ in lattices])
    keys = parameters.timeline(DURATION, 1, DURATION) | parameters.gravity(1e-3, 48) | parameters.unit_newton_constant()
    Setup((SIDE,) * 3, True, "-G", keys, dark_matter=Particles(position, 0.0, mass)).write(tmp_path)
    limited = Program(Path(shutil.which("prlimit")))
    assert limited(tmp_path, "--data=2000000000", str(starling.path), "-G", "params.yml").status == 0
    assert np.median(force_errors(tmp_path, position, mass, 1e-3)) < 0.01


def test_the_potential_is_that_of_one_fine_mesh(starling, tmp_path):
    """On a mesh as fine as the particles, none is nested."""
    found = []
    for mesh in (48, 192):
        released(tmp_path / str(mesh), levels=2, mesh=mesh)
        starling.simulate(tmp_path / str(mesh))
        found.append(load_snapshot(snapshots(tmp_path / str(mesh))[-1])["PartType1/Potentials"][: 24**3])
    assert np.abs(found[0] - found[1]).max() < 0.02 * np.ptp(found[1])


@pytest.mark.parametrize(("ranks", "threads", "options"), [(3, 2, []), (2, 1, ["--sweep-above=1"])])
def test_a_zoom_has_the_same_bits_on_any_layout_and_after_a_restart(starling, tmp_path, ranks, threads, options):
    alone, shared = (make_case("zoom", tmp_path / name, 16) for name in ("alone", "shared"))
    until = ["-PCosmology:a_end:0.3", "-PSnapshots:scale_factor_first:0.15", "-PTimeIntegration:dt_max:0.1"]
    starling.simulate(alone, *until)
    starling.simulate(shared, *until, *options, "--steps=41", "-PRestarts:enable:1", "-PRestarts:onexit:1", threads=2)
    starling.simulate(shared, *until, *options, "--restart", "--trace", ranks=ranks, threads=threads)
    assert_same_results(shared, results(alone))
