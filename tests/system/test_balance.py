"""The work is repartitioned by what it has cost, and no partition changes a result."""

import re

import numpy as np
import pytest

from harness import make_case, make_example
from restart_case import assert_same_results, results, steps

STEPS = "--steps=60"
REBUILT, REPARTITIONED = 1, 4


def blast(directory):
    """At first all particles are alike, and then only the few around the blast are at work."""
    return make_case("sedov", directory, 24)


@pytest.fixture(scope="module")
def expected(starling, tmp_path_factory):
    case = blast(tmp_path_factory.mktemp("alone"))
    starling.simulate(case, STEPS, "--param=Restarts:enable:0")
    return results(case)


@pytest.mark.parametrize("cut", ["metis", "curve", "grid"])
def test_every_cut_gives_the_bits_of_one_rank(starling, tmp_path, expected, cut):
    outcome = starling.simulate(
        blast(tmp_path), STEPS, "--param=Restarts:enable:0", f"--partition={cut}", "--verbose=2", ranks=5
    )
    assert_same_results(tmp_path, expected)

    flags = steps(tmp_path)[1:, 13].astype(int)
    if cut != "grid":
        assert any(flags & (REBUILT | REPARTITIONED) == REPARTITIONED), "Whole cells never changed hands."
    assert len(re.findall(r"^Step .* busiest", outcome.stdout, re.MULTILINE)) == len(flags) + 1
    # One rank cannot be the busiest by more over the run than the busiest of each step is.
    each = np.array(
        re.findall(r"^Step [1-9].* work (\S+) ms a rank, busiest (\S+)", outcome.stdout, re.MULTILINE), float
    )
    summed = float(re.search(r"^Summed .* has (\S+) times", outcome.stdout, re.MULTILINE)[1])
    assert 1 <= summed <= 1.002 * np.average(each[:, 1], weights=each[:, 0])


@pytest.mark.parametrize(("cut", "least", "most"), [("metis", 1, 1.3), ("curve", 1, 1.3), ("grid", 1.8, 5)])
def test_cuts_by_cost_balance_a_clustered_box_and_equal_volumes_do_not(starling, tmp_path, cut, least, most):
    """Work is each thread's processor time, so other load on the machine does not count."""
    all_active = ["--param=TimeIntegration:dt_max:1e-7", "--param=TimeIntegration:dt_min:1e-12"]
    case = make_case("clustered", tmp_path, 28)
    said = starling.simulate(case, "--steps=12", "--no-io", *all_active, f"--partition={cut}", ranks=5).stdout
    assert least <= float(re.search(r"^Summed .* has (\S+) times", said, re.MULTILINE)[1]) <= most


def test_a_rank_writes_to_its_neighbours_only_and_once_in_each_phase(starling, tmp_path):
    """A ring of gas, cut into arcs, leaves each rank two neighbours however many there are."""
    phases = ("requests", "positions", "densities", "wake-ups")  # Top leaves this small have no subtrees to send.
    make_example("shock_tube", tmp_path, "--along=40000")
    for ranks in (3, 12):
        said = starling.simulate(tmp_path, "--no-io", "--steps=4", "--partition=curve", "--verbose=2", ranks=ranks)
        most = [int(count) for count in re.findall(r"^Step [1-9].* at most (\d+)", said.stdout, re.MULTILINE)]
        assert np.median(most) == 2 * len(phases), said.stdout
