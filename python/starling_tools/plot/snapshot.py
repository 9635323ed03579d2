"""What the pictures need of a snapshot."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import h5py
import numpy as np

from starling_tools.common import lattice
from starling_tools.common.arrays import GAMMA, Floats
from starling_tools.common.setup import CASE_GROUP
from starling_tools.errors import UserError
from starling_tools.figures import UnitNames
from starling_tools.plot.smoothing import smoothing_lengths

TYPES = {"gas": 0, "dark": 1, "background": 2, "stars": 4}
_TITLES = {"PartType0": "Gas", "PartType1": "Dark matter", "PartType2": "Background", "PartType4": "Stars"}
STARS = "PartType4"


@dataclass
class Matter:
    """The particles of one type. Fields are read when they are first asked for."""

    path: Path
    group: str
    periods: Floats | None

    @property
    def is_gas(self) -> bool:
        return self.group == "PartType0"

    @property
    def name(self) -> str:
        return _TITLES[self.group]

    def __getitem__(self, field: str) -> Floats:
        with h5py.File(self.path) as file:
            if field not in file[self.group]:
                raise UserError(f"{self.path} has no {self.group}/{field}, which this picture needs.")
            return np.asarray(file[self.group][field][:], dtype=float)

    @cached_property
    def position(self) -> Floats:
        return self["Coordinates"]

    @cached_property
    def smoothing_length(self) -> Floats:
        return self["SmoothingLengths"] if self.is_gas else smoothing_lengths(self.position, self.periods)


class Snapshot:
    """With a panel for each of the `types`. By default they are all that it has, but for a zoom's background."""

    def __init__(self, path: Path, types: Sequence[str] = ()) -> None:
        self.path = path
        path.stat()
        try:
            with h5py.File(path) as file:
                self._read(file)
                self._choose_matter(file, types)
        except OSError:
            raise UserError(f"{path} is not a whole HDF5 file. Give a snapshot, or the directory of a run.") from None
        except (KeyError, IndexError):
            raise UserError(f"{path} is not a snapshot: it lacks the header or the parameters of a run.") from None
        if not self.matter:
            raise UserError(f"{path} has no particles. Give a snapshot.")

    def _read(self, file: h5py.File) -> None:
        header, keys = file["Header"].attrs, file["Parameters"].attrs
        self.box: Floats = header["BoxSize"] * np.ones(3)
        self.dimension = int(header["Dimension"][0])
        self.time, self.scale_factor = float(header["Time"][0]), float(header["Scale-factor"][0])
        self.expands = bool(file["Policy"].attrs["cosmological integration"][0])
        self.periodic = keys["InitialConditions:periodic"] == b"1"
        self.units = UnitNames.of(file)
        self.case = _unchanged_case(file)
        said = file["PartType0/MaterialIDs"].attrs["Description"].decode() if "PartType0/MaterialIDs" in file else ""
        self.materials = {int(number): name for number, name in re.findall(r"(\d+) is (\w+)", said)}
        self.usual_field = "material" if self.materials else "density"
        self.forms_stars = "PartType0/StarFormationRates" in file
        self.has_stars = len(file.get("PartType4/Coordinates", ())) > 0
        self._universe = dict(file["Cosmology"].attrs) if self.expands else {}

    def _choose_matter(self, file: h5py.File, types: Sequence[str]) -> None:
        present = [name for name, kind in TYPES.items() if len(file.get(f"PartType{kind}/Coordinates", ()))]
        if missing := [name for name in types if name not in present]:
            raise UserError(f"{self.path} has no particles of the type {missing[0]}. It has {', '.join(present)}.")
        is_zoom = self.expands and "background" in present and len(present) > 1
        chosen = types or [name for name in present if name != "background" or not is_zoom]
        self.is_zoomed = is_zoom and self.periodic and "background" not in chosen
        self.types = list(dict.fromkeys(chosen))
        periods = self.box if self.periodic else None
        self.matter = [Matter(self.path, f"PartType{TYPES[name]}", periods) for name in self.types]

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

    def offsets(self, position: Floats, centre: Floats) -> Floats:
        return lattice.nearest_image(position - centre, self.box) if self.periodic else position - centre

    @cached_property
    def centre(self) -> Floats:
        """Of a periodic box, or of the particles in an open one or in a zoom's fine region."""
        if self.periodic and not self.is_zoomed:
            return self.box / 2
        positions = np.vstack([part.position for part in self.matter])
        near = positions[0] * self.periodic
        return near + np.median(self.offsets(positions, near), axis=0)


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
