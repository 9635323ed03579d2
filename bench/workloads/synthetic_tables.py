"""Tables in EAGLE's and PS2020's layouts. They have plausible magnitudes, and say nothing of nature."""

import zlib
from pathlib import Path

import h5py
import numpy as np

from starling_tools.common.arrays import Floats
from starling_tools.common.eagle import SOLAR, SOLAR_METALLICITY
from starling_tools.common.units import BOLTZMANN, PROTON_MASS
from starling_tools.tables import cooling, yields
from starling_tools.tables.primordial import Radiation, equilibrium

# For each metal: log T, the rate, and the width in decades of the peak of its cooling.
PEAKS = [(5.0, 2e-22, 0.2), (5.2, 7e-23, 0.2), (5.35, 4e-22, 0.2), (5.65, 9e-23, 0.2), (5.9, 3e-23, 0.2)]
PEAKS += [(5.5, 3e-23, 0.7), (5.1, 4e-23, 0.3), (5.6, 8e-24, 0.3), (6.2, 9e-23, 0.5)]
TODAY = Radiation((8e-14, 4e-14, 1e-15), (5e-25, 5e-25, 3e-26))
ATOMIC_WEIGHTS = np.array([1.008, 4.003, 12.01, 14.01, 16, 20.18, 24.31, 28.09, 32.06, 40.08, 55.85, 30])
PS2020_REDSHIFTS = np.linspace(0, 9, 46)


def lines(kelvin: Floats) -> list[Floats]:
    return [rate * np.exp(-0.5 * ((np.log10(kelvin) - centre) / width) ** 2) for centre, rate, width in PEAKS]


def wiersma_rates(redshift: float | None) -> cooling.Rates:
    uv = 0 if redshift is None else (1 + redshift) ** 3 * np.exp(-((redshift / 3.5) ** 2))
    shielded = cooling.ATOMS / (cooling.ATOMS + 1e-5 * uv)
    return TODAY.times(uv), {
        metal: (peak + 2e-26 * SOLAR[metal] * np.sqrt(cooling.KELVIN)) * shielded
        for metal, peak in zip(cooling.METALS, lines(cooling.KELVIN), strict=True)
    }


def write_wiersma(folder: Path, all_redshifts: bool) -> None:
    cooling.write(folder, all_redshifts, wiersma_rates)


def write_yields(folder: Path) -> None:
    """Ejecta and net yields are proportional to the star's mass, so that their integrals are exact."""

    def channel(masses: Floats, ejected: float, from_helium_on: list[float]) -> yields.Channel:
        return yields.Channel(
            masses, ejected * masses, np.array([-sum(from_helium_on), *from_helium_on])[:, None] * masses
        )

    stars = yields.Stars(
        channel(np.geomspace(6, 120, 11), 0.85, [0.1, 0.01, 1e-3, 0.06, 0.01, 3e-3, 5e-3, 2e-3, 3e-4, 4e-3]),
        channel(np.geomspace(0.85, 5, 23), 0.7, [0.02, 3e-3, 1e-3, 0, 0, 0, 0, 0, 0, 0]),
        np.array([0, 0, 0.05, 0, 0.14, 0.005, 0.01, 0.15, 0.09, 0.01, 0.75]),
        np.geomspace(0.6, 120, 30),
        lambda mass, metallicity: (metallicity / 0.02) ** 0.03 * (3e6 + 1e10 * mass**-2.7),
    )
    yields.write(folder, stars)


def luminosity(band: int, metallicity: float, gyr: float) -> float:
    return 1e-15 * (metallicity / 0.02) ** -0.1 * (gyr + 3e-3) ** (0.05 * band - 1)


def write_photometry(folder: Path) -> None:
    (folder / "GAMA").mkdir(parents=True, exist_ok=True)
    grid = [(z, age) for z in (1e-4, 4e-4, 4e-3, 8e-3, 0.02, 0.05) for age in (0, *np.geomspace(1e-4, 20, 220))]
    for band, name in enumerate("ugrizYJHK"):
        np.savetxt(folder / "GAMA" / name, [(*point, luminosity(band, *point)) for point in grid], "%.6e")


def _log(values: Floats) -> Floats:
    return np.log10(np.maximum(values, 1e-50))


def _ps2020_gas(log_kelvin: Floats, metals: Floats, atoms: Floats) -> dict[str, Floats]:
    """By temperature, metallicity, density and channel. Two phases can be in equilibrium."""
    kelvin = 10 ** log_kelvin[:, None, None]
    primordial, electrons = equilibrium(kelvin, 1.0, 0.1, Radiation())
    shape = len(kelvin), len(metals), len(atoms)
    losses, gains, freed = (np.zeros((*shape, channels)) for channels in (22, 24, 14))
    losses[..., 0], gains[..., 14], freed[..., 0] = primordial, 2e-26 / (atoms + 1e-2), electrons
    for channel, peak in enumerate(lines(kelvin), 2):
        losses[..., channel] = metals * peak
    losses[..., 2] += metals * 2.8e-28 * np.sqrt(kelvin) * np.exp(-92 / kelvin)
    weight = np.broadcast_to(1.4 / (1.1 + electrons), shape)
    return {"Cooling": losses, "Heating": gains, "ElectronFractionsVol": freed, "MeanParticleMass": weight}


def write_ps2020(path: Path) -> None:
    """The same at every redshift."""
    axes = {"Temperature": np.linspace(1, 9.5, 86), "InternalEnergy": np.linspace(8, 17.5, 191)}
    axes |= {"Density": np.linspace(-8, 6, 71), "Metallicity": np.r_[-50, np.linspace(-4, 0.5, 10)]}
    log_kelvin, log_energy, metals = axes["Temperature"], axes["InternalEnergy"], 10 ** axes["Metallicity"][:, None]
    gas = _ps2020_gas(log_kelvin, metals, 10 ** axes["Density"])
    energy = log_kelvin[:, None, None] + np.log10(1.5 * BOLTZMANN / (gas["MeanParticleMass"] * PROTON_MASS))
    kelvin = log_energy - np.interp(log_energy, energy[:, 0, 0], energy[:, 0, 0] - log_kelvin)
    excess = _log(gas["Cooling"].sum(axis=-1)) - _log(gas["Heating"].sum(axis=-1))
    balance = np.apply_along_axis(lambda column: np.interp(0, np.maximum.accumulate(column), log_kelvin), 0, excess)
    ionised = np.minimum(gas["ElectronFractionsVol"][..., 0], 1)
    slabs = {
        "Tdep/U_from_T": energy,
        "Udep/T_from_U": kelvin[:, None, None] + 0 * balance,
        "Tdep/HydrogenFractionsVol": _log(np.stack([1 - ionised, ionised, 0 * ionised], axis=-1)),
        "ThermEq/Temperature": balance,
        "ThermEq/MeanParticleMass": np.interp(balance, log_kelvin, gas["MeanParticleMass"][:, 0, 0]),
        "ThermEq/HydrogenFractionsVol": _log(np.ones((*balance.shape, 1)) * [1, 0, 0]),
    }
    for group, tables in ("Tdep", gas), ("Udep", _ps2020_gas(kelvin, metals, 10 ** axes["Density"])):
        slabs |= {f"{group}/{name}": table if table.ndim == 3 else _log(table) for name, table in tables.items()}

    fractions = np.array([*SOLAR.values(), 1e-4]) * np.where(np.arange(12) < 2, 1, metals)
    with h5py.File(path, "w") as file:
        for name, values in (axes | {"Redshift": PS2020_REDSHIFTS}).items():
            file[f"TableBins/{name}Bins"] = values
        file["ElementMasses"], file["SolarMetallicity"] = ATOMIC_WEIGHTS, [SOLAR_METALLICITY]
        file["TotalMassFractions"] = _log(fractions)
        file["TotalAbundances"] = _log(fractions / ATOMIC_WEIGHTS * ATOMIC_WEIGHTS[0] / SOLAR["Hydrogen"])
        for name, slab in slabs.items():
            shape, packed = (len(PS2020_REDSHIFTS), *slab.shape), zlib.compress(slab.astype(np.float32).tobytes())
            dataset = file.create_dataset(name, shape, np.float32, chunks=(1, *slab.shape), compression="gzip")
            for row in range(shape[0]):
                dataset.id.write_direct_chunk((row, *[0] * slab.ndim), packed)
