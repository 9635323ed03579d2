#!/usr/bin/env python3
"""Make a proto-Earth and Theia with WoMa, settle them, collide them, and draw the film impact/snap.gif.

It works in the present folder, and needs `pip install woma` beside Starling.
"""

import argparse
import shlex
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import woma
from numpy.typing import NDArray

Fields = dict[str, NDArray[np.float64]]

EARTH_MASS, EARTH_RADIUS = 5.9724e24, 6.371e6
MASS_UNIT, LENGTH_UNIT = 1e24, 1e6
LAYERS = ["ANEOS_Fe85Si15", "ANEOS_forsterite"]
BODIES = {"earth": (0.887, 0.95, 1.05), "theia": (0.133, 0.5, 0.6)}  # The mass, and bounds on the radius.
PARAMETERS = Path(__file__).resolve().with_name("impact.yml")


def profile(mass: float, least_radius: float, most_radius: float) -> "woma.Planet":
    """An adiabatic planet with 30% iron, at 2,000 K and 1 bar on its surface."""
    kilograms = mass * EARTH_MASS
    planet = woma.Planet(
        A1_mat_layer=LAYERS,
        A1_T_rho_type=["adiabatic"] * 2,
        M=kilograms,
        A1_M_layer=[0.3 * kilograms, 0.7 * kilograms],
        P_s=1e5,
        T_s=2000,
    )
    planet.gen_prof_L2_find_R_R1_given_M1_M2(least_radius * EARTH_RADIUS, most_radius * EARTH_RADIUS, verbosity=0)
    return planet


def fields_of(particles: "woma.ParticlePlanet") -> Fields:
    particles.calculate_entropies()
    names = ("A2_pos", "A2_vel", "A1_m", "A1_h", "A1_rho", "A1_P", "A1_u", "A1_mat_id", "A1_s")
    return {name: getattr(particles, name) for name in names}


def save(path: Path, fields: Fields) -> None:
    """The fields are in SI units."""
    with h5py.File(path, "w") as file:
        units = woma.Conversions(m=MASS_UNIT, l=LENGTH_UNIT, t=1)
        woma.save_particle_data(file, **fields, boxsize=200 * EARTH_RADIUS, file_to_SI=units, verbosity=0)


def on_collision_course(planets: list["woma.Planet"], bodies: list[Fields], seconds: float) -> Fields:
    """Both bodies, so many seconds before they touch at 45 degrees and their escape speed."""
    target, impactor = planets
    shifts = woma.impact_pos_vel_b_v_c_t(
        np.sqrt(0.5), 1, seconds, R_t=target.R, R_i=impactor.R, M_t=target.M, M_i=impactor.M, units_v_c="v_esc"
    )
    both = {name: np.concatenate([body[name] for body in bodies]) for name in bodies[0]}
    for name, shift in zip(("A2_pos", "A2_vel"), shifts, strict=True):
        both[name][len(bodies[0][name]) :] += shift
        both[name] -= np.average(both[name], 0, both["A1_m"])
    return both


def simulate(name: str, fields: Fields, options: argparse.Namespace, *keys: str) -> list[Path]:
    """Run these particles in a folder of that name. Returns the snapshots."""
    folder = Path(name)
    folder.mkdir()
    save(folder / "ics.hdf5", fields)
    softening = f"Gravity:max_physical_baryon_softening:{0.16 * np.cbrt(1e5 / options.particles):.3g}"
    flags = ["--hydro", "--self-gravity", *(f"--param={key}" for key in (softening, *keys))]
    subprocess.run([*shlex.split(options.starling), *flags, PARAMETERS], cwd=folder, check=True)
    return sorted(folder.glob("snap_*.hdf5"))


def settled(name: str, planet: "woma.Planet", count: float, options: argparse.Namespace) -> Fields:
    """The planet's particles after three hours at their first entropies, at rest about the origin."""
    fields = fields_of(woma.ParticlePlanet(planet, count, seed=1, verbosity=0))
    last = simulate(name, fields, options, "EoS:planetary_fixed_entropy:1", "TimeIntegration:time_end:10800")[-1]
    with h5py.File(last) as file:
        gas = {key: values[:].astype(float) for key, values in file["PartType0"].items()}
    return {
        "A2_pos": LENGTH_UNIT * (gas["Coordinates"] - np.average(gas["Coordinates"], 0, gas["Masses"])),
        "A2_vel": np.zeros_like(gas["Velocities"]),
        "A1_m": MASS_UNIT * gas["Masses"],
        "A1_h": LENGTH_UNIT * gas["SmoothingLengths"],
        "A1_rho": MASS_UNIT / LENGTH_UNIT**3 * gas["Densities"],
        "A1_P": MASS_UNIT / LENGTH_UNIT * gas["Pressures"],
        "A1_u": LENGTH_UNIT**2 * gas["InternalEnergies"],
        "A1_mat_id": gas["MaterialIDs"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--particles", type=float, default=2e4, help="in both planets (default: %(default)g)")
    parser.add_argument("--starling", default="starling", help="the command, such as 'mpirun -np 4 starling'")
    options = parser.parse_args()
    if any(Path(name).exists() for name in ("tables", "impact", *BODIES)):
        parser.error("this folder has an earlier run; start in an empty one")
    Path("tables").symlink_to(Path(woma.__file__).with_name("data"))
    woma.load_eos_tables(LAYERS)

    planets = [profile(*body) for body in BODIES.values()]
    per_mass = options.particles / sum(planet.M for planet in planets)
    bodies = [settled(name, planet, per_mass * planet.M, options) for name, planet in zip(BODIES, planets, strict=True)]
    snapshots = simulate("impact", on_collision_course(planets, bodies, 1800), options)
    subprocess.run([sys.executable, "-m", "starling_tools", "plot", "--width=70", *snapshots], check=True)


if __name__ == "__main__":
    main()
