"""Particles spread over an image, each as a Gaussian with the variance of its kernel.

Each particle is shared between the two nearest of a ladder of widths. The particles of one width go onto a grid that is
a few times finer, which is then blurred as a whole. The cost of a particle is therefore the same at any width.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree
from scipy.special import ndtr

from starling_tools.common.arrays import Floats

SIGMA_OVER_H = 0.5  # For every kernel, by the definition of h.
REACH = 4.0  # In standard deviations.

_RUNG = 2 ** (2 / 3)  # The ratio of neighbouring variances.
_NARROWEST = 0.45  # In pixels. Cloud-in-cell alone spreads by 0.41 cells.
_CELLS_PER_SIGMA, _CELLS_PER_PARTICLE = 4, 32
_NEIGHBOURS, _SUPPORT_OVER_H = 32, 1.9
_FEW, _MOST_SHARERS = 50_000, 8


def smoothing_lengths(positions: Floats, periods: Floats | None) -> Floats:
    """From the distance to the 32nd neighbour. Among very many particles, a few close ones share one search."""
    tree = KDTree(positions if periods is None else positions % periods, boxsize=periods, balanced_tree=False)
    count = min(_NEIGHBOURS, tree.n)
    reach = np.full(tree.n, np.nan)
    if (sharers := min(tree.n // _FEW, _MOST_SHARERS)) > 1:
        distances, nearest = tree.query(tree.data[tree.indices[::sharers]], count, workers=-1)
        for column in nearest.T[::-1]:
            reach[column] = distances[:, -1]
    rest = tree.indices[np.isnan(reach[tree.indices])]
    reach[rest] = tree.query(tree.data[rest], [count], workers=-1)[0][:, 0]
    return reach / _SUPPORT_OVER_H


def _deposit(places: Floats, weights: Floats) -> Floats:
    """By cloud-in-cell, onto the whole numbers from 0. `places` has a row for each axis."""
    low = places.astype(np.intp)
    x, y = places - low
    columns, rows = low.max(axis=1) + 2
    first, grid = low[0] * rows + low[1], np.zeros(columns * rows)
    for offset, share in (0, weights * (1 - x)), (rows, weights * x):
        np.add.at(grid[offset:], first, share * (1 - y))
        np.add.at(grid[offset + 1 :], first, share * y)
    return grid.reshape(columns, rows)


def _blur(pixels: int, start: float, cell: float, cells: int, sigma: float, period: float) -> csr_array:
    """The share of each point of a grid's axis, and of its periodic images, that falls into each pixel."""
    margin = REACH * sigma + 0.5
    low, high = -margin - (start + cells * cell), pixels + margin - start
    shifts = period * np.arange(np.ceil(low / period), high / period) if period else np.zeros(1)
    middles = np.arange(pixels)[:, None] + 0.5 - start - shifts[:, None, None]
    points = np.ceil((middles - margin) / cell).astype(int) + np.arange(int(2 * margin / cell) + 1)
    is_inside = (points >= 0) & (points < cells)
    distance = (middles - points * cell)[is_inside]
    shares = ndtr((distance + 0.5) / sigma) - ndtr((distance - 0.5) / sigma)
    return csr_array((shares, (is_inside.nonzero()[1], points[is_inside])), shape=(pixels, cells))


def spread(places: Floats, sigma: Floats, weights: Floats, shape: tuple[int, int], periods: Floats) -> Floats:
    """The weight in each pixel. Lengths are in pixels, from the image's corner, with a row of `places` for each axis.

    An axis with a period that is not 0 repeats, and its places must be the images that are nearest to the middle.
    """
    variance = np.maximum(sigma / _NARROWEST, 1) ** 2
    half = np.array(shape)[:, None] / 2
    is_seen = (np.abs(places - half) < half + REACH * _NARROWEST * np.sqrt(variance)).all(axis=0) & (weights != 0)
    rungs = np.where(is_seen, np.log(variance) / np.log(_RUNG), -2).astype(np.int16)

    image = np.zeros(shape)
    for rung in range(rungs.max(initial=-2) + 2):
        chosen = np.flatnonzero((rungs == rung) | (rungs == rung - 1))
        if not chosen.size:
            continue
        ratio = variance[chosen] / _RUNG**rung
        share = np.where(ratio < 1, _RUNG * ratio - 1, _RUNG - ratio) / (_RUNG - 1)
        width = _NARROWEST * _RUNG ** (rung / 2)
        near = places.take(chosen, axis=1)
        # Cells below a pixel spare a lattice its moire, and pay only where the particles are as dense.
        affordable = np.sqrt(np.prod(np.ptp(near, axis=1) + 1) / (_CELLS_PER_PARTICLE * chosen.size))
        cell = max(width / _CELLS_PER_SIGMA, min(affordable, 1))
        start = 0.5 + cell * np.floor((near.min(axis=1) - 0.5) / cell)
        grid = _deposit((near - start[:, None]) / cell, share * weights[chosen])
        rest = np.sqrt(width**2 - cell**2 / 6)  # The deposit has spread them a little.
        across, up = (_blur(shape[i], start[i], cell, grid.shape[i], rest, periods[i]) for i in range(2))
        image += across @ grid @ up.T
    return image
