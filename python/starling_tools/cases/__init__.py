"""The acceptance cases: one module each, all following the `Case` protocol."""

from typing import Protocol

import numpy as np

from starling_tools.cases import clustered, cosmo, evrard, gresho, plummer, sedov, sod, uniform, zeldovich
from starling_tools.common.setup import Setup


class Case(Protocol):
    """`size` is always a linear resolution: the particle count grows as its cube."""

    DEFAULT_SIZE: int
    MINIMUM_SIZE: int

    def build(self, size: int, rng: np.random.Generator) -> Setup: ...


CASES: dict[str, Case] = {
    "sod": sod,
    "sedov": sedov,
    "gresho": gresho,
    "evrard": evrard,
    "plummer": plummer,
    "zeldovich": zeldovich,
    "cosmo": cosmo,
    "uniform": uniform,
    "clustered": clustered,
}
