"""The potential and field of point charges, by the fast multipole method."""

import operator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _coulomb
from ._arguments import Reals, reals, team


class CoulombResult(NamedTuple):
    """In the order of the charges. The potential is the sum of q / r over the others."""

    potential: Reals
    field: Reals
    force: Reals
    energy: float


def _octree(order: int | None, depth: int | None, separation: int | None) -> list[int] | None:
    if order is None and depth is None and separation is None:
        return None
    if order is None or depth is None:
        raise ValueError("An octree needs both an order and a depth.")
    numbers = [operator.index(number) for number in (order, depth, 1 if separation is None else separation)]
    if max(map(abs, numbers)) >= 2**31:
        raise ValueError("The order, the depth or the separation is far past its limit.")
    return numbers


class Coulomb:
    """A solver to make once and call at every step.

    Give the `tolerance`, the relative L2 error of the field (1e-6), or the `order`, `depth` and `separation` of a
    uniform octree. `box` is the side of a periodic cube. The other keywords mean what the command line's flags do.
    """

    def __init__(
        self,
        *,
        tolerance: float | None = None,
        order: int | None = None,
        depth: int | None = None,
        separation: int | None = None,
        box: float | None = None,
        threads: int = 1,
        pinning: str = "none",
        stealing: str = "local-and-remote",
        memory: str = "local",
        huge_pages: bool = True,
    ) -> None:
        octree = _octree(order, depth, separation)
        if octree is not None and tolerance is not None:
            raise ValueError("Give either a tolerance, or an order and a depth.")
        self._solver = _coulomb.Solver(
            1e-6 if tolerance is None else float(tolerance),
            octree,
            0.0 if box is None else float(box),
            team(threads, pinning, stealing, memory, huge_pages),
        )

    def solve(self, positions: ArrayLike, charges: ArrayLike, *, out: CoulombResult | None = None) -> CoulombResult:
        """`out` is an earlier result, whose arrays are then written again."""
        at, values = reals("Positions", positions), reals("Charges", charges)
        count = values.size
        if values.shape not in ((count,), (count, 1)) or (at.shape != (count, 3) and at.size + count > 0):
            raise ValueError(f"The shapes are {at.shape} and {values.shape}; they must be (n, 3) and (n,).")
        shapes = (count,), (count, 3), (count, 3)
        potential, field, force = out[:3] if out is not None else map(np.empty, shapes)
        taken = [at, values]
        for array, shape in zip((potential, field, force), shapes, strict=True):
            fits = np.shape(array) == shape and array.dtype == np.float64 and array.flags.carray
            if not fits or any(np.may_share_memory(array, other) for other in taken):
                raise ValueError("out must be an earlier result for as many charges, and apart from the input.")
            taken.append(array)
        return CoulombResult(potential, field, force, self._solver.solve(at, values, potential, field, force))


def coulomb(positions: ArrayLike, charges: ArrayLike, **options: Any) -> CoulombResult:
    """One solve, with the options of `Coulomb`."""
    return Coulomb(**options).solve(positions, charges)
