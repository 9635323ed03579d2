#!/usr/bin/env python3
"""The latency study of Morgenstern, Haensel, Beckmann and Kabadshow, for each pinning and stealing policy.

  coulomb_study.py run zen3.json             1,000 charges, p = 0, d = 3; also draws zen3.png
  coulomb_study.py portability *.json        over the results of several machines or instruction sets

A time is the 75th percentile of 1,000 whole solves. Portability is the harmonic mean of the machines' strong-scaling
efficiencies at their fastest thread counts, and 0 for a policy that one of them lacks.
"""

import argparse
import json
import os
import statistics
import time
from itertools import pairwise, product
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import starling
from markdown_table import print_head, print_row

Times = dict[str, dict[str, float]]  # Milliseconds, by policy and thread count.

POLICIES = [
    ("none", "local-and-remote"),
    *product(("equal", "compact"), ("local-and-remote", "prefer-local", "local-only")),
]


def milliseconds(threads: int, pinning: str, stealing: str) -> list[float]:
    """Of a tenth of the solves."""
    rng = np.random.default_rng(1)
    positions, charges = rng.random((1000, 3)), rng.random(1000)
    solver = starling.Coulomb(order=0, depth=3, threads=threads, pinning=pinning, stealing=stealing)
    result = solver.solve(positions, charges)
    moments = [time.perf_counter()]
    for _ in range(100):
        solver.solve(positions, charges, out=result)
        moments.append(time.perf_counter())
    return [1e3 * (end - start) for start, end in pairwise(moments)]


def run(path: Path, thread_counts: list[int]) -> None:
    times: Times = {}
    figure = Figure(layout="constrained")
    axes = figure.add_subplot(xlabel="Threads", ylabel="Time of a solve (ms)", xticks=thread_counts)
    print_head("Pinning, stealing", *(f"{threads} thread(s), ms" for threads in thread_counts))
    # In turn, so that a change in the machine's load falls on all.
    turns = [[[milliseconds(threads, *policy) for threads in thread_counts] for policy in POLICIES] for _ in range(10)]
    for policy, row in zip(POLICIES, np.percentile(turns, 75, axis=(0, 3)).tolist(), strict=True):
        name = ", ".join(policy)
        times[name] = dict(zip(map(str, thread_counts), row, strict=True))
        print_row(name, *(f"{value:.3f}" for value in row))
        axes.plot(thread_counts, row, marker="o", label=name)
    axes.set_ylim(bottom=0)
    axes.legend(title="Pinning, stealing")
    path.write_text(json.dumps(times, indent=1))
    figure.savefig(path.with_suffix(".png"))


def efficiency(row: dict[str, float]) -> float:
    fastest = min(row, key=row.__getitem__)
    return row["1"] / (int(fastest) * row[fastest])


def portability(machines: list[Times]) -> dict[str, float]:
    names = dict.fromkeys(name for times in machines for name in times)
    return {
        name: statistics.harmonic_mean([efficiency(times[name]) if name in times else 0 for times in machines])
        for name in names
    }


def main() -> None:
    processors = len(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", choices=("run", "portability"))
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--threads", type=int, nargs="+", default=range(1, processors + 1), help="1 is always run")
    options = parser.parse_args()
    try:
        if options.command == "run":
            return run(options.files[0], sorted({1, *options.threads}))
        figures = portability([json.loads(path.read_text()) for path in options.files])
    except (OSError, ValueError) as error:
        raise SystemExit(f"{options.command}: {error}") from None
    print_head("Pinning, stealing", "Portability")
    for name, figure in figures.items():
        print_row(name, f"{figure:.1%}")


if __name__ == "__main__":
    main()
