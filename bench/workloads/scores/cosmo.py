"""The scores of the case `cosmo`."""

import itertools

import numpy as np

from scores.diagnostics import energies, momentum_drift
from scores.snapshot import DARK_MATTER, Run
from starling_tools.cases.cosmo import (
    A_BEGIN,
    A_END,
    A_SCORED,
    BOX,
    DARK_OFFSET,
    UNIVERSE,
)
from starling_tools.common import lattice
from starling_tools.common.arrays import Floats, Scores
from starling_tools.exact.linear_theory import evolve_displacement

LARGE_SCALES, SMALL_SCALES = (1.0, 1.8), (4.0, 5.0)


def _band_power(position: Floats, band: tuple[float, float]) -> float:
    """Mean |delta_k|^2 over a band of k / k_box, summed over particles so that no mesh biases it."""
    low, high = band
    span = range(-int(high), int(high) + 1)
    modes = [n for n in itertools.product(span, repeat=3) if n > (0, 0, 0) and low <= np.linalg.norm(n) < high]
    return float(np.mean([abs(np.mean(np.exp(2j * np.pi / BOX * (position @ n)))) ** 2 for n in modes]))


def _power_growth(run: Run, a: float) -> Scores:
    """Dark-matter power against linear and against second-order perturbation theory."""
    start, now = (s.field(DARK_MATTER, "Coordinates") for s in (run.first, run.at_scale_factor(a)))
    size, growth = round(len(start) ** (1 / 3)), UNIVERSE.growth(a) / UNIVERSE.growth(A_BEGIN)
    sites = lattice.cubic((size,) * 3, BOX / size, DARK_OFFSET)
    predicted = sites + evolve_displacement(lattice.nearest_image(start - sites, BOX), BOX, growth)
    power = _band_power(now, LARGE_SCALES)
    return {
        f"power_over_linear_a{a}": power / (growth**2 * _band_power(start, LARGE_SCALES)),
        f"power_over_second_order_a{a}": power / _band_power(predicted, LARGE_SCALES),
    }


def score(run: Run) -> Scores:
    """Growth of the 13 longest waves, then non-linear figures to compare between codes."""
    scores: Scores = {}
    for a in A_SCORED:
        scores |= _power_growth(run, a)
    final = run.at_scale_factor(A_END)
    totals, mean_density = energies(final), final.gas("Masses").sum() / BOX**3
    return scores | {
        "small_scale_power": BOX**3 * _band_power(final.field(DARK_MATTER, "Coordinates"), SMALL_SCALES),
        "rms_velocity": float(np.sqrt(2.0 * totals.kinetic / final.matter("Masses").sum())),
        "thermal_over_kinetic": totals.thermal / totals.kinetic,
        "gas_overdensity_p99": float(np.percentile(final.gas("Densities"), 99) / mean_density),
        "momentum_drift": momentum_drift(run.first, final),
    }
