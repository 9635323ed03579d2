"""One row of a table that compares Starling with SWIFT, at its best cell settings, on one core."""

import argparse
from pathlib import Path

from compare import WORKLOADS, Cost, measure, positive, program, summary, tuned_cells
from markdown_table import print_head, print_row


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("workdir", type=Path, help="the cases and runs are kept here")
    add("--swift", type=program, metavar="PATH")
    add("--starling", type=program, default=str(WORKLOADS.parents[1] / "build/bin/starling"), metavar="PATH")
    add("--particles", type=positive, nargs="+", default=[10000])
    add("--seed", type=positive, default=1)
    add("--steps", type=positive, help="stop after this many steps")
    add("--tune-steps", type=int, default=20, help="of each trial of SWIFT's settings; with 0, it keeps the case's own")
    add("--repeats", type=positive, default=1, help="of Starling's runs")


def _limits(steps: int | None) -> list[str]:
    return ["--threads=1", *(["-n", str(steps)] if steps else [])]


def run_starling(case: Path, options: argparse.Namespace, *flags: str) -> Cost:
    command = [options.starling, *_limits(options.steps), *flags]
    return summary([measure(case, "starling", command) for _ in range(options.repeats)])


def print_race_head() -> None:
    print_head("Particles", "SWIFT's cells", "SWIFT, s", "Starling, s", "Speed-up", "SWIFT, MB", "MB", "Ratio")


def race(case: Path, options: argparse.Namespace, *flags: str) -> None:
    cells = tuned_cells(case, [options.swift, *_limits(options.tune_steps), *flags]) if options.tune_steps else None
    theirs = measure(
        case, "swift", [options.swift, *_limits(options.steps), *flags, *(cells.options() if cells else [])]
    )
    ours = run_starling(case, options, *flags)
    times = (f"{theirs.seconds:.1f}", f"{ours.seconds:.1f}", f"{theirs.seconds / ours.seconds:.1f}")
    memory = (f"{theirs.megabytes:.0f}", f"{ours.megabytes:.0f}", f"{ours.megabytes / theirs.megabytes:.2f}")
    print_row(f"{ours.particles:,}", cells or "the case's", *times, *memory)
