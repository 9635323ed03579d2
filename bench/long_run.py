#!/usr/bin/env python3
"""What a long run pays: a checkpoint of a million particles against a full step, and memory over 10,000 steps."""

import argparse
import re
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from starling_tools.cases import CASES, size_for

STEPS = 10_000


def prepare(name: str, directory: Path, particles: int) -> list[str]:
    setup = CASES[name].build(size_for(CASES[name], particles), np.random.default_rng(1))
    setup.write(directory)
    return [*setup.flags.split(), "--threads=1", "params.yml"]


def checkpoint_cost(starling: Path, directory: Path) -> None:
    command = [str(starling), *prepare("uniform", directory, 10**6), "-n", "2", "-P", "Restarts:onexit:1"]
    said = subprocess.run(command, cwd=directory, capture_output=True, text=True, check=True).stdout
    seconds = float(re.findall(r"Checkpoint of .*\((.+) s\)", said)[0])
    step = np.loadtxt(directory / "timesteps.txt")[1:, 12].min() / 1e3
    megabytes = (directory / "restart/swift.hdf5").stat().st_size / 1e6
    print(f"A checkpoint of {megabytes:.0f} MB takes {seconds:.2f} s, or {seconds / step:.2f} full steps.")


def memory_growth(starling: Path, directory: Path) -> None:
    """Gas and gravity, through a collapse and a bounce, with a checkpoint each second."""
    keys = ["TimeIntegration:dt_max:1e-4", "Restarts:enable:1", f"Restarts:delta_hours:{1 / 3600}"]
    command = [str(starling), *prepare("evrard", directory, 2000), "-n", str(STEPS), *(f"-P{key}" for key in keys)]
    megabytes = []
    with subprocess.Popen(command, cwd=directory, stdout=subprocess.DEVNULL) as run:
        while run.poll() is None:
            megabytes += [
                int(kb) / 1e3 for kb in re.findall(r"VmRSS:\s+(\d+)", Path(f"/proc/{run.pid}/status").read_text())
            ]
            time.sleep(0.1)
    if run.returncode != 0:
        raise SystemExit("The long run failed.")
    steps = len(np.loadtxt(directory / "timesteps.txt"))
    peaks = ", ".join(f"{part.max():.1f}" for part in np.array_split(megabytes, 4))
    print(f"Peak memory in each quarter of {steps:,} steps: {peaks} MB.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--starling", type=Path, default=Path("build/bin/starling"))
    starling = parser.parse_args().starling.resolve()
    for measure in (checkpoint_cost, memory_growth):
        with tempfile.TemporaryDirectory(dir=".") as directory:
            measure(starling, Path(directory))


if __name__ == "__main__":
    main()
