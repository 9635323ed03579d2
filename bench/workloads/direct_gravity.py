"""Softened accelerations by direct summation, for G = 1: isolated, or periodic by Ewald's method."""

import numpy as np
from scipy.special import erf, erfc

from starling_tools.common.arrays import Floats
from starling_tools.common.kernels import SUPPORT_OVER_SOFTENING
from starling_tools.common.lattice import nearest_image

_SPLIT = 7.5  # Ewald's alpha times the box: the nearest image alone is then good to 1e-6
_WAVES = np.arange(-10, 11)


def _inverse_cube(distance: Floats, softening: float) -> Floats:
    support = SUPPORT_OVER_SOFTENING * softening
    result = np.maximum(distance, support) ** -3.0
    close = distance < support
    result[close] = np.polyval([21, -90, 140, -84, 0, 14], distance[close] / support) / support**3
    return result


def isolated(position: Floats, mass: Floats, softening: float, targets: np.ndarray) -> Floats:
    """Accelerations of the particles numbered in `targets`."""
    offsets = (position - position[i] for i in targets)
    return np.array([(mass * _inverse_cube(np.linalg.norm(d, axis=1), softening)) @ d for d in offsets])


def periodic(position: Floats, mass: Floats, softening: float, targets: np.ndarray, box: float) -> Floats:
    """The same in a periodic cube, with the mean density removed."""
    alpha, result = _SPLIT / box, []
    for i in targets:
        offset = nearest_image(position - position[i], np.full(3, box))
        r = np.maximum(np.linalg.norm(offset, axis=1), 1e-5 * box)
        smooth = (erf(alpha * r) - 2.0 * alpha * r / np.sqrt(np.pi) * np.exp(-((alpha * r) ** 2))) / r**3
        result.append((mass * (_inverse_cube(np.linalg.norm(offset, axis=1), softening) - smooth)) @ offset)
    return np.array(result) + _long_range(position, mass, targets, box)


def periodic_potentials(position: Floats, mass: Floats, box: float) -> Floats:
    """Of a few point masses, without softening. Each feels its own images, and the mean over the box is zero."""
    alpha = _SPLIT / box
    r = np.linalg.norm(nearest_image(position[:, None] - position, np.full(3, box)), axis=2)
    near = np.divide(erfc(alpha * r), r, where=r > 0, out=np.full_like(r, -2.0 * alpha / np.sqrt(np.pi)))
    k = 2.0 * np.pi / box * np.array(np.meshgrid(_WAVES, _WAVES, _WAVES)).reshape(3, -1)
    k = k[:, k.any(axis=0)]
    squared, waves = (k * k).sum(axis=0), np.exp(1j * position @ k)
    far = (waves @ (np.exp(-squared / (4 * alpha**2)) / squared * (mass @ waves).conj())).real
    return -near @ mass - np.pi / box**3 * (4.0 * far - mass.sum() / alpha**2)


def _long_range(position: Floats, mass: Floats, targets: np.ndarray, box: float) -> Floats:
    x, y, z = (np.exp(2j * np.pi / box * np.outer(column, _WAVES)) for column in position.T)
    modes = np.array([(y * (mass * x[:, n])[:, None]).T @ z for n in range(len(_WAVES))]).conj()
    k = 2.0 * np.pi / box * np.array(np.meshgrid(_WAVES, _WAVES, _WAVES, indexing="ij"))
    squared = (k * k).sum(axis=0)
    green = np.divide(np.exp(-squared * (0.5 * box / _SPLIT) ** 2), squared, where=squared > 0, out=0 * squared)
    field = np.einsum("dabc,ia,ib,ic->id", k * green * modes, x[targets], y[targets], z[targets], optimize=True)
    return -4.0 * np.pi / box**3 * field.imag
