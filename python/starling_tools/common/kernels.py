"""The SPH kernel and the softened gravitational potential, in SWIFT's conventions."""

import numpy as np
import scipy

from starling_tools.common.arrays import Floats

ETA = 1.2348  # smoothing length over mean spacing: about 48 neighbours
SUPPORT_OVER_H = 1.825742  # SWIFT's kernel_gamma for the 3D cubic spline
SUPPORT_OVER_SOFTENING = 3.0  # gravity is Newtonian beyond 3 Plummer-equivalent lengths


def cubic_spline(distance: Floats, h: Floats | float) -> Floats:
    """Kernel value, normalised to unit volume integral."""
    support = SUPPORT_OVER_H * h
    q = distance / support
    outer, inner = np.maximum(1.0 - q, 0.0), np.maximum(0.5 - q, 0.0)
    return 16.0 / np.pi * (outer * outer * outer - 4.0 * inner * inner * inner) / support**3


def softened_inverse_distance(distance: Floats, softening: float) -> Floats:
    """Minus the potential of a unit Wendland-C2 mass (G = 1); 1/r outside its support."""
    support = SUPPORT_OVER_SOFTENING * softening
    result = 1.0 / np.maximum(distance, support)
    close = distance < support
    result[close] = np.polyval([-3, 15, -28, 21, 0, -7, 0, 3], distance[close] / support) / support
    return result


def h_for_density(mass: Floats | float, density: Floats | float) -> Floats:
    """Smoothing length of a particle in a smooth medium of the given density."""
    return ETA * np.cbrt(mass / density)


def solve_h(positions: Floats, period: Floats | None) -> Floats:
    """Bisect h^3 sum_j W(r_ij, h) = ETA^3 over each particle's nearest neighbours.

    Beside a much denser clump the kernel holds more particles than are searched,
    and h comes out slightly too large.
    """
    neighbours, chunk, bisections = 96, 512, 11
    tree = scipy.spatial.cKDTree(positions, boxsize=period, balanced_tree=False)
    h = np.empty(len(positions))
    for start in range(0, len(positions), chunk):
        members = tree.indices[start : start + chunk]  # They are close together, and so stay in the cache.
        distance, _ = tree.query(positions[members], k=neighbours)
        farthest = distance[:, -1]
        scaled = np.ascontiguousarray(distance.T / farthest, dtype=np.float32)
        low, high = scaled[4] / SUPPORT_OVER_H, 1.25 * scaled[-1] / SUPPORT_OVER_H
        for _ in range(bisections):
            middle = np.sqrt(low * high)
            too_many = cubic_spline(scaled / middle, 1.0).sum(axis=0) > ETA**3
            low, high = np.where(too_many, low, middle), np.where(too_many, middle, high)
        h[members] = np.sqrt(low * high) * farthest
    return h
