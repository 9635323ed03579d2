"""Lagrangian displacements of a cubic lattice, to first and second order."""

import itertools
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from starling_tools.common.arrays import Floats

Power = Callable[[Floats], Floats]
Modes = NDArray[np.complex128]


class DisplacementField:
    """The gradient of a potential whose modes end at the Nyquist sphere."""

    def __init__(self, cells: int, box: float) -> None:
        self._cells, self._box = cells, box
        axis = 2 * np.pi * np.fft.fftfreq(cells, box / cells)
        self._k = np.meshgrid(axis, axis, axis[: cells // 2 + 1], indexing="ij", sparse=True)
        self._size = np.sqrt(self._k[0] ** 2 + self._k[1] ** 2 + self._k[2] ** 2)
        self._kept = (self._size > 0) & (self._size < 0.999 * np.pi * cells / box)
        self._potential = np.zeros(self._size.shape, dtype=complex)

    @classmethod
    def random(cls, cells: int, box: float, power: Power, rng: np.random.Generator, fixed: bool) -> "DisplacementField":
        """Zel'dovich's displacement for a Gaussian field or, if `fixed`, for one with only random phases."""
        field = cls(cells, box)
        noise = np.fft.rfftn(rng.standard_normal((cells,) * 3))[field._kept]
        noise /= np.abs(noise) if fixed else cells**1.5
        field._set_contrast(noise * np.sqrt(power(field._size[field._kept]) / box**3) * cells**3)
        return field

    def second_order(self) -> "DisplacementField":
        """The field whose divergence is minus the sum of the principal minors of this one's strain.

        Matter moves by D times this field, plus 3/7 D^2 times that one.
        """

        def strain(i: int, j: int) -> Floats:
            return self._on_grid(self._k[i] * self._k[j] * self._potential)

        source = np.zeros((self._cells,) * 3)
        for i, j in itertools.combinations(range(3), 2):
            source += strain(i, i) * strain(j, j) - strain(i, j) ** 2
        field = DisplacementField(self._cells, self._box)
        field._set_contrast(np.fft.rfftn(source)[self._kept])
        return field

    def on_lattice(self, offset: float) -> Floats:
        """Displacement of each point of `lattice.cubic` with the same `offset`."""
        shifted = self._potential * np.exp(1j * offset * self._box / self._cells * sum(self._k))
        return np.column_stack([self._on_grid(1j * k * shifted).ravel() for k in self._k])

    def _set_contrast(self, kept_modes: Modes) -> None:
        self._potential[self._kept] = kept_modes / self._size[self._kept] ** 2

    def _on_grid(self, modes: Modes) -> Floats:
        return np.fft.irfftn(modes, (self._cells,) * 3, axes=(0, 1, 2))
