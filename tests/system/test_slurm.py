"""The job script, on a real Slurm."""

from pathlib import Path

import pytest

from harness import REPOSITORY, case_flags
from restart_case import after_snapshot, assert_same_results, blast, results
from slurm_cluster import slurm  # noqa: F401
from small_case import settings

# ruff: noqa: F811
SMALL = ["--nodes=1", "--ntasks-per-node=2", "--cpus-per-task=1", "--output=job.log"]


def run_job(slurm, starling, case: Path, options: list[str], flags: list[str]) -> dict[str, str]:
    """Submit the case, and follow it through its requeues to its end."""
    script = [REPOSITORY / "jobscripts/slurm.sh", *case_flags(case), *flags, "params.yml"]
    number = slurm("sbatch", "--parsable", *SMALL, *options, *script, cwd=case, env={"STARLING": str(starling.path)})

    def has_ended() -> bool:
        job = slurm.job(number)
        if job["Reason"] == "BeginTime" and job["JobState"] == "PENDING":
            slurm.release(number)
        return job["JobState"] in ("COMPLETED", "FAILED", "TIMEOUT", "CANCELLED")

    slurm.wait_until(has_ended, timeout=600)
    return slurm.job(number)


@pytest.mark.parametrize("warning", ["by hand", pytest.param("of the time limit", marks=pytest.mark.long)])
@pytest.mark.debian
def test_a_warned_job_requeues_itself_until_the_run_is_done(slurm, starling, tmp_path, warning):
    whole, case = blast(tmp_path / "whole", 8), blast(tmp_path / "job", 8)
    starling.simulate(whole)
    if warning == "by hand":
        options, flags = [], after_snapshot(case, 1, 'scancel --batch --signal=USR1 "$SLURM_JOB_ID"; sleep 2')
    else:
        # Five snapshots, each of 20 s, do not fit in a minute. The run must see that for itself.
        options, flags = ["--time=1", "--signal=B:USR1@1"], settings("Snapshots", run_on_dump=1, dump_command="sh nap")
        (case / "nap").write_text("sleep 20\n")
    job = run_job(slurm, starling, case, options, flags)
    log = (case / "job.log").read_text()
    assert (job["JobState"], job["ExitCode"]) == ("COMPLETED", "0:0"), log
    assert int(job["Restarts"]) == log.count("Stopped by") == log.count("Restarting after step") > 0
    assert_same_results(case, results(whole))


@pytest.mark.long
def test_a_failed_job_is_not_requeued(slurm, starling, tmp_path):
    job = run_job(slurm, starling, blast(tmp_path, 4), [], settings("SPH", CFL_condition=-1))
    assert (job["JobState"], job["ExitCode"], job["Restarts"]) == ("FAILED", "2:0", "0")
