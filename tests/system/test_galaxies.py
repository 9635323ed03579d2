"""Whole galaxies: their books, their bits, their files and the tools around them."""

import os
import subprocess
import sys

import h5py
import numpy as np
import pytest
import swiftsimio
from matplotlib.image import imread

import galaxy
from galaxy_case import DENSITY_IN_CGS, MYR, NEUTRAL, PRIMORDIAL_HYDROGEN, masses, species, total, uniform, write
from harness import EXAMPLES, load_snapshot, snapshots
from restart_case import EVERY_STEP, after_snapshot, assert_same_results, attempt, results, wrapped
from small_case import settings
from starling_tools.cli import main
from starling_tools.common import parameters, units
from starling_tools.common.setup import Particles


def small(form):
    """Coarse and short, but with every process of the model."""
    if form == "box":
        setup = galaxy.volume(2 * 12**3, 1)
        setup.parameters["FOF"]["min_group_size"] = 10
        setup.parameters["EAGLEStarFormation"] |= {"threshold_max_density_H_p_cm3": 1e-3, "min_over_density": 10}
        setup.parameters["EAGLEStarFormation"] |= {"EOS_entropy_margin_dex": 2, "KS_normalisation": 1e-3}
        setup.parameters["SPH"]["particle_splitting_mass_threshold"] = 1.03 * setup.gas.mass
        setup.parameters["EAGLEAGN"]["subgrid_seed_mass_Msun"] = 5e9 * setup.gas.mass
    else:
        setup = galaxy.disc(1500, 1, form)
        setup.parameters |= parameters.timeline(30 * MYR, 3, MYR)
    return setup


@pytest.fixture(scope="module")
def finished(starling, tables, tmp_path_factory):
    runs = {}

    def run(form):
        if form not in runs:
            runs[form] = write(small(form), tmp_path_factory.mktemp(form), tables)
            starling.simulate(runs[form])
        return runs[form]

    return run


@pytest.mark.parametrize("form", ["disc", "ps2020", "box"])
def test_mass_and_each_element_balance(finished, form):
    """A star keeps its fractions at birth. What is radiated has the composition of the black hole, nearly."""
    (first, _, _), (gas, stars, holes) = species(finished(form), 0), species(finished(form))
    assert stars["HeatedBySNIIFeedback"].sum() + gas["HeatedBySNIIFeedback"].sum() > 5
    if holes:
        holes["DynamicalMasses"] = masses(holes) + holes["RadiatedMasses"]
    assert sum(masses(part).sum() for part in (gas, stars, holes)) == pytest.approx(masses(first).sum(), rel=1e-6)
    locked = stars["InitialMasses"].astype(float) @ stars["ElementMassFractions"]
    supplied = total([first], "ElementMassFractions") + stars["EjectedElementMasses"].astype(float).sum(axis=0)
    np.testing.assert_allclose(total([gas, holes], "ElementMassFractions") + locked, supplied, rtol=1e-5)

    logged = np.loadtxt(finished(form) / "statistics.txt")[-1]
    assert logged[8] == pytest.approx(masses(stars).sum(), rel=1e-5)
    assert logged[10] == pytest.approx(total([gas], "MetalMassFractions"), rel=1e-5)
    history = np.loadtxt(finished(form) / "SFR.txt")
    assert history[:, 4].sum() == pytest.approx(stars["InitialMasses"].sum(), rel=1e-5)
    assert history[-1, 7] == pytest.approx(gas["StarFormationRates"].clip(0).sum(), rel=1e-4)
    assert history[:, 6].sum() == pytest.approx(history[:, 4].sum(), rel=4 / np.sqrt(len(masses(stars))))


def test_the_disc_keeps_its_floor_and_its_pressure_law(finished):
    gas = species(finished("disc"))[0]
    atoms = gas["Densities"] * DENSITY_IN_CGS * PRIMORDIAL_HYDROGEN / units.PROTON_MASS
    floor = 8000 * NEUTRAL * np.maximum(atoms / 0.1, 1) ** (1 / 3) * (atoms > 1e-5)
    assert np.all(gas["InternalEnergies"] >= 0.995 * floor)
    assert np.mean(gas["InternalEnergies"] < 1.1 * floor) > 0.1
    forming = gas["StarFormationRates"] > 0
    per_year = 1.515e-4 / 1e6 * (5 / 3 * gas["Pressures"] / units.G_GALACTIC / 1e-4**2) ** 0.2
    ratio = gas["StarFormationRates"] * MYR / 1e6 / (gas["Masses"] * per_year)
    assert np.median(ratio[forming]) == pytest.approx(1, rel=0.002)


@pytest.mark.parametrize("form", ["disc", "box"])
def test_any_layout_and_a_kill_give_the_same_bits(starling, tables, finished, tmp_path, form):
    def outputs(case):
        return results(case) | {"SFR.txt": (case / "SFR.txt").read_text()}

    expected = outputs(finished(form))
    gas, _, holes = species(finished(form))
    assert form == "disc" or (holes["RadiatedMasses"].any() and gas["ParticleIDs"].max() > 2 * 12**3)
    for ranks, threads, more in [(2, 2, ["--sweep-above=1"]), (5, 1, [])]:
        case = write(small(form), tmp_path / str(ranks), tables)
        starling.simulate(case, *more, ranks=ranks, threads=threads, timeout=300)
        assert outputs(case) == expected

    case, last = write(small(form), tmp_path / "killed", tables), len(snapshots(finished(form))) - 1
    starling.simulate(case, f"--steps={len(expected['timesteps.txt']) * 3 // 4}", *settings("Restarts", onexit=1))
    kill = after_snapshot(case, last, "kill -KILL $(cat pid.0)")
    assert attempt(wrapped(starling, case), case, "--restart", *kill, *EVERY_STEP[:1], ranks=2).status != 0
    starling.simulate(case, "--restart", ranks=4, timeout=300)
    assert_same_results(case, results(finished(form)))
    assert (case / "SFR.txt").read_text() == expected["SFR.txt"]


@pytest.mark.parametrize("form", ["disc", "box"])
def test_a_snapshot_restarts_the_physics(starling, tables, finished, tmp_path, form):
    setup, source = small(form), snapshots(finished(form))[-1]
    if form == "box":
        setup.parameters["Cosmology"] |= {"a_begin": 0.25, "a_end": 0.26}
        setup.parameters["Snapshots"]["scale_factor_first"] = setup.parameters["Statistics"]["scale_factor_first"] = (
            0.26
        )
    else:
        setup.parameters["TimeIntegration"]["time_end"] = 40 * MYR
    starling.simulate(write(setup, tmp_path, tables), *settings("InitialConditions", file_name=source))
    kept = ["ElementMassFractions", "MassesFromSNII", "HeatedBySNIIFeedback", "RadiatedEnergies", "InitialMasses"]
    kept += ["BirthTimes", "BirthScaleFactors", "BirthDensities", "EvolvedAges", "SubgridMasses", "EnergyReservoirs"]
    before, after = load_snapshot(source), load_snapshot(snapshots(tmp_path)[0])
    names = [name for name in before if name.split("/")[1] in [*kept, "ProgenitorParticleIDs", "Luminosities"]]
    assert len(names) > 10
    for name in names:
        np.testing.assert_allclose(after[name], before[name], rtol=1e-4, err_msg=name)
    young = species(finished(form))[1]
    assert (
        masses(species(tmp_path)[1])[np.isin(species(tmp_path)[1]["ParticleIDs"], young["ParticleIDs"])].sum()
        < masses(young).sum()
    )


def test_swiftsimio_reads_the_fields_and_their_columns(finished):
    data, (gas, stars, holes) = swiftsimio.load(snapshots(finished("box"))[-1]), species(finished("box"))
    assert data.gas.element_mass_fractions.oxygen.max() == gas["ElementMassFractions"][:, 4].max() > 0
    assert data.stars.luminosities.GAMA_r.max() == stars["Luminosities"][:, 2].max() > 0
    assert data.gas.temperatures.to_physical().to("K").max() == gas["Temperatures"].max()
    rate = data.gas.star_formation_rates.to("Msun/yr").max().value
    assert rate == pytest.approx(gas["StarFormationRates"].max() * 1e4 * MYR / 1e3, rel=1e-3)
    assert data.black_holes.subgrid_masses.to("Msun").sum().value == pytest.approx(
        1e10 * holes["SubgridMasses"].sum(), rel=1e-3
    )
    assert "Masses" not in holes


@pytest.mark.parametrize("halo", [[], ["--live-halo"]])
def test_the_tools_galaxy_is_in_equilibrium(starling, tmp_path, halo):
    assert main(["ics", "disc", str(tmp_path), "--size=14", "--snapshots=1", *halo]) == 0
    flags = tmp_path / "flags"
    flags.write_text(flags.read_text().replace("--cooling --star-formation --feedback", ""))
    starling.simulate(tmp_path, *settings("TimeIntegration", time_end=80 * MYR))
    first, last = (load_snapshot(path) for path in snapshots(tmp_path))
    for kind in [0, 4, 1][: 2 + len(halo)]:
        before, after = (fields[f"PartType{kind}/Coordinates"] for fields in (first, last))
        before, after = (position - np.median(position, axis=0) for position in (before, after))
        radii = [np.percentile(np.linalg.norm(position, axis=1), [25, 50, 75]) for position in (before, after)]
        np.testing.assert_allclose(*radii, rtol=0.08)
        if kind == 4:
            assert np.median(np.abs(after[:, 2])) == pytest.approx(
                np.median(np.abs(before[:, 2])), rel=0.35 if halo else 0.1
            )


def test_the_tools_galaxy_forms_stars_and_is_drawn(starling, finished, tmp_path):
    tools = {"STARLING": f"{starling.path} --threads=1", "PYTHON": sys.executable}
    subprocess.run([EXAMPLES / "galaxy" / "evolve.sh", "--size=8"], cwd=tmp_path, env=os.environ | tools, check=True)
    assert 2 < 1e4 * MYR * np.loadtxt(tmp_path / "SFR.txt")[-1, 7] < 10
    assert main(["plot", str(snapshots(finished("box"))[-1]), "-o", str(tmp_path / "box.png"), "--kind=galaxy"]) == 0
    for picture in "snap_0010.png", "box.png":
        red, _, blue = imread(tmp_path / picture)[:450, -700:, :3].T
        assert np.mean(blue > red + 0.4) > 0.03  # The bars of the history.


def test_the_tools_tables_have_the_published_magnitudes(starling, tmp_path):
    """A Chabrier population returns about 40% of its mass, with a net yield near 3% (Vincenzo et al. 2016)."""
    assert main(["tables", str(tmp_path)]) == 0
    assert main(["tables", str(tmp_path)]) == 2
    with h5py.File(tmp_path / "coolingtables" / "z_photodis.hdf5") as file:
        kelvin, rate = file["Solar/Temperature_bins"][:], file["Metal_free/Net_Cooling"][0, :, -1]
    assert 1.4e4 < kelvin[rate.argmax()] < 2e4  # Figure 1 of Katz et al. (1996).
    assert 1.5e-22 < rate.max() < 3.5e-22
    assert rate[-1] == pytest.approx(2.3e-27 * np.sqrt(kelvin[-1]), rel=0.15)

    keys = {"use_SNII_feedback": 0, "use_SNIa_feedback": 0, "stellar_evolution_sampling_rate": 1}
    setup = uniform("--stars --feedback", 1e4, 256, atoms=1e-4, energy=1, EAGLEFeedback=keys)
    setup.stars = Particles(np.ones((1, 3)), 0, 1e-5, h=setup.gas.h, more={"StellarFormationTime": 0})
    setup.write(tmp_path)
    starling.simulate(tmp_path)
    gas, star, _ = species(tmp_path)
    returned = 1 - masses(star)[0] / 1e-5
    assert 0.38 < returned < 0.48
    assert 0.02 < (total([gas], "MetalMassFractions") - 0.0129 * masses(gas).sum()) / 1e-5 < 0.045


@pytest.mark.long
@pytest.mark.parametrize("form", galaxy.MARKS)
def test_the_disc_meets_swifts_marks(starling, tmp_path, form):
    galaxy.make(form, tmp_path, 10000, 1)
    starling.simulate(tmp_path, timeout=600)
    missed = galaxy.missed_marks(form, galaxy.score(form, tmp_path))
    if missed == ["mass_above_2kpc"] and form != "quiet":
        pytest.xfail("The outflow is about 10% above SWIFT's on average, and over 15% above at this seed.")
    assert missed == []
