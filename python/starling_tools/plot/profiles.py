"""Profiles along a line or a radius, against the exact solution where there is one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure

from starling_tools.cases import gresho, noh, sod, zeldovich
from starling_tools.common.arrays import Floats
from starling_tools.exact import evrard, sedov
from starling_tools.exact.flow import Flow
from starling_tools.plot.snapshot import Matter, Snapshot

_MOST_POINTS = 20_000
_SHELLS = 25


def _evrard(radius: Floats, time: float) -> Flow:
    sphere = next(evrard.evolve([time], shells=500))
    return Flow(*(np.interp(radius, sphere.radius, values, right=np.nan) for values in sphere.flow))


def _pancake(x: Floats, a: float) -> Flow:
    q = zeldovich.WAVE.label(x - zeldovich.BOX / 2, a)
    return Flow(zeldovich.MEAN_DENSITY * zeldovich.WAVE.compression(q, a), zeldovich.WAVE.velocity(q, a), np.nan)


def _plummer(radius: Floats, time: float) -> Flow:
    """With the radial dispersion in place of the velocity."""
    return Flow(3 / (4 * np.pi) * (1 + radius**2) ** -2.5, (1 + radius**2) ** -0.25 / np.sqrt(6), np.nan)


@dataclass(frozen=True)
class Problem:
    symmetry: Literal["plane", "axis", "sphere"]
    exact: Callable[[Floats, float], Flow] | None = None  # Of the coordinate, and the time or the scale factor.
    until: float = np.inf  # When that stops holding.
    reach: float = np.inf  # The largest coordinate to show.
    logarithmic: bool = False
    source: str = "Exact"
    field: str = "density"  # The one whose map tells most.


PROBLEMS = {
    "sod": Problem("plane", sod.exact, until=0.25),
    "sedov": Problem("sphere", sedov.solve, until=0.12, reach=0.5),
    "noh": Problem("sphere", noh.exact, until=0.7, reach=0.35),
    "gresho": Problem(
        "axis", lambda r, _: Flow(1.0, gresho.orbital_speed(r), gresho.balancing_pressure(r)), reach=0.5, field="speed"
    ),
    "evrard": Problem("sphere", _evrard, until=4, logarithmic=True, source="Fine 1D mesh"),
    "zeldovich": Problem("plane", _pancake, until=0.999 * zeldovich.WAVE.collapse_scale_factor),
    "plummer": Problem("sphere", _plummer, logarithmic=True),
}


def _coordinate(matter: Matter, symmetry: str, centre: Floats) -> tuple[Floats, Floats]:
    """Each particle's place on the horizontal axis, and the part of its velocity that is shown."""
    velocity = matter["Velocities"]
    if symmetry == "plane":
        return matter.position[:, 0], velocity[:, 0]
    if symmetry == "axis":
        radius, direction = gresho.polar(matter.position)
    else:
        offset = matter.position - centre
        if matter.periods is not None:
            offset -= matter.periods * np.round(offset / matter.periods)
        radius = np.linalg.norm(offset, axis=1)
        direction = offset / np.where(radius > 0, radius, 1)[:, None]
    return radius, (velocity * direction).sum(axis=1)


def _shells(radius: Floats, speed: Floats, mass: Floats) -> tuple[Floats, list[Floats]]:
    """The middles of logarithmic shells, with their densities and radial dispersions."""
    inner, outer = np.sort(radius)[min(20, len(radius) // 2)], radius.max()
    edges = np.geomspace(inner or 1e-3 * outer or 1, 1.001 * outer or 2, _SHELLS + 1)
    total, first, second = (np.histogram(radius, edges, weights=mass * speed**power)[0] for power in range(3))
    total[total == 0] = np.nan
    dispersion = np.sqrt(np.abs(second / total - (first / total) ** 2))
    return np.sqrt(edges[1:] * edges[:-1]), [total / (4 / 3 * np.pi * np.diff(edges**3)), dispersion]


def _draw_exact(panels: Sequence[Axes], snapshot: Snapshot, problem: Problem, x: Floats) -> None:
    date = snapshot.scale_factor if snapshot.expands else max(snapshot.time, 1e-9)
    if problem.exact is None or date > problem.until:
        return
    grid = (np.geomspace if problem.logarithmic else np.linspace)(x.min(), x.max(), 1000)
    for axes, values in zip(panels, problem.exact(grid, date), strict=False):
        axes.plot(grid, np.broadcast_to(values, grid.shape), color="C3", linewidth=1.2, label=problem.source)


def draw(figure: SubFigure, snapshot: Snapshot, centre: Floats | None) -> None:
    """Of the gas if there is any. With a `centre`, the profile is radial and has no exact solution."""
    matter, units = snapshot.matter[0], snapshot.units
    general = Problem("plane") if snapshot.dimension == 1 and matter.is_gas else Problem("sphere", logarithmic=True)
    problem = PROBLEMS.get(snapshot.case or "", general) if centre is None else general
    if centre is None:
        centre = snapshot.box / 2 if problem.exact and matter.is_gas else snapshot.centre
    x, speed = _coordinate(matter, problem.symmetry, centre * (np.arange(3) < snapshot.dimension))

    direction = {"plane": "x", "axis": r"\phi", "sphere": "r"}[problem.symmetry]
    labels = [
        f"Density\n[{units.of_density(snapshot.dimension if matter.is_gas else 3)}]",
        (f"Velocity $v_{direction}$" if matter.is_gas else "Radial dispersion") + f"\n[{units.of_speed()}]",
        f"Pressure\n[{units.of_pressure(snapshot.dimension)}]",
    ]
    if matter.is_gas:
        shown = np.flatnonzero((x > 0.05 * matter.smoothing_length * problem.logarithmic) & (x < problem.reach))
        shown = np.random.default_rng(0).permutation(shown)[:_MOST_POINTS]
        x, columns = x[shown], [values[shown] for values in (matter["Densities"], speed, matter["Pressures"])]
    else:
        x, columns = _shells(x, speed, matter["Masses"])

    panels = list(figure.subplots(len(columns), sharex=True, squeeze=False)[:, 0])
    for axes, values, label in zip(panels, columns, labels, strict=False):
        axes.plot(x, values, ".", markersize=2 if matter.is_gas else 7, rasterized=True, label=matter.name)
        axes.set_ylabel(label)
    if problem.logarithmic:
        for axes in panels[::2]:
            axes.set(xscale="log", yscale="log")
    if x.size:
        _draw_exact(panels, snapshot, problem, x)
    panels[0].legend(markerscale=3 if matter.is_gas else 1)
    panels[-1].set_xlabel(f"{'x' if problem.symmetry == 'plane' else 'r'} [{snapshot.length_unit}]")
