"""Sedov-Taylor blast wave of unit energy in a cold medium of unit density.

Uses the closed parametric form in V = 5 v t / (2 r), valid for 1 < gamma < 2.
"""

import numpy as np
import scipy

from starling_tools.common.arrays import GAMMA, Floats
from starling_tools.exact.flow import Flow


def _similarity_profile(g: float) -> tuple[Floats, Flow]:
    """r/R and the flow there, with speeds in units of the shock speed."""
    strong = (g + 1) / (g - 1)
    core = np.geomspace(1e-30, 1.0, 20_000)  # strong * (g V - 1): 0 at the centre, 1 at the shock
    v = (1 + core / strong) / g
    shell = (g + 1) / (7 - g) * (5 - (3 * g - 1) * v)
    power = -(13 * g * g - 7 * g + 12) / ((3 * g - 1) * (2 * g + 1))
    xi = ((0.5 * (g + 1) * v) ** -2 * shell**power * core ** (5 * (g - 1) / (2 * g + 1))) ** 0.2
    density = strong * core ** (3 / (2 * g + 1)) * (shell**power * (strong * (1 - v)) ** 2) ** (-1 / (2 - g))
    pressure = density * (xi * v) ** 2 * (g + 1) * (1 - v) / (2 * core)
    return xi, Flow(density, xi * v, pressure)


def shock_radius(time: float, gamma: float = GAMMA) -> float:
    """Radius of the front, normalised by integrating the energy behind it."""
    xi, flow = _similarity_profile(gamma)
    energy_density = 0.5 * flow.density * flow.velocity**2 + flow.pressure / (gamma - 1)
    return float((time**2 / (16 * np.pi / 25 * scipy.integrate.trapezoid(energy_density * xi**2, xi))) ** 0.2)


def solve(radius: Floats, time: float, gamma: float = GAMMA) -> Flow:
    """The state at each radius."""
    xi, flow = _similarity_profile(gamma)
    front = shock_radius(time, gamma)
    speed = 0.4 * front / time
    return Flow(
        np.interp(radius / front, xi, flow.density, right=1.0),
        np.interp(radius / front, xi, flow.velocity * speed, right=0.0),
        np.interp(radius / front, xi, flow.pressure * speed**2, right=0.0),
    )
