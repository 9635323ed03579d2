"""Black holes and splitting, against formulas, conservation laws and an independent search for groups."""

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

import galaxy
from galaxy_case import IONISED, MASS, MYR, masses, spacing_at, species, total, uniform, write
from harness import load_snapshot, snapshots
from starling_tools.common import units
from starling_tools.common.setup import Particles

LIGHT_SPEED = 299792.458


def with_holes(myr, steps, places, subgrid, *, velocity=0.0, mass=MASS, atoms=0.1, flags="", **keys):
    """`places` are in units of the box."""
    keys = {"coupling_efficiency": 0, "max_reposition_mass": 0} | keys
    setup = uniform(f"--black-holes {flags}", myr, steps, atoms=atoms, EAGLEAGN=keys)
    position = setup.box[0] * np.array(places, ndmin=2)
    setup.black_holes = Particles(position, velocity, mass, h=setup.gas.h, more={"SubgridMasses": subgrid})
    return setup


def test_a_light_hole_accretes_at_bondis_rate(starling, tables, tmp_path):
    starling.simulate(write(with_holes(1, 4, [0.3] * 3, 1e-6, velocity=[5, 0, 0]), tmp_path, tables))
    gas, _, hole = species(tmp_path)
    assert hole["GasDensities"] == pytest.approx(gas["Densities"].mean(), rel=0.01)
    rate = 4 * np.pi * (units.G_GALACTIC * 1e-6) ** 2 * gas["Densities"].mean() / (100 * 10 / 9 + 5**2) ** 1.5
    assert hole["AccretionRates"] == pytest.approx(rate, rel=0.01)
    assert hole["TotalAccretedMasses"] == pytest.approx(0.9 * rate * MYR, rel=0.01, abs=0)


@pytest.mark.parametrize("nibbles", [0, 1])
def test_a_heavy_hole_grows_at_eddingtons_rate_and_takes_that_from_the_gas(starling, tables, tmp_path, nibbles):
    """It sits at a corner of the box."""
    setup = with_holes(20, 128, [0.01] * 3, 20 * MASS, mass=20 * MASS, atoms=1, use_nibbling=nibbles)
    setup.gas.velocity, setup.gas.energy = [3, 0, 0], 400
    setup.parameters["EAGLEAGN"] |= {"with_boost_factor": 1, "boost_alpha_only": 1, "boost_alpha": 100}
    starling.simulate(write(setup, tmp_path, tables), ranks=3)
    before, (gas, _, hole) = species(tmp_path, 0), species(tmp_path)
    assert hole["SubgridMasses"] == pytest.approx(1.4912 * 20 * MASS, rel=0.003)
    assert masses(hole) == pytest.approx(hole["SubgridMasses"], abs=(0.2 if nibbles else 3) * MASS)
    assert len(masses(gas)) == 512 - hole["NumberOfSwallows"][0]
    assert (hole["NumberOfSwallows"][0] == 0) == nibbles
    assert masses(gas).sum() + masses(hole)[0] + hole["RadiatedMasses"][0] == pytest.approx(532 * MASS, rel=1e-6)
    if not nibbles:
        assert total([gas, hole], "Velocities")[0] == pytest.approx(total(before, "Velocities")[0], rel=1e-3)


def test_the_reservoir_is_spent_in_events_of_one_temperature(starling, tables, tmp_path):
    keys = {"coupling_efficiency": 0.1, "AGN_delta_T_K": 1e8, "minimum_timestep_Myr": 10}
    setup = with_holes(0.5, 1, [0.3] * 3, 5 * MASS, mass=20 * MASS, atoms=1, **keys)
    starling.simulate(write(setup, tmp_path, tables))
    (before, _, _), (gas, _, hole) = species(tmp_path, 0), species(tmp_path)
    earned, event = 0.1 * 0.1 * hole["TotalAccretedMasses"][0] / 0.9 * LIGHT_SPEED**2, 1e8 * IONISED * MASS
    assert gas["HeatedByAGNFeedback"].sum() == earned // event > 10
    assert hole["EnergyReservoirs"] == pytest.approx(earned % event, rel=1e-3)
    gain = total([gas], "InternalEnergies") - total([before], "InternalEnergies")
    assert gain == pytest.approx(hole["AGNTotalInjectedEnergies"][0], rel=1e-3)
    distance = np.linalg.norm(gas["Coordinates"] - hole["Coordinates"], axis=1)
    heated = gas["HeatedByAGNFeedback"] > 0
    assert distance[heated].max() <= 1.001 * distance[~heated].min()


@pytest.mark.parametrize("ranks", [1, 4])
def test_slow_holes_merge_across_the_walls_and_fast_ones_pass(starling, tables, tmp_path, ranks):
    places = [[0.01, 0.5, 0.5], [0.99, 0.5, 0.5], [0.99, 0.52, 0.49], [0.5, 0.5, 0.5], [0.52, 0.5, 0.5]]
    velocity = np.array([[1, 2, 0], [0, -3, 1], [2, 0, 0], [0, 0, 0], [0, 0, 300.0]])
    subgrid, mass = MASS * np.array([1, 3, 2, 1, 1]), MASS * np.array([4, 5, 6, 4, 4])
    setup = with_holes(1e-6, 4, places, subgrid, velocity=velocity, mass=mass, flags="--self-gravity")
    starling.simulate(write(setup, tmp_path, tables), ranks=ranks)
    holes = species(tmp_path)[2]
    assert list(holes["ParticleIDs"] - 513) == [1, 3, 4]
    assert list(holes["CumulativeNumberOfSeeds"]) == [3, 1, 1]
    assert holes["SubgridMasses"][0] == pytest.approx(6 * MASS, rel=1e-6)
    assert masses(holes)[0] == pytest.approx(15 * MASS, rel=1e-6)
    np.testing.assert_allclose(total([holes], "Velocities"), mass @ velocity, rtol=1e-6)


@pytest.mark.parametrize("is_external", [False, True])
def test_a_hole_moves_to_the_least_potential(starling, tables, tmp_path, is_external):
    setup = with_holes(0.01, 4, [0.5] * 3, 1e-7, mass=MASS / 100, flags="--self-gravity", max_reposition_mass=1e20)
    well = setup.box[0] / 2 + spacing_at(0.1) * np.array([[0.5, -0.5, 0.5]])
    if is_external:
        setup.flags += " --external-gravity"
        setup.parameters["PointMassPotential"] = {"mass": 30 * MASS, "softening": 0.3, "useabspos": 1}
        setup.parameters["PointMassPotential"]["position"] = str(well[0].tolist())
    else:
        setup.dark_matter = Particles(well, 0, 30 * MASS)
    starling.simulate(write(setup, tmp_path, tables), ranks=2)
    assert np.linalg.norm(species(tmp_path)[2]["Coordinates"] - well) < 0.01 * spacing_at(0.1)


def test_each_heavy_group_gets_one_seed_in_its_densest_gas(starling, tables, tmp_path):
    """Clumps of dark matter, of which one lies across the walls, barely move before the one search."""
    setup, rng = galaxy.volume(2 * 12**3, 1), np.random.default_rng(4)
    centres, sizes = np.vstack([[0, 1, 0], rng.uniform(0, 2, (7, 3))]), np.array([90, 20, 40, 55, 70, 120, 35, 200])
    clumps = np.repeat(centres, sizes, axis=0) + rng.normal(0, 0.01, (sizes.sum(), 3))
    setup.dark_matter.position[: sizes.sum()] = clumps % 2
    setup.gas.position[:40] = (np.repeat(centres, 5, axis=0) + rng.normal(0, 0.015, (40, 3))) % 2
    keys, least = setup.parameters, 50 * setup.dark_matter.mass
    setup.flags = "--cosmology --hydro --self-gravity --black-holes --fof"
    keys["Cosmology"]["a_end"], keys["Snapshots"]["scale_factor_first"] = 0.020001, 0.020001
    keys["Statistics"]["scale_factor_first"], keys["TimeIntegration"]["dt_max"] = 0.020001, 1e-5
    keys["FOF"] |= {
        "scale_factor_first": 0.0200006,
        "delta_time": 1.00001,
        "black_hole_seed_halo_mass_Msun": 1e10 * least,
    }
    starling.simulate(write(setup, tmp_path, tables), ranks=3)

    first, holes = load_snapshot(snapshots(tmp_path)[0]), species(tmp_path)[2]
    dark = KDTree(first["PartType1/Coordinates"], boxsize=2)
    _, group = connected_components(dark.sparse_distance_matrix(dark, 0.2 * 2 / 12))
    distance, nearest = dark.query(first["PartType0/Coordinates"])
    gas_group = np.where(distance < 0.2 * 2 / 12, group[nearest], -1)
    densest = []
    for number in np.flatnonzero(np.bincount(group) >= 32):
        members = np.flatnonzero(gas_group == number)
        if np.sum(group == number) * setup.dark_matter.mass + len(members) * setup.gas.mass > least:
            densest.append(first["PartType0/ParticleIDs"][members[first["PartType0/Densities"][members].argmax()]])
    assert len(densest) == 5
    assert list(holes["ParticleIDs"]) == sorted(densest)
    np.testing.assert_allclose(holes["SubgridMasses"], 1e-5, rtol=0.01)


@pytest.mark.parametrize("ranks", [1, 3])
def test_heavy_gas_splits_in_an_adiabatic_run(starling, tmp_path, ranks):
    setup = uniform("", 5, 64, SPH={"particle_splitting": 1, "particle_splitting_mass_threshold": 1.5 * MASS})
    setup.gas.mass = MASS * np.where(np.arange(512) % 50 == 0, 2.5, 1)
    setup.gas.velocity = np.random.default_rng(5).normal(20, 1, (512, 3))
    setup.write(tmp_path)
    starling.simulate(tmp_path, ranks=ranks)
    gas = species(tmp_path)[0]
    assert len(set(gas["ParticleIDs"])) == 512 + 11
    heirs = np.bincount(gas["ProgenitorParticleIDs"].astype(int) - 1, gas["Masses"])
    np.testing.assert_allclose(heirs, setup.gas.mass, rtol=1e-6)
    np.testing.assert_allclose(total([gas], "Velocities"), setup.gas.mass @ setup.gas.velocity, rtol=1e-6)
