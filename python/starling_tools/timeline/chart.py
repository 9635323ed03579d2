"""One step as a lane for each worker, and the cells of each rank."""

from collections import defaultdict

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import SubFigure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.typing import ColorType

from starling_tools.figures import UnitNames
from starling_tools.timeline.trace import Rank, Span

_PAIRS = colormaps["tab20"](range(20))
_COLOURS = [tuple(_PAIRS[i]) for i in (0, 2, 4, 6, 8, 10, 12, 16, 18, 1, 3, 5)]  # Not the greys.
_OTHER, _IDLE, _WAITING = "0.45", "0.93", "#b7d3e8"
_MOST_LABELS = 48


def _bars(
    axes: Axes, lane: float, spans: list[Span], origin: float, height: float, colours: ColorType | list[ColorType]
) -> None:
    stretches = [(span.start - origin, span.end - span.start) for span in spans]
    axes.broken_barh(stretches, (lane - height / 2, height), facecolors=colours, linewidth=0)


def lanes_of(ranks: list[Rank]) -> int:
    return sum(rank.workers + (len(ranks) > 1) for rank in ranks)


def draw_step(figure: SubFigure, ranks: list[Rank], step: int) -> None:
    """Hosts have clocks of their own, so ranks are aligned on the exchange that ends the step."""
    axes, spans = figure.subplots(), [rank.during(step) for rank in ranks]
    length = max(rank.steps[step].end - rank.steps[step].start for rank in ranks)
    spent: dict[str, float] = defaultdict(float)
    for task in (task for tasks, _ in spans for task in tasks):
        spent[task.name] += task.end - task.start
    colour = dict(zip(sorted(spent, key=lambda name: -spent[name]), _COLOURS, strict=False))

    labels: list[str] = []
    for number, (rank, (tasks, waits)) in enumerate(zip(ranks, spans, strict=True)):
        origin = rank.steps[step].end - length
        for worker in range(rank.workers):
            lane, own = len(labels), [task for task in tasks if task.worker == worker]
            _bars(axes, lane, [rank.steps[step]], origin, 0.7, _IDLE)
            _bars(axes, lane, own, origin, 0.7, [colour.get(task.name, _OTHER) for task in own])
            stolen = [task.start - origin for task in own if task.stolen]
            axes.plot(stolen, np.full(len(stolen), lane - 0.42), "kv", markersize=3)
            labels.append(f"rank {number}, worker {worker}")
        if len(ranks) > 1:
            _bars(axes, len(labels), waits, origin, 0.3, _WAITING)
            for name, marker in (("send", "C3^"), ("receive", "C0v")):
                moments = [task.start - origin for task in tasks if task.name == name]
                axes.plot(moments, np.full(len(moments), len(labels)), marker, markersize=4)
            labels.append(f"rank {number}, messages")

    every = -(-len(labels) // _MOST_LABELS)
    axes.set_yticks(range(0, len(labels), every), labels[::every])
    axes.set(xlim=(0, length), ylim=(len(labels) - 0.5, -0.6), xlabel="Time since the step began [ms]")
    available = sum(rank.workers * (rank.steps[step].end - rank.steps[step].start) for rank in ranks)
    steals = sum(task.stolen for tasks, _ in spans for task in tasks)

    def patch(shade: ColorType, name: str, time: float) -> Patch:
        return Patch(facecolor=shade, label=f"{name} ({time / available:.0%})")

    entries: list[Patch | Line2D] = [patch(shade, name, spent[name]) for name, shade in colour.items()]
    if len(spent) > len(colour):
        entries.append(patch(_OTHER, "other tasks", sum(spent.values()) - sum(spent[name] for name in colour)))
    entries.append(patch(_IDLE, "idle or serial", available - sum(spent.values())))
    entries.append(
        Line2D([], [], color="k", marker="v", markersize=3, linestyle="", label=f"stolen ({steals:,} tasks)")
    )
    if len(ranks) > 1:
        entries.append(Patch(facecolor=_WAITING, label="a message is awaited"))
        entries.append(Line2D([], [], color="C3", marker="^", linestyle="", label="message sent"))
        entries.append(Line2D([], [], color="C0", marker="v", linestyle="", label="message received"))
    figure.legend(handles=entries, loc="outside lower center", ncols=6, frameon=False)
    axes.set_title(f"Step {step}: {ranks[0].active[step]:,} active particles, {length:.3g} ms")


def draw_partition(figure: SubFigure, ranks: list[Rank], step: int) -> None:
    """The cells that each of three planes cuts, in the colours of their ranks."""
    cells = np.concatenate([rank.cells_at(step) for rank in ranks])
    owner = np.repeat(range(len(ranks)), [len(rank.cells_at(step)) for rank in ranks])
    palette = colormaps["tab10"] if len(ranks) <= 10 else colormaps["turbo"].resampled(len(ranks))
    shades = palette(range(len(ranks)))
    centres = cells.mean(axis=1)
    through = centres[np.linalg.norm(centres - np.median(centres, axis=0), axis=1).argmin()]
    unit = UnitNames(1, ranks[0].length_unit, 1).of_length()
    for axes, (x, y, z) in zip(figure.subplots(1, 3), ((0, 1, 2), (0, 2, 1), (1, 2, 0)), strict=True):
        cut = (cells[:, 0, z] <= through[z]) & (through[z] <= cells[:, 1, z])
        corners = np.stack([cells[cut][:, [0, 1, 1, 0], x], cells[cut][:, [0, 0, 1, 1], y]], axis=-1)
        axes.add_collection(
            PolyCollection(list(corners), facecolors=shades[owner[cut]], edgecolors="k", linewidths=0.4, alpha=0.8)
        )
        axes.set(
            xlabel=f"{'xyz'[x]} [{unit}]",
            ylabel=f"{'xyz'[y]} [{unit}]",
            title=f"Cells at {'xyz'[z]} = {through[z]:.3g}",
        )
        axes.set_aspect("equal", adjustable="datalim")
        axes.autoscale()
    if len(ranks) <= 16:
        entries = [
            Patch(facecolor=shade, alpha=0.8, label=f"rank {rank}: {(owner == rank).sum():,} cells")
            for rank, shade in enumerate(shades)
        ]
        figure.legend(handles=entries, loc="outside right center", frameon=False)
