"""The table and the plot of a campaign."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from matplotlib.figure import Figure

from starling_tools.campaign.job import Job
from starling_tools.figures import new_figure
from starling_tools.logs import read_steps

_TITLES = {
    "seconds": "Time in steps [s]",
    "speed_up": "Speed-up",
    "efficiency": "Efficiency [%]",
    "idle": "Idle on rank 0 [%]",
}


@dataclass(frozen=True)
class Timing:
    updates: int
    seconds: float
    idle_seconds: float

    @staticmethod
    def of(job: Job) -> "Timing":
        _, steps = read_steps(job.folder)
        return Timing(int(steps[7:9].max(axis=0).sum()), steps[12].sum() / 1e3, steps[14].sum() / 1e3)

    @property
    def rate(self) -> float:
        return self.updates / self.seconds


def measure(jobs: Sequence[Job]) -> dict[Job, dict[str, float]]:
    """Of the jobs that succeeded. Rates are compared, since a weak study's sizes are only near their targets."""
    timings = {job: Timing.of(job) for job in jobs if job.succeeded()}
    if not timings:
        return {}
    base = min(timings, key=lambda job: (job.cores, job.ranks))
    return {
        job: {
            "updates": timing.updates,
            "seconds": timing.seconds,
            "speed_up": timing.rate / timings[base].rate,
            "efficiency": 100 * timing.rate / timings[base].rate * base.cores / job.cores,
            "idle": 100 * timing.idle_seconds / timing.seconds,
        }
        for job, timing in timings.items()
    }


def write_table(path: Path, states: dict[Job, str], figures: dict[Job, dict[str, float]]) -> None:
    with path.open("w", newline="") as file:
        table = csv.DictWriter(file, ["ranks", "threads", "cores", "state", "updates", *_TITLES])
        table.writeheader()
        for job, state in states.items():
            numbers = {name: round(value, 4) for name, value in figures.get(job, {}).items()}
            table.writerow({"ranks": job.ranks, "threads": job.threads, "cores": job.cores, "state": state} | numbers)


def draw(title: str, figures: dict[Job, dict[str, float]]) -> Figure:
    figure = new_figure(10, 7)
    figure.suptitle(title, parse_math=False)
    panels = dict(zip(_TITLES, figure.subplots(2, 2, sharex=True).flat, strict=True))
    cores = sorted({job.cores for job in figures})
    panels["speed_up"].plot(cores, [count / cores[0] for count in cores], "k:")
    for name, axes in panels.items():
        for threads in sorted({job.threads for job in figures}):
            points = sorted((job.cores, row[name]) for job, row in figures.items() if job.threads == threads)
            axes.plot(*zip(*points, strict=True), "o-", label=f"{threads} thread(s) a rank")
        axes.set(xscale="log", ylabel=_TITLES[name])
        axes.set_xticks(cores, map(str, cores))
        axes.set_xticks([], minor=True)
        if name in ("seconds", "speed_up") and cores[-1] >= 16 * cores[0]:
            axes.set_yscale("log")
        else:
            axes.set_ylim(0, 1.08 * axes.get_ylim()[1])
    for name in ("efficiency", "idle"):
        panels[name].set_xlabel("Cores")
    panels["seconds"].legend()
    return figure
