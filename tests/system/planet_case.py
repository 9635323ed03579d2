"""Small problems of planetary materials, in SI units, with the tables of the package woma."""

import importlib.util
from pathlib import Path

import numpy as np

from harness import load_snapshot, snapshots
from small_case import initial_conditions
from starling_tools.common import lattice, parameters
from starling_tools.common.setup import Particles, Setup
from starling_tools.common.units import Units

SI = Units(1e3, 1e2, 1e2)
DATA = Path(importlib.util.find_spec("woma").origin).with_name("data")
BUILT_IN = {0: "idg_def", 100: "Til_iron", 101: "Til_granite", 102: "Til_water", 103: "Til_basalt", 104: "Til_ice"}
HM80 = {200: "HM80_HHe", 201: "HM80_ice", 202: "HM80_rock"}
SESAME = dict(enumerate(["SESAME_iron", "SESAME_basalt", "SESAME_water", "SS08_water", "AQUA"], 300))
SESAME |= {305: "CMS19_H", 306: "CMS19_He", 307: "CD21_HHe"}
SESAME |= {400: "ANEOS_forsterite", 401: "ANEOS_iron", 402: "ANEOS_Fe85Si15"}
NAMES = BUILT_IN | HM80 | SESAME


def table_of(material: int) -> Path:
    return min(DATA.glob(f"{NAMES[material]}[._]*txt"))


def write(directory, box, keys, gas, materials, *, periodic=False, flags="--hydro", dimension=3, **datasets) -> Path:
    """Enables the materials that the particles have."""
    materials = np.broadcast_to(materials, len(gas.position))
    eos = {}
    for material in set(materials.tolist()):
        eos[f"planetary_use_{NAMES[material]}"] = 1
        if material not in BUILT_IN:
            eos[f"planetary_{NAMES[material]}_table_file"] = table_of(material)
    Setup(box, periodic, flags, keys | {"EoS": eos}, gas, units=SI, dimension=dimension).write(directory)
    with initial_conditions(directory) as file:
        for name, values in (datasets | {"MaterialIDs": materials}).items():
            file[f"PartType0/{name}"] = np.broadcast_to(values, len(materials))
    return directory


def sph(eta=1.2348, **more):
    return {"SPH": {"resolution_eta": eta, "CFL_condition": 0.2, **more}}


def gas_of(case: Path, number: int = -1) -> dict[str, np.ndarray]:
    fields = load_snapshot(snapshots(case)[number])
    return {name.removeprefix("PartType0/"): values for name, values in fields.items()}


def specks(directory, materials, density, energy, **datasets) -> Path:
    """Particles too far apart to touch, whose masses give them these densities at h_max."""
    count = len(density)
    own_weight = 16 / np.pi * 0.5 / 1.825742**3  # The cubic spline's, for h = 1.
    side = int(np.ceil(np.cbrt(count)))
    gas = Particles(lattice.cubic((side,) * 3, 10)[:count], 0, density / own_weight, energy, 1)
    keys = parameters.timeline(1e-9, 1, 1e-9) | sph(h_max=1)
    return write(directory, (10 * side,) * 3, keys, gas, materials, **datasets)


def collision(directory, across=9, end=400.0) -> Path:
    """A ball of tabulated iron under Tillotson's granite hits one of ice, so fast that debris reaches h_max."""
    radius, ball = 2e6, lattice.ball(across)
    core = np.linalg.norm(ball, axis=1) < 0.55
    materials = np.concatenate([np.where(core, 300, 101), np.full(len(ball), 201)])
    density = np.select([materials == 300, materials == 101], [7000.0, 2700.0], 1500.0)
    side = np.repeat([-1, 1], len(ball))[:, None]
    position = radius * (np.vstack([ball, ball]) + side * [1.05, 0.4, 0] + 20)
    spacing = radius * np.cbrt(4 * np.pi / 3 / len(ball))
    gas = Particles(position, side * [-5e3, 0, 0], density * spacing**3, 1e6, spacing)
    keys = parameters.timeline(end, 2, 50) | sph(h_max=2 * spacing, CFL_condition=0.1)
    keys |= parameters.gravity(0.5 * spacing)
    return write(directory, (40 * radius,) * 3, keys, gas, materials, flags="--hydro --self-gravity", Density=density)


def cube(directory, side=16, end=1.0) -> Path:
    """A dense cube of ideal gas in a periodic box at one pressure. It should stay as it is."""
    position = lattice.cubic((side,) * 3, 1 / side)
    density = np.where(np.abs(position - 0.5).max(axis=1) < 0.25, 4.0, 1.0)
    gas = Particles(position, 0, density / side**3, 3.75 / density, 1.487 / side)
    keys = parameters.timeline(end, 1, 0.02) | sph(1.487)
    return write(directory, (1, 1, 1), keys, gas, 0, periodic=True, Density=density)


def shear_layers(directory, along=16, depth=1) -> Path:
    """Iron slides past rock at 120 GPa and 4 km/s. One wave of 3,000 km is seeded. A depth of 1 is two dimensions."""
    length, dimension = 3e6, 2 if depth == 1 else 3
    position = lattice.cubic((along, 2 * along, depth), length / along) * [1, 1, depth > 1]
    iron = np.abs(position[:, 1] - length) < length / 2
    density, energy = np.where(iron, 10000.0, 5000.0), np.where(iron, 4069874.0, 9899952.0)
    wave = 40 * np.sin(2 * np.pi * position[:, 0] / length)
    velocity = np.column_stack([np.where(iron, 2e3, -2e3), wave, 0 * wave])
    gas = Particles(position, velocity, density * (length / along) ** dimension, energy, 1.487 * length / along)
    keys = parameters.timeline(1600, 4, 50) | sph(1.487)
    box, materials = (length, 2 * length, depth * length / along), np.where(iron, 402, 400)
    return write(directory, box, keys, gas, materials, periodic=True, dimension=dimension, Density=density)


def wave_amplitude(gas, length=3e6) -> float:
    """Of the seeded wave in the vertical velocity near the interfaces, after McNally et al. (2012)."""
    x, y = gas["Coordinates"][:, :2].T * (2 * np.pi / length)
    weight = np.exp(-np.abs(np.abs(y - 2 * np.pi) - np.pi))
    return 2 * abs(np.average(gas["Velocities"][:, 1] * np.exp(1j * x), weights=weight))
