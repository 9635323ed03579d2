#!/usr/bin/env python3
"""The placement study of Yoshii, Tramm, Siegel and Beckman: rate, efficiency and energy against threads.

It prints a Markdown table and draws a plot. Efficiency is the rate over the threads times the one-thread rate of
the default configuration. Flags after -- go to `starling xs`, as in: xs_study.py -- -s small -p 20000
"""

import argparse
import os
from dataclasses import dataclass
from pathlib import Path

from matplotlib.figure import Figure

from markdown_table import print_head, print_row
from xs_report import run

CONFIGURATIONS = {
    "default": "--pinning=none --memory=first-touch --no-huge-pages",
    "numactl": "--pinning=none --memory=interleave --no-huge-pages",
    "numag": "--pinning=equal --memory=replicate --no-huge-pages",
    "numag + huge pages": "--pinning=equal --memory=replicate --huge-pages",
}
MEASURES = ["Million lookups/s", "Efficiency (%)", "Microjoules a lookup"]


@dataclass(frozen=True)
class Point:
    configuration: str
    threads: int
    measures: tuple[float, float, float | None]


def measure(starling: str, thread_counts: list[int], flags: list[str]) -> list[Point]:
    points: list[Point] = []
    print_head("Configuration", "Threads", *MEASURES)
    for name, placement in CONFIGURATIONS.items():
        for threads in thread_counts:
            report = run([starling, "xs", "-k", "0", "-G", "unionized", *flags, *placement.split(), f"-t{threads}"])
            rate = report.rate / 1e6
            base = points[0].measures[0] if points else rate
            energy = None if report.joules is None else 1e6 * report.joules / report.lookups
            points.append(Point(name, threads, (rate, 100 * rate / (threads * base), energy)))
            print_row(name, threads, *("unavailable" if m is None else f"{m:.3g}" for m in points[-1].measures))
    return points


def draw(points: list[Point], path: Path) -> None:
    figure = Figure(figsize=(12, 3.8), layout="constrained")
    for column, title in enumerate(MEASURES):
        axes = figure.add_subplot(1, len(MEASURES), column + 1, xlabel="Threads", title=title)
        known = [(point, value) for point in points if (value := point.measures[column]) is not None]
        if not known:
            axes.text(0.5, 0.5, "No readable RAPL counters", ha="center")
            axes.set_axis_off()
            continue
        for name in CONFIGURATIONS:
            line = [(point.threads, value) for point, value in known if point.configuration == name]
            axes.plot(*zip(*line, strict=True), marker="o", label=name)
        axes.set_xticks(sorted({point.threads for point in points}))
        axes.set_ylim(bottom=0)
    figure.axes[0].legend()
    figure.savefig(path)


def main() -> None:
    processors = len(os.sched_getaffinity(0))
    doublings = [2**power for power in range(processors.bit_length())]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--starling", default="build/bin/starling")
    parser.add_argument("--threads", type=int, nargs="+", default=[*doublings, processors], help="1 is always run")
    parser.add_argument("--plot", type=Path, default=Path("xs_study.png"))
    parser.add_argument("flags", nargs="*")
    options = parser.parse_args()
    if min(options.threads) < 1:
        parser.error("--threads must be at least 1")
    if not options.plot.parent.is_dir():
        parser.error(f"--plot: there is no folder {options.plot.parent}")
    draw(measure(options.starling, sorted({1, *options.threads}), options.flags), options.plot)


if __name__ == "__main__":
    main()
