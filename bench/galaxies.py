#!/usr/bin/env python3
"""Time a case of workloads/galaxy.py on one core, beside a SWIFT that was built for EAGLE. Prints a Markdown table."""

import argparse
import sys

from compare import Failure, output_of, tool
from swift_race import add_arguments, print_race_head, race


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--form", choices=("disc", "quiet", "ps2020", "box"), default="disc")
    options = parser.parse_args()
    if not options.swift:
        parser.error("--swift is required")
    print_race_head()
    try:
        for particles in options.particles:
            case = options.workdir / f"{options.form}-{particles}-{options.seed}"
            output_of("galaxy.py", "make", options.form, case, f"--particles={particles}", f"--seed={options.seed}")
            race(case, options)
            for name in () if options.steps else ("swift", "starling"):
                print(name, tool("galaxy.py", "score", options.form, case / name).stdout, end="", file=sys.stderr)
    except Failure as failure:
        sys.exit(str(failure))


if __name__ == "__main__":
    main()
