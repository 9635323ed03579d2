"""Bad input gets one message and status 2, and awkward but valid input gives the clean files' result."""

import os
import re
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

from harness import load_snapshot
from restart_case import attempt, the_error, wrapped
from small_case import MASS, assert_refused, assert_same_particles, initial_conditions, rewrite, settings, small_case

GAS, DARK = 512, 40
LAST = "snap_0001.hdf5"


@pytest.fixture
def case(tmp_path) -> Path:
    return small_case(tmp_path, dark=DARK)


@pytest.fixture(scope="module")
def clean(starling, tmp_path_factory) -> Path:
    directory = small_case(tmp_path_factory.mktemp("clean"), dark=DARK)
    assert "warning" not in starling.simulate(directory).output
    return directory


@pytest.mark.parametrize(
    ("arguments", "words", "ranks"),
    [
        ("--hidro", "--hidro", 3),
        ("--feedback", "--feedback", 3),
        ("-c", "Cosmology:a_begin is required", 1),
        ("-g", "Potential", 1),
        ("-P Snapshots:invoke_ps:1", "needs --power", 1),
        ("-P InitialConditions:generate_gas_in_ics:1", "needs --cosmology", 1),
        ("--cooling", "--cooling", 1),
        ("-P SPH:CFL_condition:nan", "SPH:CFL_condition is nan", 3),
        ("-P SPH:kernel:gaussian", "SPH:kernel", 1),
        ("-P SPH:particle_splitting:1", "particle_splitting_mass_threshold is required", 1),
        ("-P EoS:barotropic_core_density:1", "Starling does not have", 1),
        ("-P InitialConditions:periodic:1", "Gravity:mesh_side_length is required", 1),
        ("-P Restarts:resubmit_on_exit:1", "Restarts:resubmit_command is required", 1),
        ("-P TimeIntegration:time_end:0", "time_end is 0. It must be above 0", 1),
        ("-P InitialConditions:file_name:absent.hdf5", "No such file", 3),
        ("-P InitialConditions:file_name:params.yml", "as an HDF5 file", 1),
        ("-P Snapshots:subdir:flags/out", "Cannot make the folder flags/out", 3),
        ("-P Statistics:energy_file_name:absent/energy", "Cannot create absent/energy.txt", 1),
    ],
)
def test_bad_flags_and_keys(starling, case, arguments, words, ranks):
    assert_refused(starling, case, words, *arguments.split(), ranks=ranks)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda text: text.replace("  dt_min: 1e-9\n", "").encode(), "TimeIntegration:dt_min is required"),
        (lambda text: (text + "  eta: 0.1\n").encode(), "Gravity:eta is given twice, on lines 28 and 34"),
        (lambda text: text.encode("utf-16"), "save it as UTF-8"),
        (lambda text: (text + "#" * 2**20).encode(), "limit of 1 MiB"),
    ],
)
def test_bad_parameter_files(starling, case, change, words):
    path = case / "params.yml"
    path.write_bytes(change(path.read_text()))
    assert_refused(starling, case, words)


@pytest.mark.parametrize(
    ("name", "value", "words", "ranks"),
    [
        ("PartType0/Coordinates", np.nan, "Coordinates has the value nan for the particle with ID 512", 3),
        ("PartType1/Velocities", np.inf, "Velocities has the value inf for the particle with ID 552", 1),
        ("PartType0/Masses", -1, "Masses has the value -1 for the particle with ID 512", 1),
        ("PartType0/InternalEnergy", -1, "InternalEnergy has the value -1 for the particle with ID 512", 1),
        ("PartType0/InternalEnergy", 1e60, "out of range", 1),
        ("PartType0/ParticleIDs", -3, "whole numbers from 0", 1),
        ("PartType0/ParticleIDs", 0.5, "whole numbers from 0", 1),
        ("PartType1/ParticleIDs", 1, "the ID 1 more than once. Set InitialConditions:remap_ids", 1),
        ("PartType1/ParticleIDs", 1, "the ID 1 more than once. Set InitialConditions:remap_ids", 3),
        ("PartType1/ParticleIDs", 1, "the ID 1 more than once", 7),  # The ranks do not fill a square.
    ],
)
def test_a_bad_value_on_the_last_rank(starling, case, name, value, words, ranks):
    with initial_conditions(case) as file:
        rewrite(file, name, lambda values: values.astype(float))
        file[name][-1] = value
    assert_refused(starling, case, words, ranks=ranks)


@pytest.mark.parametrize(
    ("name", "value", "words", "ranks"),
    [
        ("NumPart_Total_HighWord", [1, 0], "claim 4294967808 particles, but PartType0/Coordinates has 512", 3),
        ("NumPart_Total", [GAS, DARK, 0, 0, 0, 9], "type 5 (BH)", 1),
        ("BoxSize", [1, np.nan, 1], "BoxSize", 1),
        ("BoxSize", "large", "`BoxSize` as numbers", 1),
        ("Dimension", 4, "must be 1, 2 or 3", 1),
        ("NumFilesPerSnapshot", 2, "NumFilesPerSnapshot", 1),
    ],
)
def test_a_bad_header(starling, case, name, value, words, ranks):
    with initial_conditions(case) as file:
        file["Header"].attrs[name] = value
    assert_refused(starling, case, words, ranks=ranks)


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda file: file.pop("PartType0/Masses"), "PartType0 has no Masses"),
        (lambda file: rewrite(file, "PartType1/Masses", lambda m: m[1:]), "Masses has the shape (39)"),
        (lambda file: rewrite(file, "PartType0/Velocities", np.transpose), "Velocities has the shape (3, 512)"),
        (lambda file: rewrite(file, "PartType0/Velocities", lambda v: v[:, 0]), "should have three"),
    ],
)
def test_a_bad_dataset(starling, case, damage, words):
    with initial_conditions(case) as file:
        damage(file)
    assert_refused(starling, case, words)


def test_all_faults_of_the_parameters_are_listed_at_once(starling, case):
    path = case / "params.yml"
    text = (
        path.read_text()
        .replace("basename", "#")
        .replace("  dt_max: 0.003\n", "")
        .replace("CFL_condition: 0.1", "CFL_condition: -1")
    )
    path.write_text(text.replace("MAC: adaptive", "MAC: best").replace("cgs: 4", "cgs: four") + "  eta: 1\n  stray\n")
    (case / "times.txt").write_text("# Time\n0.001\nsoon\n0.0005\n")
    keys = settings("Snapshots", compression=12, output_list_on=1, output_list="times.txt", invoke_stf=1)
    outcome = attempt(starling, case, *keys, *settings("InitialConditions", file_name="absent.hdf5"), ranks=2)
    faults = the_error(outcome, 2).split("\n--")[0].splitlines()
    named = ["eta is given twice", "`stray`", "invoke_stf", "UnitMass_in_cgs is four", "dt_max is required"]
    named += ["CFL_condition is -1", "absent.hdf5", "MAC is best", "`soon`", "`0.0005`"]
    named += ["Snapshots:basename is required", "compression is 12"]
    assert [words in fault for words, fault in zip(named, faults, strict=True)] == [True] * len(named), faults


def test_all_faults_of_the_particles_are_listed_at_once(starling, case):
    with initial_conditions(case) as file:
        file["PartType0/Masses"][:] = -1
        file["PartType0/InternalEnergy"][-1] = np.nan
        file["PartType1/ParticleIDs"][0] = 1
    message = the_error(attempt(starling, case, ranks=2), 2)
    assert [message.count(words) for words in ("Masses has", "InternalEnergy has", "more than once")] == [1, 1, 1]


LIST = settings("Snapshots", output_list_on=1, output_list="big.txt")
SELECTION = settings("Snapshots", select_output_on=1, select_output="big.txt")


@pytest.mark.parametrize(
    ("keys", "text", "words"),
    [
        (LIST, None, "limit of 1 MiB"),
        (LIST, "# Time\n" + "1" * 20_000, "line 2: a line may hold at most 16384 bytes"),
        (LIST, "# Time\n" + "1\n" * 100_000, "the limit for an output list is 100000"),
        (LIST, "# Time, Select Output\n" + "".join(f"{i}e-5, s{i}\n" for i in range(1, 200)), "the limit is 100"),
        (SELECTION, "Default:\n" + "".join(f" k{i}: on\n" for i in range(10_000)), "the limit is 10000"),
    ],
    ids=["size", "line", "rows", "selections", "keys"],
)
def test_a_file_past_a_limit_is_refused_under_a_cap_on_memory(starling, case, keys, text, words):
    with (case / "big.txt").open("w") as file:
        file.write(text or "#\n" * 2**20)
        if text is None:
            file.truncate(2**36)
    assert_refused(wrapped(starling, case, "ulimit -v 1000000"), case, words, *keys)


def test_the_threads_fit_the_mask_unless_the_user_says_otherwise(starling, case):
    confined = wrapped(starling, case, f"taskset -cp {min(os.sched_getaffinity(0))} $$ >/dev/null")
    fitted = confined.simulate(case, "--dry-run", threads=None)
    assert "x 1 thread(s)" in fitted.stdout
    assert fitted.stderr == ""
    assert f"x {len(os.sched_getaffinity(0))} thread(s)" in starling.simulate(case, "--dry-run", threads=None).stdout
    assert re.search("8 threads share 1 CPU.*--bind-to none", confined.simulate(case, "--dry-run", threads=8).stderr)
    assert re.search("overlapping affinity masks.*--map-by", confined.simulate(case, "--dry-run", ranks=2).stderr)


def test_a_truncated_file(starling, case):
    path = case / "ics.hdf5"
    path.write_bytes(path.read_bytes()[:-2000])
    assert_refused(starling, case, "truncated", ranks=3)


def other_storage(case: Path) -> None:
    with initial_conditions(case) as file:
        rewrite(file, "PartType0/Coordinates", dtype=">f4", compression="gzip", chunks=(100, 1))
        rewrite(file, "PartType0/Velocities", np.ravel, dtype=">f8")
        rewrite(file, "PartType0/Masses", lambda masses: masses[:, None])
        rewrite(file, "PartType0/ParticleIDs", dtype=">i2")
        rewrite(file, "PartType1/ParticleIDs", dtype="f8")
        header = file["Header"].attrs
        header["BoxSize"], header["Flag_Entropy_ICs"] = 1, 0.0
        header["NumPart_Total"] = [float(GAS), DARK, 0, 0, 0, 0, 0, 0]


def other_names(case: Path) -> None:
    with initial_conditions(case) as file:
        file.move("PartType0/InternalEnergy", "PartType0/InternalEnergies")
        del file["PartType0/SmoothingLength"], file["PartType1/Masses"]
        file["Header"].attrs["MassTable"] = [0, MASS, 0, 0, 0, 0]


def other_units(case: Path) -> None:
    """CGS, where the internal units are 4 g, 2 cm and 8 cm/s."""
    with initial_conditions(case) as file:
        units = file.create_group("Units").attrs
        for name in ("mass in cgs (U_M)", "length in cgs (U_L)", "time in cgs (U_t)"):
            units[f"Unit {name}"] = 1.0
        file["Header"].attrs["BoxSize"] = 2
        file["PartType0/InternalEnergy"][:] *= 64
        for group in (file["PartType0"], file["PartType1"]):
            for name, factor in (("Coordinates", 2), ("Velocities", 8), ("Masses", 4)):
                group[name][:] *= factor


def several_files(case: Path) -> None:
    with initial_conditions(case) as file:
        file["Header"].attrs["NumFilesPerSnapshot"] = 3
        names = [f"{group}/{name}" for group in ("PartType0", "PartType1") for name in file[group]]
    for number, rows in enumerate([slice(0, 30), slice(0, 0), slice(30, None)]):
        with h5py.File(shutil.copy(case / "ics.hdf5", case / f"ics.{number}.hdf5"), "r+") as piece:
            for name in names:
                rewrite(piece, name, lambda values, rows=rows: values[rows])
    path = case / "params.yml"
    path.write_text(path.read_text().replace("ics.hdf5", "ics.0.hdf5"))


def remapped_and_shifted(case: Path) -> None:
    with initial_conditions(case) as file:
        for group in (file["PartType0"], file["PartType1"]):
            group["Coordinates"][:] -= [0.5, 0, 3]
            group["ParticleIDs"][:] = 0
    path = case / "params.yml"
    path.write_text(path.read_text().replace("  periodic", "  remap_ids: 1\n  shift: [0.5, 0, 3]\n  periodic"))


def windows_parameters(case: Path) -> None:
    path = case / "params.yml"
    text = path.read_text().replace("  ", "\t").replace("ics.hdf5", '"ics.hdf5"').replace("periodic: 0", "Periodic:no")
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")


@pytest.mark.parametrize(
    ("alter", "ranks"),
    [
        (other_storage, 3),
        (other_names, 1),
        (other_units, 1),
        (several_files, 3),
        (remapped_and_shifted, 3),
        (windows_parameters, 1),
    ],
)
def test_awkward_files_give_the_clean_result(starling, case, clean, alter, ranks):
    alter(case)
    starling.simulate(case, ranks=ranks)
    assert_same_particles(case / LAST, clean / LAST)


def test_a_snapshot_and_the_used_parameters_repeat_a_run(starling, case, clean):
    shutil.copy(clean / "snap_0000.hdf5", case / "ics.hdf5")
    shutil.copy(clean / "used_parameters.yml", case / "params.yml")
    starling.simulate(case)
    assert_same_particles(case / LAST, clean / LAST)


def test_replicas_tile_a_periodic_box_with_their_own_ids(starling, tmp_path):
    case = small_case(tmp_path, periodic=True)
    with initial_conditions(case) as file:
        positions = file["PartType0/Coordinates"][:]
        file["PartType0/Coordinates"][:, 0] -= 2
        file["PartType0/ParticleIDs"][:] += np.uint64(2**63)
    starling.simulate(case, "-P", "InitialConditions:replicate:2", ranks=2)
    fields = load_snapshot(case / "snap_0000.hdf5")
    assert fields["PartType0/ParticleIDs"].tolist() == [2**63 + 1 + i for i in range(8 * GAS)]
    expected = np.concatenate([positions + corner for corner in np.ndindex(2, 2, 2)])
    np.testing.assert_allclose(fields["PartType0/Coordinates"], expected, rtol=0, atol=1e-8)


def test_a_plane_is_replicated_within_itself_and_loses_its_third_components(starling, tmp_path):
    case = small_case(tmp_path, periodic=True)
    with initial_conditions(case) as file:
        file["Header"].attrs.update(Dimension=2, BoxSize=[1, 1, 0])
        positions = file["PartType0/Coordinates"][:] * [1, 1, 0]
    starling.simulate(case, "-n", "0", "-P", "InitialConditions:replicate:2")
    fields = load_snapshot(case / "snap_0000.hdf5")
    expected = np.concatenate([positions + corner for corner in np.ndindex(2, 2, 1)])
    np.testing.assert_allclose(fields["PartType0/Coordinates"], expected, rtol=0, atol=1e-8)
    assert not fields["PartType0/Velocities"][:, 2].any()


def test_a_dry_run_checks_the_particles_and_shares_out_the_memory(starling, case):
    def megabytes(ranks: int) -> int:
        outcome = starling.simulate(case, "-d", "-P", "InitialConditions:replicate:6", ranks=ranks)
        return int(re.search(r"about (\d+) MB on each", outcome.stdout)[1])

    assert 0.5 < megabytes(2) / megabytes(1) < 0.9
    with initial_conditions(case) as file:
        file["PartType0/Masses"][-1] = 0
    assert_refused(starling, case, "Masses has the value 0", "--dry-run")


def test_an_initial_temperature_replaces_the_energies(starling, case):
    with initial_conditions(case) as file:
        del file["PartType0/InternalEnergy"]
    starling.simulate(case, "-P", "SPH:initial_temperature:1e-6")
    in_cgs = 1.5 * 1.380649e-16 * 1e-6 / (4 / (1 + 3 * 0.752) * 1.67262192369e-24)
    energies = load_snapshot(case / "snap_0000.hdf5")["PartType0/InternalEnergies"]
    np.testing.assert_allclose(energies, in_cgs / 8**2, rtol=1e-5)


def test_a_dry_run_warns_once_of_what_has_no_effect(starling, case):
    arguments = "-s -d --pin -y 10 -P SPH:h_mx:1 -P Scheduler:cell_split_size:50 params.yml"
    outcome = starling(case, *arguments.split(), ranks=2, threads=4096)
    assert outcome.status == 0, outcome.output
    assert outcome.stderr.count("warning") == 3
    for words in ("Did you mean SPH:h_max?", "left out without --self-gravity", "--map-by slot:PE="):
        assert words in outcome.output
    assert "cell_split_size: 50" in (case / "unused_parameters.yml").read_text()
    assert "h_tolerance: 0.0001" in (case / "used_parameters.yml").read_text()
    assert not list(case.glob("snap*"))
