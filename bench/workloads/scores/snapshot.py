"""Read SWIFT-format snapshots, with particles ordered by ID."""

from pathlib import Path

import h5py
import numpy as np

from starling_tools.common.arrays import GAMMA, Floats
from starling_tools.common.parameters import SNAPSHOT_BASENAME

GAS, DARK_MATTER = "PartType0", "PartType1"


class UnusableRun(Exception):
    """The output cannot be scored: unfinished, incomplete or not finite."""


class Snapshot:
    """One output file. Fields are returned as stored: comoving, with peculiar velocities."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with h5py.File(path, "r") as file:
            header = file["Header"].attrs
            self.time = float(np.ravel(header["Time"])[0])
            self.scale_factor = float(np.ravel(header.get("Scale-factor", 1.0))[0])
            self.box = np.full(3, header["BoxSize"], dtype=float)
            self.species = [name for name in (GAS, DARK_MATTER) if f"{name}/ParticleIDs" in file]
            self._order = {name: np.argsort(file[name]["ParticleIDs"][:]) for name in self.species}

    def field(self, species: str, name: str) -> Floats:
        """One dataset of one species, in double precision."""
        with h5py.File(self.path, "r") as file:
            if f"{species}/{name}" not in file:
                raise UnusableRun(f"{self.path.name} has no {species}/{name}")
            values = file[species][name][:].astype(float)
        if not np.isfinite(values).all():
            raise UnusableRun(f"{self.path.name}: {species}/{name} is not finite")
        return values[self._order[species]]

    def gas(self, name: str) -> Floats:
        """One dataset of the gas."""
        return self.field(GAS, name)

    def matter(self, name: str) -> Floats:
        """One dataset of all species, gas first."""
        return np.concatenate([self.field(species, name) for species in self.species])

    def physical_energy(self) -> Floats:
        """Thermal energy per unit mass with the comoving scaling removed."""
        return self.gas("InternalEnergies") * self.scale_factor ** (-3.0 * (GAMMA - 1.0))

    def pressure(self) -> Floats:
        """Comoving ideal-gas pressure."""
        return (GAMMA - 1.0) * self.gas("Densities") * self.gas("InternalEnergies")


class Run:
    """All the snapshots in a directory."""

    def __init__(self, directory: Path) -> None:
        paths = sorted(directory.glob(f"{SNAPSHOT_BASENAME}_[0-9][0-9][0-9][0-9].hdf5"))
        if len(paths) < 2:
            raise UnusableRun(f"found {len(paths)} snapshot(s); the initial and final ones are needed")
        self.snapshots = [Snapshot(path) for path in paths]
        self.first, self.last = self.snapshots[0], self.snapshots[-1]
        if not np.array_equal(self.first.matter("ParticleIDs"), self.last.matter("ParticleIDs")):
            raise UnusableRun("the first and last snapshots hold different particles")

    def at_time(self, time: float) -> Snapshot:
        """The snapshot written at `time`."""
        return self._closest([s.time for s in self.snapshots], time, "time")

    def at_scale_factor(self, scale_factor: float) -> Snapshot:
        """The snapshot written at `scale_factor`."""
        return self._closest([s.scale_factor for s in self.snapshots], scale_factor, "scale factor")

    def _closest(self, available: list[float], wanted: float, label: str) -> Snapshot:
        index = int(np.argmin(np.abs(np.array(available) - wanted)))
        if abs(available[index] - wanted) > 1e-4 * wanted:
            raise UnusableRun(f"no snapshot at {label} {wanted:g}")
        return self.snapshots[index]
