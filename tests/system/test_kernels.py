"""Each kernel in each dimension, against brute force with constants found by integration."""

import h5py
import numpy as np
import pytest

from harness import load_snapshot, snapshots
from starling_tools.common import lattice, parameters
from starling_tools.common.setup import Particles, Setup


def positive(x):
    return np.maximum(x, 0)


# Dehnen & Aly (2012), table 1, for q = r / H.
SHAPES = {
    "cubic-spline": lambda q: positive(1 - q) ** 3 - 4 * positive(1 / 2 - q) ** 3,
    "quartic-spline": lambda q: positive(1 - q) ** 4 - 5 * positive(0.6 - q) ** 4 + 10 * positive(0.2 - q) ** 4,
    "quintic-spline": lambda q: positive(1 - q) ** 5 - 6 * positive(2 / 3 - q) ** 5 + 15 * positive(1 / 3 - q) ** 5,
    "wendland-C2": lambda q: positive(1 - q) ** 4 * (1 + 4 * q),
    "wendland-C4": lambda q: positive(1 - q) ** 6 * (1 + 6 * q + 35 / 3 * q**2),
    "wendland-C6": lambda q: positive(1 - q) ** 8 * (1 + 8 * q + 25 * q**2 + 32 * q**3),
}
ON_A_LINE = {
    "wendland-C2": lambda q: positive(1 - q) ** 3 * (1 + 3 * q),
    "wendland-C4": lambda q: positive(1 - q) ** 5 * (1 + 5 * q + 8 * q**2),
    "wendland-C6": lambda q: positive(1 - q) ** 7 * (1 + 7 * q + 19 * q**2 + 21 * q**3),
}
ETA = 1.2348


def kernel(name, dimension):
    """W(r, h), normalised, with h twice its standard deviation."""
    shape = (SHAPES | ON_A_LINE if dimension == 1 else SHAPES)[name]
    q = (np.arange(20000) + 0.5) / 20000
    shells = [2, 2 * np.pi * q, 4 * np.pi * q**2][dimension - 1] * shape(q) / len(q)
    ratio = 0.5 / np.sqrt(shells @ q**2 / shells.sum() / dimension)
    return lambda r, h: shape(r / (ratio * h)) / (shells.sum() * (ratio * h) ** dimension)


def run_disordered_gas(starling, directory, dimension, *options):
    rng, side = np.random.default_rng(dimension), [200, 20, 8][dimension - 1]
    count = side**dimension
    position = np.zeros((count, 3))
    grid = np.indices((side,) * dimension).reshape(dimension, -1).T
    position[:, :dimension] = (grid + rng.uniform(0.3, 0.7, grid.shape)) / side
    gas = Particles(position, 0.0, rng.uniform(0.8, 1.2, count) / count, rng.uniform(0.5, 2, count))
    Setup((1, 1, 1), True, "--hydro", parameters.timeline(0.5 / side, 1, 0.01 / side) | parameters.sph(), gas).write(
        directory
    )
    with h5py.File(directory / "ics.hdf5", "r+") as file:
        file["Header"].attrs["Dimension"] = dimension
    starling.simulate(directory, *options)
    return {name.split("/")[1]: values for name, values in load_snapshot(snapshots(directory)[-1]).items()}


def weights(gas, name, dimension):
    distances = np.linalg.norm(lattice.nearest_image(gas["Coordinates"][:, None] - gas["Coordinates"], 1.0), axis=2)
    return kernel(name, dimension)(distances, gas["SmoothingLengths"][:, None].astype(float))


@pytest.mark.parametrize("dimension", [1, 2, 3])
@pytest.mark.parametrize("name", SHAPES)
def test_densities_match_brute_force_and_energy_is_conserved(starling, tmp_path, name, dimension):
    gas = run_disordered_gas(starling, tmp_path, dimension, "-P", f"SPH:kernel:{name}")
    pairs = weights(gas, name, dimension)
    np.testing.assert_allclose(gas["Densities"], pairs @ gas["Masses"], rtol=1e-4)
    np.testing.assert_allclose(gas["SmoothingLengths"] * pairs.sum(axis=1) ** (1 / dimension), ETA, rtol=1e-3)

    kinetic, thermal = np.loadtxt(tmp_path / "statistics.txt", usecols=(13, 14)).T
    assert kinetic[-1] > 1e-3 * thermal[0]
    assert abs(kinetic[-1] + thermal[-1] - thermal[0]) < 0.01 * kinetic[-1]


def test_neighbours_can_be_weighted_by_mass(starling, tmp_path):
    gas = run_disordered_gas(starling, tmp_path, 3, "-P", "SPH:use_mass_weighted_num_ngb:1")
    density = weights(gas, "cubic-spline", 3) @ gas["Masses"]
    np.testing.assert_allclose(gas["SmoothingLengths"] * np.cbrt(density / gas["Masses"]), ETA, rtol=1e-3)
