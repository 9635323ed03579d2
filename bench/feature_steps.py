"""A step with each kernel, scheme, dimension and potential, and the Python calls between steps."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import starling
from feature_trial import Row, Trial
from starling_tools.common import lattice
from starling_tools.common.kernels import ETA

KERNELS = ("quartic-spline", "quintic-spline", "wendland-C2", "wendland-C4", "wendland-C6")
SCHEMES = ("gadget2", "minimal", "pressure-energy", "planetary", "remix")
_ORBIT = {"epsilon": 0.01, "timestep_mult": 0.01}
_HALO = {"M_200": 1, "concentration": 10, "timestep_mult": 0.01}
POTENTIALS: dict[str, dict[str, Any]] = {
    "PointMassPotential": {"mass": 1, "softening": 0.01},
    "IsothermalPotential": {"vrot": 1, "epsilon": 0.01},
    "HernquistPotential": _ORBIT | {"mass": 1, "scalelength": 0.1},
    "NFWPotential": _HALO | {"h": 0.7, "epsilon": 0.01},
    "NFW_MNPotential": _HALO | {"critical_density": 1e-8, "Mdisk": 1, "Rdisk": 0.1, "Zdisk": 0.01},
    "MWPotential2014Potential": _ORBIT,
    "ConstantPotential": {"g_cgs": [0, 0, 1e-9]},
    "SineWavePotential": {"amplitude": 1},
    "DiscPatchPotential": {"surface_density": 1, "scale_height": 0.1, "x_disc": 0.5, "timestep_mult": 0.01},
}
_STEP = 1e-8  # So short that every particle takes it.


def _box(particles: int, dimension: int = 3) -> dict[str, Any]:
    """A shaken lattice in a unit box."""
    size = round(particles ** (1 / dimension))
    rng = np.random.default_rng(1)
    sites = lattice.cubic((size, size if dimension > 1 else 1, size if dimension > 2 else 1), 1 / size)
    sites += rng.uniform(-0.1, 0.1, sites.shape) / size
    return {"Coordinates": sites, "Velocities": rng.normal(0, 0.01, sites.shape), "Masses": 1 / len(sites)}


def _simulation(flags: str, particles: Any, keys: dict[str, Any], dimension: int = 3) -> starling.Simulation:
    """After a first step."""
    units = {"Mass": 1.98841e43, "Length": 20 * 3.08567758e21, "Velocity": 1e5, "Current": 1, "Temp": 1}
    shared: dict[str, Any] = {
        "InternalUnitSystem": {f"Unit{name}_in_cgs": value for name, value in units.items()},
        "InitialConditions": {"periodic": int(flags == "--hydro"), "box_size": 1, "dimension": dimension},
        "TimeIntegration": {"time_end": 1024 * _STEP, "dt_min": 0, "dt_max": _STEP},
    }
    run = starling.Simulation(shared | keys, flags=flags, particles=particles, threads=1, progress=False)
    run.step()
    return run


def _gas(trial: Trial, dimension: int = 3, **sph: Any) -> starling.Simulation:
    gas = _box(trial.particles, dimension) | {"InternalEnergies": 1.0}
    keys: dict[str, Any] = {"SPH": {"resolution_eta": ETA, "CFL_condition": 0.1} | sph}
    if sph.get("scheme") in ("planetary", "remix"):
        gas |= {"MaterialIDs": 0, "Densities": 1.0}
        keys["EoS"] = {"planetary_use_idg_def": 1}
    return _simulation("--hydro", {"gas": gas}, keys, dimension)


def sph(trial: Trial) -> Iterator[Row]:
    usual = "SPHENIX, cubic spline, 3D", trial.call(_gas(trial).step)
    for kernel in KERNELS:
        yield Row(f"Step, `{kernel}`", trial.call(_gas(trial, kernel=kernel).step), *usual)
    for scheme in SCHEMES:
        yield Row(f"Step, `{scheme}`", trial.call(_gas(trial, scheme=scheme).step), *usual)
    for dimension in 1, 2:
        yield Row(f"Step, {dimension}D", trial.call(_gas(trial, dimension).step), *usual)


def potentials(trial: Trial) -> Iterator[Row]:
    bodies = _box(trial.particles)
    position, velocity = bodies["Coordinates"] - 0.5, bodies["Velocities"].copy()

    def leapfrog() -> None:
        position[:] += _STEP * velocity
        velocity[:] -= position * (_STEP * (np.einsum("ij,ij->i", position, position) + 1e-4) ** -1.5)[:, None]

    limit = "NumPy's leapfrog about a point mass", trial.call(leapfrog)
    for section, keys in POTENTIALS.items():
        run = _simulation("--external-gravity", {"dark_matter": bodies}, {section: keys})
        yield Row(f"Step, `{section}`", trial.call(run.step), *limit)


def python_calls(trial: Trial) -> Iterator[Row]:
    run = _gas(trial)
    step = trial.call(run.step)
    yield Row("`Simulation` from arrays, and a step", trial.call(lambda: _gas(trial)), "Two steps", 2 * step)
    order = np.random.default_rng(1).permutation(len(run.read("gas", "Masses")))
    for field in "Coordinates", "Densities":
        values = run.read("gas", field)
        reading = trial.call(lambda: run.read("gas", field))  # noqa: B023
        shuffling = trial.call(lambda: np.take(values, order, axis=0))  # noqa: B023
        yield Row(f"`read` of `{field}`", reading, "`numpy.take` in random order", shuffling)

    def write_and_step() -> None:
        run.write("gas", "InternalEnergies", 2.0)
        run.step()

    yield Row("`write`, and a step", trial.call(write_and_step), "Two steps", 2 * step)
    run.add_heating(lambda gas, _: 1e-9 * gas["InternalEnergies"])
    run.add_acceleration(lambda gas, _: -gas["Velocities"])
    run.step()
    yield Row("Step, with heating and drag in Python", trial.call(run.step), "A step", step)
