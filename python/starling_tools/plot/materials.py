"""Maps on which each planetary material has its own colour, and density gives the brightness."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.patches import Patch

from starling_tools.common.arrays import Floats

_COLOURS = ("#ff8c2e", "#7fc4ff", "#e8e8e8", "#7ee07e", "#ff6b8e", "#ffe45c", "#c79bff", "#4fe3d0")
_DECADES = 4


def _colours(count: int) -> Floats:
    return np.array([to_rgb(_COLOURS[k % len(_COLOURS)]) for k in range(count)])


def paint(densities: Floats, densest: float) -> Floats:
    """Red, green and blue, from the density of each material. Both are in the last index."""
    total = np.maximum(densities.sum(axis=-1, keepdims=True), np.finfo(float).tiny)
    brightness = np.clip(1 + (np.log10(total) - np.log10(densest or 1)) / _DECADES, 0, 1)
    return np.clip(brightness * ((densities / total) @ _colours(densities.shape[-1])), 0, 1)


def add_legend(axes: Axes, names: list[str]) -> None:
    patches = [Patch(color=tuple(colour), label=name) for colour, name in zip(_colours(len(names)), names, strict=True)]
    axes.legend(handles=patches, loc="upper right", facecolor="black", labelcolor="white")
