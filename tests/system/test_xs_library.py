"""starling.CrossSections, against NumPy's interpolation."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from starling import CrossSections

LINE = ([1.0, 2.0], [[1, 2, 3, 4, 5], [2, 4, 6, 8, 10]])


def test_tables_of_unequal_lengths_in_more_than_one_batch():
    rng = np.random.default_rng(1)
    nuclides = [(np.geomspace(1e-5, 2e7, n), rng.uniform(1, 9, (n, 5))) for n in (2, 37, 5000)]
    materials = [{0: 0.5, 2: 0.25}, {1: 2.0}]
    energies = 10 ** rng.uniform(-5, 7, 2**21 + 999)
    within = rng.integers(0, 2, energies.size)
    found = CrossSections(nuclides, materials, threads=2).look_up(energies, within)

    for number, material in enumerate(materials):
        some = np.flatnonzero(within == number)[::40]
        for k in range(5):
            truth = sum(
                c * np.interp(energies[some], nuclides[n][0], nuclides[n][1][:, k]) for n, c in material.items()
            )
            np.testing.assert_allclose(found[some, k], truth, rtol=1e-12)


def test_arguments_broadcast_and_may_have_any_layout():
    tables = CrossSections([(np.array(LINE[0], ">f4"), np.asfortranarray(LINE[1]))], [{0: 1}, [(np.int8(0), 2)], {}])
    assert tables.look_up(3, 0).tolist() == [3, 6, 9, 12, 15]
    assert tables.look_up([], []).shape == (0, 5)
    found = tables.look_up(np.arange(4.0)[::-2, None], np.array([0, 1, 2], np.uint8))
    assert found[..., 0].tolist() == [[3, 6, 0], [1, 2, 0]]


def test_threads_may_share_one_object():
    tables = CrossSections([LINE], [{0: 1}], threads=2)
    batches = [np.linspace(1, top, 30_000) for top in range(2, 8)]
    with ThreadPoolExecutor(3) as pool:
        for energies, found in zip(batches, pool.map(lambda at: tables.look_up(at, 0), batches), strict=True):
            np.testing.assert_allclose(found[:, 0], energies, rtol=1e-14)


@pytest.mark.parametrize(
    ("nuclides", "materials", "options", "words"),
    [
        ([], [], {}, "no nuclides"),
        ([([1], np.ones((1, 5)))], [], {}, "has 1 energies"),
        ([LINE, ([1, 2], np.ones((5, 2)))], [], {}, r"Nuclide 1 .* \(n, 5\)"),
        ([([1, 3, 2], np.ones((3, 5)))], [], {}, "fall at point 2"),
        ([([1, 2, 2], np.ones((3, 5)))], [], {}, "repeats its first or last"),
        ([([1, np.inf], LINE[1])], [], {}, "Energy 1 of nuclide 0 is inf"),
        ([(LINE[0], np.full((2, 5), np.nan))], [], {}, "point 0 of nuclide 0 is nan"),
        ([LINE], [{1: 1}], {}, "holds nuclide 1"),
        ([LINE], [{0: -1}], {}, "concentration"),
        ([LINE], [], {"threads": -1}, "threads"),
        ([LINE], [], {"memory": "near"}, "replicate"),
    ],
)
def test_bad_tables_are_refused(nuclides, materials, options, words):
    with pytest.raises(ValueError, match=words):
        CrossSections(nuclides, materials, **options)


@pytest.mark.parametrize(
    ("energies", "materials", "words"),
    [
        ([1, np.nan], 0, "lookup 1"),
        (1, [0, 1], "material 1"),
        (1, -1, "material -1"),
        (1, 0.5, "integers"),
        (1j, 0, "real"),
    ],
)
def test_bad_lookups_are_refused(energies, materials, words):
    with pytest.raises((ValueError, TypeError), match=words):
        CrossSections([LINE], [{0: 1}]).look_up(energies, materials)
