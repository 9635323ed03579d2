"""Uniform boxes with stars and black holes, in 1e10 solar masses, kpc and km/s, on the synthetic tables."""

from pathlib import Path

import numpy as np

import galaxy
from harness import load_snapshot, snapshots
from starling_tools.common import lattice, parameters, units
from starling_tools.common.setup import Particles, Setup

MYR, MASS = units.MYR_GALACTIC, 1e-4
DENSITY_IN_CGS = units.GALACTIC.mass / units.GALACTIC.length**3
ERG = 1 / (units.GALACTIC.mass * 1e10)
HYDROGEN, PRIMORDIAL_HYDROGEN = 0.7065, 0.752
NEUTRAL, IONISED = (units.energy_at_temperature(1, 4 / n) for n in (1 + 3 * 0.752, 8 - 5 * 0.248))  # per kelvin
QUIET = {"use_SNII_feedback": 0, "use_SNIa_feedback": 0, "use_SNIa_enrichment": 0}


def spacing_at(atoms: float) -> float:
    return np.cbrt(MASS * HYDROGEN * DENSITY_IN_CGS / (atoms * units.PROTON_MASS))


def uniform(flags, myr, steps, *, atoms=0.1, energy=100.0, side=8, **sections) -> Setup:
    """A lattice with so many hydrogen atoms in a cubic centimetre. It has no entropy floor."""
    spacing = spacing_at(atoms)
    keys = parameters.timeline(myr * MYR, 1, 1.001 * myr * MYR / steps) | parameters.sph() | galaxy.model()
    keys |= parameters.gravity(spacing / 2, mesh=16) | {"EAGLEAGN": dict(galaxy.BLACK_HOLES)}
    keys["SPH"]["minimal_temperature"] = 10
    del keys["EAGLEEntropyFloor"], keys["EAGLEStarFormation"]["EOS_entropy_margin_dex"]
    for name, section in sections.items():
        keys[name] = keys.get(name, {}) | section
    gas = Particles(lattice.cubic((side,) * 3, spacing), 0, MASS, energy, 1.2348 * spacing)
    if ("--stars" in flags or "--black-holes" in flags) and "gravity" not in flags:
        flags += " --external-gravity"
    return Setup((side * spacing,) * 3, True, f"--hydro {flags}", keys, gas, units=units.GALACTIC)


def write(setup: Setup, directory: Path, tables: Path) -> Path:
    setup.write(directory)
    for table in tables.iterdir():
        (directory / table.name).symlink_to(table)
    return directory


def species(case: Path, number: int = -1) -> list[dict[str, np.ndarray]]:
    """The gas, the stars and the black holes of a snapshot."""
    fields = load_snapshot(snapshots(case)[number])
    return [
        {
            name.split("/")[1]: values.astype(float)
            for name, values in fields.items()
            if name.startswith(f"PartType{kind}")
        }
        for kind in (0, 4, 5)
    ]


def masses(particles) -> np.ndarray:
    return particles.get("DynamicalMasses", particles.get("Masses", np.empty(0))).astype(float)


def total(parts, name: str) -> np.ndarray:
    """Of a quantity per mass."""
    return sum(masses(part) @ part[name] for part in parts if len(masses(part)))
