"""The form in which reference solutions are returned."""

from dataclasses import dataclass
from typing import NamedTuple

from starling_tools.common.arrays import Floats


class Flow(NamedTuple):
    """A one-dimensional gas state, at one point or many."""

    density: Floats | float
    velocity: Floats | float
    pressure: Floats | float


@dataclass(frozen=True)
class Energies:
    """Totals over all particles."""

    kinetic: float
    thermal: float
    potential: float

    @property
    def total(self) -> float:
        return self.kinetic + self.thermal + self.potential
