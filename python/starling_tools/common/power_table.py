"""A linear power spectrum from a text file."""

import re
from pathlib import Path

import numpy as np

from starling_tools.common.arrays import Floats
from starling_tools.errors import UserError
from starling_tools.exact.linear_theory import variance_in_spheres

_MOST_BYTES = 1 << 24


def _read_rows(path: Path) -> Floats:
    if path.stat().st_size > _MOST_BYTES:
        raise UserError(f"{path} is too large for a power spectrum: the limit is {_MOST_BYTES >> 20} MiB.")
    rows: list[tuple[float, float]] = []
    for number, line in enumerate(path.read_text("utf-8-sig", errors="replace").splitlines(), 1):
        words = re.findall(r"""[^\s,;"']+""", line.partition("#")[0])
        is_heading = not rows and not any(re.fullmatch(r"[-+]?\.?\d[\d.eE+-]*", word) for word in words)
        if not words or is_heading:
            continue
        try:
            k, power = map(float, words)
        except ValueError:
            advice = "It must be two numbers, k and P(k), with decimal points, or start with #. Save the file as UTF-8."
            raise UserError(f"{path}, line {number} is {line[:40]!r}. {advice}") from None
        if not ((rows[-1][0] if rows else 0) < k < np.inf and 0 < power < np.inf):
            raise UserError(f"{path}, line {number}: k must rise, and k and P(k) be positive, not logarithms.")
        rows.append((k, power))
    if len(rows) < 2:
        raise UserError(f"{path} needs at least two rows of k and P(k).")
    return np.array(rows)


class PowerTable:
    """P(k) in Mpc^3 for k in 1/Mpc, from a table in units with h. With `sigma_8` it is rescaled to that."""

    def __init__(self, path: Path, h: float, sigma_8: float | None = None) -> None:
        k, power = _read_rows(path).T
        self._path, self._h = path, h
        self._k, self._power = k * h, power / h**3
        if sigma_8 is not None:
            self._require(0.01 * h, 2 * h, "sigma_8")
            grid = np.geomspace(self._k[0], self._k[-1], 4000)
            self._power *= sigma_8**2 / variance_in_spheres(8 / h, grid, self._between_rows(grid))

    @property
    def rows(self) -> Floats:
        return np.column_stack([self._k, self._power])

    def __call__(self, k: Floats) -> Floats:
        self._require(k.min(), k.max(), "this box")
        return self._between_rows(k)

    def _between_rows(self, k: Floats) -> Floats:
        return np.exp(np.interp(np.log(k), np.log(self._k), np.log(self._power)))

    def _require(self, low: float, high: float, user: str) -> None:
        if low < self._k[0] or high > self._k[-1]:
            has, needs = (f"{a / self._h:.3g} to {b / self._h:.3g}" for a, b in (self._k[[0, -1]], (low, high)))
            raise UserError(f"{self._path} has k from {has} h/Mpc, but {user} needs {needs}.")
