"""Projections and slices."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.image import AxesImage

from starling_tools.common.arrays import Floats
from starling_tools.errors import UserError
from starling_tools.plot import materials, smoothing
from starling_tools.plot.snapshot import Matter, Snapshot

FIELDS = ("density", "pressure", "energy", "speed", "material")
_DATASETS = {"pressure": "Pressures", "energy": "InternalEnergies", "material": "MaterialIDs"}
_MOST_DECADES = 4


@dataclass(frozen=True)
class View:
    centre: Floats
    sides: Floats
    axis: int  # The line of sight.
    sliced: bool
    field: str = "density"
    pixels: int = 512

    @property
    def plane(self) -> list[int]:
        return [axis for axis in range(3) if axis != self.axis]


def usual_sides(snapshot: Snapshot, centre: Floats) -> Floats:
    """A periodic box, or a cube around most of the particles of an open one or of a zoom's fine region."""
    if snapshot.periodic and not snapshot.is_zoomed:
        return snapshot.box
    distances = (np.linalg.norm(snapshot.offsets(part.position, centre), axis=1) for part in snapshot.matter)
    reach = max(np.percentile(distance, 95 if snapshot.is_zoomed else 85) for distance in distances)
    reach *= 1.3 if snapshot.materials else 1  # Planets end sharply, and should be seen whole.
    return np.full(3, 2.4 * reach) if reach > 0 else snapshot.box


def render(snapshot: Snapshot, matter: Matter, view: View) -> Floats:
    """Indexed by the first axis of the plane, then the second. Fields other than density are mass-weighted means.

    For the material, a third index gives the density of each.
    """
    pixel = view.sides[view.plane].max() / view.pixels
    columns, rows = np.maximum(np.round(view.sides[view.plane] / pixel), 1).astype(int)
    offset = snapshot.offsets(matter.position, view.centre).T
    places = (offset[view.plane] + view.sides[view.plane, None] / 2) / pixel
    periods = snapshot.box[view.plane] / pixel * snapshot.periodic
    sigma, mass = smoothing.SIGMA_OVER_H * matter.smoothing_length, matter["Masses"]
    if view.sliced:
        depth = np.maximum(sigma, pixel / 4)
        height = np.abs(offset[view.axis]) / depth
        mass *= (height < smoothing.REACH) * np.exp(-0.5 * np.minimum(height, smoothing.REACH) ** 2)
        mass /= np.sqrt(2 * np.pi) * depth

    def smooth(weights: Floats) -> Floats:
        return smoothing.spread(places, sigma / pixel, weights, (columns, rows), periods) / pixel**2

    if view.field == "material":
        ids = matter["MaterialIDs"]
        return np.stack([smooth(mass * (ids == number)) for number in snapshot.materials], axis=-1)
    density = smooth(mass)
    if view.field == "density":
        return density
    values = np.linalg.norm(matter["Velocities"], axis=1) if view.field == "speed" else matter[_DATASETS[view.field]]
    return np.divide(smooth(mass * values), density, out=np.zeros_like(density), where=density > 0)


def having_field(snapshot: Snapshot, field: str | None) -> list[Matter]:
    parts = [part for part in snapshot.matter if part.is_gas or field not in _DATASETS]
    if not parts:
        raise UserError(f"{snapshot.path} has no gas, and so no {field}.")
    return parts


def colour_scale(images: Sequence[Floats]) -> Normalize:
    """Logarithmic if the values span more than a factor of 30."""
    values = np.concatenate([image[image > 0] for image in images])
    if not values.size or images[0].ndim > 2:
        return Normalize(0, values.max(initial=0) or 1)
    low, high = np.percentile(values, [0.5, 100])
    if high > 30 * low:
        return LogNorm(max(low, high / 10**_MOST_DECADES), high, clip=True)
    return Normalize(min(low, 0.9 * high), high)


def pixels_of(image: Floats, scale: Normalize) -> Floats:
    """As matplotlib takes them."""
    return image.T if image.ndim == 2 else materials.paint(image, scale.vmax or 0).swapaxes(0, 1)


def _label(snapshot: Snapshot, view: View) -> str:
    units, comoving = snapshot.units, "comoving " * snapshot.expands
    if view.field == "density":
        name = "Density" if view.sliced or snapshot.dimension < 3 else "Projected density"
        return f"{name} [{comoving}{units.of_density(3 if view.sliced else 2)}]"
    return {
        "pressure": f"Pressure [{comoving}{units.of_pressure(snapshot.dimension)}]",
        "energy": f"Thermal energy per mass [{comoving}{units.of_speed(2)}]",
        "speed": f"Speed [{units.of_speed()}]",
    }[view.field]


def draw(axes: Axes, snapshot: Snapshot, matter: Matter, view: View, image: Floats, scale: Normalize) -> AxesImage:
    (left, bottom), (right, top) = ((view.centre + sign * view.sides / 2)[view.plane] for sign in (-1, 1))
    colours = colormaps[{"Gas": "inferno", "Stars": "bone"}.get(matter.name, "viridis")]
    colours = colours.with_extremes(bad=colours(0.0))
    shown = axes.imshow(pixels_of(image, scale), colours, scale, origin="lower", extent=(left, right, bottom, top))
    across, up = (f"{'xyz'[axis]} [{snapshot.length_unit}]" for axis in view.plane)
    where = f", slice at {'xyz'[view.axis]} = {view.centre[view.axis]:.3g}" * view.sliced
    axes.set(xlabel=across, ylabel=up, title=matter.name + where)
    if view.field == "material":
        materials.add_legend(axes, list(snapshot.materials.values()))
        return shown
    is_wide = right - left > 1.5 * (top - bottom)
    axes.figure.colorbar(shown, label=_label(snapshot, view), location="bottom" if is_wide else "right", shrink=0.8)
    return shown
