#!/usr/bin/env python3
"""Time each feature as users call it, beside a peer or a limit, and print a Markdown table.

Example: features.py --particles 5e4 1e6 --only files analysis

Times are CPU times on one thread, the least of the repeats. A command is timed as a whole process, and so is its
baseline. The group `coulomb` needs the package openmm, and is left out unless it is named.
"""

import argparse
import tempfile
from pathlib import Path

import feature_commands
import feature_coulomb
import feature_files
import feature_steps
from compare import positive, program
from feature_trial import Trial
from markdown_table import print_head, print_row

GROUPS = {
    "sph": feature_steps.sph,
    "potentials": feature_steps.potentials,
    "python": feature_steps.python_calls,
    "files": feature_files.files,
    "analysis": feature_commands.analysis,
    "ics": feature_commands.ics,
    "plot": feature_commands.plot,
    "coulomb": feature_coulomb.periodic,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--starling", type=program, default=str(Path(__file__).resolve().parents[1] / "build/bin/starling"))
    add("--workdir", type=Path, help="keep the inputs here, and use them again")
    add("--particles", type=float, nargs="+", default=[5e4, 1e6], help="at least 5e4")
    add("--only", nargs="+", choices=GROUPS, default=[name for name in GROUPS if name != "coulomb"])
    add("--repeats", type=positive, default=2)
    options = parser.parse_args()
    print_head("Feature", "Particles", "Seconds", "Baseline", "Its seconds", "Ratio")
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.only:
            for particles in map(round, options.particles):
                folder = Path(options.workdir or scratch).resolve() / str(particles)
                folder.mkdir(parents=True, exist_ok=True)
                for row in GROUPS[name](Trial(Path(options.starling).resolve(), folder, particles, options.repeats)):
                    ours, theirs = f"{row.seconds:.3g}", f"{row.baseline_seconds:.3g}"
                    ratio = f"{row.seconds / row.baseline_seconds:.2f}"
                    print_row(row.feature, f"{particles:,}", ours, row.baseline, theirs, ratio)


if __name__ == "__main__":
    main()
