#!/usr/bin/env python3
"""Time the giant impact of workloads/impact.py on one core, and print a Markdown table.

With --swift, the rows compare Starling with a SWIFT that was built for --scheme, at its best cell settings.
Without it, they show what a wider box and a larger h_max cost Starling.
"""

import argparse
import shutil
import sys
from pathlib import Path

import h5py

from compare import INPUTS, WORKLOADS, Cost, Failure, measure, output_of, positive, program, summary, tool, tuned_cells
from markdown_table import print_head, print_row


def prepared(particles: int, options: argparse.Namespace) -> Path:
    case: Path = options.workdir / f"impact-{particles}-{options.seed}"
    if not (case / "flags").exists():
        output_of("impact.py", "make", case, particles, options.seed)
    return case


def flags(options: argparse.Namespace, steps: int | None) -> list[str]:
    wide_kernel = ["-P", "SPH:resolution_eta:1.487"] * (options.scheme == "remix")
    return ["--threads=1", *wide_kernel, *(["-n", str(steps)] if steps else [])]


def run_starling(case: Path, options: argparse.Namespace, *keys: str) -> Cost:
    command = [options.starling, *flags(options, options.steps), f"--param=SPH:scheme:{options.scheme}", *keys]
    return summary([measure(case, "starling", command) for _ in range(options.repeats)])


def race(case: Path, options: argparse.Namespace) -> None:
    cells = tuned_cells(case, [options.swift, *flags(options, options.tune_steps)])
    theirs = measure(case, "swift", [options.swift, *flags(options, options.steps), *cells.options()])
    ours = run_starling(case, options)
    times = (f"{theirs.seconds:.1f}", f"{ours.seconds:.1f}", f"{theirs.seconds / ours.seconds:.1f}")
    memory = (f"{theirs.megabytes:.0f}", f"{ours.megabytes:.0f}", f"{ours.megabytes / theirs.megabytes:.2f}")
    print_row(f"{ours.particles:,}", cells, *times, *memory)
    if not options.steps:
        for name in ("swift", "starling"):
            print(name, tool("impact.py", "score", case / name).stdout, end="", file=sys.stderr)


def in_wider_box(case: Path, factor: float) -> Path:
    wide = case / "wide"
    wide.mkdir(exist_ok=True)
    for name in INPUTS:
        shutil.copy(case / name, wide)
    with h5py.File(wide / "ics.hdf5", "r+") as file:
        box = file["Header"].attrs["BoxSize"]
        file["Header"].attrs["BoxSize"] = factor * box
        file["PartType0/Coordinates"][...] += (factor - 1) / 2 * box
    return wide


def vary(case: Path, options: argparse.Namespace) -> None:
    usual = run_starling(case, options)
    others = (run_starling(in_wider_box(case, 100), options), run_starling(case, options, "--param=SPH:h_max:1e4"))
    print_row(f"{usual.particles:,}", f"{usual.seconds:.1f}", *(f"{run.seconds / usual.seconds:.2f}" for run in others))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("workdir", type=Path, help="the cases and runs are kept here")
    add("--swift", type=program, metavar="PATH")
    add("--starling", type=program, default=str(WORKLOADS.parents[1] / "build/bin/starling"), metavar="PATH")
    add("--scheme", choices=("planetary", "remix"), default="planetary")
    add("--particles", type=positive, nargs="+", default=[10000])
    add("--seed", type=positive, default=1)
    add("--steps", type=positive, help="stop after this many steps")
    add("--tune-steps", type=positive, default=20, help="of each trial of SWIFT's settings")
    add("--repeats", type=positive, default=1, help="of Starling's runs")
    options = parser.parse_args()
    if options.swift:
        print_head("Particles", "SWIFT's cells", "SWIFT, s", "Starling, s", "Speed-up", "SWIFT, MB", "MB", "Ratio")
    else:
        print_head("Particles", "Seconds", "With a box 100 times wider", "With an h_max beyond the box")
    try:
        for particles in options.particles:
            (race if options.swift else vary)(prepared(particles, options), options)
    except Failure as failure:
        sys.exit(str(failure))


if __name__ == "__main__":
    main()
