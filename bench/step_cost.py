#!/usr/bin/env python3
"""Measure what a step costs on one core, and print Markdown tables.

size    `uniform` from 10^5 to 10^7 particles: an update, the memory of a particle, and the start.
active  `clustered` at a million particles: steps by how many particles they update, against a full one.
"""

import argparse
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from markdown_table import print_head, print_row
from timed_case import ALL_ACTIVE, BENCH, GAS_UPDATES, MILLISECONDS, UPDATES, Case, add_options, prepared


def measured(case: Case) -> tuple[dict[str, float], NDArray[np.float64]]:
    """The costs of a whole run on one thread, and its log."""
    measure = [sys.executable, BENCH / "workloads" / "measure.py", case.folder, "--"]
    return json.loads(subprocess.check_output([*map(str, measure), *case.command("--threads=1")])), case.log()


def size(options: argparse.Namespace) -> None:
    """The start is all of the run but the steps after step 0. It and each step keep their least time."""
    print_head("Particles", "ns an update", "Bytes a particle", "The start, in full steps")
    for particles in (1e5, 1e6, 1e7):
        with prepared("uniform", particles, 12, options) as case:
            runs = [measured(case) for _ in range(options.repeats)]
        costs, log = runs[0]
        update = np.min([log[MILLISECONDS] for _, log in runs], axis=0).sum() / 1e3 / log[GAS_UPDATES].sum()
        start = min(costs["wall_seconds"] - log[MILLISECONDS].sum() / 1e3 for costs, log in runs)
        steps = start / (update * costs["particles"])
        print_row(f"{costs['particles']:,}", f"{1e9 * update:.0f}", costs["bytes_per_particle"], f"{steps:.1f}")


def active(options: argparse.Namespace) -> None:
    with prepared("clustered", 1e6, 64, options) as case:
        replace(case, steps=2).run(ALL_ACTIVE)
        full = case.log()[MILLISECONDS].min()
        logs = []
        for courant in (0.1, 0.09, 0.085):  # Each puts another number of particles on the shortest step.
            case.run(f"--param=SPH:CFL_condition:{courant}")
            logs.append(case.log())
    updates, milliseconds = np.hstack(logs)[[UPDATES, MILLISECONDS]]
    decades = np.round(np.log10(updates))
    print_head("Active", "Steps", "Median ms", f"Share of a full step of {full:.0f} ms")
    for decade in np.unique(decades):
        chosen = decades == decade
        median = np.median(milliseconds[chosen])
        span = f"{updates[chosen].min():,.0f} to {updates[chosen].max():,.0f}"
        print_row(span, int(chosen.sum()), f"{median:.3g}", f"1/{full / median:.0f}")


def main() -> None:
    studies = {study.__name__: study for study in (size, active)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("study", choices=studies)
    add_options(parser)
    parser.add_argument("--repeats", type=int, default=1, help="for size")
    options = parser.parse_args()
    studies[options.study](options)


if __name__ == "__main__":
    main()
