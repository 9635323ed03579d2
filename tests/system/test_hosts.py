"""Four ranks on three hosts, over TCP, give the results of one rank."""

import subprocess
from dataclasses import replace

import numpy as np
import pytest

from harness import REPOSITORY
from restart_case import assert_same_results, results, universe, wrapped

SIDE = 14

# The last rank is stopped for three quarters of the time.
STUTTER = """if [ "$OMPI_COMM_WORLD_RANK" = 3 ]; then
  while kill -STOP $$; do sleep 0.03; kill -CONT $$; echo >>stops; sleep 0.01; done >/dev/null 2>&1 &
fi"""


@pytest.fixture(scope="module")
def expected(starling, tmp_path_factory):
    if (
        subprocess.run(["unshare", "--net", "--pid", "--mount-proc", "--fork", "true"], capture_output=True).returncode
        != 0
    ):
        pytest.skip("The hosts need root, and namespaces of their own.")
    case = universe(tmp_path_factory.mktemp("alone"), SIDE)
    starling.simulate(case)
    return results(case)


@pytest.mark.parametrize("trouble", ["none", "slow link", "slow rank"])
@pytest.mark.debian
def test_three_hosts_give_the_bits_of_one_rank(starling, tmp_path, expected, trouble):
    case = universe(tmp_path, SIDE)
    program = wrapped(starling, case, STUTTER if trouble == "slow rank" else "")
    program = replace(program, launcher=REPOSITORY / "tests" / "mpirun-hosts")
    program.simulate(case, ranks=4, env={"LINK_RATE": "20mbit" if trouble == "slow link" else ""})

    assert_same_results(case, expected)
    assert np.loadtxt(case / "hosts.txt").min() > 1e6
    assert (case / "stops").exists() == (trouble == "slow rank")
