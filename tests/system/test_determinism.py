"""Every particle field has the same bits on any number of ranks and threads."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from harness import count_tasks, load_snapshot, make_case, snapshots
from restart_case import assert_same_results, results
from starling_tools.cases import CASES
from starling_tools.common import parameters
from starling_tools.common.setup import Particles, Setup

LAYOUTS = [(1, 2), (2, 1), (3, 2), (7, 1)]


def shortened(setup: Setup, end: float) -> Setup:
    return replace(setup, parameters=setup.parameters | parameters.timeline(end, 2, end / 4))


def sedov() -> Setup:
    """Sixteen cells, with a blast that wakes particles across their faces."""
    return shortened(CASES["sedov"].build(16, np.random.default_rng(1)), 0.004)


def evrard() -> Setup:
    return shortened(CASES["evrard"].build(16, np.random.default_rng(1)), 0.04)


def colliding_balls(count: int) -> Setup:
    """Each is of gas and dark matter. They start outside the box and change cells on their way."""
    rng = np.random.default_rng(2)

    def species(**fields) -> Particles:
        side = rng.choice([-1.0, 1.0], (count, 1))
        offset = rng.normal(0, 0.15, (count, 3))
        return Particles(
            offset + side * [0.4, 0.05, 0], side * [-4.0, 0, 0], rng.uniform(0.2, 1, count) / count, **fields
        )

    settings = parameters.sph() | parameters.gravity(0.03) | parameters.unit_newton_constant()
    setup = Setup((1, 1, 1), False, "--hydro --self-gravity --limiter", settings, species(energy=0.1), species())
    return shortened(setup, 0.03)


SETUPS = {
    "sedov": sedov,
    "evrard": evrard,
    "gas_and_dark_matter": lambda: colliding_balls(1200),
    "fewer_cells_than_ranks": lambda: colliding_balls(150),
}


def outputs(starling, setup: Setup, directory: Path, ranks: int, threads: int) -> list[dict[str, np.ndarray]]:
    setup.write(directory)
    starling.simulate(directory, ranks=ranks, threads=threads)
    return [load_snapshot(path) for path in snapshots(directory)]


@pytest.fixture(scope="module", params=SETUPS)
def serial(request, starling, tmp_path_factory):
    setup = SETUPS[request.param]()
    return setup, outputs(starling, setup, tmp_path_factory.mktemp(request.param), 1, 1)


@pytest.mark.parametrize(("ranks", "threads"), LAYOUTS)
def test_any_layout_gives_the_bits_of_one_thread(starling, tmp_path, serial, ranks, threads):
    setup, expected = serial
    assert not np.array_equal(expected[0]["PartType0/Velocities"], expected[-1]["PartType0/Velocities"])
    for got, wanted in zip(outputs(starling, setup, tmp_path, ranks, threads), expected, strict=True):
        assert got.keys() == wanted.keys()
        for name, values in wanted.items():
            assert np.isfinite(values).all(), name
            assert got[name].tobytes() == values.tobytes(), name


@pytest.mark.parametrize("ranks", [1, 2])
def test_direct_sums_that_threads_share_keep_their_bits(starling, tmp_path, ranks):
    alone, shared = (make_case("clustered", tmp_path / name, 20) for name in ("alone", "shared"))
    starling.simulate(alone, "--trace", threads=1)
    starling.simulate(shared, "--trace", ranks=ranks, threads=2)
    assert count_tasks(alone, "P2P") == count_tasks(alone, "M2L, L2L, L2P")
    assert count_tasks(shared, "P2P") > count_tasks(shared, "M2L, L2L, L2P")
    assert_same_results(shared, results(alone))


@pytest.mark.parametrize(("case", "size"), [("clustered", 20), ("plummer", 20)])
def test_a_cell_that_idle_threads_split_keeps_its_bits(starling, tmp_path, case, size):
    alone, split = (make_case(case, tmp_path / name, size) for name in ("alone", "split"))
    starling.simulate(alone, threads=1)
    starling.simulate(split, "--trace", ranks=2, threads=12)
    assert count_tasks(split, "M2L to P2P") > 0
    assert_same_results(split, results(alone))
