"""Draw the tasks of a step, and the partition of the box, from a run with --trace."""

import argparse
from pathlib import Path

from starling_tools import figures
from starling_tools.arguments import whole
from starling_tools.errors import UserError
from starling_tools.timeline import chart, trace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("directory", type=Path, nargs="?", default=Path(), help="that holds trace_RANK.json (default: this one)")
    add("--step", type=whole(0), metavar="N", help="(default: the last of those with the most active particles)")
    figures.add_output_argument(parser, "png, pdf, svg or jpg")


def run(options: argparse.Namespace) -> None:
    directory = options.directory.parent if options.directory.is_file() else options.directory
    ranks = trace.read(directory)
    output = figures.check_output(options.output or directory / "timeline.png")
    steps = trace.whole_steps(ranks)
    if not steps:
        raise UserError(f"The traces in {directory} hold no whole step. Trace a smaller run, or use more ranks.")
    step = max(reversed(steps), key=ranks[0].active.__getitem__) if options.step is None else options.step
    if step not in steps:
        raise UserError(f"The traces hold steps {steps[0]} to {steps[-1]}, and not {step}.")

    heights = (2.2 + min(0.4 * chart.lanes_of(ranks), 12), 3.6)
    figure = figures.new_figure(13, sum(heights))
    above, below = figure.subfigures(2, 1, squeeze=False, height_ratios=heights)[:, 0]
    chart.draw_step(above, ranks, step)
    chart.draw_partition(below, ranks, step)
    figures.save(figure, output)
