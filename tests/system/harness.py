"""Run the program as a user would, on small cases, and read what it writes."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import pytest

from starling_tools.cases import CASES

REPOSITORY = Path(__file__).resolve().parents[2]
LAUNCHER = REPOSITORY / "tests" / "mpirun-local"
EXAMPLES = REPOSITORY / "examples"


@dataclass(frozen=True)
class Outcome:
    status: int
    stdout: str
    stderr: str

    @property
    def output(self) -> str:
        return self.stdout + self.stderr


@dataclass(frozen=True)
class Program:
    path: Path
    launcher: Path = LAUNCHER

    def __call__(
        self,
        directory: Path,
        *arguments: str,
        ranks: int = 1,
        threads: int | None = 1,
        timeout: float = 120,
        env: dict[str, str] | None = None,
    ) -> Outcome:
        """Run in `directory`, one rank without a launcher. `threads=None` leaves --threads out.

        A run that outlasts `timeout` seconds is taken for a hang and fails the test.
        """
        launcher = [str(self.launcher), "-np", str(ranks)] if ranks > 1 else []
        options = [] if threads is None else [f"--threads={threads}"]
        command = [*launcher, str(self.path), *arguments, *options]
        with subprocess.Popen(
            command,
            cwd=directory,
            env=os.environ | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
        ) as process:
            try:
                stdout, stderr = process.communicate(timeout=timeout)
            except subprocess.TimeoutExpired:
                pytest.fail(f"{' '.join(command)} did not end in {timeout} s:\n{_stop(process)}")
        return Outcome(process.returncode, stdout, stderr)

    def simulate(self, directory: Path, *arguments: str, **how) -> Outcome:
        """Run the case in `directory` with its own flags and `arguments`. It must succeed."""
        outcome = self(directory, *case_flags(directory), *arguments, "params.yml", **how)
        assert outcome.status == 0, outcome.output
        return outcome


def _stop(process: subprocess.Popen) -> str:
    """End a run and return its output. TERM comes first, so that mpirun takes its ranks along."""
    process.terminate()
    try:
        return "".join(process.communicate(timeout=10))
    except subprocess.TimeoutExpired:
        process.kill()
        return "(killed)"


def make_case(name: str, directory: Path, size: int | None = None, seed: int = 1) -> Path:
    """Write a workload's ics.hdf5, params.yml and flags, by default at its smallest size."""
    case = CASES[name]
    case.build(size or case.MINIMUM_SIZE, np.random.default_rng(seed)).write(directory)
    return directory


def make_example(name: str, directory: Path, *arguments: str) -> Path:
    shutil.copytree(EXAMPLES / name, directory, dirs_exist_ok=True)
    subprocess.run([sys.executable, "make_ics.py", *arguments], cwd=directory, check=True)
    return directory


def case_flags(directory: Path) -> list[str]:
    return (directory / "flags").read_text().split()


def count_tasks(directory: Path, kind: str) -> int:
    """On all ranks of a run with --trace."""
    traces = (json.loads(path.read_text())["traceEvents"] for path in directory.glob("trace_*.json"))
    return sum(event["name"] == kind for trace in traces for event in trace)


def snapshots(directory: Path) -> list[Path]:
    """In the order of their numbers."""
    return sorted(directory.glob("*_[0-9][0-9][0-9][0-9].hdf5"))


def load_snapshot(path: Path) -> dict[str, np.ndarray]:
    """Every particle field as stored, under names like "PartType0/Densities", sorted by ID."""
    fields = {}
    with h5py.File(path, "r") as file:
        for species in file:
            if species.startswith("PartType") and "ParticleIDs" in file[species]:
                order = np.argsort(file[species]["ParticleIDs"][:], kind="stable")
                fields |= {f"{species}/{name}": values[:][order] for name, values in file[species].items()}
    return fields
