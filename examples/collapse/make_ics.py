#!/usr/bin/env python3
"""Write ics.hdf5: a cold gas sphere at rest, of unit mass and radius, whose density falls as 1/r."""

import argparse

import h5py
import numpy as np
from numpy.typing import NDArray

BOX = 10.0
THERMAL_ENERGY = 0.05  # Per mass, against a binding energy of 2/3.
ETA = 1.2348  # Smoothing length over particle separation.


def stretched_ball(across: int) -> NDArray[np.float64]:
    """A lattice in the unit ball, moved from r to r^(3/2) so that the enclosed mass grows as r^2."""
    axis = np.linspace(-1.0, 1.0, across, endpoint=False) + 1.0 / across
    points = np.stack(np.meshgrid(axis, axis, axis), axis=-1).reshape(-1, 3)
    radius = np.linalg.norm(points, axis=1)
    inside = radius < 1.0
    return points[inside] * np.sqrt(radius[inside, np.newaxis])


def write(position: NDArray[np.float64]) -> None:
    count = len(position)
    density = 1.0 / (2.0 * np.pi * np.maximum(np.linalg.norm(position, axis=1), count**-0.5))
    with h5py.File("ics.hdf5", "w") as file:
        file.create_group("Header").attrs.update(
            BoxSize=BOX,
            NumPart_Total=[count, 0, 0, 0, 0, 0],
            NumPart_Total_HighWord=[0] * 6,
            Flag_Entropy_ICs=0,
        )
        # By this, `starling-tools plot` finds the reference solution.
        file.create_group("ICs_parameters").attrs["Starling case"] = np.bytes_("evrard")
        gas = file.create_group("PartType0")
        gas["Coordinates"] = position + BOX / 2
        gas["Velocities"] = np.zeros_like(position)
        gas["Masses"] = np.full(count, 1.0 / count)
        gas["InternalEnergy"] = np.full(count, THERMAL_ENERGY)
        gas["SmoothingLength"] = ETA * np.cbrt(1.0 / (count * density))
        gas["ParticleIDs"] = np.arange(1, count + 1, dtype=np.uint64)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--across", type=int, default=76, help="particles along a diameter (default: 48)")
    across = parser.parse_args().across
    if across < 6:
        parser.error("--across must be at least 6, so that every particle can find its neighbours")
    write(stretched_ball(across))


if __name__ == "__main__":
    main()
