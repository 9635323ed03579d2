"""The same problem has the same answer in any units, and the user sees no others."""

import re
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import pytest

from harness import load_snapshot, snapshots
from restart_case import attempt, steps, the_error
from small_case import header, settings
from starling_tools.common import parameters
from starling_tools.common.setup import Particles, Setup
from starling_tools.common.units import Units

G = 6.6743e-8
SOLAR_MASS, AU, KPC = 1.98841e33, 1.495978707e13, 3.08567758149e21


@dataclass(frozen=True)
class Scale:
    """The problem's own mass, length and speed, in the units of the run."""

    mass: float = 1
    length: float = 1
    speed: float = 1

    @property
    def time(self) -> float:
        return self.length / self.speed


def write(directory: Path, box, periodic, flags, keys, gas, dark, units: Units, dimension=3) -> Path:
    """As Setup.write, but in double precision."""
    stand_in = [species and Particles(species.position, 0.0, 1.0, 1.0) for species in (gas, dark)]
    Setup(box, periodic, flags, keys, *stand_in, units=units, dimension=dimension).write(directory)
    with h5py.File(directory / "ics.hdf5", "r+") as file:
        for number, species in enumerate((gas, dark)):
            if species:
                count = len(species.position)
                for name, values, shape in (
                    ("Velocities", species.velocity, (count, 3)),
                    ("Masses", species.mass, count),
                    ("InternalEnergy", species.energy or 0, count),
                ):
                    del file[f"PartType{number}/{name}"]
                    file[f"PartType{number}/{name}"] = np.full(shape, values, float)
    return directory


def random_problem(directory: Path, seed: int, own: Scale) -> Path:
    """Gas and dark matter of unit mass and size, with a random choice of the physics that has a dimension."""
    rng = np.random.default_rng(seed)
    periodic, expands, self_gravity = seed % 2 == 0, seed % 6 == 0, seed % 6 != 5
    dimension = 3 if self_gravity else 1 + seed // 6 % 2
    side = round(400 ** (1 / dimension))
    count, axes = side**dimension, np.arange(3) < dimension

    def species(mass: float, energy: float | None) -> Particles:
        position = np.zeros((count, 3))
        position[:, axes] = (
            np.indices((side,) * dimension).reshape(dimension, -1).T + rng.uniform(0.3, 0.7, (count, dimension))
        ) / side
        masses = rng.uniform(0.7, 1.3, count)
        velocity = rng.normal(0, 0.3, (count, 3)) * axes
        return Particles(
            position * own.length,
            velocity * own.speed,
            mass * masses / masses.sum() * own.mass,
            energy and energy * own.speed**2,
        )

    gas, dark = species(0.25, rng.uniform(0.1, 1)), species(0.75, None)
    end = 0.4 / side * own.time
    keys = parameters.timeline(end, 2, end / 3) | parameters.sph()
    keys["SPH"] |= {
        "scheme": rng.choice(["sphenix", "gadget2", "minimal"]),
        "h_max": 1.3 / side * own.length,
        "h_min_ratio": 0.1,
    }
    keys["SPH"]["minimal_temperature"] = 1e-9  # 0.1 cm^2/s^2.
    keys["PhysicalConstants"] = {"G": own.length * own.speed**2 / own.mass}
    flags = "--hydro"
    if self_gravity:
        flags += " --self-gravity"
        keys |= parameters.gravity(0.02 * own.length, 16)
    if expands:
        flags += " --cosmology --fof --power"
        keys["Cosmology"] = {
            "h": float(np.sqrt(8 * np.pi / 3) / 3.2407792894458e-18),
            "Omega_cdm": 0.75,
            "Omega_b": 0.25,
        }
        keys["Cosmology"] |= {"Omega_lambda": 0, "a_begin": 0.5, "a_end": 0.55}
        keys |= parameters.expanding_timeline(0.52, 0.02)
        keys["Snapshots"] |= {"invoke_fof": 1, "invoke_ps": 1}
        keys["FOF"] = {"basename": "groups/fof", "min_group_size": 2, "linking_length_ratio": 0.8}
        keys["FOF"] |= {"linking_types": "[0,1,0,0,0,0,0]", "attaching_types": "[1,0,0,0,0,0,0]"}
        keys["PowerSpectrum"] = {"grid_side_length": 16, "num_folds": 1, "requested_spectra": "matter-matter"}
    elif not periodic:
        flags += " --external-gravity"
        keys["PointMassPotential"] = {"mass": own.mass, "softening": 0.3 * own.length, "timestep_mult": 0.05}
    units = Units(mass=1 / own.mass, length=1 / own.length, velocity=1 / own.speed)
    return write(directory, (own.length,) * 3, periodic, flags, keys, gas, dark, units, dimension)


def in_own_units(case: Path, own: Scale) -> dict[str, np.ndarray]:
    last = snapshots(case)[-1]
    dimension, found = header(last)["Dimension"][0], {}
    density, energy = own.mass / own.length**dimension, own.speed**2
    units = {
        "Coordinates": own.length,
        "SmoothingLengths": own.length,
        "Softenings": own.length,
        "Velocities": own.speed,
    }
    units |= {"Masses": own.mass, "Densities": density, "InternalEnergies": energy, "Potentials": energy}
    units |= {"Pressures": density * energy, "Entropies": energy / density ** (float(np.float32(5 / 3)) - 1)}
    units |= {
        "VelocityDivergences": 1 / own.time,
        "VelocityDivergenceTimeDifferentials": own.time**-2,
        "LaplacianInternalEnergies": own.time**-2,
    }
    for name, values in load_snapshot(last).items():
        found[name] = values.astype(float) / units.get(name.split("/")[1], 1)
    statistics = np.loadtxt(case / "statistics.txt")
    found["times"] = (
        np.r_[statistics[:, 1], header(last)["Time"], steps(case)[-1, 1], steps(case)[:, 4].sum()] / own.time
    )
    found["energies"] = statistics[:, 13:16] / (own.mass * energy)
    for path in case.glob("power_spectra/*.txt"):
        found[path.name] = np.loadtxt(path)[:, 1:] * [own.length, own.length**-3, own.length**-3]
    for path in case.glob("groups/*.hdf5"):
        with h5py.File(path) as file:
            found[path.name] = np.c_[file["Groups/Masses"][:] / own.mass, file["Groups/Radii"][:] / own.length]
    return found


@pytest.mark.parametrize("seed", [*range(12), *(pytest.param(seed, marks=pytest.mark.long) for seed in range(12, 200))])
def test_a_random_problem_in_random_units_has_one_answer(starling, tmp_path, seed):
    """Each of the three units is drawn from 60 decades."""
    own = Scale(*10 ** np.random.default_rng(1000 + seed).uniform(-30, 30, 3))
    plain, scaled = random_problem(tmp_path / "plain", seed, Scale()), random_problem(tmp_path / "scaled", seed, own)
    starling.simulate(plain)
    starling.simulate(scaled, "--steps=1")
    starling.simulate(scaled, "--restart", ranks=1 + seed % 2)
    expected, found = in_own_units(plain, Scale()), in_own_units(scaled, own)
    assert found.keys() == expected.keys()
    for name, values in expected.items():
        assert np.abs(found[name] - values).max() <= 1e-3 * np.abs(values).max(), name


def cold_sphere(directory: Path, mass: float, radius: float, units: Units, gas: bool) -> tuple[Path, float]:
    """A uniform sphere, given in cgs, that falls to half its radius. Returns its G M^2 / R too."""
    position = np.indices((16,) * 3).reshape(3, -1).T - 7.5
    position = position[np.linalg.norm(position, axis=1) < 8]
    position *= (4 * np.pi / 3 / len(position)) ** (1 / 3) * radius / units.length
    end = (0.5 + np.pi / 4) * np.sqrt(radius**3 / (2 * G * mass)) * units.velocity / units.length
    keys = parameters.timeline(end, 1, end / 50) | parameters.sph() | parameters.gravity(0.01 * radius / units.length)
    keys["SPH"] |= {"viscosity_alpha": 0, "viscosity_alpha_max": 0}
    potential = G * mass / radius / units.velocity**2
    bodies = Particles(position, 0.0, mass / units.mass / len(position), 1e-6 * potential)
    species, flags = ((bodies, None), "--hydro --self-gravity") if gas else ((None, bodies), "--self-gravity")
    return write(
        directory, (radius / units.length,) * 3, False, flags, keys, *species, units
    ), potential * mass / units.mass


@pytest.mark.parametrize(
    ("mass", "radius", "units", "gas"),
    [
        (SOLAR_MASS, 67 * AU, Units(1, 1, 1), True),
        (SOLAR_MASS, 67 * AU, Units(SOLAR_MASS, 1, 1e5), False),
        (SOLAR_MASS, 7e8, Units(1, 1, 1), True),
        (1e15 * SOLAR_MASS, 2000 * KPC, Units(1e3, 1e2, 1e2), True),
        (1e15 * SOLAR_MASS, 2000 * KPC, Units(1, 1, 1), False),
        (1e20, 1e6, Units(1e10 * SOLAR_MASS, 1000 * KPC, 1e5), True),
    ],
    ids=["cloud in cgs", "cloud in cm", "white dwarf", "cluster in SI", "cluster in cgs", "comet in Mpc"],
)
def test_a_cold_sphere_falls_freely(starling, tmp_path, mass, radius, units, gas):
    """At half its radius, its kinetic energy is 3/5 G M^2 / R."""
    case, energy = cold_sphere(tmp_path, mass, radius, units, gas)
    starling.simulate(case)
    assert np.loadtxt(case / "statistics.txt")[-1, 13] == pytest.approx(0.6 * energy, rel=0.03)


def test_a_message_is_in_the_users_units(starling, tmp_path):
    def numbers(own: Scale) -> np.ndarray:
        case = random_problem(tmp_path / str(own.length), 1, own)
        keys = settings("TimeIntegration", time_begin=0.01 * own.time, dt_min=0.018 * own.time)
        message = the_error(attempt(starling, case, *keys), 1)
        return (
            np.array(re.search(r"At time (\S+), .* step of (\S+) for .* = (\S+)\. ", message).groups(), float)
            / own.time
        )

    np.testing.assert_allclose(numbers(Scale(1e25, 1e20, 1e-5)), numbers(Scale()), rtol=1e-4)


def test_an_open_box_may_be_vast(starling, tmp_path):
    plain, vast = (cold_sphere(tmp_path / name, 1e10, 1, Units(1, 1, 1), True)[0] for name in ("plain", "vast"))
    with h5py.File(vast / "ics.hdf5", "r+") as file:
        file["Header"].attrs["BoxSize"] = 1e30
    for case in (plain, vast):
        starling.simulate(case, "--steps=3")
    energies = [np.loadtxt(case / "statistics.txt", ndmin=2)[0, 15] for case in (plain, vast)]
    assert energies[1] == pytest.approx(energies[0], rel=1e-3)
