"""A complete simulation input, and how it is written to disk."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import h5py
import numpy as np

from starling_tools.common.arrays import Floats
from starling_tools.common.parameters import Parameters, to_text
from starling_tools.common.units import CGS, Units

FILES = ("ics.hdf5", "params.yml", "flags")
CASE_GROUP = "ICs_parameters"  # Snapshots carry a copy of it.
_PARTICLE_TYPES = 6


@dataclass
class Particles:
    """One species. Scalars apply to every particle; only gas has `energy`, and dark matter has no `h`."""

    position: Floats
    velocity: Floats | float
    mass: Floats | float
    energy: Floats | float | None = None
    h: Floats | float | None = None
    more: dict[str, Floats | float] = field(default_factory=dict)  # By the name of the dataset.


@dataclass
class Setup:
    """Everything needed to start a run."""

    box: tuple[float, float, float]
    periodic: bool
    flags: str
    parameters: Parameters
    gas: Particles | None = None
    dark_matter: Particles | None = None
    units: Units = CGS
    dimension: int = 3
    case: str | None = None  # Its name, by which `plot` finds the exact solution.
    stars: Particles | None = None
    black_holes: Particles | None = None
    first_id: int = 1
    write_tables: Callable[[Path], None] | None = None
    background: Particles | None = None
    linear_power: Floats | None = None  # Rows of k and P(k) today, in the run's units.

    @property
    def species(self) -> dict[int, Particles]:
        """By the number of the type."""
        every = {0: self.gas, 1: self.dark_matter, 2: self.background, 4: self.stars, 5: self.black_holes}
        return {kind: particles for kind, particles in every.items() if particles is not None}

    @property
    def count(self) -> int:
        return sum(len(particles.position) for particles in self.species.values())

    def write(self, directory: Path) -> None:
        """Create ics.hdf5, params.yml and flags in `directory`."""
        directory.mkdir(parents=True, exist_ok=True)
        particles, parameters, flags = (directory / name for name in FILES)
        self._write_particles(particles)
        self._write_parameters(parameters)
        flags.write_text(self.flags + "\n")
        if self.write_tables:
            self.write_tables(directory)

    def _write_parameters(self, path: Path) -> None:
        shared: Parameters = {
            "InternalUnitSystem": {
                "UnitMass_in_cgs": self.units.mass,
                "UnitLength_in_cgs": self.units.length,
                "UnitVelocity_in_cgs": self.units.velocity,
                "UnitCurrent_in_cgs": 1.0,
                "UnitTemp_in_cgs": 1.0,
            },
            "InitialConditions": {"file_name": "ics.hdf5", "periodic": int(self.periodic)},
            "Restarts": {"enable": 0},
        }
        path.write_text(to_text(shared | self.parameters))

    def _write_particles(self, path: Path) -> None:
        counts = np.zeros(_PARTICLE_TYPES, dtype=np.int64)
        with h5py.File(path, "w") as file:
            for kind, particles in self.species.items():
                _write_species(file.create_group(f"PartType{kind}"), particles, int(counts.sum()) + self.first_id)
                counts[kind] = len(particles.position)
            file.create_group("Header").attrs.update(
                BoxSize=np.array(self.box, dtype=float),
                Dimension=self.dimension,
                Time=0.0,
                NumPart_ThisFile=counts,
                NumPart_Total=counts & 0xFFFFFFFF,
                NumPart_Total_HighWord=counts >> 32,
                MassTable=np.zeros(_PARTICLE_TYPES),
                NumFilesPerSnapshot=1,
                Flag_Entropy_ICs=0,
            )
            if self.case is not None:
                file.create_group(CASE_GROUP).attrs["Starling case"] = np.bytes_(self.case)
            if self.linear_power is not None:
                file.require_group(CASE_GROUP).create_dataset("LinearPower", data=self.linear_power, track_times=False)
            file.create_group("Units").attrs.update(
                {
                    "Unit mass in cgs (U_M)": self.units.mass,
                    "Unit length in cgs (U_L)": self.units.length,
                    "Unit time in cgs (U_t)": self.units.length / self.units.velocity,
                    "Unit current in cgs (U_I)": 1.0,
                    "Unit temperature in cgs (U_T)": 1.0,
                }
            )


def _write_species(group: h5py.Group, particles: Particles, first_id: int) -> None:
    count = len(particles.position)
    fields = {
        "Coordinates": particles.position,
        "Velocities": np.full((count, 3), particles.velocity, dtype=np.float32),
        "ParticleIDs": np.arange(first_id, first_id + count, dtype=np.uint64),
    }
    scalars = {"Masses": particles.mass, "InternalEnergy": particles.energy, "SmoothingLength": particles.h}
    for name, value in (scalars | particles.more).items():
        if value is not None:
            fields[name] = np.full(count, value, dtype=np.float32)
    for name, values in fields.items():
        group.create_dataset(name, data=values, track_times=False)
