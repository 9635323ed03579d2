"""A workload that the benchmarks run without snapshots, and time from its log."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from compare import INPUTS

BENCH = Path(__file__).resolve().parent
PARTICLES_PER_CUBED_SIZE = 2  # In uniform, clustered and box.
UPDATES, MILLISECONDS = 8, 12  # Columns of the log.
ALL_ACTIVE = "--param=TimeIntegration:dt_max:5e-8"
CORES = len(os.sched_getaffinity(0))
# Open MPI's defaults, which the tests' launcher gives up so that ranks can share cores.
USUAL_MPI = {"OMPI_MCA_mpi_yield_when_idle": "0", "OMPI_MCA_btl_vader_single_copy_mechanism": "cma"}


@dataclass(frozen=True)
class Case:
    starling: Path
    folder: Path
    steps: int
    as_on_a_network: bool = False  # Large messages then move only while both sides call MPI.

    def run(self, *options: str, ranks: int = 1, threads: int = 1, preload: str = "") -> str:
        launcher = [str(BENCH.parent / "tests" / "mpirun-local"), "-np", str(ranks), "env", f"LD_PRELOAD={preload}"]
        flags = (self.folder / "flags").read_text().split()
        program = [str(self.starling), "--no-io", f"--steps={self.steps}", f"--threads={threads}"]
        command = [*launcher, *program, *options, *flags, "params.yml"]
        usual = USUAL_MPI if ranks * threads <= CORES and not self.as_on_a_network else {}
        return self._call("env", *(f"{key}={value}" for key, value in usual.items() if key not in os.environ), *command)

    def twin(self, name: str) -> "Case":
        """The same inputs in a folder of their own."""
        folder = self.folder / name
        if not folder.exists():
            folder.mkdir()
            for file in INPUTS:
                (folder / file).symlink_to(self.folder / file)
        return replace(self, folder=folder)

    def log(self) -> NDArray[np.float64]:
        """The columns, without step 0."""
        return np.loadtxt(self.folder / "timesteps.txt")[1:].T

    def predict(self, *options: str) -> list[list[str]]:
        said = self._call(str(self.starling), "model", *options)
        return [line.replace("|", "").split() for line in said.splitlines()[2:]]

    def _call(self, *command: str) -> str:
        return subprocess.run(command, cwd=self.folder, stdout=subprocess.PIPE, text=True, check=True).stdout


def measured(program: Path, folder: Path, *options: str) -> dict[str, float]:
    """What measure.py reports of a run on one thread."""
    command = [sys.executable, BENCH / "workloads" / "measure.py", folder, "--", program, "--threads=1", *options]
    return dict(json.loads(subprocess.check_output(list(map(str, command)))))


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--starling", type=Path, default=BENCH.parent / "build/bin/starling")
    parser.add_argument("--workdir", type=Path, help="keep the cases here, and use them again")


@contextmanager
def prepared(name: str, particles: float, steps: int, options: argparse.Namespace) -> Iterator[Case]:
    size = round((particles / PARTICLES_PER_CUBED_SIZE) ** (1 / 3))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(options.workdir or scratch).resolve() / f"{name}-{size}"
        if not (folder / "flags").exists():
            maker = [sys.executable, str(BENCH / "workloads" / "make_case.py"), name, str(folder), f"--size={size}"]
            subprocess.run(maker, stdout=subprocess.DEVNULL, check=True)
        yield Case(options.starling.resolve(), folder, steps)
