"""Exact solution of the ideal-gas Riemann problem, for states that open no vacuum."""

import numpy as np
import scipy

from starling_tools.common.arrays import GAMMA, Floats
from starling_tools.exact.flow import Flow


def _velocity_jump(pressure: float, side: Flow, gamma: float) -> float:
    """Velocity lost across the left-facing wave that takes `side` to `pressure`."""
    if pressure > side.pressure:
        mass_flux = np.sqrt(0.5 * side.density * ((gamma + 1) * pressure + (gamma - 1) * side.pressure))
        return float((pressure - side.pressure) / mass_flux)
    sound = np.sqrt(gamma * side.pressure / side.density)
    return 2 * sound / (gamma - 1) * ((pressure / side.pressure) ** ((gamma - 1) / (2 * gamma)) - 1)


def contact(left: Flow, right: Flow, gamma: float = GAMMA) -> tuple[float, float]:
    """Pressure and velocity between the two outer waves."""

    def mismatch(p: float) -> float:
        return _velocity_jump(p, left, gamma) + _velocity_jump(p, right, gamma) + float(right.velocity - left.velocity)

    pressure = scipy.optimize.brentq(mismatch, 0.0, 1e6 * max(left.pressure, right.pressure), xtol=1e-14)
    return pressure, float(left.velocity) - _velocity_jump(pressure, left, gamma)


def _left_of_contact(speed: Floats, side: Flow, pressure: float, velocity: float, gamma: float) -> Flow:
    ratio = pressure / side.pressure
    sound = np.sqrt(gamma * side.pressure / side.density)
    if ratio > 1.0:
        mach = np.sqrt(((gamma + 1) * ratio + gamma - 1) / (2 * gamma))
        compression = (gamma + 1) * mach**2 / ((gamma - 1) * mach**2 + 2)
        shocked = speed > side.velocity - mach * sound
        behind = Flow(side.density * compression, velocity, pressure)
        return Flow(*(np.where(shocked, after, before) for after, before in zip(behind, side, strict=True)))
    fan_velocity = 2 / (gamma + 1) * (sound + speed + 0.5 * (gamma - 1) * side.velocity)
    flow_velocity = np.clip(fan_velocity, side.velocity, velocity)
    density_ratio = (1 - 0.5 * (gamma - 1) * (flow_velocity - side.velocity) / sound) ** (2 / (gamma - 1))
    return Flow(side.density * density_ratio, flow_velocity, side.pressure * density_ratio**gamma)


def _mirror(flow: Flow) -> Flow:
    return flow._replace(velocity=-flow.velocity)


def solve(speed: Floats, left: Flow, right: Flow, gamma: float = GAMMA) -> Flow:
    """The state at each x/t, for a discontinuity released at x = 0."""
    pressure, velocity = contact(left, right, gamma)
    from_left = _left_of_contact(speed, left, pressure, velocity, gamma)
    from_right = _mirror(_left_of_contact(-speed, _mirror(right), pressure, -velocity, gamma))
    return Flow(*(np.where(speed < velocity, a, b) for a, b in zip(from_left, from_right, strict=True)))
