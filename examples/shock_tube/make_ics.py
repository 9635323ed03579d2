#!/usr/bin/env python3
"""Write ics.hdf5: a periodic tube of length 2, with (density, pressure) = (1, 1) below x = 1 and (1/4, 0.1) above."""

import argparse

import h5py
import numpy as np
from numpy.typing import NDArray

GAMMA = 5 / 3
STATES = ((1.0, 1.0), (0.25, 0.1))
ROWS = 16  # Across the dense half of a tube in 2D.


def lattice(spacing: float, width: float, dimension: int) -> NDArray[np.float64]:
    """One half of the tube."""
    along = np.arange(spacing / 2, 1, spacing)
    across = np.arange(spacing / 2, width, spacing) if dimension == 2 else np.zeros(1)
    return np.stack(np.meshgrid(along, across, np.zeros(1)), axis=-1).reshape(-1, 3)


def write(along: int, dimension: int) -> None:
    width = ROWS / along
    halves = [lattice(density ** (-1 / dimension) / along, width, dimension) for density, _ in STATES]
    position = np.concatenate([halves[0], halves[1] + [1, 0, 0]])
    energies = [pressure / ((GAMMA - 1) * density) for density, pressure in STATES]
    count = len(position)
    with h5py.File("ics.hdf5", "w") as file:
        file.create_group("Header").attrs.update(
            BoxSize=[2, width], Dimension=dimension, NumPart_Total=[count], MassTable=[float(along) ** -dimension]
        )
        gas = file.create_group("PartType0")
        gas["Coordinates"] = position
        gas["Velocities"] = np.zeros_like(position)
        gas["InternalEnergy"] = np.repeat(energies, [len(half) for half in halves])
        gas["ParticleIDs"] = np.arange(1, count + 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--along", type=int, default=800, help="particles along the dense half (default: 800)")
    parser.add_argument("--dimension", type=int, choices=(1, 2), default=1)
    arguments = parser.parse_args()
    if arguments.along < 32 or arguments.along % 4:
        parser.error("--along must be a multiple of 4 and at least 32, so that both halves are whole lattices")
    write(arguments.along, arguments.dimension)


if __name__ == "__main__":
    main()
