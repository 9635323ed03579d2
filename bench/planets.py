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

from compare import INPUTS, Failure, output_of, tool
from markdown_table import print_head, print_row
from swift_race import add_arguments, print_race_head, race, run_starling


def prepared(particles: int, options: argparse.Namespace) -> Path:
    case: Path = options.workdir / f"impact-{particles}-{options.seed}"
    if not (case / "flags").exists():
        output_of("impact.py", "make", case, particles, options.seed)
    return case


def flags(options: argparse.Namespace) -> list[str]:
    return ["-P", f"SPH:scheme:{options.scheme}", *["-P", "SPH:resolution_eta:1.487"] * (options.scheme == "remix")]


def against_swift(case: Path, options: argparse.Namespace) -> None:
    race(case, options, *flags(options))
    for name in () if options.steps else ("swift", "starling"):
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
    usual, *others = (
        run_starling(where, options, *flags(options), *more)
        for where, more in ((case, []), (in_wider_box(case, 100), []), (case, ["--param=SPH:h_max:1e4"]))
    )
    print_row(f"{usual.particles:,}", f"{usual.seconds:.1f}", *(f"{run.seconds / usual.seconds:.2f}" for run in others))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_arguments(parser)
    parser.add_argument("--scheme", choices=("planetary", "remix"), default="planetary")
    options = parser.parse_args()
    if options.swift:
        print_race_head()
    else:
        print_head("Particles", "Seconds", "With a box 100 times wider", "With an h_max beyond the box")
    try:
        for particles in options.particles:
            (against_swift if options.swift else vary)(prepared(particles, options), options)
    except Failure as failure:
        sys.exit(str(failure))


if __name__ == "__main__":
    main()
