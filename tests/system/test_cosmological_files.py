"""What a cosmological run makes of its initial conditions, and what it writes."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

from harness import load_snapshot, make_case, snapshots
from restart_case import attempt, the_error
from small_case import assert_refused, header, initial_conditions, settings, small_case

FIRST, LAST = "snap_0000.hdf5", "snap_0002.hdf5"
COUNT, BEGIN, END = 512, 0.25, 0.2601
BARYON_SHARE = 0.25

# With the units of small_case and G = 1, this h makes H_0 = sqrt(8 pi / 3), and so the critical density 1.
HUBBLE = np.sqrt(8 * np.pi / 3)
LITTLE_H = HUBBLE * 4 / 3.2407792894458e-18

EXPANSION = f"""\
  mesh_side_length: 16
  comoving_DM_softening: 0.02
  comoving_baryon_softening: 0.01
  softening_ratio_background: 0.04
Cosmology:
  h: {LITTLE_H}
  Omega_cdm: {1 - BARYON_SHARE}
  Omega_b: {BARYON_SHARE}
  Omega_lambda: 0
  a_begin: {BEGIN}
  a_end: {END}
"""


def expanding_case(directory: Path) -> Path:
    """An Einstein-de Sitter universe of particles of type 1, from which the run makes its gas."""
    small_case(directory, periodic=True)
    with initial_conditions(directory) as file:
        file.move("PartType0", "PartType1")
        file["Header"].attrs.update(NumPart_Total=[0, COUNT], Redshift=1 / BEGIN - 1)
    path = directory / "params.yml"
    text = path.read_text().replace("delta_time: 0.003", f"delta_time: 1.02\n  scale_factor_first: {BEGIN}")
    text = text.replace("dt_max: 0.003", "dt_max: 0.02").replace("  periodic", "  generate_gas_in_ics: 1\n  periodic")
    path.write_text(text.replace("SPH:", "SPH:\n  initial_temperature: 1e-8") + EXPANSION)
    (directory / "flags").write_text("--cosmology --hydro --self-gravity")
    return directory


@pytest.fixture
def case(tmp_path) -> Path:
    return expanding_case(tmp_path)


@pytest.fixture(scope="module")
def run(starling, tmp_path_factory) -> Path:
    directory = expanding_case(tmp_path_factory.mktemp("run"))
    assert "warning" not in starling.simulate(directory).output
    return directory


def assert_close_particles(got: Path, expected: Path, names: tuple[str, ...]) -> None:
    first, second = load_snapshot(got), load_snapshot(expected)
    for name in names:
        np.testing.assert_allclose(first[f"PartType0/{name}"], second[f"PartType0/{name}"], rtol=1e-5, atol=1e-7)


def test_generated_gas_shares_the_mass_and_keeps_the_centre(run):
    given, fields = load_snapshot(run / "ics.hdf5"), load_snapshot(run / FIRST)
    for group, share, move, odd in (
        ("PartType0", BARYON_SHARE, BARYON_SHARE - 1, 1),
        ("PartType1", 1 - BARYON_SHARE, BARYON_SHARE, 0),
    ):
        np.testing.assert_array_equal(fields[f"{group}/ParticleIDs"], 2 * given["PartType1/ParticleIDs"] + odd)
        np.testing.assert_array_equal(fields[f"{group}/Masses"], share * given["PartType1/Masses"])
        np.testing.assert_array_equal(fields[f"{group}/Velocities"], given["PartType1/Velocities"])
        expected = (given["PartType1/Coordinates"] + move / 16) % 1
        np.testing.assert_allclose(fields[f"{group}/Coordinates"], expected, atol=1e-7)


def test_outputs_follow_ratios_of_the_scale_factor_and_carry_the_cosmic_time(run):
    a = np.array([BEGIN, 1.02 * BEGIN, END])
    expected = np.column_stack([2 / (3 * HUBBLE) * a**1.5, a, 1 / a - 1])
    headers = [[header(path)[name][0] for name in ("Time", "Scale-factor", "Redshift")] for path in snapshots(run)]
    np.testing.assert_allclose(headers, expected, rtol=1e-8)
    np.testing.assert_allclose(np.loadtxt(run / "statistics.txt")[:, 1:4], expected, rtol=1e-8)
    np.testing.assert_allclose(np.loadtxt(run / "timesteps.txt")[[0, -1], 1:4], expected[[0, -1]], rtol=1e-6)
    cosmology = header(run / LAST, "Cosmology")
    assert cosmology["H [internal units]"] == pytest.approx(HUBBLE * END**-1.5)
    assert cosmology["Critical density [internal units]"] == pytest.approx(END**-3)


def test_the_statistics_have_swifts_powers_of_the_scale_factor(run):
    fields = {name: values.astype(float) for name, values in load_snapshot(run / LAST).items()}
    mass, v, potential = (
        np.concatenate([fields[f"PartType0/{name}"], fields[f"PartType1/{name}"]])
        for name in ("Masses", "Velocities", "Potentials")
    )
    thermal = fields["PartType0/Masses"] @ fields["PartType0/InternalEnergies"]
    expected = [mass @ (v**2).sum(axis=1) / 2 / END**2, thermal / END**2, mass @ potential / 2 / END]
    np.testing.assert_allclose(np.loadtxt(run / "statistics.txt")[-1, 13:16], expected, rtol=1e-6)


def test_the_clean_ups_undo_gadgets_conventions(starling, run, case):
    with initial_conditions(case) as file:
        file["Header"].attrs["BoxSize"] = LITTLE_H
        for name, factor in (("Coordinates", LITTLE_H), ("Masses", LITTLE_H), ("Velocities", BEGIN**-0.5)):
            file[f"PartType1/{name}"][:] *= factor
    starling.simulate(case, "-n", "0", *settings("InitialConditions", cleanup_h_factors=1, cleanup_velocity_factors=1))
    assert_close_particles(case / FIRST, run / FIRST, ("Coordinates", "Velocities", "Masses", "InternalEnergies"))


def test_a_snapshot_with_its_comoving_energies_starts_a_run(starling, run, case):
    shutil.copy(run / FIRST, case / "ics.hdf5")
    starling.simulate(case, "-P", "InitialConditions:generate_gas_in_ics:0", "-P", "SPH:initial_temperature:0")
    assert_close_particles(case / LAST, run / LAST, ("Coordinates", "InternalEnergies"))


def test_background_particles_and_stars_have_their_own_groups_and_softenings(starling, case):
    with initial_conditions(case) as file:
        file["Header"].attrs["NumPart_Total"] = [0, COUNT - 30, 20, 0, 10]
        whole = file.pop("PartType1")
        for number, rows in ((1, slice(30, None)), (2, slice(10, 30)), (4, slice(10))):
            for name, values in whole.items():
                file[f"PartType{number}/{name}"] = values[rows]
    starling.simulate(case, "--stars", "-n", "0", ranks=2)
    fields = load_snapshot(case / FIRST)
    assert header(case / FIRST)["NumPart_Total"].tolist() == [COUNT - 30, COUNT - 30, 20, 0, 10, 0, 0]
    assert fields["PartType4/ParticleIDs"].tolist() == list(range(2, 22, 2))
    for number, softening in ((0, 0.01), (1, 0.02), (2, 0.04 / 8), (4, 0.01)):
        np.testing.assert_allclose(fields[f"PartType{number}/Softenings"], softening, rtol=1e-6)
    assert np.loadtxt(case / "statistics.txt", ndmin=2)[0, [4, 8]].tolist() == [1, 10 / COUNT]


@pytest.mark.parametrize(
    ("setting", "words", "ranks"),
    [
        ("Cosmology:Omega_cdm:0.7", "make Omega_cdm + Omega_b = 1, but the section Cosmology has 0.95", 3),
        ("Cosmology:a_begin:0.2", "Redshift is 3", 1),
        ("Cosmology:Omega_lambda:300", "does not expand through a = 0.", 1),
        ("Cosmology:Omega_m:1", "Give Omega_cdm and Omega_b", 1),
        ("Cosmology:N_nu:1", "neutrinos", 1),
        ("Cosmology:N_ur:-1", "N_ur", 1),
        ("Snapshots:delta_time:0.5", "a ratio of scale factors", 1),
        ("SPH:initial_temperature:0", "needs SPH:initial_temperature", 1),
        ("Gravity:mesh_side_length:10", "at least 2 a_smooth r_cut_max = 11.25", 1),
        ("Gravity:mesh_side_length:17", "must be even", 1),
    ],
)
def test_bad_keys(starling, case, setting, words, ranks):
    assert_refused(starling, case, words, "-P", setting, ranks=ranks)


def test_a_box_that_is_no_cube_is_refused(starling, case):
    with initial_conditions(case) as file:
        file["Header"].attrs["BoxSize"] = [1, 1, 2]
    assert_refused(starling, case, "needs a cubic box")


def test_gas_in_the_file_is_held_against_omega_b(starling, run, case):
    shutil.copy(run / FIRST, case / "ics.hdf5")
    assert_refused(starling, case, "needs type 1 and no gas", *settings("InitialConditions", fresh_start=1))
    others = settings("Cosmology", Omega_b=0.5, Omega_cdm=0.5) + settings("InitialConditions", override_cosmology=1)
    assert_refused(starling, case, "make Omega_b = 0.25", *others)


@pytest.fixture(scope="module", params=[0, 1], ids=["single", "distributed"])
def snapshot(request, starling, tmp_path_factory) -> Path:
    directory = expanding_case(tmp_path_factory.mktemp("readers"))
    starling.simulate(directory, "-n", "0", *settings("Snapshots", distributed=request.param), ranks=2)
    return directory / FIRST


def assert_physical_cgs(snapshot: Path, positions, densities) -> None:
    with h5py.File(snapshot) as file:
        np.testing.assert_allclose(np.asarray(positions), file["PartType0/Coordinates"][:] * 2 * BEGIN, rtol=1e-5)
        np.testing.assert_allclose(np.asarray(densities), file["PartType0/Densities"][:] / 2 / BEGIN**3, rtol=1e-5)


def test_swiftsimio_reads_it(snapshot):
    gas = pytest.importorskip("swiftsimio").load(snapshot).gas
    assert_physical_cgs(snapshot, gas.coordinates.to_physical().in_cgs(), gas.densities.to_physical().in_cgs())


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) >= "2.4.0", reason="yt 4.4 needs an older NumPy")
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_yt_reads_it(snapshot):
    data = pytest.importorskip("yt").load(snapshot).all_data()
    assert_physical_cgs(snapshot, data["PartType0", "Coordinates"].in_cgs(), data["PartType0", "Densities"].in_cgs())


def test_pynbody_reads_it(snapshot):
    data = pytest.importorskip("pynbody").load(str(snapshot))
    gas, context = data.gas, data.conversion_context()
    assert_physical_cgs(snapshot, gas["pos"].in_units("cm", **context), gas["rho"].in_units("g cm^-3", **context))


def test_massless_neutrinos_and_photons_give_the_published_density_of_radiation(starling, tmp_path):
    """Omega_r h^2 is 4.18e-5 for 3.046 species, of which the photons have 2.473e-5."""
    make_case("zeldovich", tmp_path)
    starling.simulate(tmp_path, "--steps=0", *settings("Cosmology", N_ur=3.046))
    universe = {name: values[0] for name, values in header(tmp_path / FIRST, "Cosmology").items()}
    assert universe["Omega_r"] * universe["h"] ** 2 == pytest.approx(4.184e-5, rel=1e-3)
    assert universe["Omega_g"] * universe["h"] ** 2 == pytest.approx(2.473e-5, rel=1e-3)
    assert universe["T_CMB_0 [K]"] == pytest.approx(2.7255)
    a = universe["Scale-factor"]
    squared = universe["Omega_r"] / a**4 + universe["Omega_m"] / a**3 + universe["Omega_k"] / a**2
    assert universe["H [internal units]"] / universe["H0 [internal units]"] == pytest.approx(np.sqrt(squared))
    assert the_error(attempt(starling, tmp_path, *settings("Cosmology", N_ur=3, Omega_r=1e-4)), 2).count("Omega_r") == 1
