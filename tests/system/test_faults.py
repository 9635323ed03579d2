"""A fault in mid-run ends all ranks with one message, and the run can go on from its last checkpoint."""

import os
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from harness import LAUNCHER, case_flags, snapshots
from restart_case import (
    CHECKPOINT,
    EVERY_STEP,
    PREVIOUS,
    after_snapshot,
    assert_same_results,
    attempt,
    blast,
    results,
    steps,
    the_error,
    universe,
    wrapped,
)
from small_case import all_datasets, settings, stored

SIDE = 8
NO_GRACE = {"OMPI_MCA_odls_base_sigkill_timeout": "0"}


@pytest.fixture(scope="module")
def unbroken(starling, tmp_path_factory) -> dict:
    case = blast(tmp_path_factory.mktemp("unbroken"), SIDE)
    starling.simulate(case)
    return results(case)


@pytest.fixture
def case(tmp_path) -> Path:
    return blast(tmp_path / "case", SIDE)


def assert_resumes(starling, case: Path, unbroken: dict) -> None:
    assert list(case.rglob("*.partial")) == []
    starling.simulate(case, "--restart")
    assert_same_results(case, unbroken)


@pytest.fixture
def small_disk(tmp_path) -> Iterator[Path]:
    """A file system of 4 MB, which is mounted only in the namespace of one process and goes with it."""
    point = tmp_path / "disk"
    point.mkdir()
    script = (
        'mount -t tmpfs -o size=4m tmpfs "$0" && mkdir "$0/ro" && mount -t tmpfs -o ro tmpfs "$0/ro" && echo && cat'
    )
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, point]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("This user may not make a mount namespace.")
        yield Path(f"/proc/{holder.pid}/root{point}")


ROOMS = [
    pytest.param(output, ranks, room, marks=pytest.mark.long)
    for output in ("Restarts", "Snapshots")
    for ranks in (1, 3)
    for room in (0, 4, 16, 40, 72, 96)
]


@pytest.mark.parametrize(("output", "ranks", "room"), [("Restarts", 2, 60), ("Snapshots", 1, 60), *ROOMS])
def test_a_full_disk(starling, case, unbroken, small_disk, output, ranks, room):
    (case / "disk").symlink_to(small_disk)
    hook = after_snapshot(case, 1, f"cat /dev/zero >disk/filler 2>/dev/null; truncate -s -{room}K disk/filler")
    flags = [*EVERY_STEP, *hook, *settings(output, subdir="disk")]
    message = the_error(attempt(starling, case, *flags, ranks=ranks, env=NO_GRACE), 1)
    assert "disk full" in message

    (small_disk / "filler").unlink()
    home = case / "restart" if output == "Restarts" else case
    shutil.copytree(small_disk, home, dirs_exist_ok=True)
    (case / "disk").unlink()
    assert_resumes(starling, case, unbroken)


@pytest.mark.parametrize("output", ["Restarts", "Snapshots"])
def test_a_read_only_folder_is_found_before_the_first_step(starling, case, small_disk, output):
    outcome = attempt(starling, case, *EVERY_STEP, *settings(output, subdir=small_disk / "ro"))
    assert "Read-only file system" in the_error(outcome, 2)
    assert not (case / "timesteps.txt").exists()


@pytest.mark.debian
def test_a_limit_on_the_size_of_files(starling, case):
    assert "File too large" in the_error(attempt(wrapped(starling, case, "ulimit -f 100"), case), 1)
    assert list(case.glob("snap*")) == []


@pytest.mark.parametrize(("output", "ranks"), [("Restarts", 2), ("Snapshots", 1)])
def test_a_removed_folder(starling, case, unbroken, output, ranks):
    flags = [*EVERY_STEP, *after_snapshot(case, 1, "mv folder moved"), *settings(output, subdir="folder")]
    assert "its folder has been removed" in the_error(attempt(starling, case, *flags, ranks=ranks, env=NO_GRACE), 1)
    shutil.copytree(case / "moved", case / "restart" if output == "Restarts" else case, dirs_exist_ok=True)
    shutil.rmtree(case / "moved")
    assert_resumes(starling, case, unbroken)


def test_a_removed_working_directory(starling, case):
    outcome = attempt(starling, case, *after_snapshot(case, 1, f"rm -r '{case}'"))
    assert "snap_0002.hdf5: its folder has been removed" in the_error(outcome, 1)


@pytest.mark.debian
def test_a_killed_rank(starling, case, unbroken):
    hook = after_snapshot(case, 1, "kill -KILL $(cat pid.1)")
    outcome = attempt(wrapped(starling, case), case, *EVERY_STEP, *hook, ranks=2, env=NO_GRACE)
    assert outcome.status == 128 + signal.SIGKILL
    assert "rank 1" in outcome.output
    starling.simulate(case, "--restart")
    assert_same_results(case, unbroken)


def test_a_rank_that_stops_answering(starling, case, unbroken):
    hook = after_snapshot(case, 1, "kill -STOP $(cat pid.2)")
    outcome = attempt(wrapped(starling, case), case, "--watchdog=0.5", *EVERY_STEP, *hook, ranks=3, env=NO_GRACE)
    assert "Rank 2 has shown no sign of life for 0.5 s, while rank 1 waits for " in the_error(outcome, 1)
    starling.simulate(case, "--restart")
    assert_same_results(case, unbroken)


def test_the_watchdog_waits_for_a_busy_rank_and_for_a_suspended_job(starling, case):
    hook = after_snapshot(case, 1, "sleep 2; kill -STOP $(cat pid.*); sleep 2; kill -CONT $(cat pid.*)")
    wrapped(starling, case).simulate(case, "--watchdog=1", *hook, ranks=2)
    assert list(case.glob(".*")) == []


def test_memory_running_out(starling, tmp_path):
    case = universe(tmp_path, 5)
    starling.simulate(case, "--steps=0", *settings("Restarts", onexit=1))
    saved = (case / CHECKPOINT).read_bytes()
    capped = wrapped(starling, case, "ulimit -v 2000000")
    huge = settings("PowerSpectrum", grid_side_length=2048)
    assert "Out of memory on rank" in the_error(attempt(capped, case, "--restart", *huge, ranks=2, env=NO_GRACE), 1)
    assert (case / CHECKPOINT).read_bytes() == saved


def test_a_collapsing_step_leaves_a_checkpoint_from_which_a_lower_limit_goes_on(starling, case, unbroken):
    starling.simulate(case, "--steps=0", *settings("Restarts", onexit=1))
    for step, ranks in [(2, 2), (3, 1)]:
        outcome = attempt(starling, case, "--restart", *settings("TimeIntegration", dt_min=0.02), ranks=ranks)
        assert "below TimeIntegration:dt_min" in the_error(outcome, 1)
        assert [stored(case / name, "Run/Step")[0] for name in (PREVIOUS, CHECKPOINT)] == [1, step]
    assert_resumes(starling, case, unbroken)


def kill_at_random(starling, case: Path, rng: np.random.Generator, step_count: int) -> bool:
    """Start a run and kill all its ranks, soon after a random step or during the first write after it.
    Returns False if the run ended first."""
    ranks, step, during_write, delay = (
        rng.integers(1, 4),
        rng.integers(step_count - 2),
        rng.random() < 0.5,
        rng.random(),
    )
    launcher = [LAUNCHER, "-np", str(ranks)] if ranks > 1 else []
    interval = settings("Restarts", enable=1, delta_hours=rng.choice([0, 0.03 / 3600]))
    command = [*launcher, wrapped(starling, case).path, *case_flags(case), "--threads=1", *interval, "params.yml"]
    log = case / "timesteps.txt"
    with subprocess.Popen(command, cwd=case, env=os.environ | NO_GRACE, stdout=subprocess.DEVNULL) as run:

        def wait_until(condition) -> None:
            while run.poll() is None and not condition():
                time.sleep(0.002)

        wait_until(lambda: log.exists() and log.read_text().count("\n   ") >= step)
        if during_write:
            wait_until(lambda: any(case.glob("*.partial")) or any(case.glob("restart/*.partial")))
        time.sleep(delay * (0.005 if during_write else 0.03))
        for path in case.glob("pid.*") if run.poll() is None else []:
            with suppress(ProcessLookupError):
                os.kill(int(path.read_text()), signal.SIGKILL)
    return run.returncode != 0


@pytest.mark.parametrize("seeds", [range(3), pytest.param(range(3, 203), marks=pytest.mark.long)], ids=len)
def test_runs_killed_at_random_finish_with_the_unbroken_bits(starling, tmp_path, unbroken, seeds):
    in_a_write = 0
    for seed in seeds:
        rng = np.random.default_rng(seed)
        case = blast(tmp_path / str(seed), SIDE)
        while not kill_at_random(starling, case, rng, len(unbroken["timesteps.txt"])):
            shutil.rmtree(case)
            blast(case, SIDE)
        in_a_write += any(case.rglob("*.partial"))
        for path in snapshots(case):
            assert all(unbroken[f"{path.name}/{name}"] == data for name, data in all_datasets(path).items()), seed

        layout = {"ranks": int(rng.integers(1, 5)), "threads": int(rng.integers(1, 3))}
        starling.simulate(case, "--restart-or-start", *settings("Restarts", enable=1), **layout)
        assert steps(case)[-1, 1] == 0.04
        assert_same_results(case, unbroken)
        shutil.rmtree(case)
    print(f"{in_a_write} of {len(seeds)} runs were killed during a write.")
    assert in_a_write >= len(seeds) // 4
