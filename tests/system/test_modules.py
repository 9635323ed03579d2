"""What a physics module may rely on. The modules are tests/modules/exercise.cpp and the manual's walk-through."""

import numpy as np
import pytest
from scipy.spatial import cKDTree

from harness import EXAMPLES, REPOSITORY, Program, count_tasks, load_snapshot, make_case, snapshots
from restart_case import assert_same_results, attempt, blast, results, steps, the_error, universe
from small_case import header, initial_conditions, settings, small_case
from test_sweeps import DT, STEPS, SWEEP, spray

EVERYTHING = settings("Exercise", sending=0.05, heating=1e-3, converting=0.004, removing=0.004, halvings=1)


@pytest.fixture(scope="module")
def extended(starling) -> Program:
    return Program(starling.path.with_name("starling_with_modules"))


def labelled(case):
    """Gives each gas particle its ID as a label."""
    with initial_conditions(case) as file:
        file["PartType0/Labels"] = file["PartType0/ParticleIDs"][:].astype(float)
    return case


def column(snapshot, name, types=(0, 4)):
    return np.concatenate([snapshot.get(f"PartType{kind}/{name}", []) for kind in types])


def test_the_manual_shows_the_module_that_is_built():
    assert (EXAMPLES / "module/relaxation.cpp").read_text() in (REPOSITORY / "docs/modules.md").read_text()


def test_the_walk_through_cools_as_it_should(extended, tmp_path):
    case = small_case(tmp_path, periodic=True)
    with initial_conditions(case) as file:
        file["PartType0/Coordinates"][:] = (np.indices((8,) * 3).reshape(3, -1).T + 0.5) / 8
        file["PartType0/Velocities"][:] = 0
        file["PartType0/InternalEnergy"][:] = 5
    keys = settings("Relaxation", energy=1, time_scale=0.002) + settings("TimeIntegration", dt_max=1e-4)
    extended.simulate(case, *keys)
    last = load_snapshot(snapshots(case)[-1])
    exact = 1 + 4 * np.exp(-0.003 / 0.002)
    np.testing.assert_allclose(last["PartType0/InternalEnergies"], exact, rtol=1e-5)
    np.testing.assert_allclose(last["PartType0/RadiatedEnergies"], 5 - exact, rtol=1e-5)


@pytest.mark.parametrize("flags", [[], [SWEEP]])
def test_a_source_acts_once_in_a_step_that_is_repeated(extended, tmp_path, flags):
    spray(700, "", {"Exercise": {"sending": 0.1}}).write(tmp_path)
    extended.simulate(tmp_path, "--trace", *flags)
    assert count_tasks(tmp_path, "force") > len(steps(tmp_path))
    np.testing.assert_allclose(load_snapshot(snapshots(tmp_path)[-1])["PartType0/Ages"], STEPS * DT, rtol=1e-6)


def test_a_source_sees_all_the_time_of_particles_that_are_woken(extended, tmp_path):
    case = make_case("sedov", tmp_path, 16)
    extended.simulate(case, *settings("Exercise", sending=0.002, heating=0.5), "-PTimeIntegration:dt_max:1")
    end = header(snapshots(case)[-1])["Time"][0]
    np.testing.assert_allclose(load_snapshot(snapshots(case)[-1])["PartType0/Ages"], end, rtol=1e-5)


def test_a_module_cannot_join_on_a_restart(extended, tmp_path):
    extended.simulate(blast(tmp_path), "--steps=2")
    outcome = attempt(extended, tmp_path, "--restart", *settings("Relaxation", energy=1, time_scale=1))
    assert "cannot change on a restart" in the_error(outcome, 2)


@pytest.mark.parametrize("ranks", [1, 3])
def test_messages_reach_just_the_neighbours_and_read_their_fields(extended, tmp_path, ranks):
    case = labelled(small_case(tmp_path, side=20, periodic=True))
    ending = settings("TimeIntegration", time_end=1e-4, dt_max=1e-4)
    extended.simulate(case, *ending, *settings("Exercise", sending=1), ranks=ranks)
    assert len(steps(case)) == 2
    last = load_snapshot(snapshots(case)[-1])
    x = last["PartType0/Coordinates"]
    support = header(snapshots(case)[-1], "HydroScheme")["Kernel gamma"] * last["PartType0/SmoothingLengths"]
    within = [
        np.concatenate(cKDTree(x, boxsize=1).query_ball_point(x, support * slack)) for slack in (0.999999, 1.000001)
    ]
    fewest, most = (np.bincount(receivers) - 1 for receivers in within)
    assert np.all((fewest <= last["PartType0/Greetings"]) & (last["PartType0/Greetings"] <= most))
    assert np.mean(fewest == most) > 0.99


@pytest.mark.parametrize("make", [blast, universe])
def test_modules_give_the_same_bits_on_any_layout_and_after_a_restart(extended, tmp_path, make):
    def run(name, *arguments, **how):
        if not (tmp_path / name).exists():
            labelled(make(tmp_path / name, 14))
        extended.simulate(tmp_path / name, *EVERYTHING, *arguments, **how)
        return tmp_path / name

    alone = run("alone")
    expected = results(alone)
    last = load_snapshot(snapshots(alone)[-1])
    assert len(last["PartType4/Masses"]) > 10
    assert 0.5 in last["PartType0/Shares"]
    assert column(last, "Shares").sum() < 14**3 - 10
    assert last["PartType0/Greetings"].max() > 3

    assert_same_results(run("threads", ranks=2, threads=2), expected)
    assert_same_results(run("ranks", SWEEP, ranks=5), expected)
    run("resumed", f"--steps={len(steps(alone)) // 2}", ranks=3)
    assert_same_results(run("resumed", "--restart", ranks=2), expected)


def test_converting_and_splitting_keep_mass_fields_and_unique_ids(extended, tmp_path):
    case = labelled(blast(tmp_path))
    extended.simulate(case, *settings("Exercise", converting=0.01, halvings=2), ranks=2)
    first, last = (load_snapshot(snapshots(case)[i]) for i in (0, -1))
    labels = column(last, "Labels").astype(int)
    np.testing.assert_allclose(np.bincount(labels, column(last, "Masses"))[1:], first["PartType0/Masses"], rtol=1e-6)
    np.testing.assert_array_equal(np.bincount(labels, column(last, "Shares"))[1:], 1)
    ids = column(last, "ParticleIDs", (0, 1, 4))
    assert len(np.unique(ids)) == len(ids) > 2500


def test_random_numbers_remove_the_expected_share_in_a_run_without_gravity(extended, tmp_path):
    case = small_case(tmp_path, side=16, periodic=True)
    keys = settings("Exercise", removing=0.02) + settings("TimeIntegration", dt_max=0.003 / 16)
    extended.simulate(case, *keys, "--steps=9")
    extended.simulate(case, *keys, "--restart", ranks=2)
    survival = 0.98 ** (len(steps(case)) - 1)
    left = len(load_snapshot(snapshots(case)[-1])["PartType0/Masses"])
    assert abs(left - 4096 * survival) < 4 * np.sqrt(4096 * survival * (1 - survival))


def test_heat_for_inactive_particles_is_neither_lost_nor_doubled(extended, tmp_path):
    def energy_and_messages(name, heating):
        case = labelled(make_case("sedov", tmp_path / name, 16))
        extended.simulate(case, *settings("Exercise", sending=0.002, heating=heating))
        last = load_snapshot(snapshots(case)[-1])
        mass = last["PartType0/Masses"].astype(float)
        each = last["PartType0/InternalEnergies"] + 0.5 * np.sum(last["PartType0/Velocities"] ** 2, axis=1)
        return mass @ each, heating * (mass @ last["PartType0/Greetings"])

    plain, _ = energy_and_messages("plain", 0)
    heated, given = energy_and_messages("heated", 0.5)
    assert given > 0.5 * plain
    assert heated - plain == pytest.approx(given, rel=0.02)


@pytest.mark.parametrize(
    ("misuse", "words"),
    [
        ("read", "`ageing` reads the field Labels"),
        ("write", "`ageing` writes the field Labels"),
        ("neighbour", "Digests of a neighbour"),
    ],
)
def test_an_undeclared_access_ends_the_run(extended, tmp_path, misuse, words):
    outcome = attempt(extended, small_case(tmp_path), *settings("Exercise", sending=1, misuse=misuse))
    assert words in the_error(outcome, 1)
