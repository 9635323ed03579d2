#!/usr/bin/env python3
"""Acceptance cases for galaxy formation, on synthetic tables.

    galaxy.py make FORM DIRECTORY [--particles N] [--seed S]
    galaxy.py score FORM DIRECTORY     prints one line of JSON; the status is 1 if a mark is missed

disc     a gas disc of 1e10 solar masses in a fixed halo, for 100 Myr
quiet    the same without feedback
ps2020   the disc with PS2020's cooling, and the floor and threshold of SWIFT's EAGLE volumes
box      a periodic box of 2 Mpc with --eagle, from z = 49 to z = 3

The marks are SWIFT's means for discs of 10,000 particles. The box has none but its books.
"""

import argparse
import json
import sys
from pathlib import Path

import h5py
import numpy as np
from scipy.special import i0, i1, k0, k1

import synthetic_tables
from starling_tools.cases import box
from starling_tools.common import eagle, parameters, units
from starling_tools.common.arrays import Floats
from starling_tools.common.setup import Particles, Setup
from starling_tools.exact.linear_theory import Cosmology

FORMS = ("disc", "quiet", "ps2020", "box")
BOX, HALO_MASS, HALO_SCALE, SOFTENING = 2000.0, 100.0, 25.0, 0.35
DISC_MASS, DISC_SCALE, DISC_HEIGHT, DISC_EDGE = 1.0, 3.0, 0.3, 18.0
DURATION = 100 * units.MYR_GALACTIC
VOLUME_SIDE, LAST_SCALE_FACTOR = 2.0, 0.25
TOLERANCES = {"mass_expected": 0.03, "final_sfr": 0.07, "mass_above_2kpc": 0.15, "returned_fraction": 0.05}
MARKS = {"disc": (5.97e8, 5.05, 1.43e9, 0.188), "quiet": (6.43e8, 6.19, 0, 0), "ps2020": (5.91e8, 4.88, 1.35e9, 0.186)}

BLACK_HOLES: parameters.Section = {
    "subgrid_seed_mass_Msun": 1e5,
    "use_multi_phase_bondi": 0,
    "use_subgrid_bondi": 0,
    "with_angmom_limiter": 0,
    "with_boost_factor": 0,
    "with_fixed_T_near_EoS": 0,
    "radiative_efficiency": 0.1,
    "max_eddington_fraction": 1,
    "eddington_fraction_for_recording": 0.1,
    "use_nibbling": 1,
    "min_gas_mass_for_nibbling_Msun": 1e5,
    "coupling_efficiency": 0.1,
    "AGN_feedback_model": "MinimumDistance",
    "AGN_use_deterministic_feedback": 1,
    "use_variable_delta_T": 0,
    "AGN_delta_T_K": 3.16228e8,
    "AGN_use_adaptive_energy_reservoir_threshold": 0,
    "AGN_num_ngb_to_heat": 1,
    "max_reposition_mass": 1e20,
    "max_reposition_distance_ratio": 3,
    "with_reposition_velocity_threshold": 0,
    "set_reposition_speed": 0,
    "with_potential_correction": 1,
    "threshold_major_merger": 0.333,
    "threshold_minor_merger": 0.1,
    "merger_threshold_type": "DynamicalEscapeVelocity",
    "merger_max_distance_ratio": 3,
    "minimum_timestep_Myr": 0.1,
}


def model(solar: bool = True) -> parameters.Parameters:
    keys = eagle.chemistry(solar) | eagle.cooling() | eagle.star_formation() | eagle.feedback()
    keys["Stars"]["luminosity_filename"] = "./photometry"
    return keys


def use_ps2020(keys: parameters.Parameters) -> None:
    keys["PS2020Cooling"] = keys.pop("EAGLECooling") | {"dir_name": "./ps2020.hdf5"}
    keys["PS2020Cooling"] |= {"delta_logTEOS_subgrid_properties": 0.3, "rapid_cooling_threshold": 0.333333}
    keys["EAGLEEntropyFloor"] |= {"Jeans_density_threshold_H_p_cm3": 1e-4, "Jeans_temperature_norm_K": 800}
    keys["EAGLEEntropyFloor"] |= {"Cool_temperature_norm_K": 10}
    keys["EAGLEStarFormation"] |= {"SF_threshold": "Subgrid", "threshold_number_density_H_p_cm3": 10}
    keys["EAGLEStarFormation"] |= {"threshold_temperature1_K": 1000, "threshold_temperature2_K": 31622}


def disc(count: int, seed: int, form: str) -> Setup:
    """Exponential, with a sech^2 profile, on circular orbits in its own field and the halo's."""
    rng, x = np.random.default_rng(seed), np.linspace(0, DISC_EDGE / DISC_SCALE, 4096)
    enclosed = 1 - (1 + x) * np.exp(-x)
    radius = DISC_SCALE * np.interp((np.arange(count) + 0.5) / count, enclosed / enclosed[-1], x)
    angle, height = rng.uniform(0, 2 * np.pi, count), DISC_HEIGHT * np.arctanh(rng.uniform(-0.999, 0.999, count))
    s, y = np.hypot(radius, SOFTENING), np.hypot(radius, 3 * SOFTENING) / (2 * DISC_SCALE)
    pull = HALO_MASS / (s * (s + HALO_SCALE) ** 2) + DISC_MASS / (2 * DISC_SCALE**3) * (i0(y) * k0(y) - i1(y) * k1(y))
    speed = radius * np.sqrt(units.G_GALACTIC * pull)
    position = BOX / 2 + np.column_stack([radius * np.cos(angle), radius * np.sin(angle), height])
    velocity = np.column_stack([-speed * np.sin(angle), speed * np.cos(angle), 0 * speed])

    keys = parameters.timeline(DURATION, 2, DURATION / 60) | parameters.gravity(SOFTENING) | parameters.sph() | model()
    keys |= parameters.hernquist_potential(HALO_MASS, HALO_SCALE, SOFTENING) | parameters.scheduler(8, 400)
    keys["SPH"] |= {"h_min_ratio": 0.1, "h_max": 10, "minimal_temperature": 100}
    if form == "ps2020":
        use_ps2020(keys)
    flags = "--hydro --self-gravity --external-gravity --stars --cooling --star-formation --limiter --sync"
    gas = Particles(position, velocity, DISC_MASS / count, 200, 0.5)
    first_id = 1 + seed * count  # The IDs seed every draw.
    flags += " --feedback" * (form != "quiet")
    return Setup((BOX,) * 3, False, flags, keys, gas, units=units.GALACTIC, first_id=first_id)


def volume(count: int, seed: int) -> Setup:
    """Half of the particles are gas. The fluctuations are doubled, so that so small a box forms enough stars."""
    size = round(np.cbrt(count / 2))
    setup = box.matter(size, np.random.default_rng(seed), box.Model(Cosmology(sigma_8=1.6), VOLUME_SIDE, fixed=True))
    assert setup.gas is not None
    mass, keys = float(np.mean(setup.gas.mass)), setup.parameters
    setup.flags = "--cosmology --eagle"
    keys |= model(solar=False) | {"EAGLEAGN": BLACK_HOLES | {"min_gas_mass_for_nibbling_Msun": 5e9 * mass}}
    keys |= parameters.scheduler(size // 4, 200)
    keys["Cosmology"]["a_end"], keys["TimeIntegration"]["dt_max"] = LAST_SCALE_FACTOR, 0.01
    keys["SPH"] |= {"CFL_condition": 0.2, "h_min_ratio": 0.1, "minimal_temperature": 100}
    keys["EAGLEStarFormation"]["threshold_max_density_H_p_cm3"] = 0.1  # So coarse a run seldom reaches 10.
    keys["SPH"]["h_max"] = 1.9 * VOLUME_SIDE / size
    keys["SPH"] |= {"particle_splitting": 1, "particle_splitting_mass_threshold": 1.3 * mass}
    keys["FOF"] = {"basename": "groups/fof", "min_group_size": 32, "linking_length_ratio": 0.2}
    keys["FOF"] |= {"linking_types": "[0, 1, 0, 0, 0, 0, 0]", "attaching_types": "[1, 0, 0, 0, 1, 1, 0]"}
    keys["FOF"] |= {"seed_black_holes_enabled": 1, "black_hole_seed_halo_mass_Msun": 1e9}
    keys["FOF"] |= {"scale_factor_first": 0.08, "delta_time": 1.05}
    return setup


def make(form: str, directory: Path, count: int, seed: int) -> None:
    setup = volume(count, seed) if form == "box" else disc(count, seed, form)
    no_triggers: parameters.Section = {f"recording_triggers_{kind}": "[-1, -1]" for kind in ("part", "bpart")}
    setup.parameters["Snapshots"] |= no_triggers
    setup.write(directory)
    if form == "ps2020":
        synthetic_tables.write_ps2020(directory / "ps2020.hdf5")
    else:
        synthetic_tables.write_wiersma(directory / eagle.COOLING_FOLDER, all_redshifts=form == "box")
    synthetic_tables.write_yields(directory / eagle.YIELD_FOLDER)
    synthetic_tables.write_photometry(directory / "photometry")


def _particles(file: h5py.File, kind: int) -> dict[str, Floats]:
    return {name: values[:].astype(float) for name, values in file.get(f"PartType{kind}", {}).items()}


def score(form: str, directory: Path) -> dict[str, float]:
    """In solar masses, kpc and years. The expected mass is the integral of the star formation rate."""
    with h5py.File(directory / "ics.hdf5") as first, h5py.File(max(directory.glob("snap_*.hdf5"))) as last:
        at_start, (gas, stars, holes) = _particles(first, 0)["Masses"].sum(), (_particles(last, k) for k in (0, 4, 5))
        date = last["Header"].attrs["Scale-factor" if form == "box" else "Time"][0]
    if not np.isclose(date, LAST_SCALE_FACTOR if form == "box" else DURATION, rtol=1e-3) or not len(
        stars.get("Masses", ())
    ):
        sys.exit(f"{directory}: the run did not reach its end, or formed no stars")
    born, history = stars["InitialMasses"], np.loadtxt(directory / "SFR.txt")
    in_holes = sum(np.sum(holes.get(name, 0)) for name in ("DynamicalMasses", "RadiatedMasses"))
    scores = {
        "mass_formed": 1e10 * born.sum(),
        "mass_expected": 1e10 * history[:-1, 7] @ np.diff(history[:, 1]),
        "returned_fraction": 1 - stars["Masses"].sum() / born.sum(),
        "mass_error": (gas["Masses"].sum() + stars["Masses"].sum() + in_holes) / at_start - 1,
        "steps": len(history),
    }
    if form == "box":
        scores |= {f"formed_by_z_{z}": 1e10 * born[stars["BirthScaleFactors"] < 1 / (1 + z)].sum() for z in (6, 5, 4)}
        scores |= {"black_holes": len(holes.get("ParticleIDs", ())), "gas_particles": len(gas["Masses"])}
    else:
        scores["final_sfr"] = 1e4 * units.MYR_GALACTIC * history[-1, 7]
        scores["mass_above_2kpc"] = 1e10 * gas["Masses"][np.abs(gas["Coordinates"][:, 2] - BOX / 2) > 2].sum()
    return {name: float(f"{value:.4g}") for name, value in scores.items()}


def missed_marks(form: str, scores: dict[str, float]) -> list[str]:
    misses = {"mass_error": abs(scores["mass_error"]) > 1e-5}
    if form in MARKS:
        misses["mass_formed"] = abs(scores["mass_formed"] / scores["mass_expected"] - 1) > 0.13
        for (name, tolerance), mark in zip(TOLERANCES.items(), MARKS[form], strict=True):
            misses[name] = abs(scores[name] - mark) > tolerance * mark
    return [name for name, is_missed in misses.items() if is_missed]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=("make", "score"))
    parser.add_argument("form", choices=FORMS)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--particles", type=int, default=10000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if options.action == "make":
        return make(options.form, options.directory, options.particles, options.seed)
    scores = score(options.form, options.directory)
    print(json.dumps(scores))
    if missed := missed_marks(options.form, scores):
        sys.exit(f"missed: {', '.join(missed)}")


if __name__ == "__main__":
    main()
