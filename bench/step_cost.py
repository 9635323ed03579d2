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

from markdown_table import print_head, print_row
from timed_case import ALL_ACTIVE, BENCH, GAS_UPDATES, MILLISECONDS, UPDATES, add_options, prepared


def size(options: argparse.Namespace) -> None:
    """The start is all of the run but the steps after step 0."""
    print_head("Particles", "ns an update", "Bytes a particle", "The start, in full steps")
    for particles in (1e5, 1e6, 1e7):
        with prepared("uniform", particles, 12, options) as case:
            measure = [sys.executable, BENCH / "workloads" / "measure.py", case.folder, "--"]
            costs = json.loads(subprocess.check_output([*map(str, measure), *case.command("--threads=1")]))
            log = case.log()
        seconds = log[MILLISECONDS].sum() / 1e3
        update = seconds / log[GAS_UPDATES].sum()
        start = (costs["wall_seconds"] - seconds) / (update * costs["particles"])
        print_row(f"{costs['particles']:,}", f"{1e9 * update:.0f}", costs["bytes_per_particle"], f"{start:.1f}")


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
    options = parser.parse_args()
    studies[options.study](options)


if __name__ == "__main__":
    main()
