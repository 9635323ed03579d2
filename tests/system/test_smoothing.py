"""The smoothing of `starling-tools plot`, against sums over each particle."""

import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.stats import norm

from starling_tools.common import lattice
from starling_tools.plot import smoothing

SHAPE = 96, 64


def direct(places: np.ndarray, sigma: np.ndarray, weights: np.ndarray, periods: np.ndarray) -> np.ndarray:
    def shares(axis: int) -> np.ndarray:
        images = np.unique(periods[axis] * np.arange(-8, 9))[:, None, None]
        edges = np.arange(SHAPE[axis] + 1)[:, None]
        return np.diff(norm.cdf(edges, places[axis] + images, sigma).sum(axis=0), axis=0)

    return shares(0) * weights @ shares(1).T


@pytest.mark.parametrize("periods", [(0, 0), SHAPE, (30.5, 41.3), (200, 150)])
def test_an_image_is_the_sum_of_its_particles(periods):
    rng, periods = np.random.default_rng(1), np.array(periods, float)
    places = (np.array(SHAPE) / 2 + np.where(periods, periods, 300) * rng.uniform(-0.5, 0.5, (3000, 2))).T
    sigma, weights = np.exp(rng.uniform(np.log(2), np.log(30), 3000)), rng.uniform(0, 1, 3000)
    found, expected = smoothing.spread(places, sigma, weights, SHAPE, periods), direct(places, sigma, weights, periods)
    assert found.sum() == pytest.approx(expected.sum(), rel=1e-3)
    np.testing.assert_allclose(found, expected, rtol=0.07)


@pytest.mark.parametrize("side", [7, 50, 161, 700, 1100])
def test_a_lattice_looks_even(side):
    places = lattice.cubic((side, side, 1), 512 / side)[:, :2].T
    sigma = np.full(side**2, 1.2348 * smoothing.SIGMA_OVER_H * 512 / side)
    image = smoothing.spread(places, sigma, np.ones(side**2), (512, 512), np.full(2, 512))
    np.testing.assert_allclose(image, (side / 512) ** 2, rtol=0.015)


def test_particles_without_a_width_keep_their_weight_and_those_out_of_sight_add_none():
    places = np.array([[10.5, 1e12], [20.5, 3]])
    image = smoothing.spread(places, np.zeros(2), np.array([2.0, 1.0]), SHAPE, np.zeros(2))
    assert image.sum() == pytest.approx(2, rel=1e-3)
    assert image.argmax() == 10 * SHAPE[1] + 20
    assert not smoothing.spread(places, np.ones(2), np.zeros(2), SHAPE, np.zeros(2)).any()


def test_shared_searches_give_nearly_each_particles_own_length():
    rng = np.random.default_rng(1)
    points = np.concatenate([rng.random((200_000, 3)), rng.normal(0, 0.01, (200_000, 3)) % 1])
    own = KDTree(points, boxsize=1).query(points[::100], [32])[0][:, 0] / 1.9
    error = np.abs(smoothing.smoothing_lengths(points, np.ones(3))[::100] / own - 1)
    assert np.median(error) < 0.05
    assert np.percentile(error, 99) < 0.25
