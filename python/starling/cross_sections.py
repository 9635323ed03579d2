"""Macroscopic cross sections of materials, from pointwise tables of their nuclides."""

import operator
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _xs
from ._arguments import reals, team

_CHANNELS = 5


def _table(number: int, energies: ArrayLike, values: ArrayLike) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    grid = reals(f"The energies of nuclide {number}", energies)
    table = reals(f"The values of nuclide {number}", values)
    if grid.ndim != 1 or table.shape != (grid.size, _CHANNELS):
        raise ValueError(
            f"Nuclide {number} has energies of shape {grid.shape} and values of shape {table.shape}; "
            f"they must be (n,) and (n, {_CHANNELS})."
        )
    return grid, table


def _composition(material: Mapping[int, float] | Iterable[tuple[int, float]]) -> list[tuple[int, float]]:
    parts = material.items() if isinstance(material, Mapping) else material
    return [(operator.index(nuclide), float(concentration)) for nuclide, concentration in parts]


class CrossSections:
    """A copy of the tables, and a team of threads that looks up batches in it.

    Each nuclide is a pair: n rising energies, and n rows of five cross sections. A material maps nuclides, by their
    places in that list, to concentrations. Values are interpolated linearly in energy, and extrapolated beyond a
    table's ends. The keywords mean what the command line's flags do.
    """

    def __init__(
        self,
        nuclides: Iterable[tuple[ArrayLike, ArrayLike]],
        materials: Iterable[Mapping[int, float] | Iterable[tuple[int, float]]],
        *,
        threads: int = 1,
        pinning: str = "none",
        stealing: str = "local-and-remote",
        memory: str = "replicate",
        huge_pages: bool = True,
    ) -> None:
        self._tables = _xs.Tables(
            [_table(number, energies, values) for number, (energies, values) in enumerate(nuclides)],
            [_composition(material) for material in materials],
            team(threads, pinning, stealing, memory, huge_pages),
        )

    def look_up(self, energies: ArrayLike, materials: ArrayLike) -> NDArray[np.float64]:
        """The five cross sections, along a new last axis, of each material at its energy. The two broadcast."""
        numbers = np.asarray(materials)
        if numbers.dtype.kind not in "iu" and numbers.size > 0:
            raise TypeError(f"Materials must be integers, not {numbers.dtype}.")
        at, within = np.broadcast_arrays(reals("Energies", energies), np.require(numbers, np.int64, ["A"]))
        results = np.empty((*at.shape, _CHANNELS))
        self._tables.look_up(at.ravel(), within.ravel(), results)
        return results
