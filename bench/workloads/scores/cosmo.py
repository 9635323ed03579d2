"""The scores of the case `cosmo`."""

import itertools

import numpy as np

from scores.diagnostics import energies, momentum_drift
from scores.snapshot import DARK_MATTER, Run
from starling_tools.cases.box import DARK_OFFSET
from starling_tools.cases.cosmo import A_SCORED, MODEL
from starling_tools.common import lattice
from starling_tools.common.arrays import Floats, Scores

BOX, UNIVERSE = MODEL.side, MODEL.universe
LARGE_SCALES, SMALL_SCALES = (1.0, 1.8), (4.0, 5.0)


def _evolve_displacement(displacement: Floats, box: float, growth: float) -> Floats:
    """Advance a pure Zel'dovich displacement of a cubic lattice by the linear factor `growth`.

    Includes second-order Lagrangian terms, with the transient that comes from
    starting without them. Rows follow the order of `lattice.cubic`.
    """
    cells = round(len(displacement) ** (1 / 3))
    axis = 2 * np.pi * np.fft.fftfreq(cells, box / cells)
    k = np.array(np.meshgrid(axis, axis, axis, indexing="ij"))
    modes = np.fft.fftn(displacement.T.reshape(k.shape), axes=(1, 2, 3))
    strain = np.fft.ifftn(1j * k[:, None] * modes, axes=(2, 3, 4)).real
    source = 0.5 * (np.trace(strain) ** 2 - np.sum(strain**2, axis=(0, 1)))
    k_squared = np.maximum(np.sum(k**2, axis=0), axis[1] ** 2)
    second = np.fft.ifftn(-1j * k / k_squared * np.fft.fftn(source), axes=(1, 2, 3)).real
    second_growth = -3 / 7 * (growth**2 - 1.4 * growth + 0.4 * growth**-1.5)
    return growth * displacement + second_growth * second.reshape(3, -1).T


def _band_power(position: Floats, band: tuple[float, float]) -> float:
    """Mean |delta_k|^2 over a band of k / k_box, summed over particles so that no mesh biases it."""
    low, high = band
    span = range(-int(high), int(high) + 1)
    modes = [n for n in itertools.product(span, repeat=3) if n > (0, 0, 0) and low <= np.linalg.norm(n) < high]
    return float(np.mean([abs(np.mean(np.exp(2j * np.pi / BOX * (position @ n)))) ** 2 for n in modes]))


def _power_growth(run: Run, a: float) -> Scores:
    """Dark-matter power against linear and against second-order perturbation theory."""
    start, now = (s.field(DARK_MATTER, "Coordinates") for s in (run.first, run.at_scale_factor(a)))
    size, growth = round(len(start) ** (1 / 3)), UNIVERSE.growth(a) / UNIVERSE.growth(MODEL.a_begin)
    sites = lattice.cubic((size,) * 3, BOX / size, DARK_OFFSET)
    predicted = sites + _evolve_displacement(lattice.nearest_image(start - sites, BOX), BOX, growth)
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
    final = run.at_scale_factor(A_SCORED[-1])
    totals, mean_density = energies(final), final.gas("Masses").sum() / BOX**3
    return scores | {
        "small_scale_power": BOX**3 * _band_power(final.field(DARK_MATTER, "Coordinates"), SMALL_SCALES),
        "rms_velocity": float(np.sqrt(2.0 * totals.kinetic / final.matter("Masses").sum())),
        "thermal_over_kinetic": totals.thermal / totals.kinetic,
        "gas_overdensity_p99": float(np.percentile(final.gas("Densities"), 99) / mean_density),
        "momentum_drift": momentum_drift(run.first, final),
    }
