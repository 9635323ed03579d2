"""A galaxy face-on and edge-on, with its star formation history and its phase diagram."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from starling_tools.common import units
from starling_tools.common.arrays import Floats
from starling_tools.errors import UserError
from starling_tools.figures import new_figure
from starling_tools.plot import maps
from starling_tools.plot.snapshot import STARS, Matter, Snapshot

_HISTORY_BINS, _PHASE_BINS = 20, 80


def _turn_face_on(snapshot: Snapshot, parts: list[Matter], centre: Floats) -> None:
    """About the spin of the inner half of the gas."""
    offsets = [snapshot.offsets(part.position, centre) for part in parts]
    distance = np.linalg.norm(offsets[0], axis=1)
    inner = distance <= np.median(distance)
    velocity = parts[0]["Velocities"][inner]
    spin = np.cross(offsets[0][inner], velocity - velocity.mean(axis=0)).sum(axis=0)
    axes = np.linalg.svd(spin[None])[2][[1, 2, 0]]
    for part, offset in zip(parts, offsets, strict=True):
        part.position = centre + offset @ axes.T


def _draw_history(axes: Axes, snapshot: Snapshot, stars: Matter | None) -> None:
    """From the births of the stars that the snapshot holds."""
    axes.set(title="Star formation history", xlabel="Scale factor" if snapshot.expands else "Time [Myr]")
    axes.set_ylabel(r"Rate [M$_\odot$/yr]")
    dates = np.empty(0) if stars is None else stars["BirthScaleFactors" if snapshot.expands else "BirthTimes"]
    formed = dates != -1
    if stars is None or not formed.any():
        return
    span = dates[formed].min(), snapshot.scale_factor if snapshot.expands else snapshot.time
    masses, edges = np.histogram(dates[formed], _HISTORY_BINS, span, weights=stars["InitialMasses"][formed])
    years = np.diff(edges) * snapshot.units.time / units.YEAR
    if snapshot.expands:
        years /= snapshot.expansion_rate((edges[1:] + edges[:-1]) / 2)
    else:
        edges *= snapshot.units.time / (1e6 * units.YEAR)
    axes.stairs(masses * snapshot.units.mass / units.SOLAR_MASS / years, edges, fill=True)


def _draw_phases(axes: Axes, snapshot: Snapshot, gas: Matter) -> None:
    per_atom = snapshot.units.mass / (snapshot.units.length * snapshot.scale_factor) ** 3 / units.PROTON_MASS
    values = gas["Densities"] * gas["ElementMassFractions"][:, 0] * per_atom, np.maximum(gas["Temperatures"], 1)
    edges = [np.geomspace(each.min() / 2, each.max() * 2, _PHASE_BINS) for each in values]
    masses = np.histogram2d(*values, edges, weights=gas["Masses"])[0]
    shown = axes.pcolormesh(edges[0], edges[1], masses.T / masses.sum(), norm="log", rasterized=True)
    axes.set(title="Phases of the gas", xscale="log", yscale="log")
    axes.set(xlabel=r"Hydrogen atoms [cm$^{-3}$]", ylabel="Temperature [K]")
    axes.figure.colorbar(shown, label="Share of the mass")


def draw(snapshot: Snapshot, centre: Floats | None, width: float | None, pixels: int) -> Figure:
    if not snapshot.forms_stars:
        raise UserError(f"{snapshot.path} has no gas of a run with --star-formation. Try --kind=projection.")
    gas = snapshot.matter[0]
    stars = Matter(snapshot.path, STARS, gas.periods) if snapshot.has_stars else None
    parts = [gas] if stars is None else [gas, stars]
    if centre is None:
        centre = gas.position[gas["Densities"].argmax()] if snapshot.periodic else np.median(parts[-1].position, axis=0)
    width = width or (snapshot.box.min() / 10 if snapshot.periodic else 7 * _half_radius(parts[-1], centre))
    _turn_face_on(snapshot, parts, centre)

    figure = new_figure(6 * (len(parts) + 1), 8.5)
    *columns, curves = figure.subfigures(1, len(parts) + 1, squeeze=False)[0]
    for column, matter in zip(columns, parts, strict=True):
        for axes, axis in zip(column.subplots(2, 1, height_ratios=[2, 1]), (2, 1), strict=True):
            view = maps.View(centre, width * np.array([1, 1, 0.51]), axis, sliced=False, pixels=pixels)
            image = maps.render(snapshot, matter, view)
            maps.draw(axes, snapshot, matter, view, image, maps.colour_scale([image]))
            axes.set_title(f"{matter.name}, {'face-on' if axis == 2 else 'edge-on'}")
    history, phases = curves.subplots(2, 1)
    _draw_history(history, snapshot, stars)
    _draw_phases(phases, snapshot, gas)
    figure.suptitle(snapshot.date)
    return figure


def _half_radius(matter: Matter, centre: Floats) -> float:
    return float(np.median(np.linalg.norm(matter.position - centre, axis=1))) or 1.0
