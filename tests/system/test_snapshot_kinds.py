"""Distributed snapshots, selections of fields and particles, and the command that follows a snapshot."""

import shlex
from pathlib import Path

import h5py
import numpy as np
import pytest

from harness import case_flags, load_snapshot
from small_case import all_datasets, assert_refused, assert_same_particles, header, settings, small_case, stored

SIDE, DARK = 20, 2  # Gas in several cells, and too little dark matter for every piece to have some.
LAST = "snap_0001.hdf5"
SELECTING = settings("Snapshots", select_output_on=1, select_output="select.yml")


@pytest.fixture(scope="module")
def single(starling, tmp_path_factory) -> Path:
    directory = small_case(tmp_path_factory.mktemp("single"), SIDE, DARK)
    starling.simulate(directory)
    return directory


@pytest.fixture(scope="module")
def distributed(starling, tmp_path_factory) -> Path:
    """The outputs are moved after the run, as the virtual file must find its pieces wherever they go."""
    directory = small_case(tmp_path_factory.mktemp("distributed"), SIDE, DARK)
    starling.simulate(directory, *settings("Snapshots", distributed=1, compression=1, subdir="out"), ranks=3)
    return (directory / "out").rename(directory / "moved")


def pieces(directory: Path) -> list[Path]:
    return sorted((directory / "snap_0001").glob("*.?.hdf5"))


def test_the_virtual_file_reads_as_the_single_one(single, distributed):
    assert all_datasets(distributed / LAST) == all_datasets(single / LAST)
    assert [header(distributed / LAST)[name][0] for name in ("Virtual", "NumFilesPerSnapshot")] == [1, 1]
    assert [path.name for path in pieces(distributed)] == [f"snap_0001.{rank}.hdf5" for rank in range(3)]


@pytest.mark.parametrize("number", [0, 1])
def test_each_piece_has_an_index_of_all_pieces(single, distributed, number):
    group = f"PartType{number}"
    ids = [stored(path, f"{group}/ParticleIDs") for path in pieces(distributed)]
    assert number == 1 or min(map(len, ids)) >= SIDE**3 / 5
    for rank, path in enumerate(pieces(distributed)):
        attributes = header(path)
        assert [attributes[name][0] for name in ("ThisFile", "NumFilesPerSnapshot", "Virtual")] == [rank, 3, 0]
        assert attributes["NumPart_ThisFile"][number] == len(ids[rank])
        cells = zip(
            *(stored(path, f"Cells/{name}/{group}") for name in ("Files", "OffsetsInFile", "Counts")), strict=True
        )
        by_cell = np.concatenate([ids[file][offset : offset + count] for file, offset, count in cells])
        np.testing.assert_array_equal(by_cell, stored(single / LAST, f"{group}/ParticleIDs"))


def test_the_pieces_are_initial_conditions(starling, single, distributed, tmp_path):
    first_piece = distributed / "snap_0000" / "snap_0000.0.hdf5"
    starling.simulate(small_case(tmp_path, dark=DARK), *settings("InitialConditions", file_name=first_piece))
    assert_same_particles(tmp_path / LAST, single / LAST)


def test_a_list_chooses_the_selections(starling, tmp_path):
    case = small_case(tmp_path, dark=DARK)
    (case / "times.txt").write_text("# Time, Select Output, Label\n0.001, Small, 7\n0.002, Default, 8\n")
    (case / "select.yml").write_text(
        "Default:\n  Entropies_Gas: off\n  Coordinates_Gas: DScale5\n  Temperatures_Gas: on\n"
        "Small:\n  basename: snip\n  subdir: small\n  Standard_Gas: off\n  Masses_Gas: on\n  Standard_DM: off\n"
    )
    outcome = starling.simulate(case, *SELECTING, *settings("Snapshots", output_list_on=1, output_list="times.txt"))
    assert outcome.stderr.count("warning") == outcome.stderr.count("Temperatures_Gas") == 1
    with h5py.File(case / "small" / "snip_7.hdf5") as file:
        assert list(file["PartType0"]) == ["Masses"]
        assert "PartType1" not in file
        assert file["Header"].attrs["NumPart_Total"][:2].tolist() == [512, 0]
        assert file["Header"].attrs["SelectOutput"] == b"Small"
    fields = load_snapshot(case / "snap_8.hdf5").keys()
    assert {"PartType0/Coordinates", "PartType0/Pressures", "PartType1/Masses"} <= fields
    assert "PartType0/Entropies" not in fields


def test_bad_selections(starling, tmp_path):
    case = small_case(tmp_path)
    (case / "times.txt").write_text("# Time, Select Output\n0.001, Small\n")
    listed = settings("Snapshots", output_list_on=1, output_list="times.txt")
    assert_refused(starling, case, "the selection `Small`", *listed)
    (case / "select.yml").write_text("Default:\n  Masses_Gas: maybe\n")
    assert_refused(starling, case, "Default:Masses_Gas is maybe", *SELECTING)


def test_the_template_names_every_field(starling, tmp_path):
    case = small_case(tmp_path, dark=DARK)
    assert starling(case, "-o", "select.yml").status == 0
    path = case / "select.yml"
    path.write_text("".join(line.replace(": on", ": off") for line in path.open() if "Standard" not in line))
    assert "warning" not in starling.simulate(case, *SELECTING).output
    with h5py.File(case / LAST) as file:
        assert not [name for name in file if name.startswith("PartType")]


def test_a_sample_is_a_fair_and_lasting_share(starling, single, tmp_path):
    sample = settings("Snapshots", subsample=[1, 0, 0, 0, 0, 0, 0], subsample_fraction=[0.25, 0, 0, 0, 0, 0, 0])
    starling.simulate(small_case(tmp_path, SIDE, DARK), *sample, ranks=2)
    fields, everything = load_snapshot(tmp_path / LAST), load_snapshot(single / LAST)
    ids = fields["PartType0/ParticleIDs"]
    assert len(ids) == pytest.approx(SIDE**3 / 4, rel=0.06)
    assert header(tmp_path / LAST)["NumPart_Total"][:2].tolist() == [len(ids), DARK]
    np.testing.assert_array_equal(ids, load_snapshot(tmp_path / "snap_0000.hdf5")["PartType0/ParticleIDs"])
    np.testing.assert_array_equal(fields["PartType0/Densities"], everything["PartType0/Densities"][ids - 1])


def test_coordinates_keep_off_the_far_edge(starling, tmp_path):
    case = small_case(tmp_path, periodic=True)
    starling.simulate(case, *settings("Snapshots", use_delta_from_edge=1, delta_from_edge=0.125))
    given, written = (load_snapshot(case / name)["PartType0/Coordinates"] for name in ("ics.hdf5", "snap_0000.hdf5"))
    np.testing.assert_array_equal(written, np.minimum(given, 0.875))


def test_the_command_follows_each_snapshot_and_gets_its_name_verbatim(starling, tmp_path):
    case, name = small_case(tmp_path), "it's 5% $(touch injected); *"
    (case / "after.sh").write_text('cp "$1_$2.hdf5" "copy_$2.hdf5"; exit 3')
    keys = settings("Snapshots", run_on_dump=1, dump_command="sh after.sh", basename=name, distributed=1)
    outcome = starling.simulate(case, *keys, ranks=2)
    assert outcome.stderr.count("ended with status 3") == 2
    assert not (case / "injected").exists()
    assert load_snapshot(case / "copy_0001.hdf5")["PartType0/ParticleIDs"].tolist() == list(range(1, 513))


def test_the_command_of_a_lone_run_can_start_a_run_on_several_ranks(starling, tmp_path):
    case, inner = (small_case(tmp_path / name) for name in ("outer", "inner"))
    command = [str(starling.launcher), "-np", "2", str(starling.path), *case_flags(inner), "--threads=1", "params.yml"]
    (case / "after.sh").write_text(f"cd ../inner && {shlex.join(command)} >said")
    outcome = starling.simulate(case, *settings("Snapshots", run_on_dump=1, dump_command="sh after.sh"))
    assert "ended with status" not in outcome.stderr
    assert "on 2 rank(s)" in (inner / "said").read_text()
