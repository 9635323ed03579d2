#!/usr/bin/env python3
"""Run `starling xs` and XSBench in turn on one core, and print their rates and memory as a Markdown table.

Build XSBench's openmp-threading with -march=native. The exit status is 1 if two checksums differ.
"""

import argparse

from markdown_table import print_head, print_row
from xs_report import Report, run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--xsbench", required=True, help="XSBench's program")
    parser.add_argument("--starling", default="build/bin/starling")
    parser.add_argument("--sizes", nargs="+", default=["small", "large"])
    parser.add_argument("--repeats", type=int, default=1, help="keep the fastest of this many runs")
    parser.add_argument("--particles", type=int, default=500_000, help="fewer shorten XSBench's slow default run")
    options = parser.parse_args()

    def fastest(program: list[str], flags: str) -> Report:
        return max((run([*program, "-t", "1", *flags.split()]) for _ in range(options.repeats)), key=lambda r: r.rate)

    ours, theirs = [options.starling, "xs"], [options.xsbench]
    print_head("Size", "Run", "Million lookups/s", "Over XSBench's best", "Over its default", "Peak MB")
    for size in options.sizes:
        history, event = f"-s {size}", f"-s {size} -m event"
        shortened = f"{history} -p {options.particles}"
        default, best = fastest(theirs, shortened), fastest(theirs, f"{event} -k 1 -G hash")
        rows = {
            "XSBench": default,
            "XSBench `-m event -k 1 -G hash`": best,
            "Starling": fastest(ours, history),
            "Starling `-m event`": fastest(ours, event),
            "Starling `-k 2`": fastest(ours, f"{history} -k 2"),
        }
        for name, report in rows.items():
            ratios = [f"{report.rate / peer.rate:.1f}" for peer in (best, default)]
            print_row(size, name, f"{report.rate / 1e6:.2f}", *ratios, f"{report.megabytes:.0f}")
        checksums = run([*ours, *shortened.split()]).checksum, rows["Starling `-m event`"].checksum
        if checksums != (default.checksum, best.checksum):
            raise SystemExit(f"The checksums of {size} differ.")


if __name__ == "__main__":
    main()
