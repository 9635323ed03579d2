"""Zel'dovich's plane wave in an Einstein-de Sitter universe with h = 1.

Exact for pressureless matter until it reaches the caustic at x = 0.
"""

from dataclasses import dataclass

import numpy as np

from starling_tools.common.arrays import Floats

_HUBBLE = 100.0


@dataclass(frozen=True)
class Pancake:
    """Maps a Lagrangian coordinate q in [-wavelength/2, wavelength/2] to the flow."""

    wavelength: float
    collapse_scale_factor: float

    def _displacement_per_scale_factor(self, q: Floats) -> Floats:
        k = 2 * np.pi / self.wavelength
        return -np.sin(k * q) / (k * self.collapse_scale_factor)

    def position(self, q: Floats, a: float) -> Floats:
        """Comoving position."""
        return q + a * self._displacement_per_scale_factor(q)

    def velocity(self, q: Floats, a: float) -> Floats:
        """Peculiar velocity in km/s, for lengths in Mpc."""
        return _HUBBLE * np.sqrt(a) * self._displacement_per_scale_factor(q)

    def compression(self, q: Floats, a: float) -> Floats:
        """Density over the cosmic mean."""
        return 1.0 / (1.0 - a / self.collapse_scale_factor * np.cos(2 * np.pi * q / self.wavelength))

    def label(self, position: Floats, a: float) -> Floats:
        """Invert `position`, before the collapse."""
        q = np.linspace(-0.5, 0.5, 20_001) * self.wavelength
        return np.interp(position, self.position(q, a), q)
