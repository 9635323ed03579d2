#!/usr/bin/env python3
"""Measure how Starling scales, and print Markdown tables.

  cores    Threads and ranks against one core, beside what `starling model` predicts from a run on one core.
  delay    Full steps on 2 ranks, with and without 1 ms on every message.
  balance  The three cuts on many ranks, which may share cores: work is counted in each thread's own time.
  model    Simulated scaling from a run on one core and, with --simgrid, SimGrid's replay of the same schedules.

Times are of the steps after step 0. Runs are made in turn, and each step keeps its least time over the repeats.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from markdown_table import print_head, print_row

BENCH = Path(__file__).resolve().parent
PARTICLES_PER_CUBED_SIZE = 2
UPDATES, MILLISECONDS = 8, 12
EFFORT = re.compile(
    r"^Step (\d+), (\w+) active: work (\S+) ms a rank, busiest (\S+) .*; (\S+) MB sent, at most (\d+)", re.M
)


@dataclass(frozen=True)
class Case:
    starling: Path
    folder: Path
    steps: int

    def run(self, *options: str, ranks: int = 1, threads: int = 1, preload: str = "") -> str:
        launcher = [str(BENCH.parent / "tests" / "mpirun-local"), "-np", str(ranks), "env", f"LD_PRELOAD={preload}"]
        flags = [
            *(self.folder / "flags").read_text().split(),
            "--no-io",
            f"--steps={self.steps}",
            f"--threads={threads}",
        ]
        return self._call(*launcher, str(self.starling), *flags, *options, "params.yml")

    def log(self) -> NDArray[np.float64]:
        return np.loadtxt(self.folder / "timesteps.txt")[1:].T

    def predict(self, *options: str) -> list[list[str]]:
        said = self._call(str(self.starling), "model", *options)
        return [line.replace("|", "").split() for line in said.splitlines()[2:]]

    def _call(self, *command: str) -> str:
        return subprocess.run(command, cwd=self.folder, stdout=subprocess.PIPE, text=True, check=True).stdout


def cores(case: Case, options: argparse.Namespace) -> None:
    count = len(os.sched_getaffinity(0))
    layouts = [(1, 1), (1, count), (count, 1)]
    times: dict[tuple[int, int], list[NDArray[np.float64]]] = {layout: [] for layout in layouts}
    predictions: dict[tuple[int, int], list[float]] = {layout: [] for layout in layouts}
    for _ in range(options.repeats):
        case.run("--record")
        for ranks, threads in layouts:
            case.run(ranks=ranks, threads=threads)
            times[ranks, threads].append(case.log()[MILLISECONDS] / 1e3)
            predictions[ranks, threads].append(float(case.predict(f"--ranks={ranks}", f"--threads={threads}")[0][2]))

    seconds = {layout: np.min(runs, axis=0).sum() for layout, runs in times.items()}
    print_head("Ranks", "Threads", "Seconds", "Efficiency", "Best whole run, s", "Simulated, s")
    for (ranks, threads), taken in seconds.items():
        efficiency = seconds[1, 1] / (taken * ranks * threads)
        whole, predicted = min(map(sum, times[ranks, threads])), min(predictions[ranks, threads])
        print_row(ranks, threads, f"{taken:.2f}", f"{efficiency:.0%}", f"{whole:.2f}", f"{predicted:.2f}")


def delay(case: Case, options: argparse.Namespace) -> None:
    times: dict[str, list[NDArray[np.float64]]] = {"": [], str(case.starling.with_name("libdelay.so")): []}
    for _ in range(options.repeats):
        for preload, runs in times.items():
            case.run(ranks=2, preload=preload)
            runs.append(case.log()[MILLISECONDS])
    updates = case.log()[UPDATES]
    print_head("Steps", "ms", "With the delay, ms", "Ratio")
    for name, chosen in {"Full": updates == updates.max(), "Others": updates < updates.max()}.items():
        plain, delayed = (np.min(runs, axis=0)[chosen].mean() for runs in times.values())
        print_row(name, f"{plain:.1f}", f"{delayed:.1f}", f"{delayed / plain:.3f}")


def balance(case: Case, options: argparse.Namespace) -> None:
    """The first half of the run is left to the balancer, to learn the costs."""
    print_head("Cut", "Active", "Steps", "Busiest / mean", "MB a step", "Most messages of a rank")
    for cut in ("metis", "curve", "grid"):
        steps = EFFORT.findall(case.run(f"--partition={cut}", "--verbose=2", ranks=options.ranks[-1]))
        for pace in ("most", "some", "few"):
            if rows := [step[2:] for step in steps[len(steps) // 2 :] if step[1] == pace]:
                work, busiest, megabytes, messages = np.array(rows, float).T
                ratio = np.average(busiest, weights=work)
                print_row(cut, pace, len(rows), f"{ratio:.2f}", f"{megabytes.mean():.1f}", int(messages.max()))


def model(case: Case, options: argparse.Namespace) -> None:
    case.run("--record")
    network = ["2", "12.5"]
    simgrid = ["SimGrid, s"] if options.simgrid else []
    print_head("Ranks", "Threads", "Simulated, s", "Efficiency", "Most active, s", "Some, s", "Few, s", *simgrid)
    alone = float(case.predict("--ranks=1")[0][2])
    for ranks in options.ranks:
        layout = [
            f"--ranks={ranks}",
            f"--threads={options.threads}",
            f"--latency={network[0]}",
            f"--bandwidth={network[1]}",
        ]
        row = case.predict(*layout, *(["--schedule=jobs"] if options.simgrid else []))[0]
        if options.simgrid:
            replay = [case.starling.with_name("simgrid_replay"), case.folder / "jobs", *row[:2], *network]
            row.append(subprocess.check_output(replay, text=True).strip())
        print_row(*row[:3], f"{alone / (float(row[2]) * ranks * options.threads):.0%}", *row[5:])


def main() -> None:
    studies = {study.__name__: study for study in (cores, delay, balance, model)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("study", choices=studies)
    parser.add_argument("--starling", type=Path, default=BENCH.parent / "build/bin/starling")
    parser.add_argument("--case", choices=("uniform", "clustered"), default="clustered")
    parser.add_argument("--particles", type=float, default=5e5)
    parser.add_argument("--steps", type=int, default=32)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--ranks", type=int, nargs="+", default=[1, 8, 64], help="for model; balance takes the last")
    parser.add_argument("--threads", type=int, default=1, help="for model")
    parser.add_argument("--simgrid", action="store_true")
    parser.add_argument("--workdir", type=Path, help="keep the cases here, and use them again")
    options = parser.parse_args()
    size = round((options.particles / PARTICLES_PER_CUBED_SIZE) ** (1 / 3))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(options.workdir or scratch).resolve() / f"{options.case}-{size}"
        if not (folder / "flags").exists():
            maker = [
                sys.executable,
                str(BENCH / "workloads" / "make_case.py"),
                options.case,
                str(folder),
                f"--size={size}",
            ]
            subprocess.run(maker, stdout=subprocess.DEVNULL, check=True)
        studies[options.study](Case(options.starling.resolve(), folder, options.steps), options)


if __name__ == "__main__":
    main()
