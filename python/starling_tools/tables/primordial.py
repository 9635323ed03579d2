"""Hydrogen and helium in ionisation equilibrium, with the rates of Katz, Weinberg & Hernquist (1996)."""

from dataclasses import dataclass

import numpy as np

from starling_tools.common.arrays import Floats

_THRESHOLDS = (157809.1, 285335.4, 631515.0)  # K, of H I, He I and He II.
_BISECTIONS = 36


@dataclass(frozen=True)
class Radiation:
    """For an atom of H I, He I and He II: the ionisations and the ergs of heat in a second."""

    ionising: tuple[float, ...] = (0, 0, 0)
    heating: tuple[float, ...] = (0, 0, 0)
    microwave_temperature: float = 0  # For Compton cooling.

    def times(self, factor: float, microwave_temperature: float = 0) -> "Radiation":
        ionising, heating = (tuple(factor * rate for rate in rates) for rates in (self.ionising, self.heating))
        return Radiation(ionising, heating, microwave_temperature)


def equilibrium(
    kelvin: Floats, atoms: Floats | float, helium: Floats | float, radiation: Radiation
) -> tuple[Floats, Floats]:
    """The net cooling over n_H^2 in erg cm^3/s, and the electrons. `helium` and they are per hydrogen atom."""
    root, damping = np.sqrt(kelvin), 1 / (1 + np.sqrt(kelvin / 1e5))
    hydrogenic = (kelvin / 1e3) ** -0.2 / (1 + (kelvin / 1e6) ** 0.7)
    dielectronic = kelvin**-1.5 * np.exp(-470000 / kelvin) * (1 + 0.3 * np.exp(-94000 / kelvin))
    of_helium = 1.5e-10 * kelvin**-0.6353 + 1.9e-3 * dielectronic
    recombining = 8.4e-11 * hydrogenic / root, of_helium, 3.36e-10 * hydrogenic / root
    hits = [root * damping * np.exp(-threshold / kelvin) for threshold in _THRESHOLDS]
    colliding = 5.85e-11 * hits[0], 2.38e-11 * hits[1], 5.68e-12 * hits[2]

    low, high = np.log(1e-12), np.log(1 + 2 * helium)
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        electrons = np.exp(middle)
        a, b, c = ((colliding[k] + radiation.ionising[k] / (electrons * atoms)) / recombining[k] for k in range(3))
        h_1, he_1 = 1 / (1 + a), helium / (1 + b + b * c)
        h_2, he_2, he_3 = a * h_1, b * he_1, b * c * he_1
        needs_more = h_2 + he_2 + 2 * he_3 > electrons
        low, high = np.where(needs_more, middle, low), np.where(needs_more, high, middle)

    lines = 7.5e-19 * np.exp(-118348 / kelvin) * h_1 + 5.54e-17 * kelvin**-0.397 * np.exp(-473638 / kelvin) * he_2
    ionisation = 1.27e-21 * hits[0] * h_1 + 9.38e-22 * hits[1] * he_1 + 4.95e-22 * hits[2] * he_2
    recombination = root * hydrogenic * (8.7e-27 * h_2 + 3.48e-26 * he_3)
    recombination += (1.55e-26 * kelvin**0.3647 + 1.24e-13 * dielectronic) * he_2
    gaunt = 1.1 + 0.34 * np.exp(-((5.5 - np.log10(kelvin)) ** 2) / 3)
    free_free = 1.42e-27 * gaunt * root * (h_2 + he_2 + 4 * he_3)
    compton = 1.0178e-37 * radiation.microwave_temperature**4 * (kelvin - radiation.microwave_temperature) / atoms
    heating = (radiation.heating[0] * h_1 + radiation.heating[1] * he_1 + radiation.heating[2] * he_2) / atoms
    return electrons * (damping * lines + ionisation + recombination + free_free + compton) - heating, electrons
