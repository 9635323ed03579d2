"""Zel'dovich displacements of a cubic lattice."""

from collections.abc import Callable

import numpy as np

from starling_tools.common.arrays import Floats


class DisplacementField:
    """Random phases with every amplitude fixed to the spectrum, cut at the Nyquist sphere."""

    def __init__(self, cells: int, box: float, power: Callable[[Floats], Floats], rng: np.random.Generator) -> None:
        self._spacing = box / cells
        axis = 2 * np.pi * np.fft.fftfreq(cells, self._spacing)
        self._k = np.array(np.meshgrid(axis, axis, axis, indexing="ij"))
        k = np.linalg.norm(self._k, axis=0)
        kept = (k > 0) & (k < 0.999 * np.pi / self._spacing)
        noise = np.fft.fftn(rng.standard_normal(k.shape))[kept]
        self._potential = np.zeros(k.shape, dtype=complex)
        self._potential[kept] = noise / np.abs(noise) * np.sqrt(power(k[kept]) / box**3) * cells**3 / k[kept] ** 2

    def on_lattice(self, offset: float) -> Floats:
        """Displacement of each point of `lattice.cubic` with the same `offset`."""
        shifted = self._potential * np.exp(1j * offset * self._spacing * self._k.sum(axis=0))
        return np.column_stack([np.fft.ifftn(1j * k * shifted).real.ravel() for k in self._k])
