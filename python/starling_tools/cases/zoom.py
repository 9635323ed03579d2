"""A zoom of dark matter: a fine region around a halo, in shells of ever heavier particles."""

from dataclasses import dataclass

import numpy as np
import scipy

from starling_tools.cases import box
from starling_tools.common import lattice, parameters, units
from starling_tools.common.arrays import Floats
from starling_tools.common.random_field import Power
from starling_tools.common.setup import Particles, Setup

DEFAULT_SIZE, MINIMUM_SIZE = 32, 16
MODEL = box.Model(side=100.0, order=1, gas=False)


@dataclass(frozen=True)
class Region:
    levels: int = 3  # The fine region's side is the box's over 2^levels.
    peak: float = 2.5  # The linear density contrast at its centre today, smoothed over an eighth of its side.


def _rounded(size: int) -> int:
    """To a multiple of 8, with which each shell's lattice ends where the next begins."""
    return 8 * round(size / 8)


def count(size: int) -> int:
    return _rounded(size) ** 3 + Region.levels * 7 * (_rounded(size) // 4) ** 3


class _Band:
    """The random waves between two wave numbers, in a cube about the origin. It is periodic, and fades at its faces."""

    def __init__(self, side: float, low: float, cells: int, power: Power, rng: np.random.Generator) -> None:
        self.side, self.high, self._points = side, np.pi * cells / side, 2 * cells
        axis = 2 * np.pi * np.fft.fftfreq(self._points, side / self._points)
        waves = np.meshgrid(axis, axis, axis[: cells + 1], indexing="ij", sparse=True)
        size = np.sqrt(waves[0] ** 2 + waves[1] ** 2 + waves[2] ** 2)
        self._kept = (size > low) & (size <= self.high)
        self._waves = [np.broadcast_to(wave, size.shape)[self._kept] for wave in waves]
        self.k = size[self._kept]
        self.multiplicity = np.where(self._waves[2] > 0, 2, 1)  # The mirrored waves are not stored.
        self.variance = power(self.k) / side**3
        noise = np.fft.rfftn(rng.standard_normal((self._points,) * 3))[self._kept]
        self.modes = noise * np.sqrt(self.variance / self._points**3)

    def displacement(self, sites: Floats, fades: bool) -> Floats:
        weight = np.clip(8 - 16 * np.abs(sites).max(axis=1) / self.side, 0, 1) if fades else np.ones(len(sites))
        shift, inside = np.zeros_like(sites), weight > 0
        modes = np.zeros(self._kept.shape, complex)
        # The sites lie on lattices, so a spline can be evaluated along one axis at a time.
        coordinates = np.unique(sites[inside])
        places, indices = [coordinates * self._points / self.side], tuple(np.searchsorted(coordinates, sites[inside].T))
        splines = np.array(
            [scipy.ndimage.map_coordinates(one, places, mode="grid-wrap") for one in np.eye(self._points)]
        )
        for axis, wave in enumerate(self._waves):
            modes[self._kept] = 1j * wave / self.k**2 * self.modes
            grid = np.fft.irfftn(modes, (self._points,) * 3, axes=(0, 1, 2), norm="forward")
            for _ in range(3):
                grid = np.tensordot(grid, splines, (0, 0))
            shift[inside, axis] = weight[inside] * grid[indices]
        return shift


def _constrain(bands: list[_Band], contrasts: dict[float, float]) -> None:
    """Hoffman & Ribak (1991): a fair sample of the fields with these contrasts at the origin, by Gaussian radius."""
    windows = [np.exp(-0.5 * np.outer(list(contrasts), band.k) ** 2) for band in bands]
    pairs = list(zip(bands, windows, strict=True))
    found = sum(window @ (band.multiplicity * band.modes.real) for band, window in pairs)
    covariance = sum((window * band.multiplicity * band.variance) @ window.T for band, window in pairs)
    weights = np.linalg.solve(covariance, np.array(list(contrasts.values())) - found)
    for band, window in pairs:
        band.modes += band.variance * (weights @ window)


def _shell(cells: int, side: float) -> Floats:
    """A lattice about the origin, without its inner eighth."""
    sites = lattice.cubic((cells,) * 3, side / cells) - side / 2
    return sites[np.abs(sites).max(axis=1) > side / 4]


def build(size: int, rng: np.random.Generator, model: box.Model = MODEL, region: Region | None = None) -> Setup:
    """size^3 particles of type 1, with Zel'dovich's displacements. Each cube holds the waves that it resolves."""
    size = _rounded(size)
    region, universe, a = region or Region(), model.universe, model.a_begin
    *outer, inner = model.side / 2.0 ** np.arange(region.levels + 1)
    bands: list[_Band] = []
    for side, cells in [*((side, size // 2) for side in outer), (inner, size)]:
        bands.append(_Band(side, bands[-1].high if bands else 0, cells, model.power or universe.power, rng))
    # With the region as a whole near the mean density, the halo draws in no heavy particles.
    _constrain(bands, {inner / 8: region.peak, inner / 3: 0.1 * region.peak})

    def particles(sites: Floats, volume: Floats | float) -> Particles:
        shift = universe.growth(a) * sum(band.displacement(sites, band is not bands[0]) for band in bands)
        velocity = a * universe.hubble(a) * universe.growth_rate(a) * shift
        mass = universe.omega_m * units.critical_density(universe.h) * volume
        return Particles(lattice.wrap(sites + shift + model.side / 2, model.side), velocity, mass)

    shells = [_shell(size // 2, side) for side in outer]
    volumes = np.repeat((np.array(outer) / (size // 2)) ** 3, len(shells[0]))
    keys = box.expansion(model) | parameters.gravity(box.SOFTENING * inner / size, mesh=2 * size)
    keys["Gravity"] |= {"softening_ratio_background": box.SOFTENING}
    keys["FOF"] = box.analysis(size, gas=False)["FOF"] | {
        "attaching_types": "[0, 0, 1, 0, 0, 0, 0]",
        "absolute_linking_length": 0.2 * inner / size,
    }
    del keys["FOF"]["linking_length_ratio"]
    return Setup(
        box=(model.side,) * 3,
        periodic=True,
        flags="--cosmology --self-gravity --fof",
        parameters=keys,
        dark_matter=particles(lattice.cubic((size,) * 3, inner / size) - inner / 2, (inner / size) ** 3),
        background=particles(np.concatenate(shells), volumes),
        units=units.ASTRO,
    )
