"""Power spectra and the mass function of groups, beside linear theory."""

import re
from collections.abc import Sequence
from pathlib import Path

import h5py
import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from starling_tools.common.arrays import Floats
from starling_tools.common.setup import CASE_GROUP
from starling_tools.errors import UserError
from starling_tools.exact import linear_theory
from starling_tools.figures import UnitNames, new_figure

_MOST_CURVES = 6
_TABLE = f"{CASE_GROUP}/LinearPower"
_SPECTRUM = re.compile(r"power_([-\w]+)_\d+\.txt")


def is_catalogue(path: Path) -> bool:
    if not h5py.is_hdf5(path):
        return False
    with h5py.File(path) as file:
        return "Groups" in file


def spectra_in(paths: Sequence[Path]) -> list[Path]:
    """The files themselves, or those in a folder."""
    return [path for given in paths for path in _listed(given) if _SPECTRUM.fullmatch(path.name)]


def _listed(path: Path) -> list[Path]:
    return sorted(path.iterdir()) if path.is_dir() else [path]


def _some(items: list[Path]) -> list[Path]:
    """Evenly spread, with the first and the last."""
    return [items[i] for i in np.unique(np.linspace(0, len(items) - 1, _MOST_CURVES).round().astype(int))]


class Theory:
    """What the files of a run's folder tell of its linear growth and its linear spectrum."""

    def __init__(self, *folders: Path) -> None:
        self._universe: dict[str, Floats] = {}
        self.table: Floats | None = None
        for path in (path for folder in folders for path in sorted(folder.glob("*.hdf5")) if h5py.is_hdf5(path)):
            with h5py.File(path) as file:
                if "Cosmology" in file and np.any(file["Cosmology"].attrs.get("Cosmological run")):
                    self._universe = dict(file["Cosmology"].attrs)
                    if _TABLE in file and UnitNames.of(file) == UnitNames.of(file, "InternalCodeUnits"):
                        self.table = file[_TABLE][:]
                        return

    @property
    def expands(self) -> bool:
        return bool(self._universe)

    def growth(self, redshift: float) -> float:
        omegas = (float(self._universe[key][0]) for key in ("Omega_m", "Omega_lambda", "w_0", "w_a"))
        return linear_theory.growth_in(1 / (1 + redshift), *omegas)

    @property
    def mean_density(self) -> float:
        return float(
            self._universe["Omega_m"][0] * self._universe["Critical density at redshift zero [internal units]"][0]
        )


def _colours(count: int) -> Floats:
    return colormaps["viridis"](np.linspace(0.85, 0, count))


def _read_spectrum(path: Path) -> tuple[str, float, Floats, Floats]:
    """The unit of length, the redshift, k and the power."""
    text = path.read_text(errors="replace")
    try:
        redshift, k, power, _ = np.loadtxt(text.splitlines(), ndmin=2).T
        (per_cm,) = re.findall(r"Unit = (\S+) cm\*\*-1", text)
        return UnitNames(1, 1 / float(per_cm), 1).of_length(), redshift[0], k, power
    except (ValueError, IndexError):
        raise UserError(f"{path} is not a power spectrum of Starling's.") from None


def _draw_spectra(axes: Axes, name: str, paths: list[Path], theory: Theory) -> None:
    shown, table = _some(paths), theory.table if name == "matter" else None
    curves = [_read_spectrum(path) for path in shown]
    unit, first_redshift, first_k, first_power = curves[0]
    for (_, redshift, k, power), colour, path in zip(curves, _colours(len(curves)), shown, strict=True):
        axes.loglog(k, np.where(power > 0, power, np.nan), ".-", color=colour, label=_date(redshift, theory, path))
        if table is not None:
            axes.plot(k, theory.growth(redshift) ** 2 * np.interp(k, *table.T), "--", color=colour)
        elif theory.expands and len(curves) > 1:
            axes.plot(
                first_k,
                (theory.growth(redshift) / theory.growth(first_redshift)) ** 2 * first_power,
                "--",
                color=colour,
            )
    if len(axes.lines) > len(curves):
        axes.plot([], [], "k--", label="Linear theory" if table is not None else "The first, grown linearly")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    axes.xaxis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_formatter=NullFormatter())
    axes.set(title=f"Power spectrum of {name}", xlabel=f"k [1/{unit}]", ylabel=f"P(k) [({unit})$^3$]")
    axes.legend()


def _date(redshift: float, theory: Theory, path: Path) -> str:
    return f"z = {max(redshift, 0):.3g}" if theory.expands else path.stem


def draw_spectra(paths: list[Path]) -> Figure:
    by_name: dict[str, list[Path]] = {}
    for path in paths:
        by_name.setdefault(path.stem.removeprefix("power_").rpartition("_")[0], []).append(path)
    theory = Theory(paths[0].absolute().parents[1])
    figure = new_figure(6.5 * len(by_name), 5.6)
    for axes, (name, series) in zip(figure.subplots(1, len(by_name), squeeze=False)[0], by_name.items(), strict=True):
        _draw_spectra(axes, name, series, theory)
    return figure


def draw_mass_function(paths: list[Path]) -> Figure:
    """The number density of the groups above each mass."""
    theory = Theory(paths[0].absolute().parent, paths[0].absolute().parents[1])
    figure = new_figure(6.5, 5.6)
    axes = figure.subplots()
    catalogues = {}
    for path in paths:
        with h5py.File(path) as file:
            header, units = file["Header"].attrs, UnitNames.of(file)
            if len(file["Groups/Masses"]):
                catalogues[path] = (
                    np.sort(file["Groups/Masses"][:])[::-1],
                    header["Redshift"][0],
                    header["BoxSize"].prod(),
                )
    if not catalogues:
        raise UserError(f"{paths[-1]} has no groups. Give a later catalogue.")
    shown = _some(list(catalogues))
    for path, colour in zip(shown, _colours(len(shown)), strict=True):
        masses, redshift, volume = catalogues[path]
        density = np.arange(1, len(masses) + 1) / volume
        axes.loglog(masses, density, drawstyle="steps-pre", color=colour, label=_date(redshift, theory, path))
        axes.scatter(masses[0], density[0], 12, [colour])  # A single group has no line.
        if theory.table is not None:
            k, power = theory.table.T
            grid = np.geomspace(masses[-1], 2 * masses[0], 40)
            expected = linear_theory.haloes_above(grid, theory.mean_density, k, theory.growth(redshift) ** 2 * power)
            axes.plot(grid, expected, "--", color=colour)
    if theory.table is not None:
        axes.plot([], [], "k--", label="Sheth & Tormen (1999)")
    axes.set(title="Mass function of the groups", xlabel=f"M [{units.of_mass()}]")
    axes.set_ylabel(f"Groups above M [1/({units.of_length()})$^3$]")
    axes.set_ylim(bottom=0.3 / volume)
    axes.legend()
    return figure
