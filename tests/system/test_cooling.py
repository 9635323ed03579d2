"""Cooling and reionisation, against exact solutions and quadratures of the tables."""

import shutil

import h5py
import numpy as np
import pytest
from scipy.integrate import quad, solve_ivp
from scipy.interpolate import interpn
from scipy.stats import norm

import galaxy
from galaxy_case import DENSITY_IN_CGS, HYDROGEN, MYR, PRIMORDIAL_HYDROGEN, species, total, uniform, write
from small_case import assert_refused, rewrite, settings
from starling_tools.common import eagle, units

SECONDS = 1e6 * units.YEAR  # in a Myr


def lost_and_radiated(case):
    first, last = species(case, 0)[0], species(case)[0]
    logged = np.loadtxt(case / "statistics.txt")[-1, 16]
    assert logged == pytest.approx(last["RadiatedEnergies"].sum(), rel=1e-5)
    return total([first], "InternalEnergies") - total([last], "InternalEnergies"), logged


@pytest.mark.parametrize("scheme", ["sphenix", "gadget2"])
def test_a_constant_lambda_cools_linearly(starling, tmp_path, scheme):
    setup = uniform("--cooling", 1, 64, energy=1e4, LambdaCooling={"lambda_nH2_cgs": 1e-23}, SPH={"scheme": scheme})
    del setup.parameters["EAGLECooling"]
    setup.write(tmp_path)
    starling.simulate(tmp_path)
    gas = species(tmp_path)[0]
    rate = 1e-23 * gas["Densities"] * DENSITY_IN_CGS * (PRIMORDIAL_HYDROGEN / units.PROTON_MASS) ** 2
    assert 0.1 < rate.mean() * SECONDS / 1e14 < 0.5
    np.testing.assert_allclose(gas["InternalEnergies"], 1e4 - rate * SECONDS / 1e10, rtol=1e-4)
    lost, radiated = lost_and_radiated(tmp_path)
    assert radiated == pytest.approx(lost, rel=1e-4)


def wiersma(tables, atoms):
    """The temperature and the net rate of solar gas, as functions of the energy."""
    with h5py.File(tables / "coolingtables" / "z_0.000.hdf5") as file:
        names = "Temperature/Energy_density_bins", "Temperature/Temperature", "Net_Cooling"
        energies, kelvin, primordial = (file["Metal_free"][name][:].astype(float) for name in names)
        grid, densities = (np.log(file["Solar"][name][:]) for name in ("Temperature_bins", "Hydrogen_density_bins"))
        helium = file["Metal_free/Helium_mass_fraction_bins"][:]
        metals = sum(file[f"{metal}/Net_Cooling"][:].astype(float) for metal in list(eagle.SOLAR)[2:])
        electrons = file["Metal_free/Electron_density_over_n_h"][:] / file["Solar/Electron_density_over_n_h"][:]
    own = 0.2806 / (0.2806 + HYDROGEN)

    def at(u):
        log_t = interpn((helium, np.log(energies), densities), np.log(kelvin), (own, np.log(u), np.log(atoms)))[0]
        net = interpn(
            (helium, grid, densities), primordial + metals * electrons, (own, log_t, np.log(atoms)), bounds_error=False
        )[0]
        return np.exp(log_t), net

    return at


def ps2020(tables, atoms):
    with h5py.File(tables / "ps2020.hdf5") as file:
        axes = [file[f"TableBins/{name}Bins"][:] for name in ("InternalEnergy", "Density")]
        kelvin, losses, gains = (
            file[f"Udep/{name}"][0, :, 9].astype(float) for name in ("T_from_U", "Cooling", "Heating")
        )

    def at(u):
        log_t, lost, gained = (interpn(axes, table, np.log10([u, atoms]))[0] for table in (kelvin, losses, gains))
        return 10**log_t, (10**lost).sum() - (10**gained).sum()

    return at


@pytest.mark.parametrize("table", [wiersma, ps2020])
@pytest.mark.parametrize(("steps", "tolerance"), [(256, 0.005), (4, 0.05)], ids=["explicit", "implicit"])
def test_a_box_cools_as_the_quadrature_of_its_table(starling, tables, tmp_path, table, steps, tolerance):
    """For half of the cooling time."""
    at, density = table(tables, 0.1), 0.1 * units.PROTON_MASS / HYDROGEN
    energies = np.geomspace(1e13, 2e15, 200)
    duration = 0.5 * np.trapezoid([density / (0.01 * at(u)[1]) for u in energies], energies)
    setup = uniform("--cooling", duration / SECONDS, steps, energy=2e5, side=6, SPH={"CFL_condition": 1})
    setup.gas.mass, setup.gas.position, setup.gas.h = 1e9 * setup.gas.mass, 1e3 * setup.gas.position, 1e3 * setup.gas.h
    setup.box = tuple(1e3 * side for side in setup.box)  # So that the Courant step is long.
    if table is ps2020:
        setup.parameters |= eagle.star_formation()
        galaxy.use_ps2020(setup.parameters)
    starling.simulate(write(setup, tmp_path, tables))
    gas = species(tmp_path)[0]
    squared = 0.01 * gas["Densities"][0] * DENSITY_IN_CGS / density**2
    exact = solve_ivp(lambda _, u: [-squared * at(u[0])[1]], (0, duration), [2e15], rtol=1e-6).y[0, -1]
    assert exact < 1.4e15
    np.testing.assert_allclose(1e10 * gas["InternalEnergies"], exact, rtol=tolerance)
    assert gas["Temperatures"][0] == pytest.approx(at(1e10 * gas["InternalEnergies"][0])[0], rel=1e-3)
    lost, radiated = lost_and_radiated(tmp_path)
    assert radiated == pytest.approx(lost, rel=1e-4)


def test_fast_cooling_ends_in_equilibrium_whatever_the_step(starling, tables, tmp_path):
    starling.simulate(write(uniform("--cooling", 200, 8, atoms=0.01, energy=1e3), tmp_path, tables))
    at, energy = wiersma(tables, 0.01), 1e10 * species(tmp_path)[0]["InternalEnergies"].mean()
    assert at(0.97 * energy)[1] < 0 < at(1.03 * energy)[1]


def test_temperatures_need_no_cooling_and_go_on_below_the_table(starling, tables, tmp_path):
    starling.simulate(write(uniform("--temperature", 1, 2, energy=0.25), tmp_path, tables))
    gas = species(tmp_path)[0]
    np.testing.assert_allclose(gas["InternalEnergies"], 0.25, rtol=1e-4)
    np.testing.assert_allclose(gas["Temperatures"], wiersma(tables, 0.1)(1.001e10)[0] / 4, rtol=3e-3)


def test_reionisation_gives_its_heat_at_its_redshifts(starling, tables, tmp_path):
    """Every table is that without radiation, and the gas stays too cold to cool."""
    setup = galaxy.volume(2 * 8**3, 1)
    setup.flags = "--cosmology --hydro --cooling"
    setup.gas.position, setup.gas.velocity, setup.gas.energy = galaxy.box.lattice.cubic((8,) * 3, 0.25), 0, 10
    setup.dark_matter = None
    keys = setup.parameters
    keys["Cosmology"] |= {"a_begin": 0.1, "a_end": 0.2}
    keys["TimeIntegration"]["dt_max"], keys["SPH"]["minimal_temperature"] = 0.003, 1
    keys["EAGLECooling"] |= {"H_reion_eV_p_H": 0.1, "He_reion_eV_p_H": 0.2, "He_reion_z_centre": 5}
    del keys["FOF"]
    setup.write(tmp_path)
    (tmp_path / "coolingtables").mkdir()
    for path in (tables / "coolingtables").iterdir():
        (tmp_path / "coolingtables" / path.name).symlink_to(
            path if path.suffix == ".dat" else path.with_stem("z_photodis")
        )
    starling.simulate(tmp_path)
    electron_volt = 1.602176634e-12 / units.PROTON_MASS / 1e10
    first, last = (species(tmp_path, number)[0]["InternalEnergies"].mean() for number in (0, -1))
    of_helium = 0.2 * quad(lambda z: norm.pdf(z, 5, 0.5) / (1 + z) ** 2, 4, 9)[0]
    assert last - first == pytest.approx(electron_volt * (0.1 / 8.5**2 + of_helium), rel=0.01)  # Both are comoving.


def truncated(path):
    path.write_bytes(path.read_bytes()[:3000])


def changed(name, change):
    def damage(path):
        with h5py.File(path, "r+") as file:
            rewrite(file, name, change)

    return damage


@pytest.mark.parametrize(
    ("name", "damage", "words"),
    [
        ("coolingtables/z_0.000.hdf5", lambda path: path.unlink(), "z_0.000.hdf5"),
        ("coolingtables/z_0.000.hdf5", truncated, "z_0.000.hdf5"),
        (
            "coolingtables/z_0.000.hdf5",
            changed("Iron/Net_Cooling", np.transpose),
            "(41, 176), but should have (176, 41)",
        ),
        ("coolingtables/z_0.000.hdf5", changed("Neon/Net_Cooling", lambda rate: rate * np.nan), "not finite"),
        ("coolingtables/z_0.000.hdf5", changed("Solar/Temperature_bins", np.flip), "rising order"),
        ("coolingtables/redshifts.dat", lambda path: path.write_text("49\n0\n0.049\n"), "that many"),
        ("yieldtables/AGB.hdf5", truncated, "AGB.hdf5"),
        ("yieldtables/SNII.hdf5", changed("Yields/Z_0.02/Ejected_mass", lambda mass: 2 * mass), "Ejected_mass"),
        ("yieldtables/Lifetimes.hdf5", changed("Lifetimes", np.fliplr), "must fall with the mass"),
        ("photometry/GAMA/r", lambda path: path.write_text(path.read_text()[:-400]), "GAMA/r"),
    ],
)
def test_a_damaged_table_gets_one_error_before_the_first_step(starling, tables, tmp_path, name, damage, words):
    uniform("--cooling --stars --feedback", 1, 1).write(tmp_path)
    shutil.copytree(tables, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("z_[1-9]*", "ps2020*"))
    damage(tmp_path / name)
    assert_refused(starling, tmp_path, words, ranks=2 if damage is truncated else 1)


def test_a_table_that_only_the_end_of_a_run_needs_is_missed_at_its_start(starling, tables, tmp_path):
    galaxy.volume(2 * 8**3, 1).write(tmp_path)
    shutil.copytree(tables, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("z_3.2*", "ps2020*"))
    assert_refused(starling, tmp_path, "z_3.2")


def test_two_cooling_sections_with_tables_need_the_key(starling, tables, tmp_path):
    setup = uniform("--cooling", 1, 1)
    other = galaxy.model()
    galaxy.use_ps2020(other)
    setup.parameters["PS2020Cooling"] = other["PS2020Cooling"]
    assert_refused(starling, write(setup, tmp_path, tables), "Physics:cooling_model")
    starling.simulate(tmp_path, *settings("Physics", cooling_model="PS2020Cooling"))
    assert "SubgridTemperatures" in species(tmp_path)[0]


def test_text_tables_may_come_from_windows(starling, tables, tmp_path):
    uniform("--cooling --stars --feedback", 1, 1).write(tmp_path)
    shutil.copytree(tables, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("z_[1-9]*", "ps2020*"))
    for path in tmp_path / "coolingtables" / "redshifts.dat", tmp_path / "photometry" / "GAMA" / "g":
        path.write_text("\ufeff" + path.read_text() + "\n", newline="\r\n")
    starling.simulate(tmp_path)
    assert np.loadtxt(tmp_path / "statistics.txt")[-1, 1] == pytest.approx(MYR)
