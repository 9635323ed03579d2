#!/usr/bin/env python3
"""Measure what a step costs on one core, and print Markdown tables.

size    `uniform` from 10^5 to 10^7 particles: an update, the memory of a particle, and the start.
active  `clustered` at a million particles: steps by how many particles they update, against a full one.
"""

import argparse
from dataclasses import replace

import numpy as np

from markdown_table import print_head, print_row
from timed_case import ALL_ACTIVE, MILLISECONDS, UPDATES, Case, add_options, measured, prepared


def whole_run(case: Case) -> tuple[dict[str, float], float]:
    """The costs of a run to the end on one thread, with its snapshots, and the seconds of its steps."""
    return measured(case.starling, case.folder), case.log()[MILLISECONDS].sum() / 1e3


def size(options: argparse.Namespace) -> None:
    """The least of several short runs would be luckier than a long one can be, so times are means."""
    print_head("Particles", "ns an update", "In the steps alone", "Bytes a particle", "Start and files, in full steps")
    for particles, repeats in ((1e5, 10), (1e6, 2), (1e7, 1)):
        with prepared("uniform", particles, 0, options) as case:
            runs = [whole_run(case) for _ in range(repeats * options.repeats)]
        costs = runs[0][0]
        whole, steps = np.mean([(costs["wall_seconds"], steps) for costs, steps in runs], axis=0)
        print_row(
            f"{costs['particles']:,}",
            *(f"{1e9 * seconds / costs['particle_updates']:.0f}" for seconds in (whole, steps)),
            costs["bytes_per_particle"],
            f"{(whole - steps) / steps * costs['particle_updates'] / costs['particles']:.1f}",
        )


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
    print_head("Active", "Steps", "Mean active", "Median ms", "Mean ms", f"The mean, of a full {full:.0f} ms")
    for decade in np.unique(decades):
        chosen = decades == decade
        counts, times = updates[chosen], milliseconds[chosen]
        print_row(
            f"{counts.min():,.0f} to {counts.max():,.0f}",
            len(counts),
            f"{counts.mean():,.0f}",
            f"{np.median(times):.3g}",
            f"{times.mean():.3g}",
            f"1/{full / times.mean():.0f}",
        )


def main() -> None:
    studies = {study.__name__: study for study in (size, active)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("study", choices=studies)
    add_options(parser)
    parser.add_argument("--repeats", type=int, default=1, help="for size: so many times as many runs")
    options = parser.parse_args()
    studies[options.study](options)


if __name__ == "__main__":
    main()
