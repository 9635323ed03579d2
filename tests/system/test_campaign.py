"""`starling-tools campaign`, on this machine and on a real Slurm."""

import csv
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest

from harness import LAUNCHER, REPOSITORY, make_case
from slurm_cluster import slurm  # noqa: F401
from starling_tools.cli import main

# ruff: noqa: F811
AWKWARD = "it's $(touch planted) `touch planted`; #1"


@pytest.fixture
def campaign(starling, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words: object) -> int:
        how = ["--starling", starling.path, "--steps=2", "--launcher", f"{shlex.quote(str(LAUNCHER))} -np {{ranks}}"]
        return main(["campaign", *map(str, [*how, *words])])

    return run


def table(directory: str | Path = "campaign") -> dict[str, dict[str, str]]:
    with open(Path(directory) / "results.csv") as file:
        return {f"{row['ranks']}x{row['threads']}": row for row in csv.DictReader(file)}


def test_a_strong_study_tabulates_the_logs_and_only_reads_its_case(campaign, tmp_path):
    case = make_case("sedov", tmp_path / AWKWARD)
    (case / "timesteps.txt").write_text("of an earlier run")
    before = {path: path.read_bytes() for path in case.iterdir()}
    study = case.with_name(f"study of {AWKWARD}")
    assert campaign(case, study, "--ranks", 1, 2, "--threads", 1, 2) == 0
    assert {path: path.read_bytes() for path in case.iterdir()} == before
    assert not list(tmp_path.rglob("planted"))

    seconds = {name: np.loadtxt(study / name / "timesteps.txt")[:, 12].sum() / 1e3 for name in table(study)}
    assert set(seconds) == {"1x1", "1x2", "2x1", "2x2"}
    for name, row in table(study).items():
        assert f"on {row['ranks']} rank(s) x {row['threads']} thread(s)" in (study / name / "log").read_text()
        assert float(row["speed_up"]) == pytest.approx(seconds["1x1"] / seconds[name], abs=1e-3)
        assert float(row["efficiency"]) == pytest.approx(100 * float(row["speed_up"]) / int(row["cores"]), abs=0.01)
    assert (study / "scaling.png").stat().st_size > 10_000


def test_a_weak_study_grows_with_the_cores(campaign):
    assert campaign("uniform", "--weak", "--particles", 4000, "--ranks", 1, 2) == 0
    assert int(table()["2x1"]["updates"]) == pytest.approx(2 * int(table()["1x1"]["updates"]), rel=0.15)


def test_counts_may_be_added_but_the_problem_may_not_change(campaign, capsys):
    case = make_case("uniform", Path("mine"))
    (case / "ics.hdf5").rename(case / "other.hdf5")
    (case / "flags").write_text("--hydro -P InitialConditions:file_name:other.hdf5")
    assert campaign("sod", "--particles", 1e13) == 2
    assert [campaign("./mine", "--threads", threads) for threads in (1, 2)] == [0, 0]
    assert list(table()) == ["1x1", "1x2"]
    for encoding, cause in (("utf-8", "holds another campaign"), ("utf-16", "not UTF-8")):
        (case / "flags").write_text("--hydro --limiter", encoding=encoding)
        assert campaign("./mine", "--threads", 3) == 2
        assert cause in capsys.readouterr().err


def test_a_failed_job_is_left_out_and_an_interrupted_one_is_taken_up(campaign, capsys):
    study = ["uniform", "--particles", 4000, "--threads", 1, 2, 3]
    Path("flaky").write_text('case $1 in 1) exit 7;; 2) kill $PPID; exit;; esac\nshift; "$@"\n')
    assert campaign(*study, "--launcher", "sh ../../flaky {threads}") == 1
    assert "1x1 is left out: failed" in capsys.readouterr().err
    assert [(row["state"], row["speed_up"]) for row in table().values()] == [
        ("failed", ""),
        ("interrupted", ""),
        ("done", "1.0"),
    ]
    finished = table()["1x3"]["seconds"]

    assert campaign(*study) == 1
    assert [row["state"] for row in table().values()] == ["failed", "done", "done"]
    assert campaign(*study, "--retry") == 0
    assert table()["1x3"]["seconds"] == finished


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["nowhere"], "neither a directory"),
        (["./mine", "--weak"], "size is fixed"),
        (["sod", "--starling", "absent"], "not a program"),
        (["sod", "taken"], "holds another campaign"),
    ],
)
def test_bad_input_is_named(campaign, capsys, words, cause):
    make_case("uniform", Path("mine"))
    assert campaign("./mine", "taken") == 0
    assert campaign(*words) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.debian
def test_slurm_gets_each_job_once_and_a_cancelled_one_again(slurm, starling, tmp_path):
    study = tmp_path / AWKWARD

    def campaign(sbatch: str) -> str:
        words = ["uniform", study, "--particles=4000", "--steps=2", "--ranks", "1", "2", f"--sbatch={sbatch}"]
        command = [sys.executable, "-m", "starling_tools", "campaign", *words, "--starling", starling.path]
        return slurm(*command, env={"PYTHONPATH": str(REPOSITORY / "python")})

    assert campaign("--hold").count("Starting") == 2
    assert "Starting" not in campaign("--hold")
    held = slurm.job((study / "1x1/slurm-id").read_text())
    assert (held["ReqB:S:C:T"], held["MinMemoryNode"]) == ("0:0:*:1", "0")  # One thread a core, and all memory.
    slurm("scancel", held["JobId"])
    slurm("scontrol", "release", (study / "2x1/slurm-id").read_text())
    assert campaign("--mem-per-cpu=0 --threads-per-core 1").count("Starting") == 1
    slurm.wait_until(lambda: not slurm("squeue", "--noheader"))
    assert "Starting" not in campaign("")
    assert [row["state"] for row in table(study).values()] == ["done", "done"]
    assert "on 2 rank(s)" in (study / "2x1/log").read_text()
