"""Units, labels and cosmology, as GADGET's family, its makers of initial conditions and swiftsimio write them."""

from pathlib import Path

import h5py
import numpy as np
import pytest

from harness import load_snapshot
from restart_case import attempt, the_error
from small_case import PARAMETERS, assert_refused, header, initial_conditions, settings, small_case

FIRST = "snap_0000.hdf5"
A, H, OMEGA_M, OMEGA_B = 0.02, 0.7, 0.3, 0.05
MPC, MASS_UNIT, KM_S = 3.08567758149e24, 1.98841e43, 1e5
SIDE, BOX = 6, 10.0
COUNT = SIDE**3
NAMES = ("Coordinates", "Velocities", "Masses", "InternalEnergy")

UNIVERSE = f"""\
InternalUnitSystem:
  UnitMass_in_cgs: {MASS_UNIT}
  UnitLength_in_cgs: {MPC}
  UnitVelocity_in_cgs: {KM_S}
  UnitCurrent_in_cgs: 1
  UnitTemp_in_cgs: 1
{PARAMETERS[PARAMETERS.index("InitialConditions") :].format(periodic=1).replace("delta_time: 0.003", "delta_time: 2")}\
  mesh_side_length: 16
  comoving_DM_softening: 0.05
  comoving_baryon_softening: 0.05
Cosmology:
  h: {H}
  Omega_cdm: {OMEGA_M - OMEGA_B}
  Omega_b: {OMEGA_B}
  Omega_lambda: {1 - OMEGA_M}
  a_begin: {A}
  a_end: 0.021
"""
COSMOLOGY = {"Redshift": 1 / A - 1, "Time": A, "HubbleParam": H, "Omega0": OMEGA_M, "OmegaLambda": 1 - OMEGA_M}
GADGET_UNITS = {"UnitLength_in_cm": MPC / 1000, "UnitMass_in_g": MASS_UNIT, "UnitVelocity_in_cm_per_s": KM_S}
BOTH = settings("InitialConditions", cleanup_h_factors=1, cleanup_velocity_factors=1)


def true_values(kind: int) -> dict[str, np.ndarray]:
    """Comoving Mpc, peculiar km/s, 10^10 solar masses and physical (km/s)^2."""
    rng = np.random.default_rng(kind)
    critical = 3 * (100 * H) ** 2 / (8 * np.pi * 6.6743e-8 * MASS_UNIT / MPC / KM_S**2)
    values = {
        "Coordinates": (np.indices((SIDE,) * 3).reshape(3, -1).T + rng.uniform(0.1, 0.9, (COUNT, 3))) * BOX / SIDE,
        "Velocities": rng.normal(0, 30, (COUNT, 3)),
        "Masses": np.full(COUNT, (OMEGA_M - OMEGA_B if kind else OMEGA_B) * critical * BOX**3 / COUNT),
    }
    return values if kind else values | {"InternalEnergy": rng.uniform(50, 100, COUNT)}


def write(case: Path, factors=(1, 1, 1, 1), labels=({}, {}, {}, {}), **groups: dict) -> None:
    with h5py.File(case / "ics.hdf5", "w") as file:
        file.create_group("Header").attrs.update(BoxSize=BOX * factors[0], NumPart_Total=[COUNT, COUNT, 0, 0, 0, 0])
        for name, attributes in groups.items():
            file.require_group(name).attrs.update(attributes)
        for kind in (0, 1):
            file[f"PartType{kind}/ParticleIDs"] = 1 + kind * COUNT + np.arange(COUNT)
            for (name, values), factor, label in zip(true_values(kind).items(), factors, labels, strict=False):
                file.create_dataset(f"PartType{kind}/{name}", data=values * factor).attrs.update(label)


def scalings(comoving: bool = True) -> list[dict]:
    powers = [(1, -1, MPC / 1000), (0.5, 0, KM_S), (0, -1, MASS_UNIT), (0, 0, KM_S**2)]
    return [{"a_scaling": a * comoving, "h_scaling": h * comoving, "to_cgs": unit} for a, h, unit in powers]


def gadget2(case: Path) -> None:
    """And what MUSIC, monofonIC and genetIC write for it, here in Mpc/h."""
    write(case, (H, A**-0.5, H, 1), Header=COSMOLOGY)


def gadget4(case: Path) -> None:
    parameters = COSMOLOGY | GADGET_UNITS | {"ComovingIntegrationOn": 1, "Hubble": 0.1, "TimeBegin": A}
    write(case, (1000 * H, A**-0.5, H, 1), scalings(), Header={"Redshift": 1 / A - 1, "Time": A}, Parameters=parameters)
    with initial_conditions(case) as file:
        file["Header"].attrs["MassTable"] = [0, file.pop("PartType1/Masses")[0], 0, 0, 0, 0]


def gadget4_without_h(case: Path) -> None:
    parameters = COSMOLOGY | GADGET_UNITS | {"ComovingIntegrationOn": 1, "Hubble": 0.1 * H, "HubbleParam": 1}
    write(case, (1000, A**-0.5, 1, 1), scalings(), Header={"Redshift": 1 / A - 1}, Parameters=parameters)


def arepo(case: Path) -> None:
    write(case, (1000 * H, A**-0.5, H, 1), scalings(), Header=COSMOLOGY | GADGET_UNITS)


def labels_alone(case: Path) -> None:
    write(case, (1000 * H, A**-0.5, H, 1), scalings())


def gizmo(case: Path) -> None:
    units = {"UnitLength_In_CGS": MPC / 1000 / H, "UnitMass_In_CGS": MASS_UNIT / H, "UnitVelocity_In_CGS": KM_S}
    own = {"ComovingIntegrationOn": 1, "Omega_Matter": OMEGA_M, "Omega_Lambda": 1 - OMEGA_M, "GIZMO_version": 2022}
    write(case, (1000 * H, A**-0.5, H, 1), Header=units | own | {"HubbleParam": H, "Time": A, "Redshift": 1 / A - 1})


def music_for_swift(case: Path) -> None:
    write(case, Header=COSMOLOGY | {"Scale-factor": 1 / A - 1}, Cosmology={"h": H, "Omega_b": OMEGA_B})


def placeholders(case: Path) -> None:
    write(case, Header={"Time": 0, "HubbleParam": 1, "Omega0": 0, "OmegaLambda": 0, "Scale-factor": 1})


def swiftsimio_writer(case: Path, a: float = A, factors=(1, 1, 1, 1), **extra) -> None:
    swiftsimio, unyt = pytest.importorskip("swiftsimio"), pytest.importorskip("unyt")
    speed = unyt.km / unyt.s

    def array(values, unit, power, comoving=True):
        return swiftsimio.cosmo_array(values, unit, comoving=comoving, scale_factor=a, scale_exponent=power)

    writer = swiftsimio.Writer(boxsize=array([BOX * factors[0]] * 3, unyt.Mpc, 1), scale_factor=a, extra_header=extra)
    for kind, particles in enumerate((writer.gas, writer.dark_matter)):
        values = true_values(kind)
        particles.coordinates = array(values["Coordinates"] * factors[0], unyt.Mpc, 1)
        particles.velocities = array(values["Velocities"] * factors[1], speed, 0)
        particles.masses = array(values["Masses"] * factors[2] * MASS_UNIT, unyt.g, 0)
    writer.gas.internal_energy = array(true_values(0)["InternalEnergy"], speed**2, -2, comoving=False)
    writer.gas.smoothing_lengths = array(np.ones(COUNT), unyt.Mpc, 1)
    writer.write(str(case / "ics.hdf5"))


def converted_by_swiftsimio(case: Path) -> None:
    """As for SWIFT's nIFTy example, whose values keep GADGET's factors under labels for a = 1."""
    swiftsimio_writer(case, 1, (H, A**-0.5, H, 1), **COSMOLOGY)


@pytest.fixture
def case(tmp_path) -> Path:
    (tmp_path / "params.yml").write_text(UNIVERSE)
    (tmp_path / "flags").write_text("--cosmology --hydro --self-gravity --steps=0")
    return tmp_path


def assert_true_values(case: Path) -> None:
    fields = load_snapshot(case / FIRST)
    fields["PartType0/InternalEnergy"] = fields["PartType0/InternalEnergies"] / A**2
    np.testing.assert_allclose(header(case / FIRST)["BoxSize"], BOX, rtol=1e-6)
    for kind in (0, 1):
        for name, values in true_values(kind).items():
            np.testing.assert_allclose(fields[f"PartType{kind}/{name}"], values, rtol=1e-5, atol=1e-4, err_msg=name)


@pytest.mark.parametrize(
    ("writer", "keys"),
    [
        (gadget2, BOTH),
        (gadget4, []),
        (gadget4, BOTH),
        (gadget4_without_h, []),
        (arepo, BOTH[:1]),
        (arepo, settings("InitialConditions", cleanup_h_factors=0, cleanup_velocity_factors=0)),
        (labels_alone, []),
        (gizmo, []),
        (gizmo, BOTH),
        (music_for_swift, []),
        (placeholders, []),
        (swiftsimio_writer, []),
        (converted_by_swiftsimio, BOTH),
    ],
)
def test_every_writers_conventions_give_the_true_values(starling, case, writer, keys):
    writer(case)
    starling.simulate(case, *keys, ranks=2 if writer is gadget4 else 1)
    assert_true_values(case)


@pytest.mark.parametrize("name", ["InternalEnergy", "InternalEnergies"])
def test_comoving_energies_are_followed_under_either_name(starling, case, name):
    write(case, (1, 1, 1, A**2), ({}, {}, {}, {"a-scale exponent": [-2.0]}), Header={"Scale-factor": [A]})
    with initial_conditions(case) as file:
        file.move("PartType0/InternalEnergy", f"PartType0/{name}")
    starling.simulate(case)
    assert_true_values(case)


def test_the_files_scale_factor_is_the_start_if_none_is_given(starling, case):
    gadget2(case)
    (case / "params.yml").write_text(UNIVERSE.replace(f"  a_begin: {A}\n", ""))
    starling.simulate(case, *BOTH)
    assert_true_values(case)


@pytest.mark.parametrize(("given", "named"), [(0, "cleanup_velocity_factors"), (1, "cleanup_h_factors")])
def test_one_clean_up_needs_a_word_on_the_other(starling, case, given, named):
    write(case, (1, A**-0.5, 1, 1) if given else (H, 1, H, 1), Header=COSMOLOGY)
    assert_refused(starling, case, f"Set InitialConditions:{named} to 1", BOTH[given])
    starling.simulate(case, BOTH[given], *settings("InitialConditions", **{named: 0}))
    assert_true_values(case)


def test_masses_that_miss_omega_name_both_clean_ups(starling, case):
    gadget2(case)
    assert_refused(starling, case, "cleanup_h_factors and InitialConditions:cleanup_velocity_factors")


def test_clean_ups_against_the_labels_are_refused_unless_those_are_ignored(starling, case):
    free = {"a-scale exponent": 0, "h-scale exponent": 0}
    write(case, (H, A**-0.5, H, 1), (free | {"a-scale exponent": 1}, free, free, free), Header=COSMOLOGY)
    assert_refused(starling, case, "cleanup_velocity_factors is 1, but ics.hdf5: PartType0/Velocities", BOTH[1])
    assert_refused(starling, case, "cleanup_h_factors is 1, but ics.hdf5: PartType0/Coordinates", BOTH[0])
    starling.simulate(case, *BOTH, *settings("InitialConditions", ignore_labels=1))
    assert_true_values(case)


def test_a_unit_that_is_stated_in_two_ways_must_agree(starling, case):
    write(case, (1000 * H, A**-0.5, H, 1), scalings(), Header=GADGET_UNITS | {"UnitLength_in_cm": MPC})
    assert_refused(starling, case, "a unit of 3.08568e+21 in CGS, but the file's units make that 3.08568e+24")


@pytest.mark.parametrize(
    ("group", "name", "value", "words"),
    [
        ("Header", "HubbleParam", 0.6774, "HubbleParam is 0.6774, but Cosmology:h is 0.7"),
        ("Header", "OmegaLambda", 0.75, "OmegaLambda is 0.75, but Cosmology:Omega_lambda is 0.7"),
        ("Parameters", "Omega0", 0.25, "Omega0 is 0.25, but Cosmology:Omega_cdm + Omega_b is 0.3"),
        ("Header", "Omega_Baryon", 0.04, "Omega_Baryon is 0.04, but Cosmology:Omega_b is 0.05"),
        ("Header", "Scale-factor", 0.1, "Scale-factor is 0.1, but Cosmology:a_begin is 0.02"),
        ("Header", "Redshift", 99, "Redshift is 99, but Cosmology:a_begin is 0.02"),
    ],
)
def test_another_cosmology_is_refused_unless_the_user_insists(starling, case, group, name, value, words):
    write(case, **{group: {name: np.float32(value)}})
    assert_refused(starling, case, words)
    starling.simulate(case, *settings("InitialConditions", override_cosmology=1))
    assert_true_values(case)


def test_a_file_at_high_redshift_needs_the_flag(starling, case):
    write(case, Header=COSMOLOGY)
    (case / "flags").write_text("--hydro --self-gravity --dry-run")
    assert_refused(starling, case, "Redshift is 49, and there is a section Cosmology, but a run without --cosmology")
    starling.simulate(case, *settings("InitialConditions", override_cosmology=1))


def test_without_cosmology_labelled_values_become_physical(starling, case):
    arepo(case)
    (case / "flags").write_text("--hydro --self-gravity --steps=0")
    softenings = settings("Gravity", max_physical_DM_softening=1e-3, max_physical_baryon_softening=1e-3)
    starling.simulate(case, *softenings, *settings("InitialConditions", override_cosmology=1))
    expected = true_values(1)["Coordinates"] * A
    np.testing.assert_allclose(load_snapshot(case / FIRST)["PartType1/Coordinates"], expected, rtol=1e-5)


@pytest.mark.parametrize("key", BOTH)
def test_a_clean_up_needs_cosmology(starling, tmp_path, key):
    assert_refused(starling, small_case(tmp_path), "is 1, which needs --cosmology", key)


@pytest.mark.parametrize(
    ("group", "names"),
    [
        ("Header", list(GADGET_UNITS)),
        ("Parameters", list(GADGET_UNITS)),
        ("Units", list(GADGET_UNITS)),
        ("Header", ["UnitLength_In_CGS", "UnitMass_In_CGS", "UnitVelocity_In_CGS"]),
    ],
)
def test_units_in_the_header_are_converted(starling, tmp_path, group, names):
    """The internal units are 2 cm, 4 g and 8 cm/s."""
    given = load_snapshot(small_case(tmp_path) / "ics.hdf5")
    with initial_conditions(tmp_path) as file:
        file.require_group(group).attrs.update(zip(names, (4, 2, 2), strict=True), HubbleParam=0.7, Redshift=0)
    starling.simulate(tmp_path, "--steps=0")
    fields = load_snapshot(tmp_path / FIRST)
    fields["PartType0/InternalEnergy"] = fields["PartType0/InternalEnergies"]
    for name, factor in zip(NAMES, (2, 1 / 4, 1 / 2, 1 / 16), strict=True):
        np.testing.assert_allclose(fields[f"PartType0/{name}"], factor * given[f"PartType0/{name}"], atol=1e-7)


def test_a_dry_run_lists_all_that_a_file_contradicts(starling, case):
    write(case, Header=COSMOLOGY | {"HubbleParam": 0.5, "OmegaLambda": 0.5})
    with initial_conditions(case) as file:
        file["PartType0/MagneticField"] = np.ones((COUNT, 3))
        file["PartType0/Coordinates"][:, 2] = 1
        file["Header"].attrs["NumPart_Total"] = [COUNT, COUNT, 0, 7, 0, 0]
    message = the_error(attempt(starling, case, "--dry-run", BOTH[0]), 2)
    for words in ("Cosmology:h", "Omega_lambda", "MagneticField", "type_map", "cleanup_velocity", ":dimension"):
        assert words in message


def test_an_unlabelled_gadget_file_needs_the_clean_up_keys(starling, tmp_path):
    (tmp_path / "params.yml").write_text(UNIVERSE)
    (tmp_path / "flags").write_text("--cosmology --hydro --self-gravity")
    gadget2(tmp_path)
    assert "Set both" in the_error(attempt(starling, tmp_path), 2)


def test_the_time_of_a_snapshot_loses_its_h_as_the_lengths_do(starling, tmp_path):
    case = small_case(tmp_path)
    with initial_conditions(case) as file:
        file["Header"].attrs.update(Time=0.001, HubbleParam=0.5)
        file.create_group("Parameters").attrs.update(TimeBegin=0, ComovingIntegrationOn=0)
        for name, power in (("Coordinates", -1), ("Velocities", 0), ("Masses", -1)):
            file[f"PartType0/{name}"].attrs.update(a_scaling=0, h_scaling=power)
    starling.simulate(case)
    assert header(case / FIRST)["Time"] == 0.002


@pytest.mark.parametrize("noise", [1e-16, 1e-7])
def test_gas_that_is_flat_up_to_rounding_needs_a_dimension(starling, tmp_path, noise):
    with initial_conditions(small_case(tmp_path)) as file:
        file["PartType0/Coordinates"][:, 2] = 0.5 + noise * np.random.default_rng(0).uniform(-2, 2, 512)
    assert_refused(starling, tmp_path, "InitialConditions:dimension")


def test_a_box_that_lacks_its_factor_of_h_does_not_fold_the_gas(starling, tmp_path):
    with initial_conditions(small_case(tmp_path, periodic=True)) as file:
        file["Header"].attrs["BoxSize"] = np.full(3, 0.68)
    assert_refused(starling, tmp_path, "folded")


def test_a_snapshot_keeps_its_adiabatic_index_and_its_series(starling, tmp_path):
    case = small_case(tmp_path)
    starling.simulate(case, *settings("SPH", adiabatic_index="7/5"))
    onward = settings("InitialConditions", file_name="snap_0001.hdf5") + settings("TimeIntegration", time_end=0.006)
    back = attempt(starling, case, *onward, *settings("InitialConditions", fresh_start=1))
    assert "Snapshots:basename" in the_error(back, 2)
    starling.simulate(case, *onward)
    assert header(case / "snap_0002.hdf5", "HydroScheme")["Adiabatic index"] == np.float32(1.4)
