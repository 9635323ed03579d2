"""The schemes for planets, against jump conditions, equilibria and linear theory."""

import subprocess
import sys

import numpy as np
import pytest
from matplotlib.image import imread

from harness import EXAMPLES, LAUNCHER, snapshots
from planet_case import collision, cube, gas_of, shear_layers, sph, wave_amplitude, write
from restart_case import assert_same_results, results
from small_case import settings
from starling_tools.cli import main
from starling_tools.common import parameters
from starling_tools.common.setup import Particles

SCHEMES = ["planetary", "remix"]


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize(("material", "density", "energy"), [(100, 7800, 1e4), (201, 1500, 1e6), (400, 3220, 5e5)])
def test_a_planar_impact_reaches_the_hugoniot_state(starling, tmp_path, scheme, material, density, energy):
    """Two plates meet at 10 km/s. The jump conditions fix the energy, and tie the pressure to the density."""
    speed, x = 5e3, (np.arange(1000) + 0.5) * 1e3
    gas = Particles(np.outer(x, [1, 0, 0]), np.outer(speed * np.sign(5e5 - x), [1, 0, 0]), density * 1e3, energy)
    keys = parameters.timeline(16, 1, 1) | sph(scheme=scheme)
    starling.simulate(write(tmp_path, (1e6,) * 3, keys, gas, material, dimension=1, Density=float(density)))
    before, after = gas_of(tmp_path, 0), gas_of(tmp_path)
    distance = np.abs(after["Coordinates"][:, 0] - 5e5)
    front = distance[np.abs(after["Velocities"][:, 0]) > speed / 2].min()
    shocked = (distance > 0.4 * front) & (distance < 0.8 * front)
    rho, u, pressure = (np.median(after[name][shocked]) for name in ("Densities", "InternalEnergies", "Pressures"))
    ahead = np.median(before["Pressures"])
    assert pressure - ahead == pytest.approx(speed**2 / (1 / density - 1 / rho), rel=0.02)
    assert u - energy == pytest.approx((pressure + ahead) / 2 * (1 / density - 1 / rho), rel=0.02)
    assert front / 16 + speed == pytest.approx(speed / (1 - density / rho), rel=0.02)


def test_remix_keeps_the_corners_of_a_cube_that_plain_sph_rounds(starling, tmp_path):
    shifts = {}
    for scheme in SCHEMES:
        starling.simulate(cube(tmp_path / scheme), *settings("SPH", scheme=scheme))
        first, last = (gas_of(tmp_path / scheme, number)["Coordinates"] for number in (0, -1))
        shifts[scheme] = 16 * np.abs(last - first).max()
    assert shifts["remix"] < 0.01 < 0.2 < shifts["planetary"]


def test_remix_lets_waves_grow_between_iron_and_rock(starling, tmp_path):
    """Without compressibility or a shear layer's width, the rate would be k dv sqrt(2) / 3."""
    amplitudes = {}
    for scheme in SCHEMES:
        starling.simulate(shear_layers(tmp_path / scheme, 40), *settings("SPH", scheme=scheme))
        amplitudes[scheme] = [wave_amplitude(gas_of(tmp_path / scheme, number)) for number in range(5)]
    rate = np.diff(np.log(amplitudes["remix"])).max() / 400
    assert 0.5 < rate / (2 * np.pi / 3e6 * 4e3 * np.sqrt(2) / 3) < 1
    assert amplitudes["remix"][-1] > 1.5 * amplitudes["planetary"][-1]


@pytest.mark.parametrize("scheme", SCHEMES)
def test_an_impact_conserves_energy_and_has_the_same_bits_on_any_layout(starling, tmp_path, scheme):
    keys = settings("SPH", scheme=scheme)
    starling.simulate(collision(tmp_path / "alone"), *keys)
    energies = np.loadtxt(tmp_path / "alone" / "statistics.txt")[:, 13:16]
    assert energies[-1, 1] > 2 * energies[0, 1]
    assert np.ptp(energies.sum(axis=1)) < 0.02 * energies[0, 0]  # SWIFT's remix gains 5% in so coarse a run.
    expected = results(tmp_path / "alone")
    for name, ranks, threads, more in [("square", 2, 2, ["--sweep-above=1"]), ("five", 5, 1, [])]:
        starling.simulate(collision(tmp_path / name), *keys, *more, ranks=ranks, threads=threads)
        assert_same_results(tmp_path / name, expected)
    starling.simulate(collision(tmp_path / "resumed"), *keys, "--steps=11", ranks=3)
    starling.simulate(tmp_path / "resumed", *keys, "--restart", ranks=2)
    assert_same_results(tmp_path / "resumed", expected)


def test_a_picture_gives_each_material_its_colour(starling, tmp_path):
    starling.simulate(collision(tmp_path, end=1))
    assert main(["plot", str(snapshots(tmp_path)[0])]) == 0
    red, green, blue = imread(snapshots(tmp_path)[0].with_suffix(".png"))[..., :3].reshape(-1, 3).T
    granite, ice = np.sum((red > 2 * blue) & (red > 0.5)), np.sum((blue > 1.5 * red) & (blue > 0.5))
    iron = np.sum((np.abs(red - blue) < 0.1) & (green > 0.75) & (green < 0.93))
    assert 0.7 < granite / ice < 0.95
    assert iron > 0.1 * ice


def shell_radii(gas):
    """The mean radius of each fifth of the particles, from the centre out."""
    radius = np.linalg.norm(gas["Coordinates"] - np.average(gas["Coordinates"], 0, gas["Masses"]), axis=1)
    return np.array([shell.mean() for shell in np.array_split(np.sort(radius), 5)])


@pytest.mark.long
def test_the_example_settles_its_planets_and_draws_their_impact(starling, tmp_path):
    command = [
        sys.executable,
        EXAMPLES / "giant_impact" / "film.py",
        f"--starling={LAUNCHER} -np 2 {starling.path} -t1",
    ]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=1800)
    assert (tmp_path / "impact" / "snap.gif").stat().st_size > 1e5
    earth = tmp_path / "earth"
    placed, settled = gas_of(earth, 0), gas_of(earth)
    np.testing.assert_allclose(settled["Entropies"], placed["Entropies"], rtol=1e-6)
    np.testing.assert_allclose(shell_radii(settled), shell_radii(placed), rtol=0.01)

    (tmp_path / "free").mkdir()
    keys = settings("InitialConditions", file_name=snapshots(earth)[-1]) + settings("TimeIntegration", time_end=21600)
    keys += settings("Gravity", max_physical_baryon_softening=0.274)
    assert starling(tmp_path / "free", "-s", "-G", *keys, EXAMPLES / "giant_impact" / "impact.yml").status == 0
    for number in range(len(snapshots(tmp_path / "free"))):
        np.testing.assert_allclose(shell_radii(gas_of(tmp_path / "free", number)), shell_radii(settled), rtol=0.01)
