"""A run goes on past its first end, from its checkpoint or from a snapshot."""

import shutil

import h5py
import numpy as np
import pytest

from harness import REPOSITORY, load_snapshot, make_case, snapshots
from restart_case import assert_same_results, attempt, blast, results, steps, the_error, universe
from small_case import header, settings
from starling_tools.common import parameters
from starling_tools.common.setup import Particles, Setup


def until(time: float) -> list[str]:
    return settings("TimeIntegration", time_end=time)


def test_a_binary_stays_on_its_circle_through_two_extensions(starling, tmp_path):
    """Two masses of 2, a distance of 1 apart, turn at an angular speed of 2."""
    keys = parameters.timeline(1, 2, 0.002) | parameters.gravity(0.001) | parameters.unit_newton_constant()
    bodies = Particles(np.array([[0.5, 0, 0], [-0.5, 0, 0]]), np.array([[0, 1.0, 0], [0, -1, 0]]), 2.0)
    Setup((1, 1, 1), False, "--self-gravity", keys, None, bodies).write(tmp_path)
    starling.simulate(tmp_path)
    for end, ranks in ((1.7, 2), (3, 1)):
        said = starling.simulate(tmp_path, "--restart", *until(end), ranks=ranks).stdout
        assert f"and is now {end}" in said

    times = [header(path)["Time"][0] for path in snapshots(tmp_path)]
    assert times == [0, 0.5, 1, 1.5, 1.7, 2, 2.5, 3]
    for time, path in zip(times, snapshots(tmp_path), strict=True):
        exact = 0.5 * np.array([np.cos(2 * time), np.sin(2 * time), 0])
        np.testing.assert_allclose(load_snapshot(path)["PartType1/Coordinates"][0], exact, atol=1e-4)
    assert np.loadtxt(tmp_path / "statistics.txt")[:, 1].tolist() == times
    assert steps(tmp_path)[:, 0].tolist() == list(range(len(steps(tmp_path))))


@pytest.mark.parametrize(
    ("make", "first", "later"),
    [
        (blast, until(0.02), until(0.05)),
        (universe, settings("Cosmology", a_end=0.25 * 1.03**2), settings("Cosmology", a_end=0.29)),
    ],
)
def test_an_extension_has_the_same_bits_on_any_layout_and_agrees_with_one_long_run(
    starling, tmp_path, make, first, later
):
    finished, stopped, long = (make(tmp_path / name, 10) for name in ("finished", "stopped", "long"))
    starling.simulate(finished, *first)
    last = int(steps(finished)[-1, 0])
    starling.simulate(finished, "--restart", *later)

    starling.simulate(stopped, *first, "--steps=2", ranks=2)
    for step, ranks, threads in ((last, 3, 1), (last + 1, 1, 2), (last + 2, 4, 1), (10**6, 2, 2)):
        starling.simulate(stopped, "--restart", *later, f"--steps={step - 1}", ranks=ranks, threads=threads)
    assert_same_results(stopped, results(finished))

    starling.simulate(long, *later)
    assert [path.name for path in snapshots(finished)] == [path.name for path in snapshots(long)]
    found, expected = (load_snapshot(snapshots(case)[-1]) for case in (finished, long))
    for name in ("PartType0/Velocities", "PartType0/InternalEnergies", "PartType1/Velocities"):
        assert np.abs(found[name] - expected[name]).mean() < 0.02 * np.abs(expected[name]).mean(), name


def test_an_earlier_end_is_refused(starling, tmp_path):
    starling.simulate(blast(tmp_path, 4), "--steps=1")
    assert "can only put it later" in the_error(attempt(starling, tmp_path, "--restart", *until(0.03)), 2)


def test_a_checkpoint_of_version_2_can_be_extended(starling, tmp_path):
    case = shutil.copytree(REPOSITORY / "tests/formats/2", tmp_path / "case")
    starling.simulate(case, "--restart", *settings("Cosmology", a_end=0.3))
    assert 0.28 in steps(case)[:, 2]
    assert header(snapshots(case)[-1])["Scale-factor"] == 0.3


@pytest.mark.parametrize("has_alphas", [True, False], ids=["own", "SWIFT's"])
@pytest.mark.parametrize(
    ("case", "switch", "least"), [("sedov", "ViscosityParameters", 0.4), ("sod", "DiffusionParameters", 1e-3)]
)
def test_a_snapshot_restarts_the_switches_of_sphenix(starling, tmp_path, has_alphas, case, switch, least):
    first, second = make_case(case, tmp_path / "first"), make_case(case, tmp_path / "second")
    starling.simulate(first)
    last = shutil.copy(snapshots(first)[-1], second / "ics.hdf5")
    given, time = load_snapshot(last), header(last)["Time"][0]
    with h5py.File(last, "r+") as file:
        if not has_alphas:
            del file["PartType0/ViscosityAlphas"]
    starling.simulate(second, "--steps=0", *settings("TimeIntegration", time_begin=time, time_end=2 * time), ranks=2)

    found = load_snapshot(snapshots(second)[0])
    assert given[f"PartType0/{switch}"].mean() > least
    for name in ("ViscosityAlphas", switch, "InternalEnergies"):
        before, after = given[f"PartType0/{name}"], found[f"PartType0/{name}"]
        assert np.abs(after - before).mean() <= 0.05 * before.mean(), name
    if has_alphas:
        np.testing.assert_array_equal(found["PartType0/ViscosityAlphas"], given["PartType0/ViscosityAlphas"])
