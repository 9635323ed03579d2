"""What SWIFT's plotting scripts read from snapshots and logs, through swiftsimio and directly."""

import re
from pathlib import Path

import h5py
import numpy as np
import pytest
import swiftsimio
from scipy.optimize import brentq

from harness import count_tasks, load_snapshot
from small_case import MASS, header, initial_conditions, settings, small_case
from starling_tools.logs import read_statistics, read_steps

FIRST = "snap_0000.hdf5"


@pytest.fixture(scope="module")
def run(starling, tmp_path_factory) -> Path:
    """In units of 4 g, 2 cm and 1/4 s."""
    case = small_case(tmp_path_factory.mktemp("readers"), dark=64)
    switches = settings("SPH", viscosity_alpha=0.3, viscosity_alpha_max=1.5, diffusion_beta=0.25, H_mass_fraction=0.7)
    starling.simulate(case, *switches)
    return case


def test_swiftsimio_describes_the_scheme(run):
    metadata = swiftsimio.load(run / FIRST).metadata
    assert re.findall(r"\d\.\d\d\b", metadata.viscosity_info) == ["0.30", "0.05", "3.00", "0.00", "1.50"]
    assert re.findall(r"\d\.\d\d\b", metadata.diffusion_info) == ["0.00", "0.25", "0.00", "1.00"]
    assert "Cubic spline (M4) in 3D" in metadata.hydro_info
    assert "48.00" in metadata.hydro_info
    assert metadata.hydro_scheme["Hydrogen mass fraction"] == [0.7]
    assert metadata.hydro_scheme["Hydrogen ionization transition temperature"] == [1e4]
    assert metadata.subgrid_scheme["Cooling Model"] == b"None"
    assert metadata.gravity_scheme["Comoving DM softening length (Plummer equivalent)  [internal units]"] == [0.05]


def test_a_scheme_without_switches_has_one_viscosity_and_no_diffusion(starling, tmp_path):
    starling.simulate(small_case(tmp_path), *settings("SPH", scheme="gadget2", initial_temperature=300))
    metadata = swiftsimio.load(tmp_path / FIRST).metadata
    assert re.findall(r"\d\.\d\d\b", metadata.viscosity_info) == ["0.80", "0.00", "3.00", "0.80", "0.80"]
    assert re.findall(r"\d\.\d\d\b", metadata.diffusion_info) == ["0.00"] * 4
    assert metadata.hydro_scheme["Initial temperature"] == [300]
    energy = metadata.hydro_scheme["Initial energy per unit mass [internal units]"][0]
    assert load_snapshot(tmp_path / FIRST)["PartType0/InternalEnergies"] == pytest.approx(energy, rel=1e-4)


def test_swiftsimio_names_the_libraries_that_the_program_names(starling, run):
    metadata = swiftsimio.load(run / FIRST).metadata
    printed = starling(run, "--version", threads=None).stdout
    mpi, hdf5, fftw = re.search(r"Running with: (.+), HDF5 (\S+), fftw-(\S+)", printed).groups()
    compiler = re.search(r"Compiler: (.+)", printed)[1]
    assert metadata.library_info == f"FFTW v{fftw}\nGSL v(not used)\nHDF5 v{hdf5}"
    assert metadata.compiler_info == f"{'Clang' if 'Clang' in compiler else 'GCC'} ({compiler})\n{mpi}"
    assert printed.splitlines()[0] in metadata.code_info


def test_the_cosmology_agrees_with_astropy(starling, tmp_path):
    case = small_case(tmp_path, periodic=True)
    universe = settings("Cosmology", h=0.7, Omega_cdm=0.25, Omega_b=0.05, Omega_lambda=0.6999, Omega_r=1e-4)
    span = settings("Cosmology", a_begin=0.5, a_end=0.50001)
    outputs = [*settings("Snapshots", delta_time=2), *settings("Statistics", delta_time=2)]
    outputs += [*settings("Snapshots", scale_factor_first=0.5), *settings("Statistics", scale_factor_first=0.5)]
    units = settings("InternalUnitSystem", UnitMass_in_cgs=2e43, UnitLength_in_cgs=3e24, UnitVelocity_in_cgs=1e5)
    newton = settings("PhysicalConstants", G=6.6743e-8 * 2e43 / 3e24 / 1e10)
    starling.simulate(case, "--cosmology", *universe, *span, *outputs, *units, *newton)

    model = swiftsimio.load(case / FIRST).metadata.cosmology
    second, density = 1e5 / 3e24, 2e43 / 3e24**3
    assert model.Ogamma0 == pytest.approx(1e-4, rel=2e-5)  # swiftsimio rounds the units.
    expected = {
        "Omega_g": 1e-4,
        "T_CMB_0 [K]": 2.7255 * (1e-4 * 0.7**2 / 2.47298e-5) ** 0.25,
        "time_beg [internal units]": model.age(1).to_value("s") * second,
        "Hubble time [internal units]": model.hubble_time.to_value("s") * second,
        "Mean matter density [internal units]": 8 * 0.3 * model.critical_density0.value / density,
        "Mean baryonic density [internal units]": 8 * 0.05 * model.critical_density0.value / density,
        "Virial overdensity (BN98)": np.polyval([-39, 82, 18 * np.pi**2], model.Om(1) - 1),
    }
    stored = header(case / FIRST, "Cosmology")
    assert {name: stored[name][0] for name in expected} == pytest.approx(expected, rel=2e-5)


def test_swiftsimio_reads_the_statistics_by_name_and_with_units(run):
    log = swiftsimio.load_statistics(run / "statistics.txt")
    names = """step time a z total_mass gas_mass dm_mass sink_mass star_mass bh_mass gas_z_mass star_z_mass bh_z_mass
        kin_energy int_energy pot_energy rad_energy gas_entropy com_x com_y com_z mom_x mom_y mom_z ang_mom_x ang_mom_y
        ang_mom_z bh_acc_rate bh_acc_mass bh_sub_mass gas_h_mass gas_h2_mass gas_hi_mass gas_he_mass mag_energy divb_err
        cr_helicity mag_helicity bh_bol_lum bh_jet_power"""
    assert log.header_snake_case_names == names.split()
    for name, column in zip(names.split(), np.loadtxt(run / "statistics.txt").T, strict=True):
        assert np.array_equal(getattr(log, name).value, column), name

    first = load_snapshot(run / FIRST)
    x, v = (np.vstack([first[f"PartType{n}/{name}"] for n in (0, 1)]) for name in ("Coordinates", "Velocities"))
    x, v, m = 2 * x, 8.0 * v, 4 * MASS
    for quantity, unit, expected in [
        (log.time[-1], "s", 0.003 / 4),
        (log.dm_mass[0], "g", 64 * m),
        (log.kin_energy[0], "erg", m * np.sum(v**2) / 2),
        (log.int_energy[0], "erg", m * 64 * first["PartType0/InternalEnergies"].sum()),
        (log.com_y[0], "cm", x[:, 1].mean()),
        (log.mom_x[0], "g*cm/s", m * v[:, 0].sum()),
        (log.ang_mom_z[0], "g*cm**2/s", m * np.cross(x, v)[:, 2].sum()),
    ]:
        assert quantity.to_value(unit) == pytest.approx(expected, rel=1e-5), unit
    entropy_unit = 4 * 8**2 / (4 / 2**3) ** (2 / 3)
    expected = MASS * first["PartType0/Entropies"].sum() * entropy_unit
    assert log.gas_entropy[0].in_cgs().value == pytest.approx(expected, rel=2e-5)


def test_the_header_of_the_steps_has_the_labels_that_scripts_seek(run):
    text = (run / "timesteps.txt").read_text()
    assert [line.startswith("#") for line in text.splitlines()[:15]] == [True] * 14 + [False]
    for line in ["Number of threads: 1", "Number of MPI ranks: 1", "No. of neighbours: 48.00", "Eta: 1.2348"]:
        assert f"# {line}\n" in text
    units, columns = read_steps(run)
    assert units == read_statistics(run)[0]
    assert columns[[0, 1, 2, 3, 7, 8], 0].tolist() == [0, 0, 1, 0, 512, 576]


def test_logs_tell_apart_steps_that_are_short_beside_the_time(starling, tmp_path):
    span = settings("TimeIntegration", time_begin=1e8, time_end=1e8 + 2**-8, dt_max=2**-10)
    firsts = [*settings("Snapshots", time_first=1e8), *settings("Statistics", time_first=1e8)]
    starling.simulate(small_case(tmp_path), *span, *firsts)
    assert read_steps(tmp_path)[1][1] - 1e8 == pytest.approx(np.arange(5) * 2**-10, abs=1e-6)
    assert read_statistics(tmp_path)[1][1, 1] - 1e8 == pytest.approx(0.003, abs=1e-6)


def star_case(directory: Path, stars: np.ndarray, gas: bool, periodic: bool) -> Path:
    case = small_case(directory, periodic=periodic)
    with initial_conditions(case) as file:
        file["Header"].attrs["NumPart_Total"] = np.array([512 * gas, 0, 0, 0, len(stars), 0], np.uint32)
        if not gas:
            del file["PartType0"]
        file["PartType4/Coordinates"] = stars
        file["PartType4/Velocities"] = np.zeros_like(stars)
        file["PartType4/Masses"] = np.full(len(stars), 1e-6)
        file["PartType4/ParticleIDs"] = 1000 + np.arange(len(stars), dtype=np.uint64)
    flags = ["--stars", "--self-gravity", *settings("Gravity", mesh_side_length=16), *["--hydro"] * gas]
    (case / "flags").write_text(" ".join(flags))
    return case


def scattered_stars(periodic: bool) -> np.ndarray:
    """A field and a knot on a corner of the box. In an open box, some are far away."""
    rng = np.random.default_rng(2)
    stars = np.vstack([rng.uniform(0, 1, (900, 3)), rng.normal(0, 0.01, (300, 3))])
    return stars % 1 if periodic else np.vstack([stars, rng.normal(0, 20, (5, 3))])


def cubic_spline(q: np.ndarray) -> np.ndarray:
    return 16 / np.pi * (np.maximum(1 - q, 0) ** 3 - 4 * np.maximum(0.5 - q, 0) ** 3)


def wendland_c2(q: np.ndarray) -> np.ndarray:
    return 21 / (2 * np.pi) * np.maximum(1 - q, 0) ** 4 * (1 + 4 * q)


def brute_force(path: Path, periodic: bool, kernel=cubic_spline, ratio=1.825742, eta=1.2348) -> np.ndarray:
    """The h of each star at which h^3 sum W = eta^3."""
    fields = load_snapshot(path)
    stars = fields["PartType4/Coordinates"]
    offsets = stars[:, None] - fields.get("PartType0/Coordinates", stars)
    distances = np.linalg.norm(offsets - np.round(offsets) * periodic, axis=2)
    wanted = (ratio * eta) ** 3
    return np.array([brentq(lambda h, r=r: kernel(r / (ratio * h)).sum() - wanted, 1e-6, 1e3) for r in distances])


def star_lengths(path: Path) -> np.ndarray:
    return load_snapshot(path)["PartType4/SmoothingLengths"]


@pytest.mark.parametrize("periodic", [False, True])
@pytest.mark.parametrize("gas", [False, True])
def test_stars_have_the_smoothing_lengths_of_a_direct_solve_on_any_ranks(starling, tmp_path, gas, periodic):
    one, three = (star_case(tmp_path / name, scattered_stars(periodic), gas, periodic) for name in ("one", "three"))
    starling.simulate(one)
    starling.simulate(three, ranks=3, threads=2)
    for name in (FIRST, "snap_0001.hdf5"):
        assert star_lengths(one / name) == pytest.approx(brute_force(one / name, periodic), rel=2e-6)
        assert star_lengths(three / name).tobytes() == star_lengths(one / name).tobytes()


def test_stars_follow_the_kernel_and_their_own_eta(starling, tmp_path):
    case = star_case(tmp_path, scattered_stars(False)[::10], gas=True, periodic=False)
    starling.simulate(case, *settings("SPH", kernel="wendland-C2", h_max=0.2), *settings("Stars", resolution_eta=1.1))
    free = brute_force(case / FIRST, False, wendland_c2, 1.936492, 1.1)
    assert free.min() < 0.2 < free.max()
    assert star_lengths(case / FIRST) == pytest.approx(np.minimum(free, 0.2), rel=2e-6)
    assert header(case / FIRST, "StarsScheme")["Kernel eta"] == pytest.approx(1.1)
    in_cm = swiftsimio.load(case / FIRST).stars.smoothing_lengths.to_physical_value("cm")
    assert in_cm.max() == pytest.approx(0.4)


@pytest.mark.parametrize(("periodic", "support"), [(True, 0.5), (False, 1.5)])
def test_too_few_stars_have_the_widest_kernel(starling, tmp_path, periodic, support):
    case = star_case(tmp_path, np.array([[0.125, 0.5, 0.5], [0.875, 0.5, 0.5]]), gas=False, periodic=periodic)
    starling.simulate(case, ranks=3)
    assert star_lengths(case / FIRST) == pytest.approx(support / 1.825742, rel=1e-6)


def test_a_selection_without_the_stars_lengths_does_not_compute_them(starling, tmp_path):
    case = star_case(tmp_path, scattered_stars(False), gas=False, periodic=False)
    (case / "select.yml").write_text("Default:\n  SmoothingLengths_Stars: off\n")
    starling.simulate(case, "--trace", *settings("Snapshots", select_output_on=1, select_output="select.yml"))
    with h5py.File(case / FIRST) as file:
        assert "SmoothingLengths" not in file["PartType4"]
    assert count_tasks(case, "star lengths") == 0
