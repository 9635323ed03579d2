"""Where jobs run: on this machine in turn, or under Slurm."""

import getpass
import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from starling_tools.campaign.job import Job
from starling_tools.errors import UserError

# As in jobscripts/slurm.sh. Slurm refuses each beside an option that starts as one of its rivals does.
RIVALS_OF_DEFAULTS = {
    "--hint=nomultithread": ("--hint", "--threads-per-core", "--ntasks-per-core", "--extra-node-info", "-B"),
    "--mem=0": ("--mem=", "--mem-per-", "--mem "),
}


class Runner(Protocol):
    def launcher(self, job: Job, program: str) -> list[str]:
        """The usual words before the program's name."""

    def start(self, job: Job) -> None: ...

    def held(self, jobs: Sequence[Job]) -> set[Job]:
        """Those that are queued or running."""


class Local:
    def launcher(self, job: Job, program: str) -> list[str]:
        return ["mpirun", "-np", str(job.ranks), "--map-by", f"slot:PE={job.threads}"]

    def start(self, job: Job) -> None:
        subprocess.run(["sh", "job.sh"], cwd=job.folder, stdin=subprocess.DEVNULL, check=False)

    def held(self, jobs: Sequence[Job]) -> set[Job]:
        return set()


@dataclass(frozen=True)
class Slurm:
    options: Sequence[str]

    def launcher(self, job: Job, program: str) -> list[str]:
        """As in jobscripts/slurm.sh, which gives the reasons."""
        binding = [f"--cpus-per-task={job.threads}", "--distribution=block:block", "--cpu-bind=cores"]
        return ["srun", f"--mpi={_plugin_for(program)}", *binding, "--kill-on-bad-exit"]

    def start(self, job: Job) -> None:
        size = [f"--ntasks={job.ranks}", f"--cpus-per-task={job.threads}", "--exclusive"]
        options = [*size, *self._defaults(), *self.options]
        answer = _ask(job, "sbatch", "--parsable", f"--job-name=starling-{job.name}", *options, "job.sh")
        (job.folder / "slurm-id").write_text(answer.split(";")[0].strip())

    def held(self, jobs: Sequence[Job]) -> set[Job]:
        """The whole queue is asked for, since `squeue --jobs` fails on a job that Slurm has forgotten."""
        ids = {job: path.read_text() for job in jobs if (path := job.folder / "slurm-id").exists()}
        if not ids:
            return set()
        queue = _ask(next(iter(ids)), "squeue", "--noheader", "--format=%A", "-u", getpass.getuser()).split()
        return {job for job, number in ids.items() if number in queue}

    def _defaults(self) -> list[str]:
        """Those that no option of the user's rules out."""
        given = [f"{option} " for option in self.options]  # The space tells --mem from --mem-bind.
        return [
            default
            for default, rivals in RIVALS_OF_DEFAULTS.items()
            if not any(one.startswith(rivals) for one in given)
        ]


def _plugin_for(program: str) -> str:
    libraries = subprocess.run([program, "--version"], capture_output=True, text=True, check=False).stdout
    usual = "pmix" if "Open MPI" in libraries else "cray_shasta" if "CRAY" in libraries else "pmi2"
    return os.environ.get("SLURM_MPI_TYPE", usual)


def _ask(job: Job, *command: str) -> str:
    done = subprocess.run(command, cwd=job.folder, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode != 0:
        raise UserError(f"{command[0]} failed for the job {job.name}: {done.stderr}")
    return done.stdout
