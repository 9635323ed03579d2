"""The problems that can be generated: one module each, all following the `Case` protocol."""

import bisect
import os
from typing import Protocol

import numpy as np

from starling_tools.cases import (
    box,
    clustered,
    cosmo,
    disc,
    evrard,
    gresho,
    kelvin_helmholtz,
    noh,
    plummer,
    sedov,
    sod,
    uniform,
    zeldovich,
    zoom,
)
from starling_tools.common.setup import Setup
from starling_tools.errors import UserError

__all__ = ["CASES", "box", "check_size", "disc", "size_for", "zoom"]

_BYTES_PER_PARTICLE = 150  # while they are made


class Case(Protocol):
    """`size` is always a linear resolution."""

    DEFAULT_SIZE: int
    MINIMUM_SIZE: int

    def count(self, size: int) -> int:
        """The particles, to within a few per cent."""

    def build(self, size: int, rng: np.random.Generator) -> Setup: ...


CASES: dict[str, Case] = {
    "sod": sod,
    "sedov": sedov,
    "noh": noh,
    "gresho": gresho,
    "kelvin-helmholtz": kelvin_helmholtz,
    "evrard": evrard,
    "plummer": plummer,
    "disc": disc,
    "zeldovich": zeldovich,
    "box": box,
    "zoom": zoom,
    "cosmo": cosmo,
    "uniform": uniform,
    "clustered": clustered,
}


def size_for(case: Case, particles: float) -> int:
    """The size whose count is nearest."""
    above = bisect.bisect_left(range(2**31), particles, lo=case.MINIMUM_SIZE + 1, key=case.count)
    return min(above - 1, above, key=lambda size: abs(case.count(size) - particles))


def check_size(name: str, size: int) -> None:
    case, memory = CASES[name], os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if size < case.MINIMUM_SIZE:
        raise UserError(f"{name} needs a --size of at least {case.MINIMUM_SIZE}.")
    if (needed := _BYTES_PER_PARTICLE * case.count(size)) > memory:
        raise UserError(
            f"{case.count(size):.3g} particles need about {needed / 1e9:.3g} GB to make, and this machine has "
            f"{memory / 1e9:.3g}. Make fewer, and tile a periodic box with -P InitialConditions:replicate:N."
        )
