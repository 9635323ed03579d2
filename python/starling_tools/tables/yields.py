"""Yields and lifetimes of stars in the layout of Wiersma et al. (2009), with the sizes that SWIFT insists on."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from starling_tools.common.arrays import Floats
from starling_tools.common.eagle import SOLAR

_METALLICITIES = {"SNII": [4e-4, 4e-3, 8e-3, 0.02, 0.05], "AGB": [4e-3, 8e-3, 0.019]}
_LIFETIME_METALLICITIES = [4e-4, 4e-3, 8e-3, 0.02, 0.05, 1.0]
_TYPE_IA_SPECIES = 42

# starmatrix's names for the isotopes of each element of SOLAR.
_ISOTOPES = ["H D", "He3 He4", "C12 C13 C13s", "N14 N14p N14s", "O16", "Ne", "Mg", "Si", "S", "Ca", "Fe"]


@dataclass(frozen=True)
class Channel:
    """In solar masses. The first index of `net`, which is what a star makes, is the element of SOLAR."""

    masses: Floats
    ejected: Floats
    net: Floats


@dataclass(frozen=True)
class Stars:
    massive: Channel  # 11 masses
    giants: Channel  # 23 masses
    type_ia: Floats
    lifetime_masses: Floats  # 30
    years: Callable[[float, float], float]  # of a mass and a metallicity


def published() -> Stars:
    """The package starmatrix has one set of ejecta, for the Sun's metallicity."""
    from starmatrix import elements, functions, settings, supernovae

    table = elements.Expelled(settings.default["expelled_elements_filename"])

    def by_element(isotopes: dict[str, float]) -> Floats:
        return np.array([sum(isotopes.get(name, 0) for name in names.split()) for names in _ISOTOPES])

    # The lightest star returns what it was born with.
    at_birth = by_element(table.for_mass(table.mass_points[0]))

    def channel(masses: Floats) -> Channel:
        returned = masses * np.array([by_element(table.for_mass(mass)) for mass in masses]).T
        ejected = returned.sum(axis=0)
        return Channel(masses, ejected, returned - np.outer(at_birth / at_birth.sum(), ejected))

    return Stars(
        channel(np.geomspace(8, 100, 11)),
        channel(np.geomspace(0.85, 8, 23)),
        by_element(supernovae.yields("iwa1998", 0)),
        np.geomspace(0.6, 100, 30),
        lambda mass, metallicity: 1e9 * functions.stellar_lifetime(mass, min(metallicity, 0.03)),
    )


def _text(words: list[str]) -> np.typing.ArrayLike:
    return np.array(words, h5py.string_dtype("ascii"))


def write(folder: Path, stars: Stars) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, channel in ("SNII", stars.massive), ("AGB", stars.giants):
        rows = [f"Z_{metallicity}" for metallicity in _METALLICITIES[name]]
        with h5py.File(folder / f"{name}.hdf5", "w") as file:
            file["Species_names"], file["Yield_names"] = _text(list(SOLAR)), _text(rows)
            file["Masses"], file["Metallicities"] = channel.masses, _METALLICITIES[name]
            for row in rows:
                file[f"Yields/{row}/Yield"], file[f"Yields/{row}/Ejected_mass"] = channel.net, channel.ejected
                file[f"Yields/{row}/Total_Metals"] = channel.net[2:].sum(axis=0)
    with h5py.File(folder / "SNIa.hdf5", "w") as file:
        unused = _TYPE_IA_SPECIES - len(SOLAR)
        file["Species_names"] = _text([*SOLAR, *(f"Unused{k}" for k in range(unused))])
        file["Yield"], file["Total_Metals"] = np.pad(stars.type_ia, (0, unused)), [stars.type_ia[2:].sum()]
    with h5py.File(folder / "Lifetimes.hdf5", "w") as file:
        file["Masses"], file["Metallicities"] = stars.lifetime_masses, _LIFETIME_METALLICITIES
        file["Lifetimes"] = [[stars.years(mass, z) for mass in stars.lifetime_masses] for z in _LIFETIME_METALLICITIES]
