"""The Coulomb solver from the command line and from Python. tests/coulomb checks its accuracy in depth."""

import runpy
import threading

import h5py
import numpy as np
import pytest

from coulomb_study import portability
from harness import REPOSITORY
from small_case import all_datasets
from starling import Coulomb, coulomb

COUNT = 6000


@pytest.fixture(scope="module")
def charges():
    rng = np.random.default_rng(1)
    return rng.normal(size=(COUNT, 3)).astype(np.float32).astype(float), rng.integers(-3, 4, COUNT).astype(float)


@pytest.fixture
def solve(starling, tmp_path):
    def run(positions, values, *flags, **how):
        with h5py.File(tmp_path / "in.hdf5", "w") as file:
            file["positions"] = positions
            if values is not None:
                file["charges"] = values
        return starling(tmp_path, "coulomb", "in.hdf5", "out.hdf5", *flags, **how)

    return run


def test_the_command_writes_the_direct_sum_in_input_order(solve, tmp_path, charges):
    positions, values = charges
    outcome = solve(positions, values, "--tolerance=1e-8")
    assert outcome.status == 0, outcome.output
    offset = positions[:200, None] - positions
    distance = np.linalg.norm(offset, axis=2)
    np.fill_diagonal(distance, np.inf)
    field = np.einsum("ij,ijk->ik", values / distance**3, offset)
    with h5py.File(tmp_path / "out.hdf5") as file:
        np.testing.assert_allclose(file["potential"][:200], (values / distance).sum(axis=1), atol=1e-5)
        np.testing.assert_allclose(file["field"][:200], field, atol=1e-4)
        np.testing.assert_allclose(file["force"][:200], values[:200, None] * field, atol=3e-4)
        assert file.attrs["energy"][0] == pytest.approx(0.5 * values @ file["potential"][:])


@pytest.mark.parametrize("flags", ["--tolerance=1e-3", "--tolerance=1e-7 --box=3", "--order=4 --depth=3"])
@pytest.mark.parametrize("count", [3, COUNT])
def test_any_layout_gives_the_same_bits(solve, tmp_path, charges, flags, count):
    found = []
    for ranks, threads in [(1, 1), (3, 2)]:
        outcome = solve(*(array[:count] for array in charges), *flags.split(), ranks=ranks, threads=threads)
        assert outcome.status == 0, outcome.output
        found.append((all_datasets(tmp_path / "out.hdf5"), outcome.stdout.splitlines()[-1]))
    assert found[0] == found[1]


@pytest.mark.debian
def test_any_stored_type_gives_the_library_s_result(solve, tmp_path, charges):
    positions, values = charges
    assert solve(positions.astype(">f4"), values.astype(np.int8)[:, None]).status == 0
    assert all_datasets(tmp_path / "out.hdf5")["field"] == coulomb(positions, values).field.tobytes()


def test_no_charges_give_empty_results(solve, tmp_path):
    assert solve(np.empty((0, 3)), np.empty(0)).status == 0
    assert all_datasets(tmp_path / "out.hdf5") == {"potential": b"", "field": b"", "force": b""}


@pytest.mark.parametrize(
    ("change", "flags", "words"),
    [
        (lambda x, q: (x, None), "", "no /charges"),
        (lambda x, q: (x.T, q), "", "must be (N, 3)"),
        (lambda x, q: (x, np.where(np.arange(COUNT) == 9, np.nan, q)), "", "Charge 9 "),
        (lambda x, q: (np.vstack([x[:-1], x[5]]), q), "", f"Charges 5 and {COUNT - 1} are at one point"),
        (lambda x, q: (x, q), "--order=99 --depth=2", "order is 99"),
        (lambda x, q: (x, q), "--order=4 --depth=2 --tolerance=1e-3", "excludes"),
    ],
)
def test_bad_input_is_refused_once_on_two_ranks(solve, tmp_path, charges, change, flags, words):
    outcome = solve(*change(*charges), *flags.split(), ranks=2)
    assert outcome.status == 2, outcome.output
    assert outcome.stderr.count("starling: error:") == 1
    assert words in outcome.stderr
    assert not list(tmp_path.glob("out*"))


def test_the_input_is_not_overwritten(starling, solve, tmp_path, charges):
    solve(*charges)
    assert starling(tmp_path, "coulomb", "in.hdf5", "./in.hdf5").status == 2
    assert "charges" in all_datasets(tmp_path / "in.hdf5")


def test_any_array_gives_the_same_result(charges):
    positions, values = charges
    solver = Coulomb(tolerance=1e-4, threads=2)
    clean = solver.solve(positions, values)
    for other in (np.asfortranarray(positions, ">f4"), np.repeat(positions, 2, axis=0)[::2], positions.tolist()):
        assert solver.solve(other, values.astype(np.int16)).field.tobytes() == clean.field.tobytes()
    assert solver.solve(positions, 2 * values, out=clean).force is clean.force
    with pytest.raises(ValueError, match="out must be"):
        solver.solve(positions, values, out=clean._replace(force=clean.field))


@pytest.mark.parametrize(
    ("arguments", "options", "error"),
    [
        ((np.ones((3, 4)), np.ones(4)), {}, ValueError),
        ((np.eye(3), [1, 1j, 1]), {}, TypeError),
        ((np.eye(3), [1, np.inf, 1]), {}, ValueError),
        (([[1e300, 0, 0], [1e300, 1e-20, 0]], [1, 1]), {}, ValueError),
        ((np.eye(3), np.ones(3)), {"order": 3}, ValueError),
        ((np.eye(3), np.ones(3)), {"order": 3, "depth": 10**12}, ValueError),
        ((np.eye(3), np.ones(3)), {"pinning": "tight"}, ValueError),
    ],
)
def test_bad_arguments_raise(arguments, options, error):
    with pytest.raises(error):
        coulomb(*arguments, **options)


def test_python_threads_may_share_a_solver(charges):
    solver, found = Coulomb(tolerance=1e-3), []
    threads = [threading.Thread(target=lambda: found.append(solver.solve(*charges).energy)) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert found == [coulomb(*charges, tolerance=1e-3).energy] * 3


def test_the_molten_salt_keeps_its_energy():
    simulate = runpy.run_path(str(REPOSITORY / "examples/molten_salt/melt.py"))["simulate"]
    kinetic, potential = np.transpose(list(simulate(side=6, steps=200, threads=1)))
    assert np.ptp(kinetic + potential) < 2e-3 * np.ptp(kinetic)


def test_portability_is_the_harmonic_mean_of_each_machines_best_efficiency():
    machines = [{"a": {"1": 4, "2": 2}, "b": {"1": 4, "2": 2}}, {"a": {"1": 4, "2": 3, "4": 2, "8": 2.5}}]
    assert portability(machines) == pytest.approx({"a": 2 / (1 / 1 + 1 / 0.5), "b": 0})
