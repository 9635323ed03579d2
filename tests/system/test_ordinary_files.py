"""Ordinary files run, and those that would lose their geometry, their mass or their physics are refused."""

import shutil
import struct
from pathlib import Path

import h5py
import numpy as np
import pytest

from harness import load_snapshot, snapshots
from small_case import (
    MASS,
    assert_refused,
    assert_same_particles,
    header,
    initial_conditions,
    rewrite,
    settings,
    small_case,
)
from test_cosmological_files import expanding_case
from test_input import DARK, GAS, several_files

FIRST, LAST = "snap_0000.hdf5", "snap_0001.hdf5"
POINT_MASS = settings("PointMassPotential", mass=1, timestep_mult=0.01)


@pytest.fixture
def case(tmp_path) -> Path:
    return small_case(tmp_path, dark=DARK)


@pytest.fixture(scope="module")
def clean(starling, tmp_path_factory) -> Path:
    directory = small_case(tmp_path_factory.mktemp("clean"), dark=DARK)
    starling.simulate(directory)
    return directory / LAST


def append(case: Path, text: str) -> None:
    with (case / "params.yml").open("a") as file:
        file.write(text)


@pytest.mark.parametrize(("dimension", "ranks"), [(2, 3), (1, 1)])
def test_flat_gas_needs_its_dimension(starling, tmp_path, dimension, ranks):
    side = 32 if dimension == 2 else 1024
    with initial_conditions(small_case(tmp_path, periodic=True)) as file:
        for name in list(file["PartType0"]):
            rewrite(file, f"PartType0/{name}", lambda values: np.concatenate([values, values]))
        file["PartType0/ParticleIDs"][:] = np.arange(1024)
        file["PartType0/Coordinates"][:] = 0.5
        file["PartType0/Coordinates"][:, :dimension] = np.indices((side,) * dimension).reshape(dimension, -1).T / side
        file["Header"].attrs["NumPart_Total"] = [1024]
    assert_refused(starling, tmp_path, f"InitialConditions:dimension to {dimension}", ranks=ranks)
    starling.simulate(tmp_path, "--steps=0", *settings("InitialConditions", dimension=dimension))
    np.testing.assert_allclose(load_snapshot(tmp_path / FIRST)["PartType0/Densities"], 1024 * MASS, rtol=0.01)


@pytest.mark.parametrize(("box", "ranks"), [(0.25, 3), ([1, 1e-3, 1], 1), (0, 1)])
def test_a_periodic_box_must_hold_its_particles(starling, tmp_path, box, ranks):
    with initial_conditions(small_case(tmp_path, periodic=True)) as file:
        file["Header"].attrs["BoxSize"] = box
    outcome = starling(tmp_path, "--hydro", "--dry-run", "params.yml", ranks=ranks)
    assert outcome.status == 2
    assert "InitialConditions:box_size" in outcome.stderr
    assert_refused(starling, tmp_path, "box_size has two numbers", *settings("InitialConditions", box_size="1,5"))
    starling.simulate(tmp_path, *settings("InitialConditions", box_size=1))
    assert np.median(load_snapshot(tmp_path / FIRST)["PartType0/Densities"]) == pytest.approx(1, rel=0.1)


def test_strays_are_wrapped(starling, tmp_path):
    with initial_conditions(small_case(tmp_path, periodic=True)) as file:
        positions = file["PartType0/Coordinates"][:]
        file["PartType0/Coordinates"][::50] += 1000
    starling.simulate(tmp_path, "--steps=0")
    np.testing.assert_allclose(load_snapshot(tmp_path / FIRST)["PartType0/Coordinates"], positions, atol=1e-8)


@pytest.mark.parametrize("box", [0, None])
def test_tracers_orbit_the_origin_without_a_box_through_a_restart_and_a_snapshot(starling, case, box):
    radii, turn = np.linspace(1, 2, DARK), np.linspace(0, 6, DARK)
    with initial_conditions(case) as file:
        del file["PartType0"], file["Header"].attrs["BoxSize"]
        file["Header"].attrs.update({"NumPart_Total": [0, DARK]} | ({} if box is None else {"BoxSize": box}))
        file["PartType1/Masses"][:] = 0
        file["PartType1/Coordinates"][:] = (radii * [np.cos(turn), np.sin(turn), 0 * turn]).T
        file["PartType1/Velocities"][:] = (radii**-0.5 * [-np.sin(turn), np.cos(turn), 0 * turn]).T
    (case / "flags").write_text("--external-gravity")
    keys = POINT_MASS + settings("Snapshots", delta_time=1) + settings("Restarts", enable=1)
    later = settings("InitialConditions", file_name="snap_0002.hdf5")
    for end, more in ((1, []), (2, ["--restart"]), (3, later)):
        starling.simulate(case, *keys, *more, *settings("TimeIntegration", time_end=end))
        angle = turn + end * radii**-1.5
        expected = (radii * [np.cos(angle), np.sin(angle), 0 * angle]).T
        np.testing.assert_allclose(load_snapshot(snapshots(case)[-1])["PartType1/Coordinates"], expected, atol=1e-3)
    assert len(pytest.importorskip("swiftsimio").load(snapshots(case)[-1]).dark_matter.coordinates) == DARK


@pytest.mark.parametrize("periodic", [False, True])
@pytest.mark.parametrize("massive", [0, 20])
def test_tracers_feel_gravity_and_exert_none(starling, tmp_path, periodic, massive):
    """They move as very light particles do, and fill whole cells and the start of the file."""

    def run(name: str, mass: float, ranks: int) -> dict:
        with initial_conditions(small_case(tmp_path / name, dark=1500, periodic=periodic)) as file:
            del file["PartType0"]
            file["Header"].attrs["NumPart_Total"] = [0, 1500]
            file["PartType1/Masses"][: 1500 - massive] = mass
            file["PartType1/Velocities"][:] = 0
        groups = settings("FOF", basename="fof", min_group_size=2, absolute_linking_length=0.03)
        groups += settings("FOF", linking_types=[0, 1, 0, 0, 0, 0, 0], attaching_types=[0] * 7)
        starling.simulate(tmp_path / name, "--fof", *groups, "-PGravity:mesh_side_length:16", ranks=ranks)
        with h5py.File(tmp_path / name / "fof_0001.hdf5") as catalogue:
            assert np.isfinite(catalogue["Groups/Centres"][:]).all()
        return load_snapshot(tmp_path / name / LAST)["PartType1/Velocities"]

    expected = run("light", 1e-12, 1) if massive else 0
    np.testing.assert_allclose(run("none", 0, 2), expected, atol=0.01 * np.median(np.abs(expected)))


def test_gadgets_other_types_are_mapped_to_collisionless_matter(starling, case, clean):
    with initial_conditions(case) as file:
        whole = file.pop("PartType1")
        for number, kind in enumerate((2, 3, 4, 5)):
            for name in ("Coordinates", "Velocities", "ParticleIDs"):
                file[f"PartType{kind}/{name}"] = whole[name][10 * number : 10 * number + 10]
        file["Header"].attrs.update(NumPart_Total=[GAS, 0, 10, 10, 10, 10], MassTable=[0, 0] + [MASS] * 4)
    assert_refused(starling, case, "InitialConditions:type_map to [0, 1, 2, 2, 4, 2, 6]", "--stars")
    assert_refused(starling, case, "entry for type 3", *settings("InitialConditions", type_map=[0, 1, 2, 0]))
    starling.simulate(case, *settings("InitialConditions", type_map=[0, 1, 1, 1, 1, 1]), ranks=3)
    assert_same_particles(case / LAST, clean)


def test_no_mass_is_missing_from_gravity_unasked(starling, case):
    with initial_conditions(case) as file:
        file.move("PartType1", "PartType4")
        file["Header"].attrs["NumPart_Total"] = [GAS, 0, 0, 0, DARK]
    assert_refused(starling, case, "whose gravity would be missing without --stars")
    (case / "flags").write_text("--self-gravity --stars")
    assert_refused(starling, case, "whose gravity would be missing without --hydro")
    for gas, counts in ((-1, [0, 0]), (1, [0, GAS])):
        starling.simulate(case, *settings("InitialConditions", type_map=[gas]))
        assert header(case / LAST)["NumPart_Total"].tolist() == [*counts, 0, 0, DARK, 0, 0]


@pytest.mark.parametrize(
    ("pattern", "name"),
    [("ic.hdf5.{}", "ic.hdf5.1"), ("ic.hdf5.{}", "ic.hdf5"), ("ic.{}.hdf5", "ic"), ("dir/ic.{}.hdf5", "dir/")],
)
def test_pieces_are_found_under_any_of_their_names(starling, case, clean, pattern, name):
    several_files(case)
    (case / "dir").mkdir()
    for number in range(3):
        shutil.move(case / f"ics.{number}.hdf5", case / pattern.format(number))
    starling.simulate(case, *settings("InitialConditions", file_name=name))
    assert_same_particles(case / LAST, clean)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("kind", ["GADGET binary file (format 1)", "GADGET binary file (format 2)", "Tipsy"])
def test_a_binary_format_is_named_with_a_converter(starling, case, order, kind):
    start = struct.pack(f"{order}i6i232xi", 256, 0, 9, 0, 0, 0, 0, 256)
    if "2" in kind:
        start = struct.pack(f"{order}i4sii", 8, b"HEAD", 264, 8) + start
    if kind == "Tipsy":
        start = struct.pack(f"{order}d6i", 0.02, 9, 3, 2, 7, 0, 0)
    (case / "ic.0").write_bytes(start + bytes(400))
    for words in (f"ic.0 is a {kind}", "pynbody"):
        assert_refused(starling, case, words, *settings("InitialConditions", file_name="ic"))


@pytest.mark.parametrize(
    ("text", "name"),
    [
        *((f"{name}:\n  u0: 1\n", name) for name in ("MHD", "ABC_Flow_Forcing")),
        *((f"{name}Forcing:\n  u0: 1\n", f"{name}Forcing") for name in ("RobertsFlow", "BalsaraKim")),
        ("  max_adaptive_softening: 1\n", "AdaptiveSoftening"),
    ],
)
def test_a_section_of_missing_physics_is_refused_by_name(starling, case, clean, text, name):
    append(case, text)
    assert_refused(starling, case, f"add {name} to Physics:run_without")
    starling.simulate(case, *settings("Physics", run_without=f"[EoS, {name}]"))
    assert_same_particles(case / LAST, clean)


@pytest.mark.parametrize(("dataset", "name"), [("MaterialIDs", "MaterialIDs"), ("MagneticFluxDensities", "MHD")])
def test_a_dataset_of_missing_physics_is_refused_by_name(starling, case, dataset, name):
    with initial_conditions(case) as file:
        file[f"PartType0/{dataset}"] = np.ones(GAS)
    assert_refused(starling, case, f"PartType0/{dataset} asks for")
    starling.simulate(case, "--dry-run", *settings("Physics", run_without=name))


@pytest.mark.parametrize(("section", "key"), [("EAGLEEntropyFloor", "entropy"), ("GEARPressureFloor", "pressure")])
def test_a_floor_does_not_act_and_the_log_says_so(starling, case, clean, section, key):
    append(case, f"{section}:\n  jeans_factor: 10\n")
    assert_refused(starling, case, f"SPH:{key}_floor is GEAR", f"-PSPH:{key}_floor:GEAR")
    assert f"{section} does not act" in starling.simulate(case).output
    assert_same_particles(case / LAST, clean)


def test_the_defaults_that_swift_writes_into_its_used_parameters_run(starling, tmp_path):
    largest = "3.40282e+38"
    keys = settings("SPH", h_max=largest, particle_splitting=0, max_ghost_iterations=30)
    keys += settings("Restarts", max_run_time=largest, lustre_OST_checks=0)
    keys += settings("Snapshots", invoke_ps=1, invoke_fof=0, subsample=[0] * 7, subsample_fraction=[0] * 7)
    keys += settings("Snapshots", recording_triggers_part=[0, 0, 0], UnitMass_in_cgs=4, subdir=".")
    keys += settings("InitialConditions", cleanup_h_factors=0, black_holes_smoothing_length=-1)
    keys += settings("PowerSpectrum", delta_time=-1, num_folds=1, grid_side_length=8, requested_spectra="matter-matter")
    keys += settings("TimeIntegration", max_nr_rt_subcycles=0) + settings("Statistics", rt_subcycles_file_name="rt")
    append(
        expanding_case(tmp_path), "  Omega_m: -1\n  N_ur: 0\n  N_nu: 0\n  T_nu_0: 0\n\nMetaData:run_name: Old\n...\n"
    )
    assert "warning" not in starling.simulate(tmp_path, "--power", *keys).output
    assert header(tmp_path / FIRST)["RunName"] == b"Old"


def test_keys_outside_any_section(starling, case, clean):
    path = case / "params.yml"
    path.write_text("author: Kim\nrun_name: Mine\n" + path.read_text().replace("  theta_cr", "theta_cr") + "v: 2\n")
    assert "`author: Kim` is in no section, and has no effect" in starling.simulate(case).stderr
    assert header(case / LAST)["RunName"] == b"Mine"
    assert_same_particles(case / LAST, clean)


def test_a_spreadsheets_list(starling, case):
    listed = settings("Snapshots", output_list_on=1, output_list="list.csv")
    (case / "list.csv").write_text("# Time,\n0.001,\n#REF!,\n0.003,\n")
    assert_refused(starling, case, "list.csv, line 3: `#REF!,`", *listed)
    (case / "list.csv").write_text("# Time,\n0,\n0.001,\n,\n0.003,\n")
    starling.simulate(case, *listed)
    assert [header(path)["Time"][0] for path in snapshots(case)] == [0, 0.001, 0.003]


def test_the_flag_for_groups_must_agree_with_its_key(starling, case):
    assert_refused(starling, case, "--fof finds no groups", "--fof", "-PSnapshots:invoke_fof:0")
