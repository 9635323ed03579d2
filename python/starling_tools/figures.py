"""What all pictures share: their style, their files and the names of units."""

import argparse
import math
from dataclasses import dataclass
from pathlib import Path

import h5py
from matplotlib.figure import Figure

from starling_tools.errors import UserError

DPI = 120
_MASSES = {"g": 1.0, "kg": 1e3, r"M$_\odot$": 1.98841e33}
_LENGTHS = {"cm": 1.0, "m": 1e2, "km": 1e5, "au": 1.495978707e13, "pc": 3.08567758e18}
_LENGTHS |= {"kpc": 1e3 * _LENGTHS["pc"], "Mpc": 1e6 * _LENGTHS["pc"]}
_SPEEDS = {"cm/s": 1.0, "m/s": 1e2, "km/s": 1e5}
_TIMES = {"s": 1.0, "yr": 3.15576e7, "Myr": 3.15576e13, "Gyr": 3.15576e16}


def _nearest(in_cgs: float, known: dict[str, float]) -> tuple[float, str]:
    """As a multiple of the largest known unit that is no larger."""
    smaller = [name for name in known if known[name] < 1.01 * in_cgs]
    name = max(smaller, key=known.__getitem__, default=next(iter(known)))
    return in_cgs / known[name], name


def _name(in_cgs: float, known: dict[str, float]) -> str:
    factor, name = _nearest(in_cgs, known)
    power = round(math.log10(factor))
    if not math.isclose(factor, 10**power, rel_tol=0.01):
        return f"{factor:.3g} {name}"
    return f"$10^{{{power}}}$ {name}" if power else name


@dataclass(frozen=True)
class UnitNames:
    """Of a system whose units of mass, length and time are given in cgs."""

    mass: float
    length: float
    time: float

    @classmethod
    def of(cls, file: h5py.File, group: str = "Units") -> "UnitNames":
        names = ("mass in cgs (U_M)", "length in cgs (U_L)", "time in cgs (U_t)")
        return cls(*(float(file[group].attrs[f"Unit {name}"][0]) for name in names))

    def of_mass(self) -> str:
        return _name(self.mass, _MASSES)

    def of_length(self) -> str:
        return _name(self.length, _LENGTHS)

    def clock(self) -> tuple[float, str]:
        """The unit of time is seldom a round number, so times are converted: the factor, and the name."""
        return _nearest(self.time, _TIMES)

    def of_speed(self, power: int = 1) -> str:
        name = _name(self.length / self.time, _SPEEDS)
        return name if power == 1 else f"({name})$^{power}$"

    def of_density(self, dimension: int) -> str:
        length = self.of_length()
        length = f"({length})" if " " in length else length
        return f"{_name(self.mass, _MASSES)}/{length}" + (f"$^{dimension}$" if dimension > 1 else "")

    def of_pressure(self, dimension: int) -> str:
        return f"{self.of_density(dimension)} {self.of_speed(2)}"

    def of_energy(self) -> str:
        return f"{_name(self.mass, _MASSES)} {self.of_speed(2)}"


def add_output_argument(parser: argparse.ArgumentParser, kinds: str) -> None:
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help=f"{kinds} (default: beside the input)")


def check_output(path: Path, suffixes: tuple[str, ...] = (".png", ".pdf", ".svg", ".jpg")) -> Path:
    if path.suffix.lower() not in suffixes:
        raise UserError(f"{path} must end in one of {', '.join(suffixes)}.")
    if not path.parent.is_dir():
        raise UserError(f"The folder {path.parent} does not exist.")
    return path


def new_figure(width: float, height: float) -> Figure:
    """In inches."""
    return Figure(figsize=(width, height), dpi=DPI, layout="constrained")


def save(figure: Figure, path: Path) -> None:
    figure.savefig(path)
    print(path)
