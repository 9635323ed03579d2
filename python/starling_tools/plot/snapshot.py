"""What the pictures need of a snapshot."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import h5py
import numpy as np
from scipy.spatial import KDTree

from starling_tools.common.arrays import GAMMA, Floats
from starling_tools.common.setup import CASE_GROUP
from starling_tools.errors import UserError
from starling_tools.figures import UnitNames

_COLLISIONLESS_TYPES = (1, 2, 4)
STARS = ("PartType4",)
_NEIGHBOURS, _SUPPORT_OVER_H = 32, 1.9


@dataclass
class Matter:
    """The gas, the stars, or all the collisionless particles. Fields are read when they are first asked for."""

    path: Path
    groups: tuple[str, ...]
    periods: Floats | None

    @property
    def is_gas(self) -> bool:
        return self.groups == ("PartType0",)

    @property
    def name(self) -> str:
        return "Gas" if self.is_gas else "Stars" if self.groups == STARS else "Collisionless matter"

    def __getitem__(self, field: str) -> Floats:
        with h5py.File(self.path) as file:
            for group in self.groups:
                if field not in file[group]:
                    raise UserError(f"{self.path} has no {group}/{field}, which this picture needs.")
            return np.concatenate([file[group][field][:] for group in self.groups], dtype=float)

    @cached_property
    def position(self) -> Floats:
        return self["Coordinates"]

    @cached_property
    def smoothing_length(self) -> Floats:
        if self.is_gas:
            return self["SmoothingLengths"]
        points = self.position if self.periods is None else self.position % self.periods
        distance, _ = KDTree(points, boxsize=self.periods).query(points, [min(_NEIGHBOURS, len(points))])
        return distance[:, 0] / _SUPPORT_OVER_H


class Snapshot:
    def __init__(self, path: Path) -> None:
        self.path = path
        path.stat()
        try:
            with h5py.File(path) as file:
                self._read(file)
        except OSError:
            raise UserError(f"{path} is not a whole HDF5 file. Give a snapshot, or the directory of a run.") from None
        except (KeyError, IndexError):
            raise UserError(f"{path} is not a snapshot: it lacks the header or the parameters of a run.") from None
        if not self.matter:
            raise UserError(f"{path} has no particles. Give a snapshot.")

    def _read(self, file: h5py.File) -> None:
        header, units, keys = (file[name].attrs for name in ("Header", "Units", "Parameters"))
        self.box: Floats = header["BoxSize"] * np.ones(3)
        self.dimension = int(header["Dimension"][0])
        self.time, self.scale_factor = float(header["Time"][0]), float(header["Scale-factor"][0])
        self.expands = bool(file["Policy"].attrs["cosmological integration"][0])
        self.periodic = keys["InitialConditions:periodic"] == b"1"
        names = ("mass in cgs (U_M)", "length in cgs (U_L)", "time in cgs (U_t)")
        self.units = UnitNames(*(float(units[f"Unit {name}"][0]) for name in names))
        self.case = _unchanged_case(file)
        said = file["PartType0/MaterialIDs"].attrs["Description"].decode() if "PartType0/MaterialIDs" in file else ""
        self.materials = {int(number): name for number, name in re.findall(r"(\d+) is (\w+)", said)}
        self.usual_field = "material" if self.materials else "density"
        self.forms_stars = "PartType0/StarFormationRates" in file
        self.has_stars = len(file.get("PartType4/Coordinates", ())) > 0
        self._universe = dict(file["Cosmology"].attrs) if self.expands else {}
        self.matter = []
        for types in ((0,), _COLLISIONLESS_TYPES):
            groups = tuple(f"PartType{kind}" for kind in types if len(file.get(f"PartType{kind}/Coordinates", ())))
            if groups:
                self.matter.append(Matter(self.path, groups, self.box if self.periodic else None))

    @property
    def date(self) -> str:
        if self.expands:
            return f"Redshift {max(1 / self.scale_factor - 1, 0):.2f}"
        factor, unit = self.units.clock()
        return f"t = {factor * self.time:.4g} {unit}"

    def expansion_rate(self, a: Floats) -> Floats:
        """da/dt, in the snapshot's units. Radiation is left out, and dark energy is constant."""
        matter, vacuum, today = (self._universe[key][0] for key in ("Omega_m", "Omega_lambda", "H0 [internal units]"))
        return today * np.sqrt(matter / a + 1 - matter - vacuum + vacuum * a**2)

    @property
    def length_unit(self) -> str:
        return "comoving " * self.expands + self.units.of_length()

    @property
    def centre(self) -> Floats:
        """Of a periodic box, or of the particles in an open one."""
        return self.box / 2 if self.periodic else np.median(np.vstack([part.position for part in self.matter]), axis=0)


def _unchanged_case(file: h5py.File) -> str | None:
    """The name that `ics` gave the problem, unless a setting has made it another problem."""
    name = file[CASE_GROUP].attrs.get("Starling case") if CASE_GROUP in file else None
    gamma = file["HydroScheme"].attrs["Adiabatic index"][0] if file["Policy"].attrs["hydro"][0] else GAMMA
    changed = (
        not np.isclose(gamma, GAMMA)
        or file["Policy"].attrs["external gravity"][0]
        or file["Header"].attrs["Shift"].any()
        or file["Parameters"].attrs.get("InitialConditions:replicate", b"1") != b"1"
        or any(file["Units"].attrs[key] != value for key, value in file["InternalCodeUnits"].attrs.items())
    )
    return None if name is None or changed else name.decode(errors="replace")
