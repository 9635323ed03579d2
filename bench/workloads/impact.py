#!/usr/bin/env python3
"""A Moon-forming impact, as an acceptance case for planetary SPH.

    impact.py make DIRECTORY PARTICLES SEED    writes ics.hdf5, params.yml and flags
    impact.py score DIRECTORY                  prints one line of JSON; the status is 1 if a mark is missed

The planets of examples/giant_impact meet at 45 degrees and their escape speed. They settle during an hour of free
fall, so the input does not depend on the program under test, and are scored three hours after contact.
The marks are for 10,000 particles. They cover SWIFT's results at the seeds 1 to 3.
"""

import argparse
import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import yaml
from numpy.typing import NDArray
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

Floats = NDArray[np.float64]
Members = NDArray[np.bool_]

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "giant_impact"
G, EARTH_MASS = 6.6743e-5, 5.9724  # In the example's units.
CONTACT, SCORED, EVERY = 3600, 14400, 1800
IRON, CONDENSED = 402, 1e-3
MARKS = {  # The middle, and the half-width.
    "energy_drift": (0, 5e-4),
    "angular_momentum_drift": (0, 2.5e-3),
    "thermal_gain": (0.55, 0.025),
    "remnant_mass": (0.929, 0.004),
    "remnant_iron": (0.306, 0.003),
    "remnant_from_theia": (0.070, 0.003),
    "remnant_spin": (0.339, 0.010),
    "second_mass": (0.065, 0.007),
    "bound_mass": (1.0164, 0.001),
}


def parameters(size: int, tables: Path) -> dict[str, Any]:
    """The run outlasts the scored snapshot, since SWIFT's velocities at time_end are a step ahead."""
    keys = yaml.safe_load((EXAMPLE / "impact.yml").read_text())
    spacing = (1e5 / size) ** (1 / 3)
    keys |= {"PhysicalConstants": {"G": G}, "Restarts": {"enable": 0}}
    keys |= {"Scheduler": {"max_top_level_cells": 12, "cell_split_size": 400}}
    keys["TimeIntegration"]["time_end"] = SCORED + 200
    for section in ("Snapshots", "Statistics"):
        keys[section] |= {"time_first": 0, "delta_time": EVERY}
    keys["SPH"]["h_max"] = float(f"{spacing:.4g}")
    keys["Gravity"]["max_physical_baryon_softening"] = float(f"{0.16 * spacing:.4g}")
    keys["EoS"] |= {key: str(tables / Path(path).name) for key, path in keys["EoS"].items() if key.endswith("_file")}
    return keys


def make(directory: Path, size: int, seed: int) -> None:
    sys.path.append(str(EXAMPLE))
    import woma

    import film

    woma.load_eos_tables(film.LAYERS)
    earth, theia = planets = [film.profile(*body) for body in film.BODIES.values()]
    bodies = [
        film.fields_of(woma.ParticlePlanet(planet, size * planet.M / (earth.M + theia.M), seed=turn, verbosity=0))
        for turn, planet in enumerate(planets, 2 * seed + 1)
    ]
    directory.mkdir(parents=True, exist_ok=True)
    film.save(directory / "ics.hdf5", film.on_collision_course(planets, bodies, CONTACT))
    with h5py.File(directory / "ics.hdf5", "r+") as file:
        file["Header"].attrs["TargetParticles"] = len(bodies[0]["A1_m"])
    (directory / "params.yml").write_text(yaml.safe_dump(parameters(size, Path(woma.__file__).with_name("data"))))
    (directory / "flags").write_text("--hydro --self-gravity\n")


@dataclass(frozen=True)
class Gas:
    position: Floats
    velocity: Floats
    mass: Floats
    energy: Floats
    density: Floats
    material: Floats
    ids: Floats
    header: dict[str, Any]
    softening: float

    @staticmethod
    def read(path: Path, softening: float) -> "Gas":
        names = ("Coordinates", "Velocities", "Masses", "InternalEnergies", "Densities", "MaterialIDs", "ParticleIDs")
        with h5py.File(path) as file:
            x, v, m, u, density, material, ids = (file["PartType0"][name][:].astype(float) for name in names)
            return Gas(x, v, m, u, density, material, ids, dict(file["Header"].attrs), softening)

    def potential(self, sources: Members) -> Floats:
        """At every particle: a direct sum, softened with Wendland C2."""
        support, blocks = 3 * self.softening, []
        for block in np.array_split(self.position, len(self.mass) // 256 + 1):
            r = cdist(block, self.position[sources])
            inverse, near = 1 / np.maximum(r, support), r < support
            q = r[near] / support
            inverse[near] = np.polyval([-3, 15, -28, 21, 0, -7, 0, 3], q) / support * (q > 0)
            blocks.append(-G * inverse @ self.mass[sources])
        return np.concatenate(blocks)

    def total_energy(self) -> float:
        return self.mass @ ((self.velocity**2).sum(1) / 2 + self.energy + self.potential(self.mass > 0) / 2)

    def angular_momentum(self) -> Floats:
        return self.mass @ np.cross(self.position - self.header["BoxSize"] / 2, self.velocity)

    def clumps(self) -> list[Members]:
        """The two heaviest friends-of-friends groups of condensed matter."""
        dense = np.flatnonzero(self.density > CONDENSED)
        link = 1.2 * np.cbrt(self.mass.mean() / CONDENSED)
        pairs = KDTree(self.position[dense]).query_pairs(link, output_type="ndarray")
        graph = coo_matrix((np.ones(len(pairs)), pairs.T), shape=(len(dense),) * 2)
        label = np.full(len(self.mass), -1)
        label[dense] = connected_components(graph, directed=False)[1]
        return [label == group for group in np.argsort(-np.bincount(label[dense], self.mass[dense], 2))[:2]]

    def bound_to(self, members: Members) -> Members:
        """Grows a set until it holds every particle of negative orbital energy with respect to it."""
        for _ in range(20):
            velocity = self.velocity - np.average(self.velocity[members], 0, self.mass[members])
            before, members = members, (velocity**2).sum(1) / 2 + self.potential(members) < 0
            if (before == members).all():
                break
        return members


def score(directory: Path) -> dict[str, float]:
    softening = yaml.safe_load((directory / "params.yml").read_text())["Gravity"]["max_physical_baryon_softening"]
    start, end = (Gas.read(directory / name, softening) for name in ("ics.hdf5", f"snap_{SCORED // EVERY:04d}.hdf5"))
    if abs(np.ravel(end.header["Time"])[0] - SCORED) > 1e-3:
        sys.exit(f"The scored snapshot is not at {SCORED} s")
    remnant, second = end.clumps()
    mass, from_theia = end.mass, np.isin(end.ids, start.ids[start.header["TargetParticles"] :])
    x, v = (a[remnant] - np.average(a[remnant], 0, mass[remnant]) for a in (end.position, end.velocity))
    spin = np.linalg.norm(start.angular_momentum())
    scores = {
        "energy_drift": 1 - end.total_energy() / start.total_energy(),
        "angular_momentum_drift": np.linalg.norm(end.angular_momentum() - start.angular_momentum()) / spin,
        "thermal_gain": mass @ end.energy / (start.mass @ start.energy) - 1,
        "remnant_mass": mass[remnant].sum() / EARTH_MASS,
        "remnant_iron": np.average(end.material[remnant] == IRON, weights=mass[remnant]),
        "remnant_from_theia": np.average(from_theia[remnant], weights=mass[remnant]),
        "remnant_spin": np.linalg.norm(mass[remnant] @ np.cross(x, v)) / spin,
        "second_mass": mass[second].sum() / EARTH_MASS,
        "bound_mass": mass[end.bound_to(remnant)].sum() / EARTH_MASS,
    }
    return {name: float(f"{value:.5g}") for name, value in scores.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True, dest="command")
    maker = commands.add_parser("make")
    for command in (maker, commands.add_parser("score")):
        command.add_argument("directory", type=Path)
    maker.add_argument("particles", type=int)
    maker.add_argument("seed", type=int)
    options = parser.parse_args()
    if options.command == "make":
        make(options.directory, options.particles, options.seed)
        return 0
    scores = score(options.directory)
    missed = [name for name, (middle, width) in MARKS.items() if not abs(scores[name] - middle) <= width]
    print(json.dumps(scores | {"missed": missed}))
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
