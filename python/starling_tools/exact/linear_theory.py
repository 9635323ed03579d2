"""Linear growth, the power spectrum and the haloes that follow, without radiation. Lengths in Mpc."""

from dataclasses import dataclass

import numpy as np
import scipy

from starling_tools.common.arrays import Floats


def variance_in_spheres(radius: float, k: Floats, power: Floats) -> float:
    """Of the density contrast, from a finely sampled spectrum."""
    window = 3 * scipy.special.spherical_jn(1, k * radius) / (k * radius)
    return float(scipy.integrate.trapezoid(k**2 * power * window**2, k) / (2 * np.pi**2))


def growth_in(a: float, omega_m: float, omega_lambda: float, w_0: float, w_a: float) -> float:
    """The growing mode with any curvature and dark energy, equal to 1 today."""

    def rates(log_a: float, state: Floats) -> list[float]:
        x = np.exp(log_a)
        dark = omega_lambda * x ** (-3 * (1 + w_0 + w_a)) * np.exp(3 * w_a * (x - 1))
        matter, curvature = omega_m / x**3, (1 - omega_m - omega_lambda) / x**2
        total = matter + curvature + dark
        slope = -(3 * matter + 2 * curvature + 3 * (1 + w_0 + w_a * (1 - x)) * dark) / (2 * total)
        return [state[1], 1.5 * matter / total * state[0] - (2 + slope) * state[1]]

    path = scipy.integrate.solve_ivp(
        rates, (np.log(min(a, 1e-4)), np.log(max(a, 1))), [1, 1], rtol=1e-8, dense_output=True
    ).sol
    return float(path(np.log(a))[0] / path(0)[0])


def haloes_above(masses: Floats, density: float, k: Floats, power: Floats) -> Floats:
    """Their number density, by Sheth & Tormen (1999), for the mean density of matter and a linear spectrum."""
    fine = np.geomspace(k[0], k[-1], 4000)
    spectrum = np.exp(np.interp(np.log(fine), np.log(k), np.log(power)))
    grid = np.geomspace(1e3 * masses.max(), masses.min(), 300)
    radii = np.cbrt(grid / (4 / 3 * np.pi * density))
    height = 0.707 * 1.686**2 / np.array([variance_in_spheres(radius, fine, spectrum) for radius in radii])
    share = 0.3222 * (1 + height**-0.3) * np.sqrt(height / (2 * np.pi)) * np.exp(-height / 2)
    above = scipy.integrate.cumulative_trapezoid(density / grid * share, -np.log(height), initial=0)
    return np.interp(masses, grid[::-1], above[::-1])


@dataclass(frozen=True)
class Cosmology:
    """Flat LCDM. The defaults are the Planck 2013 values that EAGLE used."""

    h: float = 0.6777
    omega_m: float = 0.307
    omega_b: float = 0.0482519
    sigma_8: float = 0.8288
    spectral_index: float = 0.9611

    @property
    def baryon_fraction(self) -> float:
        return self.omega_b / self.omega_m

    def hubble(self, a: float) -> float:
        """Expansion rate in km/s/Mpc."""
        return 100.0 * self.h * float(np.sqrt(self.omega_m / a**3 + 1.0 - self.omega_m))

    def growth(self, a: float) -> float:
        """Growing mode, equal to 1 today."""

        def unnormalised(end: float) -> float:
            return self.hubble(end) * scipy.integrate.quad(lambda x: (100.0 / (x * self.hubble(x))) ** 3, 0.0, end)[0]

        return unnormalised(a) / unnormalised(1.0)

    def growth_rate(self, a: float) -> float:
        """d ln(growth) / d ln(a)."""
        step = 1.001
        return float(np.log(self.growth(a * step) / self.growth(a / step)) / (2 * np.log(step)))

    def power(self, k: Floats) -> Floats:
        """Linear matter power today, normalised to sigma_8."""
        grid = np.geomspace(1e-4, 1e2, 4000)
        return self._shape(k) * self.sigma_8**2 / variance_in_spheres(8.0 / self.h, grid, self._shape(grid))

    def _shape(self, k: Floats) -> Floats:
        """k^n T^2, with the wiggle-free transfer function of Eisenstein & Hu (1998)."""
        matter, baryons, share = self.omega_m * self.h**2, self.omega_b * self.h**2, self.baryon_fraction
        sound_horizon = 44.5 * np.log(9.83 / matter) / np.sqrt(1 + 10 * baryons**0.75)
        alpha = 1 - 0.328 * np.log(431 * matter) * share + 0.38 * np.log(22.3 * matter) * share**2
        q = k * (2.7255 / 2.7) ** 2 / (matter * (alpha + (1 - alpha) / (1 + (0.43 * k * sound_horizon) ** 4)))
        logarithm = np.log(2 * np.e + 1.8 * q)
        transfer = logarithm / (logarithm + (14.2 + 731 / (1 + 62.5 * q)) * q * q)
        return k**self.spectral_index * transfer**2
