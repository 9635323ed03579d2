"""What a cluster's file system, launcher and time limit need of a run."""

import re
import shutil
import subprocess
import sys

import h5py
import numpy as np
import pytest

from cluster import cut_into_pieces
from harness import REPOSITORY, Program, case_flags, load_snapshot, make_case, snapshots
from restart_case import (
    CHECKPOINT,
    EVERY_STEP,
    assert_same_results,
    attempt,
    blast,
    results,
    steps,
    the_error,
    universe,
)
from small_case import all_datasets, header, settings, small_case
from system_calls import files_opened, traced, traffic_to

IN_PIECES = settings("Restarts", distributed=1)
DISTRIBUTED = settings("Snapshots", distributed=1)


def under_strace(starling, logs, *calls):
    path = logs.with_suffix(".sh")
    path.write_text(f'#!/bin/sh\nexec {" ".join(traced(logs, *calls))} {starling.path} "$@"\n')
    path.chmod(0o755)
    return Program(path)


@pytest.fixture(scope="module")
def large(starling, tmp_path_factory):
    """Large enough for several writers, and on one rank for two rounds of a checkpoint's writes."""
    case = make_case("uniform", tmp_path_factory.mktemp("large"), 52)
    starling.simulate(case, "--steps=0", threads=2)
    return case


def columns(checkpoint):
    return {name: values for name, values in all_datasets(checkpoint).items() if not name.startswith("Run/")}


@pytest.mark.debian
@pytest.mark.parametrize(("library", "ranks"), [("ompio", 4), ("romio321", 4), ("romio321", 16)])
def test_files_are_written_once_in_large_pieces_without_locks(starling, large, tmp_path, library, ranks):
    case, logs = make_case("uniform", tmp_path / "case", 52), tmp_path / "calls"
    under_strace(starling, logs).simulate(case, "--steps=0", ranks=ranks, env={"OMPI_MCA_io": library})
    for name in "snap_0000.hdf5", CHECKPOINT:
        seen = traffic_to(name, logs)
        assert seen.range_locks == 0
        assert 0.9 < seen.written / (case / name).stat().st_size < 1.1
        assert seen.in_large_writes > 0.9 * seen.written > 100 * seen.read
        assert columns(case / name) == columns(large / name)


def test_the_pieces_of_a_clustered_body_are_even_and_a_missing_one_is_no_data(starling, tmp_path, monkeypatch):
    whole, case = (make_case("plummer", tmp_path / name, 20) for name in ("whole", "case"))
    shift = settings("InitialConditions", shift="[9, 9, 9]")
    starling.simulate(whole, "--steps=0", *shift)
    starling.simulate(case, "--steps=0", *shift, *DISTRIBUTED, *settings("Snapshots", most_pieces=3), ranks=5)
    pieces = sorted(case.glob("snap_0000/snap_0000.?.hdf5"))
    counts = [header(piece)["NumPart_ThisFile"][1] for piece in pieces]
    assert len(counts) == 3
    assert max(counts) < 1.5 * np.mean(counts)
    for virtual in case / "snap_0000.hdf5", case / "snap_0000/snap_0000.hdf5":
        assert all_datasets(virtual) == all_datasets(whole / "snap_0000.hdf5")

    monkeypatch.chdir(shutil.copytree(case / "snap_0000", tmp_path / "other"))
    starling.simulate(case, "--steps=0", *shift, *DISTRIBUTED, ranks=3)
    pieces[1].unlink()
    with pytest.raises(OSError, match="not found"):  # HDF5 has come upon the other run's, in the working directory.
        load_snapshot(case / "snap_0000/snap_0000.hdf5")
    monkeypatch.chdir(tmp_path)
    fields = load_snapshot(case / "snap_0000/snap_0000.hdf5")
    assert np.isnan(fields["PartType1/Masses"]).sum() == counts[1]
    assert (fields["PartType1/ParticleIDs"] == 2**64 - 1).sum() == counts[1]


def test_a_checkpoint_in_pieces_resumes_on_any_ranks_and_leaves_only_what_is_in_use(starling, tmp_path):
    whole, case = universe(tmp_path / "whole"), universe(tmp_path / "case")
    starling.simulate(whole)
    starling.simulate(case, *IN_PIECES, *EVERY_STEP, "--steps=3", ranks=3)
    assert [len(list(folder.iterdir())) for folder in case.glob("restart/*.pieces-*")] == [3, 3]
    shutil.copy(case / CHECKPOINT, case / "restart/kept.hdf5")
    starling.simulate(case, *EVERY_STEP, "--restart", ranks=2)
    assert_same_results(case, results(whole))
    assert len(list(case.glob("restart/*.pieces-*"))) == 1


def test_large_pieces_join_up_and_a_missing_one_is_named(starling, large, tmp_path):
    case = make_case("uniform", tmp_path, 52)
    starling.simulate(case, *IN_PIECES, "--steps=0", ranks=3)
    (folder,) = case.glob("restart/*.pieces-*")
    with h5py.File(large / CHECKPOINT) as whole:
        parts = [h5py.File(folder / f"{number}.hdf5")["Gas/Coordinates"][:] for number in range(3)]
        assert all(map(len, parts))
        np.testing.assert_array_equal(np.concatenate(parts), whole["Gas/Coordinates"])
    starling.simulate(case, "--restart", "--dry-run", ranks=2)
    (folder / "1.hdf5").unlink()
    assert "1.hdf5" in the_error(attempt(starling, case, "--restart", ranks=2), 2)
    shutil.rmtree(folder)
    assert f"{folder.name}, beside it" in the_error(attempt(starling, case, "--restart"), 2)


def test_a_stop_file_keeps_a_run_at_its_time_limit_from_resubmitting(starling, tmp_path):
    (blast(tmp_path, 4) / "restart").mkdir()
    keys = settings("Restarts", max_run_time=0, resubmit_on_exit=1, resubmit_command="touch again")
    (tmp_path / "restart/stop").touch()
    starling.simulate(tmp_path, *keys)
    assert not (tmp_path / "again").exists()
    starling.simulate(tmp_path, *keys, "--restart")
    assert (tmp_path / "again").exists()


def test_a_new_run_sets_the_pieces_aside_with_their_checkpoint(starling, tmp_path):
    for _ in range(2):
        starling.simulate(blast(tmp_path, 4), *IN_PIECES)
    (earlier,) = tmp_path.glob("earlier_run_*/**/swift.hdf5")
    assert (earlier.parent / header(earlier, "/")["Pieces"].decode() / "0.hdf5").exists()


def test_a_run_stops_while_there_is_still_time_for_its_slowest_step(starling, tmp_path):
    """Each snapshot takes 2 s. Past 3 s, two more of those would not fit in 7 s."""
    (blast(tmp_path, 4) / "nap").write_text("sleep 2\n")
    slow = settings("Snapshots", run_on_dump=1, dump_command="sh nap")
    log = starling.simulate(tmp_path, *slow, *settings("Restarts", max_run_time=7 / 3600)).stdout
    assert "Stopped by Restarts:max_run_time" in log
    assert len(snapshots(tmp_path)) <= 2
    assert int(steps(tmp_path)[-1, 13]) & 32


def test_the_count_of_snapshots_includes_those_from_before_a_restart(starling, tmp_path):
    starling.simulate(blast(tmp_path, 4), "--steps=2")
    assert "5 snapshot(s) in" in starling.simulate(tmp_path, "--restart").stdout


def test_a_rank_opens_only_its_share_of_the_initial_conditions(starling, tmp_path):
    whole, case = (make_case("uniform", tmp_path / name, 24) for name in ("whole", "case"))
    starling.simulate(whole, "--steps=0")
    (case / "pieces").mkdir()
    cut_into_pieces(case / "ics.hdf5", case / "pieces/ics", 24)
    program = under_strace(starling, tmp_path / "calls", "openat")
    program.simulate(case, "--steps=0", *settings("InitialConditions", file_name="pieces"), ranks=6)
    opened = files_opened(case / "pieces/ics", tmp_path / "calls")
    assert len(opened) == 6
    assert max(opened) <= 24 / 6 + 2
    assert all_datasets(case / "snap_0000.hdf5") == all_datasets(whole / "snap_0000.hdf5")


@pytest.mark.debian
def test_help_and_a_lone_run_work_in_a_shell_under_srun(starling, tmp_path):
    step = {"SLURM_JOB_ID": "7", "SLURM_JOBID": "7", "SLURM_STEP_ID": "0", "SLURM_STEPID": "0", "SLURM_PROCID": "0"}
    step |= {"SLURM_NODELIST": "localhost", "SLURM_STEP_NODELIST": "localhost", "SLURM_STEP_NUM_TASKS": "1"}
    for words in ["--help"], ["groups", "--help"]:
        assert "Usage" in starling(tmp_path, *words, env=step | {"SLURM_STEP_NUM_TASKS": "4"}).stdout
    assert starling(tmp_path, *case_flags(small_case(tmp_path)), "params.yml", env=step).status == 0
    assert starling(tmp_path, "--version", ranks=3).stdout.count("Starling") == 1


@pytest.mark.long
def test_the_archive_measures_scaling_on_a_machine_that_has_only_a_shell(starling, tmp_path):
    archive, root = tmp_path / "archive.tar.gz", tmp_path / "root"
    pack = [sys.executable, REPOSITORY / "bench/portable/pack.py", archive, f"--starling={starling.path}", "--size=20"]
    subprocess.run(pack, check=True)
    shutil.unpack_archive(archive, root)
    for name in "bin", "dev", "proc", "sys", "tmp":
        (root / name).mkdir()
    shutil.copy(shutil.which("busybox"), root / "bin")
    script = "ip link set lo up; hostname localhost; for n in dev proc sys; do mount --rbind /$n $n; done; "
    script += "chroot . /bin/busybox --install -s /bin; PATH=/bin exec $(which chroot) . /starling-scaling/measure.sh 2"
    command = ["unshare", "--map-root-user", "--mount", "--net", "--uts", "sh", "-ec", script]
    table = subprocess.run(command, cwd=root, stdout=subprocess.PIPE, text=True, check=True).stdout
    assert len(re.findall(r"^\| \w+ \| (1 \| 2|2 \| 1) \| [\d.]+ \| \d+% \| [\d.]+ \|", table, re.M)) == 4
