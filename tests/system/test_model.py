"""`starling model`, on what --record has written. Nothing here is timed: the recorded costs are taken as given."""

import re
import shutil
import subprocess

import numpy as np
import pytest

from harness import make_case
from restart_case import assert_same_results, results, the_error, universe

SIDE = 16


@pytest.fixture(scope="module")
def recorded(starling, tmp_path_factory):
    case = universe(tmp_path_factory.mktemp("recorded"), SIDE)
    starling.simulate(case, "--record")
    return case


def predict(starling, case, *arguments) -> np.ndarray:
    """The seconds of each row."""
    outcome = starling(case, "model", *arguments, threads=None)
    assert outcome.status == 0, outcome.output
    assert outcome.stdout.startswith("Simulated")
    return np.array([float(line.split()[2]) for line in outcome.stdout.splitlines()[2:]])


def jobs_in(path) -> np.ndarray:
    """Rows of kind, rank, peer, ticket, seconds and bytes."""
    return np.array([words for line in path.read_text().splitlines() if len(words := line.split()) == 6], float)


def test_recording_on_several_ranks_changes_no_result_and_can_be_played(starling, tmp_path, recorded):
    starling.simulate(universe(tmp_path / "with", SIDE), "--record", ranks=3)
    starling.simulate(universe(tmp_path / "without", SIDE))
    assert_same_results(tmp_path / "with", results(tmp_path / "without"))
    assert_same_results(recorded, results(tmp_path / "without"))
    assert (predict(starling, tmp_path, "--ranks", "1,4", "with") > 0).all()


def test_one_core_takes_the_sum_of_all_tasks_and_more_cores_take_less(starling, tmp_path, recorded):
    (alone,) = predict(starling, recorded, "--ranks=1", f"--schedule={tmp_path}/jobs")
    assert alone == pytest.approx(jobs_in(tmp_path / "jobs")[:, 4].sum(), rel=1e-3)
    two_threads, two_ranks = (
        predict(starling, recorded, *layout)[0] for layout in (["--ranks=1", "-t2"], ["--ranks=2"])
    )
    assert alone / 2 < min(two_threads, two_ranks) <= max(two_threads, two_ranks) < alone


def test_of_two_recordings_each_task_keeps_its_least_time(starling, tmp_path, recorded):
    starling.simulate(universe(tmp_path, SIDE), "--record")

    def seconds(*folders):
        predict(starling, tmp_path, *folders, "--ranks=1", "--schedule=jobs")
        return jobs_in(tmp_path / "jobs")[:, 4]

    np.testing.assert_array_equal(seconds(recorded, tmp_path), np.minimum(seconds(recorded), seconds(tmp_path)))


def test_recordings_of_two_cases_are_refused(starling, tmp_path, recorded):
    starling.simulate(universe(tmp_path, SIDE - 4), "--record", "--steps=1")
    assert "has other tasks" in the_error(starling(tmp_path, "model", recorded, "."), 2)


@pytest.mark.parametrize("network", ["--latency=1000", "--bandwidth=0.01"])
def test_a_slow_network_slows_several_ranks_and_not_one(starling, recorded, network):
    fast, slow = (predict(starling, recorded, "--ranks=1,4", *extra) for extra in ([], [network]))
    assert slow[0] == fast[0]
    assert slow[1] > fast[1]


def test_the_messages_are_those_of_a_real_run(starling, tmp_path):
    """The grid deals the cells alike in both. Only charts and news are estimated."""
    case = make_case("sedov", tmp_path, 24)
    real = starling.simulate(case, "--record", "--verbose=2", "--steps=20", "--partition=grid", ranks=4).stdout
    sent = sum(map(float, re.findall(r"^Step [1-9].* (\S+) MB sent", real, re.MULTILINE)))
    predict(starling, case, "--ranks=4", "--partition=grid", "--schedule=jobs")
    assert jobs_in(case / "jobs")[:, 5].sum() / 1e6 == pytest.approx(sent, rel=0.1)


@pytest.mark.parametrize(("latency", "bandwidth"), [(2, 12.5), (100, 0.1)])
def test_simgrid_agrees(starling, tmp_path, recorded, latency, bandwidth):
    network = [f"--latency={latency}", f"--bandwidth={bandwidth}"]
    (ours,) = predict(starling, recorded, "--ranks=4", "--threads=2", *network, f"--schedule={tmp_path}/jobs")
    replay = starling.path.with_name("simgrid_replay")
    if not replay.exists():
        pytest.skip("The benchmarks have not been built.")
    theirs = subprocess.check_output([replay, tmp_path / "jobs", "4", "2", str(latency), str(bandwidth)])
    assert ours == pytest.approx(float(theirs), rel=0.15)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda data: data[:-1], "damaged or cut short"),
        (lambda data: data[:60] + bytes([data[60] ^ 1]) + data[61:], "damaged or cut short"),
        (lambda data: b"", "no workload"),
        (lambda data: data[: data.index(b"\n") + 1], "no step after step 0"),
    ],
)
def test_a_spoilt_recording_is_refused(starling, tmp_path, recorded, spoil, words):
    (tmp_path / "workload_0.bin").write_bytes(spoil((recorded / "workload_0.bin").read_bytes()))
    assert words in the_error(starling(tmp_path, "model"), 2)


def test_files_that_are_missing_or_of_another_run_are_refused(starling, tmp_path, recorded):
    assert "--record" in the_error(starling(tmp_path, "model"), 2)
    starling.simulate(universe(tmp_path, SIDE), "--record", "--steps=1", ranks=2)
    shutil.copy(recorded / "workload_0.bin", tmp_path / "workload_1.bin")
    assert "different runs" in the_error(starling(tmp_path, "model"), 2)


@pytest.mark.parametrize("option", ["--ranks=0", "--ranks=100000", "--latency=nan", "--bandwidth=0", "--partition=x"])
def test_a_value_out_of_range_is_refused(starling, recorded, option):
    assert option.split("=")[0] in the_error(starling(recorded, "model", option), 2)
