"""The planetary equations of state against WoMa and thermodynamics, and their files."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from harness import snapshots
from planet_case import HM80, NAMES, SESAME, gas_of, specks, table_of
from small_case import assert_refused, assert_same_particles, initial_conditions, rewrite, settings

POINTS = 300
IN_WOMA = [material for material in NAMES if material != 104]
FIXED_ENTROPY = settings("EoS", planetary_fixed_entropy=1)
SESAME_IRON = settings("EoS", planetary_use_SESAME_iron=1, planetary_SESAME_iron_table_file=table_of(300))
CUSTOM_IRON = (
    "2007 Melosh\n"
    + "#\n" * 4
    + "7800 0.5 1.5 1.28e11 1.05e11\n9.5e6 2.4e6 8.67e6 5 5\n0 0 0.01 449\n100 1e5 100 1e5\n"
)


@pytest.fixture(scope="module")
def states(starling, tmp_path_factory):
    """What Starling and WoMa give at the same random points. The second run holds the entropies of the first."""
    rng, folder = np.random.default_rng(1), tmp_path_factory.mktemp("materials")
    material = np.repeat(IN_WOMA, POINTS)
    density, energy = 10 ** rng.uniform(1, 4.1, len(material)), 10 ** rng.uniform(6, 8.5, len(material))
    starling.simulate(specks(folder / "free", material, density, energy), "-PSPH:adiabatic_index:1.4")
    ours, tabled = gas_of(folder / "free", 0), material > 300
    entropy = ours["Entropies"]
    held = specks(folder / "held", material[tabled], density[tabled], 0, Entropies=entropy[tabled])
    starling.simulate(held, *FIXED_ENTROPY)
    ours["HeldEnergies"] = np.zeros(len(material))
    ours["HeldEnergies"][tabled] = gas_of(held, 0)["InternalEnergies"]
    np.testing.assert_allclose(ours["Densities"], density, rtol=1e-5)

    np.savez(folder / "in.npz", material=material, density=ours["Densities"], energy=energy, entropy=entropy)
    command = [sys.executable, Path(__file__).with_name("woma_values.py"), "in.npz", "out.npz"]
    subprocess.run(command, cwd=folder, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, check=True, capture_output=True)
    return ours, dict(np.load(folder / "out.npz"))


def errors(states, material, dataset, name):
    ours, theirs = states
    chosen = (ours["MaterialIDs"] == material) & (theirs[name] > 1)
    assert chosen.sum() > POINTS / 6
    return np.abs(ours[dataset][chosen] / theirs[name][chosen] - 1)


@pytest.mark.parametrize("material", IN_WOMA)
def test_a_material_agrees_with_woma(states, material):
    pairs = {"Pressures": "pressure"}
    if material in SESAME:
        pairs |= {"SoundSpeeds": "sound_speed"}
    if material > 300:
        pairs |= {"Entropies": "entropy", "HeldEnergies": "energy"}
    elif material:
        assert not states[0]["Entropies"][states[0]["MaterialIDs"] == material].any()
    for dataset, name in pairs.items():
        assert np.percentile(errors(states, material, dataset, name), 98) < 1e-3, dataset
    has_few_temperatures = material == 300  # And WoMa interpolates them in another way.
    assert np.median(errors(states, material, "Temperatures", "temperature")) < (0.1 if has_few_temperatures else 0.02)


@pytest.mark.parametrize("material", [0, 100, 101, 102, 103, 104, 201, 202])
def test_a_speed_of_sound_that_no_table_gives_is_the_slope_of_the_adiabat(starling, tmp_path, material):
    """WoMa has none to compare with. Compressed and vaporised states are moved by du = P / rho d ln rho."""
    density, energy = np.array([9e3, 1.2e4, 2e4, 700, 300, 100]), np.array([3e7, 3e6, 5e7, 4e8, 9e8, 2e9])
    if material in HM80:
        density, energy = np.array([4.1e3, 5.2e3, 5.9e3, 6.1e3]), np.array([3e7, 5e7, 4e7, 4e7])
    starling.simulate(specks(tmp_path / "at", material, density, energy))
    at = gas_of(tmp_path / "at", 0)
    step = np.repeat([-0.003, 0.003], len(density))
    heat = np.tile(at["Pressures"] / density, 2) * step
    moved = np.tile(density, 2) * np.exp(step), np.maximum(np.tile(energy, 2) + heat, 0)
    starling.simulate(specks(tmp_path / "beside", material, *moved))
    lower, upper = gas_of(tmp_path / "beside", 0)["Pressures"].reshape(2, -1)
    np.testing.assert_allclose(at["SoundSpeeds"] ** 2, (upper - lower) / (0.006 * density), rtol=0.02)


def test_hubbard_and_macfarlanes_speeds_of_sound_are_a_gass_or_at_least_that_of_a_modulus(states):
    gas = states[0]
    for material, modulus in zip(HM80, (1.4 * gas["Pressures"], 2e9, 3.49e10), strict=True):
        ratio = (gas["Densities"] * gas["SoundSpeeds"] ** 2 / modulus)[gas["MaterialIDs"] == material]
        assert ratio.min() == pytest.approx(1, rel=1e-4)
        assert (ratio.max() > 1.001) == (material != 200)


def test_temperatures_beside_the_cold_curve_lie_between_the_tables(starling, tmp_path):
    """The nodes around are at 229, 384, 0 and 97 K, and at 5,833, 8,717, 0 and 2,164 K."""
    starling.simulate(specks(tmp_path, np.array([201, 202]), np.array([1537.0, 9445]), np.array([3.68e6, 2.6e7])))
    np.testing.assert_allclose(gas_of(tmp_path, 0)["Temperatures"], [180, 4200], rtol=0.5)


def test_a_named_equation_of_state_still_has_its_keys_checked_and_refuses_a_gass_entropies(starling, tmp_path):
    named = settings("SPH", equation_of_state="planetary") + settings("EoS", planetary_fixed_entropie=1)
    assert_refused(starling, few(tmp_path, 100), "planetary_fixed_entrop", *named)
    with initial_conditions(tmp_path) as file:
        file["Header"].attrs["Flag_Entropy_ICs"] = 1
    assert_refused(starling, tmp_path, "Flag_Entropy_ICs")


def few(directory, material, **datasets):
    return specks(directory, material, np.linspace(3e3, 1.2e4, 8), np.geomspace(1e6, 1e8, 8), **datasets)


def with_custom(directory, material, name, kind, text):
    case = few(directory, 0)
    with initial_conditions(case) as file:
        file["PartType0/MaterialIDs"][:] = material
    (case / "custom.txt").write_bytes(text.encode())
    return case, settings("EoS", **{f"planetary_use_{name}": 1, f"planetary_{name}_{kind}_file": "custom.txt"})


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(" ", "\t").upper() + "\n\n",
        lambda text: "My material\n" + text.partition("\n")[2].rstrip(),
    ],
)
@pytest.mark.parametrize("like", [100, 300])
def test_a_custom_material_is_its_file_however_that_is_saved(starling, tmp_path, like, change):
    starling.simulate(few(tmp_path / "named", like))
    kind = (193, "Til_custom_3", "param") if like == 100 else (909, "custom_9", "table")
    text = CUSTOM_IRON if like == 100 else table_of(like).read_text()
    case, keys = with_custom(tmp_path / "custom", *kind, change(text))
    starling.simulate(case, *keys)
    for name in ("Pressures", "SoundSpeeds", "Temperatures"):
        np.testing.assert_array_equal(gas_of(case)[name], gas_of(tmp_path / "named")[name])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda text: text[: len(text) // 2].rpartition("\n")[0], "ends too early"),
        (lambda text: text + "1 2 3 4\n", "goes on after its last value"),
        (lambda text: text[:-3000] + text[-3000:].replace(".", ","), "no number"),
        (lambda text: text[:-3000] + text[-3000:].replace("\n", "\nnan ", 1), "no number"),
        (lambda text: "#\n" * 12 + "20220714\n60000 60000\n1 2\n", "cannot hold"),
        (lambda text: "", "ends too early"),
    ],
)
def test_a_damaged_table_is_refused_with_its_key(starling, tmp_path, change, words):
    case, keys = with_custom(tmp_path, 900, "custom_0", "table", change(table_of(300).read_text()))
    assert_refused(starling, case, words, *keys)
    assert_refused(starling, case, "EoS:planetary_custom_0_table_file", *keys, ranks=2)


@pytest.mark.parametrize(
    ("material", "keys", "words"),
    [
        (400, [], "EoS:planetary_use_ANEOS_forsterite"),
        (101, [], "EoS:planetary_use_Til_granite"),
        (777, [], "No material has that ID"),
        (501, [], "mixed materials"),
        (2, [], "N2 and CO2"),
        (100, settings("EoS", planetary_use_AQUA=1), "EoS:planetary_AQUA_table_file"),
        (100, settings("EoS", planetary_use_AQUA=1, planetary_AQUA_table_file="none.txt"), "cannot be opened"),
        (100, settings("EoS", planetary_use_AQUA=1, planetary_AQUA_table_file=table_of(305)), "has the date"),
        (300, FIXED_ENTROPY + SESAME_IRON, "no table of entropies"),
        (100, FIXED_ENTROPY, "no table of entropies"),
        (100, settings("SPH", scheme="sphenix"), "need planetary, remix or minimal"),
        (100, settings("SPH", scheme="remix"), "lacks the dataset Density"),
    ],
)
def test_refusals(starling, tmp_path, material, keys, words):
    with initial_conditions(few(tmp_path, 100, Entropies=1e3)) as file:
        file["PartType0/MaterialIDs"][:] = material
    assert_refused(starling, tmp_path, words, *keys, ranks=1 + (material == 400))


def test_an_older_planetary_file_has_plural_names_and_other_types(starling, tmp_path):
    starling.simulate(few(tmp_path / "new", 300))
    with initial_conditions(few(tmp_path / "old", 300)) as file:
        file.move("PartType0/InternalEnergy", "PartType0/InternalEnergies")
        file.move("PartType0/SmoothingLength", "PartType0/SmoothingLengths")
        rewrite(file, "PartType0/MaterialIDs", lambda ids: ids.astype(float).reshape(-1, 1))
        file.move("PartType0/MaterialIDs", "PartType0/MaterialID")
    starling.simulate(tmp_path / "old")
    assert_same_particles(snapshots(tmp_path / "old")[-1], snapshots(tmp_path / "new")[-1])


def test_the_log_counts_the_particles_beyond_a_table(starling, tmp_path):
    case = specks(tmp_path, 300, np.full(8, 8e3), np.array([1e7] * 5 + [1e16] * 3))
    assert "3 particle(s) lie outside the range" in starling.simulate(case, ranks=2).output
