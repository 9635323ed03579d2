"""Net cooling rates in the layout of Wiersma, Schaye & Smith (2009), with the sizes that SWIFT insists on."""

from collections.abc import Callable
from pathlib import Path

import h5py
import numpy as np

from starling_tools.common.arrays import Floats
from starling_tools.common.eagle import SOLAR
from starling_tools.common.units import BOLTZMANN, PROTON_MASS
from starling_tools.tables.primordial import Radiation, equilibrium

REDSHIFTS = np.round(np.geomspace(1, 9.989, 49) - 1, 3)
KELVIN, ATOMS = np.geomspace(1e2, 1e9, 176)[:, None], np.geomspace(1e-8, 1, 41)
METALS = list(SOLAR)[2:]
_ENERGIES, _HELIUM_FRACTIONS, _SOLAR_HELIUM_ROW = np.geomspace(1e10, 1e18, 176), np.linspace(0.238, 0.298, 7), 4

# The radiation, and each metal's rate by KELVIN and ATOMS at its solar abundance.
Rates = tuple[Radiation, dict[str, Floats]]

# A spectrum that falls as 1 / frequency (Theuns et al. 1998), which ionises H I 1e-12 times a second.
_QUASARS = Radiation((1e-12, 9.9e-13, 6.6e-14), (7.7e-24, 1.2e-23, 1.9e-24))

# log T and log Lambda of all elements together: Rosner, Tucker & Vaiana (1978), carried on at both ends.
_CORONA = [4, 4.3, 4.6, 4.9, 5.4, 5.75, 6.3, 9], [-26, -21.85, -21.85, -21.2, -21.2, -21.9, -21.94, -23.73]


def _published(redshift: float | None) -> Rates:
    """The radiation evolves as in Katz et al. (1996). Cold gas has the lines of Koyama & Inutsuka (2002)."""
    corona = 10 ** np.interp(np.log10(KELVIN), *_CORONA, left=-np.inf)
    lines = np.maximum(corona - equilibrium(KELVIN, 1.0, 0.1, Radiation())[0], 0)
    cold = np.minimum(KELVIN, 1e4)
    lines += 2.8e-28 * np.sqrt(cold) * np.exp(-92 / cold)
    share = lines * np.ones_like(ATOMS) / sum(SOLAR[metal] for metal in METALS)
    radiation = Radiation()
    if redshift is not None:
        microwaves = 2.7255 * (1 + redshift) if redshift <= REDSHIFTS[-1] else 0
        radiation = _QUASARS.times(min(((1 + redshift) / 3) ** 3, 1, 4 / (1 + redshift)), microwaves)
    return radiation, {metal: SOLAR[metal] * share for metal in METALS}


def _write_table(path: Path, radiation: Radiation, metals: dict[str, Floats]) -> None:
    helium = (_HELIUM_FRACTIONS / (4 * (1 - _HELIUM_FRACTIONS)))[:, None, None]
    net, electrons = equilibrium(KELVIN, ATOMS, helium, radiation)
    per_kelvin = 1.5 * BOLTZMANN * (1 + helium + electrons) / ((1 + 4 * helium) * PROTON_MASS)

    def temperatures(capacity: Floats) -> Floats:
        return _ENERGIES / np.interp(np.log(_ENERGIES), np.log(capacity * KELVIN[:, 0]), capacity)

    datasets = {f"{metal}/Net_Cooling": rate for metal, rate in metals.items()} | {
        "Solar/Temperature_bins": KELVIN[:, 0],
        "Solar/Hydrogen_density_bins": ATOMS,
        "Solar/Electron_density_over_n_h": 1.01 * electrons[_SOLAR_HELIUM_ROW],
        "Metal_free/Helium_mass_fraction_bins": _HELIUM_FRACTIONS,
        "Metal_free/Net_Cooling": net,
        "Metal_free/Electron_density_over_n_h": electrons,
        "Metal_free/Temperature/Energy_density_bins": _ENERGIES,
        "Metal_free/Temperature/Temperature": np.apply_along_axis(temperatures, 1, per_kelvin),
        "Header/Abundances/Solar_mass_fractions": np.array(list(SOLAR.values())),
    }
    counts = {
        "Number_of_temperature_bins": len(KELVIN),
        "Number_of_density_bins": len(ATOMS),
        "Number_of_helium_fractions": len(_HELIUM_FRACTIONS),
        "Number_of_metals": len(METALS),
        "Abundances/Number_of_abundances": len(SOLAR),
    }
    with h5py.File(path, "w") as file:
        for name, values in datasets.items():
            file[name] = values.astype(np.float32)
        for name, count in counts.items():
            file[f"Header/{name}"] = np.array([count], np.int32)


def write(folder: Path, all_redshifts: bool, rates: Callable[[float | None], Rates] = _published) -> None:
    """Without cosmology, a run needs only the first two redshifts. `rates` gets None for before reionisation."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "redshifts.dat").write_text(f"{len(REDSHIFTS)}\n" + "".join(f"{z:.3f}\n" for z in REDSHIFTS))
    files: dict[str, float | None] = {f"{z:.3f}": z for z in REDSHIFTS[: None if all_redshifts else 2]}
    if all_redshifts:
        files |= {"8.989nocompton": 8.99, "photodis": None}
    for name, redshift in files.items():
        _write_table(folder / f"z_{name}.hdf5", *rates(redshift))
