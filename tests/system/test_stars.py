"""Star formation, stellar evolution and supernovae, against their formulas and quadratures of the mass function."""

import numpy as np
import pytest
from scipy.spatial import KDTree

import synthetic_tables
from galaxy_case import ERG, IONISED, MASS, MYR, QUIET, masses, spacing_at, species, total, uniform, write
from harness import snapshots
from restart_case import steps
from small_case import assert_refused, initial_conditions, rewrite, settings
from starling_tools.common import parameters, units
from starling_tools.common.setup import Particles

FEEDBACK = "--stars --feedback --limiter --sync"


def with_stars(setup, count=1, mass=MASS, velocity=0.0):
    position = setup.box[0] * np.random.default_rng(1).random((count, 3))
    setup.stars = Particles(position, velocity, mass, h=setup.gas.h, more={"StellarFormationTime": 0})
    return setup


def test_one_star_returns_the_integrals_of_its_yields(starling, tables, tmp_path):
    setup = with_stars(uniform(FEEDBACK, 1000, 256, atoms=1e-3, energy=10, EAGLEFeedback=QUIET), mass=MASS / 10)
    setup.parameters["EAGLEFeedback"]["stellar_evolution_sampling_rate"] = 1
    with initial_conditions(write(setup, tmp_path, tables)) as file:
        rewrite(file, "PartType4/Masses", lambda values: values[0])  # A scalar, as in SWIFT's example.
    starling.simulate(tmp_path, ranks=2)
    (before, _, _), (gas, star, _) = species(tmp_path, 0), species(tmp_path)
    returned = MASS / 10 - masses(star)[0]
    assert returned == pytest.approx(0.3247 * MASS / 10, rel=0.005)
    assert masses(gas).sum() - masses(before).sum() == pytest.approx(returned, rel=1e-3)
    assert (gas["MassesFromSNII"] + gas["MassesFromAGB"]).sum() == pytest.approx(returned, rel=1e-3)
    metals = total([gas], "MetalMassFractions") - total([before], "MetalMassFractions")
    assert metals == pytest.approx(0.02646 * MASS / 10, rel=0.005)

    to_magnitudes = 3.828e26 * 1e10 * MASS / 10 / (4 * np.pi * 3.08567758e17**2 * 3631e-26)
    expected = [to_magnitudes * synthetic_tables.luminosity(band, 0.0129, 1) for band in range(9)]
    np.testing.assert_allclose(star["Luminosities"][0], expected, rtol=2e-3)


@pytest.mark.parametrize(
    ("keys", "number"),
    [
        ({}, 0.002 * (np.exp(-0.04 / 2) - np.exp(-0.5 / 2))),
        ({"SNIa_DTD": "PowerLaw", "SNIa_DTD_power_law_norm_p_Msun": 0.001}, 0.001 * np.log(12.5) / np.log(340)),
    ],
)
def test_type_ia_supernovae_follow_their_delays(starling, tables, tmp_path, keys, number):
    keys |= {"use_SNII_feedback": 0, "use_SNII_enrichment": 0, "use_AGB_enrichment": 0}
    keys |= {"stellar_evolution_sampling_rate": 1, "AGB_ejecta_velocity_km_p_s": 0}
    setup = with_stars(uniform(FEEDBACK, 500, 256, atoms=1e-3, energy=10, EAGLEFeedback=keys), mass=MASS / 100)
    starling.simulate(write(setup, tmp_path, tables))
    assert species(tmp_path)[0]["MassesFromSNIa"].sum() == pytest.approx(1.205 * number * MASS / 100, rel=1e-3, abs=0)
    energy = np.loadtxt(tmp_path / "statistics.txt")[:, 13:15].sum(axis=1)
    assert energy[-1] - energy[0] == pytest.approx(1e51 * ERG * number * 1e8 * MASS, rel=0.02)


def test_ejecta_bring_their_momentum_and_turn_the_rest_into_heat(starling, tables, tmp_path):
    keys = QUIET | {"AGB_ejecta_velocity_km_p_s": 0}
    setup = with_stars(uniform(FEEDBACK, 40, 256, atoms=1e-3, EAGLEFeedback=keys), 4, velocity=[200, 0, 0])
    starling.simulate(write(setup, tmp_path, tables), ranks=2)
    first, last = np.loadtxt(tmp_path / "statistics.txt")[[0, -1]]
    assert last[14] - first[14] > 0.1 * first[13]
    assert last[13:15].sum() == pytest.approx(first[13:15].sum(), rel=1e-3)
    assert last[21] == pytest.approx(first[21], rel=1e-4)


def exploding(count, model="MinimumDistance", **keys):
    """All go off at the last moment."""
    keys |= {"SNII_sampled_delay": 0, "SNII_wind_delay_Gyr": 0.9e-4, "SNII_feedback_model": model}
    return with_stars(uniform(FEEDBACK, 0.1, 1, side=16, EAGLEFeedback=keys), count)


@pytest.mark.parametrize("model", ["MinimumDistance", "MinimumDensity", "Random", "Isotropic"])
def test_stars_that_explode_at_once_give_their_energy(starling, tables, tmp_path, model):
    setup = exploding(256, model)
    setup.gas.position += np.random.default_rng(2).uniform(-0.2, 0.2, (16**3, 3)) * spacing_at(0.1)
    starling.simulate(write(setup, tmp_path, tables))
    (before, _, _), (gas, stars, _) = species(tmp_path, 0), species(tmp_path)
    gain = total([gas], "InternalEnergies") - total([before], "InternalEnergies")
    assert gain == pytest.approx(0.01180e51 * ERG * 256 * 1e10 * MASS, rel=0.1)
    heated = gas["HeatedBySNIIFeedback"] > 0
    events = gas["InternalEnergies"][heated] / (3.16228e7 * IONISED)
    np.testing.assert_allclose(events, np.round(events), atol=0.03)

    _, nearest = KDTree(gas["Coordinates"], boxsize=setup.box[0]).query(stars["Coordinates"])
    share_of_nearest = np.isin(np.flatnonzero(heated), nearest).mean()
    assert share_of_nearest == 1 if model == "MinimumDistance" else share_of_nearest < 0.3
    mean_rank = np.mean(gas["Densities"][heated][:, None] > gas["Densities"])
    assert mean_rank < 0.1 if model == "MinimumDensity" else 0.4 < mean_rank < 0.6


@pytest.mark.parametrize("form", ["EAGLE", "Separable", "Independent"])
def test_the_share_of_the_energy_follows_its_formula(starling, tables, tmp_path, form):
    names = {"function": form, "min": 0.3, "max": 3, "delta_E_n": 2, "use_birth_density": 0, "n_n": 0.5}
    setup = exploding(8, **{f"SNII_energy_fraction_{name}": value for name, value in names.items()})
    starling.simulate(write(setup, tmp_path, tables))
    poor, dense = (0.0129 / 1.2663729e-3) ** -0.8686, (0.1 * 0.752 / 0.7065 / 1.4588) ** 0.5
    expected = {"EAGLE": 3 - 2.7 / (1 + poor * dense), "Separable": 3 - 2.7 / ((1 + poor) * (1 + dense))}
    expected["Independent"] = (3 - 2.7 / (1 + poor)) * (2 - 1 / (1 + dense))
    np.testing.assert_allclose(species(tmp_path)[1]["FeedbackEnergyFractions"], expected[form], rtol=0.01)


def test_sleeping_gas_that_is_heated_wakes_and_conserves_energy(starling, tables, tmp_path):
    keys = {"SNII_sampled_delay": 0, "SNII_wind_delay_Gyr": 3e-4, "SNII_delta_T_K": 1e6}
    setup = uniform(
        "--stars --feedback", 4, 1, side=16, energy=1, EAGLEFeedback=keys, Stars={"max_timestep_young_Myr": 0.13}
    )
    setup.parameters["Statistics"] |= {"time_first": 0.4 * MYR, "delta_time": 0.9 * MYR}
    starling.simulate(write(with_stars(setup, mass=MASS / 4), tmp_path, tables), ranks=2)
    assert steps(tmp_path)[1, 7] == 0
    kinetic, thermal = np.loadtxt(tmp_path / "statistics.txt")[:, 13:15].T
    assert kinetic[-1] > 0.1 * thermal[1] > 2 * thermal[0]
    np.testing.assert_allclose((kinetic + thermal)[1:], kinetic[1] + thermal[1], rtol=0.03)


@pytest.mark.parametrize(("atoms", "forms"), [(0.025, False), (0.03, True)])
def test_gas_above_the_threshold_forms_stars_by_schmidts_law(starling, tables, tmp_path, atoms, forms):
    """The threshold is 0.0304 atoms in primordial gas, which are 0.0285 in this."""
    law = {"SF_model": "SchmidtLaw", "star_formation_efficiency": 0.1}
    setup = uniform("--stars --star-formation", 200, 1, atoms=atoms, energy=0.2, side=16, EAGLEStarFormation=law)
    starling.simulate(write(setup, tmp_path, tables))
    first, (gas, stars, _) = species(tmp_path, 0)[0], species(tmp_path)
    rate = forms * 0.1 * np.sqrt(32 * units.G_GALACTIC * first["Densities"] / (3 * np.pi))
    np.testing.assert_allclose(first["StarFormationRates"], MASS * rate, rtol=1e-4)
    expected = rate.sum() * 200 * MYR
    assert abs(len(masses(stars)) - expected) <= 4 * np.sqrt(expected)
    assert sorted([*gas["ParticleIDs"], *stars.get("ParticleIDs", [])]) == list(first["ParticleIDs"])


def test_smoothed_abundances_are_the_means_over_the_kernel(starling, tables, tmp_path):
    setup, rng = uniform("--temperature", 1e-3, 1), np.random.default_rng(3)
    del setup.parameters["EAGLEChemistry"]
    setup.gas.position += rng.uniform(-0.3, 0.3, (512, 3)) * spacing_at(0.1)
    setup.gas.mass, metals = MASS * rng.uniform(1, 1.5, 512), rng.uniform(0, 0.03, 512)
    setup.gas.more = {"Metallicity": metals}
    starling.simulate(write(setup, tmp_path, tables), ranks=2)
    gas = species(tmp_path, 0)[0]
    offset = gas["Coordinates"][:, None] - gas["Coordinates"]
    distance = np.linalg.norm(offset - setup.box[0] * np.round(offset / setup.box[0]), axis=2)
    q = distance / (1.825742 * gas["SmoothingLengths"][:, None])
    weights = gas["Masses"] * (np.maximum(1 - q, 0) ** 3 - 4 * np.maximum(0.5 - q, 0) ** 3)
    np.testing.assert_allclose(gas["SmoothedMetalMassFractions"], weights @ metals / weights.sum(axis=1), rtol=1e-4)


@pytest.mark.parametrize(
    ("more", "words"),
    [
        (settings("EAGLEFeedback", SNII_feedback_model="Nearest"), "MinimumDistance"),
        (settings("EAGLEChemistry", init_abundance_Helium=0.5), "add up to 1"),
        (["--star-formation", *settings("EAGLEStarFormation", SF_threshold="Subgrid")], "PS2020Cooling"),
        (["--sinks"], "--sinks"),
    ],
)
def test_what_the_model_lacks_is_refused_by_name(starling, tables, tmp_path, more, words):
    assert_refused(starling, write(uniform(FEEDBACK, 1, 1), tmp_path, tables), words, *more)


def test_kinetic_feedback_is_refused(starling, tables, tmp_path):
    setup = uniform(FEEDBACK, 1, 1, EAGLEFeedback={"SNII_delta_v_km_p_s": 500})
    del setup.parameters["EAGLEFeedback"]["SNII_delta_T_K"]
    assert_refused(starling, write(setup, tmp_path, tables), "kinetic feedback")


def carried_on(starling, setup, first, directory, tables, myr):
    setup.parameters |= parameters.timeline(myr * MYR, 1, setup.parameters["TimeIntegration"]["dt_max"])
    del setup.parameters["TimeIntegration"]["time_begin"]
    setup.parameters["InitialConditions"] = {"file_name": snapshots(first)[-1], "periodic": 1}
    starling.simulate(write(setup, directory, tables))
    return species(directory)


def test_a_run_from_a_snapshot_draws_new_random_numbers(starling, tables, tmp_path):
    law = {"SF_model": "SchmidtLaw", "star_formation_efficiency": 0.1}
    setup = uniform("--stars --star-formation", 200, 4, energy=0.2, EAGLEStarFormation=law)
    starling.simulate(write(setup, tmp_path / "first", tables))
    carried_on(starling, setup, tmp_path / "first", tmp_path / "second", tables, 400)
    formed, expected = np.loadtxt(tmp_path / "second" / "SFR.txt")[:, [4, 6]].sum(axis=0) / MASS
    assert expected > 30
    assert abs(formed - expected) < 4 * np.sqrt(expected)


def test_feedback_that_starts_from_a_snapshot_owes_nothing_and_leaves_inert_stars(starling, tables, tmp_path):
    """The snapshot has another unit of time."""
    setup = with_stars(uniform("--stars --star-formation", 300, 8, atoms=1e-3, energy=1), 2)
    setup.parameters["EAGLEStarFormation"]["KS_high_density_exponent"] = 1.4
    setup.stars.more["StellarFormationTime"] = np.array([0.0, -1])
    setup.parameters["Snapshots"] |= {"UnitLength_in_cgs": 3.08567758e24}
    starling.simulate(write(setup, tmp_path / "first", tables))
    assert list(species(tmp_path / "first")[1]["BirthTimes"]) == [0, -1]
    setup.flags += " --feedback"
    setup.parameters["EAGLEFeedback"]["stellar_evolution_sampling_rate"] = 1
    stars = carried_on(starling, setup, tmp_path / "first", tmp_path / "second", tables, 310)[1]
    assert 0 < 1 - stars["Masses"][0] / MASS < 0.01
    assert stars["Masses"][1] == pytest.approx(MASS, rel=1e-6)


def test_a_snapshot_without_the_stars_births_is_refused(starling, tables, tmp_path):
    first = write(with_stars(uniform(FEEDBACK, 1, 1)), tmp_path / "first", tables)
    (first / "select.yml").write_text("Default:\n  BirthTimes_Stars: off\n")
    starling.simulate(first, *settings("Snapshots", select_output_on=1, select_output="select.yml"))
    source = settings("InitialConditions", file_name=snapshots(first)[-1])
    assert_refused(
        starling, write(uniform(FEEDBACK, 2, 1), tmp_path / "second", tables), "PartType4/BirthTimes", *source
    )
